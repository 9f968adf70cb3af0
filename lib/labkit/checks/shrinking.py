"""Find a smaller input that fails in the same way."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from labkit.checks.cases import RAISES, Case
from labkit.checks.plan import Plan, Tried, as_arguments
from labkit.checks.smaller import Smaller
from labkit.runner.messages import ACCIDENTS, Runner
from labkit.runner.steps import Steps

_ROUNDS = 200
_BATCH = 12
_WIDTH = 60
_AUTOMATIC_WIDTH = 180
_SEQUENCES = 400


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
    if failed.case.kind == "steps" and isinstance(plan.smaller, Smaller):
        return _fewer_steps(plan.smaller, failed, smallest.outcome.step, runner) or smallest
    return smallest


def _smaller_cases(plan: Plan, failed: Tried) -> Iterator[Case]:
    if plan.smaller:
        inputs = plan.smaller(*pickle.loads(pickle.dumps(failed.case.arguments)))
        yield from _legal_cases(
            failed, islice(inputs, _AUTOMATIC_WIDTH if isinstance(plan.smaller, Smaller) else _WIDTH)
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
        if not (cases := list(_legal_cases(failed, filter(smaller.is_allowed, inputs)))):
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
    way = failed.outcome.kind, failed.outcome.reply.fault
    alike = next((step for step in tried if (step.outcome.kind, step.outcome.reply.fault) == way), None)
    return alike, tried[-1].outcome.reply.fault in ACCIDENTS


def _legal_cases(failed: Tried, inputs: Iterable[Any]) -> Iterator[Case]:
    assert failed.group and failed.group.case
    for item in inputs:
        try:
            case = failed.group.case(as_arguments(item))
        except Exception:  # What the reference cannot take is not a legal input.
            continue
        if _refused_steps(case) <= _refused_steps(failed.case):
            yield case


def _refused_steps(case: Case) -> set[str]:
    """The steps that the reference refuses. The author may never have meant an answer to meet others."""
    if case.kind != "steps":
        return set()
    return {line for line, expected in zip(case.arguments[0].lines, case.expected) if expected is RAISES}
