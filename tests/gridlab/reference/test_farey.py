from fractions import Fraction
from itertools import pairwise

import pytest

from gridlab.reference.farey import farey


def test_the_first_ten_orders_have_the_known_lengths():
    assert [len(farey(n)) for n in range(1, 11)] == [2, 3, 5, 7, 11, 13, 19, 23, 29, 33]


def test_every_order_of_the_lab_agrees_with_sorted_standard_fractions():
    for n in range(1, 31):
        terms = sorted({Fraction(a, b) for b in range(1, n + 1) for a in range(b + 1)})
        assert farey(n) == [f"{term.numerator}/{term.denominator}" for term in terms]


def test_neighbours_in_order_1000_have_determinant_one():
    terms = [tuple(map(int, term.split("/"))) for term in farey(1000)]
    assert len(terms) == 304_193
    assert all(b * c - a * d == 1 for (a, b), (c, d) in pairwise(terms))


@pytest.mark.parametrize(("n", "complaint"), [(0, "at least 1"), (2.0, "whole number"), ("3", "whole number")])
def test_malformed_orders_are_refused(n, complaint):
    with pytest.raises(ValueError, match=complaint):
        farey(n)
