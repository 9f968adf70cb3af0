"""The one walk over an answer's code: what it refers to, directly or through the student's helpers."""

import dis
import functools
import inspect
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise
from types import CodeType
from typing import Any

GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")
ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")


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


def names_used(name: str, namespace: dict[str, Any], among: Collection[str] = ()) -> set[str]:
    """The global names that the answer `name` reads. With `among`, others than those may be left out."""
    codes = [item for item in reached(namespace.get(name), namespace) if isinstance(item, CodeType)]
    codes = [code for code in codes if not among or not set(among).isdisjoint(code.co_names)]
    return {step.argval for code in codes for step in instructions(code) if step.opname in GLOBAL_LOADS} - {name}


@functools.lru_cache(100)
def instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def _parts(item: Any, namespace: dict[str, Any], containers: bool) -> list[Any]:
    if isinstance(item, CodeType):
        return [*item.co_consts, *_globals_read(item, namespace)]
    if inspect.isfunction(item) and item.__globals__ is namespace:
        return [item.__code__, *(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values(), *_enclosed(item)]
    if isinstance(item, (dict, list, tuple, set, frozenset)):
        if not containers:
            return []
        return [*item, *item.values()] if isinstance(item, dict) else list(item)
    if isinstance(item, type) and item.__module__ == namespace.get("__name__", "builtins"):
        return list(vars(item).values())
    if isinstance(item, property):
        return [item.fget, item.fset]
    return [getattr(item, "__wrapped__", None)]


def _globals_read(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    if namespace.keys().isdisjoint(code.co_names):  # Reading the instructions is slow.
        return
    for step, after in pairwise(instructions(code)):
        if step.opname in GLOBAL_LOADS:
            target = namespace.get(step.argval)
            # Looking up a table that is kept in a class is not using the class.
            if isinstance(target, type) and after.opname in ATTRIBUTE_LOADS:
                member = getattr(target, after.argval, None)
                target = target if callable(member) else member
            yield target


def _enclosed(function: Any) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            yield cell.cell_contents
