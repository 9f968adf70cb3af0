"""Put the dots of a drawn route in order, and find where they fail to join up. Walls play no part in this."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from labkit.pictures.grid import Cell

_PATIENCE = 4000  # Steps of searching, so that a click stays quick.


class Walk(NamedTuple):
    """Every dot once. If `sure` is false, the dots were too tangled and the order means nothing."""

    cells: list[Cell]
    sure: bool = True

    def breaks(self) -> list[tuple[Cell, Cell]]:
        """The steps that are not to the cell next door."""
        return [(a, b) for a, b in zip(self.cells, self.cells[1:]) if self.sure and _apart(a, b) > 1]


def in_order(dots: Collection[Cell]) -> Walk:
    """Thread the dots from the top left to the bottom right, with no breaks if that can be done."""
    if not dots:
        return Walk([])
    ordered = sorted(dots, key=lambda dot: (sum(dot), dot))
    first, last = ordered[0], ordered[-1]
    near = {dot: [other for other in _beside(dot) if other in dots] for dot in ordered}
    free = {dot: len(others) for dot, others in near.items()}
    # A route changes colour on a chessboard at each step, and only its ends may have a single neighbour.
    balanced = sum((-1) ** sum(dot) for dot in ordered) * 2 == (-1) ** sum(first) + (-1) ** sum(last)
    if not balanced or any(free[dot] < 2 for dot in ordered[1:-1]):
        return Walk(_with_breaks(ordered, near))

    thread: dict[Cell, list[Cell]] = {}  # Each dot threaded so far, and the dots still to try after it.
    step = first
    for _ in range(_PATIENCE):
        for other in near[step]:
            free[other] -= 1
        options = [other for other in near[step] if other not in thread and other != last]
        if len(thread) >= len(ordered) - 2 and (step == last or last in near[step]):
            return Walk(list(dict.fromkeys([*thread, step, last])))
        # A dot with one free neighbour left is threaded now or never.
        urgent = [other for other in options if free[other] < 2]
        options = [] if len(urgent) > 1 or not free[last] else urgent or options
        thread[step] = sorted(options, key=lambda dot: (free[dot], sum(dot)), reverse=True)
        while not thread[tip := next(reversed(thread))]:
            del thread[tip]
            for other in near[tip]:
                free[other] += 1
            if not thread:
                return Walk(_with_breaks(ordered, near))
        step = thread[tip].pop()
    return Walk(ordered, sure=False)


def _with_breaks(ordered: list[Cell], near: dict[Cell, list[Cell]]) -> list[Cell]:
    """Always go on to the nearest dot that is left, and keep the last for the end."""
    walk, left = ordered[:1], set(ordered[1:-1])
    while left:
        here = walk[-1]
        options = [dot for dot in near[here] if dot in left] or left
        walk.append(min(options, key=lambda dot: (_apart(here, dot), sum(o in left for o in near[dot]), sum(dot), dot)))
        left.remove(walk[-1])
    return walk + ordered[1:][-1:]


def _beside(cell: Cell) -> list[Cell]:
    i, j = cell
    return [(i - 1, j), (i, j - 1), (i, j + 1), (i + 1, j)]


def _apart(a: Cell, b: Cell) -> int:
    """The square of the distance: 1 next door, 2 on a diagonal."""
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2
