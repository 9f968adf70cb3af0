"""Boards from real games, for tic_tac_toe.py.

A position is nine characters in reading order. Each trap (an empty line, a full board) is kept to its own group.
"""

import random
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, islice, product

from gridlab.reference.tic_tac_toe import COLUMNS, DIAGONALS, ROWS, winner
from labkit import Given

_Line = tuple[int, ...]
_LINES = ROWS + COLUMNS + DIAGONALS
_OTHER = {"X": "O", "O": "X"}
_SWAP = str.maketrans("XO", "OX")


def expected(given: Given) -> str:
    """What a right program prints."""
    return winner(given.variables["matrix"])


def rows() -> list[Given]:
    """Each row won, and nearly won, by each player."""
    return _won_and_nearly(ROWS)


def columns() -> list[Given]:
    """Each column won, and nearly won, by each player."""
    return _won_and_nearly(COLUMNS)


def diagonals() -> list[Given]:
    """Each diagonal won, and nearly won, by each player."""
    return _won_and_nearly(DIAGONALS)


def empty_lines() -> list[Given]:
    """Three empty squares in line: with no winner, and before or after the line that wins."""
    positions = [" " * 9, "X        ", "    O    "]
    positions += [_find(filter(_unequal, _games("")), dict.fromkeys(line, " ")) for line in _LINES]
    for lines, mark in ((ROWS, "X"), (COLUMNS, "O")):
        for won, empty in product(lines, repeat=2):
            if won != empty:
                mark = _OTHER[mark]
                positions.append(_find(_games(mark), dict.fromkeys(won, mark) | dict.fromkeys(empty, " ")))
    return _givens(positions)


def crowded() -> list[Given]:
    """Draws, wins on the last move, double wins, and every three squares that are not a line held by one player."""
    last_moves = ["XXXOOXXOO", "OXOXXOOXX", "XXXXOOXOO", "XXXOXOOOX", "OOXOXXXOX", "XOXOXOXOX"]
    positions = [*last_moves, "XOXXOOOXX"]
    fullest_first = sorted(_ordinary(""), key=lambda position: position.count(" "))
    positions += islice(filter(_unequal, fullest_first), 5)
    for three in combinations(range(9), 3):
        if three not in _LINES and not any(all(p[i] == "X" for i in three) for p in positions[len(last_moves) :]):
            positions.append(_find(fullest_first, dict.fromkeys(three, "X")))
    return _givens(positions + [position.translate(_SWAP) for position in positions])


def smaller(given: Given) -> Iterator[Given]:
    """The board with two marks or one taken off."""
    position = "".join(map("".join, given.variables["matrix"]))
    marked = [i for i in range(9) if position[i] != " "]
    for gone in (*combinations(marked, 2), *combinations(marked, 1)):
        earlier = "".join(" " if i in gone else position[i] for i in range(9))
        if earlier in _results():
            yield from _givens([earlier])


def _won_and_nearly(lines: Iterable[_Line]) -> list[Given]:
    positions = []
    for line, mark in product(lines, "XO"):
        for own, others in ((3, 2), (3, 3), (4, 4)):  # The winner moved first, second, and second in a long game.
            sized = (p for p in _ordinary(mark) if (p.count(mark), p.count(_OTHER[mark])) == (own, others))
            positions.append(_find(sized, dict.fromkeys(line, mark)))
        for gap, filler in zip(line, " O " if mark == "X" else "X X"):
            # The player who just misses has more marks, so counting marks is no way to guess the winner.
            ahead = (p for p in _ordinary("") if p.count(mark) > p.count(_OTHER[mark]))
            positions.append(_find(ahead, dict.fromkeys(line, mark) | {gap: filler}))
    return _givens(positions)


def _unequal(position: str) -> bool:
    """Undecided positions of this kind keep a count of the marks from passing for a test of the lines."""
    return position.count("X") != position.count("O")


def _find(positions: Iterable[str], squares: dict[int, str]) -> str:
    pattern = re.compile("".join(squares.get(i, ".") for i in range(9)))
    return next(filter(pattern.match, positions))


@cache
def _ordinary(mark: str) -> list[str]:
    """Those of `_games` that have an empty square but no empty line."""
    return [p for p in _games(mark) if " " in p and "   " not in _lines(p)]


@cache
def _games(mark: str) -> list[str]:
    """The positions that this mark has won, or with '' that nobody has, in a fixed random order."""
    positions = sorted(position for position, result in _results().items() if result == mark)
    random.Random(1).shuffle(positions)
    return positions


@cache
def _results() -> dict[str, str]:
    """Every position of a real game, with the winner's mark or ''."""
    results = {" " * 9: ""}
    playing = set(results)
    for mark in "XOXOXOXOX":
        reached = {p[:i] + mark + p[i + 1 :] for p in playing for i in range(9) if p[i] == " "}
        results |= {p: mark if mark * 3 in _lines(p) else "" for p in reached}
        playing = {p for p in reached if not results[p]}
    return results | {p.translate(_SWAP): result.translate(_SWAP) for p, result in results.items()}


def _lines(p: str) -> tuple[str, ...]:
    return p[:3], p[3:6], p[6:], p[::3], p[1::3], p[2::3], p[::4], p[2:7:2]


def _givens(positions: Iterable[str]) -> list[Given]:
    fewest_marks_first = sorted(dict.fromkeys(positions), key=lambda position: -position.count(" "))
    return [Given(variables={"matrix": [list(p[:3]), list(p[3:6]), list(p[6:])]}) for p in fewest_marks_first]
