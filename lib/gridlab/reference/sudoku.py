"""Filled-in sudoku grids."""

from gridlab.reference import validate

_DIGITS = frozenset(range(1, 10))


def is_solved(grid: list[list[int]]) -> bool:
    """Whether every row, column and 3×3 box of a 9×9 grid of whole numbers holds 1 to 9 once each."""
    rows, columns = validate.shape(grid, "grid")
    if (rows, columns) != (9, 9):
        raise ValueError(f"grid must be 9×9, not {rows}×{columns}")
    boxes = [[n for row in grid[r : r + 3] for n in row[c : c + 3]] for r in (0, 3, 6) for c in (0, 3, 6)]
    return all(set(unit) == _DIGITS for unit in (*grid, *zip(*grid), *boxes))
