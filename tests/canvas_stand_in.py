"""A stand-in for Canvas on loopback: one course with one assignment, and a second server that holds the files.

It follows Canvas's API documentation and source. `fault` sees each request first, and may give another reply.
"""

import email.policy
import json
import math
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlencode, urlsplit

TOKEN = "7~aStandInTokenThatMustStaySecret"
COURSE, ASSIGNMENT = 123, 456
DUE = datetime(2020, 1, 15, 23, 59, tzinfo=UTC)
LOST = None, b"", {}  # The connection closes without a reply.

_A = f"/api/v1/courses/{COURSE}/assignments/{ASSIGNMENT}"


@dataclass
class Request:
    method: str
    path: str
    values: dict
    headers: dict
    is_for_files: bool

    def __getitem__(self, name):
        return self.values.get(name, [None])[0]


@dataclass
class Seat:
    """A student's submission. `entered` is the mark before the late policy."""

    id: int
    due: datetime | None
    group: int | None = None
    excused: bool = False
    entered: float | None = None
    grader: int | None = None
    status: str | None = None
    attempts: list = field(default_factory=list)
    comments: list = field(default_factory=list)


def reply(value, status=200, **headers):
    return status, json.dumps(value).encode(), headers


def refusal(status, message):
    return reply({"errors": [{"message": message}]}, status)


class StandIn:
    def __init__(self):
        self.assignment = {"id": ASSIGNMENT, "course_id": COURSE, "name": "Homework", "due_at": _iso(DUE)}
        self.assignment |= {"points_possible": 10, "grading_type": "points", "submission_types": ["online_upload"]}
        self.seats, self.files, self.requests, self.overrides = {}, {}, [], []
        self.policy, self.page_size, self.shows_anonymous_ids = None, 100, False
        self.fault = lambda request: None
        self._ids = count(5001)

    def enrol(self, *students, **about):
        for student in students:
            self.seats[student] = Seat(student, **{"due": DUE, **about})

    def hand_in(self, student, files, time=DUE):
        """A file's content may be the id of one that is there already. Gives the ids."""
        if student not in self.seats:
            self.enrol(student)
        ids = [content if isinstance(content, int) else self._keep(name, content) for name, content in files.items()]
        for seat in self._group_of(self.seats[student]):
            seat.attempts.append((time, ids))
            seat.status = None
        return ids

    def type_in(self, student, score):
        self.seats[student].entered, self.seats[student].grader = score, 1

    def scores(self):
        return {
            seat.id: seat.entered - self._deducted(seat) for seat in self.seats.values() if seat.entered is not None
        }

    def pages(self, student):
        return [self.files[file][1].decode() for comment in self.seats[student].comments for file in comment["files"]]

    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def answer(self, request):
        if request.is_for_files:
            return self._serve_files(request)
        if request.headers.get("Authorization") != f"Bearer {TOKEN}" and not request["uuid"]:
            return refusal(401, "Invalid access token.")
        one = rf"{_A}/(?:submissions/|anonymous_submissions/a)(\d+)"
        routes = {
            f"GET /api/v1/courses/{COURSE}": lambda: reply({"id": COURSE, "name": "Python"}),
            f"GET /api/v1/courses/{COURSE}/assignments": lambda: self._paged(request, [self.assignment]),
            f"GET /api/v1/courses/{COURSE}/late_policy": lambda: self.policy and reply({"late_policy": self.policy}),
            f"GET {_A}": lambda: reply(self.assignment),
            f"GET {_A}/overrides": lambda: self._paged(request, self.overrides),
            f"GET {_A}/submissions": lambda: self._paged(request, sorted(self.seats), self._submission),
            f"GET {one}": lambda user: user in self.seats and reply(self._submission(request, user)),
            f"PUT {one}": lambda user: user in self.seats and self._update(request, self.seats[user]),
            rf"POST {_A}/submissions/(\d+)/comments/files": lambda user: self._slot(request),
            r"GET /files/(\d+)/download": lambda file: reply("", 302, Location=f"{self.files_url}/{file}?signed=1"),
            r"GET /api/v1/files/(\d+)/create_success": lambda file: reply(self._attachment(file)),
        }
        for route, act in routes.items():
            found = re.fullmatch(route, f"{request.method} {request.path}")
            if found and (answer := act(*map(int, found.groups()))):
                return answer
        return refusal(404, "The specified resource does not exist.")

    def _serve_files(self, request):
        if request.method == "GET":
            return 200, self.files[int(request.path[1:])][1], {}
        if list(request.values)[-1] != "file" or set(request.values) != {"key", "Signature", "file"}:
            return refusal(403, "The signature does not match.")
        file = self._keep(request["key"].decode(), request["file"])
        return reply("", 303, Location=f"{self.url}/api/v1/files/{file}/create_success?uuid=u")

    def _slot(self, request):
        return reply({"upload_url": f"{self.files_url}/", "upload_params": {"key": request["name"], "Signature": "s"}})

    def _update(self, request, seat):
        if grade := request["submission[posted_grade]"]:
            apart = self.assignment.get("grade_group_students_individually")
            for each in [seat] if apart else self._group_of(seat):
                if each is seat or not each.excused:
                    each.entered, each.grader, each.excused = float(grade), 1, False
        files = [*map(int, request.values.get("comment[file_ids][]", []))]
        if files or request["comment[text_comment]"]:
            comment = {"comment": request["comment[text_comment]"], "attempt": request["comment[attempt]"]}
            seat.comments.append(comment | {"id": next(self._ids), "files": files})
        return reply(self._submission(request, seat.id))

    def _paged(self, request, items, show=lambda request, item: item):
        size, page = min(int(request["per_page"] or 10), self.page_size), int(request["page"] or 1)
        later = f"{self.url}{request.path}?{urlencode(request.values | {'page': page + 1}, doseq=True)}"
        links = {"link": f'<{self.url}{request.path}>; rel="first",<{later}>; rel="next"'}
        shown = [show(request, item) for item in items[(page - 1) * size : page * size]]
        return reply(shown, **links if page * size < len(items) else {})

    def _submission(self, request, user):
        seat, is_anonymous = self.seats[user], self.assignment.get("anonymize_students")
        history = [
            {"attempt": number, "submitted_at": _iso(time), "attachments": [*map(self._attachment, files)]}
            for number, (time, files) in enumerate(seat.attempts, 1)
        ] or [{"attempt": None, "submitted_at": None}]
        person = {"id": user, "name": f"Student {user}", "sortable_name": f"{user}, Student", "login_id": f"s{user}"}
        extras = {
            "submission_history": history,
            "submission_comments": [c | {"attachments": [*map(self._attachment, c["files"])]} for c in seat.comments],
            "group": {"id": seat.group if seat.attempts else None, "name": None},
            **({} if is_anonymous else {"user": person}),
        }
        return {
            "id": user + 9000,
            "user_id": user,
            "assignment_id": ASSIGNMENT,
            **history[-1],
            "cached_due_date": _iso(seat.due),
            "late_policy_status": seat.status,
            "excused": seat.excused or None,
            "entered_score": seat.entered,
            "points_deducted": self._deducted(seat),
            "grader_id": seat.grader,
            "score": None if seat.entered is None else seat.entered - self._deducted(seat),
            **({"anonymous_id": f"a{user}"} if self.shows_anonymous_ids else {}),
            **{name: extras[name] for name in request.values.get("include[]", []) if name in extras},
        }

    def _deducted(self, seat):
        is_on = self.policy and self.policy.get("late_submission_deduction_enabled") and seat.status != "none"
        if not (is_on and seat.entered and seat.attempts and seat.due):
            return 0
        days = max(0, math.ceil((seat.attempts[-1][0] - seat.due).total_seconds() / 86400))
        return min(
            seat.entered, days * self.policy["late_submission_deduction"] * self.assignment["points_possible"] / 100
        )

    def _attachment(self, file):
        name, content = self.files[file]
        return {"id": file, "display_name": name, "size": len(content), "url": f"{self.url}/files/{file}/download"}

    def _keep(self, name, content):
        self.files[file := next(self._ids)] = name, content
        return file

    def _group_of(self, seat):
        return [other for other in self.seats.values() if other is seat or (seat.group and other.group == seat.group)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def serve(self):
        canvas, url = self.server.canvas, urlsplit(self.path)
        body, kind = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.headers.get("Content-Type", "")
        if kind.startswith("multipart"):
            form = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body, policy=email.policy.HTTP)
            names = [part.get_param("name", header="content-disposition") for part in form.iter_parts()]
            values = {name: [part.get_payload(decode=True)] for name, part in zip(names, form.iter_parts())}
        else:
            values = parse_qs(url.query) | parse_qs(body.decode())
        request = Request(self.command, url.path, values, dict(self.headers), self.server.is_for_files)
        canvas.requests.append(request)
        status, content, headers = canvas.fault(request) or canvas.answer(request)
        self.close_connection = not status or not isinstance(content, bytes)
        if status:
            self.send_response(status)
            for name, value in (headers | ({} if self.close_connection else {"Content-Length": len(content)})).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([content] if isinstance(content, bytes) else content)

    do_GET = do_PUT = do_POST = serve

    def handle(self):
        with suppress(ConnectionError):  # The client gave up, or was killed.
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    canvas, servers = StandIn(), [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
    canvas.url, canvas.files_url = (f"http://127.0.0.1:{server.server_port}" for server in servers)
    for server in servers:
        server.canvas, server.is_for_files = canvas, server is servers[1]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield canvas
    finally:
        for server in servers:
            server.shutdown()
            server.server_close()


def _iso(time):
    return time and f"{time:%Y-%m-%dT%H:%M:%SZ}"
