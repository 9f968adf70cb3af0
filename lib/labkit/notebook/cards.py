"""The parts that a notebook's cards share: a line on a task, and the way to the screen."""

from html import escape
from typing import Any, Literal, NamedTuple

from labkit.checks.card import box, sign
from labkit.checks.verdict import Status
from labkit.notebook.current import Obstacle

# A notebook that is opened again has lost its widgets, and JupyterLab would put an error in each one's place.
HIDE_LOST_WIDGET = (
    "<style>.jp-OutputArea-child:has(+ .jp-OutputArea-child .labkit-still):not(:has(.labkit, .labkit-still))"
    " { display: none }</style>"
)
WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"
_SIGNS = {"waiting": ("?", "not checked"), "manual": ("✎", "marked by a person")}

TaskState = Status | Literal["waiting", "manual"]


class TaskLine(NamedTuple):
    title: str
    state: TaskState
    words: str
    optional: bool = False

    @property
    def label(self) -> str:
        return f"{self.title} (optional)" if self.optional else self.title


def show(bundle: dict[str, Any]) -> None:
    from IPython.display import display

    display(bundle, raw=True)


def widget_view(widget: Any) -> dict[str, Any]:
    return {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}


def show_widget(widget: Any) -> None:
    """Where widgets cannot run, this shows nothing."""
    show({WIDGET_TYPE: widget_view(widget), "text/html": "<span></span>", "text/plain": ""})


def obstacle_line(title: str, obstacle: Obstacle, optional: bool = False) -> TaskLine:
    return TaskLine(title, "failed" if obstacle.is_error else "waiting", obstacle.reason, optional)


def obstacle_card(title: str, obstacle: Obstacle) -> str:
    code = f"<div><code>{escape(obstacle.code)}</code></div>" if obstacle.code else ""
    parts = [line_html(obstacle_line(title, obstacle)), code, f"<div>{escape(obstacle.remedy)}</div>"]
    return box("failed" if obstacle.is_error else "unattempted", parts)


def line_html(line: TaskLine) -> str:
    return f"<div>{state_sign(line.state)} <b>{escape(line.label)}</b>: {escape(line.words)}</div>"


def state_sign(state: TaskState) -> str:
    if state != "waiting" and state != "manual":
        return sign(state)
    return '<span role="img" aria-label="{1}" style="font-weight:bold">{0}</span>'.format(*_SIGNS[state])
