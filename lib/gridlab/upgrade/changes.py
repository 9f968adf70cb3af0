"""What one step of the upgrade changes: all of it or none of it, and never without a copy."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Column, LargeBinary, MetaData, Table, Text, delete, insert, inspect, select

from gridlab.course.folder import Course
from gridlab.disk import write_if_changed

KEPT = Path(".gridlab", "before-upgrade")

_PENDING = Table("gridlab_pending_file", MetaData(), Column("path", Text), Column("content", LargeBinary(2**31)))


@dataclass
class Changes:
    """What a step is given. It may change `book`, nbgrader's Gradebook, but does not commit.

    Files stay as they are until the step has ended, so a step never meets its own half-done work.
    """

    course: Course
    book: Any
    files: dict[Path, bytes | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # For the instructor.

    def write(self, path: Path, content: bytes) -> None:
        if not path.is_file() or path.read_bytes() != content:
            self.files[path] = content

    def remove(self, path: Path) -> None:
        """A file, or a folder with all that is in it, if it exists."""
        self.files.update((file, None) for file in (path, *path.rglob("*")) if file.is_file())


def record_files(changes: Changes) -> None:
    """Note the files' changes in the gradebook, so that one commit decides on the whole step."""
    connection = changes.book.db.connection()
    _PENDING.create(connection, checkfirst=True)
    for path, content in changes.files.items():
        connection.execute(insert(_PENDING).values(path=os.path.relpath(path, changes.course.root), content=content))


def change_recorded_files(course: Course, db: Any) -> None:
    if inspect(db.connection()).has_table(_PENDING.name):
        for name, content in db.execute(select(_PENDING)).all():
            change_file(course, Path(os.path.normpath(course.root / name)), content)
        db.execute(delete(_PENDING))
        _PENDING.drop(db.connection())
        db.commit()


def change_file(course: Course, path: Path, content: bytes | None) -> None:
    """None removes the file, and the folders that this leaves empty."""
    before, copy = path.read_bytes() if path.is_file() else None, kept_copy(course, path)
    if before not in (None, content) and not copy.exists():
        write_if_changed(copy, before or b"")
        shutil.copymode(path, copy)
    if content is not None:
        write_if_changed(path, content)
        if copy.exists():
            shutil.copymode(copy, path)
    else:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs(path.parent)


def kept_copy(course: Course, path: Path) -> Path:
    inside = path.is_relative_to(course.root)
    return course.root / KEPT / (path.relative_to(course.root) if inside else Path("elsewhere", *path.parts[1:]))
