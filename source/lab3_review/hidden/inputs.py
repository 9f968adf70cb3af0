"""Inputs for rotate_transform, count_mines and freq_count, and how to shrink them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from random import Random

from gridlab.reference.nesting import Nested

Grid = list[list[int]]
Turn = tuple[Grid, int]
Search = tuple[Nested, int | str]


def clockwise() -> list[Turn]:
    return _turns(range(2, 5), [1, 2, 3])


def anticlockwise() -> list[Turn]:
    return _turns(range(2, 5), [-1, -2, -3])


def whole_turns() -> list[Turn]:
    return _turns([2, 3], [0, 4, -4, 8, 100, -100])


def many_turns() -> list[Turn]:
    return _turns([2], [sign * num for num in (5, 6, 7, 9, 10, 13, 45, 90, 98, 99) for sign in (1, -1)])


def any_matrix() -> list[Turn]:
    """The smallest and larger sizes, and entries that repeat, are zero, are negative or do not fit in a float."""
    rng = Random(1)
    cases = [([[7]], num) for num in (0, 1, 2, -1)]
    cases += [([[1, 2], [1, 2]], 1), ([[1, 1], [2, 2]], -1), ([[0, 0], [0, 0]], 1), ([[1, 2], [2, 1]], 1)]
    cases += [([[-1, 0], [10, 200]], num) for num in (1, 2, 3)]
    cases += [([[2**53 + 1, 1], [2, 3]], num) for num in (0, 1, 2, 3)]
    cases += [([[1, 1], [2, 3]], 1), ([[1, 2], [1, 3]], 1)]
    for size, num in [(3, 1), (3, 2), (3, -1), (5, 1), (5, 2), (5, 3), (6, 1), (6, -1), (7, -2), (11, 1), (31, 1)]:
        cases.append(([[rng.randint(-3, 12) for _ in range(size)] for _ in range(size)], num))
    return cases


def smaller_turns(m: Grid, num: int) -> Iterator[Turn]:
    for index in range(len(m)) if len(m) > 1 else ():
        yield [row[:index] + row[index + 1 :] for row in m[:index] + m[index + 1 :]], num
    for fewer in range(abs(num) % 4, abs(num), 4):
        yield m, fewer if num > 0 else -fewer


def _turns(sizes: Iterable[int], nums: Iterable[int]) -> list[Turn]:
    """Matrices that count up from 1, so that each entry can be followed to its new place."""
    return [([list(range(r * n + 1, r * n + n + 1)) for r in range(n)], num) for n, num in product(sizes, nums)]


# The first three groups of boards keep their edges free of mines, so that a slip at the edge costs only the last two.


def lone_mines() -> list[Grid]:
    places = [(3, 1, 1), (4, 1, 1), (4, 1, 2), (4, 2, 1), (4, 2, 2), (5, 2, 2), (5, 1, 3), (6, 4, 2)]
    return [_one_mine(size, size, r, c) for size, r, c in places]


def crowded_boards() -> list[Grid]:
    rng = Random(2)
    boards = [[[1, 1], [0, 0]], [[1, 0], [0, 1]], [[1, 1], [1, 1]], [[1, 1, 1], [1, 0, 1], [1, 1, 1]]]
    boards += [[[1, 1, 1], [1, 1, 1], [1, 1, 1]], [[1, 1, 1], [1, 0, 1], [1, 0, 1]]]
    return [_framed(board) for board in boards + [_board(rng, size, size, 0.6) for size in (3, 3, 4, 4)]]


def oblong_boards() -> list[Grid]:
    rng = Random(3)
    boards = [[[0, 1]], [[0], [1]], [[1, 0, 0, 1]], [[1], [0], [0], [1]]]
    return [_framed(board) for board in boards + [_board(rng, r, c, 0.4) for r, c in [(2, 3), (3, 2), (2, 9), (9, 2)]]]


def mined_edges() -> list[Grid]:
    rng = Random(4)
    boards = [_one_mine(size, size, r, c) for size in (2, 3) for r in range(size) for c in range(size)]
    boards += [[[0, 0], [0, 0]], [[1, 1], [1, 1]], [[1, 1, 1], [1, 0, 1], [1, 1, 1]], [[1, 0, 1], [1, 0, 1]]]
    return boards + [_board(rng, r, c, 0.45) for r, c in [(2, 3), (3, 2), (2, 5), (5, 2), (4, 4), (3, 5), (6, 4)]]


def single_lines() -> list[Grid]:
    lines = [[1, 0], [0, 1], [0, 0, 1], [1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0, 1]]
    lines.append([0] * 100 + [1, 0])
    return [[[0]], [[1]], *([line] for line in lines), *([[cell] for cell in line] for line in lines)]


def smaller_boards(board: Grid) -> Iterator[Grid]:
    rows, columns = len(board), len(board[0])
    yield from (board[cut:] for cut in _bold_cuts(rows))
    yield from ([row[cut:] for row in board] for cut in _bold_cuts(columns))
    for r in range(rows) if rows > 1 else ():
        yield board[:r] + board[r + 1 :]
    for c in range(columns) if columns > 1 else ():
        yield [row[:c] + row[c + 1 :] for row in board]
    for r, c in product(range(rows), range(columns)):
        if board[r][c]:
            yield [*board[:r], [*board[r][:c], 0, *board[r][c + 1 :]], *board[r + 1 :]]


def _bold_cuts(length: int) -> list[int]:
    """How much to take off something long at one go, so that shrinking it needs few rounds."""
    return [cut for cut in (32, 16, 8, 4, 2) if length > 12 and cut < length]


def _one_mine(rows: int, columns: int, r: int, c: int) -> Grid:
    return [[int((i, j) == (r, c)) for j in range(columns)] for i in range(rows)]


def _board(rng: Random, rows: int, columns: int, density: float) -> Grid:
    return [[int(rng.random() < density) for _ in range(columns)] for _ in range(rows)]


def _framed(board: Grid) -> Grid:
    width = len(board[0]) + 2
    return [[0] * width, *([0, *row, 0] for row in board), [0] * width]


def chains() -> list[Search]:
    """At most one list on each level, and a match on every level."""
    cases: list[Search] = [([1], 1), ([2, 1, 2], 2), ([1, [1]], 1), ([[3, 3], 3], 3), ([2, [1, 2, 2], 2, 2], 2)]
    cases += [([0, [0, 1, 0]], 0), ([-1, 1, [-1]], -1), ([1000, [1000, 1000]], 1000), ([1, 11, [1, 21, 1]], 1)]
    cases.append(([2**53, 2**53 + 1], 2**53 + 1))
    for depth in (2, 3, 5, 11, 25):
        chain: Nested = [4, 4]
        for level in range(depth):
            chain = [4, chain] if level % 2 else [chain, 5, 4, 4]
        cases.append((chain, 4))
    return cases


def side_by_side() -> list[Search]:
    cases: list[Search] = [([1, [1], [1]], 1), ([[1, 1], 1, [1]], 1), ([2, [2, [2]], [2]], 2), ([2, [2], [2, [2]]], 2)]
    cases += [([3, [3, [3]], [[3, 3], 3]], 3), ([[1], [2], 1, [1, 1], [1]], 1), ([1, [1, [1], [1]], [[1, [1]]]], 1)]
    rng = Random(5)
    return cases + [([1, _nested(rng, depth, [1]), _nested(rng, depth, [1])], 1) for depth in (1, 1, 2, 2, 2, 3)]


def levels_without_a_match() -> list[Search]:
    cases: list[Search] = [
        ([2], 1),
        ([[1]], 1),
        ([1, [2]], 1),
        ([1, [[1]]], 1),
        ([2, [2]], 1),
        ([[[3]], 3, [[[2]]]], 3),
    ]
    deep: Nested = [4]
    for _ in range(101):
        deep = [deep]
    cases.append((deep, 4))
    rng = Random(6)
    return cases + [([_nested(rng, depth, range(5))], rng.randrange(5)) for depth in (1, 2, 2, 3, 3, 3)]


def empty_lists() -> list[Search]:
    cases: list[Search] = [([], 1), ([[]], 1), ([1, []], 1), ([[], 1, 1], 1), ([[[]]], 2), ([[], [1]], 1), ([0, []], 0)]
    return [*cases, ([[2], []], 2), ([1, [1, []]], 1), ([[], [], [[], 3]], 3), ([[1, [[]]], [], 1], 1)]


def strings() -> list[Search]:
    cases: list[Search] = [(["a"], "a"), (["ab", ["ab", "ab"]], "ab"), (["a", "ab", ["aa", "a"]], "a"), ([1, "x"], 1)]
    cases += [([1, "1", ["1", "1", 1]], 1), ([1, 1, "1", ["1"]], "1"), (["a", "A", ["A", "a", "a"]], "a")]
    cases += [(["", ["", "a", ""]], ""), (["[", 1, [1, "]"]], 1), (["a", "ab", ["b", "ab"]], "ab")]
    return [*cases, (["a, b", "a", ["a"]], "a"), (["ox", ["hen", "ox", ["ox", 3]], ["ox"]], "ox")]


def smaller_lists(nested: Nested, element: int | str) -> Iterator[Search]:
    wrapped = [nested]
    while len(wrapped[-1]) == 1 and isinstance(inner := wrapped[-1][0], list):
        wrapped.append(inner)
    yield from ((wrapped[cut], element) for cut in _bold_cuts(len(wrapped)))
    yield from ((item, element) for item in nested if isinstance(item, list))
    yield from ((shorter, element) for shorter in _without_an_item(nested))


def _without_an_item(nested: Nested) -> Iterator[Nested]:
    for index in range(len(nested)):
        yield nested[:index] + nested[index + 1 :]
    for index, item in enumerate(nested):
        for shorter in _without_an_item(item) if isinstance(item, list) else ():
            yield [*nested[:index], shorter, *nested[index + 1 :]]


def _nested(rng: Random, depth: int, values: Sequence[int]) -> Nested:
    """A list with `depth` further levels, each of which holds a value."""
    items: Nested = [rng.choice(values) for _ in range(rng.randint(1, 2))]
    if depth:
        items += [_nested(rng, inner, values) for inner in (depth - 1, rng.randrange(depth))]
    rng.shuffle(items)
    return items
