"""A recording as HTML with no script, so that one view serves every notebook and the feedback page.

Each step is a radio button, which gives the arrow keys their meaning. Each part is written once, with a class for every
step at which it is on show. Where a notebook is not trusted and the style sheet is taken out, one sentence is left.
"""

import base64
import hashlib
from collections import defaultdict
from html import escape

from labkit.checks.card import grid_table
from labkit.checks.verdict import Verdict
from labkit.replay.recording import Recording, Step, Value, unpack
from labkit.runner.messages import Request, RequestKind, Runner, read_reply

_MAX_HTML = 300_000
_NEAR = 7  # The lines on show where the variables have to go under the code.
# The first rule keeps off the styles that a page has for classes of the same names.
_STYLE = """
& :where(div, span) { all: revert }
& > summary { cursor: pointer; font-weight: bold }
& .plain { display: none }
& .player { display: flex !important; flex-wrap: wrap; margin-top: .5em }
& input { appearance: none; flex: 1 1 1px; min-width: 0; height: 16px; margin: 0; padding: 0; border-radius: 0;
  border: 0; background: #0072b2aa; background-clip: content-box; cursor: pointer; outline: none }
& .few input { border-right: 2px solid transparent }
& input:checked ~ input { background-color: #8885 }
& input:checked { background-color: #d55e00; flex-basis: 10px }
& input:focus { outline: 2px solid currentColor; outline-offset: 2px; z-index: 1 }
& .stage { flex: 0 0 100%; min-width: 0; container-type: inline-size }
& .part { display: none; min-width: 0; max-width: 100% }
& .bar { margin: .6em 0; min-height: 2.2em; overflow-wrap: anywhere }
& label, & .off { display: inline-block; margin: 0 .3em 0 0; padding: .15em .7em; border: 1px solid #888;
  border-radius: 4px; user-select: none }
& label { cursor: pointer }
& label:hover { background: #8883 }
& .off { opacity: .4 }
& .columns { display: grid; grid: "code variables" auto "calls variables" 1fr / minmax(0, 2fr) minmax(16em, 1fr);
  gap: 0 1.4em }
& .lines { grid-area: code }
& .calls { grid-area: calls }
& .state { grid-area: variables }
& .variables { display: flex; flex-wrap: wrap; align-items: start; align-content: start; gap: .2em 1.4em;
  max-height: 60vh; overflow-y: auto }
& .variables .part { overflow-x: auto }
& .code, & td, & th { font: .92em/1.45 var(--jp-code-font-family, monospace); white-space: pre-wrap;
  overflow-wrap: anywhere }
& .line { padding-left: 4.5ch; text-indent: -4.5ch }
& .line::before { content: "▶"; display: inline-block; width: 1.5ch; text-indent: 0; opacity: var(--here, 0) }
& .line span, & th { opacity: .7 }
& .name { font-size: .85em; opacity: .85; margin-top: .3em }
& tr { background: none; border: 0 }
& td, & th { padding: 0 .4em; text-align: center; max-width: none; white-space: pre; border: 0; background: none }
& th { font-size: .69em; font-weight: normal; vertical-align: middle }
& td { border: 1px solid #999 }
& .new { background: rgba(230,159,0,.4); outline: 2px solid #d55e00; outline-offset: -1px; font-weight: bold }
& span.new { display: inline-block; margin: 1px; padding: 0 .3em }
& .help { font-size: .85em; opacity: .8; margin-top: .6em }
@container (max-width: 48em) {
  & .columns { grid: "code" "variables" "calls" / minmax(0, 1fr) }
  & .line { display: var(--near, none) }
  & .variables { max-height: 38vh }
}
@media (forced-colors: active) { & input { border: 1px solid } & input:checked { border-width: 5px } }
@media print { & { display: none } }
"""


def replay(verdict: Verdict, runner: Runner) -> str:
    """Record the input that a failed card shows, and give the folded view. It is '' if there is nothing to replay."""
    failure = verdict.failure
    if verdict.status != "failed" or not failure or not failure.request:
        return ""
    lines = runner([Request(RequestKind.REPLAY, "", base64.b64decode(failure.request))])
    return view(unpack(read_reply(lines[0]).value), verdict.title) if lines else ""


def view(recording: Recording, title: str) -> str:
    """`title` keeps apart two replays on one page that are otherwise alike."""
    key = "replay-" + hashlib.sha256(repr((title, recording.ending, recording.steps[:3])).encode()).hexdigest()[:8]
    while recording.steps:
        if len(html := _player(recording, key)) <= _MAX_HTML:
            return html.encode(errors="replace").decode()
        recording = recording.halved()
    return ""


def _player(recording: Recording, key: str) -> str:
    steps = recording.steps
    rules = "".join(
        f"#{key}-{k}:checked~* .s{k}{{display:block!important}}"
        f"#{key}-{k}:checked~* .h{k}{{--here:1;background:#0072b244}}"
        f"#{key}-{k}:checked~* .n{k}{{--near:block}}"
        for k in range(len(steps))
    )
    # Without the data attribute, JupyterLab takes the arrow keys for itself.
    buttons = "".join(
        f'<input type="radio" name="{key}" id="{key}-{k}" aria-label="Step {step.number}. {escape(step.says)}"'
        f" data-lm-suppress-shortcuts{'' if k else ' checked'}>"
        for k, step in enumerate(steps)
    )
    bars = "".join(f'<div class="part bar s{k}">{_bar(recording, k, key)}</div>' for k in range(len(steps)))
    stacks = [[_stack(step.stack.text)] if "\n" in step.stack.text else [] for step in steps]
    printed = [[_block("printed so far", step.printed.text)] if step.printed.text else [] for step in steps]
    return (
        f'<details id="{key}" class="labkit-replay"><summary>Step through it</summary>'
        f"<style>{_STYLE.replace('&', '#' + key)}{rules}</style>"
        '<div class="plain">Run this cell again to step through your code.</div>'
        f'<div class="player{" few" if len(steps) < 80 else ""}" style="display:none" role="radiogroup"'
        f' aria-label="The steps of your code">{buttons}<div class="stage">{bars}'
        f'<div class="columns"><div class="lines">{_code(steps)}</div><div class="calls">{_parts(stacks)}</div>'
        f'<div class="state"><div class="variables">{_variables(steps)}</div>{_parts(printed)}</div></div>'
        '<div class="help">Click the bar or Tab to it, then use ← and →. What has just changed is outlined.</div>'
        "</div></div></details>"
    )


def _bar(recording: Recording, k: int, key: str) -> str:
    """The buttons and the sentence of one step."""
    steps, last = recording.steps, len(recording.steps) - 1
    moves = [("Start", 0), ("Back", max(0, k - 1)), ("Next", min(last, k + 1)), ("End", last)]
    buttons = "".join(
        f'<span class="off">{word}</span>' if to == k else f'<label for="{key}-{to}">{word}</label>'
        for word, to in moves
    )
    words = [steps[k].says]
    if k and (gap := steps[k].number - steps[k - 1].number - 1):
        words.insert(0, f"({gap:,} steps are left out before this one.)")
    if k == last:
        words.append(recording.ending)
    return f"{buttons} <b>Step {steps[k].number:,} of {steps[last].number:,}.</b> {escape(' '.join(words))}"


def _code(steps: list[Step]) -> str:
    windows: dict[tuple[int, str], list[int]] = defaultdict(list)
    for k, step in enumerate(steps):
        windows[step.first_line, step.code.text].append(k)
    html = []
    for (first_line, code), shown_at in windows.items():
        lines, texts = [], code.split("\n")[:40]
        last_start = first_line + len(texts) - _NEAR
        starts = {k: max(first_line, min(steps[k].line - _NEAR // 2, last_start)) for k in shown_at}
        for line, text in enumerate(texts, first_line):
            marked_at = "".join(f" h{k}" for k in shown_at if steps[k].line == line)
            marked_at += "".join(f" n{k}" for k, start in starts.items() if start <= line < start + _NEAR)
            lines.append(f'<div class="line{marked_at}"><span>{line:>2} </span>{escape(text)}</div>')
        html.append(_part(f'<div class="code">{"".join(lines)}</div>', shown_at))
    return "".join(html)


def _stack(text: str) -> str:
    *outer, inner = (" " * depth + call for depth, call in enumerate(text.split("\n")[:20]))
    return _block("calls under way", "\n".join([*outer, f"{inner}  ← now"]))


def _variables(steps: list[Step]) -> str:
    """Each variable, marked where it differs from the step before in the same call. A name keeps its place."""
    by_name: dict[str, dict[tuple[Value, Value | None], list[int]]] = defaultdict(lambda: defaultdict(list))
    earlier: dict[int, dict[str, Value]] = {}
    for k, step in enumerate(steps):
        if k and step.number != steps[k - 1].number + 1:
            earlier.clear()
        before, earlier[step.call] = earlier.get(step.call), dict(step.variables[:40])
        for name, value in earlier[step.call].items():
            by_name[name][value, value if before is None else before.get(name)].append(k)
    html, size = [], 0
    for name, states in by_name.items():
        for (value, old), shown_at in states.items():
            if size <= _MAX_HTML:  # Past that the view is made again from fewer steps.
                html.append(_part(f'<div class="name">{escape(name)}</div>{_value(value, old)}', shown_at))
                size += len(html[-1])
    return "".join(html)


def _value(value: Value, old: Value | None) -> str:
    if not value.rows:
        return f'<span class="code{"" if value == old else " new"}">{escape(value.text)}</span>'
    before = {(r, c): cell for r, row in enumerate(old.rows if old else ()) for c, cell in enumerate(row)}
    shrank = old is not None and not all(r < len(value.rows) and c < len(value.rows[r]) for r, c in before)
    new = {(r, c) for r, row in enumerate(value.rows) for c, cell in enumerate(row) if before.get((r, c)) != cell}
    columns = [str(c) for c in range(max(map(len, value.rows)))]
    index = None if value.flat else [str(r) for r in range(len(value.rows))]
    table = grid_table(value.rows, columns, index, lambda r, c: " class=new" if (r, c) in new else "")
    return table + ('<span class="new">shorter</span>' if shrank else "")


def _block(label: str, text: str) -> str:
    return f'<div class="name">{label}</div><div class="code">{escape(text)}</div>'


def _parts(by_step: list[list[str]]) -> str:
    shown_at: dict[str, list[int]] = defaultdict(list)
    for k, parts in enumerate(by_step):
        for html in parts:
            shown_at[html].append(k)
    return "".join(_part(html, steps) for html, steps in shown_at.items())


def _part(html: str, shown_at: list[int]) -> str:
    return f'<div class="part {" ".join(f"s{k}" for k in shown_at)}">{html}</div>'
