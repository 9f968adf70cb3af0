"""Show that a call goes wrong because of the calls before it."""

import pickle
from dataclasses import replace

from labkit.checks.cases import Case, Outcome
from labkit.checks.plan import Tried
from labkit.checks.problems import KeptState
from labkit.checks.verdict import CaseKind
from labkit.runner.messages import Request, RequestKind, Runner, read_reply

_SINGLY, _TOGETHER = 12, 40  # How many of the earlier calls are tried.


def with_calls_before(shown: Tried, tried: list[Tried], runner: Runner) -> tuple[Tried, list[Case]]:
    """The failure as one of kept state, with the calls that bring it about. Otherwise as it is, with none.

    The evidence is that a fresh copy of the answer gets the call right, and gets it wrong after those calls.
    """
    case, is_known = shown.case, isinstance(shown.outcome.problem, KeptState)
    is_call = case.kind in (CaseKind.CALL, CaseKind.STEPS) and case.request.kind is not RequestKind.FIGURES
    is_wrong = not shown.outcome.right and not shown.outcome.reply.had_accident
    if not (is_call and case.options.rules.repeatable and (is_wrong or is_known)):
        return shown, []
    earlier = [step.case for step in tried[:-1] if step.case.kind is case.kind]
    if any(outcome.right for outcome in _afresh(case, [[]], runner)):
        choices = [*([other] for other in [case, *earlier[:_SINGLY]]), earlier[:_TOGETHER]]
        for before, outcome in zip(choices, _afresh(case, choices, runner)):
            if outcome.problem and not outcome.right:
                return shown._replace(outcome=replace(outcome, problem=KeptState(outcome.problem))), before
    return shown, earlier if is_known else []


def _afresh(case: Case, choices: list[list[Case]], runner: Runner) -> list[Outcome]:
    """What comes of the case after each choice of calls. It is empty if the answer has nothing to keep state in."""
    runs = [[other.request for other in [*before, case]] for before in choices]
    lines = read_reply(runner([Request(RequestKind.AFRESH, case.request.target, pickle.dumps(runs))])[0]).value
    try:
        return [case.assess(str(line)) for line in lines]
    except Exception:  # There is no list, or a result that the judge cannot take. No mark may depend on that.
        return []
