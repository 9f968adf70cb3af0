"""Argument checks that the reference modules share."""

from collections.abc import Collection


def whole_number(value: object, name: str, least: int | None = None) -> None:
    """Refuse anything but an int of at least `least`."""
    if type(value) is not int:
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if least is not None and value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")


def shape(grid: object, name: str, cells: Collection[object] | None = None) -> tuple[int, int]:
    """The rows and columns of a rectangular list of lists that holds only `cells` or, by default, whole numbers."""
    if not isinstance(grid, list) or not grid or not all(isinstance(row, list) and row for row in grid):
        raise ValueError(f"{name} must be a list of lists with at least one row and one column")
    for index, row in enumerate(grid):
        if len(row) != len(grid[0]):
            raise ValueError(f"row {index} of {name} has {len(row)} entries, but row 0 has {len(grid[0])}")
        for cell in row:
            if type(cell) not in (int, str) or (type(cell) is not int if cells is None else cell not in cells):
                allowed = "whole numbers" if cells is None else ", ".join(map(repr, cells))
                raise ValueError(f"row {index} of {name} holds {cell!r}, but only {allowed} are allowed")
    return len(grid), len(grid[0])
