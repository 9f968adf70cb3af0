"""Of many inputs, choose a small set for marks and one for practice, each with many features that set inputs apart."""

import ast
import heapq
import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

from gridlab.lab.inputs.clues import Clues
from gridlab.lab.inputs.steps import subject_of, template_of
from labkit.checks.cases import Case
from labkit.runner.messages import Given
from labkit.runner.steps import Steps
from labkit.runner.tables import Table

_WEIGHTS = {"mutant": 20, "branch": 20, "gives": 20, "path": 3}
_FEW_RESULTS = 12
_RARE = 20

Feature = tuple[Hashable, ...]


@dataclass(eq=False)
class Candidate:
    """Inputs of one `family` are variations on the same one."""

    text: str
    family: str
    case: Case
    reply: str
    features: set[Feature]


def choose(
    candidates: list[Candidate], sizes: tuple[int, int], barred: tuple[Collection[str], Collection[str]]
) -> tuple[list[Candidate], list[Candidate]]:
    """The hidden inputs and those for practice. None is in both, and one that has no like is hidden."""
    _mark_results(candidates)
    _vary_rare_catches(candidates)
    numbers: dict[Any, int] = {}
    features = {c: [numbers.setdefault(own, len(numbers)) for own in c.features] for c in candidates}
    weights = [_WEIGHTS.get(feature[0], 1) for feature in numbers]
    families: Counter[str] = Counter()
    hidden, practice = (_Choice(features, weights, families, texts) for texts in barred)
    first = min(sizes[0] * 3 // 4, math.ceil(len(candidates) * 3 / 5))
    practised = min(sizes[1], len(candidates) * 2 // 5)
    # Both catch what mutants they can, before the hidden set takes every input that catches a rare one.
    mutants = {number for feature, number in numbers.items() if feature[0] == "mutant"}
    hidden.take(first, new_among=mutants)
    practice.take(practised, new_among=mutants)
    hidden.take(first, new_among=range(len(numbers)))
    practice.take(practised)
    hidden.take(sizes[0])
    return hidden.chosen(), practice.chosen()


def _mark_results(candidates: list[Candidate]) -> None:
    """Where there are few results, as for a yes or no, each should come with every other feature."""
    results = {candidate: repr(candidate.case.expected) for candidate in candidates}
    count = len(set(results.values()))
    for candidate, result in results.items():
        if count <= 3:
            candidate.features |= {(result, own) for own in candidate.features}
        if count <= _FEW_RESULTS:
            candidate.features.add(("gives", result))


def _vary_rare_catches(candidates: list[Candidate]) -> None:
    """A mutant that is hard to catch has relatives, so the inputs that catch it should differ in other ways."""
    caught = {c: frozenset(own for own in c.features if own[0] == "mutant") for c in candidates}
    counts = Counter(mutant for mutants in caught.values() for mutant in mutants)
    for candidate, mutants in caught.items():
        if rare := frozenset(mutant for mutant in mutants if counts[mutant] <= _RARE):
            candidate.features |= {(rare, own) for own in candidate.features}


class _Choice:
    """A set that grows by the input that adds most for its length. It takes its inputs out of `left`."""

    def __init__(
        self, left: dict[Candidate, list[int]], weights: list[int], families: Counter[str], barred: Collection[str]
    ) -> None:
        self._left, self._weights, self._families, self._barred = left, weights, families, barred
        self._taken: list[Candidate] = []
        self._counts = [0] * len(weights)
        self._worths = [1000 * weight for weight in weights]  # Whole numbers add up alike in any order.
        self._results: Counter[str] = Counter()

    def take(self, size: int, new_among: Collection[int] | None = None) -> None:
        """With `new_among`, only inputs that bring the first of one of those features."""
        # A gain only ever falls, so only the best of the old ones must be worked out anew.
        queue = [(-self._gain(c), place, c) for place, c in enumerate(self._left) if c.text not in self._barred]
        heapq.heapify(queue)
        while queue and len(self._taken) < size:
            _, place, candidate = heapq.heappop(queue)
            if new_among is not None and all(self._counts[own] for own in self._left[candidate] if own in new_among):
                continue
            if queue and (gain := self._gain(candidate)) < -queue[0][0]:
                heapq.heappush(queue, (-gain, place, candidate))
                continue
            self._taken.append(candidate)
            self._results[candidate.reply] += 1
            self._families[candidate.family] += 1
            for feature in self._left.pop(candidate):
                self._counts[feature] += 1
                self._worths[feature] = 1000 * self._weights[feature] // (1 + self._counts[feature]) ** 3

    def chosen(self) -> list[Candidate]:
        return sorted(self._taken, key=lambda candidate: (len(candidate.text), candidate.text))

    def _gain(self, candidate: Candidate) -> float:
        gain = sum(map(self._worths.__getitem__, self._left[candidate]))
        likeness = (1 + self._results[candidate.reply] / 4) * (1 + self._families[candidate.family] / 2)
        return gain / likeness / (1 + len(candidate.text) / 60)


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
