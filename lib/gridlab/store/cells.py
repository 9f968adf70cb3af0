"""Keep the gradebook's cells the same as source/. What people entered on a lost cell comes back when the cell does."""

import json
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from nbgrader import api
from sqlalchemy import delete, select

from gridlab.course.folder import Course
from gridlab.lab.source import Source
from gridlab.render.text import figure
from gridlab.store.entries import Entries, Writer
from gridlab.store.results import stored_result
from gridlab.store.tables import StoredValues


@dataclass(frozen=True)
class RemovedMark:
    """What a person entered on one cell, and what it was about: the work, the grader's score and the cell's points."""

    manual_score: float | None = None
    extra_credit: float | None = None
    manual_comment: str = ""
    waits: bool = False
    work: str = ""
    auto_score: float | None = None
    points: float | None = None
    restored: bool = False


# By `notebook/grade_id`; the notebook is '' if it is not known.
REMOVED = StoredValues("gridlab_removed_mark", RemovedMark)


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
                    _keep_entered(course, lab.name, db, student, f"{name}/{row.name}", entered)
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


def restore_entered(course: Course, entries: Entries) -> tuple[list[str], list[tuple[str, str]]]:
    """Put back what belongs to cells that the lab has again, unless something has been entered there since.

    Gives a note, and the marks that want another look as (student, sentence).
    """
    lab, db, writer = entries.lab, entries.db, Writer(entries)
    tasks = {f"{notebook.name}/{cell.grade_id}": key for key, (notebook, cell) in lab.tasks.items()}
    waiting = [(s, name, kept) for s, own in REMOVED.by_name(db, lab.name).items() for name, kept in own.items()]
    back, again = set(), []
    for student, name, kept in waiting:
        entry, cell = entries.students.get(student), _cell_meant(name, {*tasks, *entries.answer_ids})
        grade = entry.grades.get(tasks.get(cell, "")) if entry else None
        has_mark = kept.manual_score is not None or kept.extra_credit is not None
        if kept.restored or not entry or not (grade if has_mark else cell in entry.comments):
            continue
        if grade and has_mark and grade.manual is None and grade.extra is None:
            now = _graded_work(course, lab.name, db, student), grade.auto, lab.tasks[tasks[cell]][1].points
            changed, score = (kept.work or None, kept.auto_score, kept.points) != now, kept.manual_score
            writer.restore_grade(student, tasks[cell], score, kept.extra_credit, changed or kept.waits)
            if changed and score is not None:
                again.append(
                    (student, f"{tasks[cell]}: the manual mark {figure(score)} is back, but may no longer fit")
                )
        if kept.manual_comment and cell in entry.comments:
            writer.restore_comment(student, cell, kept.manual_comment)
        REMOVED.put(db, lab.name, student, replace(kept, restored=True), name)
        back.add(name.partition("/")[2])
    if not back:
        return [], []
    writer.commit()
    entries.read()
    return [f"Back in the lab: {', '.join(sorted(back))}. The marks and comments entered there are restored."], again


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


def _keep_entered(course: Course, lab: str, db: Any, student: str, cell: str, entered: dict[str, Any]) -> None:
    """`entered` has fields of a RemovedMark. The caller commits."""
    before = REMOVED.by_name(db, lab, student)[student].get(cell)
    before = before if before and not before.restored else RemovedMark()
    REMOVED.put(db, lab, student, replace(before, **entered, work=_graded_work(course, lab, db, student)), cell)


def _graded_work(course: Course, lab: str, db: Any, student: str) -> str:
    """The digest of the work as it was last graded, or '' if that is not known."""
    result = stored_result(course, lab, student, db)
    return result.work if result else ""


def _cell_meant(name: str, cells: set[str]) -> str:
    found = [cell for cell in cells if name in (cell, f"/{cell.partition('/')[2]}")]
    return found[0] if len(found) == 1 else ""
