"""A verdict as HTML. Styles are inline and colours translucent, so that it suits any page and both themes."""

import re
from collections.abc import Sequence
from html import escape

from labkit.checks.verdict import BEFORE, THEN, CaseKind, Failure, Panel, Verdict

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
_FIRST = "grid-column-start:1;"
_HEAD = "padding:.1em .45em;font-weight:bold;"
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


def box(state: str, parts: list[str]) -> str:
    colour = _STATES[state][1]
    style = (
        f"border-left:5px solid rgb({colour});background:rgba({colour},.08);border-radius:4px;padding:.6em .9em;"
        "display:grid;grid-template-columns:minmax(0,1fr);gap:.6em;max-width:60em;line-height:1.45"
    )
    # The ignore classes keep MathJax away from dollar signs in what a student printed.
    return f'<div class="labkit-card tex2jax_ignore mathjax_ignore" style="{style}">{"".join(parts)}</div>'


def sign(state: str) -> str:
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
    cells = []
    if panel.columns is not None and any(panel.columns):
        cells.append(_cell("", _FIRST, False))
        cells += [_cell(text, _HEAD, (-1, c) in marks) for c, text in enumerate(panel.columns, left)]
    for r, row in enumerate(grid, top):
        if panel.index is not None:
            cells.append(_cell(panel.index[r - top], _FIRST + _HEAD, (r, -1) in marks))
        for c, text in enumerate(row or [""], left):
            style = _FIRST if c == left and panel.index is None else ""
            if look == "maze":
                style += "background:#444;color:#ddd;" if text == "1" else "background:#fff;color:#0072b2;"
                text = {"0": "", "1": "1", "'.'": "●"}.get(text, text)
            else:
                style += "padding:.1em .45em;"
                if (r, c) not in marks and _LONG_FLOAT.fullmatch(text):
                    text = text[: text.index(".") + 5] + "…"
            cells.append(_cell(text, style + "box-shadow:0 0 0 .5px #999;", (r, c) in marks))
    width = max(map(len, grid)) if panel.columns is None else len(panel.columns) + 1
    size = f"font-size:{0.95 if width < 16 else 0.6}em;" if look == "maze" else ""
    # A column is never narrower than its widest cell. A grid that does not fit scrolls.
    style = (
        f"{_CODE};{size}white-space:pre;display:inline-grid;vertical-align:top;margin:1px;text-align:center;"
        f"grid-template-columns:repeat({width},max-content)"
    )
    described = panel.text + "".join(f"; differs at {panel.place(r, c)}" for r, c in panel.marks[:3])
    return f'<div role="img" aria-label="{escape(described)}" style="{style}">{"".join(cells)}</div>'


def _cell(text: str, style: str, is_marked: bool) -> str:
    style = f"box-sizing:border-box;min-width:1.45em;{style}{_MARK if is_marked else ''}"
    return f'<span style="{style}">{escape(text) or "&nbsp;"}</span>'
