"""The warm process that is forked for each submission, and what such a fork does.

It starts from a fresh `exec` and never runs student code or a check itself, so a fork inherits neither.
"""

import builtins
import errno
import gc
import importlib
import multiprocessing.heap
import os
import random
import resource
import shutil
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from gridlab.sandbox import landlock, locks, seccomp, watch
from gridlab.sandbox.kernel import Kernel
from gridlab.sandbox.messages import (
    DISK_FULL,
    REPORTS,
    Exhausted,
    Order,
    Perform,
    Report,
    StartSession,
    StopSession,
    report_line,
)
from labkit.runner.calls import identity

_MAX_FILE = 64_000_000
_MAX_CORES = 8  # A pool starts a process for each, and a session may have only so many.
_WARM_UP = [
    'def f(x):\n    """A\n    list."""\n    return [x]\nf(1)',
    "print(1)\n1 / 0",
    f"%%writefile {os.devnull}\n#",
]
# What labs and first-year answers commonly import, loaded once rather than in every fork.
_COMMON = [
    *("collections", "copy", "dataclasses", "enum", "fractions", "heapq", "itertools", "math", "secrets", "statistics"),
    *("encodings.utf_8_sig", "labkit.explore.plain", "labkit.pictures"),
    *("labkit.runner.afresh", "labkit.runner.constructs", "labkit.hints.trying", "labkit.replay.recorder"),
]
_FIRST_PLOT = "import matplotlib.pyplot\nmatplotlib.pyplot.title('x');"
_SITECUSTOMIZE = """import sys, _sandbox_locks, _sandbox_watch
_sandbox_locks.keep_locks_in({scratch!r})
_sandbox_watch.watch({scratch!r}, {reports!r}, True)
if any("loky.backend" in word for word in getattr(sys, "orig_argv", ())):
    sys.modules["psutil"] = None  # With it, a worker of joblib's would need to read /proc.
"""


def serve(descriptor: int, scratch: str) -> None:
    """Fork a session whenever the grader asks, and clear it away when it asks again or is gone."""
    sys.excepthook = lambda _, error, __: traceback.print_exception(error, file=sys.__stderr__)  # Not to the kernel's.
    channel, control = socket.socket(fileno=os.dup(descriptor)), Connection(descriptor)
    startup = os.path.join(os.path.dirname(scratch), "startup")
    if landlock.version():
        _make_pools_work(scratch)
        _prepare_other_pythons(scratch, Path(startup))
    kernel = Kernel()
    kernel.warm_up(_WARM_UP * 4)  # Python tunes code that has run a few times, and each fork would do so anew.
    _preload(kernel, _COMMON)
    rules = landlock.Ruleset(scratch, startup)
    _forget_own_files()
    listener = seccomp.install()
    socket.send_fds(channel, [b"."], [] if listener is None else [listener])
    if listener is not None:
        os.close(listener)
    try:
        while True:
            _, (orders, reports), _, _ = socket.recv_fds(channel, 1, 2)
            start: StartSession = control.recv()
            rules.hide(start.private)
            _preload(kernel, start.modules)
            gc.freeze()  # Collecting would touch every page of the fork, and so copy it.
            size = psutil.Process().memory_info().vms
            if (pid := os.fork()) == 0:
                try:
                    channel.close()
                    control.close()
                    _enter(scratch, start, size, rules)
                    _session(kernel, scratch, Connection(orders), reports)
                except Exception:
                    traceback.print_exc(file=sys.__stderr__)
                finally:
                    os._exit(0)
            os.close(orders)
            os.close(reports)
            control.send(pid)
            try:
                stop: StopSession = control.recv()
                status = _wait_for(pid, stop.patience)
            finally:
                _end_all(pid)
            control.send(status)
    except (EOFError, OSError, ValueError):
        shutil.rmtree(os.path.dirname(scratch), ignore_errors=True)
        os._exit(0)


def _make_pools_work(scratch: str) -> None:
    locks.keep_locks_in(scratch)
    arena: Any = multiprocessing.heap.Arena
    arena._dir_candidates = []  # Shared values then lie in the temporary folder, and not in /dev/shm.
    os.environ["JOBLIB_TEMP_FOLDER"] = scratch
    if (os.cpu_count() or 0) > _MAX_CORES:
        os.cpu_count = os.process_cpu_count = lambda: _MAX_CORES  # type: ignore[attr-defined,unused-ignore]


def _prepare_other_pythons(scratch: str, startup: Path) -> None:
    """A Python that a session starts gets the same locks, and is watched in the same way."""
    os.umask(0o022)  # A session may run as another user.
    startup.mkdir()
    shutil.copyfile(locks.__file__, startup / "_sandbox_locks.py")
    shutil.copyfile(watch.__file__, startup / "_sandbox_watch.py")
    text = _SITECUSTOMIZE.format(scratch=scratch, reports=os.path.join(scratch, REPORTS))
    (startup / "sitecustomize.py").write_text(text, encoding="utf-8")
    os.environ["PYTHONPATH"] = str(startup)


def _forget_own_files() -> None:
    """A session may not read them, and %autoreload would complain of each."""
    for name, module in sys.modules.items():
        if name.partition(".")[0] == "gridlab":
            vars(module).pop("__file__", None)


def _preload(kernel: Kernel, modules: Sequence[str]) -> None:
    for name in modules:
        if name not in sys.modules:
            with suppress(Exception):
                importlib.import_module(name)
                if name == "matplotlib.pyplot":
                    kernel.warm_up([_FIRST_PLOT])


def _enter(scratch: str, start: StartSession, size: int, rules: landlock.Ruleset) -> None:
    os.setsid()
    os.chdir(start.folder)
    gc.enable()  # The template makes next to no garbage, and starts sooner without looking for it.
    sys.dont_write_bytecode = True
    tempfile.tempdir = scratch
    os.environ.update(HOME=scratch, TMPDIR=scratch, PWD=start.folder, PYTHONDONTWRITEBYTECODE="1")
    memory = size + start.memory_mb * 2**20
    limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_FSIZE: _MAX_FILE, resource.RLIMIT_NOFILE: 256}
    for kind, limit in {**limits, resource.RLIMIT_CORE: 0}.items():
        with suppress(ValueError, OSError):  # It is lower already, or the system has no such limit.
            resource.setrlimit(kind, (limit, limit))
    with suppress(OSError), open("/proc/self/oom_score_adj", "wb", buffering=0) as file:
        file.write(b"1000")  # If the machine runs out of memory, Linux kills this and spares the grader.
    sys.setrecursionlimit(3000)
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)
    if start.owner:
        os.setgroups([])
        os.setgid(start.owner[1])
        os.setuid(start.owner[0])
    seccomp.drop_capabilities()
    seccomp.die_with_parent()
    rules.bind()
    watch.watch(scratch, os.path.join(scratch, REPORTS), bool(landlock.version()))


def _session(kernel: Kernel, scratch: str, orders: Connection, reports: int) -> None:
    """Carry out the grader's orders. One byte says that an order is done, and whether it left the session tidy."""
    pid, getpid, write = os.getpid(), os.getpid, os.write

    def send(line: str) -> None:
        if getpid() != pid:  # The student's code forked, and this is the copy.
            os._exit(0)
        unsent = line.encode() + b"\n"
        try:
            while unsent:
                unsent = unsent[write(reports, unsent) :]
        except OSError as error:
            os._exit(DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else 0)

    def report(message: Report) -> None:
        send(report_line(message))
        if isinstance(message, Exhausted):
            os._exit(0)

    kernel.enter(scratch, report)
    write(orders.fileno(), b".")
    footprint = None  # As the cells left it.
    while True:
        order: Order = orders.recv()
        if isinstance(order, Perform):
            footprint = footprint or _footprint()
            kernel.perform(order, send)
            untidy = _footprint() != footprint
        else:
            kernel.run_cells(order.cells)
            footprint, untidy = None, False
        write(orders.fileno(), b"!" if untidy else b".")


def _footprint() -> tuple[Any, ...]:
    """What an answer could leave behind to the cost of the next one."""
    try:
        os.close(first_free := os.dup(0))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (26 if sys.platform == "darwin" else 16)
        return first_free, peak, threading.active_count(), [*map(identity, vars(builtins).values())], os.listdir()
    except OSError:
        return (object(),)


def _wait_for(pid: int, seconds: float) -> int | None:
    """The session's exit status, or minus the signal that killed it, if it ends within this time."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        time.sleep(0.002)
    return None


def _end_all(pid: int) -> None:
    """Kill the session and everything that it started."""
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    with suppress(ChildProcessError):
        if os.waitpid(pid, os.WNOHANG)[0] == 0:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for child in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
