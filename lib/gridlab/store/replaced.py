"""What the attempts that a late one replaced would have earned, so that a loss by resubmitting is seen."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from gridlab.course.folder import Course
from gridlab.errors import Ungradable
from gridlab.grading.result import Result
from gridlab.store.attempts import Work
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries
from gridlab.store.intake_flags import LossByResubmitting
from gridlab.store.lateness import Lateness
from gridlab.store.submissions import files_in
from gridlab.store.tables import Rows


@dataclass(frozen=True)
class Earned:
    """An attempt's automatic points, under the version of the lab that has this `fingerprint`."""

    points: float
    fingerprint: str = ""
    time: datetime | None = None  # Only of an attempt whose files were not kept.


EARNED = Rows("gridlab_attempt_points", Earned)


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
