"""One lab's rows in the gradebook, read in bulk. nbgrader's own totals search every grade for every student."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import select

from gridlab.lab.model import Lab
from gridlab.store.records import Records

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
        people = self._rows(STUDENTS, "id first_name last_name")
        self.names = {student: f"{first or ''} {last or ''}".strip() for student, first, last in people}
        self.students = self._entries()
        self.records = Records(self.db, self.lab.name)

    def read_students(self, students: Collection[str]) -> None:
        """Bring only these students' entries up to date."""
        self.students = self.students | self._entries(students)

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

    def _entries(self, only: Collection[str] | None = None) -> dict[str, Entry]:
        notebooks, tasks, answers = (
            {row: name for name, row in ids.items()} for ids in (self.notebook_ids, self.task_ids, self.answer_ids)
        )
        of_grades, of_comments = GRADES.c.cell_id.in_(self._graded_ids), COMMENTS.c.cell_id.in_(answers)
        of_notebooks, of_submissions = (
            NOTEBOOKS.c.notebook_id.in_(notebooks),
            SUBMISSIONS.c.assignment_id == self.lab_id,
        )
        if only is not None:
            of_submissions &= SUBMISSIONS.c.student_id.in_(only)
            of_notebooks &= NOTEBOOKS.c.assignment_id.in_(select(SUBMISSIONS.c.id).where(of_submissions))
            theirs = select(NOTEBOOKS.c.id).where(of_notebooks)
            of_grades &= GRADES.c.notebook_id.in_(theirs)
            of_comments &= COMMENTS.c.notebook_id.in_(theirs)
        # Read from the leaves up, so that no row lacks its parent when another process adds a student meanwhile.
        scores = "auto_score manual_score extra_credit needs_manual_grade"
        grades = self._rows(GRADES, f"notebook_id cell_id id {scores}", of_grades)
        comments = self._rows(COMMENTS, "notebook_id cell_id id manual_comment", of_comments)
        submitted = self._rows(NOTEBOOKS, "assignment_id notebook_id id late_submission_penalty flagged", of_notebooks)
        submissions = self._rows(SUBMISSIONS, "student_id id timestamp extension", of_submissions)
        students, by_id = {}, {}
        for student, row, timestamp, extension in submissions:
            by_id[row] = students[student] = Entry(row, timestamp, extension)
        for parent, notebook, row, penalty, flagged in submitted:
            entry = by_id[row] = by_id[parent]
            entry.notebooks[notebooks[notebook]] = NotebookRow(row, penalty, flagged)
        for parent, cell, *values in grades:
            entry, grade = by_id[parent], Grade(*values)
            if grade.auto is not None or grade.manual is not None:
                entry.total = (entry.total or 0) + grade.score
            if cell in tasks:
                entry.grades[tasks[cell]] = grade
        for parent, cell, row, text in comments:
            by_id[parent].comments[answers[cell]] = Comment(row, text or "")
        return students

    def _rows(self, table: Any, columns: str, *conditions: Any) -> Any:
        return self.db.execute(select(*(table.c[name] for name in columns.split())).where(*conditions)).all()
