"""What a mend must do under plain tests: pass every test cell of its answer, and not by luck."""

import ast
import pickle
from collections.abc import Collection, Sequence

from gridlab.grading.plain_tests import plain_test
from gridlab.lab.lent_modules import with_modules
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.repair.cells import Repaired
from labkit.asserts.claims import claims
from labkit.asserts.instrumenting import PlainTest
from labkit.asserts.judging import PASSED
from labkit.checks.cases import Case
from labkit.checks.options import CheckOptions, Rules
from labkit.checks.plan import Group, Plan
from labkit.hints.kinds import Kind
from labkit.hints.tester import Version
from labkit.runner.messages import Request, RequestKind
from labkit.source import bindings, definitions, global_names, magics_as_calls, parse, words

_SINGLE_CLAIMS = 16
_REPEATS = (ast.For, ast.While, ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NUDGES = {Kind.BOUND, Kind.VALUE, Kind.FACTOR, Kind.EITHER}  # The last shows that several edits hit the value.


def judges_of(notebook: Notebook, test: Cell, failed: Collection[Cell]) -> tuple[Cell, ...]:
    """The test cells of the same answer, in order, but for those that fail on another function altogether."""
    if test.checked_name or not (answer := notebook.answer_to(test)):
        return (test,)
    functions = {name for cell in notebook.cells if cell.is_answer for name in definitions(cell.model)}
    ours, later, judges = functions & words(test.full), set[str](), []
    for cell in notebook.cells[notebook.cells.index(answer) + 1 :]:
        if cell.is_answer and cell.kind == "code":
            later.update(bindings(cell.model))
        elif cell.is_test and not cell.checked_name:
            named = words(cell.full)
            is_of_answer = notebook.answer_to(cell) is answer or bool(named & definitions(answer.model))
            fails_elsewhere = cell in failed and ours and functions & named and ours.isdisjoint(named)
            if cell is test or (is_of_answer and not fails_elsewhere and later.isdisjoint(global_names(cell.full))):
                judges.append(cell)
    return tuple(judges)


def plain_plan(lab: Lab, repaired: Repaired, notebook: Notebook, judges: Sequence[Cell], answer: Cell) -> Plan:
    """The first claims, each as a case so that a search can tell when it is getting closer, and then the whole cells.

    It is for the place of the first judge. The cells run in a row from there, since one may use what another has left.
    """
    source, wholes = "", list[tuple[str, float]]()
    for cell, text in _in_a_row(lab, notebook, judges):
        source += f"{text}\n"
        may_give_points = any(isinstance(last, ast.Expr) and not claims(last) for last in parse(text).body[-1:])
        if cell is judges[-1] or (cell in judges and may_give_points):
            wholes.append((source, cell.points))
    plain = plain_test(repaired, judges[0], source)
    nodes = _nodes(plain)
    count = sum(bool(claims(node)) for node in nodes if isinstance(node, ast.stmt))
    if any(isinstance(node, (ast.For, ast.While, ast.FunctionDef)) for node in nodes):
        count = max(count, _SINGLE_CLAIMS)
    asked: list[tuple[PlainTest, int | None, float]] = [(plain, turn, 0) for turn in range(count)]
    asked += [(plain._replace(source=text), None, points) for text, points in wholes]
    name, options = _tested_name(plain, answer), CheckOptions(Rules(repeatable=False))
    cases = [
        Case(Request(RequestKind.CLAIM, name, pickle.dumps(arguments)), (number,), PASSED, options=options)
        for number, arguments in enumerate(asked)
    ]
    return Plan(name, name, sum(cell.points for cell in judges), "", [Group("the test cells", None, cases, None)])


def may_be_luck(plan: Plan, original: Version, mended: Version) -> bool:
    """Where one value is all that is asked for, some nudge to a number or to the data will often hit it."""
    kinds = {kind for _, kind in mended.places}
    is_nudge = kinds & _NUDGES or (kinds != {Kind.QUOTED} and _without_data(original) == _without_data(mended))
    plain, *_ = pickle.loads(plan.groups[0].cases[-1].request.arguments)
    return bool(is_nudge) and not _tries_several_inputs(plain, mended.runs)


def _in_a_row(lab: Lab, notebook: Notebook, judges: Sequence[Cell]) -> list[tuple[Cell, str]]:
    """The judges' code, and what they need from the lab's other cells between them."""
    row, needed = list[tuple[Cell, str]](), set[str]()
    for cell in reversed(notebook.cells[notebook.cells.index(judges[0]) : notebook.cells.index(judges[-1]) + 1]):
        if cell.kind != "code" or cell.is_answer or cell.checked_name:
            continue
        wanted = dict.fromkeys(statement for name, statement in bindings(cell.full).items() if name in needed)
        if cell in judges or wanted:
            text = "\n".join(sorted(wanted, key=cell.full.find)) if cell.is_test and cell not in judges else cell.full
            row.insert(
                0, (cell, code := with_modules(magics_as_calls(text), lab) if cell.is_test else magics_as_calls(text))
            )
            needed |= global_names(code)
    return row


def _nodes(plain: PlainTest) -> list[ast.AST]:
    return [node for source in (plain.helpers, plain.source) for node in ast.walk(parse(source))]


def _tested_name(plain: PlainTest, answer: Cell) -> str:
    named = words(plain.source) | words(plain.helpers)
    asked = [*sorted(definitions(answer.model)), *bindings(answer.model)]
    return next((name for name in asked if name in named), answer.grade_id)


def _tries_several_inputs(plain: PlainTest, answer: str) -> bool:
    """Whether the tests use the answer's functions in more than one way, or any of its classes."""
    nodes, functions = _nodes(plain), definitions(answer)
    uses = {node for node in nodes if isinstance(node, ast.Name) and node.id in functions}
    classes = {node.name for node in parse(answer).body if isinstance(node, ast.ClassDef)}
    is_repeated = any(isinstance(node, _REPEATS) and not uses.isdisjoint(ast.walk(node)) for node in nodes)
    fixed = [node for node in nodes if isinstance(node, ast.Call) and _names(node) == [node.func] and node.func in uses]
    ways = len(uses) - len(fixed) + len(set(map(ast.dump, fixed)))
    return ways > 1 or is_repeated or any(use.id in classes for use in uses)


def _names(node: ast.AST) -> list[ast.Name]:
    return [part for part in ast.walk(node) if isinstance(part, ast.Name)]


class _DataRemover(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        is_literal = isinstance(node, (ast.Constant, ast.UnaryOp, ast.List, ast.Tuple, ast.Set, ast.Dict))
        return ast.Constant(None) if is_literal and not _names(node) else self.generic_visit(node)


def _without_data(version: Version) -> str:
    return ast.dump(_DataRemover().visit(ast.parse(version.runs)))
