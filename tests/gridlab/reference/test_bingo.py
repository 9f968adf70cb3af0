import pytest

from gridlab.reference import bingo

CARD = [[1, 30, 34, 55, 75], [10, 16, 40, 50, 67], [5, 20, 38, 48, 61], [4, 26, 43, 49, 70], [15, 17, 33, 51, 66]]


@pytest.mark.parametrize(("column", "low", "high"), [(0, 1, 15), (1, 16, 30), (2, 31, 45), (3, 46, 60), (4, 61, 75)])
def test_each_cell_takes_exactly_the_numbers_of_its_column(column, low, high):
    for row in range(5):
        for number in range(-1, 92):
            card = [line[:] for line in CARD]
            card[row][column] = number
            assert bingo.is_valid(card) is (low <= number <= high)


@pytest.mark.parametrize(
    ("card", "complaint"),
    [
        (CARD[:4], "5×5, not 4×5"),
        ([row[:4] for row in CARD], "5×5, not 5×4"),
        ([["1"] * 5] * 5, "whole numbers"),
        (None, "list of lists"),
    ],
)
def test_a_malformed_card_is_refused(card, complaint):
    with pytest.raises(ValueError, match=complaint):
        bingo.is_valid(card)
