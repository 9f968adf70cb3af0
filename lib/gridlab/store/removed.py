"""What people entered on cells that a lab has lost. It is kept, and comes back when the cell does."""

from dataclasses import dataclass, replace
from typing import Any

from gridlab.course.folder import Course
from gridlab.store.entries import Entries, Writer
from gridlab.store.results import stored_result
from gridlab.store.tables import Rows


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


REMOVED = Rows("gridlab_removed_mark", RemovedMark)  # By `notebook/grade_id`; the notebook is '' if it is not known.


def keep(course: Course, lab: str, db: Any, student: str, cell: str, entered: dict[str, Any]) -> None:
    """`entered` has fields of a RemovedMark. The caller commits."""
    before = REMOVED.by_name(db, lab, student)[student].get(cell)
    before = before if before and not before.restored else RemovedMark()
    REMOVED.put(db, lab, student, replace(before, **entered, work=_graded_work(course, lab, db, student)), cell)


def restore(course: Course, entries: Entries) -> tuple[list[str], list[tuple[str, str]]]:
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
                again.append((student, f"{tasks[cell]}: the manual mark {score:g} is back, but may no longer fit"))
        if kept.manual_comment and cell in entry.comments:
            writer.restore_comment(student, cell, kept.manual_comment)
        REMOVED.put(db, lab.name, student, replace(kept, restored=True), name)
        back.add(name.partition("/")[2])
    if not back:
        return [], []
    writer.commit()
    entries.read()
    return [f"Back in the lab: {', '.join(sorted(back))}. The marks and comments entered there are restored."], again


def _graded_work(course: Course, lab: str, db: Any, student: str) -> str:
    """The digest of the work as it was last graded, or '' if that is not known."""
    result = stored_result(course, lab, student, db)
    return result.work if result else ""


def _cell_meant(name: str, cells: set[str]) -> str:
    found = [cell for cell in cells if name in (cell, f"/{cell.partition('/')[2]}")]
    return found[0] if len(found) == 1 else ""
