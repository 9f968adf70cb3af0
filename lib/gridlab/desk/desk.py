"""One lab on the desk: the course, the gradebook and the results, kept up to date while other programs work on them."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gridlab.course.folder import Course, open_course
from gridlab.desk.history import Change, changing
from gridlab.desk.holds import Holds
from gridlab.desk.marking import follow_notebook
from gridlab.errors import GridlabError
from gridlab.grading.result import Result, TaskResult
from gridlab.lab.plans import Plans, load_plans
from gridlab.lab.source import load_source
from gridlab.reports.pages.class_report import example_size
from gridlab.reports.pages.outline import outline_of
from gridlab.store.decisions import update_flags
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries, Writer
from gridlab.store.lateness import Lateness
from gridlab.store.marks import StudentMark
from gridlab.store.results import seal_of, stored_result
from gridlab.store.totals import student_mark

_Stamp = tuple[int, int, int]


class _Wrong(NamedTuple):
    group: str
    size: tuple[int, int]  # Of the failing input, and of the code.


@dataclass(frozen=True)
class _Digests:
    """A result in brief: by task, what identical answers share; whether it failed; tasks in doubt; and wrong ones."""

    answers: dict[str, str]
    failed: bool
    doubtful: frozenset[str] = frozenset()
    wrong: dict[str, _Wrong] = field(default_factory=dict)


class Desk:
    """`entries` is read afresh for each request, and the rest whenever a whole page is opened."""

    def __init__(self, course: Course, name: str, book: Any) -> None:
        self.course, self.name, self._book = course, name, book
        self._sources: dict[Path, _Stamp] = {}
        self._digests: dict[str, tuple[_Stamp, _Digests]] = {}
        self.comment_order: dict[str, dict[str, None]] = {}
        (course.root / ".gridlab").mkdir(exist_ok=True)
        self.holds = Holds(course.root / ".gridlab" / "holds.db", name)
        self.refresh()

    def refresh(self) -> None:
        paths = [
            *(p for kind in ("ipynb", "py", "md") for p in self.folder.glob(f"*.{kind}")),
            *(path for path in self.folder.glob("hidden/**/*") if path.is_file()),
            self.course.root / "gridlab.toml",
        ]
        sources = {path: _stamp(path) for path in paths}
        if edited := sources != self._sources:
            self.course = open_course(self.course.root) if self._sources else self.course
            self.lab = load_source(self.course, self.name).lab
            self.outline = outline_of(self.lab)
            vars(self).pop("plans", None)
        self.read_class()
        self.entries = self._all_entries = Entries(self._book, self.lab)
        self._by_task: dict[str, Entries] = {}
        if edited:
            with changing(self.entries, who="") as (change, writer):
                follow_notebook(self.entries, change, writer)
        self._sources = sources

    @property
    def folder(self) -> Path:
        return self.course.folder("source", self.name)

    @cached_property
    def plans(self) -> tuple[Plans, Plans]:
        """The grader's, and those of the students' copy."""
        return load_plans(self.lab), load_plans(self.lab, released=True)

    def read_class(self) -> None:
        self.enrolment = Enrolment(self.course, self.name, self._book.db)
        self.owners: dict[str, list[str]] = {}  # Who gets the mark for each piece of work. A group shares one.
        for student in self.enrolment.students:
            self.owners.setdefault(self.enrolment.work_of(student), []).append(student)
        self.unmatched = self.enrolment.unmatched()

    def focus(self, task: str, to_save: bool = False) -> None:
        """Have `entries` read this task alone, until the next refresh. A save reads it anyway, under the lock."""
        is_new = task not in self._by_task
        self.entries = self._by_task.setdefault(task, self._all_entries.of_task(task))
        if is_new or not to_save:
            self.entries.read()

    def marks_of(self, students: Collection[str]) -> list[StudentMark]:
        """The whole marks of all who own the work that lies under these ids."""
        entries = self._all_entries
        entries.read_students(students)
        entries.records = self.entries.records
        owners = [owner for student in students for owner in self.owners.get(student, ())]
        return [student_mark(self.course, entries, self.enrolment, owner) for owner in owners]

    def mark_if_late(self, student: str) -> StudentMark | None:
        is_late = Lateness(self.course, self.entries, self.enrolment).how_late(student, self.entries.students[student])
        return self.marks_of([student])[0] if is_late else None

    def keep_in_step(self, change: Change) -> None:
        """Have nbgrader's late penalties and flags follow a change. Grading, where that is needed, does so itself."""
        entries = self._all_entries
        if change.needs_grading or not (students := [s for s in change.students if s in entries.students]):
            return
        marks, writer = self.marks_of(students), Writer(entries)
        Lateness(self.course, entries, self.enrolment).enter_penalties(writer, students)
        writer.commit()
        update_flags(entries, marks)

    def release(self, broken: bool = False) -> None:
        """End the request's use of the gradebook. After a fault, the next request connects anew."""
        self._book.db.remove()
        if broken:
            self._book.engine.dispose()

    def alias(self, student: str) -> str:
        """What stands for a student in addresses, and on pages that hide names."""
        return digest(self.name, student)

    def student_of(self, alias: str) -> str:
        for student in self.owners:
            if self.alias(student) == alias:
                return student
        raise GridlabError("There is no such submission any more. Go back to the desk's front page.")

    def full_name(self, student: str) -> str:
        names = self.names(student).items()
        return " & ".join(f"{name} ({owner})" if name not in ("", owner) else owner for owner, name in names)

    def names(self, student: str) -> dict[str, str]:
        """By id, the names of those whose work lies under this id."""
        owners = self.owners.get(student, [student])
        return {owner: self.enrolment.name(owner) or self.entries.names.get(owner, "") for owner in owners}

    def result(self, student: str) -> Result:
        """An empty one if nbgrader's own executor did the grading."""
        return stored_result(self.course, self.name, student, self._book.db) or Result()

    def digests(self, student: str) -> _Digests:
        """Remembered, since reading a whole class's results for every answer would be slow."""
        stamp = _stamp(seal_of(self.course, self.name, student))
        read_at, digests = self._digests.get(student, (None, _Digests({}, False)))
        if stamp != read_at:
            result = self.result(student)
            answers = {key: _answer_digest(task) for key, task in result.tasks.items() if task.code or task.added.cells}
            doubtful = frozenset(key for key, task in result.tasks.items() if task.doubtful)
            tried = [task.key for task in self.outline.tasks if task.is_test and task.answer not in result.unanswered]
            sure = {key: task for key, task in result.tasks.items() if key in tried and key not in doubtful}
            wrong = {key: _Wrong(task.group, example_size(task)) for key, task in sure.items() if task.group}
            digests = _Digests(answers, bool(result.failure), doubtful, wrong)
            self._digests[student] = stamp, digests
        return digests


def _answer_digest(task: TaskResult) -> str:
    """Identical answers show the same, score the same, and differ at most in the spaces that end their lines."""
    code = "\n".join(line.rstrip() for line in task.code.strip("\n").rstrip().split("\n"))
    return _hash(code, task.score, task.printed, task.pictures, task.drawings, task.added)[:32]


@lru_cache(20_000)
def digest(*parts: str) -> str:
    return _hash(*parts)[:12]


def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0, 0
    return status.st_ino, status.st_mtime_ns, status.st_size
