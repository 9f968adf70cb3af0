"""Long work in the background, with a button that starts and stops it.

A job shares the kernel with running cells, so it cannot use `attempt`, which takes over the screen and keyboard.
"""

import builtins
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from labkit.explore import notes
from labkit.explore.notes import Note
from labkit.explore.panel import Explorer
from labkit.runner import faults
from labkit.runner.here import answers
from labkit.runner.timeout import time_limit

_FRAME = 0.15  # Seconds between redraws.
_one_at_a_time = threading.Lock()


class Halt(BaseException):
    """Ends a job with a note. Not an Exception, so that `except Exception` lets it pass."""


class Job:
    """Runs `work`, which calls the student's function `name` and must `tick` often."""

    _latest: "Job | None" = None

    def __init__(self, explorer: Explorer, label: str, name: str, work: Callable[[], None]) -> None:
        self.running = False
        self.notes: list[Note] = []  # Why the last run ended early, if it did.
        self.scope: dict[str, Any] = {}
        self._explorer, self._label, self._name, self._work = explorer, label, name, work
        self._stopping, self._drawn = False, 0.0
        self._restart_clock: Callable[[], None] = lambda: None
        self._button = explorer.button(label, self._start_or_stop)

    def function(self, name: str) -> Callable[..., Any]:
        function = self.scope.get(name)
        if not callable(function):
            raise faults.missing(name, self.scope)
        return function  # type: ignore[no-any-return]

    def tick(self) -> None:
        """Show progress, and prove that the student's code is not stuck."""
        if self._stopping or self._explorer.closed:
            raise Halt(Note("Stopped.", "waiting"))
        self._restart_clock()
        if time.monotonic() - self._drawn > _FRAME:
            self._explorer.act()
            self._drawn = time.monotonic()

    def _start_or_stop(self) -> None:
        if Job._latest:
            Job._latest._stopping = True
        if not self.running:
            Job._latest = self
            self.running, self._stopping, self.notes = True, False, []
            self._button.description = "Stop"
            threading.Thread(target=self._run, name="labkit job", daemon=True).start()

    def _run(self) -> None:
        self.scope, self._drawn = _copy_of_answers(), time.monotonic()
        try:
            with _one_at_a_time, _silence(), time_limit(notes.SECONDS) as self._restart_clock:
                self._work()
        except Halt as halt:
            self.notes = list(halt.args)
        except BaseException as error:
            self.notes = [notes.trouble(self._name, faults.describe(error, self._name, self.scope)[1])]
        self._explorer.act(self._finish)

    def _finish(self) -> None:
        self.running, self._button.description = False, self._label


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


@contextmanager
def _silence() -> Iterator[None]:
    """Drop this thread's debug prints, which would come by the thousand, and leave those of cells alone."""
    loud, thread = builtins.print, threading.get_ident()

    def quiet(*values: Any, **options: Any) -> None:
        if threading.get_ident() != thread or options.get("file"):
            loud(*values, **options)

    builtins.print = quiet
    try:
        yield
    finally:
        builtins.print = loud
