"""Run an answer as the grader will find it: the version above its check, and nothing that no cell defines any more."""

import builtins
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from labkit.notebook.history import CellRun, history
from labkit.notebook.saved import Saved, SavedCell
from labkit.runner import programs
from labkit.runner.perform import answers
from labkit.source import (
    StubState,
    answer_state,
    bindings,
    check_cell,
    definitions,
    essence,
    last_needed,
    with_writefile,
    without_writefile,
    words,
    written_files,
)

_FORGOTTEN = -1  # The place of a run whose cell was not there when the notebook was next saved.
_NOTHING = object()
_NOT_RUN = "its cell has not been run since the kernel started"


@dataclass(frozen=True, eq=False)
class CodeCell:
    """A cell as it was last run, or else as it was saved. A new cell has no `place` until one can be told."""

    source: str
    run: CellRun | None
    saved: SavedCell | None
    place: float | None

    def is_stub_of(self, name: str) -> bool:
        is_released = self.saved and self.saved.marks.get("solution") and self.saved.was_released_as(self.source)
        return bool(is_released) or answer_state(name, self.source) is StubState.UNWRITTEN


class CellOrder(NamedTuple):
    """The cells before and after the check of the answer `name`. `needs` has the names that the answer leads to."""

    name: str
    before: list[CodeCell]
    after: list[CodeCell]
    needs: list[str]
    is_late: bool  # The answer stands only below its check, which the grader therefore runs later.

    def versions(self) -> list[CodeCell]:
        """The cells that attempt this function, class or program."""
        cells = [cell for cell in _attempts(self.name, self.before + self.after) if cell.place != _FORGOTTEN]
        found = [cell for cell in cells if self.name in definitions(cell.source)]
        # Where cells are known only by their text, a new version cannot be told from an edit.
        return found if history.knows_cell_ids or all(cell.saved for cell in found) else []

    def rivals(self) -> int:
        """How many versions there are, if they differ. Otherwise 0."""
        count = len({essence(bindings(cell.source)[self.name]) for cell in self.versions()})
        return count if count > 1 else 0


def _order_for(name: str, saved: Saved, title: str = "") -> CellOrder:
    """A check runs at its place. Like the grader, it waits for an answer or a helper that only comes further down."""
    places = [task.place for task in saved.tasks if task.name == name and title in ("", task.title)]
    check = places[0] if places else len(saved.cells)

    def position(cell: CodeCell) -> float:
        if cell.place is not None:
            return cell.place
        # With no notebook to read, as in Colab, the order of the runs is all there is to go by.
        ran_later = cell.run and cell.run.cell_id and cell.run.number > history.checked_at.get(title, cell.run.number)
        return check + 0.1 if ran_later and not saved.cells else check - 0.1

    cells = sorted(_code_cells(saved), key=position)
    at_check = sum(position(cell) <= check for cell in cells) - 1
    binders: dict[str, list[tuple[int, str]]] = {bound: [] for run in history.runs.values() for bound in run.values}
    for place, cell in enumerate(cells):
        for bound, statement in bindings(cell.source).items():
            if _attempts(bound, [cell]):
                binders.setdefault(bound, []).append((place, statement))
    end, needs = last_needed([name], binders, at_check, at_check, [name])
    is_late = any(place > at_check for place, _ in binders.get(name, [])[:1])
    return CellOrder(name, cells[: end + 1], cells[end + 1 :], needs, is_late)


def _attempts(name: str, cells: Sequence[CodeCell]) -> list[CodeCell]:
    """Those of the student's cells that bind the name, stubs apart."""
    binding = [cell for cell in cells if name in bindings(cell.source) and not check_cell(cell.source)]
    return [cell for cell in binding if _counts_for(name, cell)]


def _counts_for(name: str, cell: CodeCell) -> bool:
    """The grader lets no stub undo an answer, and of a demonstration runs only the functions typed into it."""
    is_skipped = cell.saved and cell.saved.is_demonstration and name not in definitions(cell.source)
    return not is_skipped and not cell.is_stub_of(name)


def _code_cells(saved: Saved) -> Iterator[CodeCell]:
    known = [
        CodeCell(run.source if (run := history.last_run(cell)) else cell.source, run, cell, place)
        for place, cell in enumerate(saved.cells)
        if cell.is_code and cell.id not in history.deleted
    ]
    yield from known
    seen, between = {cell.run for cell in known}, _places_from_run_all(known)
    for key, run in history.runs.items():
        if run not in seen:
            is_forgotten = saved.cells and run.stamp != (saved.path, saved.stamp)
            yield CodeCell(run.source, run, None, _FORGOTTEN if is_forgotten else between.get(key))


def _places_from_run_all(known: Sequence[CodeCell]) -> dict[str, float]:
    """The places of unsaved cells that ran in their turn: among three saved ones that ran from top to bottom."""
    runnable = [cell for cell in known if cell.source.strip()]
    ranks = {cell.saved.id: rank for rank, cell in enumerate(runnable) if cell.saved}
    places: dict[str, float] = {}
    unsaved: list[str] = []
    latest = [-2, -1]
    for key in [*history.order, history.cell_id()]:
        if key not in ranks:
            unsaved.append(key)
            continue
        if latest == [ranks[key] - 2, ranks[key] - 1]:
            places.update(dict.fromkeys(unsaved, (runnable[ranks[key]].place or 0) - 0.5))
        unsaved, latest = [], [latest[1], ranks[key]]
    return places


class Obstacle(NamedTuple):
    """Why an answer cannot be checked yet, and what to do. `code` is a line that Python cannot read."""

    reason: str
    remedy: str
    code: str = ""
    is_error: bool = False


class ProgramText(NamedTuple):
    """A program's text, or None for what its file holds. It is `waiting` if its cell has yet to be run."""

    text: str | None = None
    remark: str = ""
    waiting: bool = False


class CurrentAnswer:
    """The function, variable or program `name`, as the check with this title will find it."""

    def __init__(self, name: str, title: str = "") -> None:
        self.name, self.saved = name, history.saved()
        self._order = _order_for(name, self.saved, title)
        self._own = self.saved.answers_to(name)
        self.is_below_its_check = self._order.is_late

    @contextmanager
    def as_marked(self) -> Iterator[set[str]]:
        """Give each name, for the block, the value that it will have at the check. Gives the names that are gone."""
        namespace, stand_ins = answers(), self._stand_ins()
        remembered = {key: namespace.pop(key) for key in stand_ins}
        namespace.update({key: value for key, value in stand_ins.items() if value is not _NOTHING})
        if (text := self.script().text) is not None:
            programs.in_cells[self.name] = text
        try:
            yield {key for key, value in stand_ins.items() if value is _NOTHING}
        finally:
            programs.in_cells.pop(self.name, None)
            namespace.update(
                {key: old for key, old in remembered.items() if namespace.get(key, _NOTHING) is stand_ins[key]}
            )

    def obstacle(self) -> Obstacle | None:
        """A card on code that the notebook no longer holds, or that Python has not seen, would mislead."""
        if self._is_edited():
            remedy = "Run the cell that you changed, then this one again."
            return Obstacle("its code has changed since it was last run", remedy)
        return self.syntax_error() or self._unknown_version() or self._not_run()

    def syntax_error(self) -> Obstacle | None:
        """If Python could not read the answer's cell, or that of a helper."""
        before = self._order.before
        counted = {needed: cells[-1].run for needed in self._order.needs if (cells := _attempts(needed, before))}
        suspects = [*counted.items(), *((self.name, run) for run in self.runs() if self.name not in counted)]
        for needed, run in suspects:
            if run and (error := run.syntax_error):
                whose = "its cell" if needed == self.name else f"the cell of {needed}"
                remedy = f"Python says: {error.msg}. Mend that, run the cell, then run this one again."
                return Obstacle(f"{whose} stopped with {run.error}", remedy, (error.text or "").strip()[:200], True)
        return None

    def warning(self) -> str:
        """What the student should know if the notebook holds different versions of the answer."""
        if not (count := self._order.rivals()):
            return ""
        which = "first one below" if self._order.is_late else "last one above"
        return (
            f"Your notebook has {count} different versions of {self.name}. "
            f"Only the {which} its check is marked, so that one is used here. Keep just one, and save."
        )

    def script(self) -> ProgramText:
        """The program, if the answer is one, and what the student should know of where it comes from."""
        name = self.name
        if not history.shell or not name.endswith(".py"):
            return ProgramText()
        if writers := self._writers():
            text = written_files(run.source for run in writers)[name]
            if _file_text(name) in (None, text.strip()) or self._order.rivals():
                return ProgramText(_numbered_as_its_cell(text))
            remark = f"The file {name} differs from its cell. Only the cell is marked, so the cell's code is used."
            return ProgramText(_numbered_as_its_cell(text), remark)
        if run := _cell_without_its_line(name, self.saved):
            remark = f"Put %%writefile {name} back as the very first line of your answer. "
            text = without_writefile(with_writefile(run.source, name))
            return ProgramText(text, f"{remark}The cell's code is used meanwhile.")
        if self._own or name in history.written:
            remark = f"Run the cell that starts with %%writefile {name}, and keep that line as its first."
            return ProgramText(None, remark, True)
        if self.saved.cells or _file_text(name) is None:
            return ProgramText()
        return ProgramText(None, f"No cell has written {name} since the kernel started, so an earlier file is used.")

    def source(self) -> str:
        """The text of the cell that defines the function or writes the program, as it was last run, or ''."""
        runs = [cell.run for cell in _attempts(self.name, self._order.before) if cell.run]
        run = runs[-1] if runs else _cell_without_its_line(self.name, self.saved)
        return run.source if run else ""

    def runs(self) -> list[CellRun]:
        """The last runs of the task's own answer cells."""
        return [run for cell in self._own if (run := history.last_run(cell))]

    def is_untouched(self) -> bool:
        """Whether its own cells were run as released, and no other holds an answer."""
        runs = [(cell, run) for cell in self._own if (run := history.last_run(cell))]
        is_released = bool(runs) and all(cell.was_released_as(run.source) for cell, run in runs)
        return is_released and not _attempts(self.name, self._order.before)

    def _is_edited(self) -> bool:
        """Whether a cell that the answer rests on has been changed, and saved, since it was last run."""
        for cell in self._order.before:
            if (run := cell.run) and cell.saved and run.source.strip() != cell.saved.source.strip():
                saved_since = run.stamp[0] == self.saved.path and run.stamp[1] != self.saved.stamp
                is_needed = cell.saved in self._own or not {*run.values, run.writes}.isdisjoint(self._order.needs)
                if saved_since and is_needed:
                    return True
        return False

    def _unknown_version(self) -> Obstacle | None:
        versions = self._order.versions()
        if self.saved.cells and self._order.rivals() and any(cell.place is None for cell in versions):
            remedy = "Keep just one. Or save the notebook, so that this check can tell which of them will be marked."
            return Obstacle(f"your notebook has {self._order.rivals()} different versions of it", remedy)
        counted = [cell for cell in versions if cell in self._order.before][-1:]
        if not counted or counted[0].run or (counted[0].saved in self._own and len(versions) == 1):
            return None
        if self._order.is_late:
            remedy = "Move your answer up into the task's own cell. Run that, then this one again."
            return Obstacle("its cell stands below this check, and has not been run yet", remedy)
        return Obstacle(_NOT_RUN, f"{self.warning()} Run your answer's cell, then this one again.".strip())

    def _not_run(self) -> Obstacle | None:
        if (found := self.script()).waiting:
            return Obstacle(_NOT_RUN, f"{found.remark} Then run this one again.")
        is_defined_there = any(self.name in words(cell.source) for cell in self._own)
        if is_defined_there and self.name not in answers() and not self.runs():
            return Obstacle(_NOT_RUN, "Run your answer's cell, then this one again.")
        return None

    def _writers(self) -> list[CellRun]:
        writing = [cell for cell in self._order.before if cell.run and cell.run.writes == self.name]
        stubs_first = sorted(writing, key=lambda cell: _counts_for(self.name, cell))
        return [cell.run for cell in stubs_first if cell.run]

    def _stand_ins(self) -> dict[str, Any]:
        """The names that a fresh run of the cells up to the check would leave otherwise, each with its due value."""
        namespace, due = answers(), {}
        misplaced = {_cell_without_its_line(task.name, self.saved) for task in self.saved.tasks}
        before, after = (
            [c for c in part if c.run not in misplaced] for part in (self._order.before, self._order.after)
        )
        for name, binder in list(history.binders.items()):
            if namespace.get(name, _NOTHING) is binder.values[name]:
                later = [] if hasattr(builtins, name) else after
                if (value := _value_after(name, before, later)) is not namespace[name]:
                    due[name] = value
        return due


def _value_after(name: str, before: list[CodeCell], later: list[CodeCell]) -> Any:
    binders = [(cell, cell.run) for cell in [*reversed(before), *later] if cell.run and name in cell.run.values]
    counted = (run for cell, run in binders if cell in before and _counts_for(name, cell))
    return next(counted, binders[0][1]).values[name] if binders else _NOTHING


def _cell_without_its_line(name: str, saved: Saved) -> CellRun | None:
    """The last run of a program's answer cell, if that did not write the program."""
    cells = saved.answers_to(name) if name.endswith(".py") else []
    run = history.last_run(cells[-1]) if cells else None
    return run if run and not any(other.writes == name for other in history.runs.values()) else None


def _numbered_as_its_cell(program: str) -> str:
    """With a line in the place of `%%writefile`, so that messages cite the numbers beside the cell."""
    return f"\n{program}"


def _file_text(name: str) -> str | None:
    try:
        return Path(name).read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return None
