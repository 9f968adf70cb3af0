"""The desk's addresses, with its front page and the small requests that need no file of their own."""

import json
import secrets
from typing import Any

from tornado import web

from gridlab.desk.doubt_pages import CasePage, Download, HistoryPage, NextDoubt, QueuePage
from gridlab.desk.doubts import all_cases
from gridlab.desk.handler import MARKER_COOKIE, STATIC, DeskHandler, at_the_desk
from gridlab.desk.lead_pages import MODEL, LeadsPage, PairPage
from gridlab.desk.question import Question
from gridlab.desk.question_pages import AnswerPage, ClassPage, RubricChange
from gridlab.errors import GridlabError

_MAX_NAME = 60


class FrontPage(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        questions = [Question(self.desk, number) for number in range(1, len(self.desk.lab.tasks) + 1)]
        self.show("front.html", questions=questions, cases=all_cases(self.desk))


class StudentsPage(DeskHandler):
    @at_the_desk
    def get(self) -> None:
        self.show("students.html", cases=[case for case in all_cases(self.desk) if case.student])


class NamePage(DeskHandler):
    @web.authenticated
    def get(self) -> None:
        self.show("name.html", next="/desk/")

    @web.authenticated
    def post(self) -> None:
        try:
            name = " ".join(self.text("name").split())
            if not 0 < len(name) <= _MAX_NAME:
                raise GridlabError(f"Give a name of 1 to {_MAX_NAME} characters.")
        except GridlabError as error:
            self.refuse(400, str(error))
            return
        cookie = json.dumps([name, self.marker.browser or secrets.token_hex(8)])
        self.set_signed_cookie(MARKER_COOKIE, cookie, expires_days=365, httponly=True, samesite="Lax")
        self.finish({})


class StillHere(DeskHandler):
    @at_the_desk
    def post(self) -> None:
        """Renew the hold on what the page shows."""
        queue, item = self.text("queue"), self.text("item")
        self.desk.holds.take_first(self.marker, queue, [self.desk.student_of(item) if queue else item])
        self.finish({})


class Script(DeskHandler):
    @web.authenticated
    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.finish(b"\n".join(path.read_bytes() for path in sorted(STATIC.glob("*.js"))))


_ID = "([0-9a-f]{12})"
_QUESTION = r"/desk/questions/(\d{1,5})"
ROUTES: list[Any] = [
    ("/desk/?", FrontPage),
    ("/desk/name", NamePage),
    ("/desk/here", StillHere),
    ("/desk/desk.js", Script),
    ("/desk/students", StudentsPage),
    (f"{_QUESTION}(?:/{_ID})?", AnswerPage),
    (f"{_QUESTION}/class", ClassPage),
    (f"{_QUESTION}/rubric", RubricChange),
    ("/desk/doubts", QueuePage),
    ("/desk/doubts/next", NextDoubt),
    (f"/desk/doubts/{_ID}", CasePage),
    (f"/desk/doubts/{_ID}/{_ID}", Download),
    ("/desk/history", HistoryPage),
    ("/desk/similar", LeadsPage),
    (f"/desk/similar/{_ID}/([0-9a-f]{{12}}|{MODEL})", PairPage),
    # Of Jupyter's own addresses, only those for signing in are left. It would serve files whatever its services are.
    ("/(?!$|login$|logout$|static/).*", web.ErrorHandler, {"status_code": 404}),
]
