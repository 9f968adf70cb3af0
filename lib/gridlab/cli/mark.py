"""`gridlab mark`."""

import gc
import signal
import sys
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path

from gridlab.cli.terminal import say
from gridlab.course.folder import open_course
from gridlab.desk.desk import Desk
from gridlab.desk.server import open_server
from gridlab.store.database import open_gradebook


def mark(name: str, root: Path, port: int | None, ip: str, browser: bool) -> int:
    course = open_course(root)
    name = course.require(name)
    with open_gradebook(course) as book:
        desk = Desk(course, name, book)
        desk.release()
        server = open_server(desk, ip, port)
        gc.freeze()  # Else the collector goes through all that was imported, again and again, while a marker waits.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with closing(desk.holds), suppress(KeyboardInterrupt):
            # Said only once the server answers.
            server.io_loop.add_callback(_announce, name, server.link, server.allow_remote_access, browser)
            server.io_loop.start()
    say("\nThe desk is closed. Everything that showed as saved is in the gradebook.")
    return 0


def _announce(name: str, link: str, is_shared: bool, browser: bool) -> None:
    say(f"The marking desk for {name} is at\n\n  {link}\n")
    if is_shared:
        say("Whoever has this link can read and change the marks. It is not encrypted, so use a network you trust.")
    say("Stop it with Ctrl+C.")
    sys.stdout.flush()
    if browser:
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
