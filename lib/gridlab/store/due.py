"""A lab's due date, which can be set in two places: gridlab.toml and the formgrader. The later change counts.

The formgrader shows the gradebook's date, so the file's is copied there. A record of that copy shows which changed.
"""

from dataclasses import dataclass
from datetime import datetime

from gridlab.course.folder import Course
from gridlab.store.entries import Entries
from gridlab.store.tables import Rows

COPIED = Rows("gridlab_copied_due_date", datetime)


@dataclass(frozen=True)
class Due:
    """`note` says so if the two places disagree."""

    date: datetime | None
    note: str = ""


def due_date(course: Course, entries: Entries) -> Due:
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


def _last_copied(entries: Entries) -> datetime | None:
    return COPIED.by_student(entries.db, entries.lab.name).get("")


def _same(one: datetime | None, other: datetime | None) -> bool:
    """The formgrader's form drops the seconds."""
    if not one or not other:
        return one is other
    return abs(one.timestamp() - other.timestamp()) < 60
