"""Right answers for the hidden checks to compare with. Students never get this folder."""

from labkit import Given


def row_sums(table: list[list[int]]) -> list[int]:
    return [sum(row) for row in table]


def largest(given: Given) -> str:
    """What the program should print."""
    return str(max(int(word) for word in given.files["numbers.txt"].split()))
