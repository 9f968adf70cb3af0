"""Copies of the gradebook, made before students' code runs unprotected."""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from gridlab.course.folder import Course
from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError

_NEWEST_KEPT = 10


def back_up(course: Course) -> Path | None:
    """The copy, or None for a database on a server. Each day's first is kept for good: damage may be noticed late."""
    url, folder = course.layout.db_url, course.root / ".gridlab" / "backups"
    if not url.startswith("sqlite:///"):
        return None
    copy = folder / f"gradebook-{datetime.now():%Y%m%d-%H%M%S-%f}.db"
    try:
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database:
            write_if_changed(copy, database.serialize())
        older = sorted(folder.glob("gradebook-*-*.db"))[:-_NEWEST_KEPT]
        for before, path in zip(older, older[1:]):
            if before.name.split("-")[1] == path.name.split("-")[1]:
                path.unlink()
    except (OSError, sqlite3.Error) as error:
        raise GridlabError(f"The gradebook could not be copied to {folder} ({error}). Put that right first.") from None
    return copy
