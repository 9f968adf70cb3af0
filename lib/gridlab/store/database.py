"""Open nbgrader's gradebook, and keep its idea of a lab's cells the same as source/."""

import json
import os
import sqlite3
import sysconfig
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

from nbgrader import api, dbutil
from sqlalchemy import NullPool, create_engine, delete, select
from sqlalchemy.exc import DatabaseError

from gridlab.course.folder import Course
from gridlab.course.settings import FORMAT
from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError
from gridlab.lab.source import Source
from gridlab.store.removed import keep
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


def update_lab(course: Course, book: Any, source: Source, removing: bool = True) -> list[str]:
    """Add, change and remove cells in one transaction, which nbgrader refuses once there are submissions.

    Without `removing`, cells that have marks stay for now, so that the regrade can say whose totals moved.
    Returns what the instructor should know.
    """
    lab, db = source.lab, book.db
    assignment = db.scalar(select(api.Assignment).filter_by(name=lab.name))
    if not assignment:
        db.add(assignment := api.Assignment(lab.name, course_id=book.course_id))
    removing = removing or not assignment.submissions
    _follow_renames(assignment.notebooks, source)
    stored = {notebook.name: notebook for notebook in assignment.notebooks}
    removed: set[str] = set()
    for name in {**source.full, **stored}:
        if name not in stored:
            db.add(stored.setdefault(name, api.Notebook(name=name, assignment=assignment)))
        notebook, wanted = stored[name], _rows(source, name)
        for row in [*notebook._base_cells, *notebook.source_cells]:
            if (columns := wanted.pop((type(row), row.name), None)) is None and removing:
                for student, entered in _remove(db, row):
                    keep(course, lab.name, db, student, f"{name}/{row.name}", entered)
                    removed.add(row.name)
            for column, value in (columns or {}).items():
                setattr(row, column, value)
        db.add_all(kind(name=cell, notebook=notebook, **columns) for (kind, cell), columns in wanted.items())
        if name in source.full:
            notebook.kernelspec = json.dumps(source.full[name].metadata.get("kernelspec", {}))
        elif removing:
            db.execute(delete(api.SubmittedNotebook).filter_by(notebook_id=notebook.id))
            db.delete(notebook)
    db.commit()
    cells = ", ".join(sorted(removed))
    kept = "The marks and comments entered there are kept, and come back if the cell's id does."
    return [f"Gone from the lab: {cells}. {kept}"] if cells else []


def copy_gradebook(original: Path, copy: Path) -> None:
    """Through SQLite, since another program may be writing to it."""
    with closing(sqlite3.connect(original)) as database:
        write_if_changed(copy, database.serialize() if original.stat().st_size else b"")


def back_up(course: Course) -> Path | None:
    """The copy, or None for a database on a server. Each day's first is kept for good: damage may be noticed late."""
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


def _follow_renames(stored: list[Any], source: Source) -> None:
    """A new notebook that has most of a lost one's cells, as no other has, is that notebook."""
    names = {notebook.name for notebook in stored}
    lost = {n: {cell.name: cell.source for cell in n.source_cells} for n in stored if n.name not in source.full}
    new = {
        notebook.name: {cell.grade_id: cell.full for cell in notebook.cells if cell.is_answer or cell.is_locked}
        for notebook in source.lab.notebooks
        if notebook.name not in names
    }
    likeness = {}
    for (notebook, before), (name, after) in product(lost.items(), new.items()):
        if 2 * len(before.keys() & after.keys()) > max(len(before), len(after)):
            likeness[notebook, name] = len(before.items() & after.items())  # Ids such as q1 may be in every notebook.
    for (notebook, name), alike in likeness.items():
        rivals = [n for (other, its_name), n in likeness.items() if (other is notebook) != (its_name == name)]
        if alike > max(rivals, default=0):
            notebook.name = name


def _rows(source: Source, name: str) -> dict[tuple[type, str], dict[str, Any]]:
    """The rows that nbgrader's SaveCells would write for a notebook."""
    rows: dict[tuple[type, str], dict[str, Any]] = {}
    for notebook in [notebook for notebook in source.lab.notebooks if notebook.name == name]:
        for cell, full in zip(notebook.cells, source.full[name].cells):
            if cell.is_graded:
                kind = api.TaskCell if cell.is_task else api.GradeCell
                rows[kind, cell.grade_id] = {"max_score": cell.points, "cell_type": cell.kind}
            if cell.is_answer:
                rows[api.SolutionCell, cell.grade_id] = {}
            if cell.is_answer or cell.is_locked:
                columns = {"cell_type": cell.kind, "locked": cell.is_locked, "source": cell.full}
                rows[api.SourceCell, cell.grade_id] = {**columns, "checksum": full.metadata.nbgrader.get("checksum")}
    return rows


def _remove(db: Any, cell: Any) -> list[tuple[str, dict[str, Any]]]:
    """Delete a cell with its grades and comments, and give what a person had entered there, by student."""
    entered = []
    for kind, columns in [(api.Grade, ("manual_score", "extra_credit")), (api.Comment, ("manual_comment",))]:
        for row in db.scalars(select(kind).filter_by(cell_id=cell.id)).all():
            if values := {column: getattr(row, column) for column in columns if getattr(row, column) not in (None, "")}:
                if kind is api.Grade:
                    values |= {"auto_score": row.auto_score, "points": cell.max_score, "waits": row.needs_manual_grade}
                entered.append((row.student.id, values))
            db.delete(row)
    db.delete(cell)
    return entered
