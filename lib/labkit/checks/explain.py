"""Turn a failed case into what the student is shown, with a hint where the mistake is a general one."""

import base64
import pickle
from typing import Any

from labkit.checks.cases import RAISES, SLIPS, Case, Outcome, surplus
from labkit.checks.verdict import Failure, Panel
from labkit.runner.messages import Given
from labkit.runner.values import as_lists

_MAX_TEXT = 3000
_MAX_SIDE = 40
_MAX_REQUEST = 6000

_HINTS = {
    "changed": "Whoever called it still needs the original. Which line changes a list that came from the caller?",
    "aliased": "Changing one would change the other. Is each row of your result a new list?",
    "shared": "Changing one row would change the other. How many lists does your code really make?",
    "reused": "Changing one result would change the other. Does every call make its lists anew?",
    "tuple": "Round brackets and zip make tuples. Rows are lists.",
    "NumPy array": "Rows are plain Python lists.",
    "state": "Something outlives the call. Look for a global variable, or a list or set as a default value.",
    "IndexError": "Follow this input by hand. Which index goes past the end of its list?",
    "NameError": "Is the name spelt as where it is defined, and has that cell or import been run?",
    "RecursionError": "When should the function stop calling itself, and does every call get closer to that?",
    "FileNotFoundError": "The program is run on other files than yours. Does it open the one that the task names?",
}


def explain(case: Case, outcome: Outcome, about: str) -> Failure:
    """The failure of one case. `about` names its group."""
    kind, name, _ = case.request
    reply = outcome.reply
    hint = _HINTS.get(reply.fault or outcome.kind, "")
    if kind == "probe" or reply.fault in ("missing", "replaced", "signature", "SyntaxError"):
        return Failure(f"Checked: {about}" if kind == "probe" else "", (), (), outcome.complaint, hint, reply.fault)
    if kind == "run":
        tried, given, verb = f"{name} was run with", _given_to_program(case.arguments[0]), "printed"
    else:
        tried, verb = _clip(f"{name}({', '.join(map(repr, case.arguments))}") + ")", "returned"
        tables = [a for a in case.arguments if _is_table(a)]
        given = [_panel(f"input {n}" if len(tables) > 1 else "input", a) for n, a in enumerate(tables, start=1)]
    result, problem = case.result(reply), outcome.complaint
    results = [] if reply.fault else [_panel(verb, result, kind == "run")]
    if outcome.kind == "changed" and isinstance(reply.changed, list):
        pairs = [(before, after) for before, after in zip(case.arguments, reply.changed) if before != after]
        results = _compared("argument before", pairs[0][0], "argument after", pairs[0][1]) if pairs else results
    elif reply.fault and not case.judge:
        results = [_panel("expected", case.expected, kind == "run")]
    elif outcome.kind in ("value", "state", *SLIPS) and not case.judge:
        results = _compared(verb, result, "expected", case.expected, kind == "run")
    if case.expected is RAISES and not reply.fault:
        problem = "It gave a result for an input that it should refuse."
        hint = "What is wrong with this input, and which line of yours would raise an exception for that?"
    elif kind == "call" and result is None and not reply.fault and outcome.kind:
        if reply.printed:
            problem = "The function printed something and returned nothing."
            hint = "print shows a value to a person. return hands it to the code that called the function."
        elif not case.judge:
            hint = "A function gives None when it ends without return. Does every way through yours reach one?"
    elif outcome.kind == "value":
        problem, hint = _general_mistake(as_lists(result), case.expected)
    return Failure(tried, tuple(given), tuple(results), problem, hint, reply.fault, _kept_request(case))


def _kept_request(case: Case) -> str:
    packed = pickle.dumps(tuple(case.request))
    return base64.b64encode(packed).decode() if len(packed) <= _MAX_REQUEST else ""


def _general_mistake(result: Any, expected: Any) -> tuple[str, str]:
    if _is_table(result) and _is_table(expected) and _shape(result) != _shape(expected):
        if len(result[0]) == len(expected[0]):
            return f"The result holds {len(result)} of these lists, and should hold {len(expected)}.", ""
        swapped = _shape(result) == _shape(expected)[::-1]
        sizes = "The result is {} by {}, and should be {} by {}.".format(*_shape(result), *_shape(expected))
        return sizes, "Which of your loops makes the rows, and which the columns?" if swapped else ""
    if _is_table(expected) and isinstance(result, list) and result and not any(isinstance(x, list) for x in result):
        return (
            "The result is one flat list, and should be a list of rows.",
            "Where does each row get a list of its own?",
        )
    if result != expected and repr(result).replace("'", "") == repr(expected).replace("'", ""):
        return "", "Look at the quotes: text such as '1' is not the same as the number 1."
    # Among lines of numbers, one number more is a wrong result rather than a stray line.
    if expected and (extra := surplus(result, expected)) and not "".join((extra + expected).split()).isdigit():
        return "", "The expected answer is there, but with more lines. Everything that a program prints counts."
    if type(result) is float and type(expected) is int and abs(expected) < 1e300:
        close = abs(result - expected) <= 1e-6 * max(1, abs(expected))
        return "", "Close, but not exact. A float keeps only about 16 digits; an int keeps them all." if close else ""
    return "", ""


def _given_to_program(given: Given) -> list[Panel]:
    panels = [_panel(name, text.rstrip("\n"), as_text=True) for name, text in given.files.items()]
    panels += [_panel(name, value) for name, value in given.variables.items()]
    return panels + ([_panel("typed", given.typed, as_text=True)] if given.typed else [])


def _compared(label: str, value: Any, other_label: str, other: Any, as_text: bool = False) -> list[Panel]:
    """Two panels, with the cells that differ marked in both."""
    cells = [{(r, c): x for r, row in enumerate(_rows(v) or []) for c, x in enumerate(row)} for v in (value, other)]
    if (_rows(value) is value) != (_rows(other) is other):  # A flat list has no cell in common with a table.
        cells = [{}, {}]
    marks = [tuple(p for p in a if p not in b or a[p] != b[p]) if b else () for a, b in (cells, cells[::-1])]
    return [_panel(label, value, as_text, marks[0]), _panel(other_label, other, as_text, marks[1])]


def _panel(label: str, value: Any, as_text: bool = False, marks: tuple[tuple[int, int], ...] = ()) -> Panel:
    if as_text:
        return Panel(label, _clip(str(value)) or "(nothing)")
    rows = _rows(value)
    grid = [[_clip(repr(cell), 60) for cell in row] for row in rows] if rows else None
    return Panel(label, _clip(repr(value)), grid, marks)


def _rows(value: Any) -> list[list[Any]] | None:
    """A table's rows, or a flat list as one row, if it is small enough to draw."""
    if not isinstance(value, list) or not value:
        return None
    rows = value if all(type(row) is list for row in value) else [value]
    flat = not any(isinstance(cell, (list, tuple)) for row in rows for cell in row)
    return rows if flat and len(rows) <= _MAX_SIDE and all(0 < len(row) <= _MAX_SIDE for row in rows) else None


def _is_table(value: Any) -> bool:
    rows = _rows(value)
    return rows is not None and rows is value and len({len(row) for row in rows}) == 1


def _shape(table: list[list[Any]]) -> tuple[int, int]:
    return len(table), len(table[0])


def _clip(text: str, limit: int = _MAX_TEXT) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= limit else f"{text[:limit]} … ({len(text) - limit} more characters)"
