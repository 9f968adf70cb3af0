"""What lateness costs a student. gridlab.toml's rule comes first, and nbgrader's late plugin otherwise."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from nbgrader.preprocessors import AssignLatePenalties

from gridlab.course import late
from gridlab.course.folder import QUIET, Course
from gridlab.gradebook.entries import Entries, Entry
from gridlab.intake.enrolment import Enrolment


@dataclass(frozen=True)
class Delay:
    """`share` is the part of the mark that is lost, or None if that is for nbgrader's plugin to say."""

    days: int = 0
    seconds: float = 0.0
    share: float | None = None

    def __str__(self) -> str:
        if not self.days:
            return ""
        return "1 day late" if self.days == 1 else f"{self.days} days late"


class Lateness:
    def __init__(self, course: Course, entries: Entries, enrolment: Enrolment) -> None:
        self._lab = entries.lab
        self.deadline = enrolment.deadline() or (late.Deadline(entries.due) if entries.due else None)
        self._plugin = AssignLatePenalties(config=course.config, log=QUIET).plugin_class(
            config=course.config, log=QUIET
        )

    def delay(self, student: str, entry: Entry) -> Delay:
        if not self.deadline or not entry.timestamp:
            return Delay()
        submitted = entry.timestamp.replace(tzinfo=UTC)
        extended = self.deadline.due + (entry.extension or timedelta(0))
        due = max(self.deadline.due_for(student), extended, key=datetime.timestamp)
        share = None if self.deadline.penalty_per_day is None else late.penalty(submitted, due, self.deadline)
        return Delay(late.days_late(submitted, due, self.deadline), submitted.timestamp() - due.timestamp(), share)

    def penalties(self, student: str, entry: Entry) -> dict[str, float | None]:
        """The points lost in each notebook, as nbgrader keeps them."""
        delay, scores = self.delay(student, entry), dict.fromkeys(entry.notebooks, 0.0)
        for key, grade in entry.grades.items():
            scores[self._lab.tasks[key][0].name] += grade.score
        return {notebook: self.cost(student, score, delay) for notebook, score in scores.items()}

    def cost(self, student: str, score: float, delay: Delay) -> float | None:
        if not delay.days:
            return None
        if delay.share is None:
            points = self._plugin.late_submission_penalty(student, score, delay.seconds)
        else:
            points = round(score * delay.share, 2)
        return None if points is None else max(0.0, min(float(points), score))
