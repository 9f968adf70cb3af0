"""Stop runaway code inside the kernel, in any thread and on any system."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_TICK = 0.05
_PATIENCE = 3  # Without CPU time to go by, wait this many times longer: the machine may be busy.


class TooSlow(BaseException):
    """The time is up. Not an Exception, so that `except Exception` lets it pass."""


@contextmanager
def time_limit(seconds: float) -> Iterator[Callable[[], None]]:
    """Raise TooSlow in the block once it has run for `seconds`. Gives a function that restarts the clock."""
    thread = threading.get_ident()
    owner = sys._getframe(2)
    done, firing = threading.Event(), threading.Lock()
    started = [time.process_time(), time.monotonic()]
    tracer = sys.gettrace()

    def restart() -> None:
        started[:] = time.process_time(), time.monotonic()

    class Stop(TooSlow):
        def __init__(self) -> None:
            # A bare `except:` swallows one exception. A tracer raises again from inside that handler.
            frame = sys._getframe().f_back
            while frame and frame is not owner and not done.is_set():
                if not _is_ours(frame):
                    frame.f_trace = raise_again
                    sys.settrace(lambda *_: None)
                frame = frame.f_back

    def raise_again(frame: FrameType, event: str, _: object) -> Any:
        if event == "line" and not done.is_set():
            raise TooSlow
        return raise_again

    def watch() -> None:
        while not done.wait(_TICK):
            if time.process_time() - started[0] > seconds or time.monotonic() - started[1] > seconds * _PATIENCE:
                with firing:
                    if not done.is_set():
                        restart()
                        started[0] -= seconds - 4 * _TICK  # Leave a moment to unwind before the next try.
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stop))
                        if can_wake:
                            signal.pthread_kill(thread, signal.SIGALRM)

    # Only a signal ends a sleep or a blocked read, and only the main thread gets signals.
    can_wake = hasattr(signal, "pthread_kill") and threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGALRM, lambda *_: None) if can_wake else None
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield restart
    finally:
        with firing:
            done.set()
        sys.settrace(tracer)
        if can_wake:
            signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in ("labkit", "contextlib", "threading")
