"""The one writer of entries. nbgrader's own methods commit once per cell; this commits once."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from nbgrader import api
from sqlalchemy import and_, bindparam, exists, func, insert, or_, update

from gridlab.grading.result import Result, TaskResult
from gridlab.store.entries import (
    COMMENTS,
    GRADES,
    LABS,
    NOTEBOOKS,
    STUDENTS,
    SUBMISSIONS,
    Entries,
    Entry,
    HandMark,
)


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
