"""The one walk over an answer's code: what it refers to, directly or through the student's helpers.

It reads the source, since bytecode differs from one Python to the next.
"""

import ast
import functools
import inspect
import linecache
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType
from typing import Any, NamedTuple

from labkit.source import called, parse, text_of

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_COMPREHENSION = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_NO_CODE = {"annotation", "returns", "ctx", "op", "ops"}
# Later versions of Python add these to every class.
_BOOKKEEPING = ("__firstlineno__", "__static_attributes__", "__annotate__", "__annotate_func__")


class GlobalRead(NamedTuple):
    node: ast.Name
    attribute: str  # The one that is taken from it at once, if any.
    is_in_function: bool


def reached(start: object, namespace: dict[str, Any], *, containers: bool = False) -> Iterator[Any]:
    """`start` and all that it can get at, once each: code, constants, defaults, globals, and the members of classes.

    Only code from `namespace` is entered. Lists, dicts and the like can be huge, so they are opened only if asked.
    """
    waiting = [start]
    seen: dict[int, Any] = {}  # Holding each item keeps its id from being reused.
    while waiting:
        item = waiting.pop()
        if id(item) not in seen:
            seen[id(item)] = item
            yield item
            waiting += _parts(item, namespace, containers)


def names_used(name: str, namespace: dict[str, Any]) -> set[str]:
    """The global names that the answer `name` reads."""
    codes = [item for item in reached(namespace.get(name), namespace) if isinstance(item, CodeType)]
    return {used for code in codes for used, _ in globals_of(code, namespace)} - {name}


def globals_of(code: CodeType, namespace: dict[str, Any]) -> list[tuple[str, str]]:
    """Each global name that a function reads, with the attribute that it takes from it."""
    if not (body := body_of(code, namespace)):
        return [(name, "") for inner in _with_inner(code) for name in inner.co_names]
    return _globals_in(tuple(body), code.co_freevars)


def body_of(code: CodeType, namespace: dict[str, Any]) -> list[ast.AST]:
    """The parameters and statements of a function, or those of a cell or program. Empty if there is no source."""
    source = "".join(linecache.getlines(code.co_filename))
    for text in [source] if source else _under_cell_magics(namespace) if code.co_filename == "<timed exec>" else []:
        if code.co_name == "<module>":
            return list(parsed(text).body)
        if body := _bodies(text).get((code.co_name, code.co_firstlineno)):
            return body
    return []


def walk(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and all within them, but for annotations and for statements that can never run."""
    waiting = nodes[::-1]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(_children(node))


def global_reads(nodes: list[ast.AST], local: frozenset[str], is_in_function: bool = False) -> Iterator[GlobalRead]:
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Load()) if name not in local:
                yield GlobalRead(node, "", is_in_function)
            case ast.Attribute(value=ast.Name(id=name) as target) if name not in local:
                yield GlobalRead(target, node.attr, is_in_function)
            case ast.AugAssign(target=ast.Name(id=name) as target) if name not in local:
                yield GlobalRead(target, "", is_in_function)
                yield from global_reads([node.value], local, is_in_function)
            case _ if isinstance(node, Definition):
                outside = [*getattr(node, "decorator_list", ()), *node.args.defaults, *node.args.kw_defaults]
                yield from global_reads([*filter(None, outside)], local, is_in_function)
                yield from global_reads(_inside(node), local | _bound_in(_inside(node)), True)
            case _ if isinstance(node, _COMPREHENSION):
                first, targets = node.generators[0], _bound_in([loop.target for loop in node.generators])
                rest = [*first.ifs, *(child for child in _children(node) if child is not first)]
                yield from global_reads([first.iter], local, is_in_function)
                yield from global_reads(rest, local | targets, is_in_function)
            case _:
                yield from global_reads(_children(node), local, is_in_function)


def name_bound_by(node: ast.AST) -> str:
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
    return getattr(node, "name", None) or ""  # Of a function, a class, a caught exception or a pattern.


@functools.lru_cache(100)
def _globals_in(body: tuple[ast.AST, ...], enclosed: tuple[str, ...]) -> list[tuple[str, str]]:
    local = frozenset(enclosed) | _bound_in([*body])
    return [(read.node.id, read.attribute) for read in global_reads([*body], local)]


def _bound_in(nodes: list[ast.AST]) -> frozenset[str]:
    """The local names of a function with this body."""
    waiting, bound, declared = list(nodes), set(), set()
    while waiting:
        bound.add(name_bound_by(node := waiting.pop()))
        if isinstance(node, ast.Global):
            declared.update(node.names)
        elif isinstance(node, ast.comprehension):
            waiting += node.ifs
        elif not isinstance(node, Definition | ast.ClassDef):
            waiting += _children(node)
    return frozenset(bound - declared)


@functools.lru_cache(10_000)  # A question about one answer walks its code several times.
def _children(node: ast.AST) -> list[ast.AST]:
    children = []
    for name in node._fields:
        value = None if name in _NO_CODE else getattr(node, name, None)
        if isinstance(value, list):
            children += [child for child in _until_the_end(value) if isinstance(child, ast.AST)]
        elif isinstance(value, ast.AST):
            children.append(value)
    return children


def _until_the_end(block: list[Any]) -> list[Any]:
    """A stub's raise often stays behind after the answer's return."""
    for place, node in enumerate(block):
        if isinstance(node, ast.stmt) and _leaves(node):
            return block[: place + 1]
    return block


def _leaves(node: object) -> bool:
    match node:
        case ast.If():
            return any(map(_leaves, node.body)) and any(map(_leaves, node.orelse))
        case ast.Try():
            return all(any(map(_leaves, block)) for block in [node.body, *(h.body for h in node.handlers)])
        case ast.While(test=ast.Constant(value=True)):
            return not any(isinstance(part, ast.Break) for part in ast.walk(node))
    return isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue)


def _inside(node: Definition) -> list[ast.AST]:
    parameters = [part for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)]
    return [*parameters, *(_until_the_end(node.body) if isinstance(node.body, list) else [node.body])]


parsed = functools.lru_cache(100)(parse)


@functools.lru_cache(100)
def _bodies(source: str) -> dict[tuple[str, int], list[ast.AST]]:
    """Those of its functions, by name and first line."""
    bodies: dict[tuple[str, int], list[ast.AST]] = {}
    nodes, has_lambda = list[ast.AST]([parsed(source)]), "lambda" in source
    for node in nodes:
        nodes += [child for child in ast.iter_child_nodes(node) if has_lambda or not isinstance(child, ast.expr)]
        if isinstance(node, Definition):
            first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            bodies.setdefault((getattr(node, "name", "<lambda>"), first_line), []).extend(_inside(node))
    return bodies


def _under_cell_magics(namespace: dict[str, Any]) -> Iterator[str]:
    """IPython keeps the code under %%time only as the last argument of a call in its history."""
    for cell in reversed(namespace.get("In", ())):
        match parsed(str(cell)).body if "run_cell_magic" in str(cell) else None:
            case [ast.Expr(ast.Call(args=[_, _, code]) as call)] if called(call) == "run_cell_magic":
                yield text_of(code).lstrip("\n")


def _parts(item: Any, namespace: dict[str, Any], containers: bool) -> list[Any]:
    if isinstance(item, CodeType):
        return [*_constants(item, namespace), *_global_values(item, namespace)]
    if inspect.isfunction(item) and item.__globals__ is namespace:
        return [item.__code__, *(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values(), *_enclosed(item)]
    if isinstance(item, (dict, list, tuple, set, frozenset)):
        if not containers:
            return []
        return [*item, *item.values()] if isinstance(item, dict) else list(item)
    if isinstance(item, type) and item.__module__ == namespace.get("__name__", "builtins"):
        return [member for name, member in vars(item).items() if name not in _BOOKKEEPING]
    if isinstance(item, property):
        return [item.fget, item.fset]
    return [getattr(item, "__wrapped__", None)]


def _constants(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """Those that are written, and those that the compiler works out, such as 10**6."""
    yield from (node.value for node in walk(body_of(code, namespace)) if isinstance(node, ast.Constant))
    yield from (x for inner in _with_inner(code) for x in inner.co_consts if not isinstance(x, CodeType))


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _global_values(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    for name, attribute in globals_of(code, namespace):
        target = namespace.get(name)
        # Looking up a table that is kept in a class is not using the class.
        if isinstance(target, type) and attribute:
            member = getattr(target, attribute, None)
            target = target if callable(member) else member
        yield target


def _enclosed(function: Any) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            yield cell.cell_contents
