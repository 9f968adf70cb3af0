"""The grader's end of the sandbox: start a session, put a request to it, and watch what it uses."""

import os
import pickle
import select
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from gridlab.disk import write_files
from gridlab.run.sandbox import landlock, seccomp

_POLL = 0.05
_MAX_TASKS = 64  # Threads and processes alive at once.
_MAX_FILES = 2000
_MAX_DISK = 200_000_000
_MAX_REPLIES = 16_000_000
_START_SECONDS = 300
_BACKSTOP = 30  # On a busy machine a step may take this many times its CPU allowance by the clock, plus a minute.
_START = "import sys; sys.path[:] = {!r}; from gridlab.run.sandbox.template import serve; serve({}, {!r}, {!r})"


class SandboxError(Exception):
    """The sandbox itself failed, through no fault of the student's."""


@dataclass(frozen=True)
class Exchange:
    """The lines that a session wrote, the accident that ended it if any, and the seconds that it was charged."""

    lines: list[str]
    accident: str
    untidy: bool
    seconds: float


class Sandbox:
    """A template process with its scratch folder. It runs one session at a time."""

    def __init__(self, private: Sequence[str]) -> None:
        root = Path(tempfile.mkdtemp(prefix="gridlab-", dir=_memory_disk())).resolve()
        self._scratch = root / "scratch"
        self._scratch.mkdir()
        self._channel, theirs = socket.socketpair()
        self._control = Connection(os.dup(self._channel.fileno()))
        environment = {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
            "HOME": str(Path.home()),  # For matplotlib's font cache. A session gets its scratch folder instead.
            "IPYTHONDIR": str(root),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "NBGRADER_EXECUTION": "autograde",
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
            **dict.fromkeys(["PYTHONUTF8", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"], "1"),
            **{name: os.environ[name] for name in ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE") if name in os.environ},
        }
        paths = [entry for entry in sys.path if os.path.isabs(entry) and entry != os.getcwd()]
        start = _START.format(paths, theirs.fileno(), str(self._scratch), list(private))
        with theirs, open(root / "errors", "wb") as errors:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", start],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd=root,
                env=environment,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._template = psutil.Process(process.pid)
        self._listener: list[int] = []
        self._session: socket.socket | None = None
        self._ready = False
        self.close = weakref.finalize(self, _close, self._channel, self._control, self._listener, process, root)

    def missing_protections(self) -> list[str]:
        self._wait_until_ready()
        return landlock.missing_protections() + [seccomp.MISSING] * (not self._listener)

    def begin(self, files: Mapping[str, bytes], modules: Sequence[str], memory_mb: int) -> None:
        """Start a fresh session among these files, with these modules loaded."""
        self._wait_until_ready()
        self.end()
        write_files(self._scratch / "work", files)
        self._allowance = len(files) + _MAX_FILES, sum(map(len, files.values())) + _MAX_DISK, memory_mb * 2**20
        self._replies = os.open(path := self._scratch / "replies", os.O_RDWR | os.O_CREAT | os.O_APPEND)
        path.unlink()
        session, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._channel, [b"."], [theirs.fileno(), self._replies])
        self._control.send((list(modules), memory_mb))
        self._pid, self._session, self._spawns = self._hear(), session, 0
        if not select.select([session], [], [], _START_SECONDS)[0] or not session.recv(1):
            raise self._did_not_start()

    def end(self) -> None:
        """Kill whatever the session left running, and empty the scratch folder."""
        if self._session:
            self._control.send(None)
            self._hear(serve=False)
            self._session.close()
            self._session = None
            os.close(self._replies)
        for entry in os.scandir(self._scratch):
            _remove(entry.path)

    def ask(self, kind: str, content: Any, step_seconds: float, total_seconds: float) -> Exchange:
        """Put a request. Each line that the session writes starts a new step."""
        assert self._session
        session = self._session.fileno()
        os.ftruncate(self._replies, 0)
        message = pickle.dumps((kind, content))
        unsent = memoryview(struct.pack("!i", len(message)) + message)
        meter = _Meter(step_seconds, total_seconds)
        spawns, accident, mark = self._spawns, "", b""
        next_look = time.monotonic() + _POLL
        while not accident and not mark:
            readable, writable, _ = select.select([session, *self._listener], [session] * bool(unsent), [], _POLL)
            try:
                if writable:
                    unsent = unsent[self._session.send(unsent, socket.MSG_DONTWAIT) :]
                if session in readable and not (mark := self._session.recv(1)):
                    accident = "crash"
            except ConnectionError:
                accident = "crash"
            if self._listener and self._listener[0] in readable:
                self._spawns += 1
                if self._spawns % 16 == 0 and self._tasks() > _MAX_TASKS:
                    accident = "flood"
                else:
                    seccomp.let_spawn(self._listener[0])
            if not accident and not mark and time.monotonic() > next_look:
                accident = self._look(meter)
                next_look = time.monotonic() + _POLL
        written = os.pread(self._replies, min(os.fstat(self._replies).st_size, _MAX_REPLIES), 0)
        accident = "flood" if len(written) == _MAX_REPLIES else accident
        lines = written.decode(errors="replace").split("\n")[:-1]
        return Exchange(lines, accident, mark != b"." or self._spawns > spawns, meter.seconds)

    def _processes(self) -> list[psutil.Process]:
        alone = self._listener and not self._spawns
        return [psutil.Process(self._pid)] if alone else self._template.children(recursive=True)

    def _tasks(self) -> int:
        count = 0
        for process in self._processes():
            with suppress(psutil.Error):
                count += process.num_threads()
        return count

    def _look(self, meter: "_Meter") -> str:
        """The accident that the session has had, if any."""
        cpu, memory, awake = 0.0, 0, False
        processes = self._processes()
        for process in processes:
            with suppress(psutil.Error):
                status = process.status()
                if process.pid == self._pid and status == psutil.STATUS_ZOMBIE:
                    return "crash"
                awake |= status in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                cpu += sum(process.cpu_times()[:4])
                # The system limits each process. Several are added up, without the pages that they share.
                memory += process.memory_full_info().uss if len(processes) > 1 else process.memory_info().rss
        most_files, most_bytes, most_memory = self._allowance
        if self._tasks() > _MAX_TASKS + 16 or _exceeds(self._scratch, most_files, most_bytes):
            return "flood"
        if memory > 2 * most_memory + self._template.memory_info().rss:
            return "memory"
        return meter.charge(cpu, awake, os.fstat(self._replies).st_size)

    def _wait_until_ready(self) -> None:
        if not self._ready:
            if select.select([self._channel], [], [], _START_SECONDS)[0]:
                mark, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
                self._listener += descriptors
                self._ready = bool(mark)
            if not self._ready:
                raise self._did_not_start()

    def _did_not_start(self) -> SandboxError:
        errors = (self._scratch.parent / "errors").read_text(errors="replace").strip()
        return SandboxError("the sandbox did not start: " + errors.rpartition("\n")[2])

    def _hear(self, serve: bool = True) -> Any:
        """The template's next message. Its own forks need leave too."""
        channel = self._channel.fileno()
        while True:
            readable = select.select([channel, *self._listener * serve], [], [], _START_SECONDS)[0]
            if not readable:
                raise SandboxError("the sandbox stopped answering")
            if channel in readable:
                return self._control.recv()
            seccomp.let_spawn(self._listener[0])


class _Meter:
    """Charges a session for CPU time and for sleeping, but never for waiting its turn on a busy machine."""

    def __init__(self, step_seconds: float, total_seconds: float) -> None:
        self._step_seconds, self._total_seconds = step_seconds, total_seconds
        self.seconds = self._cpu = self._step_cpu = self._step_asleep = 0.0
        self._progress = -1
        self._looked = self._step_began = time.monotonic()

    def charge(self, cpu: float, awake: bool, progress: int) -> str:
        now = time.monotonic()
        used = max(0.0, cpu - self._cpu) if self._progress >= 0 else 0.0
        asleep = 0.0 if awake or used else min(now - self._looked, 2 * _POLL)
        self.seconds += used + asleep
        self._step_cpu += used
        self._step_asleep += asleep
        if progress != self._progress:
            self._step_cpu, self._step_asleep, self._step_began = 0.0, 0.0, now
        self._cpu, self._looked, self._progress = cpu, now, progress
        if self._step_cpu > self._step_seconds or self.seconds > self._total_seconds:
            return "timeout"
        if self._step_asleep > self._step_seconds + 2:
            return "blocked"
        if now - self._step_began > 60 + _BACKSTOP * self._step_seconds:
            raise SandboxError("the machine was too busy to run the code")
        return ""


def _memory_disk() -> str | None:
    """Programs are run on hundreds of small files, which is much quicker in memory."""
    roomy = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 10 * _MAX_DISK
    return "/dev/shm" if roomy else None


def _exceeds(folder: Path, files: int, size: int) -> bool:
    waiting = [str(folder)]
    while waiting and files >= 0 and size >= 0:
        try:
            for entry in os.scandir(waiting.pop()):
                files -= 1
                size -= entry.stat(follow_symlinks=False).st_size
                waiting += [entry.path] * entry.is_dir(follow_symlinks=False)
        except FileNotFoundError:
            continue
        except OSError:  # Unreadable, or nested past all reason.
            return True
    return files < 0 or size < 0


def _remove(path: str) -> None:
    if os.path.islink(path) or not os.path.isdir(path):
        os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):  # Folders without permissions, or nested too deep for Python.
        subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True)
        subprocess.run(["rm", "-rf", path], check=True)


def _close(
    channel: socket.socket, control: Connection, listener: list[int], process: subprocess.Popen[bytes], root: Path
) -> None:
    channel.close()
    control.close()
    for descriptor in listener:
        os.close(descriptor)
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    if root.exists():
        _remove(str(root))
