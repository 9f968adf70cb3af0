"""Run a task's cases through a runner, and come to a verdict."""

from collections.abc import Mapping
from dataclasses import replace

from labkit.checks.behaviour import behaviour_text
from labkit.checks.cases import Outcome, surplus
from labkit.checks.explain import explain, own_plot
from labkit.checks.hinting import Diagnose, traces, with_hint
from labkit.checks.plan import Plan, Tried, bulk
from labkit.checks.problems import NO_RAISE, ExtraLines, KeptState, Mismatch, Undecided, WrongConstruct
from labkit.checks.scoring import keeps_state, score
from labkit.checks.shrinking import shrink, with_calls_before
from labkit.checks.verdict import CaseKind, Verdict
from labkit.runner.messages import FaultKind, Runner


def run_trial(
    plan: Plan,
    runner: Runner,
    earlier: Mapping[str, Verdict],
    diagnose: Diagnose | None = None,
    is_untouched: bool = False,
) -> Verdict:
    """Check one answer. `earlier` holds the verdicts on the student's other answers, by name.

    The verdict "not attempted" is given only here. `is_untouched` says that the answer's cell is as it was released.
    """
    _, first = plan.steps[0]
    if is_untouched and _is_unattempted([first.assess(runner([first.request])[0])]):
        return Verdict(plan.title, "unattempted")
    tried = try_cases(plan, runner)
    outcomes = [step.outcome for step in tried]
    if _is_unattempted([step.outcome for step in tried if step.case.kind is not CaseKind.CONSTRUCTS]):
        return Verdict(plan.title, "unattempted")
    if passes(plan, tried):
        ticks = tuple((group.about, True) for group in plan.groups)
        return Verdict(plan.title, "passed", 1.0, ticks, shown=own_plot(tried[0].case, outcomes[0], runner))
    _require_constructs_known(tried)
    if undecided := next((step for step in tried if isinstance(step.outcome.problem, Undecided)), None):
        return Verdict(plan.title, "broken", failure=explain(undecided.case, undecided.outcome, ""))
    earned = score(plan, tried)
    (group, case, outcome), before = with_calls_before(shown_failure(plan, tried, runner), tried, runner)
    failure = explain(case, outcome, group.about if group else "", before)
    failure = replace(failure, results=own_plot(case, outcome, runner) + failure.results)
    # A stub may hold so much of the teacher's code that it looks like an attempt.
    if is_untouched and not earned.share and (failure.fault_kind is FaultKind.LEFTOVER or plan.name.endswith(".py")):
        return Verdict(plan.title, "unattempted")
    behaviour = behaviour_text((step.case.key for step in tried), traces(outcomes))
    verdict = Verdict(plan.title, "failed", earned.share, earned.checks, failure, plan.look)
    only_generated = all(step.group and step.group.is_generated for step in tried if step.outcome.problem)
    verdict = replace(verdict, behaviour=behaviour, fails_only_generated=only_generated)
    verdict = replace(verdict, parts=earned.parts, cut=earned.cut)
    return with_hint(verdict, plan, tried, runner, earlier, diagnose)


def try_cases(plan: Plan, runner: Runner) -> list[Tried]:
    """Each step with its outcome, up to the first accident."""
    lines = runner(plan.requests)
    tried = [Tried(group, case, case.assess(line)) for (group, case), line in zip(plan.steps, lines)]
    return _apart_from_raise(_apart_from_extra_lines(tried))


def passes(plan: Plan, tried: list[Tried]) -> bool:
    return len(tried) == len(plan.steps) and not any(step.outcome.problem for step in tried)


def shown_failure(plan: Plan, tried: list[Tried], runner: Runner) -> Tried:
    """The one failure that the student sees, on as small an input as can be found."""
    last = tried[-1]
    # A missing raise shows best in the input that should have been refused.
    failed = [step for step in tried if step.outcome.problem not in (None, NO_RAISE)]
    if unmet := [step for step in failed if isinstance(step.outcome.problem, WrongConstruct)]:
        return unmet[0]
    if last.outcome.problem and keeps_state(tried):
        return last._replace(outcome=replace(last.outcome, problem=KeptState(last.outcome.problem)))
    if last.outcome.reply.had_accident:
        return last  # It cost every later input, so it matters most.
    plainest = min(failed, key=lambda step: (step.group is None, step.outcome.right, bulk(step.case)))
    return plainest if isinstance(plainest.outcome.problem, ExtraLines) else shrink(plan, plainest, runner)


def _is_unattempted(outcomes: list[Outcome]) -> bool:
    fault = outcomes[0].reply.fault
    if fault and fault.kind is FaultKind.UNWRITTEN and not any(outcome.right for outcome in outcomes):
        return True
    return all(outcome.reply.stub for outcome in outcomes)


def _apart_from_extra_lines(tried: list[Tried]) -> list[Tried]:
    """A program that always prints the same extra lines is nearly right. No guess can be, where answers differ."""
    if tried[0].case.kind is not CaseKind.RUN:
        return tried
    problems = [step.outcome.problem for step in tried if step.case.kind is CaseKind.RUN]
    extras = {surplus(wrong.actual, wrong.expected) if isinstance(wrong, Mismatch) else "" for wrong in problems}
    if len(extras) > 1 or not all(extras):
        return tried
    return [
        step._replace(outcome=replace(step.outcome, problem=ExtraLines(**vars(step.outcome.problem))))
        if step.case.kind is CaseKind.RUN
        else step
        for step in tried
    ]


def _require_constructs_known(tried: list[Tried]) -> None:
    """If working code cannot be looked into, the fault is the check's."""
    for _, case, outcome in tried:
        fault = outcome.reply.fault
        if case.kind is CaseKind.CONSTRUCTS and fault and not fault.is_accident and _works(tried[0].outcome):
            raise RuntimeError(f"The answer's code could not be looked into. {fault.text}")


def _works(outcome: Outcome) -> bool:
    return outcome.right or not outcome.reply.fault


def _apart_from_raise(tried: list[Tried]) -> list[Tried]:
    """An answer that refuses just what it should is right, even if it gets Python to raise the exceptions."""
    if any(step.outcome.problem not in (None, NO_RAISE) for step in tried):
        return tried
    return [step._replace(outcome=Outcome(step.outcome.reply)) if step.outcome.problem else step for step in tried]
