"""What the attempts that a late one replaced would have earned, so that a loss by resubmitting is seen."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from gridlab.course.folder import Course
from gridlab.errors import Ungradable
from gridlab.grading.result import Result
from gridlab.intake.store import store_of
from gridlab.store import submissions
from gridlab.store.entries import Entry
from gridlab.store.lateness import Lateness

REPLACED_FILE = "replaced.json"  # Beside the result, in autograded/.


@dataclass(frozen=True)
class Replaced:
    """An earlier attempt's automatic points, and its time in UTC if that is known."""

    points: float
    time: str

    @staticmethod
    def of(result: Result, time: datetime | None) -> "Replaced":
        return Replaced(sum(task.score or 0.0 for task in result.tasks.values()), time.isoformat() if time else "")


def loss_by_resubmitting(course: Course, lab: str, student: str, entry: Entry, lateness: Lateness) -> str:
    """For a late submission: a flag if an attempt that it replaced would have earned more."""

    def net(points: float, time: datetime | None) -> float:
        return round(points - (lateness.cost(student, points, lateness.delay(student, time, entry)) or 0), 2)

    now = net(sum(grade.auto or 0.0 for grade in entry.grades.values()), entry.timestamp)
    best = now
    for attempt in read_replaced(course, lab, student).values():
        time = datetime.fromisoformat(attempt.time) if attempt.time else None
        if not (time and entry.timestamp and time > entry.timestamp):
            best = max(best, net(attempt.points, time))
    if best == now:
        return ""
    return (
        f"This late resubmission scores below the attempt that it replaces: {now:g} against {best:g}, "
        "in automatic points after any penalty."
    )


def kept_attempts(course: Course, lab: str, student: str) -> list[dict[str, bytes]]:
    """The files of each other attempt that can be read."""
    attempts = []
    for folder in sorted(store_of(course, lab).attempts(student).glob("*/")):
        try:
            attempts.append(submissions.files_in(folder, course.layout.ignore, course.settings.timezone))
        except Ungradable:
            continue
    return attempts


def read_replaced(course: Course, lab: str, student: str) -> dict[str, Replaced]:
    """By fingerprint. A file that is damaged, or from a later version, is made again from attempts/."""
    try:
        data = json.loads(replaced_path(course, lab, student).read_bytes())
        return {key: Replaced(**fields) for key, fields in data["attempts"].items()} if data["version"] == 1 else {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def as_json(attempts: dict[str, Replaced]) -> bytes:
    return json.dumps({"version": 1, "attempts": {key: asdict(one) for key, one in attempts.items()}}).encode()


def replaced_path(course: Course, lab: str, student: str) -> Path:
    return course.folder("autograded", lab, student) / REPLACED_FILE
