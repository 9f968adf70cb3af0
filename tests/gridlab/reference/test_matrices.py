import copy
import random

import numpy as np
import pytest
import sympy
from sympy.polys.matrices import DomainMatrix

from gridlab.reference import matrices


def drawn(rng, rows, columns, limit=9):
    return [[rng.randint(-limit, limit) for _ in range(columns)] for _ in range(rows)]


def test_transposes_products_and_minors_agree_with_numpy():
    rng = random.Random(0)
    for _ in range(100):
        r, n, c = (rng.randint(1, 6) for _ in range(3))
        left, right = drawn(rng, r, n, 10**20), drawn(rng, n, c)
        array = np.array(left, dtype=object)
        assert matrices.transpose(left) == array.T.tolist()
        assert matrices.product(left, right) == (array @ np.array(right, dtype=object)).tolist()
        if r > 1 and n > 1:
            i, j = rng.randrange(r), rng.randrange(n)
            assert matrices.minor(left, i, j) == np.delete(np.delete(array, i, 0), j, 1).tolist()


@pytest.mark.parametrize("limit", [1, 9, 10**30])  # Entries of -1, 0 and 1 force row swaps and singular matrices.
def test_determinants_agree_with_sympy(limit):
    rng = random.Random(limit)
    for size in [*range(1, 8)] * 12:
        matrix = drawn(rng, size, size, limit)
        assert matrices.determinant(matrix) == DomainMatrix.from_list(matrix, sympy.ZZ).det()


def test_a_60_by_60_determinant_is_exact():
    matrix = drawn(random.Random(0), 60, 60, 1000)
    assert matrices.determinant(matrix) == DomainMatrix.from_list(matrix, sympy.ZZ).det()


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [([[6, 1, 1], [4, -2, 5], [2, 8, 7]], -306), (np.arange(1, 17).reshape(4, 4).tolist(), 0)],
)
def test_the_determinants_of_the_lab_sheet(matrix, expected):
    assert matrices.determinant(matrix) == expected


def test_arguments_are_left_unchanged():
    matrix = [[0, 2, 3], [4, 5, 6], [7, 8, 10]]
    before = copy.deepcopy(matrix)
    matrices.determinant(matrix)
    for result in (matrices.transpose(matrix), matrices.product(matrix, matrix), matrices.minor(matrix, 0, 2)):
        for row in result:
            row.clear()
    assert matrix == before


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (matrices.transpose, ([],), "at least one row"),
        (matrices.transpose, ([[1, 2], [3]],), "row 1 of the matrix has 1"),
        (matrices.product, ([[1, 2]], [[1, 2]]), "needs 2 rows, not 1"),
        (matrices.product, ([[1]], [[0.5]]), "right matrix holds 0.5"),
        (matrices.minor, ([[1, 2]], 0, 0), "at least 2 rows"),
        (matrices.minor, ([[1, 2], [3, 4]], -1, 0), "the row must be at least 0"),
        (matrices.minor, ([[1, 2], [3, 4]], 0, 2), "the column must be at most 1"),
        (matrices.minor, ([[1, 2], [3, 4]], "0", 0), "whole number"),
        (matrices.determinant, ([[1, 2]],), "square"),
    ],
)
def test_malformed_arguments_are_refused(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
