"""Answer the question of which constructs an answer uses: names, loops, `raise` and recursion."""

import ast
import inspect
from collections.abc import Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

from labkit.runner.console import Console
from labkit.runner.dependencies import body_of, global_reads, globals_of, name_bound_by, reached, walk
from labkit.runner.messages import Request
from labkit.runner.perform import perform
from labkit.runner.programs import Program
from labkit.runner.timeout import tracing
from labkit.runner.values import encode

_WATCHED_LINES = 20_000


class _StopRun(BaseException):
    pass


def answer(
    name: str, arguments: tuple[list[str], list[Request]], namespace: dict[str, Any], console: Console
) -> dict[str, Any]:
    """The value lists those asked about that the answer uses. Recursion is watched for in the requests."""
    asked, requests = arguments
    with tracing(None):  # The search for a mend counts the student's steps, which would slow all this reading.
        if name.endswith(".py"):
            parts: list[Any] = []
            statements = list[ast.AST](ast.parse(Program(name).source, name).body)
            used = set(_globals_of_program(statements))
        else:
            parts = list(reached(namespace.get(name), namespace))
            statements = [node for code in _codes(parts) for node in _source_of(code, namespace)]
            used = set(_globals_of_function(parts, namespace))
        used.update(_in_code(list(walk(statements)), parts))
    used.discard("recursion")
    if "recursion" in asked and (any(_recurses(r, name, namespace) for r in requests) or _remembers(parts, namespace)):
        used.add("recursion")
    return {"value": encode([wanted for wanted in asked if used.issuperset(wanted.strip(".").split("."))])}


def _codes(parts: list[Any]) -> list[CodeType]:
    """Without the methods that `dataclass` writes, which are not the student's."""
    return [part for part in parts if isinstance(part, CodeType) and part.co_filename != "<string>"]


def _source_of(code: CodeType, namespace: dict[str, Any]) -> list[ast.AST]:
    if not (body := body_of(code, namespace)):
        raise LookupError(f"the source of {code.co_name} cannot be found")
    return body


def _in_code(nodes: list[ast.AST], parts: list[Any]) -> Iterator[str]:
    """Statements, imports, and attributes other than those of the student's own classes."""
    own = {node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
    own |= {key for part in parts if isinstance(part, type) and _is_own(part) for key in vars(part)}
    own |= {name_bound_by(member) for node in nodes if isinstance(node, ast.ClassDef) for member in node.body}
    for node in nodes:
        match node:
            case ast.alias(name=str(dotted)) | ast.ImportFrom(module=str(dotted)):
                yield from dotted.split(".")
            case ast.Attribute() if node.attr not in own:
                yield node.attr
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                yield "for"
            case ast.While():
                yield "while"
            case ast.Raise() | ast.Assert():
                yield "raise"


def _globals_of_function(parts: list[Any], namespace: dict[str, Any]) -> Iterator[str]:
    """Built-ins and whatever was imported, by its real name. A variable of the student's called `sum` is neither."""
    for code in _codes(parts):
        yield from (name for name, _ in globals_of(code, namespace) if name not in namespace)
    for part in parts:
        if isinstance(part, ModuleType):
            yield from part.__name__.split(".")
        elif callable(part) and not _is_own(part):
            yield str(getattr(part, "__name__", ""))
            yield from str(getattr(part, "__module__", "")).lstrip("_").split(".")


def _globals_of_program(statements: list[ast.AST]) -> Iterator[str]:
    """The names that a program reads without having set them first."""
    set_at: dict[str, tuple[int, int]] = {}
    waiting = statements[::-1]
    while waiting:
        node: Any = waiting.pop()
        if isinstance(node, ast.Assign):  # In `sum = sum(xs)`, the name is set last.
            for target in walk(list(node.targets)):
                set_at.setdefault(name_bound_by(target), (node.end_lineno or 0, node.end_col_offset or 0))
        elif isinstance(node, ast.FunctionDef):
            declared = [name for part in walk([node]) if isinstance(part, ast.Global) for name in part.names]
            set_at |= dict.fromkeys([node.name, *declared], (0, 0))
        else:
            set_at.setdefault(name_bound_by(node), (0, 0))
            waiting += [] if isinstance(node, ast.comprehension) else [*ast.iter_child_nodes(node)][::-1]
    for name, _, is_in_function in global_reads(statements, frozenset()):
        if name.id not in set_at or (not is_in_function and (name.lineno, name.col_offset) < set_at[name.id]):
            yield name.id


def _is_own(part: Any) -> bool:
    return getattr(part, "__module__", None) in ("__main__", None) and not inspect.isbuiltin(part)


def _recurses(request: Request, name: str, namespace: dict[str, Any]) -> bool:
    """Whether one of the student's functions is entered while it is running, in the first lines of this request."""
    lines, found = 0, False

    def on_call(frame: FrameType, event: str, _: object) -> Any:
        nonlocal found
        if frame.f_globals is not namespace and frame.f_code.co_filename != name:
            return None
        caller = frame.f_back
        while caller and caller.f_code is not frame.f_code:
            caller = caller.f_back
        if caller:
            found = True
            raise _StopRun
        return on_line

    def on_line(frame: FrameType, event: str, _: object) -> Any:
        nonlocal lines
        lines += 1
        if lines > _WATCHED_LINES:
            raise _StopRun
        return on_line

    with tracing(on_call):
        perform([request], namespace, lambda line: None)
    return found


def _remembers(parts: list[Any], namespace: dict[str, Any]) -> bool:
    """A function that refers to itself and keeps its results may no longer need to recurse."""
    if not any(hasattr(part, "cache_info") or (isinstance(part, (dict, list)) and part) for part in parts):
        return False
    bodies = [(code.co_name, body_of(code, namespace)) for code in _codes(parts)]
    bodies += [(n.name, list(n.body)) for _, body in bodies for n in walk(body) if isinstance(n, ast.FunctionDef)]
    return any(getattr(node, "id", getattr(node, "attr", "")) == name for name, body in bodies for node in walk(body))
