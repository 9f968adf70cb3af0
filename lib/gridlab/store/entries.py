"""One lab's rows in the gradebook, read and written in bulk. nbgrader's own methods go one cell at a time."""

import copy
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import and_, bindparam, exists, func, insert, or_, select, update

from gridlab.grading.result import Result, TaskResult
from gridlab.lab.model import Lab
from gridlab.store.tables import Records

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


class Writer:
    """Nothing is stored before `commit`, and `entries` shows it only once it is read again."""

    def __init__(self, entries: Entries) -> None:
        self._entries, self._db = entries, entries.db
        self._pending: dict[Any, list[dict[str, Any]]] = defaultdict(list)

    def enter_result(
        self, student: str, name: str, timestamp: datetime | None, result: Result, review: Collection[str]
    ) -> None:
        """A person's marks stay, and those of the tasks in `review` wait for another look."""
        entry = self._entries.students.get(student) or self._new_entry(student, name)
        self._pending[_SET_TIMESTAMP].append({"row": entry.id, "timestamp": timestamp})
        rows = {}
        for notebook, notebook_id in self._entries.notebook_ids.items():
            known = entry.notebooks.get(notebook)
            rows[notebook] = (
                known.id if known else self._add(NOTEBOOKS, assignment_id=entry.id, notebook_id=notebook_id)
            )
        self._enter_grades(entry, rows, result, review)
        self._enter_comments(entry, rows, result)

    def enter_by_hand(self, student: str, task: str, old: HandMark, new: HandMark, waits: bool = False) -> bool:
        """Replace what a person entered, if the gradebook still holds `old`. Says whether it did."""
        entry = self._entries.students[student]
        comment = entry.comments.get(self._entries.answer_of(task))
        unchanged = [GRADES.c.manual_score == old.score, GRADES.c.extra_credit == old.extra]
        if comment:
            same_text = func.coalesce(COMMENTS.c.manual_comment, "") == old.comment
            unchanged.append(exists().where(COMMENTS.c.id == comment.id, same_text))
        needs_marking = GRADES.c.auto_score.is_(None) if new.score is None and not waits else waits
        statement = update(GRADES).where(GRADES.c.id == entry.grades[task].id, *unchanged)
        values = {"manual_score": new.score, "extra_credit": new.extra, "needs_manual_grade": needs_marking}
        if not self._db.execute(statement.values(values)).rowcount:
            return False
        if comment:
            self._db.execute(_SET_COMMENT, {"row": comment.id, "manual_comment": new.comment or None})
        return True

    def restore_grade(self, student: str, task: str, score: float | None, extra: float | None, waits: bool) -> None:
        """Only where no person has given a mark meanwhile."""
        grade = self._entries.students[student].grades[task]
        values = {
            "manual_score": score,
            "extra_credit": extra,
            "needs_manual_grade": grade.waits if score is None else waits,
        }
        self._db.execute(update(GRADES).where(GRADES.c.id == grade.id, GRADES.c.manual_score.is_(None)).values(values))

    def restore_comment(self, student: str, cell: str, text: str) -> None:
        row, is_empty = (
            self._entries.students[student].comments[cell].id,
            func.coalesce(COMMENTS.c.manual_comment, "") == "",
        )
        self._db.execute(update(COMMENTS).where(COMMENTS.c.id == row, is_empty).values(manual_comment=text))

    def set_flagged(self, student: str, flagged: bool) -> None:
        """The flag that the formgrader shows."""
        notebooks = self._entries.students[student].notebooks.values()
        self._pending[_SET_FLAG].extend({"row": notebook.id, "flagged": flagged} for notebook in notebooks)

    def set_penalty(self, student: str, notebook: str, points: float | None) -> None:
        row = self._entries.students[student].notebooks[notebook]
        if points != row.penalty:
            self._pending[_SET_PENALTY].append({"row": row.id, "late_submission_penalty": points})

    def set_due(self, due: datetime | None) -> None:
        if due != self._entries.due:
            stored = due.astimezone(UTC).replace(tzinfo=None) if due else None
            self._pending[_SET_DUE].append({"row": self._entries.lab_id, "duedate": stored})

    def commit(self) -> None:
        """Store everything in one transaction."""
        for table in (STUDENTS, SUBMISSIONS, NOTEBOOKS, GRADES, COMMENTS):
            if rows := self._pending.pop(table, None):
                self._db.execute(insert(table), rows)
        for statement, rows in self._pending.items():
            if rows:
                self._db.execute(statement, rows)
        self._pending.clear()
        self._db.commit()

    def _new_entry(self, student: str, name: str) -> Entry:
        if student not in self._entries.names:
            # The formgrader writes names into its pages unescaped.
            name = re.sub('[<>"]', "", name)
            first, _, last = name.partition(", ")[::-1] if ", " in name else name.rpartition(" ")
            self._add(STUDENTS, id=student, first_name=first or None, last_name=last or None)
        return Entry(self._add(SUBMISSIONS, assignment_id=self._entries.lab_id, student_id=student))

    def _enter_grades(self, entry: Entry, notebooks: dict[str, str], result: Result, review: Collection[str]) -> None:
        for key, cell_id in self._entries.task_ids.items():
            task, old = result.tasks.get(key, TaskResult(None)), entry.grades.get(key)
            notebook = notebooks[self._entries.lab.tasks[key][0].name]
            row = old.id if old else self._add(GRADES, cell_id=cell_id, notebook_id=notebook)
            again = key in review or bool(old and old.waits and old.manual is not None)
            unsure = task.score is None or task.doubtful
            self._pending[_SET_SCORE].append({"row": row, "auto_score": task.score, "again": again, "unsure": unsure})

    def _enter_comments(self, entry: Entry, notebooks: dict[str, str], result: Result) -> None:
        for cell, cell_id in self._entries.answer_ids.items():
            old, notebook = entry.comments.get(cell), notebooks[cell.partition("/")[0]]
            row = old.id if old else self._add(COMMENTS, cell_id=cell_id, notebook_id=notebook)
            text = "No response." if cell in result.unanswered else None
            self._pending[_SET_AUTO_COMMENT].append({"row": row, "auto_comment": text})

    def _add(self, table: Any, **columns: Any) -> str:
        self._pending[table].append(row := {"id": api.new_uuid(), **columns})
        return str(row["id"])


def _by_row(table: Any) -> Any:
    return update(table).where(table.c.id == bindparam("row"))


_SET_DUE, _SET_TIMESTAMP = _by_row(LABS), _by_row(SUBMISSIONS)
_SET_FLAG, _SET_PENALTY = _by_row(NOTEBOOKS), _by_row(NOTEBOOKS)
_SET_COMMENT, _SET_AUTO_COMMENT = _by_row(COMMENTS), _by_row(COMMENTS)
# Decided in the database, because a person may be marking while the class is graded.
_SET_SCORE = _by_row(GRADES).values(
    needs_manual_grade=or_(
        and_(GRADES.c.manual_score.is_(None), bindparam("unsure")),
        and_(GRADES.c.manual_score.is_not(None), bindparam("again")),
    )
)
