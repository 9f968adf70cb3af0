"""The grid that most pictures are made from."""

from __future__ import annotations

import reprlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from labkit.pictures.canvas import BLUE, INK, MUTED, RULE, WHITE, Picture, Point, text_width

GridCell = tuple[int, int]
Rows = Sequence[Sequence[Any]]


class Grid(NamedTuple):
    """Where a grid lies in its picture. The width and height are those of one cell."""

    x: float
    y: float
    rows: int
    columns: int
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.columns * self.width

    @property
    def bottom(self) -> float:
        return self.y + self.rows * self.height

    def box(self, cell: GridCell, rows: int = 1, columns: int = 1) -> tuple[float, float, float, float]:
        return self.x + cell[1] * self.width, self.y + cell[0] * self.height, columns * self.width, rows * self.height

    def centre(self, cell: GridCell) -> Point:
        return self.x + (cell[1] + 0.5) * self.width, self.y + (cell[0] + 0.5) * self.height


def draw_grid(
    picture: Picture,
    rows: Rows,
    x: float = 0,
    y: float = 0,
    *,
    size: float = 34,
    label: str = "",
    fills: Mapping[GridCell, str] | None = None,
    bold: Collection[GridCell] = (),
    indices: bool = True,
) -> Grid:
    """Draw each entry in a cell, wide enough for the longest. Rows may differ in length."""
    words = {cell: short(entry) for cell, entry in cells(rows)}
    width = max([size, *(round(text_width(word, 14)) + 8 for word in words.values())])
    grid = Grid(x, y, *shape(rows), width, size)
    for cell, word in words.items():
        picture.box(*grid.box(cell), (fills or {}).get(cell, WHITE), RULE)
        if word.strip():
            picture.text(*grid.centre(cell), word, 14, INK, cell in bold)
    if indices:
        draw_indices(picture, grid)
    if label:
        picture.text(x, y - (32 if indices else 14), label, 13, INK, anchor="start")
    return grid


def draw_indices(picture: Picture, grid: Grid) -> None:
    for i in range(grid.rows):
        picture.text(grid.x - 7, grid.centre((i, 0))[1], i, 10, MUTED, anchor="end")
    for j in range(grid.columns):
        picture.text(grid.centre((0, j))[0], grid.y - 10, j, 10, MUTED)


def outline(picture: Picture, grid: Grid, cell: GridCell, rows: int = 1, columns: int = 1, colour: str = BLUE) -> None:
    picture.box(*grid.box(cell, rows, columns), edge=colour, weight=3, radius=2)


def cells(rows: Rows) -> Iterator[tuple[GridCell, Any]]:
    return (((i, j), entry) for i, row in enumerate(rows) for j, entry in enumerate(row))


def shape(rows: Rows) -> tuple[int, int]:
    return len(rows), max(map(len, rows), default=0)


def place(cell: GridCell) -> str:
    return f"row {cell[0]}, column {cell[1]}"


def short(value: object, limit: int = 12) -> str:
    try:
        text = str(value)
    except ValueError:  # Python refuses to write out an integer of thousands of digits.
        return "huge"
    return text if len(text) <= limit else text[: limit - 1] + "…"


def describe(rows: Rows) -> str:
    """The entries in words, for alt text."""
    return short("; ".join(" ".join(short(entry).strip() or "blank" for entry in row) for row in rows), 400)


def require_rows(rows: Rows, what: str, size: int | None = None) -> None:
    is_table = isinstance(rows, list | tuple) and all(isinstance(row, list | tuple | str) for row in rows)
    if not is_table or not rows or not all(rows):
        raise ValueError(f"To draw {what}, give a list of rows such as [[1, 0], [0, 1]], not {reprlib.repr(rows)}.")
    if size and any(len(line) != size for line in (rows, *rows)):
        raise ValueError(f"To draw {what}, give {size} rows of {size} entries each.")
