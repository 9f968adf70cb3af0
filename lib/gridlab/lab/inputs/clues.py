"""What the model answer's code says about its inputs: the values at which it decides, and the layout it expects."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from labkit.source import called, parse, without_writefile


@dataclass(frozen=True)
class Clues:
    """`assumes` is False where the author has said what is allowed, so that only the examples' types are kept."""

    numbers: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()  # Numbers with which something is compared.
    texts: tuple[str, ...] = ()  # Those that it looks for, as opposed to those that it returns or prints.
    choices: tuple[frozenset[str], ...] = ()  # Texts that are alternatives to each other.
    compared: frozenset[frozenset[str]] = frozenset()  # Pairs of variables of which it asks which is larger.
    is_positional: bool = False  # It picks items by their place, as in point[1] or `x, y = point`.
    loops: bool = False
    assumes: bool = True


def clues_in(cells: list[str]) -> Clues:
    nodes = [node for cell in cells for node in ast.walk(parse(without_writefile(cell)))]
    named = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name) and _is_literal(node.value)
    }
    groups: dict[object, list[Any]] = defaultdict(list)
    for node in nodes:
        for subject, sought in _sought(node):
            groups[subject] += _constants(named.get(sought.id, sought) if isinstance(sought, ast.Name) else sought)
    sought_values = [value for group in groups.values() for value in group]
    in_tables = [x for node in nodes if isinstance(node, (ast.List, ast.Tuple)) for x in _constants(node)]
    return Clues(
        numbers=_numbers([x for node in nodes for x in _constants(node)]),
        thresholds=_numbers(sought_values + in_tables),
        texts=tuple(sorted({value for value in sought_values if type(value) is str})),
        choices=tuple(texts for group in groups.values() if (texts := frozenset(x for x in group if type(x) is str))),
        compared=frozenset(pair for node in nodes for pair in _compared(node)),
        is_positional=any(map(_is_positional, nodes)),
        loops=any(isinstance(node, (ast.While, ast.For, ast.comprehension)) for node in nodes),
    )


def _numbers(values: list[Any]) -> tuple[float, ...]:
    return tuple(sorted({value for value in values if type(value) in (int, float)}))


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(part, (ast.Name, ast.Call)) for part in ast.walk(node))


def _constants(node: ast.AST) -> list[Any]:
    match node:
        case ast.Constant(value):
            return [value]
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return [-value]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(items):
            return [value for item in items if item for value in _constants(item)]
    return []


def _sought(node: ast.AST) -> Iterator[tuple[object, ast.expr]]:
    """What the node looks for, and something that is equal for the places that look in the same thing."""
    match node:
        case ast.Compare(left, _, others):
            sides = [left, *others]
            subject = next((ast.dump(side) for side in sides if not _is_literal(side)), "")
            yield from ((subject, side) for side in sides)
        case ast.Dict():
            yield node, node
        case ast.Match(cases=cases):
            patterns = (part for case in cases for part in ast.walk(case.pattern))
            yield from ((node, part.value) for part in patterns if isinstance(part, ast.MatchValue))
        case ast.Subscript(slice=ast.Constant(str()) as key):
            yield node, key
        case ast.Call(
            ast.Attribute(value, "index" | "find" | "count" | "startswith" | "endswith" | "replace"), [first, *_]
        ):
            yield from ((node, value), (first, first))


def _compared(node: ast.AST) -> Iterator[frozenset[str]]:
    parts: list[ast.expr] = []
    if isinstance(node, (ast.If, ast.IfExp)):
        parts = [node.test]
    elif isinstance(node, ast.Return) and isinstance(node.value, (ast.Compare, ast.BoolOp)):
        parts = [node.value]
    elif isinstance(node, ast.Call) and called(node) in ("min", "max", "abs", "sorted"):
        parts = [node]
    for part in parts:
        for inner in ast.walk(part):
            if inner is node or isinstance(inner, ast.Compare):
                names = {name.id for name in ast.walk(inner) if isinstance(name, ast.Name)}
                yield from map(frozenset, combinations(names, 2))


def _is_positional(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(slice=ast.Constant(int(place))):
            return place > 0
        case ast.Assign([ast.Tuple()], ast.Name() | ast.Subscript() | ast.Call() | ast.ListComp()):
            return True
        case ast.For(ast.Tuple(), ast.Name()) | ast.comprehension(ast.Tuple(), ast.Name()):
            return True
    return False
