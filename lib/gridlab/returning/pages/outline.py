"""What the pages say of a lab and its tasks. It comes from the released text alone, which holds no secrets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gridlab.gradebook.marks import StudentMark
from gridlab.lab.model import Cell, Lab, Notebook
from labkit.checks.verdict import Verdict

_FENCED = re.compile(r"^(```|~~~).*?^\1", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^(#{1,6}) +(.*?)[ #]*$", re.MULTILINE)
_POINTS = re.compile(r"\s*[(\[][^()\[\]]*\d\s*(points?|pts?|marks?)\b[^()\[\]]*[)\]]", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    """`answer` names the answer cell as notebook/grade_id, and is empty if there is none."""

    key: str
    title: str
    answer: str
    is_text: bool
    is_test: bool

    @property
    def is_optional(self) -> bool:
        return "(optional" in self.title.lower()

    def state(self, student: StudentMark) -> str:
        """'waiting', 'full', 'part', 'blank' (not attempted) or 'none'."""
        mark = student.tasks[self.key]
        verdict = mark.result.verdict
        if mark.needs_marking:
            return "waiting"
        if mark.score >= mark.maximum and (mark.maximum or not mark.result.message or _passed(verdict)):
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


def outline_of(lab: Lab) -> Outline:
    titles = {cell: title for notebook in lab.notebooks for cell, title in _titles(notebook)}
    tasks = []
    for key, (notebook, cell) in lab.tasks.items():
        answer = notebook.answer_to(cell)
        name = f"{notebook.name}/{answer.grade_id}" if answer else ""
        tasks.append(Task(key, titles.get(cell) or key, name, bool(answer and answer.kind != "code"), cell.is_test))
    first = [text for cell in lab.notebooks[0].cells[:3] for level, text in _headings(cell) if level == "#"]
    title = first[0] if first and len(lab.notebooks) == 1 else lab.name
    return Outline(lab.name, title, lab.maximum, tuple(tasks))


def _passed(verdict: Verdict | None) -> bool:
    return bool(verdict and verdict.status == "passed")


def _titles(notebook: Notebook) -> Iterator[tuple[Cell, str]]:
    """Of the headings since the task before, the last that states points, or else the last of all."""
    headings: list[str] = []
    for cell in notebook.cells:
        headings += [text for _, text in _headings(cell)]
        if cell.is_graded and headings:
            heading = ([text for text in headings if _POINTS.search(text)] or headings)[-1]
            yield cell, _POINTS.sub(lambda found: " (optional)" * ("optional" in found[0].lower()), heading)
            headings = []


def _headings(cell: Cell) -> list[tuple[str, str]]:
    if cell.kind != "markdown" or cell.is_answer:
        return []
    return [(level, text.replace("**", "")) for level, text in _HEADING.findall(_FENCED.sub("", cell.source))]
