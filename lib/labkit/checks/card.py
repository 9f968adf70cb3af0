"""A verdict as HTML. Styles are inline and colours translucent, so that it suits any page and both themes."""

from collections.abc import Sequence
from html import escape

from labkit.checks.verdict import Panel, Verdict

# Blue and orange stay apart for colour-blind readers, and each state has its own sign as well.
_STATES = {
    "passed": ("✓", "0,114,178"),
    "failed": ("✗", "213,94,0"),
    "unattempted": ("○", "128,128,128"),
    "broken": ("!", "204,121,167"),
}
_CODE = "font-family:var(--jp-code-font-family,monospace);font-size:.95em;white-space:pre-wrap;overflow-wrap:anywhere"
_MARK = "background:rgba(230,159,0,.4);outline:2px solid rgb(213,94,0);outline-offset:-2px;font-weight:bold"


def card(verdict: Verdict, extra: str = "") -> str:
    """The card that stands under a test cell and on a feedback page. `extra` is trusted HTML that goes last."""
    parts = [f"<div><b>{sign(verdict.status)} {escape(verdict.title)}</b>: {verdict.headline}</div>"]
    if verdict.note:
        parts.append(f"<div>{escape(verdict.note)}</div>")
    if verdict.status == "failed" and len(verdict.checks) > 1:
        items = [f"<span>{sign('passed' if ok else 'failed')} {escape(about)}</span>" for about, ok in verdict.checks]
        parts.append(f'<div style="display:flex;flex-wrap:wrap;gap:.1em 1.2em;font-size:.92em">{"".join(items)}</div>')
    if failure := verdict.failure:
        panels = "".join(_panel(panel, verdict.look) for panel in failure.given + failure.results)
        if failure.tried:
            long_call = len(failure.tried) > 200 and failure.given
            tried = failure.tried.partition("(")[0] + "(input)" if long_call else failure.tried
            parts.append(f'<div style="{_CODE}">{escape(tried)}</div>')
        if panels:
            parts.append(f'<div style="display:flex;flex-wrap:wrap;gap:.6em 1.8em">{panels}</div>')
        if failure.problem:
            sentence, _, line = failure.problem.partition("\n")
            parts.append(f'<div>{escape(sentence)}<div style="{_CODE}">{escape(line)}</div></div>')
        if failure.hint:
            parts.append(f"<div><b>Hint.</b> {escape(failure.hint)}</div>")
    return box(verdict.status, [*parts, extra])


def progress_card(verdicts: Sequence[Verdict], summary: str) -> str:
    """One line per task, under a bar."""
    bar = "".join(
        f'<span style="flex:1;text-align:center;border-radius:3px;background:rgba({_STATES[v.status][1]},.25)">'
        f"{sign(v.status)}</span>"
        for v in verdicts
    )
    lines = "".join(f"<div>{sign(v.status)} <b>{escape(v.title)}</b>: {v.headline}</div>" for v in verdicts)
    state = "passed" if all(v.status == "passed" for v in verdicts) else "unattempted"
    bar = f'<div aria-hidden="true" style="display:flex;gap:3px">{bar}</div>'
    return box(state, [f"<div><b>{escape(summary)}</b></div>", bar, f"<div>{lines}</div>"])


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


def _panel(panel: Panel, look: str) -> str:
    body = _grid(panel, look) if panel.grid else f'<div style="{_CODE};white-space:pre-wrap">{escape(panel.text)}</div>'
    label = f'<div style="font-size:.85em;opacity:.8">{escape(panel.label)}</div>'
    return f'<div style="max-width:100%;max-height:36em;overflow:auto">{label}{body}</div>'


def _grid(panel: Panel, look: str) -> str:
    grid, marks = panel.grid or [], set(panel.marks)
    width = max(map(len, grid))
    cells = []
    for r, row in enumerate(grid):
        for c, text in enumerate(row):
            style = "grid-column-start:1;" * (c == 0) + "box-shadow:0 0 0 .5px #999;"
            if look == "maze":
                style += "background:#444;color:#ddd;" if text == "1" else "background:#fff;color:#0072b2;"
                text = {"0": "", "1": "1", "'.'": "●"}.get(text, text)
            else:
                style += "padding:.1em .45em;"
            cells.append(f'<span style="{style}{_MARK * ((r, c) in marks)}">{escape(text) or "&nbsp;"}</span>')
    size = f"font-size:{0.95 if width < 16 else 0.6}em;" if look == "maze" else ""
    style = (
        f"{_CODE};{size}white-space:pre;display:inline-grid;margin:1px;text-align:center;"
        f"grid-template-columns:repeat({width},minmax(1.45em,max-content))"
    )
    described = panel.text + "".join(f"; differs at row {r}, column {c}" for r, c in panel.marks[:3])
    return f'<div role="img" aria-label="{escape(described)}" style="{style}">{"".join(cells)}</div>'
