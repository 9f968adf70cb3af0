"""Try code that may never end, or take all the memory, in a process that can be lost."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

from labkit.runner.timeout import TimeIsUp, time_limit

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MORE_MEMORY = 500_000_000
_PATIENCE = 20  # For code that sleeps, on a busy machine.
_MOST_LOST = 4


def each_bounded(job: Callable[[_Item], _Result], items: Sequence[_Item], seconds: float) -> list[_Result | None]:
    """What the job gives for each item, or None where it took more CPU time than this. After a few, the rest do too."""
    if sys.platform == "win32":  # It cannot fork.
        return [_in_time(job, item, seconds) for item in items]
    results: list[_Result | None] = []
    for _ in range(_MOST_LOST):
        if len(results) < len(items):
            results += _in_a_fork(job, items[len(results) :], seconds)
            results.append(None)
    return [*results, *[None] * len(items)][: len(items)]


def _in_time(job: Callable[[_Item], _Result], item: _Item, seconds: float) -> _Result | None:
    with suppress(TimeIsUp), time_limit(seconds):
        return job(item)
    return None


def _in_a_fork(job: Callable[[_Item], _Result], items: Sequence[_Item], seconds: float) -> list[_Result]:
    """The results up to the item that ends the process."""
    reading, writing = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_work, args=(job, items, seconds, writing))
    child.start()
    writing.close()
    results: list[_Result] = []
    try:
        with suppress(EOFError), reading:
            while len(results) < len(items) and reading.poll(_PATIENCE * seconds):
                results.append(reading.recv())
    finally:
        child.kill()
        child.join()
    return results


def _work(job: Callable[[_Item], _Result], items: Sequence[_Item], seconds: float, writing: Connection) -> None:
    import resource

    gc.freeze()
    faulthandler.disable()
    with suppress(OSError, ValueError):  # Only Linux says how much is in use.
        used = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
        resource.setrlimit(resource.RLIMIT_AS, (used + _MORE_MEMORY, used + _MORE_MEMORY))
    for item in items:
        signal.setitimer(signal.ITIMER_PROF, seconds)  # Its signal ends the process, even within one long operation.
        writing.send(job(item))
