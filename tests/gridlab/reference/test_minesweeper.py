import random

import numpy as np
import pytest
from scipy import ndimage

from gridlab.reference.minesweeper import count_mines


def test_the_lab_example_is_counted_and_left_unchanged():
    board = [[0, 1, 0, 0], [0, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0]]
    assert count_mines(board) == [[1, 9, 2, 1], [2, 3, 9, 2], [3, 9, 4, 9], [9, 9, 3, 1]]
    assert board == [[0, 1, 0, 0], [0, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0]]


def test_counts_agree_with_a_scipy_convolution():
    rng = random.Random(1)
    for _ in range(200):
        rows, columns, density = rng.randint(1, 7), rng.randint(1, 7), rng.random()
        board = [[int(rng.random() < density) for _ in range(columns)] for _ in range(rows)]
        around = ndimage.convolve(board, np.ones((3, 3), int), mode="constant")
        assert count_mines(board) == np.where(board, 9, around).tolist()


@pytest.mark.parametrize(
    ("board", "complaint"),
    [([[]], "at least one row"), ([[0, 1], [0]], "row 1 of board has 1"), ([[0, 9]], "holds 9"), ("01", "a list")],
)
def test_malformed_boards_are_refused(board, complaint):
    with pytest.raises(ValueError, match=complaint):
        count_mines(board)
