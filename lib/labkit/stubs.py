"""Tell a stub from an answer that still holds a line of its stub."""

import ast
import functools
import re
import warnings

_STUB_COMMENT = "# YOUR CODE HERE"
_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@functools.lru_cache(32)
def is_leftover(source: str, line: int) -> bool:
    """Whether the `raise NotImplementedError()` on this line stands among real code of the same function."""
    if not (tree := parse(source)):
        return False
    return any(map(_is_work, _block_around(tree, line)))


def is_unwritten_program(source: str) -> bool:
    """Whether a program is still a stub: its comment, after only imports, data and helpers that print nothing."""
    before, comment, _ = source.partition(_STUB_COMMENT)
    if not comment or not (tree := parse(source)):
        return False
    line = before.count("\n") + 1
    block = _block_around(tree, line)
    if any(isinstance(node, ast.Name) and node.id == "print" for node in ast.walk(tree)):
        return False
    return not any(_is_work(node) or (isinstance(node, _DEFINITIONS) and node.lineno > line) for node in block)


def parse(source: str) -> ast.Module | None:
    """A cell or a program as a tree, with any magics left out, or None if Python cannot read it."""
    for text in (source, _MAGIC.sub(r"\1pass", source)):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError):
            continue
    return None


def _block_around(tree: ast.Module, line: int) -> list[ast.stmt]:
    """The body of the innermost function that holds the line, or else of the module."""
    around = [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef) and n.lineno <= line <= (n.end_lineno or 0)]
    return around[-1].body if around else tree.body


def _is_work(node: ast.stmt) -> bool:
    """Whether a statement does more than a stub would: describe, import, define, set out data or hand back a name."""
    if isinstance(node, (ast.Expr, ast.Assign, ast.AnnAssign)):
        return node.value is not None and not _is_literal(node.value)
    if isinstance(node, ast.Return):
        return node.value is not None and not isinstance(node.value, ast.Name)
    if isinstance(node, ast.Raise):
        return "NotImplementedError" not in ast.dump(node)
    return not isinstance(node, (ast.Pass, ast.Import, ast.ImportFrom, *_DEFINITIONS))


def _is_literal(value: ast.expr) -> bool:
    return not any(isinstance(part, ast.Name) for part in ast.walk(value))
