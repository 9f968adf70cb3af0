"""The progress card: a line for each task, under a bar."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from labkit.checks.card import box, sign
from labkit.notebook.current import Obstacle
from labkit.notebook.history import history
from labkit.notebook.saved import Saved, Task

_COLOURS = {"passed": "0,114,178", "failed": "213,94,0"}
_SIGNS = {"waiting": ("?", "not checked"), "by a person": ("✎", "marked by a person")}


class Line(NamedTuple):
    """`state` is a verdict's status, 'waiting' or 'by a person'."""

    title: str
    state: str
    words: str
    optional: bool = False

    @property
    def label(self) -> str:
        return f"{self.title} (optional)" if self.optional else self.title


def listed_tasks(titles: Sequence[str], saved: Saved) -> list[Task]:
    """The tasks with these titles and those that a person marks, in the notebook's order.

    With no titles, or with one that the lab no longer has, every task above the running cell is listed.
    """
    if not saved.tasks:
        return [Task(title, title, False, (), 0) for title in titles]
    places = (k for k, cell in enumerate(saved.cells) if cell.id == history.cell_id() or cell.source == history.running)
    here = next(places, len(saved.cells))
    everything = not titles or not set(titles) <= {task.title for task in saved.tasks}
    return [t for t in saved.tasks if t.title in titles or (t.place < here and (everything or not t.name))]


def for_a_person(task: Task) -> Line:
    words = "a person marks this"
    if task.answers:
        cell = task.answers[0]
        run = history.runs.get(cell.id)
        if cell.was_released_as(cell.source) and (not run or run.source == cell.source):
            words += ". It was not attempted yet when the notebook was last saved"
    return Line(task.title, "by a person", words, task.optional)


def obstacle_line(title: str, obstacle: Obstacle, optional: bool = False) -> Line:
    return Line(title, "failed" if obstacle.is_error else "waiting", obstacle.reason, optional)


def obstacle_card(title: str, obstacle: Obstacle) -> str:
    code = f"<div><code>{escape(obstacle.code)}</code></div>" if obstacle.code else ""
    parts = [_line_html(obstacle_line(title, obstacle)), code, f"<div>{escape(obstacle.remedy)}</div>"]
    return box("failed" if obstacle.is_error else "unattempted", parts)


def summary(lines: Sequence[Line]) -> str:
    checked = [line for line in lines if line.state != "by a person"]
    words = f"{sum(line.state == 'passed' for line in checked)} of {len(checked)} tasks pass their visible checks."
    if waiting := sum(line.state == "waiting" for line in checked):
        words += f" {waiting} could not be checked yet."
    if by_person := len(lines) - len(checked):
        words += f" A person marks {by_person} more."
    return words


def advice(lines: Sequence[Line], saved: Saved) -> str:
    """What to do about tasks that could not be checked."""
    if not any(line.state == "waiting" for line in lines):
        return ""
    for cell in saved.cells:
        if cell.is_code and (run := history.last_run(cell)) and run.error:
            start = run.source.strip().partition("\n")[0][:50]
            return f"The cell that begins `{start}` stopped with {run.error}. Mend it, then choose Run All Cells."
    return "Choose Run All Cells. If that stops at an error, mend that cell and choose it again."


def progress_card(lines: Sequence[Line], headline: str, remark: str) -> str:
    bar = "".join(
        '<span style="flex:1;text-align:center;border-radius:3px;'
        f'background:rgba({_COLOURS.get(line.state, "128,128,128")},.25)">{_sign(line.state)}</span>'
        for line in lines
    )
    parts = [
        f"<div><b>{escape(headline)}</b> {escape(remark)}</div>",
        f'<div aria-hidden="true" style="display:flex;gap:3px">{bar}</div>',
        f"<div>{''.join(map(_line_html, lines))}</div>",
    ]
    done = all(line.state in ("passed", "by a person") or line.optional for line in lines)
    return box("passed" if done else "unattempted", parts)


def _line_html(line: Line) -> str:
    return f"<div>{_sign(line.state)} <b>{escape(line.label)}</b>: {escape(line.words)}</div>"


def _sign(state: str) -> str:
    if state not in _SIGNS:
        return sign(state)
    return '<span role="img" aria-label="{1}" style="font-weight:bold">{0}</span>'.format(*_SIGNS[state])
