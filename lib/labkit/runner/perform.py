"""Carry out requests beside the student's code. The kernel and the sandbox both use this."""

import functools
import importlib
import inspect
import json
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from labkit.runner import faults
from labkit.runner.console import Console
from labkit.runner.messages import ACCIDENTS, Request, fault_line
from labkit.runner.programs import STUB_COMMENT, Program
from labkit.runner.reach import names_used
from labkit.runner.values import encode

_RECURSION_DEPTH = 3000  # What a Jupyter kernel allows.


def perform(
    requests: Sequence[Request], namespace: dict[str, Any], send: Callable[[str], None], seed: int | None = 0
) -> None:
    """Send a reply to each request in turn, up to the first accident."""
    console = Console()
    program = None
    earlier: dict[int, tuple[Any, Any]] = {}
    with ExitStack() as stack:
        stack.enter_context(_fair_conditions(namespace, seed))
        stack.enter_context(console.attached())
        for kind, target, packed in requests:
            try:
                arguments = pickle.loads(packed)
                if kind == "call":
                    reply = _call(target, arguments, packed, namespace, console, earlier)
                elif kind == "run":
                    if program is None:
                        program = Program(target)
                        stack.enter_context(program.in_own_folder())
                    reply = _run(program, arguments[0], console)
                elif kind == "probe":
                    console.reset()
                    reply = {"value": encode(_snippet(target)(namespace, *arguments))}
                elif kind == "uses":
                    reply = {"value": sorted(names_used(target, namespace))}
                else:
                    console.reset()
                    reply = importlib.import_module(kind).answer(target, arguments, namespace, console)
                send(json.dumps(reply))
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                name = "This task" if kind == "probe" else target
                fault, problem = faults.describe(error, name, program.globals if program else namespace)
                if fault == "memory":  # The reply needs room too.
                    traceback.clear_frames(error.__traceback__)
                send(fault_line(fault, problem))
                if fault in ACCIDENTS:
                    return


@contextmanager
def _fair_conditions(namespace: dict[str, Any], seed: int | None) -> Iterator[None]:
    """The same random numbers and the full recursion depth for every answer, and no trace afterwards."""
    state, limit, folder = random.getstate(), sys.getrecursionlimit(), os.getcwd()
    # IPython's own exit() would shut the kernel down.
    exits = {n: namespace[n] for n in ("exit", "quit") if "ExitAutocall" in type(namespace.get(n)).__name__}
    namespace.update(dict.fromkeys(exits, sys.exit))
    random.seed(seed)
    sys.setrecursionlimit(max(limit, _RECURSION_DEPTH) + sum(1 for _ in traceback.walk_stack(None)) + 10)
    try:
        yield
    finally:
        namespace.update(exits)
        random.setstate(state)
        sys.setrecursionlimit(limit)
        os.chdir(folder)


def _call(
    name: str,
    arguments: Any,
    packed: bytes,
    namespace: dict[str, Any],
    console: Console,
    earlier: dict[int, tuple[Any, Any]],
) -> dict[str, Any]:
    """`earlier` has the lists returned so far by id, each kept alive beside the result that it was part of."""
    console.reset()
    function = namespace.get(name)
    if not callable(function):
        raise faults.missing(name, namespace)
    given = [a for a in arguments if type(a) is list]
    given += [row for a in given for row in a if type(row) is list]
    try:
        value = function(*arguments)
    except TypeError as error:
        raise faults.wrong_signature(name, function, arguments) or error from None
    reply = {"value": encode(value)}
    if printed := console.screen.take():
        reply["printed"] = printed[:2000]
    if given and not _same(arguments, pickle.loads(packed)):
        reply["changed"] = encode(list(arguments))
    if type(reply["value"]) is list and isinstance(value, list):
        lists = [value, *(row for row in value if type(row) is list)]
        returned = {id(item): (item, reply["value"]) for item in lists}
        if not returned.keys().isdisjoint(map(id, given)):
            reply["shares"] = "argument"
        elif len(returned) < len(lists):
            reply["shares"] = "rows"
        # A matrix must be new. A flat list may come from a cache, as long as it is not overwritten.
        elif any(len(lists) > 1 or earlier[key][1] != reply["value"] for key in returned if key in earlier):
            reply["shares"] = "earlier"
        earlier |= returned
    return reply


def _same(after: object, before: object) -> bool:
    try:
        return after == before
    except Exception:
        return False


def _run(program: Program, given: Any, console: Console) -> dict[str, Any]:
    console.reset(given.typed)
    program.run(given)
    reply: dict[str, Any] = {"printed": console.screen.take(), "asked": console.asked or ""}
    if not reply["printed"] and console.asked is None and STUB_COMMENT in program.source:
        reply["stub"] = True
    return reply


@functools.cache
def _snippet(source: str) -> Any:
    scope: dict[str, Any] = {}
    exec(compile(source, "<check>", "exec", dont_inherit=True), scope)
    return next(value for value in reversed(scope.values()) if inspect.isfunction(value))
