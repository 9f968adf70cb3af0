"""Compile a test cell so that it tells a listener what it does. It still works out each expression just once.

In the compiled code the listener is the global `_labkit_test`, and a node of the syntax tree goes by its number:

    assert f(3) == 9    becomes    if t.is_wanted(1):
                                       with t.testing(1):
                                           assert t.note(2, t.mark(), t.callee(4, f)(3)) == t.note(3, t.mark(), 9)
"""

import ast
import functools
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from labkit.asserts.claims import Claim, Relation, claims

LISTENER = "_labkit_test"
LAST_VALUE = "_labkit_value"  # What the cell would show, which nbgrader may take for its points.
CELL_FILE, HELPERS_FILE = "<test cell>", "<test helpers>"


class PlainTest(NamedTuple):
    """`helpers` defines the functions of the lab's earlier cells that it uses. `answers` are the student's names."""

    source: str
    helpers: str = ""
    answers: frozenset[str] = frozenset()


class Flow(NamedTuple):
    """An expression's value goes into these variables: as it is, in parts, or added to what they hold."""

    targets: tuple[str, ...]
    is_whole: bool = False
    adds: bool = False


class Instrumented:
    """`codes` are to be run in turn. `nodes` are those of the trees as they were written."""

    def __init__(self, source: str, helpers: str) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            trees, copies = ([ast.parse(helpers), ast.parse(source)] for _ in range(2))
            self.helpers, self.cell = trees
            self.nodes = [node for tree in trees for node in ast.walk(tree)]
            self._functions = {node.name: node for node in self.nodes if isinstance(node, ast.FunctionDef)}
            self.claims = {node: found for node in self.nodes if (found := self._claims(node))}
            compared = [c for found in self.claims.values() for c in found if c.relation is not Relation.RAISES]
            self.sides = {side for claim in compared for side in (claim.left, claim.right)}
            self.items = {item for statement in self.claims for item in self._items(statement)}
            self.flows = dict(flow for node in self.nodes for flow in self._flows(node))
            self.assigned = {name for n in self.nodes if isinstance(n, ast.Assign) for name in _names(*n.targets)}
            rewriter = _Rewriter(self, [node for tree in copies for node in ast.walk(tree)])
            files = HELPERS_FILE, CELL_FILE
            self.codes = [compile(rewriter.rewritten(c), f, "exec", dont_inherit=True) for c, f in zip(copies, files)]
        self.names = _names(*trees)
        self.standing_alone = set(filter(self._stands_alone, self.claims))

    def _stands_alone(self, statement: ast.AST) -> bool:
        """Whether later claims can do without this one: it calls nothing that seems to work on some state."""
        calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
        return all(call.args and self.assigned.isdisjoint(_names(call)) for call in calls)

    def _claims(self, node: ast.AST) -> list[Claim]:
        match node:
            case ast.Expr(ast.Call(ast.Name(name))) if name in self._functions:
                return []  # The lab's own assert_equal has claims of its own.
        return claims(node) if isinstance(node, ast.stmt) else []

    def _items(self, statement: ast.AST) -> list[ast.expr]:
        """Where a claim is made of every item of a comprehension: the expression for one."""
        items = [node.elt for node in ast.walk(statement) if isinstance(node, (ast.GeneratorExp, ast.ListComp))]
        return [item for item in items if any(claim.left in ast.walk(item) for claim in self.claims[statement])]

    def _flows(self, node: ast.AST) -> Iterator[tuple[ast.AST, Flow]]:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                yield from ((value, _into(target)) for target, value in zip(targets, values))
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if value:
                yield value, _into(target)
            case ast.For(target, value) | ast.comprehension(target, value):
                yield value, Flow(tuple(_names(target)))
            case ast.AugAssign(ast.Name(name), _, value) | ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name), "append" | "add" | "extend"), [value])
            ):
                yield value, Flow((name,), adds=True)
            case ast.Call(ast.Name(name), given, named) if name in self._functions:
                own = self._functions[name].args
                parameters = [parameter.arg for parameter in own.posonlyargs + own.args]
                pairs = [*zip(parameters, given), *((keyword.arg, keyword.value) for keyword in named)]
                yield from ((value, Flow((name,), is_whole=True)) for name, value in pairs if name)


@functools.lru_cache(4)
def instrumented(source: str, helpers: str) -> Instrumented:
    return Instrumented(source, helpers)


def _into(target: ast.expr) -> Flow:
    if isinstance(target, (ast.Subscript, ast.Attribute)):
        return Flow(tuple(_names(target.value)), adds=True)
    return Flow(tuple(_names(target)), is_whole=isinstance(target, ast.Name))


def _names(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


class _Rewriter(ast.NodeTransformer):
    def __init__(self, test: Instrumented, copies: list[ast.AST]) -> None:
        self._test, self._numbers = test, {node: number for number, node in enumerate(copies)}
        found = [claim for several in test.claims.values() for claim in several]
        self._noted = {node for node in (*test.sides, *test.items, *test.flows) if not isinstance(node, ast.Starred)}
        # assert_raises is handed a function, and calls it itself.
        calls = [node for node in (*test.nodes, *(claim.left for claim in found)) if isinstance(node, ast.Call)]
        self._callees = {call.func for call in calls if not isinstance(call.func, ast.Starred)}

    def rewritten(self, tree: ast.Module) -> ast.Module:
        self.generic_visit(tree)
        if tree.body and isinstance(last := tree.body[-1], ast.Expr):
            tree.body[-1] = ast.copy_location(ast.Assign([ast.Name(LAST_VALUE, ast.Store())], last.value), last)
        return ast.fix_missing_locations(tree)

    def visit(self, node: ast.AST) -> Any:
        number = ast.Constant(place := self._numbers[node])
        original, new = self._test.nodes[place], self.generic_visit(node)
        if original in self._callees:
            new = ast.copy_location(_tell("callee", number, new), node)
        if original in self._noted:
            new = ast.copy_location(_tell("note", number, _tell("mark"), new), node)
        if original in self._test.claims and isinstance(new, ast.stmt):
            watched = ast.With([ast.withitem(_tell("testing", number))], [new])
            new = ast.copy_location(ast.If(_tell("is_wanted", number), [watched], []), node)
        return new


def _tell(method: str, *arguments: Any) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name(LISTENER, ast.Load()), method, ast.Load()), list(arguments), [])
