"""Versions of the model answer that are just as right, but settle a tie or a rounding the other way.

An input on which one of them gives another result is a case that the task may have left open.
"""

import ast
import copy
from collections.abc import Iterator
from typing import Any

from labkit.source import called, parse, without_writefile

_TAKE_THE_FIRST = {"most_common", "idxmax", "idxmin", "sort_values", "nlargest", "nsmallest", "value_counts"}
_STRICTLY = {ast.Gt: ">", ast.GtE: ">", ast.Lt: "<", ast.LtE: "<"}
_NUDGE = 1e-13


def tie_versions(cells: list[str]) -> list[str]:
    """Of equally good results, one takes that whose text sorts first, and the other the last."""
    return _versions(cells, [_OtherTies(False), _OtherTies(True)])


def rounding_versions(cells: list[str]) -> list[str]:
    return _versions(cells, [_OtherRounding(_NUDGE), _OtherRounding(-_NUDGE)])


def _versions(cells: list[str], changes: list[ast.NodeTransformer]) -> list[str]:
    header = cells[-1].removesuffix(without_writefile(cells[-1]))
    tree = ast.Module([statement for cell in cells for statement in parse(without_writefile(cell)).body], [])
    texts = [ast.unparse(ast.fix_missing_locations(change.visit(copy.deepcopy(tree)))) for change in changes]
    return [f"{header}import {__name__} as _ties\n{text}" for text in texts if text != ast.unparse(tree)]


def _call(helper: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name("_ties", ast.Load()), helper, ast.Load()), [*arguments], [])


class _OtherTies(ast.NodeTransformer):
    def __init__(self, takes_last: bool) -> None:
        self._takes_last = ast.Constant(takes_last)
        self._extremes: set[str] = set()  # The variables that hold a max or a min.

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if self._is_extreme(node.value):
            self._extremes.add(ast.unparse(node.targets[0]))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        has_key = any(keyword.arg == "key" for keyword in node.keywords)
        match node.func, node.args:
            case ast.Name("max" | "min" | "sorted"), [items] if has_key:
                node.args = [_call("reordered", items, self._takes_last)]
            case ast.Name("max" | "min"), _ if has_key:
                node.args.reverse()
            case ast.Attribute(items, "sort") as method, [] if has_key:
                method.value = _call("reordered_in_place", items, self._takes_last)
            case ast.Attribute(items, name) as method, _ if name in _TAKE_THE_FIRST:
                method.value = _call("reordered", items, self._takes_last)
            case ast.Attribute(items, "index"), [item] if self._is_extreme(item):
                return _call("last_index", items, item)
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        """`if size > best: best = size` keeps the first of the best."""
        kept = [pair for statement in node.body for pair in _assignments(statement)]
        if isinstance(node.test, ast.BoolOp):
            node.test.values = [self._settled(test, kept) for test in node.test.values]
        else:
            node.test = self._settled(node.test, kept)
        return self.generic_visit(node)

    def _settled(self, test: ast.expr, kept: list[tuple[str, str]]) -> ast.expr:
        if not isinstance(test, ast.Compare) or len(test.ops) > 1 or type(test.ops[0]) not in _STRICTLY:
            return test
        sides = test.left, test.comparators[0]
        one, two = ({*map(ast.unparse, ast.walk(side))} for side in sides)
        if not any((best in one and new in two) or (best in two and new in one) for best, new in kept):
            return test
        a, b = (f"({ast.unparse(side)})" for side in sides)
        old, new = (f"repr([{', '.join(texts)}])" for texts in zip(*kept))
        tie = f"{a} == {b} and ({new} > {old}) == {self._takes_last.value!r}"
        return ast.parse(f"{a} {_STRICTLY[type(test.ops[0])]} {b} or {tie}", mode="eval").body

    def _is_extreme(self, node: ast.expr) -> bool:
        return (isinstance(node, ast.Call) and called(node) in ("max", "min")) or ast.unparse(node) in self._extremes


def _assignments(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            yield from ((t.id, ast.unparse(value)) for t, value in zip(targets, values) if isinstance(t, ast.Name))
        case ast.Assign([ast.Name(target)], value):
            yield target, ast.unparse(value)


class _OtherRounding(ast.NodeTransformer):
    """As if the floats had been reached by another formula."""

    def __init__(self, nudge: float) -> None:
        self._nudge = nudge

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)):
            node.left = _call("if_inexact", node.left, ast.Constant(self._nudge))
            node.right = _call("if_inexact", node.right, ast.Constant(self._nudge / 3))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "round" and node.args:
            node.args[0] = _call("nudged", node.args[0], ast.Constant(100 * self._nudge))
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        self.generic_visit(node)
        if node.format_spec and "." in ast.unparse(node.format_spec):
            node.value = _call("nudged", node.value, ast.Constant(100 * self._nudge))
        return node


# What those versions call.


def reordered(items: Any, backwards: bool) -> Any:
    if hasattr(items, "iloc"):
        return items.iloc[::-1] if backwards else items
    if hasattr(items, "most_common"):
        return type(items)(dict(reordered(items.items(), backwards)))
    return sorted(items, key=repr, reverse=backwards)


def reordered_in_place(items: list[Any], backwards: bool) -> list[Any]:
    items[:] = reordered(items, backwards)
    return items


def last_index(items: Any, item: Any) -> int:
    return int(len(items) - 1 - items[::-1].index(item))


def nudged(value: Any, nudge: float) -> Any:
    return value * (1 + nudge) if isinstance(value, float) else value


def if_inexact(value: Any, nudge: float) -> Any:
    """A float such as 2.5 is exact in binary, and is the same by any formula."""
    return nudged(value, nudge) if isinstance(value, float) and not (value * 1024).is_integer() else value
