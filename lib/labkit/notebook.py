"""What a student's notebook shows: a check's card, and the progress card."""

from dataclasses import asdict, replace
from typing import Any

from labkit.checks.card import card, progress_card
from labkit.checks.trial import Plan, run_trial
from labkit.checks.verdict import Failure, Verdict
from labkit.runner.faults import exception_text
from labkit.runner.here import answers, run_here

VERDICT_TYPE = "application/vnd.gridlab.verdict+json"

_plans: dict[str, Plan] = {}
_verdicts: dict[str, Verdict] = {}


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
