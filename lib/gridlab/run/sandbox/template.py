"""The warm process that is forked for each submission, and what such a fork does.

It starts from a fresh `exec` and never runs student code or a check itself, so a fork inherits neither.
"""

import builtins
import gc
import importlib
import json
import os
import random
import resource
import shutil
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from gridlab.run.sandbox import landlock, seccomp
from gridlab.run.sandbox.shell import Exhausted, Shell
from labkit.runner.perform import perform

_MAX_FILE = 64_000_000
_WARM_UP = ["def f(x):\n    return [x]\nf(1)", "%%writefile " + os.devnull + "\n", "del f"]
# What labs and first-year answers commonly import, loaded once rather than in every fork.
_COMMON = [
    *("collections", "copy", "dataclasses", "enum", "fractions", "heapq", "itertools", "math", "secrets", "statistics"),
    *("encodings.utf_8_sig", "labkit.explore", "labkit.pictures"),
]
_FIRST_PLOT = "import matplotlib.pyplot\nmatplotlib.pyplot.title('x');"


def serve(descriptor: int, scratch: str, private: list[str]) -> None:
    """Fork a session whenever the grader asks, and clear it away when it asks again or is gone."""
    channel, control = socket.socket(fileno=os.dup(descriptor)), Connection(descriptor)
    shell = Shell.start()
    _warm_up(shell, _WARM_UP)
    _preload(shell, _COMMON)
    confine = landlock.prepare(scratch, private)
    listener = seccomp.install()
    socket.send_fds(channel, [b"."], [] if listener is None else [listener])
    if listener is not None:
        os.close(listener)
    try:
        while True:
            _, (requests, replies), _, _ = socket.recv_fds(channel, 1, 2)
            modules, memory_mb = control.recv()
            _preload(shell, modules)
            gc.freeze()  # Collecting would touch every page of the fork, and so copy it.
            size = psutil.Process().memory_info().vms
            if (pid := os.fork()) == 0:
                try:
                    channel.close()
                    control.close()
                    _enter(scratch, size + memory_mb * 2**20, confine)
                    _session(shell, Connection(requests), replies)
                except Exception:
                    traceback.print_exc()
                finally:
                    os._exit(0)
            os.close(requests)
            os.close(replies)
            control.send(pid)
            try:
                control.recv()
            finally:
                _end_all(pid)
            control.send(None)
    except (EOFError, OSError, ValueError):
        shutil.rmtree(os.path.dirname(scratch), ignore_errors=True)
        os._exit(0)


def _warm_up(shell: Shell, cells: list[str]) -> None:
    names = set(shell.user_ns)
    for source in cells:
        shell.run_statements("<warm-up>", source, True, (), False, lambda line: None)
    del shell.user_ns["In"][1:]
    for name in set(shell.user_ns) - names:
        del shell.user_ns[name]


def _preload(shell: Shell, modules: list[str]) -> None:
    for name in modules:
        if name not in sys.modules:
            with suppress(Exception):
                importlib.import_module(name)
                if name == "matplotlib.pyplot":
                    _warm_up(shell, [_FIRST_PLOT])


def _enter(scratch: str, memory: int, confine: Callable[[], None]) -> None:
    os.setsid()
    os.chdir(os.path.join(scratch, "work"))
    sys.path.insert(0, "")
    sys.dont_write_bytecode = True
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch
    limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_FSIZE: _MAX_FILE, resource.RLIMIT_NOFILE: 256}
    for kind, limit in {**limits, resource.RLIMIT_CORE: 0}.items():
        with suppress(ValueError, OSError):  # It is lower already, or the system has no such limit.
            resource.setrlimit(kind, (limit, limit))
    sys.setrecursionlimit(3000)
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)
    seccomp.drop_capabilities()
    confine()
    os.dup2(1, 2)


def _session(shell: Shell, requests: Connection, replies: int) -> None:
    """Answer the grader. Lines go to a file as they arise, so that they outlast a crash; one byte says 'done'."""
    pid, getpid, write = os.getpid(), os.getpid, os.write

    def send(line: str) -> None:
        if getpid() != pid:  # The student's code forked, and this is the copy.
            os._exit(0)
        write(replies, line.encode() + b"\n")

    write(requests.fileno(), b".")
    while True:
        kind, content = requests.recv()
        untidy = False
        if kind == "perform":
            before = _footprint()
            perform(content, shell.user_ns, send)
            untidy = _footprint() != before
        else:
            _run_cells(shell, content, send)
        write(requests.fileno(), b"!" if untidy else b".")


def _run_cells(shell: Shell, cells: list[Any], send: Callable[[str], None]) -> None:
    for name, source, forgiving, lost, hurry in cells:
        try:
            outputs = shell.run_statements(name, source, forgiving, lost, hurry, lambda line: send(str(line)))
        except Exhausted as error:
            send(json.dumps(error.args[0]))
            return
        send(json.dumps(outputs))


def _footprint() -> tuple[Any, ...]:
    """What an answer could leave behind to the cost of the next one."""
    try:
        os.close(first_free := os.dup(0))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (26 if sys.platform == "darwin" else 16)
        return first_free, peak, threading.active_count(), [*map(id, vars(builtins).values())], os.listdir()
    except OSError:
        return (object(),)


def _end_all(pid: int) -> None:
    """Kill the session and everything that it started."""
    for kill in (os.killpg, os.kill):
        with suppress(OSError):
            kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for child in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
