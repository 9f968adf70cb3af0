"""A lab's due date, which can be set in two places: gridlab.toml and the formgrader. The later change counts.

The formgrader shows the gradebook's date, so the file's is copied there. A record of that copy shows which changed.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gridlab.course.folder import Course
from gridlab.disk import write_if_changed


@dataclass(frozen=True)
class Due:
    """`note` says so if the two places disagree."""

    date: datetime | None
    note: str = ""


def due_date(course: Course, lab: str, stored: datetime | None) -> Due:
    """`stored` is the date in the gradebook."""
    written, copied = course.settings.lab(lab).due, _last_copied(course, lab)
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


def record_copy(course: Course, lab: str) -> None:
    """Call this once the gradebook holds the date that counts."""
    if written := course.settings.lab(lab).due:
        write_if_changed(_record(course, lab), json.dumps({"version": 1, "due": written.isoformat()}).encode())
    else:
        _record(course, lab).unlink(missing_ok=True)


def _last_copied(course: Course, lab: str) -> datetime | None:
    try:
        record = json.loads(_record(course, lab).read_bytes())
        return datetime.fromisoformat(record["due"]) if record["version"] == 1 else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _record(course: Course, lab: str) -> Path:
    return course.root / ".gridlab" / "due" / f"{lab}.json"


def _same(one: datetime | None, other: datetime | None) -> bool:
    """The formgrader's form drops the seconds."""
    if not one or not other:
        return one is other
    return abs(one.timestamp() - other.timestamp()) < 60
