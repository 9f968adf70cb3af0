"""What every request to the desk shares: sign-in, the marker's name, templates, and errors in plain words."""

import functools
import json
import math
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment
from jupyter_server.base.handlers import JupyterHandler
from markupsafe import Markup
from sqlalchemy.exc import DatabaseError
from tornado import web
from tornado.iostream import StreamClosedError

from gridlab.desk.desk import Desk
from gridlab.desk.evidence import compared
from gridlab.desk.history import Change, Conflict
from gridlab.desk.holds import Marker
from gridlab.desk.regrading import grade_again
from gridlab.desk.rubric import read_points
from gridlab.errors import GridlabError
from gridlab.render.markdown import unsafe_markdown
from gridlab.render.outputs import framed
from gridlab.reports.pages.render import templates_of

STATIC = Path(__file__).with_name("static")

_MAX_NAME = 60
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-src 'self'; frame-ancestors 'self'; form-action 'self'; base-uri 'none'"
)


class DeskHandler(JupyterHandler):
    """A GET gives a page. A POST takes JSON and gives JSON, with `error` if nothing was stored."""

    @property
    def desk(self) -> Desk:
        desk: Desk = self.settings["desk"]
        return desk

    @property
    def content_security_policy(self) -> str:
        return _POLICY

    @functools.cached_property
    def marker(self) -> Marker:
        """The name belongs to the browser's tab, so only the page's script can send it. Each page gets an id."""
        if self.request.method == "GET":
            return Marker("Another marker", secrets.token_hex(8))
        name = " ".join(self.text("marker").split())
        if not 0 < len(name) <= _MAX_NAME:
            raise GridlabError(f"Give your name, in 1 to {_MAX_NAME} characters. It is at the top right of the page.")
        return Marker(name, self.text("page"))

    @property
    def shows_names(self) -> bool:
        return self.get_cookie("gridlab-names") == "shown"

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "same-origin")

    def html(self, template: str, **values: object) -> str:
        def when(time: str | datetime) -> str:
            moment = datetime.fromisoformat(time) if isinstance(time, str) else time
            return f"{moment.astimezone(self.desk.course.settings.timezone):%Y-%m-%d %H:%M:%S %Z}"

        shared = {"desk": self.desk, "marker": self.marker, "names": self.shows_names, "when": when}
        page = _environment().get_template(template).render(shared | values, xsrf=self.xsrf_token.decode())
        return page.encode(errors="replace").decode()

    def show(self, template: str, **values: object) -> None:
        self.finish(self.html(template, **values))

    async def reply(self, body: dict[str, Any] | bytes) -> None:
        """A marker who has left the page gets nothing, and what was left for afterwards is still done."""
        with suppress(StreamClosedError):
            await self.finish(body)

    def receipt(self, change: Change | None) -> dict[str, str | None]:
        """What the marker is told of a change, and what the tab keeps in order to undo it."""
        if not change:
            return {}
        return {"said": f"Saved: {change.summary}", "change": change.time if change.edits else None}

    async def grade_after(self, change: Change) -> str:
        """If the change calls for it. Gives what went wrong, or ''."""
        if not change.needs_grading:
            return ""
        self.desk.release()
        trouble = await grade_again(self.desk.course, self.desk.name)
        self.desk.refresh()
        return trouble

    def field(self, name: str, kind: type = str) -> Any:
        """A value of the request's JSON. One that is absent is empty."""
        value = self._body.get(name)
        if value is not None and not isinstance(value, kind):
            raise GridlabError(f"The request's {name} is of the wrong kind. Reload the page.")
        return kind() if value is None else value

    def text(self, name: str) -> str:
        return as_text(self.field(name))

    def write_error(self, status_code: int, **details: Any) -> None:
        """For what Jupyter refuses, and for faults of our own."""
        if status_code == 403:
            self.refuse(403, "You are not signed in to this desk. Open the link that `gridlab mark` printed.")
        else:
            self.refuse(status_code, f"The desk could not do that ({status_code}: {self._reason}). See its terminal.")

    def refuse(self, status: int, message: str) -> None:
        if self._finished:  # The marker has had the reply, and this is about what was left for afterwards.
            self.log.error(message)
            return
        self.set_status(status)
        if self.request.method == "POST":
            self.finish({"error": message})
        else:
            self.finish(_environment().get_template("error.html").render(message=message).encode(errors="replace"))

    @functools.cached_property
    def _body(self) -> dict[str, Any]:
        try:
            body = json.loads(self.request.body)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise GridlabError("The request is not the JSON that the desk sends. Reload the page.")
        return body


def at_the_desk(method: Callable[..., Awaitable[None] | None]) -> Any:
    """Let in a marker who has signed in, to a desk that is up to date."""

    @functools.wraps(method)
    async def guarded(self: DeskHandler, *arguments: str) -> None:
        is_page, broken = self.request.method == "GET", False
        try:
            if is_page and self.get_argument("token", ""):  # It should not stay on the screen.
                return self.redirect(self.request.path)
            if is_page:
                self.desk.refresh()
            if work := method(self, *arguments):
                await work
        except GridlabError as error:
            self.refuse(409 if isinstance(error, Conflict) else 400, str(error))
        except DatabaseError as error:
            broken = True
            self.refuse(503, f"The gradebook cannot be used just now ({error.orig}). Try again in a moment.")
        except OSError as error:
            self.refuse(503, f"A file of the course cannot be used ({error}). Put that right, and try again.")
        finally:
            self.desk.release(broken)

    return web.authenticated(guarded)


def as_text(value: object) -> str:
    """What a marker typed, in a form that can be stored."""
    return str(value).replace("\0", "").encode(errors="replace").decode().strip()


def as_points(value: object) -> float:
    points = value if isinstance(value, int | float) and abs(value) < 1e9 else read_points(str(value))
    if points is None or not math.isfinite(points):
        raise GridlabError(f"“{str(value)[:30]}” is not a number. Write points as 1 or 0.5.")
    return round(float(points), 4)


@functools.cache
def _environment() -> Environment:
    environment = templates_of("gridlab.desk")
    environment.filters.update(compared=compared, lab_text=lambda markdown: Markup(framed(unsafe_markdown(markdown))))
    return environment
