"""What lateness costs a student. A synced LMS's policy comes first, then gridlab.toml's, then nbgrader's plugin."""

import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from nbgrader.preprocessors import AssignLatePenalties

from gridlab.course import late
from gridlab.course.folder import QUIET, Course
from gridlab.errors import GridlabError
from gridlab.store.due import due_date
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries, Entry
from gridlab.store.marks import Late

_SETTING = "AssignLatePenalties.plugin_class in nbgrader_config.py"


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
            return Late(days, self._listing.deducts_for_lateness)
        is_unknown = not (self._deadline(student) and entry.timestamp)
        if is_unknown and self._enrolment.is_marked_late(student) and not entry.extension:
            return Late(None)
        return None

    def penalties(self, student: str, entry: Entry) -> dict[str, float | None]:
        """The points lost in each notebook, as nbgrader keeps them."""
        delay, scores = self.delay(student, entry.timestamp, entry), dict.fromkeys(entry.notebooks, 0.0)
        for key, grade in entry.grades.items():
            scores[self._lab.tasks[key][0].name] += grade.score
        return {notebook: self.cost(student, score, delay) for notebook, score in scores.items()}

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
