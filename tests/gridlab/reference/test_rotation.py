import random

import numpy as np
import pytest

from gridlab.reference.rotation import rotate_transform


@pytest.mark.parametrize(("num", "turned"), [(1, [[0, 2], [0, 4]]), (-1, [[4, 0], [2, 0]])])
def test_positive_turns_are_clockwise(num, turned):
    assert rotate_transform([[2, 4], [0, 0]], num) == turned


def test_every_number_of_turns_agrees_with_numpy():
    rng = random.Random(1)
    for num in range(-100, 101):
        size = rng.randint(1, 7)
        m = [[rng.randint(-99, 99) for _ in range(size)] for _ in range(size)]
        assert rotate_transform(m, num) == np.rot90(m, -num).tolist()


@pytest.mark.parametrize("num", range(5))
def test_the_result_is_a_new_matrix(num):
    m = [[1, 2], [3, 4]]
    for row in rotate_transform(m, num):
        row.clear()
    assert m == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("m", "num", "complaint"),
    [
        ([[1, 2]], 1, "must be square, not 1 by 2"),
        ([], 1, "at least one row"),
        ([[1, 2], [3]], 1, "row 1 of m has 1"),
        ([[1]], 1.0, "num must be a whole number"),
    ],
)
def test_malformed_arguments_are_refused(m, num, complaint):
    with pytest.raises(ValueError, match=complaint):
        rotate_transform(m, num)
