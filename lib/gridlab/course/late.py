"""Late penalties."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta


@dataclass(frozen=True)
class Deadline:
    """When a lab is due, and what lateness costs. Dates carry the course's time zone."""

    due: datetime
    grace: timedelta = timedelta(0)
    penalty_per_day: float | None = None  # A percentage; None when the course sets no penalty.
    extensions: Mapping[str, datetime] = field(default_factory=dict)

    @property
    def last(self) -> datetime:
        """When the last student's time is up."""
        latest = max(date.astimezone(UTC) for date in (self.due, *self.extensions.values()))
        return (latest + self.grace).astimezone(self.due.tzinfo)

    def due_for(self, student: str) -> datetime:
        """The student's own due date. An extension never makes it earlier, even once the lab's date has moved."""
        return max(self.due, self.extensions.get(student, self.due), key=datetime.timestamp)


def penalty(submitted: datetime, due: datetime, deadline: Deadline) -> float:
    """The share of the mark that is lost, from 0 to 1. A day that has begun counts in full."""
    return min(1.0, days_late(submitted, due, deadline) * (deadline.penalty_per_day or 0) / 100)


def days_late(submitted: datetime, due: datetime, deadline: Deadline) -> int:
    """Days begun since the grace ran out. Each ends at the same local time, so it may last 23 or 25 hours."""
    if submitted.tzinfo is None or due.tzinfo is None:
        raise ValueError("Lateness needs times with a time zone.")
    # Python compares times within one zone by their clock faces, so real time is measured in UTC.
    handed_in = submitted.astimezone(UTC) - deadline.grace
    local_due = due.astimezone(deadline.due.tzinfo)
    if handed_in <= due.astimezone(UTC):
        return 0
    days = max(1, (handed_in - due.astimezone(UTC)).days)
    while handed_in > (local_due + timedelta(days=days)).astimezone(UTC):
        days += 1
    return days
