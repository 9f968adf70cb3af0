"""Try changed copies of a wrong answer on its cases.

The copies run beside the student's code, and their replies are judged here. The work is bounded by the code compiled
and the lines run, not by time, so a search ends in the same way on any machine.
"""

import ast
import pickle
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from labkit.checks.cases import Case, Outcome
from labkit.checks.verdict import CaseKind
from labkit.hints.code import Code, Edit
from labkit.hints.kinds import Kind
from labkit.runner.messages import Request, RequestKind, Runner, read_reply
from labkit.source import as_python

_LONGEST = 10_000  # Characters of code.
_WORK_PER_RUN = 400  # A unit is one character compiled.
_WORK_PER_STEP = 3
_WORK_PER_PROBE = 10_000  # It may call the answer any number of times, where no step is counted.
_WORK_PER_FULL_CHECK = 100_000
_WORK_PER_ACCIDENT = 1_000_000
_STEPS = 1500  # For one small case, unless the answer as it stands needs more.
_FEWEST_STEPS, _MOST_STEPS = 300, 300_000
_STEPS_AT_ONCE = 100_000
_FEW_CASES, _SMALLEST_CASES, _SMALL_CASES = 3, 8, 12
_CHUNK = 16
_BATCH = 8
# A changed copy could collect all of such an iterator in one step, until memory ran out.
_ENDLESS = re.compile(r"(?:itertools\.|(?<![\w.]))(?:count|cycle|repeat)\(")


@dataclass(frozen=True)
class Version:
    """The cell after some edits. `runs` is as long as `cell`, with spaces for what is not to be run.

    `places` are where the edits were made, in the student's own text.
    """

    cell: str
    runs: str
    edits: tuple[Edit, ...] = ()
    places: tuple[tuple[int, Kind], ...] = ()

    def after(self, edit: Edit) -> "Version":
        places = (*self.places, (self.first_place(edit.at), edit.kind))
        return Version(edit.apply(self.cell), edit.apply(self.runs), (*self.edits, edit), places)

    def first_place(self, place: int) -> int:
        """Where a place in this text was in the student's own."""
        for edit in reversed(self.edits):
            place = edit.place_before(place)
        return place

    def line_of(self, place: int) -> int:
        return self.cell.count("\n", 0, place) + 1


@dataclass(frozen=True)
class Results:
    """What one version did on some cases, and which of its lines ran."""

    outcomes: list[Outcome]
    passed: int
    steps: int
    lines: Collection[int]

    @property
    def behaviour(self) -> tuple[str, ...]:
        return tuple(outcome.behaviour for outcome in self.outcomes)

    @property
    def right(self) -> set[int]:
        return {n for n, outcome in enumerate(self.outcomes) if not outcome.problem}

    @property
    def is_stopped(self) -> bool:
        """Whether the first case to fail has an error, or no end."""
        return all(outcome.reply.fault for outcome in self.outcomes[self.first_failure :][:1])

    @property
    def first_failure(self) -> int:
        return next((n for n, outcome in enumerate(self.outcomes) if outcome.problem), len(self.outcomes))


@dataclass(frozen=True)
class Failing:
    """How a version fails: its results on the small cases, and on the fewest cases that show it to be wrong."""

    on_small: Results
    telling: list[Case]
    on_telling: Results


def runnable(name: str, cell: str) -> Version | None:
    """The cell without its magics and, if it defines the function, without the lines that only try that out.

    None if Python cannot read it, or if changed copies of it are not safe to run.
    """
    if len(cell) > _LONGEST or ("itertools" in cell and _ENDLESS.search(cell)):
        return None
    try:
        code = Code(text := as_python(cell))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if any(getattr(statement, "name", "") == name for statement in code.tree.body):
        kept = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign
        for statement in code.tree.body:
            calls_answer = isinstance(statement, ast.Assign) and f"{name}(" in code.of(statement)
            if calls_answer or not isinstance(statement, kept):
                blank = re.sub(r".", " ", code.of(statement))
                text = text[: code.start(statement)] + blank + text[code.end(statement) :]
    return Version(cell, text)


class Tester:
    """For one answer, whose cell is `original`. A search sets `work_left`, and no batch is run once that is used up."""

    def __init__(self, name: str, cases: Sequence[Case], original: Version, runner: Runner, small_only: bool) -> None:
        self.name, self.original, self.work_left = name, original, 0.0
        # The smallest inputs seldom show an endless loop, and one that is found unmetered costs seconds.
        stride = max(1, (len(cases) * 4 // 5 - _SMALLEST_CASES) // (_SMALL_CASES - _SMALLEST_CASES))
        self.small = [*cases[:_SMALLEST_CASES], *cases[_SMALLEST_CASES + stride - 1 :: stride]][:_SMALL_CASES]
        self.small.sort(key=lambda case: case.kind is CaseKind.CONSTRUCTS)  # It is slow, and tells least of a slip.
        self._cases, self._runner, self._steps_per_case = cases, runner, _MOST_STEPS
        self._failing: dict[str, Failing] = {}
        self._most_when_unmetered = 0  # No bound, until a version has had an accident. Its like would have one too.
        self._passes: dict[str, bool] = {}
        [before] = self.run([original], self.small)
        self.is_wrong = before.passed < len(self.small)
        if not self.is_wrong and not small_only and (case := self._first_failure(original, _SMALLEST_CASES)):
            self.is_wrong = True
            self.small.append(case)
            [before] = self.run([original], self.small)
        self._own_steps = before.steps if len(before.outcomes) == len(self.small) else 0
        self._steps_per_case = max(_STEPS, self._own_steps)
        self._on_small = {original.runs: before}

    def pace_by(self, right: Version) -> None:
        """Allow one case the steps that a right answer takes over all the small ones, so endless loops cost little."""
        usual, self._steps_per_case = self._steps_per_case, _MOST_STEPS
        [run] = self.run([right], self.small)
        is_right = run.passed == len(self.small)
        self._steps_per_case = max(_FEWEST_STEPS, run.steps, self._own_steps) if is_right else usual

    def failing(self, version: Version) -> Failing:
        """One case shows that a version is wrong, unless it only fails after other calls."""
        if version.runs not in self._failing:
            before = self._on_small.get(version.runs) or self.run([version], self.small)[0]
            place = before.first_failure
            if before.passed == len(self.small):
                telling = [self._first_failure(version, _SMALLEST_CASES) or self.small[-1]]
            else:
                telling = [self.small[place]]
            [alone] = self.run([version], telling)
            if alone.passed and place < len(self.small):
                [alone] = self.run([version], telling := self.small[: place + 1])
            self._failing[version.runs] = Failing(before, telling, alone)
        return self._failing[version.runs]

    def first_passing(self, versions: Iterable[Version]) -> Version | None:
        telling, untried = self.failing(self.original).telling, iter(versions)
        size = 2  # The first few are by far the likeliest.
        while self.work_left > 0 and (batch := [*islice(untried, size)]):
            for version, run in zip(batch, self.run(batch, telling)):
                if run.passed == len(telling) and self.passes_small(version) and self.passes_all(version):
                    return version
                if self.work_left <= -_WORK_PER_FULL_CHECK:
                    return None
            size = _BATCH
        return None

    def passes_small(self, version: Version) -> bool:
        """Most that pass one case by chance fail one of the next few."""
        parts = self.small[:_FEW_CASES], self.small
        return all(self.run([version], cases)[0].passed == len(cases) for cases in parts)

    def passes_all(self, version: Version) -> bool:
        """Steps are not counted here. A case that catches the version is one of the small ones from then on."""
        if version.runs not in self._passes:
            failing = self._first_failure(version, 0)
            self._passes[version.runs] = not failing
            self.work_left -= _WORK_PER_FULL_CHECK if failing else 0
            if failing and len(self.small) < 2 * _SMALL_CASES:
                self.small.append(failing)
        return self._passes[version.runs]

    def reaches(self, version: Version, lines: set[int]) -> bool:
        """Whether each of these lines runs for some case."""
        chunks = (self._cases[start : start + _CHUNK] for start in range(0, len(self._cases), _CHUNK))
        for cases in (self.small[:_FEW_CASES], self.small[_FEW_CASES:], *chunks):
            if lines and cases:
                lines = lines.difference(self.run([version], cases)[0].lines)
        return not lines

    def run(self, versions: Sequence[Version], cases: Sequence[Case], is_metered: bool = True) -> list[Results]:
        most = min(_MOST_STEPS, self._steps_per_case * len(cases)) if is_metered else self._most_when_unmetered
        packed = pickle.dumps(([case.request for case in cases], most))
        runs: list[Results] = []
        requests = [Request(RequestKind.EDITED, version.runs, packed) for version in versions]
        at_once = max(1, _STEPS_AT_ONCE // (most or 1))  # A batch may go past the work that is left, but only so far.
        while waiting := requests[len(runs) :]:
            lines = self._runner(waiting[:at_once]) if self.work_left > 0 or len(versions) == 1 else []
            done = [self._judge(line, cases) for line in lines] or [Results([], 0, 0, ())] * len(waiting)
            self.work_left -= _WORK_PER_STEP * sum(run.steps for run in done)
            runs += done
        each = _WORK_PER_RUN + _WORK_PER_PROBE * any(case.request.kind == RequestKind.PROBE for case in cases)
        self.work_left -= sum(len(version.runs) + each for version in versions)
        return runs

    def _first_failure(self, version: Version, first: int) -> Case | None:
        for start in range(first, len(self._cases), _CHUNK):
            cases = self._cases[start : start + _CHUNK]
            [run] = self.run([version], cases, is_metered=False)
            if run.passed < len(cases):
                return cases[run.first_failure]
        return None

    def _judge(self, line: str, cases: Sequence[Case]) -> Results:
        try:
            replies, steps, lines = read_reply(line).value
            outcomes = [case.assess(str(reply)) for case, reply in zip(cases, replies)]
            return Results(outcomes, sum(not outcome.problem for outcome in outcomes), max(0, int(steps)), set(lines))
        except Exception:  # The run had an accident, or its result is one that the check's own judge cannot take.
            if read_reply(line).fault:
                self.work_left, self._most_when_unmetered = self.work_left - _WORK_PER_ACCIDENT, _MOST_STEPS
            return Results([], 0, 0, ())
