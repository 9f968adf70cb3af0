"""Of many inputs, choose two small sets that each have many features: one for marks, and one for practice."""

import heapq
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from gridlab.authoring.inputs.features import Feature
from labkit.checks.cases import Case

_WEIGHTS = {"mutant": 20, "branch": 20, "gives": 20, "path": 3}
_FEW_RESULTS = 12
_RARE = 20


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
