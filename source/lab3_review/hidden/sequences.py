"""Judges of a Farey sequence, one for each thing that it must get right, so that one slip costs one group."""

import re
from fractions import Fraction
from functools import cache
from itertools import pairwise

from gridlab.reference.farey import farey

LOW_AND_HIGH_ORDERS = (*range(1, 15), 19, 30)  # The highest holds every fraction of those left out.
SOME_ORDERS = (3, 6, 7, 9, 12)

# "0" and "1" pass here: how the ends are written is left to the comparison with the reference.
_TERM = re.compile(r"[0-9]{1,9}(/[1-9][0-9]{0,8})?")


def complete(result: object, n: int) -> str | None:
    """Strictly between 0 and 1 it holds the right values, and nothing lies outside."""
    terms = _terms(result, n)
    if isinstance(terms, str):
        return terms
    if missing := _inner(n) - {value for _, value in terms}:
        return f"{min(missing)} is missing."
    extra = [text for text, value in terms if value > 1 or value.denominator > n]
    return f"{extra[0]} does not belong to the sequence of order {n}." if extra else None


def reduced(result: object, n: int) -> str | None:
    """Each value is in lowest terms and appears once."""
    terms = _terms(result, n)
    if isinstance(terms, str):
        return terms
    seen = set()
    for text, value in terms:
        if int(text.partition("/")[2] or 1) != value.denominator:
            return f"{text} is not in lowest terms."
        if value in seen:
            return f"{text} appears more than once."
        seen.add(value)
    return None


def ascending(result: object, n: int) -> str | None:
    terms = _terms(result, n)
    if isinstance(terms, str):
        return terms
    for (left, a), (right, b) in pairwise(terms):
        if a > b:
            return f"{left} comes before {right}, but it is the larger of the two."
    return None


def lower_orders(n: int) -> range:
    return range(1, n)


def _terms(result: object, n: int) -> list[tuple[str, Fraction]] | str:
    """Each item with its value, or why the result is not worth judging."""
    if not isinstance(result, list):
        return 'The result should be a list of strings such as "1/2".'
    for item in result:
        if not isinstance(item, str) or not _TERM.fullmatch(item):
            return f'Each item should be a string such as "1/2", but one is {repr(item)[:40]}.'
    terms = [(text, _value(text)) for text in result]
    # A list that is nearly empty is in order and in lowest terms, but deserves nothing for it.
    missing = _inner(n) - {value for _, value in terms}
    return f"{min(missing)} is missing." if 2 * len(missing) > len(_inner(n)) else terms


def _value(text: str) -> Fraction:
    return Fraction(*map(int, text.split("/")))


@cache
def _inner(n: int) -> frozenset[Fraction]:
    return frozenset(map(_value, farey(n)[1:-1]))
