"""The notebook's code cells in the order in which the grader runs them, up to a task's check."""

import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from labkit.notebook.history import CellRun, history
from labkit.notebook.saved import Saved, SavedCell
from labkit.source import answer_state, bindings, check_cell, definitions, essence, global_names

_FORGOTTEN = -1  # The place of a run whose cell was not there when the notebook was next saved.


@dataclass(frozen=True, eq=False)
class CodeCell:
    """A cell as it was last run, or else as it was saved. A new cell has no `place` until one can be told."""

    source: str
    run: CellRun | None
    saved: SavedCell | None
    place: float | None

    def is_stub_of(self, name: str) -> bool:
        is_released = self.saved and self.saved.marks.get("solution") and self.saved.was_released_as(self.source)
        return bool(is_released) or answer_state(name, self.source) == "unwritten"


class Order(NamedTuple):
    """The cells before and after the check of the answer `name`. `needs` has the names that the answer leads to."""

    name: str
    before: list[CodeCell]
    after: list[CodeCell]
    needs: list[str]
    is_late: bool  # The answer stands only below its check, which the grader therefore runs later.

    def versions(self) -> list[CodeCell]:
        """The cells that attempt this function, class or program."""
        cells = [cell for cell in attempts(self.name, self.before + self.after) if cell.place != _FORGOTTEN]
        found = [cell for cell in cells if self.name in definitions(cell.source)]
        # Where cells are known only by their text, a new version cannot be told from an edit.
        return found if history.knows_cell_ids or all(cell.saved for cell in found) else []

    def rivals(self) -> int:
        """How many versions there are, if they differ. Otherwise 0."""
        count = len({essence(bindings(cell.source)[self.name]) for cell in self.versions()})
        return count if count > 1 else 0


def order_for(name: str, saved: Saved, title: str = "") -> Order:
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
    end = at_check = sum(position(cell) <= check for cell in cells)
    needs, is_late = [name], False
    for needed in needs:
        found = [cells.index(cell) for cell in attempts(needed, cells)]
        # A later `list = [1, 2]` is not what an answer means by `list`.
        if found and (found[0] < end or needed == name or not hasattr(builtins, needed)):
            end, is_late = max(end, found[0] + 1), is_late or (needed == name and found[0] >= at_check)
            last = cells[max(index for index in found if index < end)]
            needs += sorted(global_names(bindings(last.source)[needed]).difference(needs))
    return Order(name, cells[:end], cells[end:], needs, is_late)


def attempts(name: str, cells: Sequence[CodeCell]) -> list[CodeCell]:
    """Those of the student's cells that bind the name, stubs apart."""
    binding = [cell for cell in cells if name in bindings(cell.source) and not check_cell(cell.source)]
    return [cell for cell in binding if counts_for(name, cell)]


def counts_for(name: str, cell: CodeCell) -> bool:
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
