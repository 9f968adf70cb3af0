"""An older course becomes today's, once. The rest of gridlab knows only today's format."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from sqlalchemy import NullPool, create_engine, inspect

from gridlab.course.folder import Course, exclusively
from gridlab.course.settings import FORMAT
from gridlab.errors import GridlabError
from gridlab.store.database import copy_gradebook, explaining_errors, gradebook_file, open_gradebook
from gridlab.store.tables import Format, format_of, set_format
from gridlab.upgrade.changes import KEPT, Changes, change_file, change_recorded_files, kept_copy, record_files
from gridlab.upgrade.labs import is_traced, rewrite_labs, upgrade_labs
from gridlab.upgrade.results import upgrade_decisions, upgrade_results
from gridlab.upgrade.store import upgrade_store

# Each finds the work of those before it on disk. A course may lack any of the files and tables that they change.
STEPS: list[Callable[[Changes], None]] = [
    upgrade_labs,
    upgrade_results,
    upgrade_store,
    upgrade_decisions,
]


def upgrade(course: Course) -> list[str]:
    """Call this before anything else is read. Gives what the instructor should know, if anything was done."""
    if not _work_to_do(course):
        return []
    with exclusively(course):
        work = _work_to_do(course)  # Another run may just have done it.
        return work(course) if work else []


def _work_to_do(course: Course) -> Callable[[Course], list[str]] | None:
    """The gradebook states its format from version 2 on. Before that, a course is known by what it holds."""
    stored = _stored_format(course)
    if stored and stored.version > FORMAT:
        raise GridlabError(
            f"The gradebook of {course.root} is in format {stored.version}, but this gridlab reads format {FORMAT}. "
            "Upgrade gridlab."
        )
    if stored and stored.version == FORMAT:
        return _rewrite_labs_again if course.settings.version == 1 and _upgraded_labs(course) else None
    if stored or course.settings.version == 1 or any(is_traced(course, lab) for lab in course.labs()):
        return _take_steps
    return _adopt_gradebook if _has_gradebook(course) else None


def _take_steps(course: Course) -> list[str]:
    """Each step is one transaction that also counts it, so a killed upgrade goes on where it stopped."""
    stored, notes = _stored_format(course), []
    if not stored:
        _start_copy(course)
    with open_gradebook(course, new_in=1) as book:
        change_recorded_files(course, book.db)
        for done in range(stored.steps if stored else 0, len(STEPS)):
            set_format(book.db.connection(), Format(1, done))  # SQLite begins no transaction for a new table alone.
            STEPS[done](changes := Changes(course, book))
            record_files(changes)
            set_format(book.db.connection(), Format(1, done + 1))
            book.db.commit()
            change_recorded_files(course, book.db)
            notes += changes.notes
        set_format(book.db.connection(), Format(FORMAT))
        book.db.commit()
    return [f"Upgraded the course to format {FORMAT}. A copy of what was changed is in {course.root / KEPT}.", *notes]


def _start_copy(course: Course) -> None:
    if (kept := course.root / KEPT).exists():  # The course was put back as it was, and may have been used since.
        kept.rename(f"{kept}-{datetime.now():%Y%m%d-%H%M%S-%f}")
    kept.mkdir(mode=0o700)
    if (path := gradebook_file(course)) and path.is_file():
        copy_gradebook(path, kept_copy(course, path))


def _rewrite_labs_again(course: Course) -> list[str]:
    """Version control has put back the older gridlab.toml, and the labs with it."""
    rewrite_labs(changes := Changes(course, None), _upgraded_labs(course))
    for path, content in changes.files.items():
        change_file(course, path, content)
    return ["gridlab.toml said version = 1 again, so source/ was upgraded again. Commit both.", *changes.notes]


def _upgraded_labs(course: Course) -> list[str]:
    return [lab for lab in course.labs() if kept_copy(course, course.folder("source", lab)).is_dir()]


def _adopt_gradebook(course: Course) -> list[str]:
    """One that nbgrader made alone holds nothing of ours to upgrade."""
    with _connection(course) as connection:
        if inspect(connection).get_table_names():  # nbgrader sets up only a database that is empty.
            set_format(connection, Format(FORMAT))
    return []


def _stored_format(course: Course) -> Format | None:
    if not _has_gradebook(course):
        return None
    with _connection(course) as connection:
        return format_of(connection)


@contextmanager
def _connection(course: Course) -> Iterator[Any]:
    with explaining_errors(course), create_engine(course.layout.db_url, poolclass=NullPool).begin() as connection:
        yield connection


def _has_gradebook(course: Course) -> bool:
    path = gradebook_file(course)
    return not path or path.is_file()
