"""When work is due, and what lateness costs, also beside the attempt that late work replaced.

A synced LMS's policy comes first, then gridlab.toml's, then nbgrader's plugin.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from nbgrader.preprocessors import AssignLatePenalties

from gridlab.course import late
from gridlab.course.folder import QUIET, Course
from gridlab.errors import GridlabError, Ungradable
from gridlab.grading.result import Result
from gridlab.store.attempts import Work
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries, Entry, Writer
from gridlab.store.intake_flags import LossByResubmitting
from gridlab.store.marks import Late
from gridlab.store.submissions import files_in
from gridlab.store.tables import StoredValues

_SETTING = "AssignLatePenalties.plugin_class in nbgrader_config.py"

COPIED = StoredValues("gridlab_copied_due_date", datetime)


@dataclass(frozen=True)
class Delay:
    """`share` is the part of the mark that is lost, or None if that is for nbgrader's plugin to say."""

    days: int = 0
    seconds: float = 0.0
    share: float | None = None


class Lateness:
    """Here a student is the id under which the work lies."""

    def __init__(self, course: Course, entries: Entries, enrolment: Enrolment) -> None:
        self._course, self._lab, self._enrolment = course, entries.lab, enrolment
        self._entries = entries
        self.due = due_date(course, entries)
        self._listing = enrolment.listing

    @property
    def last_due(self) -> datetime | None:
        """When the last student's time is up, with the grace and every extension, also of those yet to hand in."""
        last = max(filter(None, (self.due.date, self._listing.last_due)), key=datetime.timestamp, default=None)
        if not (deadline := self._enrolment.deadline(last)):
            return None
        extended = {student: entry.extension for student, entry in self._entries.students.items() if entry.extension}
        dates = [(self._deadline(student) or deadline).due + extension for student, extension in extended.items()]
        dates += [deadline.due, *self._enrolment.every_extension()]
        return max(date.astimezone(UTC) for date in dates) + deadline.grace

    def how_late(self, student: str, entry: Entry) -> Late | None:
        if days := self.delay(student, entry.timestamp, entry).days:
            return Late(days, self._listing.source.title() if self._listing.deducts_for_lateness else "")
        is_unknown = not (self._deadline(student) and entry.timestamp)
        if is_unknown and (lms := self._enrolment.marked_late_by(student)) and not entry.extension:
            return Late(None, lms)
        return None

    def penalties(self, student: str, entry: Entry) -> dict[str, float | None]:
        """The points lost in each notebook, as nbgrader keeps them."""
        delay, scores = self.delay(student, entry.timestamp, entry), dict.fromkeys(entry.notebooks, 0.0)
        for key, grade in entry.grades.items():
            scores[self._lab.tasks[key][0].name] += grade.score
        return {notebook: self.cost(student, score, delay) for notebook, score in scores.items()}

    def enter_penalties(self, writer: Writer, students: Iterable[str]) -> None:
        for student in students:
            for notebook, points in self.penalties(student, self._entries.students[student]).items():
                writer.set_penalty(student, notebook, points)

    def delay(self, student: str, timestamp: datetime | None, entry: Entry) -> Delay:
        deadline = self._deadline(student)
        if not deadline or not timestamp:
            return Delay()
        submitted = timestamp.replace(tzinfo=UTC)
        extended = deadline.due + (entry.extension or timedelta(0))
        due = max(deadline.due_for(student), extended, key=datetime.timestamp)
        share = None if deadline.penalty_per_day is None else late.penalty(submitted, due, deadline)
        return Delay(late.days_late(submitted, due, deadline), submitted.timestamp() - due.timestamp(), share)

    def cost(self, student: str, score: float, delay: Delay) -> float | None:
        if not delay.days or self._listing.deducts_for_lateness:
            return None
        points = self._ask_plugin(student, score, delay) if delay.share is None else round(score * delay.share, 2)
        return None if points is None else max(0.0, min(points, score))

    def _deadline(self, student: str) -> late.Deadline | None:
        return self._enrolment.deadline(self._enrolment.own_due(student) or self.due.date)

    def _ask_plugin(self, student: str, score: float, delay: Delay) -> float | None:
        plugin = self._plugin
        try:
            points = plugin.late_submission_penalty(student, score, delay.seconds)
            return None if points is None else float(points)
        except Exception as error:
            raise GridlabError(f"The late plugin raised {error!r} for {student}. Correct it, or {_SETTING}.") from None

    @cached_property
    def _plugin(self) -> Any:
        # nbgrader's commands import from the course folder. It must not stay on the path, which the sandbox can read.
        sys.path.insert(0, root := str(self._course.root))
        try:
            step = AssignLatePenalties(config=self._course.config, log=QUIET)
            return step.plugin_class(parent=step, log=QUIET)
        except Exception as error:
            cause = error.__context__ or error
            raise GridlabError(f"The late plugin cannot be loaded: {cause}. Correct it, or {_SETTING}.") from None
        finally:
            sys.path.remove(root)


@dataclass(frozen=True)
class Due:
    """`note` says so if the two places disagree."""

    date: datetime | None
    note: str = ""


@dataclass(frozen=True)
class Earned:
    """An attempt's automatic points, under the version of the lab that has this `fingerprint`."""

    points: float
    fingerprint: str = ""
    time: datetime | None = None  # Only of an attempt whose files were not kept.


EARNED = StoredValues("gridlab_attempt_points", Earned)


def due_date(course: Course, entries: Entries) -> Due:
    """It can be set in gridlab.toml and in the formgrader, and the later change counts.

    The formgrader shows the gradebook's date, so the file's is copied there. A record of that copy shows which changed.
    """
    written, stored, copied = course.settings.lab(entries.lab.name).due, entries.due, _last_copied(entries)
    if _same(stored, copied) or _same(stored, written):
        return Due(written)
    if not written:
        return Due(stored)
    ours, theirs = (
        f"{date.astimezone(course.settings.timezone):%Y-%m-%d %H:%M %Z}" for date in (written, stored or written)
    )
    if not stored:
        cleared = (
            f"The due date was cleared in the formgrader, but {ours} in gridlab.toml still counts. Remove it there."
        )
        return Due(written, cleared if _same(written, copied) else "")
    if _same(written, copied):
        advice = "Write it there too, so that the students' notebook shows it."
        return Due(
            stored,
            f"The due date saved in the formgrader, {theirs}, counts in place of {ours} in gridlab.toml. {advice}",
        )
    advice = "If the formgrader's is the right one, write it in gridlab.toml."
    return Due(written, f"The due date in gridlab.toml, {ours}, has replaced {theirs} from the formgrader. {advice}")


def record_copy(course: Course, entries: Entries) -> None:
    """Call this in the transaction that gives the gradebook the date that counts."""
    if not _same(written := course.settings.lab(entries.lab.name).due, _last_copied(entries)):
        COPIED.put(entries.db, entries.lab.name, "", written)


def loss_by_resubmitting(
    entries: Entries, enrolment: Enrolment, lateness: Lateness, student: str
) -> LossByResubmitting | None:
    """For a late submission: a flag if an attempt that it replaced would have earned more."""
    entry, work = entries.students[student], enrolment.attempts.works.get(student, Work())

    def net(points: float, time: datetime | None) -> float:
        return round(points - (lateness.cost(student, points, lateness.delay(student, time, entry)) or 0), 2)

    best = now = net(sum(grade.auto or 0.0 for grade in entry.grades.values()), entry.timestamp)
    for key, earned in EARNED.by_name(entries.db, entries.lab.name, student)[student].items():
        time = work.attempts[key].time if key in work.attempts else earned.time
        time = time and time.astimezone(UTC).replace(tzinfo=None)
        if key != work.counts and not (time and entry.timestamp and time > entry.timestamp):
            best = max(best, net(earned.points, time))
    return LossByResubmitting(now, best) if best > now else None


def ungraded_attempts(
    course: Course, entries: Entries, enrolment: Enrolment
) -> Iterator[tuple[tuple[str, str], dict[str, bytes]]]:
    """The other attempts of late students that this version of the lab has not graded, as (student, key), files."""
    lab, lateness, attempts = entries.lab, Lateness(course, entries, enrolment), enrolment.attempts
    known = EARNED.by_name(entries.db, lab.name)
    for student in sorted(enrolment.submitted & entries.students.keys() & attempts.works.keys()):
        work = attempts.works[student]
        for key, attempt in work.attempts.items() if lateness.how_late(student, entries.students[student]) else ():
            is_known = key in known[student] and known[student][key].fingerprint == lab.fingerprint
            if key != work.counts and attempt.has_notebook and not is_known:
                with suppress(Ungradable):
                    yield (student, key), files_in(attempts.folder(student, key, work), course.layout.ignore)


def save_earned(entries: Entries, student: str, key: str, result: Result) -> None:
    if not result.retry:
        earned = Earned(sum(task.score or 0.0 for task in result.tasks.values()), entries.lab.fingerprint)
        EARNED.put(entries.db, entries.lab.name, student, earned, key)
        entries.db.commit()


def _last_copied(entries: Entries) -> datetime | None:
    return COPIED.by_student(entries.db, entries.lab.name).get("")


def _same(one: datetime | None, other: datetime | None) -> bool:
    """The formgrader's form drops the seconds."""
    if not one or not other:
        return one is other
    return abs(one.timestamp() - other.timestamp()) < 60
