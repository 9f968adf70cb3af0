from collections import Counter
from contextlib import suppress
from itertools import product

import pytest

from gridlab.reference.tic_tac_toe import winner


def board(squares):
    return [list(squares[start : start + 3]) for start in (0, 3, 6)]


def positions(first, second):
    """Every position of every game, with its result, found by playing."""
    results = {}
    latest = {" " * 9}
    for mark in (first, second) * 5:
        results |= {squares: winner(board(squares)) for squares in latest}
        latest = {s[:i] + mark + s[i + 1 :] for s in latest if results[s] == "?" for i in range(9) if s[i] == " "}
    return results


@pytest.mark.parametrize(("squares", "result"), [("O XOX X  ", "X"), ("O XO  X  ", "?"), ("XOXXOOOXX", "?")])
def test_the_examples_have_their_results(squares, result):
    assert winner(board(squares)) == result


def test_games_that_x_starts_have_the_known_numbers_of_positions_and_wins():
    assert Counter(positions("X", "O").values()) == {"X": 626, "O": 316, "?": 5478 - 626 - 316}


def test_exactly_the_boards_of_real_games_are_accepted():
    accepted = {}
    for squares in map("".join, product("XO ", repeat=9)):
        with suppress(ValueError):
            accepted[squares] = winner(board(squares))
    assert accepted == positions("X", "O") | positions("O", "X")


@pytest.mark.parametrize(
    ("malformed", "complaint"),
    [
        ([["X", "O"], [" ", " "]], "3×3, not 2×2"),
        (board("x        "), "holds 'x'"),
        (["X  ", "   ", "   "], "list of lists"),
        (board("XX       "), "take turns"),
        (board("XXXOOO   "), "after a win"),
        (board("XXXOO OO "), "after a win"),
    ],
)
def test_a_malformed_board_is_refused(malformed, complaint):
    with pytest.raises(ValueError, match=complaint):
        winner(malformed)
