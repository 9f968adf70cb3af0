"""What share of the points an answer earns that failed some case."""

from collections import Counter
from typing import NamedTuple

from labkit.checks.cases import SLIPS
from labkit.checks.plan import Group, Plan, Tried
from labkit.runner.messages import ACCIDENTS

EXAMPLES_SHARE = 0.1
PARTIAL_SHARE = 0.5  # The most that a group earns unless all of it passes.
RULE_COST = 0.25


class Score(NamedTuple):
    share: float
    checks: tuple[tuple[str, bool], ...]


def score(plan: Plan, tried: list[Tried]) -> Score:
    credits = [_credit(group, [step for step in tried if step.group is group]) for group in plan.groups]
    share = sum(part * credit for part, credit in zip(_parts(plan.groups), credits))
    # A slip earns most of its points, but a student can see that the result differs, so it gets no tick.
    slipped = {id(step.group) for step in tried if step.outcome.kind in SLIPS}
    checks = [(group.about, credit == 1 and id(group) not in slipped) for group, credit in zip(plan.groups, credits)]
    if unmet := [step.group.about for step in tried if step.group and step.outcome.kind == "means"]:
        return Score(0.0, (*checks, (unmet[0], False)))
    broke_rule = keeps_state(tried) or any(map(_breaks_rule, tried)) or all(ok for _, ok in checks)
    if broke_rule:
        checks.append(("the general rules", False))
    if broke_rule or slipped:
        share *= 1 - RULE_COST
    return Score(share, tuple(checks))


def keeps_state(tried: list[Tried]) -> bool:
    """Whether the first call was right, and wrong when it was made again at the end."""
    first, last = tried[0].outcome, tried[-1].outcome
    return tried[-1].group is None and first.right and not last.right and last.reply.fault not in ACCIDENTS


def _breaks_rule(step: Tried) -> bool:
    return step.outcome.right and step.outcome.kind not in ("", *SLIPS)


def _parts(groups: list[Group]) -> list[float]:
    """Each group's share of the points."""
    examples = sum(group.weight is None for group in groups)
    weights = sum(group.weight or 0 for group in groups)
    for_examples = 1.0 if not weights else EXAMPLES_SHARE if examples else 0.0
    return [for_examples / examples if g.weight is None else (1 - for_examples) * g.weight / weights for g in groups]


def _credit(group: Group, tried: list[Tried]) -> float:
    """1 if every case is right. Otherwise a part, for what is right beyond the best constant guess."""
    passed = [step for step in tried if step.outcome.right]
    if len(passed) == len(group.cases):
        return 1.0
    right = [repr(case.result(outcome.reply)) for _, case, outcome in passed]
    expected = [repr(case.expected) for case in group.cases if not case.judge]
    guessable = max([0, *Counter(right).values(), *Counter(expected).values()])
    return PARTIAL_SHARE * (len(right) - guessable) / (len(group.cases) - guessable) if len(right) > guessable else 0.0
