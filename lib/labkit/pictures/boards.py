"""Pictures of tables: buildings, game boards and matrices. Each `draw_` function serves an explorer as well."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from labkit.pictures.canvas import (
    BLUE,
    INK,
    MUTED,
    PALE_BLUE,
    PALE_RED,
    RED,
    RULE,
    SHADE,
    WALL,
    WHITE,
    YELLOW,
    Picture,
    text_width,
)
from labkit.pictures.grid import Grid, GridCell, Rows, cells, describe, draw_grid, draw_indices, require_rows, short


def building(floors: Rows, lit: Collection[object] = (), *, title: str = "") -> Picture:
    """A building with the first row as floor 1, and the lights on in the apartments named in `lit`."""
    require_rows(floors, "a building")
    return draw_building(floors, lit or None).titled(title)


def draw_building(floors: Rows, lit: Collection[object] | None = None) -> Picture:
    """It is night if `lit` is given, and day if not."""
    picture = Picture(f"A building. Its apartments, from floor 1 up: {describe(floors)}.")
    on = [short(number) for number in lit or ()]
    if on:
        picture.alt += f" Lit: {short(', '.join(on), 200)}."
    width = max(44, *(round(text_width(short(number), 13)) + 20 for _, number in cells(floors)))
    for i, floor in enumerate(floors):
        y = (len(floors) - 1 - i) * 36
        picture.box(0, y, len(floor) * width + 10, 36, WALL, WALL)
        picture.box(-3, y - 2, len(floor) * width + 16, 4, INK)
        picture.text(-12, y + 18, f"floor {i + 1}", 12, MUTED, anchor="end")
        for j, number in enumerate(map(short, floor)):
            x = j * width + 9
            if number in on:
                picture.box(x, y + 6, width - 8, 24, YELLOW, WHITE, 2, 3)
            else:
                picture.box(x, y + 6, width - 8, 24, PALE_BLUE if lit is None else "#5d6b80", radius=3)
            picture.text(
                x + width / 2 - 4, y + 18, number, 13, INK if lit is None or number in on else WHITE, number in on
            )
    picture.line([(-8, len(floors) * 36 + 1), (picture.right + 6, len(floors) * 36 + 1)], INK, 4)
    return picture


def bingo(card: Rows, *, title: str = "") -> Picture:
    """A 5×5 bingo card, with the range of each column above it."""
    require_rows(card, "a bingo card", 5)
    return draw_bingo(card)[0].titled(title)


def draw_bingo(card: Rows, lit: Collection[GridCell] = ()) -> tuple[Picture, Grid]:
    picture = Picture(f"A bingo card, row by row: {describe(card)}.")
    grid = draw_grid(picture, card, size=46, fills=dict.fromkeys(lit, YELLOW), bold=lit, indices=False)
    picture.box(0, -52, grid.right, 52, BLUE, BLUE)
    for j, (letter, span) in enumerate(zip("BINGO", ["1–15", "16–30", "31–45", "46–60", "61–75"])):
        x = grid.centre((0, j))[0]
        picture.text(x, -33, letter, 22, WHITE, bold=True)
        picture.text(x, -11, span, 11, WHITE)
    picture.box(0, -52, grid.right, grid.bottom + 52, edge=BLUE, weight=2, radius=2)
    return picture, grid


def board(board: Rows, *, title: str = "") -> Picture:
    """A tic-tac-toe board of 'X', 'O' and ' '."""
    require_rows(board, "a tic-tac-toe board", 3)
    return draw_board(board)[0].titled(title)


def draw_board(board: Rows) -> tuple[Picture, Grid]:
    picture, grid = Picture(f"A tic-tac-toe board, row by row: {describe(board)}."), Grid(0, 0, 3, 3, 60, 60)
    picture.box(0, 0, 180, 180, WHITE, radius=6)
    for at in (60, 120):
        picture.line([(at, 4), (at, 176)], WALL, 3)
        picture.line([(4, at), (176, at)], WALL, 3)
    for cell, mark in cells(board):
        if mark == "X":
            picture.cross(*grid.centre(cell), 14, BLUE, 6)
        elif mark == "O":
            picture.dot(*grid.centre(cell), 16, "none", RED, 6)
    draw_indices(picture, grid)
    return picture, grid


def sudoku(grid: Rows, *, title: str = "") -> Picture:
    """A 9×9 sudoku with its boxes ruled."""
    require_rows(grid, "a sudoku", 9)
    return draw_sudoku(grid)[0].titled(title)


def draw_sudoku(rows: Rows, lit: Collection[GridCell] = ()) -> tuple[Picture, Grid]:
    picture = Picture(f"A sudoku, row by row: {describe(rows)}.")
    grid = draw_grid(picture, rows, size=32, fills=dict.fromkeys(lit, YELLOW), bold=lit)
    for i in (0, 3, 6):
        for j in (0, 3, 6):
            picture.box(*grid.box((i, j), 3, 3), edge=WALL, weight=2)
    return picture, grid


def matrices(labelled: Mapping[str, Rows], *, title: str = "") -> Picture:
    """Matrices side by side, each under its label. They wrap to a new line when the page is full."""
    if not isinstance(labelled, Mapping) or not labelled:
        raise ValueError('To draw matrices, give each a label, as in {"m": [[1, 2], [3, 4]]}.')
    picture, x, y = Picture(""), 0.0, 0.0
    for label, rows in labelled.items():
        require_rows(rows, "a matrix")
        if x and x + draw_grid(Picture(""), rows).right > 760:
            x, y = 0, picture.bottom + 60
        grid = draw_grid(picture, rows, x, y, label=label)
        x = max(grid.right, x + text_width(label, 13)) + 46
    picture.alt = " ".join(f"{label}, row by row: {describe(rows)}." for label, rows in labelled.items())
    return picture.titled(title)


def minefield(board: Rows, counts: Rows | None = None, *, title: str = "") -> Picture:
    """A board where 1 is a mine and, if given, its counts beside it, where 9 is a mine."""
    require_rows(board, "a minefield")
    if counts is not None:
        require_rows(counts, "the counts")
    return draw_minefield(board, counts)[0].titled(title)


def draw_minefield(board: Rows, counts: Rows | None, label: str = "counts") -> tuple[Picture, Grid]:
    picture = Picture(f"A minefield where 1 is a mine, row by row: {describe(board)}.")
    mines = [cell for cell, entry in cells(board) if entry == 1]
    blank = [[""] * len(row) for row in board]
    fills = {cell: PALE_RED if cell in mines else SHADE for cell, _ in cells(board)}
    grid = draw_grid(picture, blank, label="board", fills=fills)
    for cell in mines:
        x, y = grid.centre(cell)
        for angle in (0, 0.785, 1.571, 2.356):
            dx, dy = 11 * math.cos(angle), 11 * math.sin(angle)
            picture.line([(x - dx, y - dy), (x + dx, y + dy)], INK, 2)
        picture.dot(x, y, 8, INK)
        picture.dot(x - 2.5, y - 2.5, 2, RULE)
    if counts is not None:
        picture.alt += f" The counts: {describe(counts)}."
        nines = {cell: PALE_RED for cell, entry in cells(counts) if entry == 9}
        draw_grid(picture, counts, max(grid.right, 40) + 46, label=label, fills=nines, bold=nines)
    return picture, grid
