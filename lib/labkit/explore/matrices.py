"""Explorers for the functions on matrices."""

import random
from collections.abc import Collection
from typing import Any

from labkit.explore.notes import Footnote, Returned, a_number, a_table, ask, size_notes
from labkit.explore.panel import Explorer, View
from labkit.pictures.canvas import BLUE, INK, MUTED, PALE_BLUE, RED, RULE, SHADE, WHITE, YELLOW, Picture, text_width
from labkit.pictures.grid import Grid, GridCell, Rows, cells, describe, draw_grid, outline, place, shape, short

_GAP = 60
_STRIKE = RED + "77"  # See-through, so that a struck entry can still be read.


class ChosenCell:
    """The cell clicked last, kept inside a matrix that may shrink."""

    def __init__(self, cell: GridCell) -> None:
        self._cell = cell

    def set(self, cell: GridCell) -> None:
        self._cell = cell

    def within(self, rows: int, columns: int) -> GridCell:
        return min(self._cell[0], rows - 1), min(self._cell[1], columns - 1)


def transpose(name: str = "transpose") -> Explorer:
    """Follow an entry to its place in your transpose."""
    explorer, choice = Explorer("Click an entry of m to follow it to its new place.", name), ChosenCell((0, 2))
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
        note = Footnote(f"The {m[i][j]} at {place((i, j))} {journey}.", "good" if found == [(j, i)] else "bad")
        return View(picture, [note, *size_notes(answer.value, columns.value, rows.value), *answer.notes], grid)

    return explorer.show(draw, choice.set)


def product(name: str = "matMul") -> Explorer:
    """See the row and the column behind each entry of your matMul."""
    explorer, choice = Explorer("Click an entry of the product to see where it comes from.", name), ChosenCell((0, 1))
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
        notes = [Footnote(f"Row {i} of m1 and column {j} of m2 give", code=written)]
        if answer.ok:
            entry = dict(cells(shown)).get((i, j))
            verdict = Footnote(f"Your product has {short(repr(entry))} there.", "good" if entry == total else "bad")
            notes += size_notes(shown, rows.value, columns.value) or [verdict]
        return View(picture, notes + answer.notes, grid)

    return explorer.show(draw, choice.set)


def minor(name: str = "minorMatrix") -> Explorer:
    """Strike out a row and a column, and see what your minorMatrix keeps."""
    explorer, choice = Explorer("Click an entry of m to strike out its row and its column.", name), ChosenCell((1, 2))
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
            notes.append(Footnote("The outlined entries were struck out, but are still in your result.", "bad"))
        return View(picture, (notes or [Footnote(f"Row {i} and column {j} are gone.")]) + answer.notes, grid)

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
        note = Footnote(f"After {abs(turns.value) * 90}°{way}, the 1 {journey} your result. Is that where it belongs?")
        return View(picture, [note, *size_notes(answer.value, *shape(m)), *answer.notes])

    return explorer.show(draw)


def draw_matrix(
    picture: Picture, label: str, m: Rows, x: float = 0, lit: Collection[GridCell] = (), tinted: Collection[Any] = ()
) -> Grid:
    """Draw and describe a matrix. `lit` names cells, and `tinted` names entries wherever they are."""
    picture.alt = f"{picture.alt} {label}: {describe(m)}.".strip()
    fills = {cell: PALE_BLUE for cell, entry in cells(m) if entry in tinted} | dict.fromkeys(lit, YELLOW)
    return draw_grid(picture, m, x, label=label, fills=fills, bold=fills)


def _result(
    picture: Picture, label: str, answer: Returned, x: float, lit: Collection[GridCell], tinted: Collection[Any] = ()
) -> Grid:
    if answer.ok:
        return draw_matrix(picture, label, answer.value, x, lit, tinted)
    return draw_grid(picture, [["?"]], x, label=label, indices=False)


def _counting(rows: int, columns: int) -> list[list[int]]:
    """No two entries are alike, so each can be found again in a result."""
    return [list(range(first, first + columns)) for first in range(1, rows * columns + 1, columns)]


def determinant(name: str = "det", minor: str | None = "minorMatrix") -> Explorer:
    """Expand a determinant one level, with your minorMatrix and your det. A 2×2 one is also an area."""
    explorer, choice = (
        Explorer("Click an entry of m to change it. At size 2, the determinant is an area.", name, minor),
        ChosenCell((0, 0)),
    )
    entries = [[3, 1, 2, -1], [1, 2, -2, 0], [2, 0, 4, 1], [-3, 5, 1, 2]]

    def choose(cell: GridCell) -> None:
        choice.set(cell)
        entry.value = entries[cell[0]][cell[1]]

    def edit() -> None:
        i, j = choice.within(size.value, size.value)
        entries[i][j] = entry.value

    size = explorer.slider("Size", 3, 2, 4, lambda: choose(choice.within(size.value, size.value)))
    entry = explorer.slider("Entry", 3, -5, 5, edit)

    def draw() -> View:
        m = [row[: size.value] for row in entries[: size.value]]
        picture, whole = Picture(""), ask(name, m, wants=a_number)
        grid = draw_matrix(picture, "m", m, lit=[(0, j) for j in range(size.value)])
        outline(picture, grid, choice.within(*shape(m)))
        notes = [Footnote(f"Your {name}(m) returns", code=short(whole.value, 40))] if whole.ok else []
        notes += whole.notes
        if whole.ok and minor:
            notes += _expand(picture, name, minor, m, whole.value, grid.right + 40)
        if size.value == 2:
            _draw_area(picture, m, max(picture.right, grid.right) + 50)
            notes.append(Footnote("The rows of m span the shaded shape. Its area is the determinant without its sign."))
        return View(picture, notes, grid)

    return explorer.show(draw, choose)


def _expand(picture: Picture, name: str, minor: str, m: list[list[int]], whole: float, x: float) -> list[Footnote]:
    """Draw a term for each entry of the top row. Every minor, and every determinant of one, is the student's."""
    terms, total = [], 0
    for j, (sign, entry) in enumerate(zip("+−+−", m[0])):
        part = ask(minor, m, 0, j, wants=a_table)
        value = ask(name, part.value, wants=a_number) if part.ok else part
        if not value.ok:
            return [Footnote(f"The expansion needs your {minor}, and your {name} of each minor."), *value.notes]
        factor = f"{sign} {_bracketed(entry)} ×"
        picture.text(x + text_width(factor, 14), 14 * len(part.value), factor, 14, INK, True, "end")
        grid = draw_grid(
            picture, part.value, x + text_width(factor, 14) + 8, size=28, indices=False, label=f"minor {j}"
        )
        picture.text((grid.x + grid.right) / 2, grid.bottom + 16, f"det {short(value.value)}", 13, BLUE, True)
        x = max(grid.right, grid.x + 40) + 12
        terms.append(f"{sign} {_bracketed(entry)}×{_bracketed(value.value)}")
        total += entry * value.value if sign == "+" else -entry * value.value
    written = f"{' '.join(terms)} = {short(total, 40)}"
    if total != whole:
        return [Footnote("That does not agree with your minors and their determinants:", "bad", written)]
    if mistake := _mistake_within(name, minor, m, whole):
        return [mistake, Footnote("So this sum is built on a mistake:", code=written)]
    return [Footnote("That is right, and so are your minors and their determinants:", "good", written)]


def _mistake_within(name: str, minor: str, m: list[list[int]], claimed: float) -> Footnote | None:
    """A wrong det can agree with itself. So every level is followed down to 2×2, where the answer is known."""
    if len(m) == 2:
        (a, b), (c, d) = m
        said = f"Your {name}({m}) returns {short(claimed)}, but it should be"
        written = f"{_bracketed(a)}×{_bracketed(d)} − {_bracketed(b)}×{_bracketed(c)} = {a * d - b * c}"
        return None if claimed == a * d - b * c else Footnote(said, "bad", written)
    total = 0
    for j, entry in enumerate(m[0]):
        part = ask(minor, m, 0, j, wants=a_table)
        if not part.ok:
            return part.notes[0]
        kept = [((i - 1, k - (k > j)), number) for (i, k), number in cells(m) if i and k != j]
        if list(cells(part.value)) != kept:
            said = f"Your {minor} should strike out row 0 and column {j} of {m}, but it returns"
            return Footnote(said, "bad", short(part.value, 80))
        value = ask(name, part.value, wants=a_number)
        if mistake := _mistake_within(name, minor, part.value, value.value) if value.ok else value.notes[0]:
            return mistake
        total += (-1) ** j * entry * value.value
    said = f"Your {name}({m}) returns {short(claimed)}, but its terms add up to"
    return None if claimed == total else Footnote(said, "bad", short(total))


def _draw_area(picture: Picture, m: list[list[int]], left: float) -> None:
    (a, b), (c, d) = m
    corners = [(0, 0), (a, b), (a + c, b + d), (c, d)]
    low = min(-1, *(min(corner) - 1 for corner in corners))
    high = max(5, *(max(corner) + 1 for corner in corners))
    side = 220

    def at(x: int, y: int) -> tuple[float, float]:
        return left + side * (x - low) / (high - low), side * (high - y) / (high - low) - 30

    picture.box(left, -30, side, side, WHITE)
    picture.line([at(*corner) for corner in corners], "none", fill=YELLOW)
    for k in range(low, high + 1):
        picture.line([at(k, low), at(k, high)], RULE if k else MUTED)
        picture.line([at(low, k), at(high, k)], RULE if k else MUTED)
    picture.line([at(*corner) for corner in corners[1:]], MUTED, 1.5, dashed=True)
    for i, ((x, y), colour) in enumerate(zip(m, (BLUE, RED))):
        picture.line([at(0, 0), at(x, y)], colour, 3)
        picture.dot(*at(x, y), 9, colour)
        picture.text(*at(x, y), i, 11, WHITE, True)
        picture.text(left + i * 120, side - 14, f"row {i}: ({x}, {y})", 12, colour, anchor="start")
    picture.alt += f" A parallelogram with sides ({a}, {b}) and ({c}, {d}), on squares of area 1."


def _bracketed(number: float) -> str:
    return f"({short(number)})" if number < 0 else short(number)
