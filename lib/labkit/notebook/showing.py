"""What a student's notebook shows: a check's card, the progress card, and where to look."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from html import escape
from typing import Any, NamedTuple

from labkit.checks.card import box, card
from labkit.checks.plan import Plan
from labkit.checks.practice import practised, with_practice
from labkit.checks.trial import run_trial
from labkit.checks.verdict import Failure, Verdict
from labkit.notebook import looking, run_magic
from labkit.notebook.current import as_it_stands, cell_of, is_edited, script
from labkit.notebook.history import Run, history
from labkit.notebook.progress import Line, advice, for_a_person, line_html, listed_tasks, progress_card, summary
from labkit.notebook.saved import Saved, Task
from labkit.runner.faults import exception_text
from labkit.runner.here import answers, run_here
from labkit.runner.messages import Request
from labkit.runner.reach import names_used
from labkit.runner.timeout import paused

VERDICT_TYPE = "application/vnd.gridlab.verdict+json"

_plans: dict[str, Plan] = {}
_verdicts: dict[str, Verdict] = {}
_checked_after: dict[str, list[Run | None]] = {}  # The runs of a task's answer cells when its check cell last ran.


class _Points(float):
    """A plain number for nbgrader, and nothing to look at for the student."""

    def _repr_html_(self) -> str:
        return "<span></span>"


class _NotPassed(Exception):
    """nbgrader's Validate shows a cell's error, and calls any other loss of points partial credit."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class _Wait(NamedTuple):
    """Why an answer cannot be checked yet, and what to do."""

    reason: str
    remedy: str


def report(plan: Plan) -> float:
    """Run a task's checks on the current answer, and show the card."""
    _plans[plan.title] = plan
    saved = history.saved()
    _checked_after[plan.title] = _answer_runs(plan, saved)
    if wait := _must_wait(plan, saved):
        verdict = Verdict(plan.title, "unattempted")
        text = f"{plan.title}: {wait.reason}\n\n{wait.remedy}"
        html = box("unattempted", [line_html(Line(plan.title, "waiting", wait.reason)), escape(wait.remedy)])
    else:
        verdict = _judge(plan, saved)
        shown = replace(verdict, failure=_reminder(plan.name)) if verdict.status == "unattempted" else verdict
        text, html = shown.text(), card(shown, _further_help(plan, shown, saved))
    if _nbgrader_step() == "validate" and verdict.status != "passed":
        raise _NotPassed(text)
    _show({"text/plain": text, "text/html": html, VERDICT_TYPE: asdict(verdict)})
    # Practice carries no points, so an answer that fails only there has its full share.
    return _Points(plan.points if verdict.share == 1 else verdict.points(plan.points))


def progress(*titles: str) -> None:
    """Check the current answers to these tasks again, or to all tasks above, and show how far you are."""
    saved = history.saved()
    lines = [_progress_line(task, saved) for task in listed_tasks(titles or (() if saved.tasks else [*_plans]), saved)]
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
            words = _where_to_look(plan, history.saved())
    finally:
        output.update(looking.card(plan.title, words), raw=True)


def _where_to_look(plan: Plan, saved: Saved) -> str:
    if wait := _must_wait(plan, saved):
        return f"{wait.reason.capitalize()}. {wait.remedy}"
    verdict = _judge(plan, saved)
    if verdict.status != "failed":
        return f"There is nothing to look for: {verdict.headline}."
    with as_it_stands(plan.name, saved):
        return looking.advice(with_practice(plan), cell_of(plan.name, saved), _run)


def _progress_line(task: Task, saved: Saved) -> Line:
    if not task.name:
        return for_a_person(task)
    if task.title not in _plans:
        return Line(task.title, "waiting", "its check cell has not been run since the kernel started", task.optional)
    plan = _plans[task.title]
    if wait := _must_wait(plan, saved):
        return Line(task.title, "waiting", wait.reason, task.optional)
    if not any(case.kind == "variable" for group in plan.groups for case in group.cases):
        verdict = _judge(plan, saved)
    elif task.title in _verdicts and _checked_after[task.title] == _answer_runs(plan, saved):
        verdict = _verdicts[task.title]  # A variable is marked as it was at its check cell, whatever came later.
    else:
        return Line(task.title, "waiting", "its check cell has not been run since its answer was", task.optional)
    return Line(task.title, verdict.status, ". ".join(filter(None, [verdict.headline, verdict.note])), task.optional)


def _answer_runs(plan: Plan, saved: Saved) -> list[Run | None]:
    return [history.last_run(cell) for cell in saved.answers_to(plan.name)]


def _must_wait(plan: Plan, saved: Saved) -> _Wait | None:
    """A card on code that the notebook no longer holds, or that Python has not seen, would mislead."""
    not_run, cells = "its cell has not been run since the kernel started", saved.answers_to(plan.name)
    if is_edited(plan.name, saved):
        return _Wait(
            "its code has changed since it was last run", "Run the cell that you changed, then this one again."
        )
    if (found := script(plan.name, saved)).waiting:
        return _Wait(not_run, f"{found.remark} Then run this one again.")
    is_defined_there = any(re.search(rf"\b{re.escape(plan.name)}\b", cell.source) for cell in cells)
    if is_defined_there and found.text is None and plan.name not in answers() and not any(map(history.last_run, cells)):
        return _Wait(not_run, "Run your answer's cell, then this one again.")
    return None


def _judge(plan: Plan, saved: Saved) -> Verdict:
    try:
        with as_it_stands(plan.name, saved) as gone:
            _recheck_helpers(plan)
            verdict = _trial(plan, _verdicts)
        verdict = _with_what_the_cells_tell(verdict, plan, saved, gone)
    except Exception as error:
        verdict = Verdict(plan.title, "broken", failure=Failure(problem=exception_text(error)))
    _verdicts[plan.title] = verdict
    return verdict


def _trial(plan: Plan, earlier: Mapping[str, Verdict]) -> Verdict:
    return practised(plan, run_trial(plan, _run, earlier), _run, earlier)


def _run(requests: Sequence[Request]) -> list[str]:
    return run_here(requests, answers())


def _recheck_helpers(plan: Plan) -> None:
    """A helper that failed its checks may have been mended since, and must not be blamed then."""
    used = names_used(plan.name, answers())
    for title in [title for title, verdict in _verdicts.items() if verdict.status == "failed" and title in used]:
        _verdicts[title] = _trial(_plans[title], {})


def _with_what_the_cells_tell(verdict: Verdict, plan: Plan, saved: Saved, gone: set[str]) -> Verdict:
    found, failure = script(plan.name, saved), verdict.failure
    verdict = replace(verdict, note=f"{verdict.note} {found.remark}".strip())
    if verdict.status != "failed" or not failure:
        return verdict
    runs = [(cell, run) for cell in saved.answers_to(plan.name) if (run := history.last_run(cell))]
    untouched = runs and all(cell.was_released_as(run.source) for cell, run in runs)
    if untouched and (failure.fault == "leftover" or any(run.writes == plan.name for _, run in runs)):
        return Verdict(plan.title, "unattempted")  # A stub may hold much code of the teacher's.
    if failure.fault in ("missing", "NameError") and (hint := _why_undefined(failure, [r for _, r in runs], gone)):
        return replace(verdict, failure=replace(failure, hint=hint))
    return verdict


def _why_undefined(failure: Failure, runs: list[Run], gone: set[str]) -> str:
    if error := next((run.error for run in runs if run.error), ""):
        return f"Your answer's cell stopped with {error} when it was last run. Mend that, and run it again."
    for name in sorted(gone):
        if f"called {name}." in failure.problem or f"name '{name}'" in failure.problem:
            return (
                f"Python remembers {name} from a cell that has since been changed or deleted. "
                "Your notebook is marked from a fresh start, so a cell must still define it."
            )
    return ""


def _reminder(name: str) -> Failure:
    first_line = f", and keep %%writefile {name} as its first line" if name.endswith(".py") else ""
    return Failure(problem=f"Once you have written your answer, run its cell{first_line}. Then run this one again.")


def _further_help(plan: Plan, verdict: Verdict, saved: Saved) -> str:
    """The replay, and the offer to say where to look. Only a student wants them."""
    if verdict.status != "failed" or _nbgrader_step():
        return ""
    from labkit.replay.view import replay

    with as_it_stands(plan.name, saved):
        html = replay(verdict, _run)
        if html and not looking.obstacle(with_practice(plan), cell_of(plan.name, saved)):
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


_follow_the_kernel()
