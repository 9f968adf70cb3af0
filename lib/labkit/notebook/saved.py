"""What the saved notebook tells of its tasks. Where there is no such file, as in Colab, it tells nothing."""

import functools
import json
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labkit.source import Heading, check_cell, checks_in, checksum, headings, task_heading

_MAX_BYTES = 50_000_000
_MAX_FILES = 20


@dataclass(frozen=True)
class SavedCell:
    """`marks` is nbgrader's metadata."""

    id: str
    is_code: bool
    source: str
    marks: dict[str, Any]
    is_demonstration: bool

    def was_released_as(self, source: str) -> bool:
        """Whether this text is the cell's stub, going by the checksum that nbgrader put in it."""
        return checksum(source, "code" if self.is_code else "markdown", self.marks) == self.marks.get("checksum")


@dataclass(frozen=True)
class SavedTask:
    """`name` is the function or program that a Check checks, or else ''. `place` is the graded cell's.

    `test` is the cell if it has plain asserts. With neither, a person marks the task.
    """

    title: str
    name: str
    optional: bool
    answers: tuple[SavedCell, ...]
    place: int
    test: SavedCell | None = None


@dataclass(frozen=True)
class Saved:
    """`stamp` changes whenever the file is saved."""

    path: Path | None = None
    stamp: int = 0
    cells: tuple[SavedCell, ...] = ()
    tasks: tuple[SavedTask, ...] = ()

    def answers_to(self, name: str) -> list[SavedCell]:
        return [cell for task in self.tasks if task.name == name for cell in task.answers if cell.is_code]


def find(folder: Path, sources: Collection[str], path: Path | None) -> Saved:
    """The notebook at `path` while it is there, or else the one in the folder that holds most of these cells."""
    if path and (saved := _read(path, stamp_of(path))).cells:
        return saved
    named = Path(os.environ.get("JPY_SESSION_NAME", "")).name
    files = sorted(folder.glob("*.ipynb"), key=lambda file: file.name != named)[:_MAX_FILES]

    def likeness(saved: Saved) -> tuple[bool, int, int]:
        shared = sum(cell.source.strip() in sources for cell in saved.cells)
        return shared > 0 and saved.path == folder / named, shared, saved.stamp

    best = max((_read(file, stamp_of(file)) for file in files), key=likeness, default=Saved())
    return best if likeness(best)[1] else Saved()


def stamp_of(path: Path | None) -> int:
    try:
        return path.stat().st_mtime_ns if path else 0
    except OSError:
        return 0


@functools.lru_cache(4)
def _read(path: Path, stamp: int) -> Saved:
    try:
        if path.stat().st_size > _MAX_BYTES:
            return Saved()
        cells = tuple(
            SavedCell(
                str(cell.get("id")),
                cell["cell_type"] == "code",
                "".join(cell["source"]),
                dict(cell.get("metadata", {}).get("nbgrader", {})),
                "skip-execution" in cell.get("metadata", {}).get("tags", ()),
            )
            for cell in json.loads(path.read_bytes())["cells"]
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Saved()
    return Saved(path, stamp, cells, _tasks(cells))


def _tasks(cells: tuple[SavedCell, ...]) -> tuple[SavedTask, ...]:
    tasks, heading = [], Heading(0, "")
    answers: list[SavedCell] = []
    for place, cell in enumerate(cells):
        if cell.marks.get("solution"):
            answers.append(cell)
        elif not cell.is_code and (found := headings(cell.source)):
            heading = task_heading(found)
        optional = heading.is_optional
        if cell.marks.get("task") or (cell.marks.get("grade") and cell.marks.get("solution")):
            title = heading.subject or str(cell.marks.get("grade_id"))
            own = (answers.pop(),) if cell.marks.get("solution") else ()
            tasks.append(SavedTask(title, "", optional, own, place))
        elif cell.is_code and not cell.marks.get("solution") and (checked := _checked(cell.source)):
            tasks.append(SavedTask(*checked, optional, tuple(answers), place))
            answers = []
        elif cell.marks.get("grade"):
            title = str(cell.marks.get("grade_id")).removesuffix("_checks")
            tested = tuple(answers) or next((task.answers for task in tasks[-1:] if task.test), ())
            tasks.append(SavedTask(title, "", optional, tested, place, cell))
            answers = []
    return tuple(tasks)


def _checked(source: str) -> tuple[str, str] | None:
    """The title and the name in a check cell."""
    check = check_cell(source) or next(iter(checks_in(source)), None)
    return (check.title, check.name) if check else None
