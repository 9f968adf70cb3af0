"""Farey sequences."""

from gridlab.reference import validate


def farey(n: int) -> list[str]:
    """The reduced fractions from 0 to 1 with denominator at most `n`, ascending, as "a/b" strings."""
    validate.whole_number(n, "n", least=1)
    terms = ["0/1"]
    a, b, c, d = 0, 1, 1, n
    while c <= d:
        terms.append(f"{c}/{d}")
        # Each term is the mediant of its neighbours, so two terms fix the next: no sorting and no reducing.
        k = (n + b) // d
        a, b, c, d = c, d, k * c - a, k * d - b
    return terms
