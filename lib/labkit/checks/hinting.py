"""Choose the hint. One that names a cause needs evidence about this code: a wrong helper, a known mistake or a mend."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from labkit.checks.cases import Outcome
from labkit.checks.plan import Plan, Tried
from labkit.checks.problems import NO_RAISE, Mismatch
from labkit.checks.verdict import CaseKind, Verdict
from labkit.runner.messages import Request, RequestKind, Runner, read_reply

UNKNOWN = "?"  # The trace at a step that came after the mistake was recorded.
_FEWEST = 3  # Fewer wrong results than this show no pattern.
_SHORT = 40  # Characters in a result that is quoted.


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
        hint = failure.hint or _pattern(tried)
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


def _pattern(tried: Sequence[Tried]) -> str:
    """One sentence, or ''."""
    steps = [step for step in tried if step.case.kind in (CaseKind.CALL, CaseKind.RUN)]
    failed = [step.outcome.problem for step in steps if not step.outcome.right]
    wrong = [(problem.actual, problem.expected) for problem in failed if type(problem) is Mismatch]
    if len(wrong) < max(_FEWEST, len(failed)):
        return ""
    given = {repr(case.result(outcome.reply)) for _, case, outcome in steps}
    if len(given) == 1:
        said = "printed nothing" if given == {"''"} and steps[0].case.kind is CaseKind.RUN else f"gave {min(given)}"
        return f"It {said if len(said) < _SHORT else 'gave the same result'} for every input that was tried."
    if len(wanted := {repr(expected) for _, expected in wrong}) == 1 and len(min(wanted)) < _SHORT:
        return f"In these checks it went wrong only where the result should be {min(wanted)}."
    pairs = [(_items(result), _items(expected)) for result, expected in wrong]
    if all(result != expected and Counter(result) == Counter(expected) for result, expected in pairs):
        return "Each wrong result has all the right values, but in another order."
    return _numbers_off(pairs)


def _numbers_off(pairs: list[tuple[list[str], list[str]]]) -> str:
    """For results of the right size, whose numbers all err in one way."""
    try:
        off = [
            (float(a), float(b)) for result, expected in pairs for a, b in zip(result, expected, strict=True) if a != b
        ]
    except ValueError:
        return ""
    if len(off) < _FEWEST:
        return ""
    if all(ours == -right != 0 for ours, right in off):
        return "Each wrong number has the right size and the wrong sign."
    if all(ours < right for ours, right in off):
        return "Each wrong number is too small."
    return "Each wrong number is too large." if all(ours > right for ours, right in off) else ""


def _items(value: Any) -> list[str]:
    """A text's lines, or all that lies in a list at any depth."""
    if isinstance(value, str):
        return value.splitlines()
    if isinstance(value, (list, tuple)):
        return [text for item in value for text in (_items(item) if isinstance(item, (list, tuple)) else [repr(item)])]
    return [repr(value)]
