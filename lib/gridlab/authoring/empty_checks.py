"""labkit checks that a wrong answer passes by their very terms."""

from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

from gridlab.lab.model import Cell
from labkit.checks.cases import Case
from labkit.checks.compare import same, words_and_numbers
from labkit.checks.options import ANYTHING, Raises
from labkit.checks.plan import Group, Plan
from labkit.checks.plots import listed
from labkit.checks.verdict import CaseKind
from labkit.runner.values import leaves


def empty_checks(plans: Mapping[Cell, Plan | str]) -> Iterator[str]:
    """A line for each, with its remedy."""
    for plan in plans.values():
        if isinstance(plan, Plan) and (fault := _lets_zero_pass(plan) or _asks_nothing(plan)):
            yield f"The check of {plan.title} {fault}"


def _lets_zero_pass(plan: Plan) -> str:
    cases = [case for group in plan.groups for case in group.cases]
    tolerance = cases[0].tolerance
    if not (lost := [x for case in cases for x in _like_zero(case)] if tolerance else []):
        return ""
    if tolerance.is_spelt_out:  # The author means it, so only a check with nothing else to go on is refused.
        is_empty = len(lost) == sum(len(_numbers(case)) for case in cases)
    else:
        is_empty = any(map(_is_mostly_like_zero, plan.groups))
    amount = max(tolerance.relative, tolerance.absolute)
    remedy = f'For a share of the value, write tolerance={{"relative": {amount if amount < 1 else 0.01:g}}}.'
    if not tolerance.is_spelt_out:
        remedy += f' If you mean a distance, write tolerance={{"absolute": {amount:g}}}, or give both keys.'
    return f"lets 0 pass where it expects {lost[0]}, which is within its tolerance. {remedy}" if is_empty else ""


def _is_mostly_like_zero(group: Group) -> bool:
    """Among a reference's results, a few may be 0 but for rounding, as sin(pi) is."""
    telling = [case for case in group.cases if _numbers(case)]
    return bool(telling) and 2 * sum(bool(_like_zero(case)) for case in telling) >= len(telling)


def _like_zero(case: Case) -> list[Any]:
    return [number for number in _numbers(case) if same(0.0, number, case.tolerance)]


def _numbers(case: Case) -> list[Any]:
    """Those that the case expects, other than 0."""
    expected = case.expected
    if case.options.plot:
        plots = [] if isinstance(expected, Raises) else listed(expected)
        expected = [[plot.lines, plot.bars, plot.points] for plot in plots]
    elif case.kind is CaseKind.RUN and isinstance(expected, str):
        expected = words_and_numbers(expected)
    return [x for x in leaves([expected, case.returns]) if isinstance(x, Number) and not isinstance(x, bool) and x]


def _asks_nothing(plan: Plan) -> str:
    cases = [case for group in plan.groups for case in group.cases]
    are_steps = all(case.kind is CaseKind.STEPS and not case.judge for case in cases)
    if are_steps and all(step is ANYTHING or step is None for case in cases for step in case.expected):
        return "has no step with a result, so a class whose methods do nothing passes. End the steps with a question."
    return ""
