"""Buildings for halloween.py."""

import random
from collections.abc import Iterator
from itertools import count, islice

from gridlab.reference import buildings, number_files
from labkit import Given

from .layouts import TIDY, UNTIDY, Layout, Rows, simpler

_FILE = "apartments.txt"


def expected(given: Given) -> str:
    """What a right program prints."""
    return "\n".join(map(str, buildings.halloween(number_files.parse(given.files[_FILE]))))


def small() -> list[Given]:
    """One to three floors, some with no door to visit."""
    shapes = [[1], [4], [1, 1], [2, 2], [3, 3], [4, 4], [1, 1, 1], [3, 3, 3]]
    return [_given(_numbered(lengths, first)) for lengths in shapes for first in (1, 2)]


def large() -> list[Given]:
    """Many floors or many doors, and numbers with more digits than a float keeps."""
    plans = [(4, 2, 7), (5, 3, 20), (6, 4, 95), (7, 1, 101), (2, 14, 1), (12, 2, 990), (25, 3, 1)]
    plans += [(102, 1, 1), (2, 102, 1), (2, 3, 2**53 - 2), (2, 2, 10**20)]
    return [_given(_numbered([doors] * floors, first)) for floors, doors, first in plans]


def uneven() -> list[Given]:
    """Floors of different lengths."""
    shapes = [[1, 3], [3, 1], [2, 5, 1], [4, 2, 6], [1, 2, 3, 4], [4, 3, 2, 1], [2, 6, 3, 1, 5, 7]]
    return [_given(_numbered(lengths, first)) for first, lengths in enumerate(shapes, start=1)]


def any_order() -> list[Given]:
    """Numbers that are not consecutive, not ascending, zero, or used again on another floor."""
    picked = [
        [[2], [2]],
        [[1], [0]],
        [[0, 1], [3, 0, 4]],
        [[1, 3], [8, 2]],
        [[2, 4], [5, 7]],
        [[1], [2], [3], [2]],
        [[1], [8], [3], [4]],
        [[9, 8, 2], [1, 3, 6]],
        [[1, 2], [1, 2], [1, 2], [1, 2]],
    ]
    rng = random.Random(1)
    drawn = [[rng.sample(range(1, 130), 5) for _ in range(floors)] for floors in (2, 4, 5, 8)]
    return [_given(floors) for floors in picked + drawn]


def untidy() -> list[Given]:
    """Every legal layout, with the last number of the file to be visited and not."""
    return [_given(_numbered([3, 3], 2 * n + odd), layout) for n, layout in enumerate(UNTIDY, 3) for odd in (0, 1)]


def smaller(given: Given) -> Iterator[Given]:
    """Fewer floors, fewer doors, lower numbers."""
    text = given.files[_FILE]
    return (Given(files={_FILE: new}) for new in simpler(text, _cuts(number_files.parse(text))))


def _cuts(floors: Rows) -> Iterator[Rows]:
    for size in (2, 1):  # Taking out two floors keeps the others even or odd.
        if len(floors) > size:
            yield from (floors[:i] + floors[i + size :] for i in range(len(floors) - size + 1))
    for i, floor in enumerate(floors):
        for j, number in enumerate(floor):
            without = floor[:j] + floor[j + 1 :]
            if without:
                yield [*floors[:i], without, *floors[i + 1 :]]
            if number > 9 and (digit := number % 10 or 2) not in floor:
                yield [*floors[:i], [*floor[:j], digit, *floor[j + 1 :]], *floors[i + 1 :]]


def _numbered(lengths: list[int], first: int) -> Rows:
    numbers = count(first)
    return [list(islice(numbers, length)) for length in lengths]


def _given(floors: Rows, layout: Layout = TIDY) -> Given:
    return Given(files={_FILE: layout.write(floors)})
