"""One lab's rows in the gradebook, read in bulk. nbgrader's own totals search every grade for every student."""

import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import select

from gridlab.gradebook.decisions_table import Records
from gridlab.lab.model import Lab

SUBMISSIONS, NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
GRADES, COMMENTS = api.Grade.__table__, api.Comment.__table__
STUDENTS, LABS = api.Student.__table__, api.Assignment.__table__


@dataclass(frozen=True, slots=True)
class HandMark:
    """What a person has entered for one task."""

    score: float | None = None
    extra: float | None = None
    comment: str = ""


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


@dataclass(frozen=True, slots=True)
class Comment:
    id: str
    text: str


@dataclass(frozen=True, slots=True)
class NotebookRow:
    id: str
    penalty: float | None
    flagged: bool


@dataclass(slots=True)
class Entry:
    """A student's rows: notebooks by name, grades by task, and comments by `notebook/grade_id`."""

    id: str
    timestamp: datetime | None = None  # In UTC, without a zone, as nbgrader keeps it.
    extension: timedelta | None = None
    notebooks: dict[str, NotebookRow] = field(default_factory=dict)
    grades: dict[str, Grade] = field(default_factory=dict)
    comments: dict[str, Comment] = field(default_factory=dict)
    total: float | None = None  # Before penalties, over every graded cell, also one that the lab has lost.


class Entries:
    """`students`, `names`, `due` and `records` are the gradebook as it was last read."""

    def __init__(self, book: Any, lab: Lab) -> None:
        self.db, self.lab = book.db, lab
        assignment = self.db.scalar(select(api.Assignment).filter_by(name=lab.name))
        notebooks = assignment.notebooks if assignment else []
        self.lab_id: str | None = assignment.id if assignment else None
        self.notebook_ids = {notebook.name: notebook.id for notebook in notebooks}
        graded = {(n.name, c.name): c.id for n in notebooks for c in n.grade_cells + n.task_cells}
        places = {key: (notebook.name, cell.grade_id) for key, (notebook, cell) in lab.tasks.items()}
        self.task_ids = {key: graded[place] for key, place in places.items() if place in graded}
        self.answer_ids = {f"{n.name}/{c.name}": c.id for n in notebooks for c in n.solution_cells + n.task_cells}
        self._graded_ids = list(graded.values())
        self.read()

    def read(self) -> None:
        due = self.db.scalar(select(LABS.c.duedate).where(LABS.c.id == self.lab_id))
        self.due: datetime | None = due.replace(tzinfo=UTC) if due else None
        self.names = {row.id: f"{row.first_name or ''} {row.last_name or ''}".strip() for row in self._rows(STUDENTS)}
        self.students = self._entries()
        self.records = Records(self.db, self.lab.name)

    def of_task(self, task: str) -> "Entries":
        """A copy that reads only this task's grades and comments, which is quicker. It is not read yet."""
        only = copy.copy(self)
        only.task_ids = {key: row for key, row in self.task_ids.items() if key == task}
        only.answer_ids = {cell: row for cell, row in self.answer_ids.items() if cell == self.answer_of(task)}
        only._graded_ids = list(only.task_ids.values())
        return only

    def by_hand(self, student: str, task: str) -> HandMark:
        entry = self.students[student]
        grade, comment = entry.grades[task], entry.comments.get(self.answer_of(task))
        return HandMark(grade.manual, grade.extra, comment.text if comment else "")

    def answer_of(self, task: str) -> str:
        """The cell that holds the task's comment, as `notebook/grade_id`. Several tasks may share one."""
        notebook, cell = self.lab.tasks[task]
        return f"{notebook.name}/{(notebook.answer_to(cell) or cell).grade_id}"

    def _entries(self) -> dict[str, Entry]:
        notebooks, tasks, answers = (
            {row: name for name, row in ids.items()} for ids in (self.notebook_ids, self.task_ids, self.answer_ids)
        )
        # Read from the leaves up, so that no row lacks its parent when another process adds a student meanwhile.
        grades = self._rows(GRADES, GRADES.c.cell_id.in_(self._graded_ids))
        comments = self._rows(COMMENTS, COMMENTS.c.cell_id.in_(answers))
        submitted = self._rows(NOTEBOOKS, NOTEBOOKS.c.notebook_id.in_(notebooks))
        students, by_id = {}, {}
        for row in self._rows(SUBMISSIONS, SUBMISSIONS.c.assignment_id == self.lab_id):
            by_id[row.id] = students[row.student_id] = Entry(row.id, row.timestamp, row.extension)
        for row in submitted:
            entry = by_id[row.id] = by_id[row.assignment_id]
            entry.notebooks[notebooks[row.notebook_id]] = NotebookRow(row.id, row.late_submission_penalty, row.flagged)
        for row in grades:
            grade = Grade(row.id, row.auto_score, row.manual_score, row.extra_credit, row.needs_manual_grade)
            entry = by_id[row.notebook_id]
            if grade.auto is not None or grade.manual is not None:
                entry.total = (entry.total or 0) + grade.score
            if row.cell_id in tasks:
                entry.grades[tasks[row.cell_id]] = grade
        for row in comments:
            by_id[row.notebook_id].comments[answers[row.cell_id]] = Comment(row.id, row.manual_comment or "")
        return students

    def _rows(self, table: Any, *conditions: Any) -> Any:
        return self.db.execute(select(table).where(*conditions)).all()
