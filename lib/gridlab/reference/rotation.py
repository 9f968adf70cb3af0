"""Quarter turns of a square matrix."""

from gridlab.reference import validate


def rotate_transform(m: list[list[int]], num: int) -> list[list[int]]:
    """A new matrix: `m` turned `num` quarter turns, clockwise if positive and anticlockwise if negative."""
    rows, columns = validate.shape(m, "m")
    if rows != columns:
        raise ValueError(f"m must be square, not {rows} by {columns}")
    validate.whole_number(num, "num")
    turned = [row[:] for row in m]
    for _ in range(num % 4):
        turned = [list(column) for column in zip(*reversed(turned))]
    return turned
