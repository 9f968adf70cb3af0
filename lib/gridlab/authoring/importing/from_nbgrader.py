"""Write an nbgrader notebook's simple tests as examples of a Check that marks just as they did."""

import ast
import builtins
import copy
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from gridlab.authoring.importing.draft import ImportNote, Try, code_cell, id_of, marked
from labkit.source import bindings, called, checks_in, definitions, global_names, words

_EQUAL = {"assert_equal", "assert_equals", "eq_"}
_LABKIT = {"Check", "MODEL", "RAISES"}


class _CannotConvert(Exception):
    """Says why a test cell stays as it is."""


class _Example(NamedTuple):
    """`is_identity` says that 1 will not do for True."""

    call: ast.Call
    gives: ast.expr
    is_identity: bool = False
    message: ast.expr | None = None


@dataclass(frozen=True)
class _Rewritten:
    """`imports` were in the cell, which no longer runs beside the answers."""

    source: str
    imports: list[str]


def from_nbgrader(original: Any, hidden: tuple[str, str], seconds: float, attempt: Try) -> tuple[Any, list[ImportNote]]:
    """`hidden` are the markers of hidden tests, and `seconds` is the time that nbgrader gives a cell."""
    rewritten: dict[str, _Rewritten] = {}
    stays: dict[str, str] = {}
    taken = [item for cell in original.cells if cell.cell_type == "code" for item in bindings(cell.source).items()]
    answer, titles = "", {check.title for cell in original.cells for check in checks_in(cell.source)}
    for cell in (cell for cell in original.cells if cell.cell_type == "code"):
        marks = cell.metadata.get("nbgrader") or {}
        if marks.get("solution"):
            answer = cell.source
        elif marks.get("grade") and not checks_in(cell.source):
            try:
                rewritten[id_of(cell)] = _as_check(cell, answer, hidden, seconds, taken, titles)
            except _CannotConvert as why:
                stays[id_of(cell)] = str(why)
    if faulty := attempt(_with_checks(original, rewritten)).faulty:
        kept = {name: own for name, own in rewritten.items() if name not in faulty}
        if attempt(_with_checks(original, kept)).faulty - attempt(original).faulty:
            kept = {}
        stays |= dict.fromkeys(rewritten.keys() - kept.keys(), "as a Check it would not pass release")
        rewritten = kept
    named = [(number, id_of(cell)) for number, cell in enumerate(original.cells, 1)]
    notes = [
        ImportNote(number, f"{name} stays as it is, since {stays[name]}.") for number, name in named if name in stays
    ]
    return _with_checks(original, rewritten), notes


def _with_checks(original: Any, rewritten: dict[str, _Rewritten]) -> Any:
    notebook = copy.deepcopy(original)
    if not rewritten:
        return notebook
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in (cell for cell in code if id_of(cell) in rewritten):
        cell.source, cell.outputs, cell.execution_count = rewritten[id_of(cell)].source, [], None
    needed = {name for cell in code for name in global_names(cell.source) - bindings(cell.source).keys()}
    moved = [line for own in rewritten.values() for line in own.imports if "*" in line or needed & {*bindings(line)}]
    names = ["Check", "MODEL", *(["RAISES"] if "RAISES" in needed else [])]
    top = code_cell(
        "\n".join([*dict.fromkeys(moved), *([""] if moved else []), f"from labkit import {', '.join(names)}"])
    )
    top.id = name = "labkit_imports" + "_" * sum(id_of(cell).startswith("labkit_imports") for cell in code)
    if notebook.nbformat_minor < 5:  # Earlier formats allow no id.
        del top["id"]
    notebook.cells.insert(notebook.cells.index(code[0]), marked(top, name))
    return notebook


def _as_check(
    cell: Any, answer: str, hidden: tuple[str, str], seconds: float, taken: list[tuple[str, str]], titles: set[str]
) -> _Rewritten:
    """Each statement is replaced where it stands, so that comments stay, and what was hidden is hidden."""
    source = str(cell.source)
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError):
        raise _CannotConvert("it is not plain Python") from None
    if "AUTOTEST" in source:
        raise _CannotConvert("it has autotests")
    # NumPy's assert_equal, or a course's own, compares in another way than ==.
    helpers = _EQUAL - {name for name, text in taken if not text.startswith("from nose.tools ")}
    helpers &= {name for name, _ in taken}
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    dropped = [*imports, *filter(_only_prints, body)]
    examples = {node: _example(node, helpers) for node in body if node not in dropped and not _is_text(node)}
    name, lines = _function_tested(list(examples.values()), answer), source.split("\n")
    if any(own in _LABKIT and "labkit" not in text for own, text in taken) or len({node.lineno for node in body}) < len(
        body
    ):
        raise _CannotConvert("it has several statements on a line, or the notebook uses one of labkit's names")
    above = ["\n".join(lines[: node.lineno - 1]) for node in examples]
    if all(text.count(hidden[0]) > text.count(hidden[1]) for text in above):
        raise _CannotConvert("all its tests are hidden, and a Check needs an example that students see")
    options = _options(list(examples.values()), seconds)
    title = f', title="{id_of(cell)}"' if name in titles else ""
    check = f"{name}_check" if "check" in dict(taken) else "check"
    for node in reversed(body):
        rest = lines[(node.end_lineno or 0) - 1].encode()[node.end_col_offset :].decode()
        if node in examples or node in dropped:
            new = [f"{check}.example({_written(examples[node], source, rest)}"] if node in examples else []
            lines[node.lineno - 1 : node.end_lineno] = new
    first = next(n for n, line in enumerate(lines) if line.startswith(f"{check}.example(") or hidden[0] in line)
    opening = f"{check} = Check("
    terms = f'"{name}", points={cell.metadata.nbgrader.points!r}{title},\n{" " * len(opening)}{options}'
    lines.insert(first, f"{opening}{terms})")
    titles.add(name)
    return _Rewritten("\n".join(lines).strip("\n") + f"\n{check}.report()", [ast.unparse(node) for node in imports])


def _function_tested(examples: list[_Example], answer: str) -> str:
    names = {called(example.call) for example in examples}
    if len(names) != 1 or not names <= definitions(answer) or re.search(rf"^class +{min(names)}\b", answer, re.M):
        raise _CannotConvert("it does not test just one function of the answer above it")
    if words(answer) & {"np", "numpy", "pd", "pandas"}:  # For an assert, array([4]) == 4.
        raise _CannotConvert("its answer works with arrays, which a Check compares more strictly")
    return names.pop()


def _options(examples: list[_Example], seconds: float) -> str:
    """Those that make a Check as strict as the asserts, and no stricter."""
    truths = {e.is_identity for e in examples if isinstance(e.gives, ast.Constant) and type(e.gives.value) is bool}
    if len(truths) > 1:
        raise _CannotConvert("it compares True and False both with `is` and with ==")
    rules = '{"repeatable": False, "bool": True}' if True in truths else '{"repeatable": False}'
    values = [node.value for e in examples for node in ast.walk(e.gives) if isinstance(node, ast.Constant)]
    exact = ", tolerance=0" if any(isinstance(value, float) for value in values) else ""
    return f"partial_credit=False, seconds={seconds:g}, rules={rules}{exact}"


def _written(example: _Example, source: str, comment: str) -> str:
    *arguments, gives = (_text(node, source) for node in (*example.call.args, example.gives))
    if example.message and "#" not in comment:
        comment = "  # " + " ".join(_text(example.message, source).strip("\"'").split())
    return f"{', '.join([*arguments, f'gives={gives}'])}){comment.lstrip(';')}"


def _text(node: ast.expr, source: str) -> str:
    return ast.get_source_segment(source, node) or ast.unparse(node)


def _example(statement: ast.stmt, helpers: set[str]) -> _Example:
    match statement:
        case ast.Assert(ast.Compare(left, [ast.Eq()], [right]), message):
            found = _compared(left, right, message)
        case ast.Assert(
            ast.Compare(ast.Call() as call, [ast.Is()], [ast.Constant(None | True | False) as gives]), text
        ):
            found = _Example(call, gives, True, text)
        case ast.Expr(ast.Call(ast.Name(name), [left, right, *rest], [])) if name in helpers:
            found = _compared(left, right, next(iter(rest), None))
        case ast.Expr(ast.Call(ast.Name("assert_raises"), [ast.Name(error), function, *arguments], [])):
            found = _raising(ast.Call(function, arguments, []), error)
        case ast.With(
            [
                ast.withitem(
                    ast.Call(ast.Name("assert_raises" | "raises") | ast.Attribute(_, "raises"), [kind], []), None
                )
            ],
            [ast.Expr(ast.Call() as call)],
        ):
            found = _raising(call, ast.unparse(kind))
        case ast.Try(
            [ast.Expr(ast.Call() as call)],
            [ast.ExceptHandler(ast.Name(error), _, [ast.Pass()])],
            [ast.Raise() | ast.Assert(ast.Constant(False))],
            [],
        ):
            found = _raising(call, error)
        case _:
            found = None
    call_is_simple = found and isinstance(found.call.func, ast.Name) and not found.call.keywords
    if not found or not call_is_simple or not all(map(_is_literal, found.call.args)):
        raise _CannotConvert(f"line {statement.lineno} is not a call with plain values and an exact result")
    return found


def _compared(left: ast.expr, right: ast.expr, message: ast.expr | None) -> _Example | None:
    call, gives = (right, left) if _is_literal(left) else (left, right)
    return _Example(call, gives, False, message) if isinstance(call, ast.Call) and _is_literal(gives) else None


def _raising(call: ast.Call, error: str) -> _Example | None:
    kind = getattr(builtins, error, None)
    # A stub raises too, and a Check never counts that.
    is_own = isinstance(kind, type) and issubclass(kind, Exception) and not issubclass(NotImplementedError, kind)
    return _Example(call, ast.Call(ast.Name("RAISES"), [ast.Name(error)], [])) if is_own else None


def _is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return not any(isinstance(part, ast.Constant) and part.value is ... for part in ast.walk(node))


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _only_prints(node: ast.stmt) -> bool:
    """Such as `print("Success!")`, for which the card now speaks."""
    match node:
        case ast.Expr(ast.Call(ast.Name("print"), arguments, [])):
            return all(map(_is_literal, arguments))
    return False
