"""Look for telling inputs: change the examples at random, and keep those that are fair."""

import sys
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import FrameType
from typing import Any, NamedTuple

from gridlab.authoring.inputs.bounded import each_bounded
from gridlab.authoring.inputs.choosing import Candidate, Feature, choose, features_of
from gridlab.lab.answer_runner import FILE_PREFIX
from gridlab.lab.inputs.domain import Domain
from gridlab.lab.inputs.file import digest, read_input, written_input
from gridlab.lab.inputs.shapes import Dice
from gridlab.lab.model_answer import SLOWEST, NoResult
from gridlab.lab.mutants import mutants
from labkit.checks.cases import Case
from labkit.runner.messages import Given, Request, read_reply
from labkit.runner.perform import perform
from labkit.runner.tables import Table
from labkit.runner.timeout import TimeIsUp
from labkit.runner.values import leaves

_ROUNDS, _TRIES = 4, 8
_SLOW_ROUND = 3  # Seconds. After such a round there is no other.
_LINES = 20_000  # That the model answer may run for an input, unless an example takes more.
_LARGEST_RESULT = 20_000
_LONGEST_TEXT = 600
_MUTANTS = 60


class _Budget(NamedTuple):
    """How many inputs are tried, on how many each mutant is, and how many are kept for marks and for practice."""

    tried: int
    for_mutants: int
    hidden: int
    practice: int


_QUICK = _Budget(1000, 150, 48, 32)
_WITH_FILES = _Budget(500, 60, 32, 24)
_WITH_TABLES = _Budget(200, 24, 24, 16)
_SLOW = _Budget(32, 0, 8, 4)


@dataclass(frozen=True)
class Found:
    hidden: list[Candidate]
    practice: list[Candidate]
    left_out_ties: bool


class _Input(NamedTuple):
    arguments: tuple[Any, ...]
    text: str
    family: str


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
        results = [case.expected for case in domain.shown_cases]  # This also loads whatever the model answer imports.
        runs = [run for run in self._runs(domain.examples, sys.maxsize, SLOWEST, False) if run]
        self._lines = max([_LINES, *(2 * run.jumps.total() for run in runs)])
        self._seconds = max([0.0, *(run.seconds for run in runs)])
        self._longest = max([_LONGEST_TEXT, *(min(2 * len(run.reply), 20 * _LONGEST_TEXT) for run in runs)])
        self._largest = max(_LARGEST_RESULT, 2 * _largest_in(results)), _largest_in(domain.examples)
        self._effort = _effort(domain.shown_cases[0], self._seconds)

    def find(self, not_hidden: Collection[str], not_practice: Collection[str]) -> Found:
        """Inputs that have been one of the two never become the other."""
        candidates, left_out_ties = self._explore(), False
        for version in self._domain.ties + self._domain.roundings:
            open_cases = self._differing([version], candidates)[0] or set()
            left_out_ties |= bool(open_cases) and version in self._domain.ties
            candidates = [candidate for place, candidate in enumerate(candidates) if place not in open_cases]
        self._mark_mutants(candidates)
        sizes = self._effort.hidden, self._effort.practice
        return Found(*choose(candidates, sizes, (not_hidden, not_practice)), left_out_ties)

    def _explore(self) -> list[Candidate]:
        """Each round starts from the inputs that have shown something new, or have gone a way of their own."""
        candidates: list[Candidate] = []
        texts = map(self._text, self._domain.examples)
        examples = [
            _Input(x, text, text) for x, text in zip(self._domain.examples, texts) if len(text) <= _LONGEST_TEXT
        ]
        telling: list[_Input] = []
        seen: set[Feature] = set()
        by_path: dict[Feature, _Input] = {}
        for _ in range(_ROUNDS):
            inputs = [*self._new_inputs([examples, telling or examples, [*by_path.values()] or examples, [], []])]
            runs = self._runs([new.arguments for new in inputs], self._lines, max(0.5, 20 * self._seconds), True)
            for new, run in zip(inputs, runs):
                if run and (candidate := self._candidate(new, run)):
                    candidates.append(candidate)
                    by_path[frozenset(run.jumps), candidate.case.expected is True] = new
                    if not candidate.features <= seen:
                        seen |= candidate.features
                        telling.append(new)
            if sum(run.seconds for run in runs if run) > _SLOW_ROUND:
                break
        return candidates

    def _new_inputs(self, pools: list[list[_Input]]) -> Iterator[_Input]:
        """Each is a variation on one from a pool. From an empty pool, it is made from nothing."""
        domain, dice = self._domain, self._dice
        wanted = self._effort.tried // _ROUNDS * (3 if domain.allows else 2) // 2
        for _ in range(_TRIES * wanted):
            # What the examples share is likely to be allowed, even where most other inputs are not.
            shape = domain.assumed if dice.chance(0.3) else domain.shape
            parent = dice.choice(pool) if (pool := dice.choice(pools)) else None
            dice.begin([x for x in leaves(parent and parent.arguments) if type(x) in (int, float, str)])
            arguments = shape.vary(parent.arguments, dice) if parent else shape.draw(dice)
            while parent and dice.chance(0.4):
                arguments = shape.vary(arguments, dice)
            if not shape.fits(arguments) or digest(text := self._text(arguments)) in self._unwanted:
                continue
            self._unwanted.add(digest(text))
            if len(text) <= _LONGEST_TEXT:
                yield _Input(arguments, text, parent.family if parent else text)
                if not (wanted := wanted - 1):
                    return

    def _runs(self, inputs: list[tuple[Any, ...]], lines: int, seconds: float, are_new: bool) -> list[_Run | None]:
        allows = self._domain.allows if are_new else None
        with self._model.namespace() as namespace:

            def run(arguments: tuple[Any, ...]) -> _Run | None:
                if allows and not allows.is_allowed(arguments):
                    return None
                return _traced(self._domain.asking(arguments).request, namespace, lines)

            return each_bounded(run, inputs, seconds)

    def _candidate(self, new: _Input, run: _Run) -> Candidate | None:
        arguments = new.arguments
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
        return Candidate(new.text, new.family, case, run.reply, features)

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
                if places is not None and sum(("mutant", version) in c.features for c in order[:end]) < 12:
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


def _effort(example: Case, seconds: float) -> _Budget:
    """It goes by the kind of task as far as it can, so that it is the same on any machine."""
    parts = [*leaves([example.arguments, example.expected])]
    if example.options.plot or seconds > 0.5:
        return _SLOW
    if seconds > 0.05 or isinstance(example.expected, Table) or any(hasattr(part, "iloc") for part in parts):
        return _WITH_TABLES
    return _WITH_FILES if any(isinstance(part, Given) for part in parts) else _QUICK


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
                raise TimeIsUp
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
