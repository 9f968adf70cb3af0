"""Whether two pieces of plain data are the same, with NaN equal to NaN and floats equal within a tolerance."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from labkit.runner.tables import Table

_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_FLOAT = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")


def same(value: Any, expected: Any, tolerance: float = 0) -> bool:
    """The tolerance is relative or absolute, whichever allows more. Two whole numbers must be equal."""
    if value == expected:
        return True
    if type(value) is float or type(expected) is float:
        return _close(value, expected, tolerance)
    if isinstance(expected, (list, tuple)):
        alike = isinstance(value, tuple if isinstance(expected, tuple) else list) and len(value) == len(expected)
        return alike and all(same(a, b, tolerance) for a, b in zip(value, expected))
    if isinstance(expected, Table) and isinstance(value, Table):
        return same(
            [value.columns, value.index, value.rows], [expected.columns, expected.index, expected.rows], tolerance
        )
    if isinstance(expected, dict) and isinstance(value, dict):
        if value.keys() == expected.keys():
            return all(same(value[key], item, tolerance) for key, item in expected.items())
        return _has_float_keys(expected) and same_in_any_order(value.items(), expected.items(), tolerance)
    if isinstance(expected, set) and isinstance(value, set):
        return _has_float_keys(expected) and same_in_any_order(value, expected, tolerance)
    return False


def same_in_any_order(
    values: Iterable[Any], expected: Iterable[Any], tolerance: float, alike: Callable[[Any, Any, float], bool] = same
) -> bool:
    # Once both are sorted, the partner is nearly always the first to be tried.
    left, wanted = sorted(values, key=rounded, reverse=True), sorted(expected, key=rounded)
    if len(left) != len(wanted):
        return False
    for item in wanted:
        partner = next((n for n in reversed(range(len(left))) if alike(left[n], item, tolerance)), None)
        if partner is None:
            return False
        del left[partner]
    return True


def same_text(text: str, expected: str, tolerance: float) -> bool:
    """For what a program printed: the words are the same, and the numbers are within the tolerance."""

    def parts(whole: str) -> list[Any]:
        return [_number(part) if n % 2 else part for n, part in enumerate(_NUMBER.split(whole))]

    return same(parts(text), parts(expected), tolerance)


def rounded(value: Any) -> str:
    """The value's text with floats cut short, so that two ways to one result read alike."""
    return _FLOAT.sub(lambda found: f"{round(float(found[0]), 9) + 0.0:.6g}", repr(value))


def _number(text: str) -> int | float:
    return int(text) if len(text) < 300 and text.lstrip("-").isdigit() else float(text)


def _has_float_keys(keys: Iterable[Any]) -> bool:
    return any(type(key) is float or (type(key) is tuple and _has_float_keys(key)) for key in keys)


def _close(a: Any, b: Any, tolerance: float) -> bool:
    if type(a) not in (int, float) or type(b) not in (int, float):
        return False
    if a != a or b != b:
        return bool(a != a and b != b)
    try:
        return tolerance > 0 and math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance)
    except OverflowError:
        return False
