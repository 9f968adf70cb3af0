import pytest

from gridlab.reference import sudoku

ROWS = "327481659 189365724 654279813 798132546 563947281 241658397 812793465 475816932 936524178"


def grid(rows):
    return [[int(digit) for digit in row] for row in rows.split()]


SOLVED = grid(ROWS)
BROKEN_COLUMNS = grid(ROWS.replace("327", "237"))


def test_the_example_is_solved():
    assert sudoku.is_solved(SOLVED) is True


@pytest.mark.parametrize(
    "broken",
    [
        pytest.param(grid(ROWS.replace("241658397", "141658397")), id="the incorrect example"),
        pytest.param(BROKEN_COLUMNS, id="only columns"),
        pytest.param([list(column) for column in zip(*BROKEN_COLUMNS)], id="only rows"),
        pytest.param(SOLVED[1:] + SOLVED[:1], id="only boxes"),
        pytest.param([[5] * 9] * 9, id="right sums"),
        pytest.param([[n + 1 for n in row] for row in SOLVED], id="nine different numbers"),
    ],
)
def test_each_rule_is_needed(broken):
    assert sudoku.is_solved(broken) is False


@pytest.mark.parametrize(
    ("malformed", "complaint"),
    [
        (SOLVED[:8], "9×9, not 8×9"),
        ([*SOLVED[:8], [1]], "row 8 of grid has 1 entries"),
        ([list(row) for row in ROWS.split()], "whole numbers"),
    ],
)
def test_a_malformed_grid_is_refused(malformed, complaint):
    with pytest.raises(ValueError, match=complaint):
        sudoku.is_solved(malformed)
