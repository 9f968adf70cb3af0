"""Ask the student's code for an answer that can be drawn, and say in a line what came back."""

from collections.abc import Callable
from html import escape
from typing import Any, Literal, NamedTuple

from labkit.notebook.current import CurrentAnswer
from labkit.pictures.grid import shape, short
from labkit.runner.messages import CALL_SECONDS, Fault, FaultKind, Given
from labkit.runner.perform import safe_call
from labkit.runner.values import stand_in_for_list

SECONDS = CALL_SECONDS
_NAME_THE_ANSWER = (FaultKind.MISSING, FaultKind.REPLACED, FaultKind.SIGNATURE)
_SIGNS = {"plain": "", "good": "✓ ", "bad": "✗ ", "waiting": "○ "}


class Footnote(NamedTuple):
    """A sentence under the picture, perhaps with code or output after it."""

    text: str
    kind: Literal["plain", "good", "bad", "waiting"] = "plain"
    code: str = ""

    def __str__(self) -> str:
        return f"{_SIGNS[self.kind]}{self.text} {self.code}".strip()

    def html(self) -> str:
        block = "display:block;" if "\n" in self.code or len(self.code) > 50 else ""
        style = f"{block}white-space:pre-wrap;font-weight:bold;font-family:var(--jp-code-font-family,monospace)"
        code = f' <span style="{style}">{escape(self.code)}</span>' if self.code else ""
        return f'<div class="labkit-note labkit-{self.kind}">{_SIGNS[self.kind]}{escape(self.text)}{code}</div>'


class Returned(NamedTuple):
    """If it is not `ok`, the value is None and the notes say why."""

    ok: bool
    value: Any
    notes: list[Footnote]


# Given a value that cannot be drawn, says what was wanted instead.
_Wants = Callable[[Any], str]


def ask(name: str, *arguments: Any, wants: _Wants) -> Returned:
    """Call the student's function."""
    answer = CurrentAnswer(name)
    if unreadable := syntax_error(answer):
        return Returned(False, None, unreadable)
    with answer.as_marked():
        result = safe_call(name, *arguments, seconds=SECONDS)
    if result.fault:
        return Returned(False, None, [trouble(name, result.fault)])
    printed = [Footnote(f"{name} printed", code=_first_lines(result.printed, 4))] if result.printed else []
    remarks = [*printed, *_warnings(answer.warning())]
    if wanted := wants(result.value):
        return Returned(False, None, [misshapen(name, wanted, result.value), *remarks])
    return Returned(True, result.value, remarks)


def run(program: str, given: Given) -> Returned:
    """Run the student's program. The value is what it printed."""
    answer = CurrentAnswer(program)
    found = answer.script()
    remarks = _warnings(answer.warning(), found.remark)
    if found.waiting:
        return Returned(False, None, remarks)
    with answer.as_marked():
        result = safe_call(program, given, seconds=SECONDS)
    if result.fault:
        return Returned(False, None, [trouble(program, result.fault), *remarks])
    verb = "prints" if result.printed else "prints nothing."
    return Returned(
        True, result.printed, [Footnote(f"Your {program} {verb}", code=_first_lines(result.printed, 12)), *remarks]
    )


def syntax_error(answer: CurrentAnswer) -> list[Footnote]:
    """A note if Python could not read the answer's cell."""
    error = answer.syntax_error()
    return [Footnote(f"{answer.name}: {error.reason}.", "bad", error.code)] if error else []


def trouble(name: str, fault: Fault) -> Footnote:
    if fault.kind is FaultKind.UNWRITTEN:
        return Footnote(f"{name} is not attempted yet. Write it, run its cell, then try again here.", "waiting")
    return Footnote(
        fault.sentence if fault.kind in _NAME_THE_ANSWER else f"{name}: {fault.sentence}", "bad", fault.place
    )


def misshapen(name: str, wanted: str, value: object) -> Footnote:
    return Footnote(f"{name} should return {wanted}, but it returned", "bad", short(repr(value), 120))


def a_table(value: Any) -> str:
    if kind := stand_in_for_list(value):
        return f"a list of lists, with no {kind}"
    if not isinstance(value, list) or not all(isinstance(row, list) for row in value) or not any(value):
        return "a list of rows, each a list of entries"
    return "a table small enough to draw" if max(shape(value)) > 40 else ""


def a_number(value: Any) -> str:
    return "" if type(value) in (int, float) else "a number"


def yes_or_no(value: Any) -> str:
    return "" if isinstance(value, bool) else "True or False"


def size_notes(table: list[list[Any]], rows: int, columns: int) -> list[Footnote]:
    """A note if the table is not of this size."""
    if len(set(map(len, table))) > 1:
        return [Footnote("The rows of your result differ in length.", "bad")]
    if shape(table) != (rows, columns):
        return [Footnote(f"Your result is {len(table)}×{len(table[0])}, but it should be {rows}×{columns}.", "bad")]
    return []


def _warnings(*remarks: str) -> list[Footnote]:
    return [Footnote(remark, "waiting") for remark in remarks if remark]


def _first_lines(text: str, count: int) -> str:
    lines = [short(line, 100) for line in text.splitlines()]
    return "\n".join([*lines[:count], "…"] if len(lines) > count else lines)
