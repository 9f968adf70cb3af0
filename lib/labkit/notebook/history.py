"""Which cells have been run in this kernel, what each held the last time, and what it left behind."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType
from typing import Any

from labkit.notebook import saved
from labkit.notebook.saved import Saved, SavedCell
from labkit.runner.faults import exception_text
from labkit.source import bindings, imported, written_file


@dataclass(eq=False)
class Run:
    """One run of a cell. `stamp` is the saved notebook's path and stamp at the time."""

    source: str
    stamp: tuple[Path | None, int]
    error: str = ""
    names: set[str] = field(default_factory=set)  # The global names that it binds.
    definitions: dict[str, Any] = field(default_factory=dict)  # The student's functions and classes among them.

    @property
    def writes(self) -> str:
        """The file, if it is a `%%writefile` cell."""
        return written_file(self.source)


class History:
    """Follows a kernel's cells. With no kernel it stays empty, and everything is taken as it is found."""

    def __init__(self) -> None:
        self.shell: Any = None
        self.runs: dict[str, Run] = {}  # The last run of each cell by id, the latest last.
        self.binders: dict[str, tuple[Run, int]] = {}  # For each name, the run that bound it last, and the value's id.
        self.written: set[str] = set()
        self.running = ""
        self.listeners: list[Callable[[set[str]], None]] = []  # Told of the names and files that a cell has changed.
        self._folder = Path()
        self._path: Path | None = None
        self._is_settled, self._count = False, 0

    def follow(self, shell: Any) -> None:
        self.shell, self._folder = shell, Path(os.getcwd())
        *earlier, self.running = [str(source) for source in shell.history_manager.input_hist_raw]
        for source in earlier:
            self._add("", source, "")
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
        return found

    def last_run(self, cell: SavedCell) -> Run | None:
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
        gone = [self.runs.pop(key) for key in self._metadata().get("deletedCells") or () if key in self.runs]
        self._announce(gone)

    def _after(self, result: Any) -> None:
        error = result and (result.error_before_exec or result.error_in_exec)
        key = self.cell_id()
        earlier = [self.runs[key]] if key in self.runs else []
        self._announce([*earlier, self._add(key, self.running, _error_text(error) if error else "")])

    def _add(self, key: str, source: str, error: str) -> Run:
        self._count += 1
        key = key or f"run {self._count}"
        run, namespace = Run(source, (self._path, saved.stamp_of(self._path)), error), self.shell.user_ns
        for name in _bound_by(source) & namespace.keys():
            value = namespace[name]
            if isinstance(value, (FunctionType, type)) and value.__module__ == "__main__":
                if error and name in self.binders and self.binders[name][1] == id(value):
                    continue  # The cell stopped before it came to this definition.
                run.definitions[name] = value
            run.names.add(name)
            self.binders[name] = run, id(value)
        self.runs.pop(key, None)
        self.runs[key] = run
        self.written.add(run.writes)
        return run

    def _announce(self, runs: list[Run]) -> None:
        if changed := {name for run in runs for name in (*run.names, run.writes) if name}:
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
    return exception_text(error).partition(":")[0]


history = History()
