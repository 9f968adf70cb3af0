"""Answer the question of which means an answer uses: names, loops, `raise` and recursion."""

import inspect
import linecache
import re
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

from labkit.runner.console import Console
from labkit.runner.messages import Request
from labkit.runner.perform import perform
from labkit.runner.programs import Program
from labkit.runner.reach import ATTRIBUTE_LOADS, GLOBAL_LOADS, instructions, reached
from labkit.runner.values import encode

_WATCHED_LINES = 20_000
_WHILE = re.compile(r"\s*while\b")


class _Enough(BaseException):
    pass


def answer(
    name: str, arguments: tuple[list[str], list[Request]], namespace: dict[str, Any], console: Console
) -> dict[str, Any]:
    """The value lists those of the means asked about that the answer uses. Recursion is watched for in the requests."""
    asked, requests = arguments
    if name.endswith(".py"):
        parts = list(reached(compile(Program(name).source, name, "exec", dont_inherit=True), {}))
        used = {*_in_code(parts), *_globals_of_program(parts)}
    else:
        parts = list(reached(namespace.get(name), namespace))
        used = {*_in_code(parts), *_globals_of_function(parts, namespace)}
    used.discard("recursion")
    if "recursion" in asked and (any(_recurses(r, name, namespace) for r in requests) or _remembers(parts)):
        used.add("recursion")
    return {"value": encode([means for means in asked if used.issuperset(means.strip(".").split("."))])}


def _codes(parts: list[Any]) -> list[CodeType]:
    """Without the methods that `dataclass` writes, which are not the student's."""
    return [part for part in parts if isinstance(part, CodeType) and part.co_filename != "<string>"]


def _in_code(parts: list[Any]) -> Iterator[str]:
    """Statements, imports, and attributes other than those of the student's own classes."""
    steps = [step for code in _codes(parts) for step in instructions(code)]
    own = {step.argval for step in steps if step.opname == "STORE_ATTR"}
    own |= {key for part in parts if isinstance(part, type) and _is_own(part) for key in vars(part)}
    for step in steps:
        if step.opname in ("IMPORT_NAME", "IMPORT_FROM"):
            yield from step.argval.split(".")
        elif step.opname in ATTRIBUTE_LOADS and step.argval not in own:
            yield step.argval
        elif step.opname == "FOR_ITER":
            yield "for"
        elif step.opname == "RAISE_VARARGS":
            yield "raise"
    for code in _codes(parts):
        if any(_WHILE.match(linecache.getline(code.co_filename, line or 0)) for _, _, line in code.co_lines()):
            yield "while"


def _globals_of_function(parts: list[Any], namespace: dict[str, Any]) -> Iterator[str]:
    """Built-ins and whatever was imported, by its real name. A variable of the student's called `sum` is neither."""
    for code in _codes(parts):
        yield from (s.argval for s in instructions(code) if s.opname in GLOBAL_LOADS and s.argval not in namespace)
    for part in parts:
        if isinstance(part, ModuleType):
            yield from part.__name__.split(".")
        elif callable(part) and not _is_own(part):
            yield str(getattr(part, "__name__", ""))
            yield from str(getattr(part, "__module__", "")).lstrip("_").split(".")


def _globals_of_program(parts: list[Any]) -> set[str]:
    """The names that a program reads without having set them first."""
    top, *inner = _codes(parts)
    own, read = set(), set()
    for code in (top, *inner):
        for step in instructions(code):
            if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
                own.add(step.argval)
            elif step.opname in GLOBAL_LOADS and step.argval not in own:
                read.add(step.argval)
    return read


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
            raise _Enough
        return on_line

    def on_line(frame: FrameType, event: str, _: object) -> Any:
        nonlocal lines
        lines += 1
        if lines > _WATCHED_LINES:
            raise _Enough
        return on_line

    tracer = sys.gettrace()
    sys.settrace(on_call)
    try:
        perform([request], namespace, lambda line: None)
    finally:
        sys.settrace(tracer)
    return found


def _remembers(parts: list[Any]) -> bool:
    """A function that refers to itself and keeps its results may no longer need to recurse."""
    has_memory = any(hasattr(part, "cache_info") or (isinstance(part, (dict, list)) and part) for part in parts)
    return has_memory and any(code.co_name in (*code.co_names, *code.co_freevars) for code in _codes(parts))
