"""Choose the hint. One that names a cause needs evidence about this code: a wrong helper, a known mistake or a mend."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from labkit.checks.cases import Outcome
from labkit.checks.patterns import pattern
from labkit.checks.plan import Plan, Tried
from labkit.checks.problems import NO_RAISE
from labkit.checks.verdict import CaseKind, Verdict
from labkit.runner.messages import Request, RequestKind, Runner, read_reply

UNKNOWN = "?"  # The trace at a step that came after the mistake was recorded.


@dataclass(frozen=True)
class Mistake:
    """A known mistake whose results are telling, with a digest of them at each step of the plan.

    It `is_weak` if they show only which inputs fail, and no small change to the model answer gives them.
    """

    name: str
    hint: str
    traces: Sequence[str]
    is_weak: bool = False


# Given an answer's traces, the known mistake that they prove.
Diagnose = Callable[[list[str]], Mistake | None]


def with_hint(
    verdict: Verdict,
    plan: Plan,
    tried: list[Tried],
    runner: Runner,
    earlier: Mapping[str, Verdict],
    diagnose: Diagnose | None,
) -> Verdict:
    """A failed verdict with the first hint that applies. Its failure may bring a general one."""
    failure = verdict.failure
    assert failure
    if helper := _wrong_helper(plan, tried, runner, earlier):
        is_wrong = earlier[helper].status == "failed"
        advice = "fails its own checks. Mend that first" if is_wrong else "is not written yet. Write that first"
        hint, verdict = f"{plan.name} uses {helper}, which {advice}.", replace(verdict, helper=helper)
    elif diagnose and (known := diagnose(traces(step.outcome for step in tried))):
        hint, verdict = known.hint, replace(verdict, mistake=known.name, hint_is_weak=known.is_weak)
    else:
        hint = failure.hint or pattern(tried)
    return replace(verdict, failure=replace(failure, hint=hint))


def with_mend(verdict: Verdict, where: str) -> Verdict:
    """The verdict as it is shown once a small change has been found to mend the answer.

    A weak hint is of a mistake that no such change makes, so it points elsewhere, and gives way.
    """
    if not verdict.failure:
        return verdict
    hint = "" if verdict.hint_is_weak else verdict.failure.hint
    return replace(verdict, failure=replace(verdict.failure, hint=hint, where=where))


def traces(outcomes: Iterable[Outcome]) -> list[str]:
    """A digest of what an answer does at each step: '' where it is right."""
    # Whether the code holds a raise does not tell mistakes apart: what it refuses does.
    texts = ["" if outcome.problem == NO_RAISE else outcome.behaviour for outcome in outcomes]
    # The order in which a set is written differs from one process to the next.
    texts = ["".join(sorted(text)) if "{" in text else text for text in texts]
    return [f"{zlib.crc32(text.encode(errors='replace')):x}" if text else "" for text in texts]


def same_mistake(mistakes: Iterable[Mistake], seen: list[str]) -> Mistake | None:
    """The one mistake that has these traces."""
    alike = [m for m in mistakes if all(known in (own, UNKNOWN) for known, own in zip_longest(m.traces, seen))]
    return alike[0] if len(alike) == 1 else None


def _wrong_helper(plan: Plan, tried: list[Tried], runner: Runner, earlier: Mapping[str, Verdict]) -> str:
    """The first of the student's wrong or unwritten answers that this one calls."""
    failed = [step.case for step in tried if step.outcome.problem]
    calls = [case for case in failed if case.kind not in (CaseKind.RUN, CaseKind.VARIABLE, CaseKind.CONSTRUCTS)]
    wrong = [
        name
        for name, verdict in earlier.items()
        if verdict.status in ("failed", "unattempted") and name != plan.name
        # A probe that names another answer may well put its own stand-in for it.
        if any(case.kind is not CaseKind.PROBE or name not in case.request.target for case in calls)
    ]
    used = read_reply(runner([Request(RequestKind.USES, plan.name, b"")])[0]).value if wrong else None
    return next((name for name in wrong if isinstance(used, list) and name in used), "")
