"""Look for one edit, and then for two, after which an answer passes every case.

Changed copies run beside the student's code, and their replies are judged here. The search is bounded by the code
compiled and the lines run, not by time, so it ends in the same way on any machine.
"""

import ast
import pickle
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from labkit.checks.cases import Case, Outcome
from labkit.checks.plan import Plan
from labkit.hints.code import Code, Edit
from labkit.hints.data import data_edits
from labkit.hints.expressions import expression_edits
from labkit.hints.kinds import STEPPING_STONES, Kind
from labkit.hints.statements import renamings, statement_edits
from labkit.runner.messages import Request, RequestKind, Runner, read_reply
from labkit.source import as_python

_LONGEST = 10_000  # Characters of code.
_WORK = 4_000_000  # Characters compiled, and steps run.
_WORK_PER_RUN = 400
_WORK_PER_STEP = 3
_WORK_PER_FULL_CHECK = 100_000
_WORK_PER_ACCIDENT = 1_000_000
_STEPS = 1500  # For one small case, unless the answer as it stands needs more.
_MOST_STEPS = 300_000
_SMALL_CASES = 12
_CHUNK = 16
_BATCH = 40
_FAVOURITES = 3
_RANK = {kind: rank for rank, kind in enumerate(Kind)}
# A changed copy could collect all of such an iterator in one step, until memory ran out.
_ENDLESS = re.compile(r"(?:itertools\.|(?<![\w.]))(?:count|cycle|repeat)\(")


@dataclass(frozen=True)
class Mend:
    """`mended` is the whole cell with the change, which students never see. Lines count from 1."""

    mistake: str
    hint: str
    lines: tuple[int, ...]
    mended: str


@dataclass(frozen=True)
class _Version:
    """The cell after some edits. `runs` is as long as `cell`, with spaces for what is not to be run."""

    cell: str
    runs: str
    edits: tuple[Edit, ...] = ()

    def after(self, edit: Edit) -> "_Version":
        return _Version(edit.apply(self.cell), edit.apply(self.runs), (*self.edits, edit))


@dataclass(frozen=True)
class _Results:
    outcomes: list[Outcome]
    passed: int
    steps: int
    lines: Collection[int]

    @property
    def behaviour(self) -> tuple[str, ...]:
        return tuple(outcome.behaviour for outcome in self.outcomes)


def find_mend(plan: Plan, cell: str, runner: Runner, known: Collection[str] = (), effort: float = 1) -> Mend | None:
    """`cell` is the answer's cell, and `known` the names that the notebook's other cells define.

    `effort` is the share of the usual work that the search may do.
    """
    if len(cell) > _LONGEST or ("itertools" in cell and _ENDLESS.search(cell)):
        return None
    try:
        mended = _Search(plan, runner, known, effort).run(_Version(cell, _to_run(plan, cell)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Code that Python cannot read has a message of its own.
    return _described(cell, mended) if mended else None


class _Search:
    def __init__(self, plan: Plan, runner: Runner, known: Collection[str], effort: float) -> None:
        self._name, self._runner, self._known = plan.name, runner, known
        self._cases = [case for _, case in plan.steps]
        self._work_left = _WORK * effort
        self._seen: set[str] = set()

    def run(self, original: _Version) -> _Version | None:
        failing = self._first_failure(original)
        if not failing:
            return None
        self._small = [*self._cases[:_SMALL_CASES], failing]
        self._most_steps = _MOST_STEPS
        [before] = self._try([original], self._small)
        finished = len(before.outcomes) == len(self._small)
        self._most_steps = min(_MOST_STEPS, max(_STEPS, 3 * before.steps if finished else 0))
        mended, firsts = self._with_one_edit(original)
        for first in firsts:
            mended = mended or self._with_one_edit(first)[0]
        return mended

    def _with_one_edit(self, version: _Version) -> tuple[_Version | None, list[_Version]]:
        """The version that passes or else, best first, those that are worth a second edit."""
        if self._work_left <= 0:
            return None, []
        [before] = self._try([version], self._small)
        telling = self._telling_cases(version, before)
        [failure] = self._try([version], telling)
        better: dict[tuple[str, ...], tuple[int, _Version]] = {}
        different: dict[tuple[Kind, tuple[str, ...]], _Version] = {}
        for batch in self._batches(version, failure.lines):
            runs = list(zip(batch, self._try(batch, telling)))
            hopeful = [candidate for candidate, run in runs if run.passed == len(telling)]
            small = [*self._small]  # A full check may add to them.
            for candidate, run in zip(hopeful, self._try(hopeful, small)):
                if run.passed == len(small) and self._passes_all(candidate):
                    return candidate, []
                better.setdefault(run.behaviour, (run.passed, candidate))
            for candidate, run in runs:
                kind = candidate.edits[-1].kind
                if run.behaviour not in ((), failure.behaviour):
                    different.setdefault((kind, run.behaviour), candidate)
        ranked = sorted(better.values(), key=lambda scored: -scored[0])
        gains = [candidate for passed, candidate in ranked if passed >= before.passed]
        stones = [candidate for (kind, _), candidate in different.items() if kind in STEPPING_STONES]
        rest = [*(candidate for _, candidate in ranked), *different.values()]
        return None, list(dict.fromkeys([*gains[:_FAVOURITES], *stones, *rest]))

    def _telling_cases(self, version: _Version, run: _Results) -> list[Case]:
        """As few cases as show that a version is wrong: one, unless it only fails after other calls."""
        place = next((n for n, outcome in enumerate(run.outcomes) if outcome.problem), len(run.outcomes))
        if place == len(self._small):
            return [self._first_failure(version) or self._small[-1]]
        [alone] = self._try([version], [self._small[place]])
        return self._small[: place + 1] if alone.passed else [self._small[place]]

    def _batches(self, version: _Version, lines_run: Collection[int]) -> Iterator[list[_Version]]:
        batch = []
        for edit in sorted(
            _edits(Code(version.runs, self._known), self._name, lines_run), key=lambda edit: _RANK[edit.kind]
        ):
            candidate = version.after(edit)
            if candidate.runs != version.runs and candidate.runs not in self._seen:
                self._seen.add(candidate.runs)
                batch.append(candidate)
            if len(batch) == _BATCH:
                yield batch
                batch = []
            if self._work_left <= 0:
                return
        yield batch

    def _passes_all(self, version: _Version) -> bool:
        """A case that catches a version which had passed the small ones is asked early from then on."""
        if self._work_left <= 0:
            return False
        self._work_left -= _WORK_PER_FULL_CHECK
        failing = self._first_failure(version)
        if failing and len(self._small) < 2 * _SMALL_CASES:
            self._small.append(failing)
        return not failing

    def _first_failure(self, version: _Version) -> Case | None:
        for start in range(0, len(self._cases), _CHUNK):
            cases = self._cases[start : start + _CHUNK]
            # The first, small cases are metered, so that an endless loop costs no waiting.
            [run] = self._try([version], cases, _MOST_STEPS if start == 0 else 0)
            if run.passed < len(cases):
                return cases[next((n for n, outcome in enumerate(run.outcomes) if outcome.problem), len(run.outcomes))]
        return None

    def _try(
        self, versions: Sequence[_Version], cases: Sequence[Case], most_steps: int | None = None
    ) -> list[_Results]:
        most = min(_MOST_STEPS, self._most_steps * len(cases)) if most_steps is None else most_steps
        packed = pickle.dumps(([case.request for case in cases], most))
        runs: list[_Results] = []
        while len(runs) < len(versions):
            waiting = [Request(RequestKind.EDITED, version.runs, packed) for version in versions[len(runs) :]]
            lines = self._runner(waiting) if self._work_left > 0 or len(waiting) == 1 else []
            runs += [self._judge(line, cases) for line in lines] or [_Results([], 0, 0, ())] * len(waiting)
        steps = sum(run.steps for run in runs) if most_steps is None else 0
        self._work_left -= sum(len(version.runs) + _WORK_PER_RUN for version in versions) + _WORK_PER_STEP * steps
        return runs

    def _judge(self, line: str, cases: Sequence[Case]) -> _Results:
        try:
            replies, steps, lines = read_reply(line).value
            outcomes = [case.assess(str(reply)) for case, reply in zip(cases, replies)]
            return _Results(outcomes, sum(not outcome.problem for outcome in outcomes), max(0, int(steps)), set(lines))
        except Exception:  # The run had an accident, or its result is one that the check's own judge cannot take.
            self._work_left -= _WORK_PER_ACCIDENT if read_reply(line).fault else 0
            return _Results([], 0, 0, ())


def _edits(code: Code, name: str, lines_run: Collection[int]) -> Iterator[Edit]:
    """A change within a line that never ran cannot mend the case."""
    yield from renamings(code, name)
    for node in code.parents:
        if isinstance(node, ast.stmt):
            yield from statement_edits(code, node)
        elif isinstance(node, ast.expr) and _has_own_text(code, node):
            statement = next(outer for outer in code.around(node) if isinstance(outer, ast.stmt))
            if node.lineno in lines_run or statement.lineno in lines_run:
                yield from expression_edits(code, node)
                yield from data_edits(code, node)


def _has_own_text(code: Code, node: ast.expr) -> bool:
    """Before Python 3.12, the parts of an f-string may be given the wrong place."""
    if not any(isinstance(outer, ast.JoinedStr) for outer in code.around(node)):
        return True
    return not isinstance(node, ast.FormattedValue) and code.of(node).replace(" ", "") == ast.unparse(node).replace(
        " ", ""
    )


def _to_run(plan: Plan, cell: str) -> str:
    """The cell without its magics and, if it defines a function, without the lines that only try that out."""
    text = as_python(cell)
    code = Code(text)
    if any(getattr(statement, "name", "") == plan.name for statement in code.tree.body):
        kept = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign
        for statement in code.tree.body:
            calls_answer = isinstance(statement, ast.Assign) and f"{plan.name}(" in code.of(statement)
            if calls_answer or not isinstance(statement, kept):
                blank = re.sub(r".", " ", code.of(statement))
                text = text[: code.start(statement)] + blank + text[code.end(statement) :]
    return text


def _described(cell: str, version: _Version) -> Mend:
    first, *second = version.edits
    places = [(first.at, first.kind), *((first.place_before(edit.at), edit.kind) for edit in second)]
    found = sorted(dict.fromkeys((cell.count("\n", 0, place) + 1, _RANK[kind]) for place, kind in places))
    texts = cell.split("\n")
    hints = [
        f"Look at line {line}:  {texts[line - 1].strip()[:120]}\n{list(Kind)[rank].question}" for line, rank in found
    ]
    return Mend(first.kind.mistake, "\n".join(hints), tuple(dict.fromkeys(line for line, _ in found)), version.cell)
