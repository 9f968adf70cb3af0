"""A hint that is earned by evidence: the answer calls a wrong helper, or behaves like a known mistake."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from labkit.checks.cases import Case, Outcome
from labkit.checks.plan import Plan
from labkit.checks.verdict import CaseKind, Verdict
from labkit.runner.messages import Request, RequestKind, Runner, read_reply

# Given the outcomes, the name and hint of the known mistake that they match.
Diagnose = Callable[[list[Outcome]], tuple[str, str] | None]


class Hint(NamedTuple):
    mistake: str
    text: str


def earned_hint(
    plan: Plan,
    shown: Case,
    outcomes: list[Outcome],
    runner: Runner,
    earlier: Mapping[str, Verdict],
    diagnose: Diagnose | None,
) -> Hint | None:
    if culprit := _wrong_helper(plan, shown, runner, earlier):
        return Hint("", f"{plan.name} uses {culprit}, which fails its own checks. Mend that first.")
    if diagnose and (known := diagnose(outcomes)):
        return Hint(*known)
    return None


def _wrong_helper(plan: Plan, shown: Case, runner: Runner, earlier: Mapping[str, Verdict]) -> str:
    """One of the student's wrong answers that this one calls."""
    # A probe that names another answer may well put its own stand-in for it.
    probe = shown.request.target if shown.kind is CaseKind.PROBE else ""
    wrong = [t for t, verdict in earlier.items() if verdict.status == "failed" and t != plan.name and t not in probe]
    if shown.kind in (CaseKind.RUN, CaseKind.VARIABLE, CaseKind.CONSTRUCTS) or not wrong:
        return ""
    used = read_reply(runner([Request(RequestKind.USES, plan.name, b"")])[0]).value
    return next((title for title in wrong if isinstance(used, list) and title in used), "")
