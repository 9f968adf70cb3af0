"""Find the least that shows a failure: a smaller input, and the fewest calls before it."""

import math
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

from labkit.checks.cases import Case, Outcome
from labkit.checks.options import Raises
from labkit.checks.plan import Group, Plan, Tried, as_arguments
from labkit.checks.problems import KeptState
from labkit.checks.verdict import CaseKind
from labkit.runner.messages import Given, Request, RequestKind, Runner, read_reply
from labkit.runner.steps import Steps

_ROUNDS = 200
_BATCH = 12
_WIDTH = 60
_AUTOMATIC_WIDTH = 180
_SEQUENCES = 400
_CONSIDERED = 1000
_FEW = 16
_SINGLY, _TOGETHER = 12, 40  # How many of the earlier calls are tried.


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


def shrink(plan: Plan, failed: Tried, runner: Runner) -> Tried:
    """The failure on a smaller input, for as long as there is one."""
    # A judge, unlike a reference, does not show which steps are legal.
    if not failed.group or not failed.group.case or (failed.case.judge and plan.smaller == Smaller()):
        return failed
    smallest, candidates = failed, _smaller_cases(plan, failed)
    for _ in range(_ROUNDS):
        # The boldest cuts come first and often do, so the rest wait their turn.
        if not (cases := list(islice(candidates, _BATCH))):
            break
        alike, had_accident = _first_alike(failed, cases, runner)
        if alike:
            smallest, candidates = alike, _smaller_cases(plan, alike)
        if had_accident:
            return smallest
    if failed.case.kind is CaseKind.STEPS and isinstance(plan.smaller, Smaller):
        return _fewer_steps(plan.smaller, failed, smallest.outcome.step, runner) or smallest
    return smallest


def _smaller_cases(plan: Plan, failed: Tried) -> Iterator[Case]:
    if plan.smaller:
        inputs = plan.smaller(*pickle.loads(pickle.dumps(failed.case.arguments)))
        yield from legal_cases(
            failed.group, failed.case, islice(inputs, _AUTOMATIC_WIDTH if isinstance(plan.smaller, Smaller) else _WIDTH)
        )


def _fewer_steps(smaller: Smaller, failed: Tried, most: int, runner: Runner) -> Tried | None:
    """Cutting can lose a step that the shortest failure needs, so short selections are tried too, in order."""
    lines: tuple[str, ...] = failed.case.arguments[0].lines
    ends: dict[tuple[str, ...], int] = {(): 0}  # Each selection, and how far into the lines it reaches.
    left = _SEQUENCES
    for _ in range(most):
        longer = {(*kept, line): lines.index(line, end) + 1 for kept, end in ends.items() for line in lines[end:]}
        inputs = [(Steps(*kept),) for kept in islice(longer, left)]
        left -= len(inputs)
        if not (cases := list(legal_cases(failed.group, failed.case, filter(smaller.is_allowed, inputs)))):
            break
        alike, had_accident = _first_alike(failed, cases, runner)
        if alike or had_accident:
            return alike
        ends = {case.arguments[0].lines: longer[case.arguments[0].lines] for case in cases}
    return None


def _first_alike(failed: Tried, cases: list[Case], runner: Runner) -> tuple[Tried | None, bool]:
    """The first case to fail in the same way, and whether the answer had an accident."""
    lines = runner([case.request for case in cases])
    tried = [Tried(failed.group, case, case.assess(line)) for case, line in zip(cases, lines)]
    alike = next((step for step in tried if _way(step.outcome) == _way(failed.outcome)), None)
    return alike, tried[-1].outcome.reply.had_accident


def _way(outcome: Outcome) -> tuple[object, ...]:
    fault = outcome.reply.fault
    return type(outcome.problem), fault and fault.name, getattr(outcome.problem, "sharing", None)


def legal_cases(group: Group | None, larger: Case, inputs: Iterable[Any]) -> Iterator[Case]:
    """The group's cases for those of these inputs that its reference takes as it does the larger one."""
    assert group and group.case
    for item in inputs:
        try:
            case = group.case(as_arguments(item))
        except Exception:  # What the reference cannot take is not a legal input.
            continue
        if _refused_steps(case) <= _refused_steps(larger):
            yield case


def _refused_steps(case: Case) -> set[str]:
    """The steps that the reference refuses. The author may never have meant an answer to meet others."""
    if case.kind is not CaseKind.STEPS:
        return set()
    return {line for line, expected in zip(case.arguments[0].lines, case.expected) if isinstance(expected, Raises)}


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


def with_calls_before(shown: Tried, tried: list[Tried], runner: Runner) -> tuple[Tried, list[Case]]:
    """The failure as one of kept state, with the calls that bring it about. Otherwise as it is, with none.

    The evidence is that a fresh copy of the answer gets the call right, and gets it wrong after those calls.
    """
    case, is_known = shown.case, isinstance(shown.outcome.problem, KeptState)
    is_call = case.kind in (CaseKind.CALL, CaseKind.STEPS) and case.request.kind is not RequestKind.FIGURES
    is_wrong = not shown.outcome.right and not shown.outcome.reply.had_accident
    if not (is_call and case.options.rules.repeatable and (is_wrong or is_known)):
        return shown, []
    earlier = [step.case for step in tried[:-1] if step.case.kind is case.kind]
    if any(outcome.right for outcome in _afresh(case, [[]], runner)):
        choices = [*([other] for other in [case, *earlier[:_SINGLY]]), earlier[:_TOGETHER]]
        for before, outcome in zip(choices, _afresh(case, choices, runner)):
            if outcome.problem and not outcome.right:
                return shown._replace(outcome=replace(outcome, problem=KeptState(outcome.problem))), before
    return shown, earlier if is_known else []


def _afresh(case: Case, choices: list[list[Case]], runner: Runner) -> list[Outcome]:
    """What comes of the case after each choice of calls. It is empty if the answer has nothing to keep state in."""
    runs = [[other.request for other in [*before, case]] for before in choices]
    lines = read_reply(runner([Request(RequestKind.AFRESH, case.request.target, pickle.dumps(runs))])[0]).value
    try:
        return [case.assess(str(line)) for line in lines]
    except Exception:  # There is no list, or a result that the judge cannot take. No mark may depend on that.
        return []
