"""Which cells have been run in this kernel, what each held the last time, and what it left behind."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labkit.notebook import saved
from labkit.notebook.saved import Saved, SavedCell
from labkit.runner.faults import as_raised
from labkit.source import bindings, definitions, imported, written_file

_REMEMBERED = 2000


@dataclass(eq=False)
class CellRun:
    """One run of a cell. `stamp` is the saved notebook's path and stamp at the time."""

    source: str
    cell_id: str
    number: int
    stamp: tuple[Path | None, int]
    error: str = ""
    syntax_error: SyntaxError | None = None
    values: dict[str, Any] = field(default_factory=dict)  # What it left in the global names that it binds.

    @property
    def writes(self) -> str:
        """The file, if it is a `%%writefile` cell."""
        return written_file(self.source)


class History:
    """Follows a kernel's cells. With no kernel it stays empty, and everything is taken as it is found."""

    def __init__(self) -> None:
        self.shell: Any = None
        self.runs: dict[str, CellRun] = {}  # The last run of each cell by id, the latest last.
        self.order: deque[str] = deque(maxlen=_REMEMBERED)  # The keys of `runs`, once for each time that they ran.
        self.binders: dict[str, CellRun] = {}  # For each name, the run that bound it last.
        self.deleted: set[str] = set()
        self.checked_at: dict[str, int] = {}  # For each check, the `count` when its cell last ran.
        self.knows_cell_ids = False  # Whether the front end names cells as the saved notebook does.
        self.count = 0
        self.written: set[str] = set()
        self.running = ""
        self.listeners: list[Callable[[set[str]], None]] = []  # Told of the names and files that a cell has changed.
        self._folder = Path()
        self._path: Path | None = None
        self._is_settled = False
        self._values_before: dict[str, Any] = {}

    def follow(self, shell: Any) -> None:
        self.shell, self._folder = shell, Path(os.getcwd())
        *earlier, self.running = [str(source) for source in shell.history_manager.input_hist_raw]
        for source in earlier:
            self._add("", source)
        self.saved()
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def saved(self) -> Saved:
        if not self.shell:
            return Saved()
        sources = {self.running.strip(), *(run.source.strip() for run in self.runs.values())} - {""}
        # The first few cells may be the same in several notebooks, so the choice is not settled on those.
        found = saved.find(self._folder, sources, self._path if self._is_settled else None)
        self._path, self._is_settled = found.path, len(sources) > 5
        self.knows_cell_ids = any(cell.id in self.runs or cell.id == self.cell_id() for cell in found.cells)
        return found

    def last_run(self, cell: SavedCell) -> CellRun | None:
        """By id or, where the front end gives none, by text."""
        alike = (run for run in reversed(self.runs.values()) if run.source.strip() == cell.source.strip())
        return self.runs.get(cell.id) or next(alike, None)

    def cell_id(self) -> str:
        """That of the cell that is running, or ''."""
        about = self._metadata()
        return str(about.get("cellId") or about.get("colab", {}).get("cell_id") or "")

    def _metadata(self) -> Any:
        request = getattr(self.shell, "parent_header", None) or {}
        return request.get("metadata") or {}

    def _before(self, info: Any) -> None:
        if not self.runs and not self.running:  # A browser's kernel imports labkit before it enters the lab's folder.
            self._folder = Path(os.getcwd())
        self.running = info.raw_cell
        self._values_before = dict(self.shell.user_ns)
        deleted = self._metadata().get("deletedCells") or ()
        self.deleted = {*self.deleted, *deleted} - {self.cell_id()}
        self._announce([self.runs.pop(key) for key in deleted if key in self.runs])

    def _after(self, result: Any) -> None:
        key = self.cell_id()
        earlier = [self.runs[key]] if key in self.runs else []
        self._announce([*earlier, self._add(key, self.running, result)])

    def _add(self, cell_id: str, source: str, result: Any = None) -> CellRun:
        self.count += 1
        run = CellRun(source, cell_id, self.count, (self._path, saved.stamp_of(self._path)))
        if error := result and (result.error_before_exec or result.error_in_exec):
            run.error = _error_text(error)
            run.syntax_error = error if error is result.error_before_exec and isinstance(error, SyntaxError) else None
        run.values = dict(self._values_left_by(run))
        self.binders.update(dict.fromkeys(run.values, run))
        key = cell_id or f"run {self.count}"
        self.runs.pop(key, None)
        self.runs[key] = run
        self.order.append(key)
        self.written.add(run.writes)
        self._values_before = {}
        return run

    def _values_left_by(self, run: CellRun) -> Iterator[tuple[str, Any]]:
        named, before = _bound_by(run.source), self._values_before
        for name, value in list(self.shell.user_ns.items()):
            if name in before and before[name] is not value:
                is_left = name in named or name in self.binders  # Also by `+=`, or by a function's `global`.
            else:
                is_definition = name in definitions(run.source)
                stopped_first = name in before and (run.syntax_error or (run.error and is_definition))
                is_left = name in named and not stopped_first
            if is_left:
                yield name, value

    def _announce(self, runs: list[CellRun]) -> None:
        if changed := {name for run in runs for name in (*run.values, *definitions(run.source), run.writes) if name}:
            for listener in self.listeners:
                listener(changed)


def _bound_by(source: str) -> set[str]:
    names = set(bindings(source))
    for starred in (name for name in imported(source) if name.endswith(".*") and not written_file(source)):
        module = sys.modules.get(starred.removesuffix(".*"))
        names.update(getattr(module, "__all__", [name for name in dir(module) if not name.startswith("_")]))
    return names


def _error_text(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__} on line {error.lineno}"
    return as_raised(error).name


history = History()
