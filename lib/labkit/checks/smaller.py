"""Smaller inputs of any common kind, of which only those that the author allows are given out."""

import math
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

from labkit.runner.messages import Given
from labkit.runner.steps import Steps

_CONSIDERED = 1000
_FEW = 16


@dataclass(frozen=True)
class Smaller:
    """Without `is_legal` only a class's steps are cut, as there the reference says what is legal."""

    is_legal: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Iterator[tuple[Any, ...]]:
        if self.is_legal or [type(argument) for argument in arguments] == [Steps]:
            yield from filter(self.is_allowed, islice(_smaller_arguments(arguments), _CONSIDERED))

    def is_allowed(self, arguments: tuple[Any, ...]) -> bool:
        with suppress(Exception):  # Such as table[0] of a table that has lost its last row.
            return not self.is_legal or bool(self.is_legal(*pickle.loads(pickle.dumps(arguments))))
        return False


def _smaller_arguments(arguments: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """Cuts to one argument, then to all of one length at once, then simpler values."""
    yield from _with_each(arguments, _shorter)
    lengths = [len(a) if isinstance(a, (list, tuple, str)) or _is_pandas(a) or _is_array(a) else 0 for a in arguments]
    for length in {n for n in lengths if n and lengths.count(n) > 1}:
        for kept in _kept(length):
            yield tuple(_only(a, kept) if n == length else a for a, n in zip(arguments, lengths))
    yield from _with_each(arguments, _simpler)


def _with_each(items: Any, change: Callable[[Any], Iterator[Any]]) -> Iterator[Any]:
    for place, item in enumerate(items):
        for changed in change(item):
            yield type(items)([*items[:place], changed, *items[place + 1 :]])


def _kept(length: int) -> Iterator[list[int]]:
    """The places that are left after each cut: halves, quarters and so on down to one."""
    size = max(1, length // 2)
    while size:
        for start in range(0, length, size):
            yield [*range(start), *range(start + size, length)]
        size //= 2


def _only(items: Any, kept: list[int]) -> Any:
    if _is_pandas(items):
        is_numbered = list(items.index) == list(range(len(items)))
        return items.iloc[kept].reset_index(drop=True) if is_numbered else items.iloc[kept]
    if _is_array(items):
        return items[kept]
    return "".join(items[n] for n in kept) if isinstance(items, str) else type(items)(items[n] for n in kept)


def _shorter(value: Any) -> Iterator[Any]:
    if type(value) in (list, tuple, str) or _is_pandas(value) or _is_array(value):
        yield from (_only(value, kept) for kept in _kept(len(value)))
        yield from _narrower(value)
    elif type(value) in (dict, set):
        items = list(value.items()) if type(value) is dict else sorted(value, key=repr)
        yield from (type(value)(_only(items, kept)) for kept in _kept(len(items)))
    elif type(value) is Steps:
        count = len(value.lines)
        # A push can go only together with its pop.
        pairs = combinations(range(count if count <= _FEW else 0), 2)
        cuts = [*_kept(count), *([n for n in range(count) if n not in pair] for pair in pairs)]
        yield from (Steps(*_only(value.lines, kept)) for kept in cuts if kept)
    elif type(value) is Given:
        for name, text in value.files.items():
            lines = text.splitlines(keepends=True)
            for rest in _shorter(lines[1:]):  # The first line may be a header.
                yield replace(value, files={**value.files, name: "".join([lines[0], *rest])})
        for name, variable in value.variables.items():
            yield from (replace(value, variables={**value.variables, name: less}) for less in _shorter(variable))


def _narrower(table: Any) -> Iterator[Any]:
    """A grid with fewer columns, or with a row and a column less, which keeps a square one square."""
    if _is_array(table) and table.ndim == 2:
        height, width = table.shape
        yield from (table[:, kept] for kept in _kept(width))
        yield from (table[kept][:, kept] for kept in _kept(width) if height == width)
    elif type(table) is list and table and all(type(row) is list and len(row) == len(table[0]) for row in table):
        width = len(table[0])
        yield from ([_only(row, kept) for row in table] for kept in _kept(width))
        yield from ([_only(table[r], kept) for r in kept] for kept in _kept(width) if len(table) == width)


def _simpler(value: Any) -> Iterator[Any]:
    if type(value) is int:
        half, step = (abs(value) // 2, 1) if value > 0 else (-(abs(value) // 2), -1)
        yield from (n for n in dict.fromkeys([0, step, half, value - step]) if abs(n) < abs(value))
    elif type(value) is float and math.isfinite(value):
        yield from (x for x in (0.0, float(math.trunc(value)), round(value, 1)) if len(repr(x)) < len(repr(value)))
    elif type(value) in (list, tuple):
        # Rows of one length stay so, and a tuple in a list is a record with fixed fields.
        is_grid = all(type(row) is list and len(row) == len(value[0]) for row in value)
        if not is_grid and not any(type(item) is tuple for item in value):
            yield from _with_each(value, _shorter)
        yield from _with_each(value, _simpler)
    elif type(value) is dict:
        for key, item in value.items():
            yield from ({**value, key: less} for change in (_shorter, _simpler) for less in change(item))


def _is_pandas(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (pandas.DataFrame, pandas.Series))


def _is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray) and value.ndim > 0
