"""Canvas's REST API. The structs name the fields that are read, as Canvas names them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from typing import IO, Annotated, Any

from msgspec import Meta, Struct

from gridlab.course.settings import Settings
from gridlab.course.tokens import VARIABLES, token_for
from gridlab.errors import GridlabError
from gridlab.lms.connection import Assignment, Attachment, HandIn, LmsError, Student
from gridlab.lms.web import Web

_Time = Annotated[datetime, Meta(tz=True)]
_EXAMPLE = '[canvas]\nurl = "https://canvas.example.edu"\ncourse = 123  # as in the address of the course\'s pages'


class _Dated(Struct, kw_only=True):
    due_at: _Time | None = None


class _Assignment(_Dated, kw_only=True):
    id: int
    name: str | None = None
    points_possible: float | None = None
    grading_type: str | None = None
    submission_types: list[str] | None = None
    published: bool | None = None
    post_manually: bool | None = None
    moderated_grading: bool | None = None
    anonymous_grading: bool | None = None
    anonymize_students: bool | None = None  # Only until the grades are posted.
    grade_group_students_individually: bool | None = None


class _LatePolicy(Struct):
    late_submission_deduction_enabled: bool | None = None
    late_submission_deduction: float | None = None
    missing_submission_deduction_enabled: bool | None = None
    missing_submission_deduction: float | None = None

    @property
    def deducts(self) -> bool:
        return bool(self.late_submission_deduction_enabled) and self.late_submission_deduction != 0


class _Policies(Struct):
    late_policy: _LatePolicy | None = None


class _File(Struct):
    id: int
    display_name: str | None = None
    filename: str | None = None
    size: int | None = None
    url: str | None = None


class _User(Struct):
    name: str | None = None
    sortable_name: str | None = None
    login_id: str | None = None
    sis_user_id: str | int | None = None
    email: str | None = None


class _Group(Struct):
    id: int | None = None


class _Comment(Struct):
    comment: str | None = None


class _Version(Struct):
    submitted_at: _Time | None = None
    attachments: list[_File | None] | None = None


class _Submission(_Version):
    user_id: int | None = None
    anonymous_id: str | None = None
    user: _User | None = None
    group: _Group | None = None
    attempt: int | None = None
    cached_due_date: _Time | None = None
    late_policy_status: str | None = None
    seconds_late: float | None = None
    excused: bool | None = None
    grader_id: int | None = None
    score: float | None = None
    entered_score: float | None = None
    points_deducted: float | None = None
    submission_history: list[_Version | None] | None = None
    submission_comments: list[_Comment] | None = None


class _UploadSlot(Struct):
    upload_url: str
    upload_params: dict[str, Any] | None = None


class CanvasConnection:
    """To a lab's assignment. Making one shows that the token, the course and the assignment will do."""

    name = "canvas"

    def __init__(self, settings: Settings, lab: str) -> None:
        if not (canvas := settings.canvas):
            raise GridlabError(f"gridlab.toml does not say where the course is in Canvas. Add:\n{_EXAMPLE}")
        self._web, self._course = Web(canvas.url, token_for(self.name)), f"/api/v1/courses/{canvas.course}"
        self._course_id, overrides = canvas.course, []
        with _explained(canvas.course):
            self._own = own = self._find(lab, settings.lab(lab).canvas)
            self._path = f"{self._course}/assignments/{own.id}"
            _require_supported(own)
            self._policy = policy = self._late_policy()
            with _if_there():
                overrides = self._web.get_all(f"{self._path}/overrides", list[_Dated], per_page=100)
        self.assignment = Assignment(
            id=f"{canvas.course}/{own.id}",
            title=own.name or str(own.id),
            points=own.points_possible or 0,
            due_dates=tuple(each.due_at for each in (own, *overrides) if each.due_at),
            deducts_for_lateness=policy.deducts,
            is_anonymous=bool(own.anonymous_grading if own.anonymize_students is None else own.anonymize_students),
            shares_marks=not own.grade_group_students_individually,
            hides_marks=bool(own.post_manually),
        )

    def students(self) -> list[Student]:
        include = {"include[]": ["submission_history", "submission_comments", "user", "group"]}
        with _explained(self._course_id):
            found = self._web.get_all(f"{self._path}/submissions", list[_Submission], per_page=100, **include)
        found.sort(key=lambda one: (bool(one.excused), (one.user or _User()).sortable_name or "", one.user_id or 0))
        students = {student.id: student for student in map(self._student, found)}  # Pages can overlap.
        return [student for student in students.values() if student.hand_ins or student.name != "Test Student"]

    def look_again(self, student: Student) -> Student:
        now, include = student, {"include[]": "submission_comments"}
        with _if_there():  # If they have left the course, sending says so.
            now = self._student(self._web.get(self._path_of(student), _Submission, **include))
        return replace(student, is_excused=now.is_excused, attempt=now.attempt, score=now.score, comments=now.comments)

    def download(self, file: Attachment, target: IO[bytes], most: int) -> None:
        if not file.url:
            raise LmsError("Canvas gives no link to it.")
        self._web.download(file.url, target, most)
        if file.size not in (None, target.tell()):
            raise LmsError(f"{target.tell()} bytes came in place of {file.size}. Try again later.")

    def upload(self, student: Student, name: str, page: bytes) -> str:
        web, about = self._web, {"name": name, "size": len(page), "content_type": "text/html"}
        path = f"{self._path}/submissions/{student.account}/comments/files"
        slot = web.read(web.request("POST", path, data=about), _UploadSlot)
        file = {"file": (name, page, "text/html")}
        stored = web.request("POST", slot.upload_url, signed=False, data=slot.upload_params, files=file)
        return str((web.get(stored.location, _File) if stored.location else web.read(stored, _File)).id)

    def send(self, student: Student, score: str, comment: str, page: str) -> None:
        fields = {
            "submission[posted_grade]": score,
            "prefer_points_over_scheme": score and self._own.grading_type == "letter_grade" and "true",
            "comment[text_comment]": comment,
            "comment[file_ids][]": page,
            "comment[attempt]": comment and student.attempt,
        }
        given = {key: value for key, value in fields.items() if value}
        self._web.read(self._web.request("PUT", self._path_of(student), repeatable=False, data=given), _Submission)

    def _path_of(self, student: Student) -> str:
        if student.id.startswith("anon_"):
            return f"{self._path}/anonymous_submissions/{student.id.removeprefix('anon_')}"
        return f"{self._path}/submissions/{student.id}"

    def _find(self, lab: str, number: int | None) -> _Assignment:
        path, trouble = f"{self._course}/assignments", f"gridlab.toml does not say which assignment {lab} is."
        if number:
            with _if_there():
                return self._web.get(f"{path}/{number}", _Assignment, override_assignment_dates="false")
            trouble = f"The course has no assignment {number} in Canvas."
        known = self._web.get_all(path, list[_Assignment], per_page=100)
        lines = "".join(f"\n  canvas = {one.id}  # {_one_line(one.name)}" for one in known)
        remedy = f"Put one of these below [labs.{lab}]:{lines}" if known else "The course has none. Make one in Canvas."
        raise GridlabError(f"{trouble} {remedy}")

    def _late_policy(self) -> _LatePolicy:
        with _if_there():
            return self._web.get(f"{self._course}/late_policy", _Policies).late_policy or _LatePolicy()
        return _LatePolicy()

    def _student(self, one: _Submission) -> Student:
        is_anonymous = self.assignment.is_anonymous
        user = one.user if one.user and not is_anonymous else _User()
        own = f"anon_{one.anonymous_id}" if is_anonymous and one.anonymous_id else str(one.user_id)
        ids = {"username": user.login_id, "number": user.sis_user_id, "email": user.email}
        hand_ins = [_hand_in(v, v.submitted_at) for v in (*(one.submission_history or ()), one) if v and v.submitted_at]
        return Student(
            id=own,
            account=str(one.user_id or own),
            name=_one_line(user.name),
            ids={kind: str(value) for kind, value in ids.items() if value},
            due=_due(one),
            group=str(one.group.id or "") if one.group else "",
            is_excused=bool(one.excused),
            hand_ins=tuple(sorted({each.key: each for each in hand_ins}.values(), key=lambda each: each.time)),
            attempt=one.attempt or 0,
            score=self._entered(one),
            comments=tuple(each.comment or "" for each in one.submission_comments or ()),
        )

    def _entered(self, one: _Submission) -> float | None:
        score, policy = one.entered_score, self._policy
        if score is None and one.score is not None:
            score = one.score + (one.points_deducted or 0)
        if score is not None and policy.missing_submission_deduction_enabled and not one.grader_id:
            lost = 100 if policy.missing_submission_deduction is None else policy.missing_submission_deduction
            return None if abs(score - self.assignment.points * (1 - lost / 100)) < 0.01 else score
        return score


def _require_supported(one: _Assignment) -> None:
    faults = {
        "is moderated": one.moderated_grading,
        f"has the grading type {one.grading_type}": one.grading_type not in (None, "points", "percent", "letter_grade"),
        "is worth no points": not one.points_possible,
        "takes no file uploads": one.submission_types and "online_upload" not in one.submission_types,
        "is not published": one.published is False,
    }
    if fault := next((fault for fault, is_so in faults.items() if is_so), ""):
        raise GridlabError(
            f"Assignment {one.id}, {_one_line(one.name)}, {fault}, so nothing was fetched or sent. sync needs one that "
            "is published, takes uploads, is not moderated, and is graded in points, per cent or letters (not "
            "pass/fail). Change it in Canvas, or download the submissions and use `gridlab grade`."
        )


@contextmanager
def _explained(course: int) -> Iterator[None]:
    try:
        yield
    except LmsError as error:
        remedy = f"{VARIABLES['canvas']} must hold a current token of someone who grades in course {course}."
        refused = f"{error} {remedy}"
        unknown = f"Canvas has no course {course}. Check course and url below [canvas] in gridlab.toml."
        raise GridlabError({401: refused, 403: refused, 404: unknown}.get(error.status, str(error))) from None


@contextmanager
def _if_there() -> Iterator[None]:
    """Go on after the block if Canvas has no such thing."""
    try:
        yield
    except LmsError as error:
        if error.status != 404:
            raise


def _hand_in(version: _Version, time: datetime) -> HandIn:
    files = filter(None, version.attachments or ())
    return HandIn(time, tuple(Attachment(f.id, f.display_name or f.filename or "", f.size, f.url or "") for f in files))


def _due(one: _Submission) -> datetime | None:
    """A person may have told Canvas that the work is not late, or how late it is."""
    if one.submitted_at and one.late_policy_status in ("none", "extended"):
        return max(one.submitted_at, one.cached_due_date or one.submitted_at)
    if one.submitted_at and one.late_policy_status == "late" and one.seconds_late is not None:
        return one.submitted_at - timedelta(seconds=one.seconds_late)
    return one.cached_due_date


def _one_line(text: str | None) -> str:
    return "".join(filter(str.isprintable, " ".join((text or "").split())))
