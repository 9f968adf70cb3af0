"""Marks and pages go to an LMS: only what is finished and has changed, never over a person's mark, and never twice.

A comment cannot be sent again blindly. So each ends in a stamp of what its page says, which a later run looks for.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from gridlab.course.folder import Course
from gridlab.lms.connection import Connection, LmsError, Student
from gridlab.render.text import figure
from gridlab.reports.feedback import write_page
from gridlab.reports.hidden_tests import HiddenTests
from gridlab.reports.pages.outline import Outline
from gridlab.reports.pages.student import student_page
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries
from gridlab.store.marks import StudentMark
from gridlab.store.results import with_help
from gridlab.store.synced import SENT, Sent
from gridlab.store.totals import unfinished

_STAMP = re.compile(r"\(gridlab ([0-9a-f]{10})\)")


class State(Enum):
    """The values are those of --json."""

    TO_SEND = "to_send"
    SENT = "sent"
    UNCHANGED = "unchanged"
    UNFINISHED = "unfinished"
    EXCUSED = "excused"
    TYPED = "typed"
    UNLISTED = "unlisted"
    FAILED = "failed"


@dataclass(frozen=True)
class Delivery:
    """What is to be done about one mark, or was. `score` is out of the assignment's points."""

    mark: StudentMark
    state: State
    reason: str = ""
    student: Student | None = None
    score: str = ""
    stamp: str = ""
    with_score: bool = False
    with_page: bool = False


class Outbox:
    def __init__(
        self,
        course: Course,
        entries: Entries,
        enrolment: Enrolment,
        outline: Outline,
        hidden: HiddenTests,
        lms: Connection,
        students: Sequence[Student],
    ) -> None:
        self._course, self._entries, self._enrolment, self._hidden, self._lms = course, entries, enrolment, hidden, lms
        self._lab, self._outline, self._assignment = entries.lab, outline, lms.assignment
        self._nothing_held = HiddenTests(self._lab, None)
        self._students = {student.id: student for student in students}
        self._groups = defaultdict(list)
        for student in students:
            self._groups[student.group].append(student.id)
        rows = SENT.by_name(entries.db, self._lab.name)
        self._sent = {s.account: rows[s.account].get(self._assignment.id, Sent()) for s in students}

    def plan(self, mark: StudentMark, out_of_date: Collection[str], unfetched: Mapping[str, str]) -> Delivery:
        """`unfetched` says whose latest attempt is not in, and why."""
        if not (student := self._students.get(self._enrolment.lms_id(mark.id))):
            return Delivery(mark, State.UNLISTED, "this fits no one student in the assignment")
        if student.is_excused:
            return Delivery(mark, State.EXCUSED)
        if not unfetched.keys().isdisjoint(self._enrolment.group(mark.id)):
            return Delivery(mark, State.UNFINISHED, "the latest attempt is still to be fetched")
        if why := unfinished(mark, self._entries, out_of_date):
            return Delivery(mark, State.UNFINISHED, why.value)
        if not mark.maximum:
            return Delivery(mark, State.UNFINISHED, "the lab is worth no points")
        delivery, sent = self._compared(mark, student), self._sent[student.account]
        if delivery.state is State.UNCHANGED and not sent.page:  # The run that sent it did not live to note that.
            scores = tuple(score for score in sent.scores if _among(score, [float(delivery.score)]))
            self._note(student, scores=scores, page=delivery.stamp)
        return delivery

    def draft(self, delivery: Delivery) -> Delivery:
        """Write the page that would be sent to feedback/, unless it is there."""
        assert delivery.student
        is_there = self._course.folder("feedback", self._lab.name, delivery.mark.id).is_dir()
        if delivery.with_page and not (is_there and self._sent[delivery.student.account].draft == delivery.stamp):
            self._page(delivery.mark)
            self._note(delivery.student, draft=delivery.stamp)
        return delivery

    def send(self, delivery: Delivery) -> Delivery:
        assert delivery.student
        try:
            return self._send(delivery, delivery.student)
        except LmsError as error:
            return replace(delivery, state=State.FAILED, reason=str(error))

    def _send(self, planned: Delivery, student: Student) -> Delivery:
        lms, name = self._lms, f"{self._lab.name}_feedback.html"
        page = lms.upload(student, name, self._page(planned.mark)) if planned.with_page else ""
        # Grading and sending take minutes, in which a person may have typed a mark or a student handed in again.
        delivery = self._checked(planned.mark, student)
        if delivery.state is not State.TO_SEND:
            return delivery
        score, page = delivery.score if delivery.with_score else "", page if delivery.with_page else ""
        before = self._sent[student.account]
        scores = (float(score),) if score else ()
        self._note(student, scores=tuple({*before.scores, *scores}), page="" if page else before.page)
        comment = f"Your feedback is attached. Download it and open it in a browser. (gridlab {delivery.stamp})"
        try:
            lms.send(student, score, comment if page else "", page)
        except LmsError as error:
            if error.status or self._checked(planned.mark, student).state is not State.UNCHANGED:
                raise
        self._note(student, scores=scores or before.scores, page=delivery.stamp if page else before.page)
        return replace(delivery, state=State.SENT)

    def _checked(self, mark: StudentMark, student: Student) -> Delivery:
        """By what the LMS shows at this moment."""
        self._students |= {one.id: self._lms.look_again(one) for one in self._reached(student)}
        now = self._students[student.id]
        if now.is_excused:
            return Delivery(mark, State.EXCUSED)
        if now.attempt != student.attempt:
            return Delivery(mark, State.UNFINISHED, "a newer attempt has just come in")
        return self._compared(mark, now)

    def _compared(self, mark: StudentMark, student: Student) -> Delivery:
        score = figure((mark.score or 0) * self._assignment.points / mark.maximum)
        reached = self._reached(student)
        ours = [sent for one in reached for sent in self._sent[one.account].scores]
        typed = {one.id: one.score for one in reached if one.score is not None and not _among(one.score, ours)}
        if others := [value for value in typed.values() if not _among(value, [float(score)])]:
            reason = f"{self._lms.name.title()} has {figure(others[0])}, and gridlab {score}"
            return Delivery(mark, State.TYPED, reason, student, score)

        stamp = _stamp(self._hidden.for_page(mark), student, score)
        # One who has had the whole page gets no lesser one when an extension makes pages hold back again.
        whole = _stamp(self._nothing_held.for_page(mark), student, score) if self._hidden.held_until else stamp
        there = [self._sent[student.account].page, *_STAMP.findall(" ".join(student.comments))[-1:]]
        with_page = stamp not in there and whole not in there
        is_there = student.score is not None and _among(student.score, [float(score)])
        with_score = student.id not in typed and (with_page or not is_there)
        state = State.TO_SEND if with_page or with_score else State.UNCHANGED
        return Delivery(mark, state, "", student, score, stamp, with_score, with_page)

    def _reached(self, student: Student) -> list[Student]:
        """Those who get the mark that is sent to this student."""
        is_shared = student.group and self._assignment.shares_marks
        return [self._students[one] for one in (self._groups[student.group] if is_shared else [student.id])]

    def _page(self, mark: StudentMark) -> bytes:
        page = student_page(self._outline, with_help(self._course, self._lab.name, mark), self._hidden)
        write_page(self._course, self._lab, mark.id, page)
        return page

    def _note(self, student: Student, **changes: object) -> None:
        sent = self._sent[student.account] = replace(self._sent[student.account], **changes)  # type: ignore[arg-type]
        SENT.put(self._entries.db, self._lab.name, student.account, sent, self._assignment.id)
        self._entries.db.commit()


def _among(score: float, scores: Collection[float]) -> bool:
    return any(abs(score - other) < 0.005 for other in scores)


def _stamp(shown: StudentMark, student: Student, score: str) -> str:
    """Of what a page tells its student. A new look, or a regrade that changes nothing, is no reason to send it."""
    facts: list[object] = [student.attempt, score, shown.score, shown.penalty, shown.reasons]
    for key, task in shown.tasks.items():
        result = task.result
        has_output = bool(result.printed or result.pictures or result.drawings)
        facts += [key, task.score, task.maximum, task.comment, task.rubric, result.message, result.code, has_output]
        facts += [task.hint.hint] if task.hint else []
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:10]
