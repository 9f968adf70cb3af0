"""Where to look: the search for a small change that mends an answer, in the student's own kernel."""

import json
import re
from html import escape

from labkit.checks.card import box
from labkit.checks.plan import Plan
from labkit.checks.practice import KnownFaults, with_practice
from labkit.notebook.cards import show
from labkit.notebook.current import CurrentAnswer
from labkit.notebook.verdicts import judge, plans, runner_for
from labkit.runner.here import answers
from labkit.runner.timeout import paused

_SEARCHING = "Trying small changes to your code. That can take half a minute."
_ENOUGH_CASES = 8
_TOUCHES_FILES = re.compile(
    r"\b(?:os|shutil|subprocess)\b|\.(?:write\w*|unlink|rmdir|rename|to_csv|to_excel|save\w*)\("
    r"|\bopen\(.*[\"'][wax][bt+]*[\"']"
)


def where_to_look(task: str) -> None:
    """Search for a small change that mends your answer to this task, and name its line. The change is not shown."""
    from IPython.display import DisplayHandle

    name = str(getattr(task, "__name__", task))  # The quotes are easily forgotten.
    plan = plans.get(name) or next((plan for plan in plans.values() if plan.name == name), None)
    if plan is None:
        known = f" These have been run: {', '.join(plans)}." if plans else ""
        show(_card("Where to look", f"No check called {name!r} has been run. Run its cell first.{known}"))
        return
    output, words = DisplayHandle(), "The search was stopped."
    output.display(_card(plan.title, _SEARCHING), raw=True)
    try:
        with paused():  # The search has its own bounds, and a browser must not take it for an endless loop.
            words = _advice(plan, CurrentAnswer(plan.name, plan.title))
    finally:
        output.update(_card(plan.title, words), raw=True)


def offer(plan: Plan, answer: CurrentAnswer) -> str:
    """The last line of a failed card, or '' if there can be no search."""
    if _why_not(with_practice(plan), answer.source()):
        return ""
    call = f"where_to_look({json.dumps(plan.title, ensure_ascii=False)})"
    return f'<div style="font-size:.92em">Stuck? Run this in a new cell: <code>{escape(call)}</code></div>'


def _advice(plan: Plan, answer: CurrentAnswer) -> str:
    """The lines to look at, each with a question, or why none can be named."""
    from labkit.hints.search import find_mend

    if obstacle := answer.obstacle():
        return f"{plan.title}: {obstacle.reason}. {obstacle.remedy}"
    verdict = judge(plan, answer)
    if verdict.status != "failed":
        return f"There is nothing to look for: {verdict.headline}."
    with answer.as_marked():
        if reason := _why_not(with_practice(plan), answer.source()):
            return reason
        if mend := find_mend(with_practice(plan), answer.source(), runner_for(plan), known=[*answers()]):
            return mend.hint
    return "No small change makes it pass every check here. Step through the failed check, and think the method over."


def _why_not(plan: Plan, cell: str) -> str:
    """Why there can be no search, or ''."""
    # A stand-in for a hidden judge lets any unknown result pass, so its cases are no evidence.
    telling = [{c.request for c in group.cases if not isinstance(c.judge, KnownFaults)} for group in plan.groups]
    if not all(telling) or len(set().union(*telling)) < _ENOUGH_CASES:
        return "There are too few cases here to trust a search: a wrong change could pass them all."
    if not cell:
        return f"No cell that has been run defines {plan.name}, so there is no code to search."
    if _TOUCHES_FILES.search(cell):
        return "The search runs changed copies of your code, and those could harm your files. So it is not run here."
    return ""


def _card(title: str, words: str) -> dict[str, str]:
    html = box("unattempted", [f"<b>{escape(title)}</b>", f'<div style="white-space:pre-wrap">{escape(words)}</div>'])
    return {"text/plain": words, "text/html": html}
