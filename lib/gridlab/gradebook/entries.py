"""One lab's submissions in the gradebook, read and written in bulk.

nbgrader's own methods commit once per cell, and its totals search the whole grade table for every student.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import and_, bindparam, insert, or_, select, update

from gridlab.grading.result import Result, TaskResult
from gridlab.lab.model import Lab

_ASSIGNMENTS, _NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
_GRADES, _COMMENTS, _STUDENTS = api.Grade.__table__, api.Comment.__table__, api.Student.__table__


@dataclass(frozen=True, slots=True)
class Grade:
    id: str
    auto: float | None
    manual: float | None
    extra: float | None
    waits: bool

    @property
    def score(self) -> float:
        """As nbgrader counts it: a person's mark replaces the automatic one."""
        base = self.auto if self.manual is None else self.manual
        return 0.0 if base is None else base + (self.extra or 0)


@dataclass(slots=True)
class Entry:
    """A student's rows: notebooks (id and penalty) by name, grades by task, and comments (id and text) by cell."""

    id: str
    timestamp: datetime | None = None
    extension: timedelta | None = None
    notebooks: dict[str, tuple[str, float | None]] = field(default_factory=dict)
    grades: dict[str, Grade] = field(default_factory=dict)
    comments: dict[str, tuple[str, str]] = field(default_factory=dict)
    total: float | None = None  # Over every graded cell in the gradebook, also one that the lab has lost.


class Entries:
    """`students` is the gradebook as it was last read. Comments are keyed `notebook/grade_id`."""

    def __init__(self, book: Any, lab: Lab) -> None:
        self._db, self._lab = book.db, lab
        self.assignment = self._db.scalar(select(api.Assignment).filter_by(name=lab.name))
        self._assignment_id = self.assignment and self.assignment.id
        notebooks = self.assignment.notebooks if self.assignment else []
        self._notebooks = {notebook.name: notebook.id for notebook in notebooks}
        graded = {(n.name, c.name): c.id for n in notebooks for c in n.grade_cells + n.task_cells}
        places = {key: (notebook.name, cell.grade_id) for key, (notebook, cell) in lab.tasks.items()}
        self._tasks = {key: graded[place] for key, place in places.items() if place in graded}
        self._graded = list(graded.values())
        self._commented = {f"{n.name}/{c.name}": c.id for n in notebooks for c in n.solution_cells + n.task_cells}
        self._pending: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        self.read()

    def read(self) -> None:
        self.names = {row.id: f"{row.first_name or ''} {row.last_name or ''}".strip() for row in self._rows(_STUDENTS)}
        self.students: dict[str, Entry] = {}
        by_id = {}
        for row in self._rows(_ASSIGNMENTS, _ASSIGNMENTS.c.assignment_id == self._assignment_id):
            by_id[row.id] = self.students[row.student_id] = Entry(row.id, row.timestamp, row.extension)
        notebooks, tasks, cells = (
            {v: k for k, v in ids.items()} for ids in (self._notebooks, self._tasks, self._commented)
        )
        for row in self._rows(_NOTEBOOKS, _NOTEBOOKS.c.notebook_id.in_(notebooks)):
            by_id[row.id] = by_id[row.assignment_id]
            by_id[row.id].notebooks[notebooks[row.notebook_id]] = row.id, row.late_submission_penalty
        for row in self._rows(_GRADES, _GRADES.c.cell_id.in_(self._graded)):
            grade = Grade(row.id, row.auto_score, row.manual_score, row.extra_credit, row.needs_manual_grade)
            entry = by_id[row.notebook_id]
            if grade.auto is not None or grade.manual is not None:
                entry.total = (entry.total or 0) + grade.score
            if row.cell_id in tasks:
                entry.grades[tasks[row.cell_id]] = grade
        for row in self._rows(_COMMENTS, _COMMENTS.c.cell_id.in_(cells)):
            by_id[row.notebook_id].comments[cells[row.cell_id]] = row.id, row.manual_comment or ""

    def holds(self, student: str, result: Result) -> bool:
        """Whether the gradebook has this result's scores."""
        grades = self.students[student].grades if student in self.students else {}
        scores = {key: result.tasks[key].score if key in result.tasks else None for key in self._tasks}
        return student in self.students and scores == {key: grade.auto for key, grade in grades.items()}

    def enter(
        self, student: str, name: str, timestamp: datetime | None, result: Result, changed: Collection[str]
    ) -> None:
        """Queue a result for `commit`. A person's marks stay, and wait for review where the task has `changed`."""
        if student not in self.names:
            # The formgrader writes names into its pages unescaped.
            name = re.sub('[<>"]', "", name)
            first, _, last = name.partition(", ")[::-1] if ", " in name else name.rpartition(" ")
            self._insert(_STUDENTS, id=student, first_name=first or None, last_name=last or None)
        entry = self.students.get(student)
        entry = entry or Entry(self._insert(_ASSIGNMENTS, assignment_id=self._assignment_id, student_id=student))
        self._pending[_SET_TIMESTAMP].append({"row": entry.id, "timestamp": timestamp})
        rows = {}
        for notebook, notebook_id in self._notebooks.items():
            known = entry.notebooks.get(notebook)
            rows[notebook] = (
                known[0] if known else self._insert(_NOTEBOOKS, assignment_id=entry.id, notebook_id=notebook_id)
            )
            # Only ever raised, since a person may have raised it too.
            self._pending[_FLAG] += [{"row": rows[notebook]}] * bool(result.flags or result.failure)
        for key, cell_id in self._tasks.items():
            task, old = result.tasks.get(key, TaskResult(None)), entry.grades.get(key)
            row = (
                old.id
                if old
                else self._insert(_GRADES, cell_id=cell_id, notebook_id=rows[self._lab.tasks[key][0].name])
            )
            review = bool(old and (old.auto != task.score or key in changed or (old.waits and old.manual is not None)))
            unsure = task.score is None or task.doubtful
            self._pending[_SET_SCORE].append({"row": row, "auto_score": task.score, "review": review, "unsure": unsure})
        for cell, cell_id in self._commented.items():
            comment = entry.comments.get(cell)
            row = (
                comment[0]
                if comment
                else self._insert(_COMMENTS, cell_id=cell_id, notebook_id=rows[cell.partition("/")[0]])
            )
            self._pending[_SET_COMMENT].append(
                {"row": row, "auto_comment": "No response." if cell in result.unanswered else None}
            )

    def set_penalty(self, notebook_row: str, points: float | None) -> None:
        self._pending[_SET_PENALTY].append({"row": notebook_row, "late_submission_penalty": points})

    def commit(self) -> None:
        """Write all that is queued, in one transaction."""
        for table in (_STUDENTS, _ASSIGNMENTS, _NOTEBOOKS, _GRADES, _COMMENTS):
            if rows := self._pending.pop(table, None):
                self._db.execute(insert(table), rows)
        for statement, rows in self._pending.items():
            if rows:
                self._db.execute(statement, rows)
        self._pending.clear()
        self._db.commit()

    def _insert(self, table: Any, **columns: Any) -> str:
        self._pending[table].append(row := {"id": api.new_uuid(), **columns})
        return str(row["id"])

    def _rows(self, table: Any, *conditions: Any) -> Any:
        return self._db.execute(select(table).where(*conditions))


def _by_row(table: Any) -> Any:
    return update(table).where(table.c.id == bindparam("row"))


_SET_TIMESTAMP, _SET_PENALTY, _SET_COMMENT = _by_row(_ASSIGNMENTS), _by_row(_NOTEBOOKS), _by_row(_COMMENTS)
_FLAG = _by_row(_NOTEBOOKS).values(flagged=True)
# Decided in the database, because a person may be marking while the class is graded.
_SET_SCORE = _by_row(_GRADES).values(
    needs_manual_grade=or_(
        and_(_GRADES.c.manual_score.is_(None), bindparam("unsure")),
        and_(_GRADES.c.manual_score.is_not(None), bindparam("review")),
    )
)
