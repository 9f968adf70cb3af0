"""Bingo cards."""

from gridlab.reference import validate

COLUMNS = (range(1, 16), range(16, 31), range(31, 46), range(46, 61), range(61, 76))


def is_valid(card: list[list[int]]) -> bool:
    """Whether every number of a 5×5 card lies in its column's range. Repeats are not looked for."""
    rows, columns = validate.shape(card, "card")
    if (rows, columns) != (5, 5):
        raise ValueError(f"card must be 5×5, not {rows}×{columns}")
    return all(number in allowed for row in card for number, allowed in zip(row, COLUMNS))
