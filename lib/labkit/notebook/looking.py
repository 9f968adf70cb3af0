"""Where to look: the search for a small change that mends an answer, in the student's own kernel."""

import json
import re
from html import escape

from labkit.checks.card import box
from labkit.checks.plan import Plan
from labkit.checks.practice import KnownFaults
from labkit.runner.here import answers
from labkit.runner.messages import Runner

SEARCHING = "Trying small changes to your code. That can take half a minute."
_ENOUGH_CASES = 8
_TOUCHES_FILES = re.compile(
    r"\b(?:os|shutil|subprocess)\b|\.(?:write\w*|unlink|rmdir|rename|to_csv|to_excel|save\w*)\("
    r"|\bopen\(.*[\"'][wax][bt+]*[\"']"
)


def advice(plan: Plan, cell: str, runner: Runner) -> str:
    """The lines to look at, each with a question, or why none can be named. `cell` holds the answer."""
    from labkit.hints.search import find_mend

    if reason := obstacle(plan, cell):
        return reason
    if mend := find_mend(plan, cell, runner, known=[*answers()]):
        return mend.hint
    return "No small change makes it pass every check here. Step through the failed check, and think the method over."


def obstacle(plan: Plan, cell: str) -> str:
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


def card(title: str, words: str) -> dict[str, str]:
    html = box("unattempted", [f"<b>{escape(title)}</b>", f'<div style="white-space:pre-wrap">{escape(words)}</div>'])
    return {"text/plain": words, "text/html": html}


def offer(title: str, is_imported: bool) -> str:
    """The last line of a failed card."""
    call = f"where_to_look({json.dumps(title, ensure_ascii=False)})"
    code = call if is_imported else f"from labkit import where_to_look; {call}"
    return f'<div style="font-size:.92em">Stuck? Run this in a new cell: <code>{escape(code)}</code></div>'
