"""An answer's fingerprints: its short runs of syntax, whatever its names, comments and layout."""

import ast
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator

from labkit.source import as_python, bare, without_writefile

_RUN = 6
_LONGEST = 20_000
_MIRRORED: dict[type, type] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}


def fingerprints(source: str) -> frozenset[int]:
    tokens = _tokens(as_python(without_writefile(source)[:_LONGEST]))
    found = set()
    for start in range(len(tokens) - _RUN + 1):
        run = tokens[start : start + _RUN]
        # A name of the student's own stands for the place where it first comes in the run.
        text = " ".join([str(run.index(token)) if token[0] == "$" else token for token in run])
        found.add(zlib.crc32(text.encode(errors="replace")))
    return frozenset(found)


def _tokens(source: str) -> list[str]:
    """Prose, and code that Python cannot read, go by their words."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        tokens = list(_syntax(_without_padding(tree, source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return re.findall(r"\w+", source.lower())
    bound = {token[1:] for token in tokens if token[0] == "$"}
    return [f"${token[1:]}" if token[0] == "?" and token[1:] in bound else token for token in tokens]


def _without_padding(tree: ast.Module, source: str) -> ast.Module:
    """Drop what a function sets to a constant and never uses."""
    mentions = Counter(re.findall(r"\w+", bare(source)))

    def is_padding(statement: ast.stmt) -> bool:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant() | ast.List([])):
                return mentions[name] == 1
        return False

    for function in tree.body:
        if isinstance(function, ast.FunctionDef):
            function.body = [statement for statement in function.body if not is_padding(statement)]
    return tree


def _syntax(node: ast.AST) -> Iterator[str]:
    """`$name` is one that the code binds here, and `?name` one that it uses."""
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            yield f"${name}"
        case ast.Name(name):
            yield f"?{name}"
        case ast.Constant(value):
            yield "'" + (hex(value) if isinstance(value, int) else repr(value))[:40]
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.expr_context():
            pass
        case ast.AugAssign(target, operator, value):
            yield from _syntax(ast.Assign([target], ast.BinOp(target, operator, value)))
        case ast.AnnAssign(target, _, value) if value:
            yield from _syntax(ast.Assign([target], value))
        case ast.Compare(left, [test], [right]) if type(test) in _MIRRORED:
            yield from _syntax(ast.Compare(right, [_MIRRORED[type(test)]()], [left]))
        case ast.Attribute(value, name):
            yield from _syntax(value)
            yield ".own" if isinstance(value, ast.Name) and value.id == "self" else f".{name}"
        case _:
            yield type(node).__name__
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                yield f"${node.name}"
            for child in ast.iter_child_nodes(node):
                if child is not getattr(node, "returns", None):
                    yield from _syntax(child)
            if isinstance(node, ast.stmt) and hasattr(node, "body"):
                yield "end"
