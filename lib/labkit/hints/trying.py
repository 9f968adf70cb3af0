"""Beside the student's code: run some requests on a changed copy of an answer, counting the lines that it runs."""

import copy
import linecache
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any

from labkit.runner.messages import FaultKind, Request, read_reply
from labkit.runner.perform import perform
from labkit.runner.timeout import TimeIsUp, tracing

_FILE = "<changed answer>"
_LARGEST = 100_000  # Items in a list, or bits in a number. A change may make either double without end.
_WEIGH_EVERY = 8


class _OutOfSteps(TimeIsUp):
    """The changed answer has used up its steps."""


class _StepCounter:
    """A tracer for the student's own lines."""

    def __init__(self, most: int, file: str) -> None:
        self.steps, self.lines, self._most, self._file = 0, set[int](), most, file

    def enter(self, frame: FrameType, *_: object) -> Any:
        if frame.f_globals.get("__name__") != "__main__":
            return None
        code = frame.f_code  # The sandbox is told of each look at this, so it is done once for the call.
        names, lines = code.co_varnames or code.co_names, self.lines if code.co_filename == self._file else set()

        def step(frame: FrameType, *_: object) -> Any:
            self.steps = steps = self.steps + 1
            lines.add(frame.f_lineno)
            if steps > self._most or (steps % _WEIGH_EVERY == 0 and any(map(_is_huge, map(frame.f_locals.get, names)))):
                raise _OutOfSteps
            return frame.f_trace

        return step


def answer(source: str, arguments: tuple[Sequence[Request], int], namespace: dict[str, Any], _: object) -> Any:
    """The arguments are the requests, and the most steps that they may take together, or 0 for any number."""
    requests, most = arguments
    replies: list[str] = []
    scope = dict(namespace)
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        if program := next((request.target for request in requests if request.target.endswith(".py")), ""):
            path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), program)
            with open(path, "w", encoding="utf-8") as file:
                file.write(source)
            requests = [request._replace(target=path) if request.target == program else request for request in requests]
            meter = stack.enter_context(_metered(most, path))
        else:
            meter = stack.enter_context(_metered(most, _FILE))
            if not _define(source, scope, bool(most)):
                return {"value": [[], meter.steps, []]}
        perform(requests, scope, replies.append)
    fault = read_reply(replies[-1]).fault if replies and FaultKind.MEMORY in replies[-1] else None
    if fault and fault.kind is FaultKind.MEMORY:
        raise MemoryError  # As an accident it ends the batch, and counts against the search.
    return {"value": [replies, meter.steps, sorted(filter(None, meter.lines))]}


@contextmanager
def _metered(most: int, file: str) -> Iterator[_StepCounter]:
    meter = _StepCounter(most, file)
    with tracing(meter.enter if most else sys.gettrace()):
        yield meter
    linecache.cache.pop(file, None)


def _define(source: str, scope: dict[str, Any], is_metered: bool) -> bool:
    """Run the changed cell, on copies of the notebook's data. Says whether that came to an end."""
    try:
        code = compile(source, _FILE, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    linecache.cache[_FILE] = (len(source), None, source.splitlines(keepends=True), _FILE)
    codes = [code]
    for inner in codes:
        codes += [constant for constant in inner.co_consts if isinstance(constant, type(code))]
        for name in inner.co_names:
            if hasattr(type(scope.get(name)), "copy"):
                with suppress(Exception):
                    scope[name] = copy.deepcopy(scope[name])
    if is_metered:
        scope.setdefault("range", _short_range)
    try:
        exec(code, scope)
    except _OutOfSteps:
        return False
    except (Exception, SystemExit):
        pass  # What was defined before the error still counts, as in a notebook.
    return True


def _short_range(*bounds: int) -> range:
    """`sum(range(n))` is one step, however long it takes."""
    numbers = range(*bounds)
    if numbers[10 * _LARGEST :]:
        raise _OutOfSteps
    return numbers


def _is_huge(value: object) -> bool:
    if type(value) is int:
        return value.bit_length() > _LARGEST
    return type(value) in (list, str, tuple) and len(value) > _LARGEST  # type: ignore[arg-type]
