"""The picture of a maze, and the order in which the dots of a route through it are joined."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from labkit.pictures.canvas import BLUE, INK, MUTED, RED, SHADE, WALL, WHITE, YELLOW, Picture
from labkit.pictures.grid import Grid, GridCell, Rows, cells, draw_indices, require_rows, shape

_PATIENCE = 4000  # Steps of searching, so that a click stays quick.


def maze(m: Rows, *, title: str = "") -> Picture:
    """A maze where 0 is open, 1 is a wall and '.' is on the route."""
    require_rows(m, "a maze")
    return draw_maze(m, in_order({cell for cell, entry in cells(m) if entry == "."}))[0].titled(title)


def draw_maze(m: Rows, walk: Walk | None = None, step: int | None = None) -> tuple[Picture, Grid]:
    """With a `step`, the line is thin beyond that dot of the walk."""
    rows, columns = shape(m)
    size = max(22, min(36, 500 // columns, 300 // rows))
    grid = Grid(0, 0, rows, columns, size, size)
    walls = {cell for cell, entry in cells(m) if entry in (1, "1")}
    picture = Picture(f"A {rows} by {columns} maze with {len(walls)} walls.")
    picture.box(0, 0, grid.right, grid.bottom, WHITE)
    for i in range(1, rows):
        picture.line([(0, i * size), (grid.right, i * size)], SHADE)
    for j in range(1, columns):
        picture.line([(j * size, 0), (j * size, grid.bottom)], SHADE)
    for cell in sorted(walls):
        picture.box(*grid.box(cell), WALL, MUTED, 0.5)
    picture.box(0, 0, grid.right, grid.bottom, edge=WALL, weight=2)
    draw_indices(picture, grid)
    picture.text(-18, size / 2, "in →", 12, BLUE, True, "end")
    picture.text(grid.right + 6, grid.bottom - size / 2, "→ out", 12, BLUE, True, "start")
    if walk and walk.cells:
        picture.alt += f" A route of {len(walk.cells)} cells is marked."
        _draw_walk(picture, grid, walk, step)
        for cell in walls.intersection(walk.cells):
            picture.dot(*grid.centre(cell), size * 0.4, RED, WHITE, 1.5)
            picture.cross(*grid.centre(cell), size * 0.15, WHITE, 2.5)
    return picture, grid


def _draw_walk(picture: Picture, grid: Grid, walk: Walk, step: int | None) -> None:
    size, breaks = grid.width, walk.breaks()
    done = walk.cells if step is None else walk.cells[: step + 1]
    for k, (a, b) in enumerate(zip(walk.cells, walk.cells[1:]), 1):
        if walk.sure and (a, b) not in breaks:
            picture.line([grid.centre(a), grid.centre(b)], BLUE, size * 0.16 if k < len(done) else 1)
    for cell in walk.cells:
        picture.dot(*grid.centre(cell), size * 0.16)
    # Later long jumps mostly follow from the first, and would bury it.
    for a, b in breaks[:3] + [(a, b) for a, b in breaks[3:] if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 2]:
        picture.line([grid.centre(a), grid.centre(b)], RED, 2.5, dashed=True)
        for end in (a, b):
            picture.dot(*grid.centre(end), size * 0.27, WHITE, RED, 3)
    if step is not None:
        picture.dot(*grid.centre(done[-1]), size * 0.32, YELLOW, INK)


class Walk(NamedTuple):
    """Every dot once. If `sure` is false, the dots were too tangled and the order means nothing."""

    cells: list[GridCell]
    sure: bool = True

    def breaks(self) -> list[tuple[GridCell, GridCell]]:
        """The steps that are not to the cell next door."""
        return [(a, b) for a, b in zip(self.cells, self.cells[1:]) if self.sure and _apart(a, b) > 1]


def in_order(dots: Collection[GridCell]) -> Walk:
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

    thread: dict[GridCell, list[GridCell]] = {}  # Each dot threaded so far, and the dots still to try after it.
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


def _with_breaks(ordered: list[GridCell], near: dict[GridCell, list[GridCell]]) -> list[GridCell]:
    """Always go on to the nearest dot that is left, and keep the last for the end."""
    walk, left = ordered[:1], set(ordered[1:-1])
    while left:
        here = walk[-1]
        options = [dot for dot in near[here] if dot in left] or left
        walk.append(min(options, key=lambda dot: (_apart(here, dot), sum(o in left for o in near[dot]), sum(dot), dot)))
        left.remove(walk[-1])
    return walk + ordered[1:][-1:]


def _beside(cell: GridCell) -> list[GridCell]:
    i, j = cell
    return [(i - 1, j), (i, j - 1), (i, j + 1), (i + 1, j)]


def _apart(a: GridCell, b: GridCell) -> int:
    """The square of the distance: 1 next door, 2 on a diagonal."""
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2
