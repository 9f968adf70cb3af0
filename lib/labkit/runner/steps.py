"""Carry out a sequence of steps on an object, and note what each one gave."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

from labkit.runner import faults
from labkit.runner.console import Console
from labkit.runner.values import encode
from labkit.source import definitions, undefined_state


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
    """The value holds a fault, a problem and a result for each step."""
    if not callable(namespace.get(name)):
        raise _missing(name, namespace)
    done: list[list[Any]] = []
    for result, error in take(arguments[0], dict(namespace)):
        if isinstance(error, NotImplementedError) and not done:
            raise error
        fault, problem = faults.describe(error, name, namespace) if error else ("", "")
        if fault == "unwritten":
            fault, problem = "unfinished", "It needs a method that is not written yet."
        done.append([fault, problem, encode(result)])  # At once, since a later step may change the result.
    return {"value": done}


def _missing(name: str, namespace: dict[str, Any]) -> faults.Unusable:
    """A stub in the body of a class raises as the cell runs, so the class never comes to be."""
    state = undefined_state(name, [cell for cell in map(str, namespace.get("In", ())) if name in definitions(cell)])
    if state == "leftover":
        return faults.Unusable("leftover", faults.LEFTOVER)
    if state == "unwritten":
        return faults.Unusable("unwritten", f"{name} is not attempted yet.")
    fault, problem = faults.missing(name, namespace).args
    return faults.Unusable(fault, problem.replace("function", "class"))


def take(steps: Steps, scope: dict[str, Any]) -> Iterator[tuple[Any, Exception | None]]:
    """Each step's value or exception. A refused step ends nothing, since what it leaves behind matters too."""
    for line in steps.lines:
        try:
            result = eval(_compiled(line), scope)
        except MemoryError:
            raise
        except Exception as error:
            yield None, error
        else:
            yield result, None


@functools.lru_cache(1000)
def _compiled(line: str) -> CodeType:
    try:
        return compile(line, "<step>", "eval", dont_inherit=True)
    except SyntaxError:
        return compile(line, "<step>", "exec", dont_inherit=True)
