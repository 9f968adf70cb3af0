"""Edits within a line, for work on text, dictionaries and records."""

import ast
import re
from collections.abc import Iterator

from labkit.hints.code import Code, Edit, Splice, call_name
from labkit.hints.kinds import Kind

_KEYS = ("lambda item: item[1]", "lambda item: item[0]", "lambda item: item[2]", "len", "str.lower", "int")
_SEPARATORS = ('""', '" "', '","', '", "', '";"', r'"\n"')
_TIDYINGS = ("lower", "upper", "strip", "split")
_FIELD = re.compile(r"\{[^\W\d].*\}")


def data_edits(code: Code, node: ast.expr) -> Iterator[Edit]:
    for rule in (_sorting, _parts, _new_keys, _quotes, _separators, _tidying):
        yield from rule(code, node)


def _sorting(code: Code, node: ast.expr) -> Iterator[Edit]:
    name = call_name(node)
    if not isinstance(node, ast.Call) or name not in ("sort", "sorted", "min", "max") or len(node.args) > 1:
        return
    options = {option.arg: option.value for option in node.keywords}
    opening = code.of(node)[:-1] + (", " if node.args or node.keywords else "")
    if name.startswith("sort") and "reverse" not in options:
        yield code.replace(Kind.SORT_KEY, node, f"{opening}reverse=True)")
    key = options.get("key")
    for other in [*_KEYS, *(f"{argument.id}.get" for argument in node.args if isinstance(argument, ast.Name))]:
        yield (
            code.replace(Kind.SORT_KEY, key, other)
            if key
            else code.replace(Kind.SORT_KEY, node, f"{opening}key={other})")
        )
    if isinstance(key, ast.Lambda) and isinstance(key.body, ast.Tuple):
        for part in key.body.elts:
            yield code.replace(Kind.SORT_KEY, part, f"-{code.operand(part)}")
        yield code.swap(key.body.elts[0], key.body.elts[-1])


def _parts(code: Code, node: ast.expr) -> Iterator[Edit]:
    """A record in place of one of its fields, and an item in place of a slice."""
    parent = code.parents[node]
    is_kept = call_name(parent) in ("append", "print") or isinstance(parent, ast.Return | ast.ListComp)
    for field in ("[0]", "[1]"):
        if is_kept and _is_value(code, node):
            yield code.replace(Kind.PART, node, code.of(node) + field)
        if isinstance(node, ast.Compare) and all(_is_value(code, side) for side in (node.left, *node.comparators)):
            ends = map(code.end, (node.left, *node.comparators))
            yield Edit(Kind.PART, code.start(node), tuple(Splice(end, end, field) for end in ends))
    if (
        isinstance(node, ast.Subscript)
        and not isinstance(node.slice, ast.Slice)
        and isinstance(parent, ast.Return | ast.Assign)
    ):
        yield code.replace(Kind.PART, node.slice, f":{code.of(node.slice)}")
        yield code.replace(Kind.PART, node.slice, f"{code.of(node.slice)}:")


def _new_keys(code: Code, node: ast.expr) -> Iterator[Edit]:
    parent = code.parents[node]
    if isinstance(node, ast.Call) and call_name(node) == "get" and len(node.args) == 1:
        for default in ("0", "[]"):
            yield code.replace(Kind.NEW_KEY, node, f"{code.of(node)[:-1]}, {default})")
    if not isinstance(node, ast.Subscript) or isinstance(node.slice, ast.Slice):
        return
    statement = next(outer for outer in code.around(node) if isinstance(outer, ast.stmt))
    is_updated = isinstance(parent, ast.AugAssign | ast.Assign) and isinstance(node.ctx, ast.Store)
    if is_updated or getattr(parent, "attr", "") == "append":
        start = f"{code.of(node.value)}.setdefault({code.of(node.slice)}, {'0' if is_updated else '[]'})"
        yield Edit(Kind.NEW_KEY, code.start(node), (code.before(statement, start),))
    if is_updated and isinstance(parent, ast.Assign):
        yield code.replace(Kind.ITEM_OR_LIST, parent.value, f"[{code.of(parent.value)}]")
        if code.of(parent.value) == "[]":
            for name in code.variables(node):
                yield code.replace(Kind.NEW_KEY, parent.value, f"[{name}]")


def _quotes(code: Code, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        if _FIELD.search(node.value):
            yield code.replace(Kind.QUOTED, node, f"f{code.of(node)}")
        if node.value in ("True", "False", "None", *code.variables(node)) or node.value.isdigit():
            # Such a slip is made throughout, so the others go with it.
            alike = ("True", "False") if node.value in ("True", "False") else (node.value,)
            found = [n for n in code.parents if isinstance(n, ast.Constant) and n.value in alike]
            splices = sorted(Splice(code.start(n), code.end(n), str(n.value)) for n in found)
            yield Edit(Kind.QUOTED, splices[0].start, tuple(splices))


def _separators(code: Code, node: ast.expr) -> Iterator[Edit]:
    if isinstance(code.parents[node], ast.Return) and not isinstance(node, ast.Constant | ast.Compare):
        for separator in _SEPARATORS[:2]:
            yield code.replace(Kind.TYPE, node, f"{separator}.join({code.of(node)})")
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return
    if node.func.attr == "split":
        for separator in ("", *_SEPARATORS[1:]):
            yield code.replace(Kind.TEXT, node, f"{code.of(node.func)}({separator})")
    elif node.func.attr == "join":
        for separator in _SEPARATORS:
            yield code.replace(Kind.TEXT, node.func.value, separator)


def _tidying(code: Code, node: ast.expr) -> Iterator[Edit]:
    """Text that is gone through, compared, split, added or returned as it came."""
    parent = code.parents[node]
    is_used = (
        getattr(parent, "iter", None) is node
        or isinstance(parent, ast.Compare | ast.AugAssign | ast.Return)
        or getattr(parent, "attr", "") in ("split", "count", "startswith", "endswith")
        or call_name(parent) == "append"
    )
    if is_used and (_is_value(code, node) or call_name(node) in (*_TIDYINGS, "read", "readline", "input")):
        for method in _TIDYINGS:
            yield code.replace(Kind.TEXT, node, f"{code.of(node)}.{method}()")


def _is_value(code: Code, node: ast.expr) -> bool:
    """Whether the node reads a variable, or an item of something."""
    is_read = isinstance(getattr(node, "ctx", None), ast.Load)
    return is_read and (isinstance(node, ast.Subscript) or getattr(node, "id", None) in code.variables(node))
