"""Stop runaway code inside the kernel, in any thread and on any system. Only the alarm differs in a browser."""

import functools
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from labkit.runner import browser

PATIENCE = 3  # Without CPU time to go by, wait this many times longer: the machine may be busy, or a browser.
_TICK = 0.05
_IN_BROWSER = sys.platform == "emscripten"


class TimeIsUp(BaseException):
    """The time is up. Not an Exception, so that `except Exception` lets it pass."""


class _Limit:
    """The clock of one `with time_limit` block, which lies in the frame `owner`."""

    def __init__(self, seconds: float, owner: FrameType, gives_way: bool, patience: float) -> None:
        self.seconds, self.owner, self.gives_way, self._patience = seconds, owner, gives_way, patience
        self.thread = threading.get_ident()
        self.pauses, self.done = 0, False
        self.restart()

    def restart(self) -> None:
        self.started, self._warned = _now(), 0.0

    def strikes(self) -> bool:
        """Whether to raise now. After a strike, the code has a moment to unwind before the next."""
        cpu, wall = _now()
        is_up = cpu - self.started[0] > self.seconds or wall - self.started[1] > self.seconds * self._patience
        if self.pauses or self.done or not is_up or wall - self._warned < 4 * _TICK:
            return False
        self._warned = wall
        return True

    def stop(self) -> type[TimeIsUp]:
        """The exception to raise. A bare `except:` swallows one, so a tracer raises again from inside that handler."""
        limit = self

        def raise_again(frame: FrameType, event: str, _: object) -> Any:
            if event == "line" and not limit.done:
                raise TimeIsUp
            return raise_again

        class Stop(TimeIsUp):
            def __init__(self) -> None:
                frame = sys._getframe().f_back
                while frame and frame is not limit.owner and not limit.done:
                    if not _is_ours(frame):
                        frame.f_trace = raise_again
                        sys.settrace(lambda *_: None)
                    frame = frame.f_back

        return Stop


_limits: list[_Limit] = []


@contextmanager
def time_limit(seconds: float, gives_way: bool = False, patience: float = PATIENCE) -> Iterator[Callable[[], None]]:
    """Raise TimeIsUp in the block once it has run for `seconds`. Gives a function that restarts the clock.

    The clock of a limit that `gives_way` stands still while another limit runs inside it.
    """
    limit, tracer = _Limit(seconds, sys._getframe(2), gives_way, patience), sys.gettrace()
    alarm = _browser_alarm if _IN_BROWSER else _thread_alarm
    with _standing_still([outer for outer in _in_this_thread() if outer.gives_way]):
        _limits.append(limit)
        try:
            with alarm(limit):
                yield limit.restart
        finally:
            limit.done = True
            _limits.remove(limit)
            sys.settrace(tracer)


@contextmanager
def paused() -> Iterator[None]:
    """Stop this thread's clocks for a wait that is not the code's fault, such as one for typing."""
    with _standing_still(_in_this_thread()):
        yield


@contextmanager
def tracing(tracer: Callable[..., Any] | None) -> Iterator[None]:
    """Follow the code in the block, for a bound that goes by its steps and not by the clock."""
    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        yield
    finally:
        sys.settrace(before)


def _in_this_thread() -> list[_Limit]:
    return [limit for limit in _limits.copy() if limit.thread == threading.get_ident()]


@contextmanager
def _standing_still(limits: list[_Limit]) -> Iterator[None]:
    cpu, wall = _now()
    spent = [(cpu - limit.started[0], wall - limit.started[1]) for limit in limits]
    for limit in limits:
        limit.pauses += 1
    try:
        yield
    finally:
        cpu, wall = _now()
        for limit, (spent_cpu, spent_wall) in zip(limits, spent):
            limit.started = cpu - spent_cpu, wall - spent_wall
            limit.pauses -= 1


def _now() -> tuple[float, float]:
    return 0.0 if _IN_BROWSER else time.process_time(), time.monotonic()


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in ("labkit", "contextlib", "threading")


@contextmanager
def _thread_alarm(limit: _Limit) -> Iterator[None]:
    import ctypes

    done, firing = threading.Event(), threading.Lock()

    def watch() -> None:
        while not done.wait(_TICK):
            with firing:
                if limit.strikes():
                    stop = ctypes.py_object(limit.stop())
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(limit.thread), stop)
                    if can_wake:
                        signal.pthread_kill(limit.thread, signal.SIGALRM)

    # Only a signal ends a sleep or a blocked read, and only the main thread gets signals.
    can_wake = hasattr(signal, "pthread_kill") and threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGALRM, lambda *_: None) if can_wake else None
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        with firing:
            limit.done = True
        done.set()
        if can_wake:
            signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


@contextmanager
def _browser_alarm(limit: _Limit) -> Iterator[None]:
    _start_ticking()
    yield


@functools.cache
def _start_ticking() -> None:
    browser.start_ticking(_on_tick, _TICK)


def _on_tick(frame: FrameType | None) -> None:
    if frame and frame.f_globals.get("__name__") in (__name__, "contextlib"):
        return  # A limit is being set up or cleared away.
    while frame:  # The event loop's callbacks have no owner among their frames, and are left alone.
        for limit in _limits:
            if limit.owner is frame and limit.strikes():
                raise limit.stop()
        frame = frame.f_back
