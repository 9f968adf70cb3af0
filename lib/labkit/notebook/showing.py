"""What a student's notebook shows: a check's card, the progress card, and where to look."""

import os
import sys
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from labkit.checks.card import card
from labkit.checks.plan import Plan
from labkit.checks.practice import practised, with_practice
from labkit.checks.released_limits import call_seconds
from labkit.checks.trial import run_trial
from labkit.checks.verdict import Failure, Verdict
from labkit.notebook import looking, run_magic
from labkit.notebook.current import Answer
from labkit.notebook.history import Run, history
from labkit.notebook.line_numbers import show_line_numbers
from labkit.notebook.progress import (
    Line,
    advice,
    for_a_person,
    listed_tasks,
    obstacle_card,
    obstacle_line,
    progress_card,
    summary,
)
from labkit.notebook.saved import Task
from labkit.runner.dependencies import names_used
from labkit.runner.faults import exception_text
from labkit.runner.here import answers, run_here
from labkit.runner.messages import FaultKind, Runner
from labkit.runner.timeout import paused

VERDICT_TYPE = "application/vnd.gridlab.verdict+json"

_plans: dict[str, Plan] = {}
_verdicts: dict[str, Verdict] = {}
_checked_after: dict[str, list[Run]] = {}  # The runs of a task's answer cells when its check cell last ran.


class _Points(float):
    """A plain number for nbgrader, and nothing to look at for the student."""

    def _repr_html_(self) -> str:
        return "<span></span>"


class _NotPassed(Exception):
    """nbgrader's Validate shows a cell's error, and calls any other loss of points partial credit."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def report(plan: Plan) -> float:
    """Run a task's checks on the current answer, and show the card."""
    _plans[plan.title] = plan
    history.checked_at[plan.title] = history.count
    answer = Answer(plan.name, plan.title)
    _checked_after[plan.title] = answer.runs()
    if obstacle := answer.obstacle():
        verdict = Verdict(plan.title, "unattempted")
        text = "\n\n".join(filter(None, [f"{plan.title}: {obstacle.reason}", obstacle.code, obstacle.remedy]))
        html = obstacle_card(plan.title, obstacle)
    else:
        verdict = _judge(plan, answer)
        shown = replace(verdict, failure=_reminder(plan.name)) if verdict.status == "unattempted" else verdict
        text, html = shown.text(), card(shown, _further_help(plan, shown, answer))
    if _nbgrader_step() == "validate" and verdict.status != "passed":
        raise _NotPassed(text)
    _show({"text/plain": text, "text/html": html, VERDICT_TYPE: asdict(verdict)})
    # Practice carries no points, so an answer that fails only there has its full share.
    return _Points(plan.points if verdict.share == 1 else verdict.points(plan.points))


def progress(*titles: str) -> None:
    """Check the current answers to these tasks again, or to all tasks above, and show how far you are."""
    saved = history.saved()
    lines = [_progress_line(task) for task in listed_tasks(titles or (() if saved.tasks else [*_plans]), saved)]
    headline, remark = summary(lines), advice(lines, saved)
    text = "\n".join([f"{headline} {remark}".strip(), *(f"{line.label}: {line.words}" for line in lines)])
    _show({"text/plain": text, "text/html": progress_card(lines, headline, remark)})


def where_to_look(task: str) -> None:
    """Search for a small change that mends your answer to this task, and name its line. The change is not shown."""
    from IPython.display import DisplayHandle

    name = str(getattr(task, "__name__", task))  # The quotes are easily forgotten.
    plan = _plans.get(name) or next((plan for plan in _plans.values() if plan.name == name), None)
    if plan is None:
        known = f" These have been run: {', '.join(_plans)}." if _plans else ""
        _show(looking.card("Where to look", f"No check called {name!r} has been run. Run its cell first.{known}"))
        return
    output, words = DisplayHandle(), "The search was stopped."
    output.display(looking.card(plan.title, looking.SEARCHING), raw=True)
    try:
        with paused():  # The search has its own bounds, and a browser must not take it for an endless loop.
            words = _where_to_look(plan, Answer(plan.name, plan.title))
    finally:
        output.update(looking.card(plan.title, words), raw=True)


def _where_to_look(plan: Plan, answer: Answer) -> str:
    if obstacle := answer.obstacle():
        return f"{plan.title}: {obstacle.reason}. {obstacle.remedy}"
    verdict = _judge(plan, answer)
    if verdict.status != "failed":
        return f"There is nothing to look for: {verdict.headline}."
    with answer.as_marked():
        return looking.advice(with_practice(plan), answer.source(), _runner(plan))


def _progress_line(task: Task) -> Line:
    if not task.name:
        return for_a_person(task)
    plan = _plans.get(task.title)
    answer = Answer(plan.name if plan else task.name, task.title)
    if obstacle := answer.obstacle() if plan else answer.syntax_error():
        return obstacle_line(task.title, obstacle, task.optional)
    if not plan:
        return Line(task.title, "waiting", "its check cell has not been run since the kernel started", task.optional)
    is_variable = plan.is_variable
    if not is_variable or answer.is_below_its_check:
        verdict = _judge(plan, answer)
    elif task.title in _verdicts and _checked_after[task.title] == answer.runs():
        verdict = _verdicts[task.title]  # A later cell may have changed the value itself, as list.sort() does.
    else:
        return Line(task.title, "waiting", "its check cell has not been run since its answer was", task.optional)
    return Line(task.title, verdict.status, ". ".join(filter(None, [verdict.headline, verdict.note])), task.optional)


def _judge(plan: Plan, answer: Answer) -> Verdict:
    try:
        with answer.as_marked() as gone:
            _recheck_helpers(plan)
            verdict = _trial(plan, _verdicts)
        verdict = _with_what_the_cells_tell(verdict, answer, gone)
    except Exception as error:
        verdict = Verdict(plan.title, "broken", failure=Failure(problem=exception_text(error)))
    _verdicts[plan.title] = verdict
    return verdict


def _trial(plan: Plan, earlier: Mapping[str, Verdict]) -> Verdict:
    runner = _runner(plan)
    return practised(plan, run_trial(plan, runner, earlier), runner, earlier)


def _runner(plan: Plan) -> Runner:
    return lambda requests: run_here(requests, answers(), call_seconds(plan))


def _recheck_helpers(plan: Plan) -> None:
    """A helper that failed its checks may have been mended since, and must not be blamed then."""
    used = names_used(plan.name, answers())
    for title in [title for title, verdict in _verdicts.items() if verdict.status == "failed" and title in used]:
        _verdicts[title] = _trial(_plans[title], {})


def _with_what_the_cells_tell(verdict: Verdict, answer: Answer, gone: set[str]) -> Verdict:
    remarks = [verdict.note, answer.warning(), answer.script().remark]
    verdict, failure = replace(verdict, note=" ".join(filter(None, remarks))), verdict.failure
    if verdict.status != "failed" or not failure:
        return verdict
    if answer.is_untouched() and (failure.fault == FaultKind.LEFTOVER or answer.name.endswith(".py")):
        return Verdict(verdict.title, "unattempted")  # A stub may hold much code of the teacher's.
    if failure.lacks_a_name and (hint := _why_undefined(failure, answer.runs(), gone)):
        return replace(verdict, failure=replace(failure, hint=hint))
    return verdict


def _why_undefined(failure: Failure, runs: list[Run], gone: set[str]) -> str:
    if error := next((run.error for run in runs if run.error), ""):
        return f"Your answer's cell stopped with {error} when it was last run. Mend that, and run it again."
    if failure.undefined in gone:
        return (
            f"Python remembers {failure.undefined} from a cell that has since been changed or deleted. "
            "Your notebook is marked from a fresh start, so a cell must still define it."
        )
    return ""


def _reminder(name: str) -> Failure:
    first_line = f", and keep %%writefile {name} as its first line" if name.endswith(".py") else ""
    return Failure(problem=f"Once you have written your answer, run its cell{first_line}. Then run this one again.")


def _further_help(plan: Plan, verdict: Verdict, answer: Answer) -> str:
    """The replay, and the offer to say where to look. Only a student wants them."""
    if verdict.status != "failed" or _nbgrader_step():
        return ""
    from labkit.replay.view import replay

    with answer.as_marked():
        html = replay(verdict, _runner(plan))
        if html and not looking.obstacle(with_practice(plan), answer.source()):
            html += looking.offer(plan.title, is_imported=answers().get("where_to_look") is where_to_look)
    return html


def _nbgrader_step() -> str:
    """'autograde' or 'validate' if nbgrader runs the notebook, and '' for a student."""
    return os.environ.get("NBGRADER_EXECUTION", "")


def _show(bundle: dict[str, Any]) -> None:
    from IPython.display import display

    display(bundle, raw=True)


def _follow_the_kernel() -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel") and _nbgrader_step() != "autograde":
        history.follow(shell)
        run_magic.install(shell)
        show_line_numbers()


_follow_the_kernel()
