"""Carry out a sequence of steps on an object, and note what each one gave."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from types import CodeType
from typing import Any

from labkit.runner import faults
from labkit.runner.console import Console
from labkit.runner.messages import Fault, FaultKind
from labkit.runner.values import Instance, encode, is_library
from labkit.source import StubState, bindings, definitions, undefined_state


@dataclass(frozen=True, init=False)
class Steps:
    """An input for a class: lines of Python, such as `Steps("s = Stack()", "s.push(1)", "s.pop()")`."""

    lines: tuple[str, ...]

    def __init__(self, *lines: str) -> None:
        if not lines:
            raise ValueError("Steps needs at least one line.")
        for line in lines:
            _compiled(line)
        object.__setattr__(self, "lines", lines)


def answer(name: str, arguments: tuple[Steps], namespace: dict[str, Any], console: Console) -> dict[str, Any]:
    """The value holds a reply for each step."""
    if not callable(namespace.get(name)):
        raise _missing(name, namespace)
    done: list[dict[str, Any]] = []
    for result, error in take(arguments[0], dict(namespace)):
        if isinstance(error, NotImplementedError) and not done:
            raise error
        fault = faults.describe(error, name, namespace) if error else None
        if fault and fault.kind is FaultKind.UNWRITTEN:
            fault = Fault(FaultKind.UNFINISHED, "It needs a method that is not written yet.")
        done.append(fault.reply() if fault else {"value": encode(result)})  # A later step may change the result.
    return {"value": done}


def _missing(name: str, namespace: dict[str, Any]) -> faults.Unusable:
    """A stub in the body of a class raises as the cell runs, so the class never comes to be."""
    state = undefined_state(name, [cell for cell in map(str, namespace.get("In", ())) if name in definitions(cell)])
    if state is StubState.LEFTOVER:
        return faults.Unusable(Fault(FaultKind.LEFTOVER, faults.LEFTOVER))
    if state is StubState.UNWRITTEN:
        return faults.Unusable(faults.unwritten(name))
    return faults.missing(name, namespace, "class")


def take(steps: Steps, scope: dict[str, Any]) -> Iterator[tuple[Any, Exception | None]]:
    """Each step's value or exception. A refused step ends nothing, since what it leaves behind matters too."""
    for turn, line in enumerate(steps.lines, start=1):
        try:
            result = eval(_compiled(line), scope)
        except MemoryError:
            raise
        except Exception as error:
            yield None, error
        else:
            asks_for_state = turn == len(steps.lines) or line.strip().isidentifier()
            yield (result if asks_for_state else _by_variable(result, steps, scope)), None


def _by_variable(result: Any, steps: Steps, scope: dict[str, Any]) -> Any:
    """An object that an earlier step has named, as when a method returns self, is known by that name."""
    if is_library(type(result).__module__) or isinstance(result, Enum):
        return result
    names = [name for line in steps.lines for name in bindings(line.strip()) if scope.get(name) is result]
    return Instance("variable", {"name": names[0]}, names[0]) if names else result


@functools.lru_cache(1000)
def _compiled(line: str) -> CodeType:
    try:
        return compile(line, "<step>", "eval", dont_inherit=True)
    except SyntaxError:
        return compile(line, "<step>", "exec", dont_inherit=True)
