"""Look for telling inputs: change the examples at random, keep those that are fair, and choose a few of them."""

import heapq
import math
import sys
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import FrameType
from typing import Any, NamedTuple

from gridlab.authoring.inputs.bounded import each_bounded
from gridlab.authoring.inputs.features import Feature, features_of
from gridlab.lab.answer_runner import FILE_PREFIX
from gridlab.lab.inputs.domain import Domain
from gridlab.lab.inputs.file import digest, read_input, written_input
from gridlab.lab.inputs.shapes import Dice
from gridlab.lab.model_answer import SLOWEST, NoResult
from gridlab.lab.mutants import mutants
from labkit.checks.cases import Case
from labkit.runner.messages import Request, read_reply
from labkit.runner.perform import perform
from labkit.runner.timeout import TooSlow
from labkit.runner.values import leaves

_ROUNDS, _TRIES = 4, 8
_LINES = 20_000  # That the model answer may run for an input, unless an example takes more.
_LARGEST_RESULT = 20_000
_LONGEST_TEXT = 600
_MUTANTS = 60
_FEW_RESULTS = 12


class _Effort(NamedTuple):
    """How many inputs are tried, on how many each mutant is, and how many are kept for marks and for practice."""

    tried: int
    for_mutants: int
    hidden: int
    practice: int


_QUICK, _SLOWER, _SLOW = _Effort(1000, 150, 48, 32), _Effort(160, 30, 24, 14), _Effort(32, 0, 6, 3)


@dataclass(eq=False)
class Candidate:
    text: str
    case: Case
    reply: str
    features: set[Feature]


@dataclass(frozen=True)
class Found:
    hidden: list[Candidate]
    practice: list[Candidate]
    left_out_ties: bool


class _Run(NamedTuple):
    reply: str
    jumps: Counter[tuple[str, int, int]]
    seconds: float


class Search:
    """It is seeded, so the same task gives the same inputs."""

    def __init__(self, domain: Domain, unwanted: Collection[str]) -> None:
        """`unwanted` are digests of inputs."""
        self._domain, self._model, self._dice = domain, domain.model, Dice(0)
        self._unwanted = {*unwanted, *(digest(self._text(example)) for example in domain.examples)}
        runs = [run for run in self._runs(domain.examples, sys.maxsize, SLOWEST, False) if run]
        self._lines = max([_LINES, *(2 * run.jumps.total() for run in runs)])
        self._seconds = max([0.0, *(run.seconds for run in runs)])
        self._longest = max([_LONGEST_TEXT, *(min(2 * len(run.reply), 20 * _LONGEST_TEXT) for run in runs)])
        results = [case.expected for case in domain.shown_cases]
        self._largest = max(_LARGEST_RESULT, 2 * _largest_in(results)), _largest_in(domain.examples)
        has_tables = any(hasattr(x, "iloc") for x in leaves(domain.examples)) or "table" in "".join(
            r.reply[:20] for r in runs
        )
        is_slow = domain.shown_cases[0].options.plot or self._seconds > 0.5
        self._effort = _SLOW if is_slow else _SLOWER if has_tables or self._seconds > 0.03 else _QUICK

    def find(self, not_hidden: Collection[str], not_practice: Collection[str]) -> Found:
        """Inputs that have been one of the two never become the other."""
        candidates, left_out_ties = self._explore(), False
        for version in self._domain.ties + self._domain.roundings:
            open_cases = self._differing([version], candidates)[0] or set()
            left_out_ties |= bool(open_cases) and version in self._domain.ties
            candidates = [candidate for place, candidate in enumerate(candidates) if place not in open_cases]
        _mark_results(candidates)
        self._mark_mutants(candidates)
        hidden, practice = _Choice(candidates, not_hidden), _Choice(candidates, not_practice)
        taken: set[Candidate] = set()
        # Marks come first: an input that has no like is hidden. Practice has its turn before a feature is taken twice.
        hidden.take(min(self._effort.hidden * 3 // 4, math.ceil(len(candidates) * 3 / 5)), taken, only_new=True)
        practice.take(min(self._effort.practice, len(candidates) * 2 // 5), taken)
        hidden.take(self._effort.hidden, taken)
        return Found(hidden.chosen(), practice.chosen(), left_out_ties)

    def _explore(self) -> list[Candidate]:
        """Each round starts from the inputs that have shown something new."""
        candidates: list[Candidate] = []
        seeds = [example for example in self._domain.examples if len(self._text(example)) <= _LONGEST_TEXT]
        seen: set[Feature] = set()
        by_path: dict[Feature, tuple[Any, ...]] = {}
        for _ in range(_ROUNDS):
            inputs = dict(self._new_inputs(self._effort.tried // _ROUNDS, seeds, [*by_path.values()]))
            runs = self._runs([*inputs.values()], self._lines, max(0.5, 20 * self._seconds), True)
            for (text, arguments), run in zip(inputs.items(), runs):
                if run and (candidate := self._candidate(text, arguments, run)):
                    candidates.append(candidate)
                    by_path[
                        frozenset(run.jumps),
                        candidate.reply if len(candidate.reply) < 20 and _is_label(candidate) else "",
                    ] = arguments
                    if not candidate.features <= seen:
                        seen |= candidate.features
                        seeds.append(arguments)
        return candidates

    def _new_inputs(self, count: int, seeds: list[Any], rare: list[Any]) -> Iterator[tuple[str, tuple[Any, ...]]]:
        domain, dice, made = self._domain, self._dice, 0
        for _ in range(_TRIES * count):
            # What the examples share is likely to be allowed, even where most other inputs are not.
            shape = domain.assumed if dice.chance(0.3) else domain.shape
            parents = dice.choice([seeds, rare or seeds, seeds[: len(domain.examples)], [], []])
            arguments = dice.choice(parents) if parents else None
            dice.begin([x for x in leaves(arguments) if type(x) in (int, float, str)])
            arguments = shape.draw(dice) if arguments is None else shape.vary(arguments, dice)
            if parents and dice.chance(0.3):
                arguments = shape.vary(arguments, dice)
            if not shape.fits(arguments) or digest(text := self._text(arguments)) in self._unwanted:
                continue
            self._unwanted.add(digest(text))
            if len(text) <= _LONGEST_TEXT:
                yield text, arguments
                if (made := made + 1) == count * (2 if domain.allows and self._effort is _QUICK else 1):
                    return

    def _runs(self, inputs: list[tuple[Any, ...]], lines: int, seconds: float, are_new: bool) -> list[_Run | None]:
        allows = self._domain.allows if are_new else None
        with self._model.namespace() as namespace:

            def run(arguments: tuple[Any, ...]) -> _Run | None:
                if allows and not allows.is_allowed(arguments):
                    return None
                return _traced(self._domain.asking(arguments).request, namespace, lines)

            return each_bounded(run, inputs, seconds)

    def _candidate(self, text: str, arguments: tuple[Any, ...], run: _Run) -> Candidate | None:
        if len(run.reply) > self._longest or run.seconds > max(0.1, 5 * self._seconds):
            return None
        try:
            case = self._domain.settled(self._domain.asking(arguments), read_reply(run.reply))
        except NoResult:
            return None
        # A right answer may count up to its result, as a recursive Fibonacci does, where the model answer is quick.
        if _largest_in(case.expected) > self._largest[0] and _largest_in(arguments) > max(self._largest[1], 12):
            return None
        features = features_of(arguments, case.expected, self._domain.clues)
        features |= {("jump", jump, min(count, 3)) for jump, count in run.jumps.items()}
        features |= {("branch", jump) for jump in run.jumps} | {("path", frozenset(run.jumps))}
        return Candidate(text, case, run.reply, features)

    def _mark_mutants(self, candidates: list[Candidate]) -> None:
        """A mutant that few inputs catch is a feature of those. The rest are caught by any choice."""
        versions = [mutant.source for mutant in mutants(self._model.source)] if self._effort.for_mutants else []
        versions = self._dice.sample(versions, min(len(versions), _MUTANTS))
        order = self._dice.sample(candidates, len(candidates))
        some = self._effort.for_mutants
        for start, end in ((0, some // 6), (some // 6, some), (some, 8 * some)):
            tried, hard = order[start:end], []
            for version, places in zip(versions, self._differing(versions, tried)):
                for place in places or ():
                    tried[place].features.add(("mutant", version))
                if places is not None and sum(("mutant", version) in c.features for c in order[:end]) < 4:
                    hard.append(version)
            versions = hard

    def _differing(self, versions: list[str], candidates: list[Candidate]) -> list[set[int] | None]:
        """For each version of the model answer, the places of the inputs that it fails, or None if it ran away."""
        requests, seconds = [candidate.case.request for candidate in candidates], max(0.04, 10 * self._seconds)

        def failed(version: str) -> set[int] | None:
            lines = self._model.replies(requests, version, seconds)
            if len(lines) < min(len(requests), 3):
                return None
            pairs = enumerate(zip(candidates, lines))
            return {place for place, (c, line) in pairs if line != c.reply and c.case.assess(line).problem}

        return (
            each_bounded(failed, versions, 1 + len(requests) * max(0.002, 3 * self._seconds))
            if requests
            else [set() for _ in versions]
        )

    def _text(self, arguments: tuple[Any, ...]) -> str:
        return written_input(self._model.name, arguments)


def can_be_written(name: str, arguments: tuple[Any, ...]) -> bool:
    with suppress(Exception):
        text = written_input(name, arguments)
        return written_input(name, read_input(name, text)) == text
    return False


def _traced(request: Request, namespace: dict[str, Any], most_lines: int) -> _Run:
    """The reply, and how often the model's code went from each line to each other."""
    jumps: Counter[tuple[str, int, int]] = Counter()
    replies: list[str] = []
    lines = 0

    def entering(frame: FrameType, *_: object) -> Any:
        file, last = frame.f_code.co_filename, 0
        if not file.startswith(FILE_PREFIX) and file != request.target:
            return None

        def stepping(frame: FrameType, event: str, _: object) -> Any:
            nonlocal last, lines
            line = frame.f_lineno if event == "line" else 0
            jumps[frame.f_code.co_name, last, line] += 1
            last, lines = line, lines + 1
            if lines > most_lines:
                raise TooSlow
            return stepping

        return stepping

    start = time.process_time()
    sys.settrace(entering)
    try:
        perform([request], namespace, replies.append)
    finally:
        sys.settrace(None)
    return _Run(replies[0], jumps, time.process_time() - start)


def _largest_in(value: Any) -> int:
    return max((abs(x) for x in leaves(value) if type(x) is int), default=0)


def _is_label(candidate: Candidate) -> bool:
    return type(candidate.case.expected) is bool


def _mark_results(candidates: list[Candidate]) -> None:
    """Where there are few results, as for a yes or no, each should come with every other feature."""
    results = Counter(repr(candidate.case.expected) for candidate in candidates)
    for candidate in candidates:
        result = repr(candidate.case.expected)
        if len(results) <= 3:
            candidate.features |= {(result, own) for own in candidate.features}
        if len(results) <= _FEW_RESULTS:
            candidate.features.add(("gives", result))


class _Choice:
    """A set of inputs that grows by the one that adds most for its size."""

    def __init__(self, candidates: list[Candidate], barred: Collection[str]) -> None:
        self._candidates = [candidate for candidate in candidates if candidate.text not in barred]
        self._taken: list[Candidate] = []
        self._counts: Counter[Feature] = Counter()
        self._results: Counter[str] = Counter()

    def take(self, size: int, taken: set[Candidate], only_new: bool = False) -> None:
        # A gain only ever falls, so the best of the old ones is all that must be worked out anew.
        queue = [(-self._gain(c), place) for place, c in enumerate(self._candidates) if c not in taken]
        heapq.heapify(queue)
        while queue and len(self._taken) < size:
            candidate = self._candidates[place := heapq.heappop(queue)[1]]
            if only_new and all(self._counts[feature] for feature in candidate.features):
                continue
            if queue and (gain := self._gain(candidate)) < -queue[0][0]:
                heapq.heappush(queue, (-gain, place))
                continue
            taken.add(candidate)
            self._taken.append(candidate)
            self._counts.update(candidate.features)
            self._results[candidate.reply] += 1

    def chosen(self) -> list[Candidate]:
        return sorted(self._taken, key=lambda candidate: (len(candidate.text), candidate.text))

    def _gain(self, candidate: Candidate) -> float:
        gain = math.fsum(_weight(own) / (1 + self._counts[own]) ** 3 for own in candidate.features)
        return gain / (1 + len(candidate.text) / 60) / (1 + self._results[candidate.reply] / 4)


def _weight(feature: Any) -> float:
    return {"mutant": 20, "branch": 20, "gives": 20, "path": 3}.get(feature[0], 1)
