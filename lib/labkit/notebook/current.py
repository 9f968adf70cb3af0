"""Run an answer as the grader will find it: programs from their cells, and nothing that no cell defines any more."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from labkit.notebook.history import Run, history
from labkit.notebook.saved import Saved
from labkit.runner import programs
from labkit.runner.here import answers
from labkit.runner.reach import names_used
from labkit.source import with_writefile, without_writefile

_NOTHING = object()


class Script(NamedTuple):
    """A program's text, or None for what its file holds. It is `waiting` if its cell has yet to be run."""

    text: str | None = None
    remark: str = ""
    waiting: bool = False


def script(name: str, saved: Saved) -> Script:
    """The program `name`, if it is one, and what the student should know of where it comes from."""
    if not history.shell or not name.endswith(".py"):
        return Script()
    if run := next((run for run in reversed(history.runs.values()) if run.writes == name), None):
        text = _without_writefile(run.source)
        if _file_text(name) in (None, text.strip()):
            return Script(text)
        return Script(
            text, f"The file {name} differs from its cell. Only the cell is marked, so the cell's code is used."
        )
    if run := _cell_without_its_line(name, saved):
        remark = (
            f"Put %%writefile {name} back as the very first line of your answer. The cell's code is used meanwhile."
        )
        return Script(_without_writefile(run.source), remark)
    if saved.answers_to(name) or name in history.written:
        return Script(None, f"Run the cell that starts with %%writefile {name}, and keep that line as its first.", True)
    if saved.cells or _file_text(name) is None:
        return Script()
    return Script(None, f"No cell has written {name} since the kernel started, so an earlier file is used.")


@contextmanager
def as_it_stands(name: str, saved: Saved) -> Iterator[set[str]]:
    """Set aside, for the block, what only the kernel remembers. Gives the names that are gone."""
    namespace, stand_ins = answers(), _outdated(saved)
    remembered = {key: namespace.pop(key) for key in stand_ins}
    namespace.update({key: value for key, value in stand_ins.items() if value is not _NOTHING})
    if (text := script(name, saved).text) is not None:
        programs.in_cells[name] = text
    try:
        yield {key for key, value in stand_ins.items() if value is _NOTHING}
    finally:
        programs.in_cells.pop(name, None)
        namespace.update(
            {key: old for key, old in remembered.items() if namespace.get(key, _NOTHING) is stand_ins[key]}
        )


def cell_of(name: str, saved: Saved) -> str:
    """The text of the cell that defines this function or writes this program, as it was last run, or ''."""
    runs = (run for run in reversed(history.runs.values()) if name in run.definitions or run.writes == name)
    run = next(runs, None) or (_cell_without_its_line(name, saved) if name.endswith(".py") else None)
    return run.source if run else ""


def is_edited(name: str, saved: Saved) -> bool:
    """Whether a cell that this answer rests on has been changed, and saved, since it was last run."""
    needed, own = {name, *names_used(name, answers())}, saved.answers_to(name)
    for cell in saved.cells:
        run = history.runs.get(cell.id)
        if run and cell.is_code and (cell in own or run.writes == name or needed & run.names):
            saved_since = run.stamp[0] == saved.path and run.stamp[1] != saved.stamp
            if saved_since and run.source.strip() != cell.source.strip():
                return True
    return False


def _outdated(saved: Saved) -> dict[str, Any]:
    """The names whose values come from cells that have since changed or gone, each with the value that is due."""
    namespace = answers()
    misplaced = [_cell_without_its_line(task.name, saved) for task in saved.tasks if task.name.endswith(".py")]
    live = [run for run in reversed(history.runs.values()) if run not in misplaced]
    alive, due = set(live), {}
    for name, (binder, identity) in list(history.binders.items()):
        if binder not in alive and id(namespace.get(name, _NOTHING)) == identity:
            other = next((run for run in live if name in run.names), None)
            if other is None or name in other.definitions:
                due[name] = other.definitions[name] if other else _NOTHING
    return due


def _cell_without_its_line(name: str, saved: Saved) -> Run | None:
    """The last run of the program's answer cell, if that did not write the program."""
    cells = saved.answers_to(name)
    run = history.last_run(cells[-1]) if cells else None
    return run if run and not any(other.writes == name for other in history.runs.values()) else None


def _without_writefile(source: str) -> str:
    return without_writefile(with_writefile(source.lstrip("\n"), ""))


def _file_text(name: str) -> str | None:
    try:
        return Path(name).read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return None
