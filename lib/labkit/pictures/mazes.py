"""The picture of a maze and a route through it."""

from __future__ import annotations

from labkit.pictures.canvas import BLUE, INK, MUTED, RED, SHADE, WALL, WHITE, YELLOW, Picture
from labkit.pictures.grid import Grid, Rows, cells, draw_indices, require_rows, shape
from labkit.pictures.routes import Walk, in_order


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
