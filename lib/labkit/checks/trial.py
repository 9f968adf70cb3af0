"""Run a task's cases through a runner, and come to a verdict."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

from labkit.checks.cases import SLIPS, Case, Outcome, surplus
from labkit.checks.explain import explain
from labkit.checks.verdict import Verdict
from labkit.runner.messages import ACCIDENTS, Request, Runner, read_reply

EXAMPLES_SHARE = 0.1
PARTIAL_SHARE = 0.5  # The most that a group earns unless all of it passes.
RULE_COST = 0.25
_SHRINK_ROUNDS = 200
_SHRINK_BATCH = 12
_SHRINK_WIDTH = 60


@dataclass(frozen=True)
class Group:
    """Cases that test one aspect. The examples have no weight; `case` makes further cases, for shrinking."""

    about: str
    weight: float | None
    cases: list[Case]
    case: Callable[[tuple[Any, ...]], Case] | None


@dataclass
class Plan:
    """Everything that a test cell asks for."""

    name: str
    title: str
    points: float
    look: str
    groups: list[Group] = field(default_factory=list)
    smaller: Callable[..., Iterable[Any]] | None = None

    @cached_property
    def steps(self) -> list[tuple[Group | None, Case]]:
        """The first case; the rest, smallest first; and the first again, without a group, to show up kept state."""
        if not self.groups:
            raise ValueError(f"The check of {self.name} has no cases, so it could never fail.")
        first, *rest = [(group, case) for group in self.groups for case in group.cases]
        steps: list[tuple[Group | None, Case]] = [first, *sorted(rest, key=lambda step: _size(step[1]))]
        return steps + [(None, first[1])] * (first[1].request.kind == "call")

    @cached_property
    def requests(self) -> list[Request]:
        return [case.request for _, case in self.steps]


# Given the outcomes, the name and hint of the known mistake that they match.
Diagnose = Callable[[list[Outcome]], tuple[str, str] | None]


def run_trial(plan: Plan, runner: Runner, earlier: Mapping[str, Verdict], diagnose: Diagnose | None = None) -> Verdict:
    """Check one answer. `earlier` holds the verdicts on the student's other answers, by title."""
    outcomes = [case.assess(line) for (_, case), line in zip(plan.steps, runner(plan.requests))]
    if outcomes[0].reply.fault == "unwritten" and not any(outcome.right for outcome in outcomes):
        return Verdict(plan.title, "unattempted")
    if all(outcome.reply.stub for outcome in outcomes):
        return Verdict(plan.title, "unattempted")
    outcomes = _apart_from_heading(plan, outcomes)
    tried = [(group, case, outcome) for (group, case), outcome in zip(plan.steps, outcomes)]
    failed = [step for step in tried if step[2].kind]
    if not failed and len(outcomes) == len(plan.steps):
        return Verdict(plan.title, "passed", 1.0, tuple((group.about, True) for group in plan.groups))

    group, case, outcome = min(failed, key=lambda step: (step[0] is None, step[2].right, _size(step[1])))
    last_group, first_case, last = tried[-1]
    keeps_state = last_group is None and outcomes[0].right and not last.right and last.reply.fault not in ACCIDENTS
    accident = last.reply.fault in ACCIDENTS
    if keeps_state:
        complaint = "This call was right at first, and wrong when it was made again after other calls."
        case, outcome = first_case, replace(last, kind="state", complaint=f"{complaint} {last.complaint}".strip())
    elif accident:
        group, case, outcome = tried[-1]  # It cost every later input, so it matters most.
    elif group and outcome.kind != "heading":
        case, outcome = _shrink(plan, group, case, outcome, runner)
    failure = explain(case, outcome, group.about if group else "")

    mistake = ""
    # A probe that names another answer may well put its own stand-in for it.
    suspects = [t for t, v in earlier.items() if v.status == "failed" and t != plan.name and t not in _probed(case)]
    if case.request.kind != "run" and (culprit := _wrong_helper(plan, runner, suspects)):
        failure = replace(failure, hint=f"{plan.name} uses {culprit}, which fails its own checks. Mend that first.")
    elif diagnose and (known := diagnose(outcomes)):
        mistake, failure = known[0], replace(failure, hint=known[1])

    credits = [_credit(g, [(c, o) for step_group, c, o in tried if step_group is g]) for g in plan.groups]
    share = sum(part * credit for part, credit in zip(_parts(plan.groups), credits))
    # A slip earns most of its points, but a student can see that the result differs, so it gets no tick.
    slipped = {id(g) for g, _, outcome in failed if outcome.kind in SLIPS}
    checks = [(g.about, credit == 1 and id(g) not in slipped) for g, credit in zip(plan.groups, credits)]
    broke_rule = (
        keeps_state or any(o.right and o.kind not in SLIPS for _, _, o in failed) or all(ok for _, ok in checks)
    )
    checks += [("the general rules", False)] * broke_rule
    share *= 1 - RULE_COST * bool(broke_rule or slipped)
    return Verdict(plan.title, "failed", share, tuple(checks), failure, plan.look, mistake)


def as_arguments(item: Any) -> tuple[Any, ...]:
    """An input is a tuple of arguments; anything else is the only argument."""
    return item if isinstance(item, tuple) else (item,)


def _apart_from_heading(plan: Plan, outcomes: list[Outcome]) -> list[Outcome]:
    """A program that always prints the same extra lines is nearly right. No guess can be, where answers differ."""
    if plan.requests[0].kind != "run" or any(outcome.kind != "value" for outcome in outcomes):
        return outcomes
    extras = {surplus(case.result(o.reply), case.expected) for (_, case), o in zip(plan.steps, outcomes)}
    if len(extras) > 1 or not all(extras):
        return outcomes
    complaint = "The answer is there, but with more lines. Everything that a program prints counts."
    return [replace(outcome, kind="heading", complaint=complaint) for outcome in outcomes]


def _size(case: Case) -> tuple[bool, int]:
    return case.request.kind == "probe", case.size


def _parts(groups: list[Group]) -> list[float]:
    """Each group's share of the points."""
    examples = sum(group.weight is None for group in groups)
    weights = sum(group.weight or 0 for group in groups)
    for_examples = 1.0 if not weights else EXAMPLES_SHARE if examples else 0.0
    return [for_examples / examples if g.weight is None else (1 - for_examples) * g.weight / weights for g in groups]


def _credit(group: Group, tried: list[tuple[Case, Outcome]]) -> float:
    """1 if every case is right. Otherwise a part, for what is right beyond the best constant guess."""
    right = [repr(case.result(outcome.reply)) for case, outcome in tried if outcome.right]
    if len(right) == len(group.cases):
        return 1.0
    expected = [repr(case.expected) for case in group.cases if not case.judge]
    guessable = max([0, *Counter(right).values(), *Counter(expected).values()])
    return PARTIAL_SHARE * (len(right) - guessable) / (len(group.cases) - guessable) if len(right) > guessable else 0.0


def _shrink(plan: Plan, group: Group, case: Case, outcome: Outcome, runner: Runner) -> tuple[Case, Outcome]:
    """A smaller input that fails in the same way, for as long as there is one."""
    if not plan.smaller or not group.case:
        return case, outcome
    inputs: Iterator[Any] | None = None
    for _ in range(_SHRINK_ROUNDS):
        inputs = inputs or islice(plan.smaller(*pickle.loads(case.request.arguments)), _SHRINK_WIDTH)
        # The boldest cuts come first and often do, so the rest wait their turn.
        if not (cases := [group.case(as_arguments(item)) for item in islice(inputs, _SHRINK_BATCH)]):
            break
        tried = [(c, c.assess(line)) for c, line in zip(cases, runner([c.request for c in cases]))]
        if alike := [(c, o) for c, o in tried if (o.kind, o.reply.fault) == (outcome.kind, outcome.reply.fault)]:
            (case, outcome), inputs = alike[0], None
        if tried[-1][1].reply.fault in ACCIDENTS:
            break
    return case, outcome


def _probed(case: Case) -> str:
    return case.request.target if case.request.kind == "probe" else ""


def _wrong_helper(plan: Plan, runner: Runner, wrong: list[str]) -> str:
    """One of the wrong answers that this one calls."""
    if not wrong:
        return ""
    used = read_reply(runner([Request("uses", plan.name, pickle.dumps(()))])[0]).value
    return next((title for title in wrong if isinstance(used, list) and title in used), "")
