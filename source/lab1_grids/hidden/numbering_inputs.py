"""Floors and apartments per floor, for numbering."""

from collections.abc import Iterator

Size = tuple[int, int]


def single_lines() -> list[Size]:
    """One floor, or one apartment on each."""
    return [(1, 1), (1, 2), (2, 1), (1, 5), (6, 1), (1, 9), (9, 1)]


def squares() -> list[Size]:
    """As many floors as apartments on each."""
    return [(2, 2), (3, 3), (5, 5), (9, 9)]


def rectangles() -> list[Size]:
    """Taller than wide and wider than tall, with one digit for each part of a label."""
    return [(2, 3), (3, 2), (4, 3), (3, 5), (2, 9), (8, 2), (6, 7)]


def tall() -> list[Size]:
    """Floor numbers of two and three digits."""
    return [(10, 1), (11, 2), (12, 3), (21, 4), (101, 2), (101, 10)]


def wide() -> list[Size]:
    """Apartment numbers of two and three digits. In the 11 by 11 building, two doors are both '111'."""
    return [(1, 10), (2, 11), (3, 21), (10, 11), (11, 11), (2, 101)]


def smaller(floors: int, apartments: int) -> Iterator[Size]:
    """Fewer floors or fewer apartments."""
    yield from ((n, apartments) for n in sorted({1, floors // 2, floors - 1}) if 0 < n < floors)
    yield from ((floors, n) for n in sorted({1, apartments // 2, apartments - 1}) if 0 < n < apartments)
