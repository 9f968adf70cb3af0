"""What share of the points an answer earns that failed some case."""

import functools
import operator
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from labkit.checks.plan import Group, Plan, Tried
from labkit.checks.problems import BrokenRule, Slip, WrongConstruct
from labkit.checks.verdict import Part

EXAMPLES_SHARE = 0.1
PARTIAL_SHARE = 0.5  # The most that a group earns unless all of it passes.
RULE_COST = 0.25


class Score(NamedTuple):
    checks: tuple[tuple[str, bool], ...]
    parts: tuple[Part, ...]
    cut: float

    @property
    def share(self) -> float:
        return _added(part.worth * part.credit for part in self.parts) * (1 - self.cut)


def score(plan: Plan, tried: list[Tried]) -> Score:
    parts = tuple(_part(group, worth, tried) for group, worth in zip(plan.groups, _worths(plan.groups)))
    # A slip earns most of its points, but a student can see that the result differs, so it gets no tick.
    slipped = {id(step.group) for step in tried if isinstance(step.outcome.problem, Slip)}
    checks = [(part.about, part.credit == 1 and id(group) not in slipped) for group, part in zip(plan.groups, parts)]
    if unmet := [group.about for group, _, outcome in tried if group and isinstance(outcome.problem, WrongConstruct)]:
        return Score((*checks, (unmet[0], False)), parts, 1.0)
    broke_rule = keeps_state(tried) or any(map(_breaks_rule, tried)) or all(ok for _, ok in checks)
    if broke_rule:
        checks.append(("the general rules", False))
    if not plan.partial_credit:
        return Score(tuple(checks), (), 0.0)
    return Score(tuple(checks), parts, RULE_COST if broke_rule or slipped else 0.0)


def keeps_state(tried: list[Tried]) -> bool:
    """Whether the first call was right, and wrong when it was made again at the end."""
    first, last = tried[0].outcome, tried[-1].outcome
    return tried[-1].group is None and first.right and not last.right and not last.reply.had_accident


def _added(numbers: Iterable[float]) -> float:
    """From Python 3.12 on, `sum` rounds in another way, which can tip a mark's last digit."""
    return functools.reduce(operator.add, numbers, 0.0)


def _breaks_rule(step: Tried) -> bool:
    return isinstance(step.outcome.problem, BrokenRule)


def _worths(groups: list[Group]) -> list[float]:
    """Each group's share of the points."""
    examples = sum(group.weight is None for group in groups)
    weights = _added(group.weight or 0 for group in groups)
    for_examples = 1.0 if not weights else EXAMPLES_SHARE if examples else 0.0
    return [for_examples / examples if g.weight is None else (1 - for_examples) * g.weight / weights for g in groups]


def _part(group: Group, worth: float, tried: list[Tried]) -> Part:
    """Full credit if every case is right. Otherwise a part, for what is right beyond the best constant guess."""
    passed = [step for step in tried if step.group is group and step.outcome.right]
    right, cases, guessable, credit = len(passed), len(group.cases), 0, 1.0
    if right < cases:
        results = [repr(case.result(outcome.reply)) for _, case, outcome in passed]
        expected = [repr(case.expected) for case in group.cases if not case.judge]
        guessable = max([0, *Counter(results).values(), *Counter(expected).values()])
        credit = PARTIAL_SHARE * (right - guessable) / (cases - guessable) if right > guessable else 0.0
    return Part(group.about, worth, credit, right, cases, guessable, group.weight is None)
