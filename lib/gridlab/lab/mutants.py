"""Small automatic changes to a model answer, each of which good checks should notice."""

import ast
import copy
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from labkit.source import without_writefile

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Pow: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
_FUNCTIONS = {"min": "max", "max": "min", "all": "any", "any": "all", "sorted": "list", "reversed": "list"}


@dataclass(frozen=True)
class Mutant:
    """`line` is where the changed statement begins, and `rests_on` where those begin that it is part of or reads."""

    source: str
    diff: str
    line: int
    rests_on: frozenset[int]


def mutants(model: str, with_swaps: bool = True) -> list[Mutant]:
    """Every version of the cell with one change. A cell that is not plain Python has none."""
    body = without_writefile(model)
    try:
        tree = ast.parse(body)
    except SyntaxError:
        return []
    original = ast.unparse(tree)
    changed: dict[str, ast.stmt] = {}
    # The walk is from the outside in, so each node ends up with its innermost statement.
    owners = {part: node for node in ast.walk(tree) if isinstance(node, ast.stmt) for part in ast.walk(node)}
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            places = enumerate(value) if isinstance(value, list) else [(None, value)]
            for index, node in places:
                for replacement in _replacements(node, parent, with_swaps):
                    _put(parent, field, index, replacement)
                    changed[ast.unparse(tree)] = node if isinstance(node, ast.stmt) else owners[parent]
                    _put(parent, field, index, node)
    header = model[: len(model) - len(body)]
    return [
        Mutant(header + text, _diff(original, text), statement.lineno, _rests_on(statement, owners))
        for text, statement in changed.items()
        if text != original
    ]


def are_related(found: Sequence[Mutant]) -> bool:
    """Whether these mutants of one answer may all be one mistake, made in one place or along one value's way."""
    return all(a.line in b.rests_on or b.line in a.rests_on for a, b in combinations(found, 2))


def _rests_on(statement: ast.stmt, owners: dict[ast.AST, ast.stmt]) -> frozenset[int]:
    """The lines of the statement, of an `if` that guards it, and of those that set a variable in it."""
    names = [(node, owner) for node, owner in owners.items() if isinstance(node, ast.Name)]
    used = {node.id for node, owner in names if owner is statement}
    setters = [owner for node, owner in names if node.id in used and isinstance(node.ctx, ast.Store)]
    guards = [node for node in owners if isinstance(node, ast.If) and statement in node.body]
    return frozenset(other.lineno for other in [statement, *setters, *guards])


def _put(parent: ast.AST, field: str, index: int | None, node: ast.AST) -> None:
    if index is None:
        setattr(parent, field, node)
    else:
        getattr(parent, field)[index] = node


def _replacements(node: object, parent: ast.AST, with_swaps: bool) -> Iterator[ast.AST]:
    yield from (operator() for operator in _OPERATORS.get(type(node), ()))
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(value=str(value)) if not isinstance(parent, (ast.Expr, ast.JoinedStr)):
            yield ast.Constant(value + "x")
        case ast.UnaryOp(op=ast.Not() | ast.USub(), operand=operand):
            yield operand
        case ast.BoolOp(values=values):
            yield from values
        case ast.Name(id=name) if name in _FUNCTIONS and isinstance(parent, ast.Call):
            yield ast.Name(_FUNCTIONS[name], ast.Load())
        case ast.Call(args=[first, second, *rest]) if with_swaps:
            swapped = copy.copy(node)
            swapped.args = [second, first, *rest]
            yield swapped
        case ast.Break() | ast.Continue() | ast.AugAssign() | ast.Raise() | ast.Return() | ast.Expr(value=ast.Call()):
            yield ast.Pass()
        case ast.Assign(targets=[ast.Subscript()]) | ast.If(orelse=[]):
            yield ast.Pass()


def _diff(before: str, after: str) -> str:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=0)
    return "\n".join(line for line in list(lines)[2:] if not line.startswith("@@"))
