"""Exact arithmetic on matrices of whole numbers."""

from operator import mul

from gridlab.reference import validate

Matrix = list[list[int]]


def transpose(matrix: Matrix) -> Matrix:
    """The matrix whose rows are the columns of `matrix`."""
    validate.shape(matrix, "the matrix")
    return [list(column) for column in zip(*matrix)]


def product(left: Matrix, right: Matrix) -> Matrix:
    """The matrix product of `left` and `right`."""
    _, width = validate.shape(left, "the left matrix")
    height, _ = validate.shape(right, "the right matrix")
    if width != height:
        raise ValueError(f"the left matrix has {width} columns, so the right one needs {width} rows, not {height}")
    columns = list(zip(*right))
    return [[sum(map(mul, row, column)) for column in columns] for row in left]


def minor(matrix: Matrix, row: int, column: int) -> Matrix:
    """`matrix` without one row and one column, both counted from 0."""
    height, width = validate.shape(matrix, "the matrix")
    if height < 2 or width < 2:
        raise ValueError(f"a minor needs at least 2 rows and 2 columns, but the matrix is {height}×{width}")
    for name, index, size in (("the row", row, height), ("the column", column, width)):
        validate.whole_number(index, name, least=0)
        if index >= size:
            raise ValueError(f"{name} must be at most {size - 1}, not {index}")
    return [line[:column] + line[column + 1 :] for line in matrix[:row] + matrix[row + 1 :]]


def determinant(matrix: Matrix) -> int:
    """The determinant, by Bareiss elimination: cubic time, and every division is exact."""
    height, width = validate.shape(matrix, "the matrix")
    if height != width:
        raise ValueError(f"a determinant needs a square matrix, but this one is {height}×{width}")
    rows, sign, divisor = list(matrix), 1, 1
    while rows:
        index = next((index for index, row in enumerate(rows) if row[0]), None)
        if index is None:
            return 0
        if index % 2:  # Lifting a row to the top swaps it with each row above it.
            sign = -sign
        pivot, *top = rows.pop(index)
        rows = [[(pivot * entry - row[0] * above) // divisor for entry, above in zip(row[1:], top)] for row in rows]
        divisor = pivot
    return sign * divisor
