"""Tell the grader when Python is about to be refused something, since the code may well swallow the error.

This enforces nothing. Every Python that a session starts loads a copy of this file, so it imports nothing of gridlab.
"""

import os
import sys
from contextlib import suppress
from typing import Any

_READS = {"os.listdir", "os.scandir"}
_CHANGES = {"os.mkdir", "os.remove", "os.rmdir", "os.rename", "os.truncate", "sqlite3.connect"}
_SIGNALS = {"os.kill", "os.killpg", "signal.pthread_kill"}
_PATHS = {"open", *_READS, *_CHANGES}
_ON_ONE_PATH = _PATHS - {"os.rename"}
_ROUTINE = ("/proc/", "/sys/", "/etc/", "/dev/", "/run/")
_MAX_REPORTS = 100
_AF_UNIX = 1


def watch(scratch: str, reports: str, confined: bool) -> None:
    """Append reports, in the form of `messages.report_line`, to the file `reports`."""
    inside, searched = scratch + os.sep, set(sys.path)
    watched = _SIGNALS | _PATHS | {"socket.__new__"} if confined else _SIGNALS
    looking = False
    room = _MAX_REPORTS

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal looking
        if event in watched and not looking:
            looking = True
            try:
                look(event, arguments)
            except Exception:  # Odd arguments are for the real call to complain of.
                pass
            finally:
                looking = False

    def look(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _ON_ONE_PATH and _is_bare(arguments[0]) and (os.getcwd() + os.sep).startswith(inside):
            return  # Programs are run on hundreds of such files.
        if event in _SIGNALS:
            if arguments[1] and (event == "signal.pthread_kill" or abs(arguments[0]) in (0, 1, os.getsid(0))):
                report("SignalledItself")
        elif event == "socket.__new__":
            # A socket that is made from a descriptor is one end of a pair, which is allowed.
            if arguments[1] == _AF_UNIX and sys._getframe(2).f_locals.get("fileno") is None:
                report("Refused", "a Unix socket", False)
        else:
            for path in arguments[: 2 if event == "os.rename" else 1]:
                if not isinstance(path, int):
                    look_at_path(event, os.fsdecode(path), arguments)

    def look_at_path(event: str, path: str, arguments: tuple[Any, ...]) -> None:
        if not (os.path.abspath(path) + os.sep).startswith(inside) and _is_refused(event, path, arguments):
            is_routine = path.startswith(_ROUTINE) or path.endswith((".py", ".pyc")) or path in searched
            report("Refused", path, is_routine)

    def report(*fields: object) -> None:
        import json

        nonlocal room
        if fields[-1] is True:
            room -= 1
            if room < 0:
                return
        with suppress(OSError), open(reports, "ab", buffering=0) as file:
            file.write(json.dumps(fields).encode() + b"\n")

    sys.addaudithook(hook)


def _is_bare(path: object) -> bool:
    """Whether it stands for the current folder, or for something in it."""
    return path is None or (type(path) is str and os.sep not in path and path != os.pardir)


def _is_refused(event: str, path: str, arguments: tuple[Any, ...]) -> bool:
    """Whether a path outside the scratch folder fails where it might have worked in nbgrader."""
    if not os.path.exists(path):
        creates = event in ("os.mkdir", "os.rename", "sqlite3.connect") or (
            event == "open" and arguments[2] & os.O_CREAT
        )
        # In nbgrader a relative path leads into the course folder.
        return path.startswith(os.pardir) or bool(creates and os.path.isdir(os.path.dirname(os.path.abspath(path))))
    if event in _CHANGES:
        return event != "os.mkdir"
    access = arguments[2] & (os.O_WRONLY | os.O_RDWR) if event == "open" else os.O_RDONLY
    try:
        os.close(os.open(path, access | os.O_NONBLOCK))
    except PermissionError:
        return True
    return False
