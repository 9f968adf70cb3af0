"""Statistical judges of `createRandomMaze`, for the mazes that `properties.draw_mazes` collects.

Each test of a sample refuses a fair generator with probability at most `_RISK`. That follows from Hoeffding's and
Serfling's inequalities, which are bounds and not approximations. A grading makes fewer than fifty such tests, so it
refuses a fair generator less than once in two million.
"""

import math
from itertools import combinations, pairwise, product
from typing import Any

from . import properties

_RISK = 1e-8

# Rows, columns and number of mazes. All are square, so that swapping rows and columns costs only the size check.
FOR_FAIRNESS = [(50, 50, 12, True)]  # Fewer are drawn if they already show that the coin is fair.
FOR_EACH_CELL = [(1, 1, 100), (3, 3, 150), (6, 6, 120)]
FOR_INDEPENDENCE = [(2, 2, 400), (5, 5, 120)]
FOR_FRESHNESS = [(8, 8, 2), (9, 9, 30)]


def fair(drawn: Any, rows: int, columns: int, count: int, until_fair: bool = False) -> str | None:
    """About half of all the cells are walls. A sample that stopped early is so near half that it adds no risk."""
    if until_fair and isinstance(drawn, list) and len(drawn) > 1:
        count = min(count, len(drawn))
    if complaint := _unusable(drawn, rows, columns, count):
        return complaint
    cells, walls = rows * columns * count, "".join(drawn).count("1")
    if abs(walls - cells / 2) > _margin(cells, tests=1):
        return f"Of {cells:,} cells, {walls / cells:.1%} were walls. That is too far from half to be chance."
    return None


def no_cell_is_special(drawn: Any, rows: int, columns: int, count: int) -> str | None:
    """Each cell is a wall about as often as the others."""
    if complaint := _unusable(drawn, rows, columns, count):
        return complaint
    walls = [history.bit_count() for history in _histories(drawn)]
    usual = sum(walls) / len(walls)
    cell = max(range(len(walls)), key=lambda index: abs(walls[index] - usual))
    if abs(walls[cell] - usual) > _margin(count, tests=len(walls)):
        return (
            f"In {count} mazes of {rows} by {columns}, the cell at {_place(cell, columns)} was a wall "
            f"{walls[cell]} times. The average over all cells was {usual:.0f}."
        )
    return None


def independent(drawn: Any, rows: int, columns: int, count: int) -> str | None:
    """No tiny maze is impossible, and no cell tells you anything about another. Unfair coins alone pass this."""
    if complaint := _unusable(drawn, rows, columns, count):
        return complaint
    histories = _histories(drawn)
    walls = [history.bit_count() for history in histories]
    sample = f"In {count} mazes of {rows} by {columns}"
    if _has_gap(drawn, walls):
        return f"{sample}, some patterns of walls never came up. Every pattern should be as likely as any other."
    if missing := _missing_line(drawn, rows, columns):
        return f"{sample}, there was never {missing}. Separate coin tosses would give one now and then."
    pairs = list(combinations(range(len(walls)), 2))
    for a, b in pairs:
        # Given how often each was a wall, the overlap is a draw without replacement.
        together, expected = (histories[a] & histories[b]).bit_count(), walls[a] * walls[b] / count
        if abs(together - expected) > _margin(walls[a] * (1 - (walls[a] - 1) / count), tests=len(pairs)):
            return (
                f"{sample}, the cells at {_place(a, columns)} and {_place(b, columns)} were both walls "
                f"{together} times. Separate coin tosses would give about {expected:.0f}."
            )
    return None


def _has_gap(drawn: list[str], walls: list[int]) -> bool:
    """Whether a pattern is missing that the cells' own frequencies would have made common."""
    count, cells = len(drawn), len(walls)
    if 2**cells * (1 - 0.5**cells) ** count > _RISK:
        return False  # There are too many patterns to expect them all.
    seen = {maze.replace("/", "") for maze in drawn}
    return any(
        count * math.prod(n / count if cell == "1" else 1 - n / count for cell, n in zip(pattern, walls)) > 12
        for pattern in product("01", repeat=cells)
        if "".join(pattern) not in seen
    )


def _missing_line(drawn: list[str], rows: int, columns: int) -> str:
    """A solid row or column that never came up, though the share of walls would have made it common."""
    across = [row for maze in drawn for row in maze.split("/")]
    down = [maze[c :: columns + 1] for maze in drawn for c in range(columns)]
    for name, lines, length in (("row", across, columns), ("column", down, rows)):
        if (1 - 0.5**length) ** len(lines) > _RISK:
            continue  # Chance alone could leave one out.
        for cell, what in (("1", "walls"), ("0", "open cells")):
            share = "".join(lines).count(cell) / (len(lines) * length)
            if cell * length not in lines and len(lines) * share**length > 12:
                return f"a whole {name} of {what}"
    return ""


def _unusable(drawn: Any, rows: int, columns: int, count: int) -> str | None:
    if complaint := properties.well_drawn(drawn, rows, columns, count):
        return complaint
    if sum(before != after for before, after in pairwise(drawn)) < count / 10:
        return f"createRandomMaze({rows}, {columns}) gave the same maze again and again."
    return None


def _histories(drawn: list[str]) -> list[int]:
    """For each cell, a number with one bit per maze, set where that cell was a wall."""
    return [int("".join(cell), 2) for cell in zip(*drawn) if cell[0] != "/"]


def _margin(tosses: float, tests: int) -> float:
    """How far from its mean chance may take any of `tests` counts, each over that many tosses."""
    return math.sqrt(tosses * math.log(2 * tests / _RISK) / 2)


def _place(index: int, columns: int) -> str:
    return f"row {index // columns}, column {index % columns}"
