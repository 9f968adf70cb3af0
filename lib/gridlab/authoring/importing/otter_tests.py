"""Write one of otter's tests as asserts, and share out a question's points as otter does."""

import ast
import json
import math
import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from gridlab.authoring.importing.otter_master import MasterCell, OtterQuestion, settings_in, uses_otter
from gridlab.render.text import in_full
from labkit.source import bindings, called, global_names, imported, parse

_SETTINGS = re.compile(
    r"""(?:\A|^[ \t]*)(?:\w *= *)?["']+\s*#\s*BEGIN\s*TEST\s*CONFIG.*\n"""
    r"""((?s:.*?))^["';]+\s*#\s*END\s*TEST\s*CONFIG.*\n?""",
    re.IGNORECASE | re.MULTILINE,
)
_HIDDEN = re.compile(r"\A\s*#.*\bhidden\b.*\n?", re.IGNORECASE)
_YES_OR_NO = {"all", "any", "bool", "callable", "hasattr", "isinstance", "issubclass", "startswith", "endswith"}
_YES_OR_NO |= {"allclose", "array_equal", "equals", "isclose"}
_TRUTH = {"True": True, "np.True_": True, "False": False, "np.False_": False}


class _Uncarried(Exception):
    """Says why no assert can stand for the test."""


@dataclass(eq=False)
class Test:
    """`code` asks for the saved output as text, and `by_value` for a value equal to it, where that is another thing.

    If there is a `why_not`, a person must give the points, and `code` is the original.
    """

    number: int
    name: str
    is_hidden: bool
    points: float
    code: str
    by_value: str = ""
    why_not: str = ""


def tests_of(question: OtterQuestion, are_functions: bool, known: Collection[str]) -> list[Test]:
    """`known` are the notebook's variables."""
    parts = [part for part in question.parts if part.block == "tests" and part.cell.source.strip()]
    if other := next((part for part in parts if part.cell.cell_type != "code"), None):
        raise ValueError(f"cell {other.number} lies among the tests, but is not code. Move it out of their block")
    found = [_SETTINGS.search(part.cell.source) for part in parts]
    settings = [settings_in(own[1], part.number) if own else {} for own, part in zip(found, parts)]
    points = _shared_out(question, [own.get("points") for own in settings])
    names = [f"{question.name}_{place}" for place in range(1, len(parts) + 1)]
    return [_test(*test, are_functions, known) for test in zip(parts, names, settings, points)]


def checked_points(points: Any, question: OtterQuestion) -> float:
    if type(points) not in (int, float) or not 0 <= points < math.inf:
        raise ValueError(f"cell {question.number} begins a question that has {points!r} for points. Give a number")
    return float(points)


def _shared_out(question: OtterQuestion, own: Sequence[Any]) -> list[float]:
    """Tests that state no points share what the others leave of the question's. With none stated at all, that is 1."""
    total = question.settings.get("points")
    if isinstance(total, dict):
        total = checked_points(total.get("each", 1), question) * len(own)
    elif isinstance(total, list) and own:
        if len(total) != len(own):
            raise ValueError(f"cell {question.number} lists {len(total)} points for {len(own)} tests. Give one each")
        own, total = list(total), None
    stated = math.fsum(checked_points(points, question) for points in own if points is not None)
    left = float(not stated) if total is None or not own else checked_points(total, question) - stated
    if left < -1e-9:
        given, found = in_full(total or 0), in_full(stated)
        raise ValueError(f"cell {question.number} gives {given} points, but its tests have {found}. Correct one")
    return [max(left, 0) / own.count(None) if points is None else float(points) for points in own]


def _test(
    part: MasterCell, name: str, settings: dict[str, Any], points: float, are_functions: bool, known: Collection[str]
) -> Test:
    source, heading = _HIDDEN.subn("", _SETTINGS.sub("", part.cell.source))
    source = re.sub(r"(?m)[ \t]*# (?:(?:BEGIN |END )?IGNORE|SEED)[ \t]*$", "", source).strip("\n")
    test = Test(part.number, name, bool(settings.get("hidden", heading)), points, source)
    try:
        body = _statements_of(source)
        if _is_function(body, part.cell, are_functions):
            spellings = [_from_function(source)]
        else:
            spellings = [_apart(code, name, known) for code in _from_doctest(source, part.cell)]
    except _Uncarried as why:
        test.why_not = str(why)
        return test
    test.code, test.by_value = [*(_with_messages(code, settings) for code in spellings), ""][:2]
    return test


def _statements_of(source: str) -> list[ast.stmt]:
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError):
        raise _Uncarried("it is not plain Python") from None
    if uses_otter(source):
        raise _Uncarried("it calls otter")
    if not body:
        raise _Uncarried("it has no code")
    return body


# Functions that assert


def _is_function(body: list[ast.stmt], cell: Any, are_functions: bool) -> bool:
    match body:
        case [ast.FunctionDef()]:
            return True
        case [ast.FunctionDef(), _] if are_functions:
            return True
        case [ast.FunctionDef(name, arguments), ast.Expr(ast.Call(ast.Name(callee), passed, []))] if name == callee:
            is_plain_call = [ast.unparse(value) for value in passed] == [argument.arg for argument in arguments.args]
            return is_plain_call and not cell.outputs and "env" not in [argument.arg for argument in arguments.args]
    return False


def _from_function(source: str) -> str:
    """Otter passes each parameter the notebook's variable of that name, and `env` all of them."""
    source = _safe_to_indent(source)
    function = ast.parse(source).body[0]
    assert isinstance(function, ast.FunctionDef)
    lines, nodes = source.split("\n")[: function.end_lineno], list(ast.walk(function))
    gives = any(isinstance(node, ast.Return) and node.value for node in nodes)
    if gives and not any(isinstance(node, ast.Assert | ast.Raise) or _is_assert_call(node) for node in nodes):
        raise _Uncarried("otter takes no notice of what a test returns, so it asserts nothing")
    body = textwrap.dedent("\n".join(lines[function.body[0].lineno - 1 :]))
    names = [argument.arg for argument in function.args.args]
    is_simple = function.body[0].lineno > function.lineno and isinstance(function.body[-1], ast.Assert)
    if is_simple and "env" not in names and not _variables(body) and not any(isinstance(n, ast.Return) for n in nodes):
        return body
    passed = ["globals()" if name == "env" else name for name in names]
    passed += [f"{argument.arg}={argument.arg}" for argument in function.args.kwonlyargs]
    # A number at the cell's end would count as its points.
    return "\n".join([*lines, "", "", f"{'_ = ' * gives}{function.name}({', '.join(passed)})"])


# Code with its saved output


def _from_doctest(source: str, cell: Any) -> list[str]:
    """The code with an assert for its saved output: first as doctest compares it, then by value."""
    if any(output.output_type == "error" for output in cell.outputs):
        raise _Uncarried("its saved output is an error")
    if any(output.output_type == "display_data" for output in cell.outputs):
        raise _Uncarried("its saved output is a picture or another display")
    printed = "".join(output.text for output in cell.outputs if output.get("name") == "stdout")
    shown = "".join(output.data.get("text/plain", "") for output in cell.outputs if "data" in output)
    source = _safe_to_indent(source)
    last = ast.parse(source).body[-1]
    if not isinstance(last, ast.Expr) or (_is_assert_call(last.value) and not shown):
        return [_printing(source, printed) if printed else source]
    before = "\n".join(source.split("\n")[: last.lineno]).encode()
    start = before[: before.rfind(b"\n") + 1 + last.col_offset].decode()
    text = ast.get_source_segment(source, last) or ""
    if not shown and not printed and _is_yes_or_no(last.value):
        shown = "True"  # The outputs were cleared.
    elif not shown and not printed and cell.execution_count is None:
        raise _Uncarried("it has no saved output. Run the notebook, save it, and import it again")
    if called_print := isinstance(last.value, ast.Call) and called(last.value) == "print":
        asserts = [text]
    else:
        asserts = _asserts(last.value, text, shown)
    if printed or not shown or called_print:
        return [_printing(start + line, printed) for line in asserts]
    return [start + line for line in asserts]


def _asserts(value: ast.expr, text: str, shown: str) -> list[str]:
    if _is_yes_or_no(value) and _TRUTH.get(shown):
        return [f"assert {text}"]
    is_tight = isinstance(value, ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.List | ast.Constant)
    operand = text if is_tight else f"({text})"
    if _is_yes_or_no(value) and shown in _TRUTH:
        return [f"assert not {operand}"]
    if not shown:
        return [f"assert {operand} is None"]
    inner = operand if isinstance(value, ast.Tuple) and not text.startswith("(") else text
    exact = f"assert repr({inner}) == {_quoted(shown)}"
    if shown in ("0", "1"):  # doctest takes False and True for these.
        exact = f'assert repr({inner}) in ("{shown}", "{shown == "1"}")'
    literal = re.sub(r"np\.(True|False)_|np\.\w+\(([^()]*)\)", r"\1\2", shown)
    try:
        expected = ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError):
        return [exact]
    by_value = f"assert {operand} == {expected!r}"
    if isinstance(expected, set) or (isinstance(expected, str) and literal == shown):  # A set's text has no set order.
        return [f"assert {operand} == {literal}"]
    return [f"assert {operand} is {shown}" if shown in ("True", "False") else exact, by_value]


def _printing(code: str, printed: str) -> str:
    return (
        "import contextlib, io\n\nwith contextlib.redirect_stdout(io.StringIO()) as printed:\n"
        f"{textwrap.indent(code, '    ')}\n"
        f"assert printed.getvalue().splitlines() == [{', '.join(map(_quoted, printed.splitlines()))}]"
    )


def _is_yes_or_no(value: ast.expr) -> bool:
    match value:
        case ast.BoolOp(_, values):
            return all(map(_is_yes_or_no, values))
        case ast.Call():
            return called(value) in _YES_OR_NO
    return isinstance(value, ast.Compare) or (isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.Not))


def _is_assert_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and called(node).startswith("assert")


def _apart(code: str, name: str, known: Collection[str]) -> str:
    """In otter a test's variables do not outlive it, so here they go into a function."""
    if not (own := _variables(code)):
        return code
    read: list[str] = []
    for statement in map(ast.unparse, parse(code).body):
        read += sorted(own.intersection(known, _names_read(statement)))
        own -= {*read, *bindings(statement)}
    call = f"test_{name.replace('-', '_')}({', '.join(read)})"
    return f"def {call}:\n{textwrap.indent(code, '    ')}\n\n\n{call}"


def _names_read(statement: str) -> set[str]:
    """Those that the statement needs from before it."""
    match parse(statement).body:
        case [ast.AugAssign(ast.Name(name))]:
            return {name, *global_names(statement)}
        case [ast.Assign()]:
            return set(global_names(statement))
    return set(global_names(statement) - bindings(statement).keys())


def _variables(code: str) -> set[str]:
    added_to = {ast.unparse(node.target) for node in ast.walk(parse(code)) if isinstance(node, ast.AugAssign)}
    return {name for name, text in bindings(code).items() if not imported(text)} | {*filter(str.isidentifier, added_to)}


# Both


def _with_messages(code: str, settings: dict[str, Any]) -> str:
    if failure := str(settings.get("failure_message") or "").strip():
        lines = code.encode().split(b"\n")  # ast counts a column in bytes.
        asserts = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Assert)]
        for node in (node for node in reversed(asserts) if not node.msg):
            row, end = (node.end_lineno or 0) - 1, node.end_col_offset
            lines[row] = lines[row][:end] + f", {_quoted(failure)}".encode() + lines[row][end:]
        code = b"\n".join(lines).decode()
        if not asserts or any(node.msg for node in asserts):
            code = textwrap.indent(f"If this fails: {failure}", "# ") + f"\n{code}"
    if success := str(settings.get("success_message") or "").strip():
        code += f"\nprint({_quoted(success)})"
    return code


def _safe_to_indent(code: str) -> str:
    """A string of several lines would change with its indentation, unless it is written on one."""
    tree = ast.parse(code)
    strings = [node for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.JoinedStr)]
    return ast.unparse(tree) if any(node.lineno != node.end_lineno for node in strings) else code


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
