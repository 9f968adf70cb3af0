"""Turn whatever an answer returned into plain, bounded data, and back.

A check only ever judges this data, so an object's own `__eq__` has no say in a mark.
"""

import datetime
import json
import math
import numbers
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from labkit.runner.tables import Table, cells, table_parts

MAX_ITEMS = 200_000
MAX_DEPTH = 60
_MAX_BITS = 12_000  # Python refuses to print much longer integers.
_SMALL = {bool, float, type(None)}


@dataclass(frozen=True, eq=False)
class Opaque:
    """A value that is not plain data. It equals nothing."""

    text: str

    def __repr__(self) -> str:
        return self.text


class Array(list[Any]):
    """What was a NumPy array."""

    def __repr__(self) -> str:
        return f"array({list(self)!r})"


_NESTING = {list, tuple, Array}
_MAKERS: dict[str, Any] = {
    "tuple": tuple,
    "array": Array,
    "dict": dict,
    "set": set,
    "table": lambda parts: Table(*parts),
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "timedelta": lambda parts: datetime.timedelta(*parts),
}


class _TooLarge(Exception):
    pass


def encode(value: object) -> Any:
    """The value as JSON data. Lists, text and numbers stand for themselves; other kinds are tagged."""
    if type(value) in _SMALL or (type(value) is int and -_MAX_BITS < value < _MAX_BITS):
        return value
    if type(value) is str and len(value) < MAX_ITEMS:
        return value
    room = MAX_ITEMS

    def walk(item: Any, depth: int) -> Any:
        nonlocal room
        kind = type(item)
        room -= 1 + (len(item) // 10 if kind is str else 0)
        if room < 0 or depth > MAX_DEPTH:
            raise _TooLarge
        if kind is str or kind in _SMALL:
            return item
        if kind is int:
            if item.bit_length() > _MAX_BITS:
                raise _TooLarge
            return item
        if issubclass(kind, list):
            room -= list.__len__(item)
            if room < 0:
                raise _TooLarge
            # Most of what answers return is small numbers and short texts, which need no call of their own.
            return [
                x if (type(x) is int and -1000 < x < 1000) or (type(x) is str and len(x) < 10) else walk(x, depth + 1)
                for x in list.__iter__(item)
            ]
        if issubclass(kind, tuple):
            return {"tuple": [walk(x, depth + 1) for x in tuple.__iter__(item)]}
        if issubclass(kind, dict):
            return {"dict": [[walk(k, depth + 1), walk(v, depth + 1)] for k, v in dict.items(item)]}
        if kind in (set, frozenset):
            return {"set": sorted((walk(x, depth + 1) for x in item), key=repr)}
        if issubclass(kind, str):
            return walk(str.__str__(item), depth + 1)
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(kind, (numpy.ndarray, numpy.generic)):
            if item.size > room:
                raise _TooLarge
            if item.dtype.kind in "Mm":  # In nanoseconds, a time would come out as a bare number.
                item = item.astype(f"{item.dtype.kind}8[us]")
            listed = walk(item.tolist(), depth + 1)
            return {"array": listed} if item.ndim else listed
        if pandas := sys.modules.get("pandas"):
            if item is pandas.NA or item is pandas.NaT:
                return math.nan
            if issubclass(kind, (pandas.DataFrame, pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)):
                if item.size + len(item) > room:
                    raise _TooLarge
                if issubclass(kind, (pandas.DataFrame, pandas.Series)):
                    return {"table": walk(table_parts(item), depth + 1)}
                return {"array": walk(cells(item), depth + 1)}
        if issubclass(kind, datetime.datetime):
            return {"datetime": datetime.datetime.isoformat(item)}
        if issubclass(kind, datetime.date):
            return {"date": datetime.date.isoformat(item)}
        if issubclass(kind, datetime.timedelta):
            return {"timedelta": [item.days, item.seconds, item.microseconds]}
        number = _exact_number(item)
        return {"other": f"<{kind.__name__[:40]} object>"} if number is None else walk(number, depth + 1)

    try:
        return walk(value, 0)
    except _TooLarge:
        return {"other": "<a value that is huge or contains itself>"}


def _exact_number(item: Any) -> int | float | None:
    """The int or float that a Fraction, a Decimal or the like equals exactly."""
    if not isinstance(item, numbers.Number):
        return None
    number: Any = item
    try:
        if isinstance(item, complex):
            return None if item.imag else float(item.real)
        ratio = (item.numerator, item.denominator) if isinstance(item, numbers.Rational) else number.as_integer_ratio()
        top, bottom = map(int, ratio)
        if bottom == 1:
            return top
        return top / bottom if (top / bottom).as_integer_ratio() == (top, bottom) else None
    except Exception:
        return None


def plain(value: object) -> Any:
    """The value as a check would see it."""
    encoded = encode(value)
    return DECODER.decode(json.dumps(encoded)) if isinstance(encoded, (list, dict)) else encoded


def untag(data: dict[str, Any]) -> Any:
    """For `json.loads` as its `object_hook`: turns what `encode` tagged back into a value."""
    tag = next(iter(data), "")
    if tag == "other":
        return Opaque(str(data[tag]))
    make = _MAKERS.get(tag)
    try:
        return make(data[tag]) if make else data
    except (TypeError, OverflowError):  # A key that was hashable only in the student's own form.
        return Opaque(f"<{tag} object>")


DECODER = json.JSONDecoder(object_hook=untag)


def leaves(value: Any) -> Iterator[Any]:
    """Everything in plain data that holds nothing further."""
    if isinstance(value, Table):
        value = [value.columns, value.index, value.rows]
    elif isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, (list, tuple, set)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def as_lists(value: Any) -> Any:
    """The value with lists in place of its tuples and arrays."""
    if not isinstance(value, (list, tuple)):
        return value
    return list(value) if _NESTING.isdisjoint(map(type, value)) else [as_lists(x) for x in value]


def stand_in_for_list(value: Any) -> str:
    """'tuple' or 'NumPy array' if the value holds one, else ''."""
    if isinstance(value, (tuple, Array)):
        return "tuple" if isinstance(value, tuple) else "NumPy array"
    if isinstance(value, list) and not _NESTING.isdisjoint(map(type, value)):
        return next(filter(None, map(stand_in_for_list, value)), "")
    return ""
