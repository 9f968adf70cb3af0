"""Explorers for the functions on matrices."""

import random
from collections.abc import Collection
from typing import Any

from labkit.explore.notes import Note, Returned, a_table, ask, size_notes
from labkit.explore.panel import Explorer, View
from labkit.pictures.canvas import BLUE, MUTED, PALE_BLUE, RED, SHADE, YELLOW, Picture
from labkit.pictures.grid import Cell, Grid, Rows, cells, describe, draw_grid, outline, place, shape, short

_GAP = 60
_STRIKE = RED + "77"  # See-through, so that a struck entry can still be read.


class Choice:
    """The cell clicked last, kept inside a matrix that may shrink."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell

    def set(self, cell: Cell) -> None:
        self._cell = cell

    def within(self, rows: int, columns: int) -> Cell:
        return min(self._cell[0], rows - 1), min(self._cell[1], columns - 1)


def transpose(name: str = "transpose") -> Explorer:
    """Follow an entry to its place in your transpose."""
    explorer, choice = Explorer("Click an entry of m to follow it to its new place.", name), Choice((0, 2))
    rows, columns = explorer.slider("Rows", 3, 1, 6), explorer.slider("Columns", 4, 1, 6)

    def draw() -> View:
        m = _counting(rows.value, columns.value)
        i, j = choice.within(*shape(m))
        picture, answer = Picture(""), ask(name, m, wants=a_table)
        grid = draw_matrix(picture, "m", m, lit=[(i, j)], tinted=m[i])
        outline(picture, grid, (i, j))
        found = [cell for cell, entry in cells(answer.value or []) if entry == m[i][j]]
        after = _result(picture, f"your {name}(m)", answer, grid.right + _GAP, lit=found, tinted=m[i])
        if not answer.ok:
            return View(picture, answer.notes, grid)
        for cell in found:
            outline(picture, after, cell)
        journey = f"went to {place(found[0])}" if found else "is missing from your result"
        note = Note(f"The {m[i][j]} at {place((i, j))} {journey}.", "good" if found == [(j, i)] else "bad")
        return View(picture, [note, *size_notes(answer.value, columns.value, rows.value), *answer.notes], grid)

    return explorer.show(draw, choice.set)


def product(name: str = "matMul") -> Explorer:
    """See the row and the column behind each entry of your matMul."""
    explorer, choice = Explorer("Click an entry of the product to see where it comes from.", name), Choice((0, 1))
    rows, inner = explorer.slider("Rows of m1", 2, 1, 4), explorer.slider("Shared length", 3, 1, 4)
    columns = explorer.slider("Columns of m2", 4, 1, 4)
    digits = random.Random(4).choices(range(1, 10), k=32)
    explorer.button("New numbers", lambda: random.shuffle(digits))

    def draw() -> View:
        m1 = [digits[4 * i :][: inner.value] for i in range(rows.value)]
        m2 = [digits[16 + 4 * i :][: columns.value] for i in range(inner.value)]
        i, j = choice.within(rows.value, columns.value)
        across, down = [(i, k) for k in range(inner.value)], [(k, j) for k in range(inner.value)]
        picture, answer = Picture(""), ask(name, m1, m2, wants=a_table)
        left = draw_matrix(picture, "m1", m1, lit=across)
        outline(picture, left, (i, 0), columns=inner.value)
        right = draw_matrix(picture, "m2", m2, left.right + _GAP, lit=down)
        outline(picture, right, (0, j), rows=inner.value)
        shown = answer.value or [["?"] * columns.value] * rows.value
        grid = draw_matrix(picture, f"your {name}(m1, m2)", shown, right.right + _GAP, lit=[(i, j)])
        outline(picture, grid, (i, j))
        picture.text(left.right + 22, 17, "×", 20, MUTED)
        picture.text(right.right + 22, 17, "=", 20, MUTED)
        pairs = [(m1[a][b], m2[c][d]) for (a, b), (c, d) in zip(across, down)]
        total = sum(a * b for a, b in pairs)
        written = " + ".join(f"{a}×{b}" for a, b in pairs) + f" = {total}"
        notes = [Note(f"Row {i} of m1 and column {j} of m2 give", code=written)]
        if answer.ok:
            entry = dict(cells(shown)).get((i, j))
            verdict = Note(f"Your product has {short(repr(entry))} there.", "good" if entry == total else "bad")
            notes += size_notes(shown, rows.value, columns.value) or [verdict]
        return View(picture, notes + answer.notes, grid)

    return explorer.show(draw, choice.set)


def minor(name: str = "minorMatrix") -> Explorer:
    """Strike out a row and a column, and see what your minorMatrix keeps."""
    explorer, choice = Explorer("Click an entry of m to strike out its row and its column.", name), Choice((1, 2))
    rows, columns = explorer.slider("Rows", 4, 2, 6), explorer.slider("Columns", 5, 2, 6)

    def draw() -> View:
        m = _counting(rows.value, columns.value)
        i, j = choice.within(*shape(m))
        struck = {cell: entry for cell, entry in cells(m) if cell[0] == i or cell[1] == j}
        picture, answer = (
            Picture(f"m: {describe(m)}. Struck out: {place((i, j))}."),
            ask(name, m, i, j, wants=a_table),
        )
        grid = draw_grid(picture, m, label="m", fills=dict.fromkeys(struck, SHADE))
        x, y = grid.centre((i, j))
        picture.line([(3, y), (grid.right - 3, y)], _STRIKE, 2.5)
        picture.line([(x, 3), (x, grid.bottom - 3)], _STRIKE, 2.5)
        kept = [cell for cell, entry in cells(answer.value or []) if entry in struck.values()]
        after = _result(picture, f"your {name}(m, {i}, {j})", answer, grid.right + _GAP, lit=kept)
        if not answer.ok:
            return View(picture, answer.notes, grid)
        notes = size_notes(answer.value, rows.value - 1, columns.value - 1)
        for cell in kept:
            outline(picture, after, cell, colour=RED)
        if kept:
            notes.append(Note("The outlined entries were struck out, but are still in your result.", "bad"))
        return View(picture, (notes or [Note(f"Row {i} and column {j} are gone.")]) + answer.notes, grid)

    return explorer.show(draw, choice.set)


def rotation(name: str = "rotate_transform") -> Explorer:
    """Turn a matrix with your rotate_transform."""
    explorer = Explorer("Drag the slider, and watch where the top row of m goes.", name)
    turns, size = explorer.slider("Quarter turns", 1, -8, 8), explorer.slider("Size", 3, 1, 6)

    def draw() -> View:
        m = _counting(size.value, size.value)
        picture, answer = Picture(""), ask(name, m, turns.value, wants=a_table)
        grid = draw_matrix(picture, "m", m, lit=[(0, 0)], tinted=m[0])
        outline(picture, grid, (0, 0))
        picture.text(
            grid.right + 28, grid.bottom / 2, "↻" if turns.value > 0 else "↺" if turns.value else "=", 30, BLUE
        )
        ones = [cell for cell, entry in cells(answer.value or []) if entry == 1]
        after = _result(picture, f"your {name}(m, {turns.value})", answer, grid.right + 76, ones, m[0])
        if not answer.ok:
            return View(picture, answer.notes)
        for cell in ones:
            outline(picture, after, cell)
        way = " clockwise" if turns.value > 0 else " anticlockwise" if turns.value else ""
        journey = f"is at {place(ones[0])} of" if ones else "is missing from"
        note = Note(f"After {abs(turns.value) * 90}°{way}, the 1 {journey} your result. Is that where it belongs?")
        return View(picture, [note, *size_notes(answer.value, *shape(m)), *answer.notes])

    return explorer.show(draw)


def draw_matrix(
    picture: Picture, label: str, m: Rows, x: float = 0, lit: Collection[Cell] = (), tinted: Collection[Any] = ()
) -> Grid:
    """Draw and describe a matrix. `lit` names cells, and `tinted` names entries wherever they are."""
    picture.alt = f"{picture.alt} {label}: {describe(m)}.".strip()
    fills = {cell: PALE_BLUE for cell, entry in cells(m) if entry in tinted} | dict.fromkeys(lit, YELLOW)
    return draw_grid(picture, m, x, label=label, fills=fills, bold=fills)


def _result(
    picture: Picture, label: str, answer: Returned, x: float, lit: Collection[Cell], tinted: Collection[Any] = ()
) -> Grid:
    if answer.ok:
        return draw_matrix(picture, label, answer.value, x, lit, tinted)
    return draw_grid(picture, [["?"]], x, label=label, indices=False)


def _counting(rows: int, columns: int) -> list[list[int]]:
    """No two entries are alike, so each can be found again in a result."""
    return [list(range(first, first + columns)) for first in range(1, rows * columns + 1, columns)]
