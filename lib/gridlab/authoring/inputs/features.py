"""What sets one input apart from another. A good set of inputs has many different features between them."""

import ast
import math
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import combinations, pairwise
from typing import Any

from gridlab.lab.inputs.clues import Clues
from gridlab.lab.inputs.steps import subject_of, template_of
from labkit.runner.messages import Given
from labkit.runner.steps import Steps
from labkit.runner.tables import Table

Feature = tuple[Hashable, ...]


def features_of(arguments: tuple[Any, ...], result: Any, clues: Clues) -> set[Feature]:
    parts = [part for argument in arguments for part in _parts(argument)]
    found: set[Feature] = {("result", own) for own in _of_value(_opened(result), Clues())}
    for place, part in enumerate(parts):
        own = list(_of_value(part, clues))
        found |= {(place, feature) for feature in own}
        found |= {(place, "result", feature) for feature in _between(_opened(result), part)}
    for (one, a), (other, b) in combinations(enumerate(parts[:6]), 2):
        found |= {(one, other, feature) for feature in _between(a, b)}
        found |= {(other, one, feature) for feature in _between(b, a)}
    return found


def _parts(argument: Any) -> list[Any]:
    """The values in it that are worth looking at apart."""
    if isinstance(argument, Given):
        typed = [*map(_number_or_text, argument.typed.splitlines())]
        files = [[*map(_number_or_text, text.replace(",", " ").split())] for text in argument.files.values()]
        numbers = [
            x for line in argument.typed.splitlines() for x in map(_number_or_text, line.split()) if type(x) is not str
        ]
        return [numbers, numbers[1:], numbers[:-1], *files, *argument.variables.values(), *typed[:3]]
    if isinstance(argument, Steps):
        calls = [node for line in argument.lines for node in ast.walk(ast.parse(line.strip()))]
        return [argument, [node.value for node in calls if isinstance(node, ast.Constant)]]
    return [_opened(argument)]


def _opened(value: Any) -> Any:
    if isinstance(value, Table):
        return [tuple(row) for row in value.rows]
    if hasattr(value, "columns"):
        return list(zip(*(column.tolist() for _, column in value.items())))
    return value.tolist() if hasattr(value, "tolist") else value


def _number_or_text(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _of_value(value: Any, clues: Clues, depth: int = 0) -> Iterator[Hashable]:
    yield type(value).__name__
    if _is_number(value):
        yield from _of_number(value, clues, depth)
    elif type(value) is bool:
        yield value
    elif type(value) is str:
        yield from _of_text(value, clues, depth)
    elif isinstance(value, Steps):
        templates = [*map(template_of, value.lines)]
        yield from pairwise(templates)
        yield from zip(templates, templates[1:], templates[2:])
        yield from ((template, min(count, 4)) for template, count in Counter(templates).items())
        subjects = [repr(subject_of(line)) for line in value.lines]
        for subject in set(subjects) - {"[]"}:
            own = [template for template, about in zip(templates, subjects) if about == subject]
            yield from (("same subject", *steps) for size in (2, 3) for steps in combinations(own, size))
    elif isinstance(value, dict):
        yield from (("keys", own) for own in _of_list([*value], clues, depth))
        yield from (("values", own) for own in _of_list([*value.values()], clues, depth))
    elif isinstance(value, (list, tuple, set, frozenset)):
        yield from _of_list(sorted(value, key=repr) if isinstance(value, (set, frozenset)) else [*value], clues, depth)


def _of_number(value: Any, clues: Clues, depth: int) -> Iterator[Hashable]:
    size = abs(value)
    yield "sign", (value > 0) - (value < 0), size == int(size), min(len(str(int(size))), 3)
    yield from (("beside", mark, value - mark) for mark in clues.thresholds if value - mark in (-1, 0, 1))
    if not depth:
        yield "small", value if size <= 4 and size == int(size) else size < 1
        if type(value) is int and size < 10**12:
            yield "digits", value % 2, value % 10 == 0, "0" in str(size)[:-1], value < 0
            yield "factors", math.isqrt(size) ** 2 == size, next((n for n in (2, 3, 5, 7) if size % n == 0), 0)
            yield "power", size > 4 and (size.bit_count() == 1 or str(size).strip("0") == "1"), len(str(size))
            yield "multiple of", *(mark for mark in clues.numbers if mark > 1 and value % mark == 0)


def _of_text(text: str, clues: Clues, depth: int) -> Iterator[Hashable]:
    kinds = ["a" if x.islower() else "A" if x.isupper() else "9" if x.isdigit() else x for x in text]
    yield from (("has", kind) for kind in kinds)
    yield "ends", *kinds[:1]
    yield "length", min(len(text), 3)
    if not depth:
        yield from pairwise([*(kind if kind.isalnum() or kind == " " else "." for kind in kinds), ""])
        yield from _of_order([*text])
        yield "cases", len(set(text)) == len(set(text.lower())), text.lower() == text.lower()[::-1]
        yield from (("edge", x) for x in "azAZ09" if x in text)
        for sought in clues.texts:
            own = [x for x in sought if x in text] if len(sought) <= 12 else []
            yield from (("holds", x) for x in own)
            yield "sought", sought, sought == text, min(text.count(sought), 2), text[:1] in own, text[-1:] in own
        if len(words := text.split()) > 1:
            yield from (("words", own) for own in _of_order(words))
            yield from (("word lengths", own) for own in _of_order([*map(len, words)]))


def _of_list(items: list[Any], clues: Clues, depth: int) -> Iterator[Hashable]:
    yield from _of_order(items) if depth < 2 else [min(len(items), 2)]
    if depth < 3:
        yield from {("item", own) for item in items[:12] for own in _of_value(item, clues, depth + 1)}
    if items and all(map(_is_number, items)):
        yield "signs", min(items) < 0, 0 in items, max(items) > 0, sum(items) % len(items) == 0
        yield "parities", *sorted({x % 2 for x in items if type(x) is int})
    elif items and not depth and all(type(x) in (list, tuple, str) for x in items):
        yield from (("lengths", own) for own in _of_order([*map(len, items)]))
        if type(items[0]) is not str:
            yield "size", min(len(items), 4), min(len(items[0]), 4)
            if type(items[0]) is list and len(items) > 2:
                lines = [*items, *zip(*items)]
                yield "lines of one value", *(n for n, line in enumerate(lines) if len({*map(repr, line)}) == 1)
            for place, column in enumerate(zip(*items)):
                yield from ((min(place, 2), own) for own in _of_list([*column], clues, 1))


def _of_order(items: list[Any]) -> Iterator[Hashable]:
    size, texts = len(items), [*map(repr, items)]
    yield "length", size if size < 6 else 6 + size % 2
    if size < 2:
        return
    counts = Counter(texts)
    beside = [a == b for a, b in pairwise(texts)]
    yield "repeats", min(max(counts.values()), 4), any(beside), min(sum(n > 1 for n in counts.values()), 2)
    yield "runs", beside[0], beside[-1], all(beside), texts[0] == texts[-1], texts == texts[::-1]
    with suppress(TypeError):
        ordered = sorted(items)
        yield "order", items == ordered, items == ordered[::-1], min(size, 3)
        for name, extreme in (("least", ordered[0]), ("most", ordered[-1])):
            yield name, items[0] == extreme, items[-1] == extreme, items.count(extreme) > 1, size > 2
            yield name, _is_number(extreme) and (extreme > 0) - (extreme < 0), items[0] == extreme


def _between(a: Any, b: Any) -> Iterator[Hashable]:
    if _is_number(a) and _is_number(b):
        yield "compared", max(-2, min(2, math.ceil(a - b) if a > b else math.floor(a - b))), a < 0, b < 0
        yield "divides", b != 0 and a % b == 0
    elif type(b) in (list, tuple, str, dict, set):
        if type(a) is int:
            yield "against its length", max(-2, min(2, a - len(b))), min(len(b), 2)
        with suppress(TypeError):
            if type(a) is type(b):
                shared = sum(x in b for x in a)
                yield (
                    "alike",
                    a == b,
                    sorted(a) == sorted(b),
                    set(map(repr, a)) == set(map(repr, b)),
                    max(-2, min(2, len(a) - len(b))),
                    shared == 0,
                    shared == len(a),
                )
            if type(a) in (int, float, str) and b:
                items = [*b]
                count = b.count(a) if type(b) is str else items.count(a)
                yield "within", min(count, 2), a == items[0], a == items[-1], min(len(items), 3)
                yield "among", a < min(items), a > max(items), min(count, 1), min(sum(x < a for x in items), 3)
