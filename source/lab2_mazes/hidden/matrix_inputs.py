"""Inputs for the four matrix tasks, and ways to make a failing one smaller."""

import random
from collections.abc import Iterator

from gridlab.reference.matrices import Matrix

Pair = tuple[Matrix, Matrix]
Strike = tuple[Matrix, int, int]

# Transpose


def squares() -> list[Matrix]:
    return [[[7]], *_distinct((2, 2), (3, 3), (4, 4), (11, 11))]


def single_lines() -> list[Matrix]:
    return _distinct((1, 2), (2, 1), (1, 3), (3, 1), (1, 12), (12, 1), (1, 101), (101, 1))


def rectangles() -> list[Matrix]:
    return _distinct((2, 3), (3, 2), (2, 5), (5, 2), (3, 4), (4, 3), (4, 13), (13, 4))


def awkward_entries() -> list[Matrix]:
    """Symmetric matrices, equal rows and columns, zeros, and numbers that do not fit in a float."""
    return [
        [[0]],
        [[1, 2], [2, 1]],
        [[1, 1], [2, 2]],
        [[1, 2], [1, 2]],
        [[1, 1], [2, 3]],
        [[1, 2], [1, 3]],
        [[1, 2], [3, 3]],
        [[1, 2], [3, 2]],
        [[0, 0], [0, 0]],
        [[0, -3], [5, 0]],
        [[4, 4, 1], [0, 0, 0], [4, 4, 1]],
        [[2**63 + 1, -1], [3, 4]],
        [[1, 10**30 + 1], [-(10**25) - 7, 2]],
    ]


def smaller_matrices(matrix: Matrix) -> Iterator[Matrix]:
    yield from (_take(matrix, rows, range(len(matrix[0]))) for rows in _cuts(len(matrix)))
    yield from (_take(matrix, range(len(matrix)), columns) for columns in _cuts(len(matrix[0])))
    yield from smaller_squares(matrix) if len(matrix) == len(matrix[0]) else _plainer(matrix)


# Product


def square_pairs() -> list[Pair]:
    identity, other = [[1, 0], [0, 1]], [[2, 3], [5, 7]]
    return [*_pairs((1, 1, 1), (2, 2, 2), (3, 3, 3), (5, 5, 5)), (identity, other), (other, identity), (other, other)]


def line_pairs() -> list[Pair]:
    short = _pairs((1, 2, 1), (2, 1, 2), (1, 1, 3), (3, 1, 1), (1, 2, 2), (2, 2, 1), (1, 11, 1), (3, 1, 4))
    return short + _pairs((101, 1, 1), (1, 101, 1), (1, 1, 101))


def rectangle_pairs() -> list[Pair]:
    return _pairs((2, 3, 2), (3, 2, 3), (2, 2, 3), (3, 2, 2), (2, 3, 4), (4, 3, 2), (2, 5, 3), (11, 2, 12))


def signed_pairs() -> list[Pair]:
    return [
        ([[-2]], [[3]]),
        ([[0]], [[5]]),
        ([[0, 0], [0, 0]], [[1, 2], [3, 4]]),
        ([[1, -1], [1, -1]], [[2, 2], [2, 5]]),
        ([[0, 2], [3, 3]], [[4, -4], [0, 1]]),
        ([[1, 0, -2], [0, 0, 0], [-3, 1, 1]], [[2, 0, 2], [-1, 0, 4], [5, 0, -5]]),
    ]


def huge_pairs() -> list[Pair]:
    rng = random.Random(1)
    return [(_random(rng, n, 10**digits), _random(rng, n, 10**digits)) for n, digits in ((1, 9), (2, 12), (3, 30))]


def smaller_pairs(left: Matrix, right: Matrix) -> Iterator[Pair]:
    rows, inner, columns = range(len(left)), range(len(right)), range(len(right[0]))
    yield from ((_take(left, kept, inner), right) for kept in _cuts(len(rows)))
    yield from ((left, _take(right, inner, kept)) for kept in _cuts(len(columns)))
    yield from ((_take(left, rows, kept), _take(right, kept, columns)) for kept in _cuts(len(inner)))
    yield from ((plainer, right) for plainer in _plainer(left))
    yield from ((left, plainer) for plainer in _plainer(right))


# Minor


def inner_strikes() -> list[Strike]:
    three, four, five = _distinct((3, 3), (4, 4), (5, 5))
    return [(three, 1, 1), (four, 1, 2), (four, 2, 1), (four, 2, 2), (five, 1, 3), (five, 3, 2)]


def edge_strikes() -> list[Strike]:
    two, three = _distinct((2, 2), (3, 3))
    corners = [(two, i, j) for i in range(2) for j in range(2)]
    return corners + [(three, i, j) for i in range(3) for j in range(3) if (i, j) != (1, 1)]


def rectangle_strikes() -> list[Strike]:
    wide, tall, wider, taller, long, high = _distinct((2, 3), (3, 2), (3, 5), (5, 3), (2, 260), (102, 2))
    small = [(wide, 0, 2), (wide, 1, 0), (tall, 2, 0), (tall, 0, 1), (wider, 1, 3), (taller, 3, 1)]
    return [*small, (high, 101, 0), (long, 0, 258)]  # Past 256, equal numbers are no longer the same object.


def awkward_strikes() -> list[Strike]:
    """Equal entries, rows and columns, huge numbers, and the numbers that people use to mean "struck out"."""
    sizes = [10**digits - less for digits in range(1, 11) for less in (0, 1)] + [1, 12345, 2**31 - 1, 2**63 - 1]
    markers = [0, *sizes, *(-size for size in sizes)]
    return [
        ([[5] * (len(markers) + 1), [5, *markers]], 0, 0),
        ([[0, 0], [0, 0]], 0, 0),
        ([[1, 2], [1, 2]], 1, 1),
        ([[1, 2, 1], [3, 4, 3], [5, 6, 5]], 1, 2),
        ([[1, 2, 3], [4, 5, 6], [1, 2, 3]], 2, 1),
        ([[7, 7, 0], [7, 7, 0], [-1, 7, 7]], 2, 0),
        ([[1, 2, 3], [4, 2**63 + 1, -1], [5, 6, 7]], 0, 0),
        ([[10**30 + 1, 2], [3, 4]], 1, 1),
    ]


def smaller_strikes(matrix: Matrix, i: int, j: int) -> Iterator[Strike]:
    rows, columns = range(len(matrix)), range(len(matrix[0]))
    for kept in _cuts(len(rows)):
        if i in kept and len(kept) > 1:
            yield _take(matrix, kept, columns), kept.index(i), j
    for kept in _cuts(len(columns)):
        if j in kept and len(kept) > 1:
            yield _take(matrix, rows, kept), i, kept.index(j)
    yield from ((plainer, i, j) for plainer in _plainer(matrix))


# Determinant


def tiny_squares() -> list[Matrix]:
    return [[[5]], [[-3]], [[0]], [[1, 2], [3, 4]], [[3, 1], [2, 5]], [[2, -3], [4, 1]], [[2, 4], [3, 6]]]


def three_by_three() -> list[Matrix]:
    rng = random.Random(2)
    return [_random(rng, 3, 9) for _ in range(6)]


def larger_squares() -> list[Matrix]:
    rng = random.Random(3)
    return [_random(rng, size, 9) for size in (4, 4, 4, 5, 5, 6, 7)]


def squares_with_zeros() -> list[Matrix]:
    """Elimination must swap rows here, at the start or part of the way through, or finds no pivot at all."""
    return [
        *_lookalikes(),
        [[0, 1], [1, 0]],
        [[0, 2], [0, 3]],
        [[0, 2, 0], [0, 0, 3], [5, 0, 0]],
        [[0, 0, 2], [0, 3, 0], [5, 0, 0]],
        [[1, 2, 3], [2, 4, 7], [1, 5, 2]],
        [[2, 2, 2], [1, 3, 4], [5, 1, 7]],
        [[3, 0, 1], [2, 5, 4], [1, 7, 2]],
        [[1, 2, 3], [4, 5, 7], [1, 2, 3]],
        [[0, 3, 0, 3], [2, 0, 1, 0], [0, 1, 0, 4], [5, 0, 7, 1]],
        [[1, 2, 0, 4], [2, 4, 0, 1], [3, 6, 0, 5], [1, 1, 0, 1]],
    ]


def huge_squares() -> list[Matrix]:
    rng, big = random.Random(4), 10**9
    nearly_singular = [[big + 1, big], [big, big - 1]]
    sizes = ((1, 20), (2, 12), (3, 8), (3, 25), (4, 20), (5, 6))
    return [nearly_singular, *(_random(rng, size, 10**digits) for size, digits in sizes)]


def smaller_squares(matrix: Matrix) -> Iterator[Matrix]:
    cuts = list(_cuts(len(matrix)))
    yield from (_take(matrix, kept, kept) for kept in cuts)
    yield from (_take(matrix, range(1, len(matrix)), kept) for kept in cuts if len(kept) == len(matrix) - 1)
    yield from _plainer(matrix)


def _lookalikes() -> list[Matrix]:
    """Matrices, and minors of one matrix, that a careless memo takes for each other: by their digits, sum or hash."""
    return [
        [[1, 12], [3, 4]],
        [[11, 2], [3, 4]],
        [[2, 11], [3, 4]],
        [[-1, 1], [1, 3]],
        [[-2, 1], [1, 3]],
        [[1, 2, 4], [1, 11, 1], [2, 2, 2]],
        [[1, 2, 4, 3], [1, 11, 1, 5], [2, 2, 2, 7], [3, 33, 3, 4]],
    ]


def _distinct(*shapes: tuple[int, int]) -> list[Matrix]:
    """A matrix of each shape, with the numbers from 1 upwards in a shuffled order."""
    return [_shuffled(rows, columns, seed=0) for rows, columns in shapes]


def _pairs(*shapes: tuple[int, int, int]) -> list[Pair]:
    """Factors without a 1 in them, which would hide a wrong operator."""
    return [(_shuffled(a, b, seed=1, least=2), _shuffled(b, c, seed=2, least=3)) for a, b, c in shapes]


def _shuffled(rows: int, columns: int, seed: int, least: int = 1) -> Matrix:
    numbers = list(range(least, least + rows * columns))
    random.Random(f"{rows} {columns} {seed}").shuffle(numbers)
    return [numbers[r * columns : (r + 1) * columns] for r in range(rows)]


def _random(rng: random.Random, size: int, limit: int) -> Matrix:
    return [[rng.choice((-1, 1)) * rng.randint(1, limit) for _ in range(size)] for _ in range(size)]


def _cuts(length: int) -> Iterator[list[int]]:
    """The indexes to keep: either half, then all but one of the first few."""
    indexes = list(range(length))
    if length > 3:
        yield from (indexes[: length // 2], indexes[length // 2 :])
    if length > 1:
        yield from (indexes[:k] + indexes[k + 1 :] for k in indexes[:7])


def _take(matrix: Matrix, rows: range | list[int], columns: range | list[int]) -> Matrix:
    return [[matrix[r][c] for c in columns] for r in rows]


def _plainer(matrix: Matrix) -> Iterator[Matrix]:
    """The same shape with smaller numbers: 1, 2, 3 and so on, or fewer digits."""
    width = len(matrix[0])
    candidates = [[[r * width + c + 1 for c in range(width)] for r in range(len(matrix))]]
    for scale in (10**8, 10**3, 10):
        candidates.append([[entry // scale if abs(entry) > 10 * scale else entry for entry in row] for row in matrix])
    return (candidate for candidate in candidates if _bulk(candidate) < _bulk(matrix))


def _bulk(matrix: Matrix) -> int:
    return sum(abs(entry) for row in matrix for entry in row)
