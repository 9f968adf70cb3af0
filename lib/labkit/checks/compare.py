"""Whether two pieces of plain data are the same: as `==` says, but NaN equals NaN and floats have a tolerance."""

import cmath
import re
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from labkit.runner.tables import Table
from labkit.runner.values import Array, Instance, Opaque

_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_FLOAT = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")
_INEXACT = {float, complex, Decimal, Fraction}
_CONTAINERS = {list, tuple, Array, dict}


@dataclass(frozen=True)
class Tolerance:
    """Two numbers are close if they are within either. It `is_spelt_out` if the author said which is meant."""

    relative: float = 0
    absolute: float = 0
    is_spelt_out: bool = False

    def __bool__(self) -> bool:
        return bool(self.relative or self.absolute)


EXACT = Tolerance()


def same(value: Any, expected: Any, tolerance: Tolerance = EXACT) -> bool:
    """Two whole numbers must be equal. What cannot be compared is never the same."""
    return _same(value, expected, tolerance, False)


def may_be_same(value: Any, expected: Any, tolerance: Tolerance) -> bool:
    """Whether they are the same, but for objects that cannot be compared."""
    return _same(value, expected, tolerance, True)


def other_container(value: Any, expected: Any) -> tuple[type, type] | None:
    """For two values with the same items: the first type that `==` would refuse, and the one expected there."""
    if isinstance(expected, dict) and isinstance(value, dict):
        pairs: Iterable[tuple[Any, Any]] = [(value[key], item) for key, item in expected.items() if key in value]
    elif type(expected) in (list, tuple) and isinstance(value, (list, tuple)):
        if type(value) is not type(expected):
            return type(value), type(expected)
        pairs = () if _CONTAINERS.isdisjoint(map(type, value)) else zip(value, expected)
    else:
        return None
    return next(filter(None, (other_container(*pair) for pair in pairs)), None)


def same_in_any_order(
    values: Iterable[Any],
    expected: Iterable[Any],
    tolerance: Tolerance,
    alike: Callable[[Any, Any, Tolerance], bool] = same,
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


def same_text(text: str, expected: str, tolerance: Tolerance) -> bool:
    """For what a program printed: the words are the same, and the numbers are within the tolerance."""
    return same(words_and_numbers(text), words_and_numbers(expected), tolerance)


def words_and_numbers(text: str) -> list[Any]:
    return [_number(part) if n % 2 else part for n, part in enumerate(_NUMBER.split(text))]


def rounded(value: Any) -> str:
    """The value's text with floats cut short, so that two ways to one result read alike."""
    return _FLOAT.sub(lambda found: f"{round(float(found[0]), 9) + 0.0:.6g}", repr(value))


def _same(value: Any, expected: Any, tolerance: Tolerance, if_unsure: bool) -> bool:
    if value == expected:
        return True
    if type(value) in _INEXACT or type(expected) in _INEXACT:
        return _close(value, expected, tolerance)
    alike = may_be_same if if_unsure else same
    for kind in (list, tuple, deque):
        if isinstance(expected, kind) and isinstance(value, kind):
            return len(value) == len(expected) and all(alike(a, b, tolerance) for a, b in zip(value, expected))
    if isinstance(expected, Table) and isinstance(value, Table):
        return alike(
            [value.columns, value.index, value.rows], [expected.columns, expected.index, expected.rows], tolerance
        )
    if isinstance(expected, OrderedDict) and isinstance(value, OrderedDict):
        return alike([*value.items()], [*expected.items()], tolerance)
    if isinstance(expected, dict) and isinstance(value, dict):
        if value.keys() == expected.keys():
            return all(alike(value[key], item, tolerance) for key, item in expected.items())
        return _has_loose_keys(expected) and same_in_any_order(value.items(), expected.items(), tolerance, alike)
    if isinstance(expected, (set, frozenset)) and isinstance(value, (set, frozenset)):
        return _has_loose_keys(expected) and same_in_any_order(value, expected, tolerance, alike)
    if isinstance(expected, Instance) and isinstance(value, Instance):
        return _same_object(value, expected, tolerance, if_unsure)
    return if_unsure and isinstance(expected, Instance) and isinstance(value, Opaque)


def _same_object(value: Instance, expected: Instance, tolerance: Tolerance, if_unsure: bool) -> bool:
    """Attributes are paired by name, and those that are left in the order in which they were set."""
    has, wants = value.attributes, expected.attributes
    shared = [name for name in wants if name in has]
    if value.kind != expected.kind or not all(_same(has[n], wants[n], tolerance, if_unsure) for n in shared):
        return False
    spare, lacking = ([item for name, item in held.items() if name not in shared] for held in (has, wants))
    return not lacking or if_unsure or same(spare, lacking, tolerance)


def _number(text: str) -> int | float:
    return int(text) if len(text) < 300 and text.lstrip("-").isdigit() else float(text)


def _has_loose_keys(keys: Iterable[Any]) -> bool:
    """Whether some key may be the same as one that has another hash."""
    return any(
        type(key) in (*_INEXACT, Instance) or (type(key) in (tuple, frozenset) and _has_loose_keys(key)) for key in keys
    )


def _close(a: Any, b: Any, tolerance: Tolerance) -> bool:
    if not {type(a), type(b)} <= {int, *_INEXACT}:
        return False
    if a != a or b != b:
        return bool(a != a and b != b)
    try:
        return bool(tolerance) and cmath.isclose(a, b, rel_tol=tolerance.relative, abs_tol=tolerance.absolute)
    except OverflowError:
        return False
