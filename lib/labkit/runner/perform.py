"""Carry out requests beside the student's code: for the sandbox, or in a student's own kernel under a time limit."""

import functools
import importlib
import inspect
import json
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import CodeType
from typing import Any

from labkit.runner import faults
from labkit.runner.calls import Earlier, call, value_of
from labkit.runner.console import Console, tidy_output
from labkit.runner.dependencies import names_used
from labkit.runner.faults import TOO_SLOW
from labkit.runner.messages import CALL_SECONDS, Fault, FaultKind, Request, RequestKind, fault_line, read_reply
from labkit.runner.programs import Program
from labkit.runner.timeout import PATIENCE, TimeIsUp, time_limit
from labkit.runner.values import encode

_RECURSION_DEPTH = 3000  # What a Jupyter kernel allows.
_as_json = json.JSONEncoder(check_circular=False).encode  # `encode` has seen to that.

# By source. The grader compiles each once for the whole class.
compiled_snippets: dict[str, CodeType] = {}
_random_states: list[Any] = []  # Those that requests under way have put aside.


def perform(
    requests: Iterable[tuple[RequestKind, str, bytes]],
    namespace: dict[str, Any],
    send: Callable[[str], None],
    seed: int | None = 0,
) -> None:
    """Send a reply to each request in turn, up to the first accident."""
    console = Console()
    program, home = None, os.getcwd()
    earlier: Earlier = {}
    with ExitStack() as stack:
        stack.enter_context(_fair_conditions(namespace, seed))
        stack.enter_context(console.attached())
        stack.enter_context(fresh_figures())
        for kind, target, packed in requests:
            _close_figures()
            try:
                if kind == RequestKind.CALL:
                    _, reply = call(target, packed, namespace, console, earlier)
                elif kind == RequestKind.RUN:
                    if program is None:
                        program = Program(target)
                        stack.enter_context(program.in_own_folder())
                    reply = _run(program, pickle.loads(packed)[0], console)
                elif kind == RequestKind.PROBE:
                    console.reset()
                    reply = {"value": encode(_snippet(target)(namespace, *pickle.loads(packed)))}
                elif kind == RequestKind.VARIABLE:
                    reply = {"value": encode(value_of(target, namespace))}
                elif kind == RequestKind.USES:
                    reply = {"value": sorted(names_used(target, namespace))}
                else:
                    console.reset()
                    os.chdir(home)  # A program runs in another folder.
                    module = importlib.import_module(RequestKind(kind).value)
                    reply = module.answer(target, pickle.loads(packed), namespace, console)
                send(_as_json(reply))
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                name = "This task" if kind == RequestKind.PROBE else target
                fault = faults.describe(error, name, program.globals if program else namespace)
                if fault.kind is FaultKind.MEMORY:  # The reply needs room too.
                    traceback.clear_frames(error.__traceback__)
                send(_as_json(fault.reply()))
                if fault.is_accident:
                    return


@contextmanager
def _fair_conditions(namespace: dict[str, Any], seed: int | None) -> Iterator[None]:
    """The same random numbers and the full recursion depth for every answer, and no trace afterwards."""
    state, limit, folder = random.getstate(), sys.getrecursionlimit(), os.getcwd()
    # IPython's own exit() would shut the kernel down.
    exits = {n: namespace[n] for n in ("exit", "quit") if "ExitAutocall" in type(namespace.get(n)).__name__}
    namespace.update(dict.fromkeys(exits, sys.exit))
    _random_states.append(state)
    random.seed(seed)
    sys.setrecursionlimit(max(limit, _RECURSION_DEPTH) + sum(1 for _ in traceback.walk_stack(None)) + 10)
    try:
        yield
    finally:
        namespace.update(exits)
        random.setstate(_random_states.pop())
        sys.setrecursionlimit(limit)
        os.chdir(folder)


def resume_random() -> None:
    """Within a request: go on with the random numbers where the notebook's cells left off."""
    random.setstate(_random_states[0])


@contextmanager
def fresh_figures() -> Iterator[None]:
    """Put the student's open figures aside, so that nothing draws on them, and close those that the block leaves."""
    held = _open_figures().copy()
    _open_figures().clear()
    try:
        yield
    finally:
        _close_figures()
        _open_figures().update(held)


def _open_figures() -> dict[int, Any]:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    return helpers.Gcf.figs if helpers else {}


def _close_figures() -> None:
    if _open_figures():
        sys.modules["matplotlib.pyplot"].close("all")


def _run(program: Program, given: Any, console: Console) -> dict[str, Any]:
    console.reset(given.typed)
    program.run(given)
    reply = console.take_output()
    if not reply["printed"] and not console.reads and program.is_stub:
        reply["stub"] = True
    return reply


def compile_snippet(source: str) -> CodeType:
    return compile(source, "<check>", "exec", dont_inherit=True)


@functools.cache
def _snippet(source: str) -> Any:
    scope: dict[str, Any] = {}
    exec(compiled_snippets.get(source) or compile_snippet(source), scope)
    return next(value for value in reversed(scope.values()) if inspect.isfunction(value))


def answers() -> dict[str, Any]:
    """The namespace that the student's cells run in."""
    return vars(sys.modules["__main__"])


def run_here(
    requests: Sequence[Request],
    namespace: dict[str, Any],
    seconds: float = CALL_SECONDS,
    seed: int | None = 0,
    patience: float = PATIENCE,
) -> list[str]:
    """Answer requests in this process, giving each a few seconds."""
    lines: list[str] = []
    try:
        with time_limit(seconds, patience=patience) as restart:

            def send(line: str) -> None:
                restart()
                lines.append(line)

            perform(requests, namespace, send, seed)
    except TimeIsUp:
        lines.append(fault_line(FaultKind.TIMEOUT, TOO_SLOW))
    return lines[: len(requests)]


@dataclass(frozen=True)
class SafeCall:
    """What came of a safe call. There is no value if there is a fault."""

    value: Any
    printed: str
    fault: Fault | None


def safe_call(name: str, *arguments: Any, seconds: float = CALL_SECONDS) -> SafeCall:
    """Call the student's function on a copy of the arguments, or run their program with a `Given`."""
    request = Request(RequestKind.RUN if name.endswith(".py") else RequestKind.CALL, name, pickle.dumps(arguments))
    reply = read_reply(run_here([request], answers(), seconds, seed=None)[0])
    fault = (
        Fault(FaultKind.UNWRITTEN, f"{name} prints nothing: it is not attempted yet.") if reply.stub else reply.fault
    )
    return SafeCall(reply.value, tidy_output(reply.printed), fault)
