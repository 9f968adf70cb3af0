"""Where to look: the search for a small change that mends an answer, in the student's own kernel."""

import json
import time
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

from labkit.checks.card import box, card
from labkit.checks.hinting import with_mend
from labkit.checks.plan import Plan
from labkit.checks.practice import KnownFaults, with_practice
from labkit.checks.verdict import Verdict
from labkit.hints.code import may_do_harm
from labkit.notebook.cards import HIDE_LOST_WIDGET, show, show_widget
from labkit.notebook.current import CurrentAnswer
from labkit.notebook.verdicts import judge, plans, runner_for
from labkit.runner.dependencies import names_used
from labkit.runner.messages import Request, Runner
from labkit.runner.perform import answers, run_here
from labkit.runner.timeout import paused

UNASKED_SECONDS = 1.0
_ENOUGH_CASES = 8
_SEARCHING = "Trying small changes to your code. That can take half a minute."
_NOTHING = "A search for a small change that mends this cell found none."
_STOPPED = "The search was stopped."
_STYLE = """<style>
.labkit-ask.jupyter-widgets-disconnected { display: none }
.jp-OutputArea-child:has(.labkit-ask:not(.jupyter-widgets-disconnected)) + * .labkit-still { display: none }
</style>"""


class _Found(NamedTuple):
    """The lines to look at, each with a question, or else why none can be named."""

    where: str = ""
    why_not: str = ""


class _OutOfTime(BaseException):
    """Not an Exception, so that the search lets it pass."""


def where_to_look(task: str) -> None:
    """Search for a small change that mends your answer to this task, and name its line. The change is not shown."""
    from IPython.display import DisplayHandle

    name = str(getattr(task, "__name__", task))  # The quotes are easily forgotten.
    plan = plans.get(name) or next((plan for plan in plans.values() if plan.name == name), None)
    if plan is None:
        known = f" These have been run: {', '.join(plans)}." if plans else ""
        show(_own_card("Where to look", f"No check called {name!r} has been run. Run its cell first.{known}"))
        return
    output, words = DisplayHandle(), _STOPPED
    output.display(_own_card(plan.title, _SEARCHING), raw=True)
    try:
        words = _advice(plan, CurrentAnswer(plan.name, plan.title))
    finally:
        output.update(_own_card(plan.title, words), raw=True)


def show_failed(plan: Plan, verdict: Verdict, answer: CurrentAnswer, replay: str) -> None:
    """A failed check's card. It says where to look if that is quickly found, and otherwise has a button."""
    from IPython.display import DisplayHandle

    def bundle(found: _Found) -> dict[str, str]:
        shown = with_mend(verdict, found.where) if found.where else verdict
        remark = f'<div style="font-size:.92em">{escape(found.why_not)}</div>' if found.why_not else ""
        return {"text/plain": f"{shown.text()}\n{found.why_not}".strip(), "text/html": card(shown, replay + remark)}

    def search_in_full() -> None:
        found = _Found(why_not=_STOPPED)
        output.update(bundle(_Found(why_not=_SEARCHING)), raw=True)
        try:
            now = CurrentAnswer(plan.name, plan.title)
            changed = _Found(why_not="Your code has changed since this check. Run this cell again.")
            found = _search(plan, now, runner_for(plan)) if _code_of(plan, now) == code else changed
        finally:
            output.update(bundle(found), raw=True)

    output, code = DisplayHandle(), _code_of(plan, answer)
    if verdict.helper or _why_not(plan, answer.source()):
        show(bundle(_Found()))
        return
    try:
        show(bundle(_search(plan, answer, _runner_until(time.monotonic() + UNASKED_SECONDS))))
    except _OutOfTime:
        output.display(bundle(_Found()), raw=True)
        _offer(plan.title, search_in_full)


def _advice(plan: Plan, answer: CurrentAnswer) -> str:
    if obstacle := answer.obstacle():
        return f"{plan.title}: {obstacle.reason}. {obstacle.remedy}"
    verdict = judge(plan, answer)
    if verdict.status != "failed" or not verdict.failure:
        return f"There is nothing to look for: {verdict.headline}."
    if verdict.helper:
        return verdict.failure.hint
    return _why_not(plan, answer.source()) or "".join(_search(plan, answer, runner_for(plan)))


def _search(plan: Plan, answer: CurrentAnswer, runner: Runner) -> _Found:
    from labkit.hints.search import find_mend

    # The search has its own bounds, and a browser must not take it for an endless loop.
    with paused(), answer.as_marked():
        unchecked = {task.name for task in answer.saved.tasks} - {other.name for other in plans.values()}
        if helpers := unchecked & names_used(plan.name, answers()):
            return _Found(
                why_not=f"{plan.name} uses {min(helpers)}, and the mistake may be there. Run its check first."
            )
        mend = find_mend(with_practice(plan), answer.source(), runner, known=[*answers()])
    return _Found(mend.hint) if mend else _Found(why_not=_NOTHING)


def _why_not(plan: Plan, cell: str) -> str:
    """Why there can be no search, or ''."""
    # A stand-in for a hidden judge lets any unknown result pass, so its cases are no evidence.
    groups = with_practice(plan).groups
    telling = [{c.request for c in group.cases if not isinstance(c.judge, KnownFaults)} for group in groups]
    if not all(telling) or len(set().union(*telling)) < _ENOUGH_CASES:
        return "There are too few cases here to trust a search: a wrong change could pass them all."
    if not cell:
        return f"No cell that has been run defines {plan.name}, so there is no code to search."
    if may_do_harm(cell):
        return "The search runs changed copies of your code, and those could harm your files. So it is not run here."
    return ""


def _code_of(plan: Plan, answer: CurrentAnswer) -> tuple[str, list[Any]]:
    """Stays equal for as long as neither the answer nor a function that it calls is defined anew."""
    used = [answers().get(name) for name in sorted(names_used(plan.name, answers()))]
    return answer.source(), [value for value in used if callable(value)]


def _runner_until(deadline: float) -> Runner:
    def run(requests: Sequence[Request]) -> list[str]:
        lines = run_here(requests, answers(), max(deadline - time.monotonic(), 0.01), patience=1)
        if time.monotonic() > deadline:
            raise _OutOfTime
        return lines

    return run


def _offer(title: str, search: Callable[[], None]) -> None:
    """A button. Where widgets do not run, as in a notebook that is opened again, a line of code takes its place."""
    call = escape(f"where_to_look({json.dumps(title, ensure_ascii=False)})")
    line = f'<div class="labkit-still">Stuck? Run this in a new cell: <code>{call}</code></div>'
    try:
        from ipywidgets import Button
    except ImportError:
        show({"text/html": line, "text/plain": ""})
        return

    def pressed(_: object) -> None:
        button.layout.display = "none"
        search()

    button = Button(description="Show me where to look", layout={"width": "14em"})
    button.add_class("labkit").add_class("labkit-ask").on_click(pressed)
    show_widget(button)
    show({"text/html": HIDE_LOST_WIDGET + _STYLE + line, "text/plain": ""})


def _own_card(title: str, words: str) -> dict[str, str]:
    html = box("unattempted", [f"<b>{escape(title)}</b>", f'<div style="white-space:pre-wrap">{escape(words)}</div>'])
    return {"text/plain": words, "text/html": html}
