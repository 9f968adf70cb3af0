"""A variable's value as short text or cells. It runs none of the student's code, and its work is bounded."""

import sys
from collections import deque
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

from labkit.replay.recording import Value

_MAX_ROWS, _MAX_COLUMNS = 20, 32
_MAX_CELL = 14
_MAX_DEPTH = 5
_BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", deque: ("deque([", "])")}
_OWN_REPR = {"fractions", "decimal", "datetime"}
_SMALL = {bool, float, complex, range, type(None)}


def snapshot(value: Any) -> Value:
    """A list of lists as a grid, a list of short entries as a row, and anything else as text."""
    if _is_numpy(value) and value.size <= _MAX_ROWS * _MAX_COLUMNS:
        value = value.tolist()
    if type(value) is list and value:
        is_table = len(value) <= _MAX_ROWS and all(type(row) is list for row in value)
        rows = value if is_table else [value]
        if all(len(row) <= _MAX_COLUMNS for row in rows):
            cells = tuple(map(_cells, rows))
            if all(max(map(len, row), default=0) <= _MAX_CELL for row in cells):
                return Value("", cells, not is_table)
    return Value(brief(value, 240))


def is_data(value: Any) -> bool:
    """Functions, classes and modules would only be clutter."""
    return not issubclass(type(value), (FunctionType, ModuleType, type, type(len)))


def brief(value: Any, room: int, depth: int = 0) -> str:
    """Like `repr`, in at most `room` characters."""
    text = _text(value, room, depth)
    return text if len(text) <= room else text[: max(0, room - 1)] + "…"


def _cells(row: list[Any]) -> tuple[str, ...]:
    if {*map(type, row)} <= {int, bool} and max(map(abs, row), default=0) < 10**_MAX_CELL:
        return tuple(map(repr, row))  # Most grids are of this kind, and each is looked at on every step.
    return tuple(brief(entry, _MAX_CELL + 1) for entry in row)


def _text(value: Any, room: int, depth: int) -> str:
    kind = type(value)
    if kind is int:
        return repr(value) if value.bit_length() < 4000 else "<a huge number>"
    if kind in (str, bytes):
        return repr(value[:room])
    if kind in _SMALL or kind.__module__ in _OWN_REPR:
        return repr(value)
    if room <= 0 or depth > _MAX_DEPTH:
        return "…"
    if _is_numpy(value):
        return _text(value.tolist(), room, depth + 1) if value.size <= room else f"<array of shape {value.shape}>"
    if issubclass(kind, dict):
        pairs = ((f"{brief(key, room, depth + 1)}: ", entry) for key, entry in dict.items(value))
        return "{" + _joined(pairs, room, depth) + "}"
    for base, brackets in _BRACKETS.items():
        if issubclass(kind, base):
            inside = _joined((("", entry) for entry in base.__iter__(value)), room, depth)
            if base is tuple and tuple.__len__(value) == 1:
                inside += ","
            return "set()" if kind is set and not inside else brackets[0] + inside + brackets[1]
    if kind.__module__ == "__main__" and (attributes := _attributes(value)):
        return f"{kind.__name__}({_joined(((f'{name}=', entry) for name, entry in attributes.items()), room, depth)})"
    return "<file>" if kind.__module__ == "_io" else f"<{kind.__name__}>"


def _joined(entries: Iterable[tuple[str, Any]], room: int, depth: int) -> str:
    parts = []
    for label, entry in entries:
        parts.append(label + brief(entry, room, depth + 1))
        room -= len(parts[-1]) + 2
        if room < -1:
            break
    return ", ".join(parts)


def _attributes(value: Any) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        return {}


def _is_numpy(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and issubclass(type(value), (numpy.ndarray, numpy.generic))
