"""What a check cell shows in a student's notebook. Importing this starts to follow the kernel."""

import os
import sys
from dataclasses import replace
from typing import Any

from labkit.checks.card import card
from labkit.checks.plan import Plan
from labkit.checks.verdict import Failure, Verdict
from labkit.notebook import run_magic
from labkit.notebook.cards import obstacle_card, show
from labkit.notebook.current import CurrentAnswer, Obstacle
from labkit.notebook.history import history
from labkit.notebook.verdicts import judge, note_check, runner_for
from labkit.notebook.where_to_look import show_failed, where_to_look
from labkit.runner.perform import answers
from labkit.source import definitions

# An output may press a button for one of JupyterLab's commands. This one toggles, so the script looks first.
_SWITCH = """<button hidden data-commandlinker-command="notebook:toggle-all-cell-line-numbers"></button><script>
(button => setTimeout(() => {
  const notebook = button?.closest(".jp-Notebook");
  if (notebook?.offsetParent && !notebook.querySelector(".cm-lineNumbers")) button.click();
}))(document.currentScript?.previousElementSibling)
</script>"""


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
    answers().setdefault("where_to_look", where_to_look)  # A failed card offers it, and it should need no import.
    answer = note_check(plan)
    obstacle = answer.obstacle()
    verdict = Verdict(plan.title, "unattempted") if obstacle else judge(plan, answer)
    if verdict.status == "failed" and not _nbgrader_step():  # Only a student wants the replay, and where to look.
        show_failed(plan, verdict, answer, _replay(plan, verdict, answer))
    else:
        text, html = _text_and_card(plan, verdict, obstacle)
        if _nbgrader_step() == "validate" and verdict.status != "passed":
            raise _NotPassed(text)
        show({"text/plain": text, "text/html": html})
    # Practice carries no points, so an answer that fails only there has its full share.
    return _Points(plan.points if verdict.share == 1 else verdict.points(plan.points))


def _text_and_card(plan: Plan, verdict: Verdict, obstacle: Obstacle | None) -> tuple[str, str]:
    if obstacle:
        text = "\n\n".join(filter(None, [f"{plan.title}: {obstacle.reason}", obstacle.code, obstacle.remedy]))
        return text, obstacle_card(plan.title, obstacle)
    shown = replace(verdict, failure=_reminder(plan.name)) if verdict.status == "unattempted" else verdict
    return shown.text(), card(shown)


def _reminder(name: str) -> Failure:
    first_line = f", and keep %%writefile {name} as its first line" if name.endswith(".py") else ""
    return Failure(problem=f"Once you have written your answer, run its cell{first_line}. Then run this one again.")


def _replay(plan: Plan, verdict: Verdict, answer: CurrentAnswer) -> str:
    from labkit.replay.view import replay

    with answer.as_marked():
        return replay(verdict, runner_for(plan))


def _nbgrader_step() -> str:
    """'autograde' or 'validate' if nbgrader runs the notebook, and '' for a student."""
    return os.environ.get("NBGRADER_EXECUTION", "")


def _follow_the_kernel() -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel") and _nbgrader_step() != "autograde":
        history.follow(shell)
        run_magic.install(shell)
        _show_line_numbers(shell)


def _show_line_numbers(shell: Any) -> None:
    """Hints and errors cite them, and a notebook has no setting for them."""
    _count_leading_empty_lines(shell)
    if "JPY_SESSION_NAME" in os.environ:  # Only a Jupyter server sets that.
        from IPython.display import display

        display({"text/html": _SWITCH, "text/plain": ""}, raw=True)


def _count_leading_empty_lines(shell: Any) -> None:
    """IPython drops them, after which its numbers are not those beside the cell. Only a magic needs that."""
    from IPython.core.inputtransformer2 import leading_empty_lines

    def unless_above_a_definition(lines: list[str]) -> list[str]:
        rest: list[str] = leading_empty_lines(lines)
        is_plain = bool(rest) and rest[0][0] not in "% \t" and definitions("".join(rest))
        return lines if is_plain else rest

    steps = shell.input_transformer_manager.cleanup_transforms
    steps[:] = [unless_above_a_definition if step is leading_empty_lines else step for step in steps]


_follow_the_kernel()
