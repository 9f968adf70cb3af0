"""Long work in the background, with a button that starts and stops it.

A job shares the kernel with running cells, so it cannot use `safe_call`, which takes over the screen and keyboard.
It has a thread of its own. In a browser, which has no threads, it runs in batches between which clicks get through.
"""

import asyncio
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from labkit.explore import notes
from labkit.explore.notes import Footnote
from labkit.explore.panel import Explorer
from labkit.notebook.current import CurrentAnswer
from labkit.runner import faults
from labkit.runner.perform import answers
from labkit.runner.timeout import time_limit

_FRAME = 0.15  # Seconds between redraws.
_BATCH = 0.7  # Seconds of work at a stretch, where there are no threads.
_BREAK = 0.03
# Room for debug prints, but not for a loop of them: between two ticks, and in all.
_WRITES_PER_TICK, _WRITES = 50_000, 5_000_000
_one_at_a_time = threading.Lock()


class Halt(BaseException):
    """Ends a job with a note. Not an Exception, so that `except Exception` lets it pass."""


class Pause(BaseException):
    """Ends a batch from inside the student's code."""


class LongWork:
    """Runs `work`, which calls the student's function `name`, and yields often. `clear` forgets its results."""

    _latest: "LongWork | None" = None

    def __init__(
        self, explorer: Explorer, label: str, name: str, work: Callable[[], Iterator[None]], clear: Callable[[], None]
    ) -> None:
        self.running = False
        self.notes: list[Footnote] = []  # Why the last run ended early, if it did.
        self.scope: dict[str, Any] = {}
        self._explorer, self._label, self._name, self._work, self._clear = explorer, label, name, work, clear
        self._stopping = self._outdated = False
        self._drawn, self._batch_ends = 0.0, float("inf")
        self._writes = self._writes_at_tick = 0
        self._restart_clock: Callable[[], None] = lambda: None
        self._button = explorer.button(label, self._start_or_stop)
        explorer.on_new_code = self._outdate

    def function(self, name: str) -> Callable[..., Any]:
        function = self.scope.get(name)
        if not callable(function):
            raise faults.missing(name, self.scope)
        return function  # type: ignore[no-any-return]

    def tick(self) -> None:
        """Show progress, and prove that the student's code is not stuck. Raises Pause when a batch is over."""
        if self._stopping or self._explorer.closed:
            raise Halt(Footnote("Stopped.", "waiting"))
        if time.monotonic() > self._batch_ends:
            raise Pause
        self._restart_clock()
        self._writes_at_tick = self._writes
        if time.monotonic() - self._drawn > _FRAME:
            self._explorer.act()
            self._drawn = time.monotonic()

    def _start_or_stop(self) -> None:
        if LongWork._latest:
            LongWork._latest._stopping = True
        if self.running:
            return
        answer = CurrentAnswer(self._name)
        self.notes = notes.syntax_error(answer)
        if self.notes:
            return
        LongWork._latest = self
        self.running, self._stopping, self._outdated = True, False, False
        self._button.description = "Stop"
        self._clear()
        self._writes = self._writes_at_tick = 0
        with answer.as_marked():
            self.scope, self._drawn = _copy_of_answers(), time.monotonic()
        try:
            threading.Thread(
                target=self._run, args=(self._work(), float("inf")), name="labkit job", daemon=True
            ).start()
        except RuntimeError:
            asyncio.get_event_loop().call_later(_BREAK, self._run, self._work(), _BATCH)

    def _run(self, steps: Iterator[None], seconds: float) -> None:
        try:
            with _one_at_a_time, _silence(self._count_write), time_limit(notes.SECONDS) as self._restart_clock:
                self._batch_ends = time.monotonic() + seconds
                for _ in steps:
                    self.tick()
        except Pause:
            self._explorer.act()
            asyncio.get_event_loop().call_later(_BREAK, self._run, steps, seconds)
            return
        except Halt as halt:
            self.notes = list(halt.args)
        except BaseException as error:
            self.notes = [notes.trouble(self._name, faults.describe(error, self._name, self.scope))]
        self._explorer.act(self._finish)

    def _count_write(self) -> None:
        self._writes += 1
        if self._writes - self._writes_at_tick > _WRITES_PER_TICK or self._writes > _WRITES:
            raise Halt(Footnote(f"{self._name} kept printing, so it was stopped. Take out its print calls.", "bad"))

    def _finish(self) -> None:
        self.running, self._button.description = False, self._label
        if self._outdated:
            self._outdate()

    def _outdate(self) -> None:
        """Results must not outlive the code that gave them."""
        self._stopping = self._outdated = True
        if self.scope and not self.running:
            self._clear()
            self.notes = [Footnote("Your code has changed. Press the button to run it again.", "waiting")]


def _copy_of_answers() -> dict[str, Any]:
    """The student's functions in a namespace of their own, where a job may replace one unnoticed."""
    original = answers()
    scope = dict(original)
    for name, value in scope.items():
        if isinstance(value, FunctionType) and value.__globals__ is original:
            scope[name] = FunctionType(value.__code__, scope, value.__name__, value.__defaults__, value.__closure__)
            scope[name].__kwdefaults__ = value.__kwdefaults__
            vars(scope[name]).update(vars(value))
    scope.update(input=_nobody_types, exit=_exit, quit=_exit)
    return scope


def _nobody_types(*_: object) -> None:
    raise EOFError("input() waits for typing, and nobody is there to type")


def _exit(*_: object) -> None:
    raise SystemExit


class _Muffled:
    """A stream that counts and drops what one thread writes, and leaves the output of cells alone."""

    def __init__(self, stream: Any, count: Callable[[], None]) -> None:
        self.stream, self._count = stream, count
        self.thread: int | None = threading.get_ident()

    def write(self, text: str) -> int:
        if threading.get_ident() != self.thread:
            return int(self.stream.write(text) or 0)
        self._count()
        return len(text)

    def flush(self) -> None:
        if threading.get_ident() != self.thread:
            self.stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def _silence(count: Callable[[], None]) -> Iterator[None]:
    """Drop this thread's debug prints, which would come by the thousand."""
    muffled = {name: _Muffled(getattr(sys, name), count) for name in ("stdout", "stderr")}
    for name, stream in muffled.items():
        setattr(sys, name, stream)
    try:
        yield
    finally:
        for name, stream in muffled.items():
            stream.thread = None
            if getattr(sys, name) is stream:  # A check in another thread may have put its own there.
                setattr(sys, name, stream.stream)
