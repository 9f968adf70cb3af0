"""The numbers on a Minesweeper board."""

from gridlab.reference import validate

_MINE = 9


def count_mines(board: list[list[int]]) -> list[list[int]]:
    """A new board with 9 for each mine and, in every other cell, the number of mines among its neighbours."""
    validate.shape(board, "board", cells=(0, 1))
    return [[_MINE if mine else _around(board, r, c) for c, mine in enumerate(row)] for r, row in enumerate(board)]


def _around(board: list[list[int]], r: int, c: int) -> int:
    """The mines in the 3 by 3 block centred on a cell. Slices stop at the far edges by themselves."""
    return sum(sum(row[max(c - 1, 0) : c + 2]) for row in board[max(r - 1, 0) : r + 2])
