"""Run a task's cases through a runner, and come to a verdict."""

from collections.abc import Mapping
from dataclasses import replace

from labkit.checks.cases import Outcome, surplus
from labkit.checks.explain import explain
from labkit.checks.hinting import Diagnose, earned_hint
from labkit.checks.photos import photo
from labkit.checks.plan import Plan, Tried, bulk
from labkit.checks.scoring import keeps_state, score
from labkit.checks.shrinking import shrink
from labkit.checks.verdict import Verdict
from labkit.runner.messages import ACCIDENTS, Runner


def run_trial(plan: Plan, runner: Runner, earlier: Mapping[str, Verdict], diagnose: Diagnose | None = None) -> Verdict:
    """Check one answer. `earlier` holds the verdicts on the student's other answers, by title."""
    tried = try_cases(plan, runner)
    outcomes = [step.outcome for step in tried]
    if _is_unattempted([step.outcome for step in tried if step.case.kind != "means"]):
        return Verdict(plan.title, "unattempted")
    if passes(plan, tried):
        ticks = tuple((group.about, True) for group in plan.groups)
        return Verdict(plan.title, "passed", 1.0, ticks, shown=photo(tried[0].case, outcomes[0], runner))
    _require_means_known(tried)
    share, checks = score(plan, tried)
    group, case, outcome = shown_failure(plan, tried, runner)
    failure = explain(case, outcome, group.about if group else "")
    failure = replace(failure, results=photo(case, outcome, runner) + failure.results)
    hint = earned_hint(plan, case, outcomes, runner, earlier, diagnose)
    if hint:
        failure = replace(failure, hint=hint.text)
    return Verdict(plan.title, "failed", share, checks, failure, plan.look, hint.mistake if hint else "")


def is_still_a_stub(plan: Plan, runner: Runner) -> bool:
    """For an answer cell that was not touched: whether the first input shows that no other cell answers for it."""
    _, case = plan.steps[0]
    return _is_unattempted([case.assess(runner([case.request])[0])])


def try_cases(plan: Plan, runner: Runner) -> list[Tried]:
    """Each step with its outcome, up to the first accident."""
    lines = runner(plan.requests)
    tried = [Tried(group, case, case.assess(line)) for (group, case), line in zip(plan.steps, lines)]
    return _apart_from_raise(_apart_from_heading(tried))


def passes(plan: Plan, tried: list[Tried]) -> bool:
    return len(tried) == len(plan.steps) and not any(step.outcome.kind for step in tried)


def shown_failure(plan: Plan, tried: list[Tried], runner: Runner) -> Tried:
    """The one failure that the student sees, on as small an input as can be found."""
    last = tried[-1]
    # A missing raise shows best in the input that should have been refused.
    if unmet := [step for step in tried if step.outcome.kind == "means" and not _lacks_raise(step)]:
        return unmet[0]
    if keeps_state(tried):
        complaint = "This call was right at first, and wrong when it was made again after other calls."
        outcome = replace(last.outcome, kind="state", complaint=f"{complaint} {last.outcome.complaint}".strip())
        return last._replace(outcome=outcome)
    if last.outcome.reply.fault in ACCIDENTS:
        return last  # It cost every later input, so it matters most.
    failed = [step for step in tried if step.outcome.kind and not _lacks_raise(step)]
    plainest = min(failed, key=lambda step: (step.group is None, step.outcome.right, bulk(step.case)))
    return plainest if plainest.outcome.kind == "heading" else shrink(plan, plainest, runner)


def _is_unattempted(outcomes: list[Outcome]) -> bool:
    if outcomes[0].reply.fault == "unwritten" and not any(outcome.right for outcome in outcomes):
        return True
    return all(outcome.reply.stub for outcome in outcomes)


def _apart_from_heading(tried: list[Tried]) -> list[Tried]:
    """A program that always prints the same extra lines is nearly right. No guess can be, where answers differ."""
    runs = [step for step in tried if step.case.kind != "means"]
    if tried[0].case.kind != "run" or any(step.outcome.kind != "value" for step in runs):
        return tried
    extras = {surplus(case.result(outcome.reply), case.expected) for _, case, outcome in runs}
    if len(extras) > 1 or not all(extras):
        return tried
    complaint = "The answer is there, but with more lines. Everything that a program prints counts."
    return [
        step._replace(outcome=replace(step.outcome, kind="heading", complaint=complaint))
        if step.case.kind == "run"
        else step
        for step in tried
    ]


def _require_means_known(tried: list[Tried]) -> None:
    """If working code cannot be looked into, the fault is the check's."""
    for _, case, outcome in tried:
        if case.kind == "means" and outcome.reply.fault not in ("", *ACCIDENTS) and not tried[0].outcome.reply.fault:
            raise RuntimeError(f"The answer's code could not be looked into. {outcome.complaint}")


def _lacks_raise(step: Tried) -> bool:
    return step.outcome.kind == "means" and step.outcome.behaviour == "raise" and "raise" in step.case.arguments[1]


def _apart_from_raise(tried: list[Tried]) -> list[Tried]:
    """An answer that refuses just what it should is right, even if it gets Python to raise the exceptions."""
    if any(step.outcome.kind and not _lacks_raise(step) for step in tried):
        return tried
    return [step._replace(outcome=Outcome(step.outcome.reply)) if step.outcome.kind else step for step in tried]
