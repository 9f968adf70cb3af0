"""A lab as plain data: all that a worker needs in order to grade, on any machine."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gridlab.lab.packages import declared
from labkit.source import CheckCall, Heading, check_cell, headings, written_file

NEEDS_ATTEMPT = "needs-attempt"  # A plain test with this tag gives an untouched answer nothing, even if it passes.
INFERRED = "gridlab_inferred"  # In a notebook's metadata. Students do not get it.


@dataclass(frozen=True, eq=False)
class Cell:
    """A cell of the lab. `source` is as released, `full` has the hidden parts too, `model` also the model answer."""

    id: str
    kind: str
    source: str
    full: str
    model: str
    metadata: Mapping[str, Any]

    @cached_property
    def _nbgrader(self) -> Mapping[str, Any]:
        return self.metadata.get("nbgrader") or {}

    @cached_property
    def grade_id(self) -> str:
        return str(self._nbgrader.get("grade_id", ""))

    @cached_property
    def is_answer(self) -> bool:
        return bool(self._nbgrader.get("solution"))

    @cached_property
    def is_task(self) -> bool:
        """One of nbgrader's task cells: instructions that carry points."""
        return bool(self._nbgrader.get("task"))

    @cached_property
    def is_graded(self) -> bool:
        return bool(self._nbgrader.get("grade")) or self.is_task

    @cached_property
    def is_test(self) -> bool:
        return self.is_graded and self.kind == "code" and not self.is_answer and not self.is_task

    @cached_property
    def is_locked(self) -> bool:
        return not self.is_answer and (self.is_graded or bool(self._nbgrader.get("locked")))

    @cached_property
    def is_demonstration(self) -> bool:
        return "skip-execution" in self.metadata.get("tags", ())

    @cached_property
    def check(self) -> CheckCall | None:
        return check_cell(self.full) if self.is_test else None

    @cached_property
    def headings(self) -> list[Heading]:
        return headings(self.source) if self.kind == "markdown" and not self.is_answer else []

    @cached_property
    def checked_name(self) -> str:
        """The function or program that a labkit test cell checks, or '' for any other cell."""
        return self.check.name if self.check else ""

    @property
    def points(self) -> float:
        return float(self._nbgrader.get("points", 0))

    @property
    def task_id(self) -> str:
        return self.grade_id.removesuffix("_checks")


@dataclass(frozen=True, eq=False)
class Notebook:
    """One notebook of the lab. `name` has no extension."""

    name: str
    cells: tuple[Cell, ...]
    metadata: Mapping[str, Any]

    @cached_property
    def uses_labkit(self) -> bool:
        return any(cell.checked_name for cell in self.cells)

    @property
    def is_inferred(self) -> bool:
        """Whether the kinds of some of its cells were worked out from what they hold."""
        return bool(self.metadata.get(INFERRED))

    def answer_to(self, graded: Cell) -> Cell | None:
        """The answer cell that a graded cell marks: the one named like it, or else the last one before it."""
        if graded.is_answer or graded.is_task:
            return graded if graded.is_answer else None
        before = [cell for cell in self.cells[: self.cells.index(graded)] if cell.is_answer]
        named = [cell for cell in before if cell.grade_id == graded.task_id]
        code = [cell for cell in before if cell.kind == "code"]
        return (named or code)[-1] if named or code else None


@dataclass(frozen=True, eq=False)
class Lab:
    """`files` lie beside the notebooks when they run, in place of the student's own unless named in `editable`.

    `hidden` holds the lab's own reference code, its known answers, and any other file that gives an answer away.
    `private` names folders that student code must not read. `fingerprint` changes whenever a mark could.
    """

    name: str
    fingerprint: str
    notebooks: tuple[Notebook, ...]
    files: Mapping[str, bytes]
    editable: frozenset[str]
    hidden: Mapping[str, bytes]
    private: tuple[str, ...]
    use_kernel: bool
    cell_seconds: float
    memory_mb: int
    ignored_stderr: str = ""

    @cached_property
    def tasks(self) -> dict[str, tuple[Notebook, Cell]]:
        """The graded cells by task key. Where two would share a key, it is `notebook/grade_id` instead."""
        graded = [(notebook, cell) for notebook in self.notebooks for cell in notebook.cells if cell.is_graded]
        ids = [cell.task_id for _, cell in graded]
        return {c.task_id if ids.count(c.task_id) == 1 else f"{n.name}/{c.grade_id}": (n, c) for n, c in graded}

    @cached_property
    def hidden_folder(self) -> dict[str, bytes]:
        return {name: content for name, content in self.hidden.items() if name.startswith("hidden/")}

    @cached_property
    def packages(self) -> tuple[str, ...]:
        """The lines of the lab's requirements.txt, such as `pandas>=2`."""
        return declared(self.files)

    @property
    def maximum(self) -> float:
        return sum(cell.points for _, cell in self.tasks.values())


def with_tasks(notebooks: tuple[Notebook, ...]) -> list[Notebook]:
    """A cell that is pasted into a scratch notebook brings its kind along, so there only points count."""
    return [
        notebook
        for notebook in notebooks
        if any(c.is_graded or (c.is_answer and not notebook.name.startswith("Untitled")) for c in notebook.cells)
    ]


def programs_of(notebooks: tuple[Notebook, ...]) -> set[str]:
    """The files that cells write. Running a source notebook in place leaves them beside it, model answers and all."""
    return {written_file(cell.model) for notebook in notebooks for cell in notebook.cells} - {""}
