"""All that labkit does differently in a browser's Python, which has no threads, no timers and a short stack."""

import signal
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

# A recursion that passes through C, as in sum(f(x) for x in xs), overflows the browser's own stack, which kills
# Python. In Chromium that took at least 160 KB of C stack, or twice that where Python can switch stacks.
_STACK_BYTES = 120_000
_DEEPER_THAN_IMPORTS = 200

# Pyodide keeps reading a buffer for signals. This one holds a signal at every tick, and whenever a deep stack has
# grown by more than the handler itself takes.
_BUFFER = """(python, signal, tick, deep) => ({
    due: 0,
    low: 0,
    used: () => python._emscripten_stack_get_base() - python._emscripten_stack_get_current(),
    get 0() {
        const [now, used] = [performance.now(), this.used()];
        this.low = Math.min(this.low, used);
        if (now < this.due && (used < deep || used < this.low + 8000)) return 0;
        [this.due, this.low] = [now + tick, used];
        return signal;
    },
    set 0(_) {},
})"""


def start_ticking(on_tick: Callable[[FrameType], None], seconds: float) -> None:
    """From now on, call `on_tick` this often with the running frame. What it raises is raised there."""
    import pyodide_js
    from pyodide.code import run_js
    from pyodide.ffi import can_run_sync

    def tick(_: int, frame: Any) -> None:
        if buffer.used() > _STACK_BYTES * (2 if can_run_sync() else 1) and _depth(frame) > _DEEPER_THAN_IMPORTS:
            raise RecursionError("maximum recursion depth exceeded")
        on_tick(frame)

    buffer = run_js(_BUFFER)(pyodide_js._module, int(signal.SIGALRM), seconds * 1000, _STACK_BYTES)
    signal.signal(signal.SIGALRM, tick)
    pyodide_js.setInterruptBuffer(buffer)
    time.sleep = _sleep  # type: ignore[assignment]


def _depth(frame: FrameType) -> int:
    return sum("importlib" not in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame))


def _sleep(seconds: float) -> None:
    """The browser's own sleep cannot be woken."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass
