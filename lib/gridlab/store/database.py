"""Open nbgrader's gradebook, and copy it."""

import os
import sqlite3
import sysconfig
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import api, dbutil
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DatabaseError

from gridlab.course.folder import Course
from gridlab.course.settings import FORMAT
from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError
from gridlab.store.tables import SCHEMA, Format, set_format

_NEWEST_KEPT = 10


def find_alembic() -> None:
    """nbgrader runs `alembic` by name, which fails in an environment that was not activated."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path


@contextmanager
def open_gradebook(course: Course, new_in: int = FORMAT) -> Iterator[Any]:
    """nbgrader's Gradebook. A new one appears whole or not at all, and is in the format `new_in`."""
    find_alembic()
    with explaining_errors(course):
        if (path := gradebook_file(course)) and not path.exists():
            _create(path, new_in)
        with api.Gradebook(course.layout.db_url, course.layout.course_id or "default_course") as book:
            SCHEMA.create_all(book.engine)
            yield book


def gradebook_file(course: Course) -> Path | None:
    """None for a database on a server."""
    url = course.layout.db_url
    return Path(url.removeprefix("sqlite:///")).absolute() if url.startswith("sqlite:///") else None


@contextmanager
def explaining_errors(course: Course) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        path = course.layout.db_url.removeprefix("sqlite:///")
        advice = "If another program is using it, try again. If an older nbgrader made it, run `nbgrader db upgrade`."
        raise GridlabError(f"The gradebook {path} cannot be used: {error.orig}. {advice}") from None


def copy_gradebook(original: Path, copy: Path) -> None:
    """Through SQLite, since another program may be writing to it."""
    with closing(sqlite3.connect(original)) as database:
        write_if_changed(copy, database.serialize() if original.stat().st_size else b"")


def back_up(course: Course) -> Path | None:
    """A copy from before students' code runs unprotected, or None for a database on a server.

    Each day's first is kept for good: damage may be noticed late.
    """
    if not (original := gradebook_file(course)):
        return None
    folder = course.root / ".gridlab" / "backups"
    copy = folder / f"gradebook-{datetime.now():%Y%m%d-%H%M%S-%f}.db"
    try:
        copy_gradebook(original, copy)
        older = sorted(folder.glob("gradebook-*-*.db"))[:-_NEWEST_KEPT]
        for before, path in zip(older, older[1:]):
            if before.name.split("-")[1] == path.name.split("-")[1]:
                path.unlink()
    except (OSError, sqlite3.Error) as error:
        raise GridlabError(f"The gradebook could not be copied to {folder} ({error}). Put that right first.") from None
    return copy


def _create(path: Path, version: int) -> None:
    """nbgrader would start `alembic` to learn its tables' version, which takes seconds."""
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    with create_engine(f"sqlite:///{draft}", poolclass=NullPool).begin() as connection:
        set_format(connection, Format(version))
        api.Base.metadata.create_all(connection)
        MigrationContext.configure(connection).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")
    draft.rename(path)
