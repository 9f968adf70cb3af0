"""A verdict as HTML. Styles are inline and colours translucent, so that it suits any page and both themes."""

import re
from collections.abc import Callable, Sequence
from html import escape

from labkit.checks.verdict import BEFORE, THEN, CaseKind, Failure, Panel, Status, Verdict

# Blue and orange stay apart for colour-blind readers, and each state has its own sign as well.
_STATES = {
    "passed": ("✓", "0,114,178"),
    "failed": ("✗", "213,94,0"),
    "unattempted": ("○", "128,128,128"),
    "broken": ("!", "204,121,167"),
}
_CODE = "font-family:var(--jp-code-font-family,monospace);font-size:.95em;white-space:pre-wrap;overflow-wrap:anywhere"
_LONG_FLOAT = re.compile(r"-?\d+\.(?!0000)\d{8,}")
_ROW = "display:flex;flex-wrap:wrap;align-items:flex-start;gap:.6em 1.8em;max-width:100%"
# These also undo what Jupyter's style sheet does to a table.
_TABLE = "font-size:inherit;border:0;border-collapse:collapse;table-layout:auto;width:auto;margin:1px;color:inherit"
_CELL = (
    "box-sizing:border-box;min-width:1.45em;max-width:none;white-space:pre;text-align:center;border:1px solid #999;"
    "line-height:1.45;vertical-align:middle;"
)
_WALL, _FLOOR = "padding:0;background:#444;color:#ddd;", "padding:0;background:#fff;color:#0072b2;"
_MARK = "background:rgba(230,159,0,.4);outline:2px solid rgb(213,94,0);outline-offset:-2px;font-weight:bold"


def card(verdict: Verdict, extra: str = "") -> str:
    """The card that stands under a test cell and on a feedback page. `extra` is trusted HTML that goes last."""
    parts = [f"<div><b>{sign(verdict.status)} {escape(verdict.title)}</b>: {verdict.headline}</div>"]
    if verdict.note:
        parts.append(f"<div>{escape(verdict.note)}</div>")
    if verdict.status == "failed" and len(verdict.checks) > 1:
        items = [f"<span>{sign('passed' if ok else 'failed')} {escape(about)}</span>" for about, ok in verdict.checks]
        parts.append(f'<div style="display:flex;flex-wrap:wrap;gap:.1em 1.2em;font-size:.92em">{"".join(items)}</div>')
    if verdict.failure:
        parts += _failure(verdict.failure, verdict.look)
    if verdict.shown:
        parts.append(_panels(verdict.shown, verdict.look))
    return box(verdict.status, [*parts, extra])


def box(state: Status, parts: list[str]) -> str:
    colour = _STATES[state][1]
    style = (
        f"border-left:5px solid rgb({colour});background:rgba({colour},.08);border-radius:4px;padding:.6em .9em;"
        "display:grid;grid-template-columns:minmax(0,1fr);gap:.6em;max-width:60em;line-height:1.45"
    )
    # The ignore classes keep MathJax away from dollar signs in what a student printed.
    return f'<div class="labkit-card tex2jax_ignore mathjax_ignore" style="{style}">{"".join(parts)}</div>'


def sign(state: Status) -> str:
    return f'<span role="img" aria-label="{state}" style="font-weight:bold">{_STATES[state][0]}</span>'


def _failure(failure: Failure, look: str) -> list[str]:
    """The words come first, so that no grid pushes them off the screen."""
    parts = []
    if failure.before:
        calls = f'<div style="{_CODE};max-height:9em;overflow:auto">{escape(failure.before)}</div>'
        parts.append(f'<div>{BEFORE}{calls}</div><div style="margin-bottom:-.6em">{THEN}</div>')
    if failure.tried:
        is_long_call = failure.case_kind is CaseKind.CALL and len(failure.tried) > 200 and failure.given
        tried = failure.tried.partition("(")[0] + "(input)" if is_long_call else failure.tried
        if failure.case_kind is CaseKind.RUN:
            tried += " the input below" if failure.given else " no input"
        parts.append(f'<div style="{_CODE};max-height:14em;overflow:auto">{escape(tried)}</div>')
    if failure.problem:
        sentence, _, line = failure.problem.partition("\n")
        parts.append(f'<div>{escape(sentence)}<div style="{_CODE}">{escape(line)}</div></div>')
    if failure.where:
        lines = f'<div style="white-space:pre-wrap">{escape(failure.where)}</div>'
        parts.append(f"<div><b>Where to look.</b> A small change makes your answer pass these checks.{lines}</div>")
    if failure.hint:
        parts.append(f"<div><b>Hint.</b> {escape(failure.hint)}</div>")
    # The results wrap as one, so that they stay side by side.
    if groups := [_panels(panels, look) for panels in (failure.given, failure.results) if panels]:
        parts.append(f'<div style="{_ROW}">{"".join(groups)}</div>')
    return parts


def _panels(panels: Sequence[Panel], look: str) -> str:
    inner = "".join(_panel(panel, look) for panel in panels)
    return f'<div style="{_ROW}">{inner}</div>'


def _panel(panel: Panel, look: str) -> str:
    if panel.picture:
        source = escape(f"data:image/png;base64,{panel.picture}")
        style = "display:block;max-width:100%;max-height:16em;border-radius:4px"
        body = f'<img src="{source}" alt="{escape(panel.text)}" style="{style}">'
    elif panel.grid is not None:
        body = _grid(panel, look)
    else:
        body = f'<div style="{_CODE}">{escape(panel.text)}</div>'
    caption = f" ({escape(panel.caption)})" if panel.caption else ""
    label = f'<div style="font-size:.85em;opacity:.8">{escape(panel.label)}{caption}</div>'
    height = 36 if look == "maze" else 21
    return f'<div style="max-width:100%">{label}<div style="max-height:{height}em;overflow:auto">{body}</div></div>'


def _grid(panel: Panel, look: str) -> str:
    grid, marks, (top, left) = panel.grid or [], set(panel.marks), panel.origin

    def style(r: int, c: int) -> str:
        if r < 0 or c < 0:
            own = "padding:.1em .45em;font-weight:bold;border:0;"
        elif look == "maze":
            own = _WALL if grid[r][c : c + 1] == ["1"] else _FLOOR
        else:
            own = "padding:.1em .45em;"
        is_marked = (r if r < 0 else r + top, c if c < 0 else c + left) in marks
        return f' style="{_CELL}{own}{_MARK if is_marked else ""}"'

    def shown(text: str, is_marked: bool) -> str:
        if look == "maze":
            text = {"0": "", "'.'": "●"}.get(text, text)
        elif not is_marked and _LONG_FLOAT.fullmatch(text):
            text = text[: text.index(".") + 5] + "…"
        return text or "\xa0"

    rows = [
        [shown(text, (r, c) in marks) for c, text in enumerate(row or [""], left)] for r, row in enumerate(grid, top)
    ]
    columns = panel.columns if any(panel.columns or ()) else None
    size = "font-size:.6em" if look == "maze" and max(map(len, grid)) >= 16 else ""
    described = panel.text + "".join(f"; differs at {panel.place(r, c)}" for r, c in panel.marks[:3])
    html = grid_table(rows, columns, panel.index, style, ' style="background:none;border:0"')
    return f'<div role="img" aria-label="{escape(described)}" style="{_CODE};{size}">{html}</div>'


def grid_table(
    rows: Sequence[Sequence[str]],
    columns: Sequence[str] | None,
    index: Sequence[str] | None,
    attributes: Callable[[int, int], str],
    row_attributes: str = "",
) -> str:
    """A grid as a table, with any headings in row -1 and labels in column -1. `attributes` are those of a place's tag.

    Cells are left unclosed, as HTML allows, since a replay has tens of thousands.
    """
    lines = []
    if columns is not None:
        heads = [f"<th{attributes(-1, c)}>{escape(text)}" for c, text in enumerate(columns)]
        lines.append(("" if index is None else f"<th{attributes(-1, -1)}>") + "".join(heads))
    for r, row in enumerate(rows):
        cells = [f"<td{attributes(r, c)}>{escape(text)}" for c, text in enumerate(row)] or ["<th>[]"]
        lines.append(("" if index is None else f"<th{attributes(r, -1)}>{escape(index[r])}") + "".join(cells))
    body = "".join(f"<tr{row_attributes}>{line}</tr>" for line in lines)
    return f'<table style="{_TABLE}">{body}</table>'
