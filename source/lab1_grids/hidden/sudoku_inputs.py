"""Grids for sudoku.py. The bad grids of the first three groups break one rule only, so no other rule covers for it."""

import random
from collections.abc import Iterator
from itertools import combinations, cycle, permutations, product

from gridlab.reference import number_files, sudoku
from labkit import Given

from .layouts import TIDY, UNTIDY, Layout, Rows, simpler

_SEED_ROWS = "327481659 189365724 654279813 798132546 563947281 241658397 812793465 475816932 936524178"
_SOLVED = 3  # In each group. They are all of one kind, and take an answer longest.
_BANDS = ((0, 1, 2), (3, 4, 5), (6, 7, 8))
_PAIRS_IN_A_BAND = [pair for band in _BANDS for pair in combinations(band, 2)]
# Digits that can stand in for others unnoticed by a sum: with the same XOR, with the same sum of squares, or neither.
# The last pair has the same product. None is a 1 or a 9, so the lowest and highest digit show nothing either.
_TRADES = (((2, 5), (3, 4)), ((3, 4, 8), (2, 6, 7)), ((3, 8), (5, 6)), ((2, 6), (3, 4)))


def expected(given: Given) -> str:
    """What a right program prints."""
    return "OK" if sudoku.is_solved(number_files.parse(given.files[given.typed])) else "NOT OK"


def rows() -> list[Given]:
    """Solved grids, and grids in which only rows are wrong."""
    return [_given(grid) for grid in _row_cases(random.Random(1))]


def columns() -> list[Given]:
    """Solved grids, and grids in which only columns are wrong."""
    return [_given([list(column) for column in zip(*grid)]) for grid in _row_cases(random.Random(2))]


def boxes() -> list[Given]:
    """Solved grids, and grids in which only boxes are wrong, as few of them as can be."""
    rng = random.Random(3)
    grids = [_solved(rng) for _ in range(_SOLVED)]
    grids += [_four_bad_boxes(rng, down, across) for down, across in product(combinations(_BANDS, 2), repeat=2)]
    six = _six_bad_boxes(rng)
    grids += [[six[r] for band in order for r in band] for order in permutations(_BANDS)]
    grids.append([[(r + c) % 9 + 1 for c in range(9)] for r in range(9)])
    return [_given(grid) for grid in grids]


def wrong_numbers() -> list[Given]:
    """Solved grids, grids with a cell or two changed, and grids with a digit replaced throughout."""
    rng = random.Random(4)
    grids = [_solved(rng) for _ in range(_SOLVED)]
    for r, c in product((0, 4, 8), repeat=2):
        grids.append(grid := _solved(rng))
        grid[r][c] = grid[r][c] % 9 + 1
    grids.append(grid := _solved(rng))
    grid[8][8] *= 10
    grids.append(grid := _solved(rng))
    grid[3][3], grid[4][4] = grid[4][4], grid[3][3]  # Rows and columns are both wrong, and boxes are right.
    # Some of these keep the sum, the squares, the product, or the lowest and highest digit of every row and box.
    swaps = [{1: 0}, {9: 0}, {9: 10}, {1: 11}, {5: 0}, {1: 0, 9: 10}, {4: 5, 6: 5}, {3: 4, 6: 4, 8: 9}]
    swaps += [{3: 2, 4: 6, 8: 7}, {n: n + 1 for n in range(1, 10)}, dict.fromkeys(range(1, 10), 5)]
    grids += [[[swap.get(n, n) for n in row] for row in _solved(rng)] for swap in swaps]
    return [_given(grid) for grid in grids]


def untidy() -> list[Given]:
    """Every legal layout, and file names that say nothing true about the grid."""
    rng = random.Random(5)
    files = [(layout, "grid.txt") for layout in UNTIDY]
    files += [(TIDY, name) for name in ("correct.txt", "incorrect.txt", "My Puzzle.dat")]
    givens = []
    for layout, name in files:
        grid = _solved(rng)
        givens.append(_given(grid, layout, name))
        grid[3][3], grid[4][4] = grid[4][4], grid[3][3]  # The supplied test of the boxes does not see this.
        givens.append(_given(grid, layout, name))
    return givens


def smaller(given: Given) -> Iterator[Given]:
    """The same grid set out tidily. A sudoku has no smaller size."""
    return (Given(files={given.typed: text}, typed=given.typed) for text in simpler(given.files[given.typed], []))


def _row_cases(rng: random.Random) -> list[Rows]:
    """Swapping two cells of one column inside a box spoils their two rows and nothing else."""
    grids = [_solved(rng) for _ in range(_SOLVED)]
    for column, (a, b) in enumerate(_PAIRS_IN_A_BAND):
        grids.append(_swapped(_solved(rng), a, b, [column]))
    return grids + [_traded(rng, band[0], band[2], *trade) for band, trade in zip(cycle(_BANDS), _TRADES)]


def _traded(rng: random.Random, a: int, b: int, upper: tuple[int, ...], lower: tuple[int, ...]) -> Rows:
    """A grid that was solved until row a gave the digits `upper` to row b, and got `lower` for them."""
    while True:
        solved, places = _solved(rng), rng.sample(range(9), len(upper))
        found = [solved[row][c] for row in (a, b) for c in places]
        if len(set(found)) == len(found):
            old, new = (dict.fromkeys([*digits, *range(1, 10)]) for digits in (found, upper + lower))
            renamed = dict(zip(old, new))
            return _swapped([[renamed[n] for n in row] for row in solved], a, b, places)


def _four_bad_boxes(rng: random.Random, down: tuple[tuple[int, ...], ...], across: tuple[tuple[int, ...], ...]) -> Rows:
    """Turn corners x y / y x of a rectangle into y x / x y, which rows and columns do not notice."""
    while True:
        solved = _solved(rng)
        for a, b, c, d in product(*down, *across):
            if solved[a][c] == solved[b][d] and solved[a][d] == solved[b][c]:
                return _swapped(solved, a, b, [c, d])


def _six_bad_boxes(rng: random.Random) -> Rows:
    """One box in each band and stack stays right. Any rectangle spoils a box on the diagonal; this need not."""
    grid = _solved(rng)
    for chosen, (x, y) in product(product(*_BANDS), combinations(range(1, 10), 2)):
        xs, ys = ({grid[r].index(digit) for r in chosen} for digit in (x, y))
        if xs == ys and {c // 3 for c in xs} == {0, 1, 2}:
            return [[{x: y, y: x}.get(n, n) for n in row] if r in chosen else row for r, row in enumerate(grid)]
    raise AssertionError("the seed grid has no two digits that can change places in three rows")


def _swapped(grid: Rows, a: int, b: int, places: list[int]) -> Rows:
    for c in places:
        grid[a][c], grid[b][c] = grid[b][c], grid[a][c]
    return grid


def _solved(rng: random.Random) -> Rows:
    """Renaming digits, and shuffling bands and the lines within them, keeps a sudoku solved."""
    seed, digits = _SEED_ROWS.split(), rng.sample(range(1, 10), 9)
    down, across = ([i for band in rng.sample(_BANDS, 3) for i in rng.sample(band, 3)] for _ in range(2))
    return [[digits[int(seed[r][c]) - 1] for c in across] for r in down]


def _given(grid: Rows, layout: Layout = TIDY, name: str = "grid.txt") -> Given:
    return Given(files={name: layout.write(grid)}, typed=name)
