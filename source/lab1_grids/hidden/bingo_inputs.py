"""Cards for bingo.py. Only the two groups about limits use the end of a range, so a slip there costs just those."""

import random
from collections.abc import Iterator
from itertools import combinations, product

from gridlab.reference import bingo, number_files
from labkit import Given

from .layouts import TIDY, UNTIDY, Layout, Rows, simpler

_FILE = "bingo.txt"
# Shrinking leads here. The numbers count up each column, so the one that matters stands out.
_PLAIN = [[column[2 + row] for column in bingo.COLUMNS] for row in range(5)]


def expected(given: Given) -> str:
    """What a right program prints."""
    return "Valid" if bingo.is_valid(number_files.parse(given.files[_FILE])) else "Not valid"


def clear_cut() -> list[Given]:
    """Good cards, and cards with one or more numbers that belong in no column."""
    rng = random.Random(1)
    faults = [{(0, 0): 80}, {(1, 3): 99}, {(2, 2): 0}, {(3, 1): 120}, {(4, 4): 700}, {(4, 0): 100}]
    faults += [{(0, 1): 85, (0, 3): 90}, {(1, 2): 88, (3, 2): 77}]
    return [_given(_card(rng, fault)) for fault in faults] + [_given(_card(rng, {})) for _ in faults]


def lower_limits() -> list[Given]:
    """Each cell with the lowest number that it may hold, and with one less."""
    return _limits(random.Random(2), end=0, step=-1)


def upper_limits() -> list[Given]:
    """Each cell with the highest number that it may hold, and with one more."""
    return _limits(random.Random(3), end=-1, step=1)


def wrong_columns() -> list[Given]:
    """Good cards, and cards whose numbers are all from 1 to 75 but not all in their own column."""
    rng = random.Random(4)
    cards = [_card(rng, {}) for _ in range(8)]
    for index, (a, b) in enumerate(combinations(range(5), 2)):
        cards.append(card := _card(rng, {}))
        row = card[index % 5]
        row[a], row[b] = row[b], row[a]
    cards.append([[b, a, *rest] for a, b, *rest in _card(rng, {})])
    cards.append([list(column) for column in zip(*_card(rng, {}))])
    return [_given(card) for card in cards]


def untidy() -> list[Given]:
    """Every legal layout, on a good card and on a bad one."""
    rng = random.Random(5)
    return [_given(_card(rng, fault), layout) for layout in UNTIDY for fault in ({}, {(2, 3): 83})]


def smaller(given: Given) -> Iterator[Given]:
    """The card with more of its numbers made plain."""
    text = given.files[_FILE]
    return (Given(files={_FILE: new}) for new in simpler(text, _plainer(number_files.parse(text))))


def _plainer(card: Rows) -> Iterator[Rows]:
    cells = list(product(range(5), repeat=2))
    all_but_one = [set(cells) - {cell} for cell in cells]
    columns = [{(r, c) for r in range(5)} for c in range(5)]
    singles = [{cell} for cell in cells]
    for chosen in [set(cells)] + all_but_one + columns + singles:
        new = [[_PLAIN[r][c] if (r, c) in chosen else card[r][c] for c in range(5)] for r in range(5)]
        if new != card and len({number for row in new for number in row}) == 25:
            yield new


def _limits(rng: random.Random, end: int, step: int) -> list[Given]:
    limits = [column[end] for column in bingo.COLUMNS]
    good = [{(r, c): limits[c] for c in range(5)} for r in range(5)]
    good += [{(rng.randrange(5), c): limits[c]} for c in range(5)]
    bad = [{(r, c): limits[c] + step} for r in range(5) for c in range(5)]
    return [_given(_card(rng, cells)) for cells in good + bad]


def _card(rng: random.Random, cells: dict[tuple[int, int], int]) -> Rows:
    """A good card that keeps clear of the limits, with these cells then written over it."""
    columns = [rng.sample(column[1:-1], 5) for column in bingo.COLUMNS]
    return [[cells.get((r, c), columns[c][r]) for c in range(5)] for r in range(5)]


def _given(card: Rows, layout: Layout = TIDY) -> Given:
    return Given(files={_FILE: layout.write(card)})
