"""Run an answer on one input, and note each line with the variables as they stand."""

import inspect
import json
import linecache
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

from labkit.replay.recording import MAX_STEPS, Recording, Step, Value, brief, is_data, pack, snapshot
from labkit.runner import faults
from labkit.runner.console import Console
from labkit.runner.messages import FaultKind, Reply, RequestKind, read_reply
from labkit.runner.perform import perform
from labkit.runner.timeout import tracing

_LAST_STEPS = MAX_STEPS // 3  # Of a long run, the start and the end are kept.
# The run is followed for this much work. A cell or a variable is one unit, so the same run always ends at one place.
_MAX_WORK = 250_000
_STEP_WORK = 40
_MAX_JSON = 120_000
_MAX_VARIABLES = 20
_MAX_CALLS = 8
_WINDOW = 20  # Lines of code on show.


class _Enough(BaseException):
    """The run has been followed as far as it may be."""


def answer(
    _target: str, request: tuple[RequestKind, str, bytes], namespace: dict[str, Any], _: Console
) -> dict[str, Any]:
    """The reply to a request for a replay: the packed recording of that other request."""

    def run() -> Reply:
        lines: list[str] = []
        perform([request], namespace, lines.append)
        return read_reply(lines[0])

    return {"value": record(request[1], namespace, run, lambda frame: True)}


def record(
    name: str, namespace: dict[str, Any], run: Callable[[], Reply], is_wanted: Callable[[FrameType], bool]
) -> list[Any]:
    """The packed recording of the wanted calls that `run` makes of the answer `name`."""
    recording = _Recorder(name, namespace, is_wanted).follow(run)
    while len(json.dumps(packed := pack(recording))) > _MAX_JSON:
        recording = recording.halved()
    return packed


@dataclass
class _OpenCall:
    number: int
    text: str
    lines: range
    line: int = 0
    raising: bool = False


class _Recorder:
    def __init__(self, name: str, namespace: dict[str, Any], is_wanted: Callable[[FrameType], bool]) -> None:
        self._name, self._namespace, self._is_wanted = name, namespace, is_wanted
        self._first: list[Step] = []
        self._last: deque[Step] = deque(maxlen=_LAST_STEPS)
        self._stack: list[_OpenCall] = []
        self._steps = self._work = 0
        self._error: BaseException | None = None

    def follow(self, run: Callable[[], Reply]) -> Recording:
        with tracing(self._enter):
            reply = run()
        if self._work > _MAX_WORK or reply.had_accident:
            ending = f"It was still going after {self._steps:,} steps, so the replay stops here."
        else:  # Of an exception, the step itself tells.
            fault = reply.fault
            is_told = fault and fault.kind is FaultKind.RAISED and fault.exception != "RecursionError"
            ending = fault.sentence if fault and not is_told else ""
        return Recording([*self._first, *self._last], ending)

    def _enter(self, frame: FrameType, *_: object) -> Any:
        """Follow the student's own functions and programs, but not into a comprehension, a lambda or a class."""
        code = frame.f_code
        if (frame.f_globals is not self._namespace and code.co_filename != self._name) or not self._is_wanted(frame):
            return None
        self._spend(1)
        if code.co_name == "<module>" and code.co_filename == self._name:
            text = self._name
        elif code.co_flags & inspect.CO_OPTIMIZED and not code.co_name.startswith("<"):
            values = [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]
            text = f"{code.co_name}({', '.join(brief(value, 50) for value in values[:6])})"
        else:
            return None
        self._stack.append(_OpenCall(self._steps, text, _lines_of(code)))
        return self._trace

    def _trace(self, frame: FrameType, event: str, detail: Any) -> Any:
        call, line = self._stack[-1], frame.f_lineno
        if event == "line":
            # A comprehension comes back to its line for each entry, which is no step to a reader.
            text = linecache.getline(frame.f_code.co_filename, line).lstrip()
            if line != call.line or text.startswith(("for ", "while ")):
                self._note(frame, call, f"Line {line} is next.")
            self._spend(1)
            call.line, call.raising = line, False
        elif event == "exception":
            error, call.raising = detail[1], True
            if error is not self._error and isinstance(error, Exception) and not isinstance(error, StopIteration):
                self._error = error
                self._note(frame, call, f"Line {line} raises {faults.exception_text(error)}")
            elif isinstance(error, SystemExit):
                self._note(frame, call, f"Line {line} ends the program.")
        elif event == "return":
            if not call.raising:
                self._note(frame, call, _leaving(frame.f_code, detail))
            self._stack.pop()
        return self._trace

    def _note(self, frame: FrameType, call: _OpenCall, says: str) -> None:
        variables = tuple((name, snapshot(value)) for name, value in _variables(frame)[:_MAX_VARIABLES])
        self._spend(_STEP_WORK + sum(1 + len(v.text) // 4 + sum(map(len, v.rows)) for _, v in variables))
        self._steps += 1
        first_line, code = _window(frame.f_code.co_filename, call.lines, frame.f_lineno)
        shown = Value(code), Value(self._stack_text()), Value(_printed())
        step = Step(self._steps, call.number, frame.f_lineno, first_line, says, *shown, variables)
        (self._first if len(self._first) < MAX_STEPS - _LAST_STEPS else self._last).append(step)

    def _stack_text(self) -> str:
        if len(self._stack) <= _MAX_CALLS:
            return "\n".join(call.text for call in self._stack)
        inner = [call.text for call in self._stack[2 - _MAX_CALLS :]]
        return "\n".join([self._stack[0].text, f"… {len(self._stack) - 1 - len(inner)} more calls …", *inner])

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise _Enough


def _printed() -> str:
    console: object = sys.stdin
    if not isinstance(console, Console):
        return ""
    return "\n".join(console.screen.latest()[-400:].splitlines()[-6:])


def _leaving(code: CodeType, value: Any) -> str:
    if code.co_name == "<module>":
        return "That was the last line."
    verb = "yields" if code.co_flags & inspect.CO_GENERATOR else "returns"
    return f"{code.co_name} {verb} {brief(value, 120)}."


def _variables(frame: FrameType) -> list[tuple[str, Any]]:
    """The call's own, then the global ones that its code names."""
    found = dict(frame.f_locals)
    for name in frame.f_code.co_names:
        if name in frame.f_globals:
            found.setdefault(name, frame.f_globals[name])
    unwanted = ("__", "_labkit")
    return [(n, v) for n, v in found.items() if not n.startswith(unwanted) and n not in ("exit", "quit") and is_data(v)]


def _lines_of(code: CodeType) -> range:
    if code.co_name == "<module>":
        return range(1, len(linecache.getlines(code.co_filename)) + 1)
    return range(code.co_firstlineno, max(line or 0 for _, _, line in code.co_lines()) + 1)


def _window(file: str, lines: range, line: int) -> tuple[int, str]:
    """The code around a line. It moves in jumps, so that it stands still through a short loop."""
    stride = _WINDOW // 2
    start = lines.start + (line - lines.start) // stride * stride - stride // 2
    start = max(lines.start, min(start, lines.stop - _WINDOW))
    shown = linecache.getlines(file)[start - 1 : min(start + _WINDOW, lines.stop) - 1]
    return start, "\n".join(text.rstrip()[:160] for text in shown)
