"""What the pages say of a lab and its tasks. It comes from the released text alone, which holds no secrets."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.store.marks import StudentMark, maximum_of
from labkit.checks.verdict import Verdict
from labkit.source import Heading, task_heading

MarkState = Literal["waiting", "full", "part", "blank", "none"]  # "blank": not attempted.


@dataclass(frozen=True)
class Task:
    """`answer` names the answer cell as notebook/grade_id, and is empty if there is none."""

    key: str
    title: str
    answer: str
    is_text: bool
    is_test: bool
    is_bonus: bool = False

    @property
    def is_optional(self) -> bool:
        return self.is_bonus or Heading(0, self.title).is_optional

    def state(self, student: StudentMark) -> MarkState:
        mark = student.tasks[self.key]
        verdict = mark.result.verdict
        if mark.needs_marking and student.entered is None:
            return "waiting"
        if mark.score - mark.extra >= mark.maximum and (mark.maximum or not mark.result.message or _passed(verdict)):
            return "full"
        if mark.score:
            return "part"
        is_blank = verdict.status == "unattempted" if verdict else self.answer in student.result.unanswered
        return "blank" if is_blank else "none"


@dataclass(frozen=True)
class Outline:
    name: str
    title: str
    maximum: float
    tasks: tuple[Task, ...]


def outline_of(lab: Lab, bonus: Collection[str] = ()) -> Outline:
    """`bonus` names the tasks that are not part of the maximum."""
    titles = {cell: title for notebook in lab.notebooks for cell, title in _titles(notebook)}
    uses, tasks = Counter(titles.values()), []
    for key, (notebook, cell) in lab.tasks.items():
        answer = notebook.answer_to(cell)
        name = f"{notebook.name}/{answer.grade_id}" if answer else ""
        heading = titles.get(cell) or key
        if uses[heading] > 1:
            heading = f"{heading} ({key})"
        tasks.append(Task(key, heading, name, bool(answer and answer.kind != "code"), cell.is_test, key in bonus))
    first = [h.text for cell in lab.notebooks[0].cells[:3] for h in cell.headings if h.level == 1]
    title = first[0] if first and len(lab.notebooks) == 1 else lab.name
    return Outline(lab.name, title, maximum_of(lab, bonus), tuple(tasks))


def _passed(verdict: Verdict | None) -> bool:
    return bool(verdict and verdict.status == "passed")


def _titles(notebook: Notebook) -> Iterator[tuple[Cell, str]]:
    """The heading of the whole notebook names a task only if there is no other task. An answer's tests share one."""
    tops = [heading for cell in notebook.cells for heading in cell.headings if heading.level == 1]
    whole = tops if len(tops) == 1 and sum(cell.is_graded for cell in notebook.cells) > 1 else []
    headings: list[Heading] = []
    title, titled = "", None
    for cell in notebook.cells:
        headings += [heading for heading in cell.headings if heading not in whole]
        if cell.is_graded and headings:
            title, titled, headings = task_heading(headings).title, notebook.answer_to(cell) or cell, []
        if cell.is_graded and titled in (cell, notebook.answer_to(cell) or cell):
            yield cell, title
