"""A Jupyter server that offers sign-in and the desk, and nothing else: no kernels, no terminals and no files."""

import errno
import logging
import secrets
import socket
from typing import Any

from jupyter_server.serverapp import ServerApp
from tornado import web
from tornado.netutil import bind_sockets
from traitlets.config import Config

from gridlab.desk import doubt_pages, group_pages, marking_pages, pages
from gridlab.desk.desk import Desk
from gridlab.desk.handler import STATIC, DeskHandler, at_the_desk
from gridlab.errors import GridlabError

_FIRST_PORT = 8890


class Script(DeskHandler):
    @web.authenticated
    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.finish(b"\n".join(path.read_bytes() for path in sorted(STATIC.glob("*.js"))))


class Hold(DeskHandler):
    @at_the_desk
    def post(self) -> None:
        """Hold what the page shows, and say who has it if that is someone else. A page that closes sends no item."""
        holds, queue, item = self.desk.holds, self.text("queue"), self.text("item")
        if item:
            item = self.desk.student_of(item) if queue else item
            holds.take_first(self.marker, queue, [item])
            self.finish({"holder": holds.others(self.marker, queue).get(item)})
        else:
            holds.release(self.text("page"))
            self.finish({})


_ID = "([0-9a-f]{12})"
_QUESTION = r"/desk/questions/(\d{1,5})"
_ROUTES: list[Any] = [
    ("/desk/?", pages.FrontPage),
    ("/desk/desk.js", Script),
    ("/desk/hold", Hold),
    ("/desk/students", pages.StudentsPage),
    ("/desk/history", pages.HistoryPage),
    ("/desk/similar", pages.SimilarPage),
    (f"/desk/similar/{_ID}/([0-9a-f]{{12}}|{pages.MODEL})", pages.PairPage),
    (f"{_QUESTION}(?:/{_ID})?", marking_pages.AnswerPage),
    (f"{_QUESTION}/class", marking_pages.ClassPage),
    (f"{_QUESTION}/rubric", marking_pages.RubricChange),
    (f"{_QUESTION}/groups", group_pages.GroupsPage),
    (f"{_QUESTION}/groups/{_ID}", group_pages.GroupPage),
    ("/desk/doubts", doubt_pages.QueuePage),
    ("/desk/doubts/next", doubt_pages.NextDoubt),
    (f"/desk/doubts/{_ID}", doubt_pages.CasePage),
    (f"/desk/doubts/{_ID}/{_ID}", doubt_pages.Download),
    # Of Jupyter's own addresses, only those for signing in are left. It would serve files whatever its services are.
    ("/(?!$|login$|logout$|static/).*", web.ErrorHandler, {"status_code": 404}),
]


class DeskServer(ServerApp):
    default_services = ("auth",)  # type: ignore[assignment]

    def load_config_file(self, *_: Any, **__: Any) -> None:
        """The user's Jupyter settings could turn sign-in off, or bring in extensions that run code."""

    def init_signal(self) -> None:
        """Ctrl+C ends the desk at once: whatever was saved is stored."""

    def init_resources(self) -> None:
        """The desk needs no more open files than any other program."""

    @property
    def link(self) -> str:
        host = socket.gethostname() if self.ip in ("", "0.0.0.0", "::") else self.ip
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/desk/?token={self.identity_provider.token}"


def open_server(desk: Desk, ip: str, port: int | None) -> DeskServer:
    """A server that is ready to start."""
    config = Config()
    config.IdentityProvider.token = secrets.token_hex(24)
    config.ServerApp.update(
        ip=ip,
        port=_free_port(ip, port),
        port_retries=0,
        default_url="/desk/",
        root_dir=str(STATIC),
        allow_unauthenticated_access=False,
        log_level=logging.ERROR,
        max_body_size=1_000_000,
        # With Jupyter's own secret, a marker's cookie would also open the instructor's JupyterLab.
        cookie_secret_file=str(desk.course.root / ".gridlab" / "desk_secret"),
        tornado_settings={"log_function": lambda handler: None},
    )
    server = DeskServer(config=config)
    server.initialize(argv=[], find_extensions=False)
    server.web_app.settings["desk"] = desk
    server.web_app.add_handlers(".*$", _ROUTES)  # type: ignore[no-untyped-call]
    return server


def _free_port(ip: str, wanted: int | None) -> int:
    for port in range(_FIRST_PORT, _FIRST_PORT + 100) if wanted is None else [wanted]:
        try:
            if not 0 <= port < 65536:
                raise GridlabError(f"There is no port {port}. Give a number up to 65535.")
            listeners = bind_sockets(port, ip)
        except (OSError, UnicodeError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise GridlabError(
                    f"The desk cannot listen on {ip}, port {port}: {error}. Check --ip and --port."
                ) from None
        else:
            free: int = listeners[0].getsockname()[1]
            for listener in listeners:
                listener.close()
            return free
    raise GridlabError(f"Port {port} is in use. Give another with --port.")
