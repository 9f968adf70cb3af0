"""The runner inside a Jupyter kernel: self-checks, the progress card, and safe calls for the explorers."""

import pickle
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from labkit.card import card, progress_card
from labkit.cases import tidy_output
from labkit.faults import TOO_SLOW, exception_text
from labkit.messages import CALL_SECONDS, Request, fault_line, read_reply
from labkit.perform import perform
from labkit.timeout import TooSlow, time_limit
from labkit.trial import Plan, run_trial
from labkit.verdict import Failure, Verdict

VERDICT_TYPE = "application/vnd.gridlab.verdict+json"

_plans: dict[str, Plan] = {}
_verdicts: dict[str, Verdict] = {}


def answers() -> dict[str, Any]:
    """The namespace that the student's cells run in."""
    return vars(sys.modules["__main__"])


def run_here(
    requests: Sequence[Request], namespace: dict[str, Any], seconds: float = CALL_SECONDS, seed: int | None = 0
) -> list[str]:
    """Answer requests in this process, giving each a few seconds."""
    lines: list[str] = []
    try:
        with time_limit(seconds) as restart:

            def send(line: str) -> None:
                restart()
                lines.append(line)

            perform(requests, namespace, send, seed)
    except TooSlow:
        lines.append(fault_line("timeout", TOO_SLOW))
    return lines[: len(requests)]


@dataclass(frozen=True)
class Attempt:
    """What came of a safe call. `problem` is empty, or says why there is no value."""

    value: Any
    printed: str
    problem: str


def attempt(name: str, *arguments: Any, seconds: float = CALL_SECONDS) -> Attempt:
    """Call the student's function on a copy of the arguments, or run their program with a `Given`."""
    request = Request("run" if name.endswith(".py") else "call", name, pickle.dumps(arguments))
    reply = read_reply(run_here([request], answers(), seconds, seed=None)[0])
    problem = f"{name} prints nothing: it is not attempted yet." if reply.stub else reply.problem
    return Attempt(reply.value, tidy_output(reply.printed), problem)


class _Points(float):
    """A plain number for nbgrader, and nothing to look at for the student."""

    def _repr_html_(self) -> str:
        return "<span></span>"


def report(plan: Plan) -> float:
    """Run a task's checks on the current answer, and show the card."""
    _plans[plan.title] = plan
    verdict = _judge(plan)
    shown = replace(verdict, failure=_reminder(plan.name)) if verdict.status == "unattempted" else verdict
    _show({"text/plain": shown.text(), "text/html": card(shown), VERDICT_TYPE: asdict(verdict)})
    return _Points(verdict.points(plan.points))


def _reminder(name: str) -> Failure:
    first_line = f", and keep %%writefile {name} as its first line" if name.endswith(".py") else ""
    return Failure(problem=f"Once you have written your answer, run its cell{first_line}. Then run this one again.")


def progress(*titles: str) -> None:
    """Check the current answers to these tasks again, and show how far you are."""
    verdicts = [_judge(_plans[title]) if title in _plans else Verdict(title, "unattempted") for title in titles]
    summary = f"{sum(v.status == 'passed' for v in verdicts)} of {len(verdicts)} tasks pass their visible checks."
    if not_run := [title for title in titles if title not in _plans]:
        summary += f" Run the check cell of {', '.join(not_run)} to have it counted."
    text = "\n".join([summary, *(f"{verdict.title}: {verdict.headline}" for verdict in verdicts)])
    _show({"text/plain": text, "text/html": progress_card(verdicts, summary)})


def _judge(plan: Plan) -> Verdict:
    try:
        verdict = run_trial(plan, lambda requests: run_here(requests, answers()), _verdicts)
    except Exception as error:
        verdict = Verdict(plan.title, "broken", failure=Failure(problem=exception_text(error)))
    _verdicts[plan.title] = verdict
    return verdict


def _show(bundle: dict[str, Any]) -> None:
    from IPython.display import display

    display(bundle, raw=True)
