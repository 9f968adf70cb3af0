"""An answer as the marker sees it."""

import re
from dataclasses import replace
from functools import partial
from itertools import dropwhile, takewhile
from typing import Any

from nbformat.v4 import reads_json
from nbgrader.utils import is_grade, is_task

from gridlab.desk.desk import Desk
from gridlab.grading.result import TaskResult
from gridlab.lab.answers import model_answers
from gridlab.lab.model import Cell, Notebook
from gridlab.render.markdown import with_pictures
from gridlab.sandbox.outputs import safe_outputs, shown

_HIDDEN = "[name]"


def answer_of(desk: Desk, student: str, key: str, with_name: bool = True) -> TaskResult:
    answer = _as_graded(desk, student, key)
    return answer if with_name else _without_name(desk, student, answer)


def model_answer(desk: Desk, key: str) -> str:
    notebook, cell = desk.lab.tasks[key]
    return model_answers(desk.lab).get(notebook.answer_to(cell) or cell, "")


def _as_graded(desk: Desk, student: str, key: str) -> TaskResult:
    result = desk.result(student)
    notebook, cell = desk.lab.tasks[key]
    task = result.tasks.get(key, TaskResult(None))
    if key in result.tasks and not cell.is_task:
        return task
    # A task cell has no answer cell, and nbgrader's own executor leaves no result. The marked notebook has both.
    cells = _marked_cells(desk, student, notebook, notebook.answer_to(cell) or cell)
    outputs = [output for other in cells for output in other.get("outputs", [])]
    if not result.tasks:
        outputs = safe_outputs(outputs, "", "")
    if cell.is_task:
        texts = [f"~~~~\n{_source(c)}\n~~~~" if c["cell_type"] == "code" else _source(c) for c in cells[1:]]
    else:
        texts = list(map(_source, cells))
    return replace(task, code="\n\n".join(texts), **shown(outputs)._asdict())


def _without_name(desk: Desk, student: str, task: TaskResult) -> TaskResult:
    """The answer with the student's id and full name blanked, where those could be nothing else."""
    words = []
    for owner, name in desk.names(student).items():
        if " " in name:
            words += [name, " ".join(reversed(name.split(", ")))]
        if len(owner) > (5 if owner.isdecimal() else 3) and not owner.isalpha():
            words.append(owner)
    if not words:
        return task
    pattern = re.compile(rf"(?<![\w+/])(?:{'|'.join(map(re.escape, words))})(?![\w+/])", re.IGNORECASE)
    hide = partial(pattern.sub, _HIDDEN)
    added = replace(task.added, cells=tuple(replace(cell, source=hide(cell.source)) for cell in task.added.cells))
    return replace(task, code=hide(task.code), printed=hide(task.printed), added=added)


def _marked_cells(desk: Desk, student: str, notebook: Notebook, first: Cell) -> list[Any]:
    """A cell of the marked notebook and, after a task cell, what follows up to the next cell that nbgrader grades."""
    try:
        path = desk.course.folder("autograded", desk.name, student) / f"{notebook.name}.ipynb"
        cells = reads_json(path.read_text(encoding="utf-8")).cells
    except (OSError, ValueError, AttributeError):
        return []
    cells = list(dropwhile(lambda cell: cell.metadata.get("nbgrader", {}).get("grade_id") != first.grade_id, cells))
    following = takewhile(lambda cell: not (is_grade(cell) or is_task(cell)), cells[1:])
    return [*cells[:1], *(following if first.is_task else ())]


def _source(cell: Any) -> str:
    return with_pictures(cell.source, cell.get("attachments"))
