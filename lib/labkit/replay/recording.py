"""A recording as plain, bounded data. Making a value into that runs none of the student's code."""

import sys
from collections import deque
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

MAX_STEPS = 300
_MAX_ROWS, _MAX_COLUMNS = 20, 32
_MAX_CELL = 14
_MAX_DEPTH = 5
_BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", deque: ("deque([", "])")}
_OWN_REPR = {"fractions", "decimal", "datetime"}
_SMALL = {bool, float, complex, range, type(None)}


class Value(NamedTuple):
    """A value as text or, if it has `rows`, as cells. A `flat` list is one row."""

    text: str
    rows: tuple[tuple[str, ...], ...] = ()
    flat: bool = False


class Step(NamedTuple):
    """One moment of the run."""

    number: int  # From 1. Numbers jump where steps are left out.
    call: int  # The same for all steps of one call.
    line: int
    first_line: int  # That of `code`.
    says: str
    code: Value
    stack: Value  # A call on each line, the outermost first.
    printed: Value
    variables: tuple[tuple[str, Value], ...]


class Recording(NamedTuple):
    """`ending` says why the run ended, unless it just came to its end."""

    steps: list[Step]
    ending: str

    def halved(self) -> "Recording":
        """With the middle half of the steps left out."""
        end = len(self.steps) // 6
        return Recording(self.steps[: len(self.steps) // 2 - end] + self.steps[len(self.steps) - end :], self.ending)


def pack(recording: Recording) -> list[Any]:
    """JSON data in which each value stands once, since few change from one step to the next."""
    places: dict[Value, int] = {}

    def place(value: Value) -> int:
        return places.setdefault(value, len(places))

    steps = [
        [
            *step[:5],
            place(step.code),
            place(step.stack),
            place(step.printed),
            [(n, place(v)) for n, v in step.variables],
        ]
        for step in recording.steps
    ]
    return [list(places), steps, recording.ending]


def unpack(data: Any) -> Recording:
    """What `pack` made. It comes from the student's process, so anything ill-formed gives no steps."""
    try:
        listed, packed, ending = data
        values = [Value(str(text), tuple(tuple(map(str, row)) for row in rows), bool(f)) for text, rows, f in listed]
        steps = []
        for number, call, line, first_line, says, code, stack, printed, named in packed[:MAX_STEPS]:
            variables = tuple((str(name), values[place]) for name, place in named)
            where = int(number), int(call), int(line), int(first_line)
            steps.append(Step(*where, str(says), values[code], values[stack], values[printed], variables))
        return Recording(steps, str(ending)[:1000])
    except (TypeError, ValueError, LookupError, OverflowError):
        return Recording([], "")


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
