"""Turn whatever an answer returned into plain, bounded data, and back.

A check only ever judges this data, so an object's own `__eq__` has no say in a mark.
"""

import array
import collections
import dataclasses
import datetime
import enum
import json
import math
import numbers
import pathlib
import sys
import types
from collections.abc import ItemsView, Iterator, KeysView
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

from labkit.runner.tables import Table, cells, table_parts

MAX_ITEMS = 200_000
MAX_DEPTH = 60
_MAX_BITS = 12_000  # Python refuses to print much longer integers.
_SMALL = {bool, float, type(None)}
_SLOT = types.MemberDescriptorType


@dataclass(frozen=True, eq=False)
class Opaque:
    """A value that is not plain data. It equals nothing."""

    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Instance:
    """What was an object: its class goes by name, since the student's class is not the author's."""

    kind: str
    attributes: dict[str, Any]
    text: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if (type(self.kind), type(self.attributes), type(self.text)) != (str, dict, str):
            raise ValueError("not an object")  # It may come from the student's process.

    def __getattr__(self, name: str) -> Any:
        """For a judge."""
        if name not in vars(self).get("attributes", ()):
            raise AttributeError(name)
        return self.attributes[name]

    def __hash__(self) -> int:
        return hash((self.kind, frozenset(x for x in self.attributes.values() if isinstance(x, (int, float, str)))))

    def __repr__(self) -> str:
        return self.text or f"{self.kind}({', '.join(f'{name}={x!r}' for name, x in self.attributes.items())})"


class Array(list[Any]):
    """What was a NumPy array."""

    def __repr__(self) -> str:
        return f"array({list(self)!r})"


_NESTING = {list, tuple, Array}
_MAKERS: dict[str, Any] = {
    "tuple": tuple,
    "array": Array,
    "dict": lambda pairs: {_hashable(key): item for key, item in pairs},
    "ordered": collections.OrderedDict,
    "counter": lambda counts: _counted(dict(counts)),
    "set": lambda items: set(map(_hashable, items)),
    "deque": collections.deque,
    "bytes": bytes.fromhex,
    "decimal": lambda text: _bounded(Decimal(str(text))),
    "fraction": lambda parts: Fraction(*map(int, parts)),
    "complex": lambda parts: complex(*parts),
    "instance": lambda parts: Instance(*parts),
    "time": datetime.time.fromisoformat,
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
    within: list[Any] = []  # The objects that are being opened.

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
            if issubclass(kind, collections.OrderedDict):
                return {"ordered": walk(dict(collections.OrderedDict.items(item)), depth)}
            pairs = {"dict": [[walk(k, depth + 1), walk(v, depth + 1)] for k, v in dict.items(item)]}
            return {"counter": pairs} if issubclass(kind, collections.Counter) else pairs
        if issubclass(kind, (set, frozenset, KeysView, ItemsView)):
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
        if issubclass(kind, collections.deque):
            return {"deque": walk(list(item), depth)}
        if (equal := _builtin_equal(item)) is not None:
            return walk(equal, depth + 1)
        if tagged := _tagged(item):
            return tagged
        if any(item is outer for outer in within):  # Such as a node's link back to the one before.
            return {"instance": [kind.__name__[:40], {}, "..."]}
        if not (instance := _as_instance(item)):
            return {"other": f"<{kind.__name__[:40]} object>"}
        within.append(item)
        attributes = walk(instance.attributes, depth)
        within.pop()
        return {"instance": [instance.kind[:40], attributes, instance.text[:200]]}

    try:
        return walk(value, 0)
    except _TooLarge:
        return {"other": "<a value that is huge or contains itself>"}


def is_library(module: object) -> bool:
    """Whether the module of this name is Python's or an installed one, rather than a student's or a lab's."""
    top = str(module).partition(".")[0]
    if top in ("__main__", "None"):
        return False
    file = str(getattr(sys.modules.get(top), "__file__", ""))
    return top in sys.stdlib_module_names or top == "labkit" or ("-packages" in file and top != "gridlab")


def _builtin_equal(item: Any) -> Any:
    """The list, dict, text or number that the item equals, if there is one."""
    if isinstance(item, (collections.UserList, collections.UserString)):
        return item.data
    if isinstance(item, (collections.UserDict, collections.ChainMap, types.MappingProxyType)):
        return dict(item)
    return _exact_number(item)


def _tagged(item: Any) -> dict[str, Any] | None:
    """For the values of the standard library that come back as themselves."""
    for kind in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(item, kind):
            return {kind.__name__: item.isoformat()}
    if isinstance(item, datetime.timedelta):
        return {"timedelta": [item.days, item.seconds, item.microseconds]}
    if isinstance(item, (bytes, bytearray)) and len(item) < MAX_ITEMS:
        return {"bytes": item.hex()}
    if isinstance(item, Decimal):
        return {"decimal": str(item)}
    if isinstance(item, complex):
        return {"complex": [item.real, item.imag]}
    if isinstance(item, numbers.Rational):
        parts = [int(item.numerator), int(item.denominator)]
        return {"fraction": parts} if max(map(int.bit_length, parts)) <= _MAX_BITS else None
    return None


def _as_instance(item: Any) -> Instance | None:
    """None if the item holds nothing to compare, as a generator or a function does."""
    kind = type(item)
    if isinstance(item, Instance):
        return item
    if isinstance(item, enum.Enum):
        return Instance(kind.__name__, {"name": item.name}, f"{kind.__name__}.{item.name}")
    if isinstance(item, pathlib.PurePath):
        return Instance("Path", {"path": item.as_posix()}, f"Path({item.as_posix()!r})")
    if isinstance(item, (range, array.array)):
        return Instance(kind.__name__, {"items": list(item[: MAX_ITEMS + 1])}, repr(item[: MAX_ITEMS + 1]))
    if isinstance(item, type):
        return Instance("class", {"name": item.__name__}, item.__name__)
    if dataclasses.is_dataclass(item) and not kind.__module__.startswith("labkit."):
        names = [part.name for part in dataclasses.fields(item) if part.compare]
    elif kind is types.SimpleNamespace or kind.__name__ == "UUID" or not is_library(kind.__module__):
        slots = [name for base in kind.__mro__ for name, x in vars(base).items() if isinstance(x, _SLOT)]
        names = [*getattr(item, "__dict__", ()), *(name for name in slots if not name.endswith("__"))]
    else:
        return None
    attributes = {}
    for name in names:
        with suppress(AttributeError):  # Whether an attribute is private is the student's choice.
            attributes[name.rpartition("__")[2].lstrip("_") or name] = object.__getattribute__(item, name)
    return Instance(kind.__name__, attributes) if attributes else None


def _counted(counts: dict[Any, Any]) -> dict[Any, Any]:
    """Two Counters are equal whatever they count 0 times."""
    return collections.Counter(counts) if all(type(n) in (int, float) for n in counts.values()) else counts


def _hashable(key: Any) -> Any:
    if isinstance(key, (set, tuple)):
        return frozenset(key) if isinstance(key, set) else tuple(map(_hashable, key))
    return key


def _bounded(number: Decimal) -> Decimal | float:
    """Arithmetic with a huge exponent could take a judge hours."""
    if number.is_nan():
        return math.nan
    return number if number.is_finite() and abs(number.adjusted()) < _MAX_BITS else float(number)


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
    except (TypeError, ArithmeticError):  # A key that was hashable only in the student's own form.
        return Opaque(f"<{tag} object>")


DECODER = json.JSONDecoder(object_hook=untag)


def leaves(value: Any) -> Iterator[Any]:
    """Everything in plain data but its containers."""
    if isinstance(value, Table):
        value = [value.columns, value.index, value.rows]
    elif isinstance(value, dict):
        value = list(value.items())
    elif isinstance(value, Instance):
        yield value
        value = list(value.attributes.values())
    if isinstance(value, (list, tuple, set, frozenset, collections.deque)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def holds(value: Any, kind: type) -> bool:
    return any(isinstance(item, kind) for item in leaves(value))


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
