"""What both kinds of import work with: cells to write, notes for the author, and a trial of the lab so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import nbformat


class ImportNote(NamedTuple):
    """`cell` counts the original's cells from 1, and is 0 for the notebook as a whole."""

    cell: int
    text: str

    def __str__(self) -> str:
        return f"cell {self.cell}: {self.text}" if self.cell else self.text


@dataclass(frozen=True)
class Trial:
    """By the test cell's id: those that the model answer fails, with the message, and those that the stub passes."""

    model_fails: Mapping[str, str]
    stub_passes: frozenset[str]

    @property
    def faulty(self) -> frozenset[str]:
        return self.stub_passes.union(self.model_fails)


Try = Callable[[Any], Trial]


def marked(cell: Any, name: str, *, solution: bool = False, task: bool = False, points: float | None = None) -> Any:
    """The cell with nbgrader's metadata. With only a name, it is read-only."""
    marks = {"grade_id": name, "solution": solution, "locked": not solution, "task": task, "schema_version": 3}
    worth = {} if points is None else {"points": int(points) if points == int(points) else points}
    cell.metadata["nbgrader"] = nbformat.from_dict({**marks, "grade": bool(worth) and not task, **worth})
    return cell


def code_cell(source: str) -> Any:
    return nbformat.v4.new_code_cell(source)


def text_cell(source: str) -> Any:
    return nbformat.v4.new_markdown_cell(source)


def id_of(cell: Any) -> str:
    return str((cell.metadata.get("nbgrader") or {}).get("grade_id", ""))
