"""Test cells and labkit checks that look like tests, and give full marks to a wrong answer by their very terms."""

import ast
import builtins
from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.render.text import shortened
from labkit.checks.cases import Case
from labkit.checks.compare import same, words_and_numbers
from labkit.checks.options import ANYTHING, Raises
from labkit.checks.plan import Group, Plan
from labkit.checks.plots import listed
from labkit.checks.verdict import CaseKind
from labkit.runner.values import leaves
from labkit.source import called, definitions, parse, words

# Each gives True or False, and raises for neither.
_PREDICATES = {
    *("all", "any", "bool", "callable", "hasattr", "isinstance", "issubclass"),
    *("allclose", "array_equal", "array_equiv", "equals", "isclose", "startswith", "endswith"),
}
_TEST_RUNNERS = {"pytest", "ipytest", "unittest", "globals"}


def empty_tests(lab: Lab) -> Iterator[str]:
    """A line for each such cell, with its remedy."""
    for key, (notebook, cell) in lab.tasks.items():
        if cell.is_test and (fault := next(_faults(notebook, cell), "")):
            yield f"In the test cell of {key}, {fault}"


def _faults(notebook: Notebook, cell: Cell) -> Iterator[str]:
    tree = parse(cell.full)
    used = {word for other in notebook.cells if other.kind == "code" for word in words(other.full)}
    checks = {t.id for node in ast.walk(tree) if _makes_check(node) for t in ast.walk(node) if isinstance(t, ast.Name)}
    made = _calls(tree, "Check") if "labkit" in used else []
    if made and (len(made) > len(_calls(tree.body[-1], "report")) or _is_print(tree.body[-1])):
        yield "a Check gives no mark, since it is not reported. Make one Check, and end with check.report()."
    for statement in _unguarded(tree):
        if isinstance(statement, ast.Expr) and _is_yes_or_no(statement.value, checks):
            yield f"`{_shown(statement)}` tests nothing: it earns full marks even when False. Put assert before it."
        if isinstance(statement, ast.Assert) and (remedy := _always_true(statement)):
            yield f"`{_shown(statement)}` cannot tell right from wrong. {remedy}"
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
    for function in () if used & _TEST_RUNNERS else functions:
        if _can_fail(function) and not _is_used(function.name, notebook):
            yield f"{function.name} is never called, so it tests nothing. Call it at the end of the cell."
    answers = {name for other in notebook.cells if other.is_answer for name in definitions(other.model)}
    harmless = {*answers, *_PREDICATES, *vars(builtins), "display", "format"} - {"exec", "eval", "exit"}
    calls = {called(node) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    compares = any(isinstance(node, ast.expr) and _is_yes_or_no(node, checks) for node in ast.walk(tree))
    compares |= any(isinstance(node, ast.Assert) for node in ast.walk(tree))
    if compares and calls <= harmless and not _can_fail(tree) and not _may_end_in_points(tree):
        yield "no wrong answer can fail. Use an assert that nothing catches, or end the cell with the points earned."


def _unguarded(node: ast.AST) -> Iterator[ast.AST]:
    """Everything but the bodies of `try` and `with`, where a bare comparison may be there to raise."""
    for child in ast.iter_child_nodes(node):
        is_guarded = isinstance(node, ast.Try | ast.With) and child in node.body and isinstance(child, ast.Expr)
        if not is_guarded:
            yield child
            yield from _unguarded(child)


def _is_yes_or_no(node: ast.expr, checks: set[str]) -> bool:
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(_, [*_, last]) | ast.ListComp(last) | ast.GeneratorExp(last):
            return _is_yes_or_no(last, checks)
        case ast.Tuple(items) | ast.List(items):
            return any(_is_yes_or_no(item, checks) for item in items)
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
            return _is_yes_or_no(left, checks) and _is_yes_or_no(right, checks)
        case ast.Call():
            return called(node) in _PREDICATES and ast.unparse(node.func).partition(".")[0] not in checks
    return False


def _always_true(statement: ast.Assert) -> str:
    """The remedy, if the assert passes whatever the answer gives."""
    match statement.test, statement.msg:
        case ast.Tuple([_, *_]), _:
            return "A tuple is always true. Take away its brackets."
        case ast.Constant(str(text)), _ if text:
            return "A string is always true. Take away its quotes."
        case ast.GeneratorExp() | ast.ListComp() | ast.List() as items, _ if _is_unfiltered(items):
            return "A list of results is always true. Put all(…) around it."
        case ast.BoolOp(ast.Or(), [_, *others]), _ if any(isinstance(o, ast.Constant) and o.value for o in others):
            return "What follows `or` is always true. Write the comparison out on both sides."
        case ast.Call() as call, ast.Constant(int() | float()) if called(call) not in _PREDICATES:
            return "What follows the comma is only a message. Write == in its place."
    return ""


def _is_unfiltered(items: ast.expr) -> bool:
    is_filtered = isinstance(items, ast.ListComp) and any(loop.ifs for loop in items.generators)
    return not is_filtered and _is_yes_or_no(items, set())


def _may_end_in_points(tree: ast.Module) -> bool:
    """nbgrader takes a number at a cell's end as partial credit."""
    match tree.body[-1]:
        case ast.Expr(ast.Name(name)):
            uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == name]
            values = [s.value for s in tree.body if isinstance(s, ast.Assign) and ast.unparse(s.targets[0]) == name]
            is_only_assigned = bool(values) and len(uses) == len(values) + 1
            return not (is_only_assigned and all(_is_yes_or_no(value, set()) for value in values))
        case ast.Expr() as last:
            return not _is_print(last)
    return False


def _can_fail(node: ast.AST, is_caught: bool = False) -> bool:
    """By an assert that no `except` catches, by raising, or by writing to standard error."""
    if isinstance(node, ast.Assert):
        return not is_caught
    if isinstance(node, ast.Raise) or isinstance(node, ast.keyword) and node.arg == "file":
        return True
    guarded = node.body if isinstance(node, ast.Try) and any(map(_catches_asserts, node.handlers)) else []
    return any(_can_fail(child, is_caught or child in guarded) for child in ast.iter_child_nodes(node))


def _catches_asserts(handler: ast.ExceptHandler) -> bool:
    return not handler.type or bool(words(ast.unparse(handler.type)) & {"AssertionError", "Exception", "BaseException"})


def _is_used(name: str, notebook: Notebook) -> bool:
    trees = [parse(cell.full) for cell in notebook.cells if cell.kind == "code"]
    return any(isinstance(node, ast.Name) and node.id == name for tree in trees for node in ast.walk(tree))


def _makes_check(node: ast.AST) -> bool:
    return isinstance(node, ast.Assign) and bool(_calls(node, "Check"))


def _is_print(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print" | "display"))):
            return True
    return False


def _calls(tree: ast.AST, name: str) -> list[ast.Call]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and called(node) == name]


def _shown(statement: ast.stmt) -> str:
    return shortened(ast.unparse(statement), 70)


def empty_checks(plans: Mapping[Cell, Plan | str]) -> Iterator[str]:
    """A line for each, with its remedy."""
    for plan in plans.values():
        if isinstance(plan, Plan) and (fault := _lets_zero_pass(plan) or _asks_nothing(plan)):
            yield f"The check of {plan.title} {fault}"


def _lets_zero_pass(plan: Plan) -> str:
    cases = [case for group in plan.groups for case in group.cases]
    tolerance = cases[0].tolerance
    if not (lost := [x for case in cases for x in _like_zero(case)] if tolerance else []):
        return ""
    if tolerance.is_spelt_out:  # The author means it, so only a check with nothing else to go on is refused.
        is_empty = len(lost) == sum(len(_numbers(case)) for case in cases)
    else:
        is_empty = any(map(_is_mostly_like_zero, plan.groups))
    amount = max(tolerance.relative, tolerance.absolute)
    remedy = f'For a share of the value, write tolerance={{"relative": {amount if amount < 1 else 0.01:g}}}.'
    if not tolerance.is_spelt_out:
        remedy += f' If you mean a distance, write tolerance={{"absolute": {amount:g}}}, or give both keys.'
    return f"lets 0 pass where it expects {lost[0]}, which is within its tolerance. {remedy}" if is_empty else ""


def _is_mostly_like_zero(group: Group) -> bool:
    """Among a reference's results, a few may be 0 but for rounding, as sin(pi) is."""
    telling = [case for case in group.cases if _numbers(case)]
    return bool(telling) and 2 * sum(bool(_like_zero(case)) for case in telling) >= len(telling)


def _like_zero(case: Case) -> list[Any]:
    return [number for number in _numbers(case) if same(0.0, number, case.tolerance)]


def _numbers(case: Case) -> list[Any]:
    """Those that the case expects, other than 0."""
    expected = case.expected
    if case.options.plot:
        plots = [] if isinstance(expected, Raises) else listed(expected)
        expected = [[plot.lines, plot.bars, plot.points] for plot in plots]
    elif case.kind is CaseKind.RUN and isinstance(expected, str):
        expected = words_and_numbers(expected)
    return [x for x in leaves([expected, case.returns]) if isinstance(x, Number) and not isinstance(x, bool) and x]


def _asks_nothing(plan: Plan) -> str:
    cases = [case for group in plan.groups for case in group.cases]
    are_steps = all(case.kind is CaseKind.STEPS and not case.judge for case in cases)
    if are_steps and all(step is ANYTHING or step is None for case in cases for step in case.expected):
        return "has no step with a result, so a class whose methods do nothing passes. End the steps with a question."
    return ""
