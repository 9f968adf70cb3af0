"""The grader's end of the sandbox: start a session, give it an order, and watch what it uses."""

import os
import pickle
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from gridlab.errors import Ungradable
from gridlab.lab.model import Lab
from gridlab.notes import TooMuchLeft
from gridlab.sandbox import landlock, scratch, seccomp
from gridlab.sandbox.messages import (
    DISK_FULL,
    REPORTS,
    CannotStart,
    Order,
    Refused,
    Report,
    Response,
    SandboxError,
    SignalledItself,
    StartSession,
    StopSession,
    read_report,
    report_line,
)
from gridlab.sandbox.meter import POLL, Meter
from gridlab.sandbox.scratch import Files, lay_out, left_in
from labkit.runner.messages import FaultKind

_MAX_TASKS = 64  # Threads and processes alive at once.
_MAX_REPORTS = 16_000_000
_START_SECONDS = 300
_DYING_SECONDS = 5
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
_AWAKE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_START = """import gc, sys; gc.disable(); sys.path[:] = {!r}
from gridlab.sandbox.template import serve; serve({}, {!r})"""
_CROWD = Refused(f"more than {_MAX_TASKS} threads and processes")
_HOARD = Refused(f"more than {scratch.MAX_FILES} files or {scratch.MAX_BYTES // 10**6} MB on disk")


class Sandbox:
    """A template process with its scratch folder. It runs one session at a time, as `owner` if one is named."""

    def __init__(self, owner: tuple[int, int] | None = None) -> None:
        self._owner = owner
        root = self.root = scratch.make_root()
        self._scratch = root / "scratch"
        self._scratch.mkdir()
        self._channel, theirs = socket.socketpair()
        self._control = Connection(os.dup(self._channel.fileno()))
        paths = [entry for entry in sys.path if os.path.isabs(entry) and entry != os.getcwd()]
        start = _START.format(paths, theirs.fileno(), str(self._scratch))
        with theirs, open(root / "errors", "wb") as errors:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", start],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd=root,
                env=_environment(self._scratch),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._process, self._template = process, psutil.Process(process.pid)
        self._listener: list[int] = []
        self._session: socket.socket | None = None
        self._ready = False
        self.close = weakref.finalize(self, _close, self._channel, self._control, self._listener, process, root)

    def missing_protections(self) -> list[str]:
        self._wait_until_ready()
        gaps = landlock.missing_protections()
        return gaps if self._listener else [*gaps, seccomp.MISSING]

    def why_files_are_exposed(self) -> str:
        """Why a session could read or change files outside its folder, or ''."""
        self._wait_until_ready()
        if not landlock.version():
            return "this system has no Landlock"
        if landlock.version() < landlock.GUARDS_FILES_FROM:
            return "this system's Landlock is too old to keep files from being emptied"
        return "" if self._listener else "this system's seccomp cannot be used, so files' permissions can be changed"

    def begin(self, lab: Lab, files: Files, modules: Sequence[str]) -> None:
        """Start a fresh session in a folder of the lab's name, among these files, with these modules loaded."""
        self._wait_until_ready()
        self.end()
        scratch.check_room(self.root)
        self._folder = self._scratch / lab.name
        lay_out(self._folder, files)
        self._disk = len(files) + scratch.MAX_FILES, sum(map(len, files.values())) + scratch.MAX_BYTES
        self._memory = lab.memory_mb * 2**20
        self._reports = os.open(self._scratch / REPORTS, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        if self._owner:
            scratch.hand_over(self._scratch, self._owner)
        session, theirs = socket.socketpair()
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._channel, [b"."], [theirs.fileno(), self._reports])
        self._pid = self._tell(StartSession(str(self._folder), lab.private, list(modules), lab.memory_mb, self._owner))
        self._session, self._spawns = session, 0
        if not select.select([session], [], [], _START_SECONDS)[0] or not session.recv(1):
            raise _killed(self._stop(_DYING_SECONDS)) or self._did_not_start()

    def ask(self, order: Order, step_seconds: float, total_seconds: float) -> Response:
        """Give an order. Each line that the session writes starts a new step."""
        os.ftruncate(self._reports, 0)
        meter, spawns = Meter(step_seconds, total_seconds), self._spawns
        accident, mark = self._see_through(order, meter)
        written = os.pread(self._reports, min(os.fstat(self._reports).st_size, _MAX_REPORTS), 0)
        if len(written) == _MAX_REPORTS:
            accident = FaultKind.FLOOD
        lines = written.decode(errors="replace").split("\n")[:-1]
        reports = [report for line in lines if line.startswith("[") and (report := read_report(line)) is not None]
        if accident is FaultKind.CRASH:
            self._rule_out_the_machine(reports)
        if accident is not FaultKind.FLOOD:
            scratch.check_room(self.root)
        replies = [line for line in lines if not line.startswith("[")]
        return Response(reports, replies, accident, mark != b"." or self._spawns > spawns, meter.seconds)

    def left_behind(self) -> dict[str, bytes]:
        """Stop the session, and give the files that the next notebook should find."""
        self._stop()
        if scratch.exceeds(self._scratch, *self._disk):
            raise Ungradable(TooMuchLeft(scratch.MAX_FILES, scratch.MAX_BYTES // 10**6))
        files = left_in(self._scratch, self._folder)
        files.pop(f"../{REPORTS}", None)
        return files

    def end(self) -> None:
        """Kill whatever the session left running, and empty the scratch folder."""
        self._stop()
        for entry in os.scandir(self._scratch):
            scratch.remove(entry.path)

    def _stop(self, patience: float = 0) -> int | None:
        if not self._session:
            return None
        with self._session:
            self._session = None
            os.close(self._reports)
            status: int | None = self._tell(StopSession(patience))
        return status

    def _see_through(self, order: Order, meter: Meter) -> tuple[FaultKind | None, bytes]:
        """Send an order, and wait for an accident or for the mark that says it is done."""
        assert self._session
        session = self._session.fileno()
        message = pickle.dumps(order)
        unsent = memoryview(struct.pack("!i", len(message)) + message)
        accident: FaultKind | None = None
        mark, self._noted = b"", set[Refused]()
        next_look = time.monotonic() + POLL
        while not accident and not mark:
            readable, writable, _ = select.select([session, *self._listener], [session] if unsent else [], [], POLL)
            try:
                if writable:
                    unsent = unsent[self._session.send(unsent, socket.MSG_DONTWAIT) :]
                if session in readable and not (mark := self._session.recv(1)):
                    accident = FaultKind.CRASH
            except ConnectionError:
                accident = FaultKind.CRASH
            if not accident and self._listener and self._listener[0] in readable:
                accident = self._answer_call()
            if not accident and not mark and time.monotonic() > next_look:
                accident = self._look(meter)
                next_look = time.monotonic() + POLL
        return accident, mark

    def _answer_call(self) -> FaultKind | None:
        """Deal with a system call that waits for leave. Gives the accident, if it is one spawn too many."""
        if not (call := seccomp.waiting_call(self._listener[0])):
            return None
        if call.is_spawn:
            self._spawns += 1
            if self._spawns % 16 == 0 and _tasks(self._processes()) > _MAX_TASKS:
                self._note(_CROWD)
                return FaultKind.FLOOD
        else:
            self._note(Refused("the network"))
        seccomp.answer(self._listener[0], call)
        return None

    def _note(self, refusal: Refused) -> None:
        """Put it among the session's own reports, which tell in which cell it happened."""
        if refusal not in self._noted:
            self._noted.add(refusal)
            os.write(self._reports, report_line(refusal).encode() + b"\n")

    def _rule_out_the_machine(self, reports: list[Report]) -> None:
        """Raise an error unless it was the session's own code that ended it."""
        status = self._stop(_DYING_SECONDS)
        if status == DISK_FULL:
            raise scratch.disk_full(self.root)
        if (killed := _killed(status)) and not any(isinstance(report, SignalledItself) for report in reports):
            raise killed

    def _processes(self) -> list[psutil.Process]:
        alone = self._listener and not self._spawns
        return [psutil.Process(self._pid)] if alone else self._template.children(recursive=True)

    def _look(self, meter: Meter) -> FaultKind | None:
        """The accident that the session has had, if any."""
        if self._process.poll() is not None:
            return FaultKind.CRASH
        cpu, memory, awake = 0.0, 0, False
        processes = self._processes()
        for process in processes:
            with suppress(psutil.Error):
                status = process.status()
                if process.pid == self._pid and status == psutil.STATUS_ZOMBIE:
                    return FaultKind.CRASH
                awake |= status in _AWAKE
                cpu += sum(process.cpu_times()[:4])
                # The system limits each process. Several are added up, without the pages that they share.
                memory += process.memory_full_info().uss if len(processes) > 1 else process.memory_info().rss
        if _tasks(processes) > _MAX_TASKS + 16:
            self._note(_CROWD)
            return FaultKind.FLOOD
        if scratch.exceeds(self._scratch, *self._disk):
            self._note(_HOARD)
            return FaultKind.FLOOD
        if memory > 2 * self._memory + self._template.memory_info().rss:
            return FaultKind.MEMORY
        scratch.check_room(self.root)
        # The template is asleep by now. Where even that is called running, as on macOS, only CPU time tells.
        awake = awake and self._template.status() not in _AWAKE
        return meter.charge(cpu, awake, os.fstat(self._reports).st_size)

    def _wait_until_ready(self) -> None:
        if not self._ready:
            if select.select([self._channel], [], [], _START_SECONDS)[0]:
                mark, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
                self._listener += descriptors
                self._ready = bool(mark)
            if not self._ready:
                raise self._template_killed() or self._did_not_start()

    def _template_killed(self) -> SandboxError | None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_DYING_SECONDS)
        return _killed(self._process.returncode)

    def _did_not_start(self) -> SandboxError:
        scratch.check_room(self.root)
        errors = (self.root / "errors").read_text(errors="replace").strip()
        return CannotStart("the sandbox did not start: " + errors.rpartition("\n")[2])

    def _tell(self, message: StartSession | StopSession) -> Any:
        """The template's answer. When it starts a session, its own forks need leave too."""
        channel = self._channel.fileno()
        listener = self._listener if isinstance(message, StartSession) else []
        with suppress(ConnectionError, EOFError):
            self._control.send(message)
            while readable := select.select([channel, *listener], [], [], _START_SECONDS)[0]:
                if channel in readable:
                    return self._control.recv()
                if call := seccomp.waiting_call(listener[0]):
                    seccomp.answer(listener[0], call)
        raise self._template_killed() or SandboxError("the sandbox stopped answering")


def _tasks(processes: list[psutil.Process]) -> int:
    count = 0
    for process in processes:
        with suppress(psutil.Error):
            count += process.num_threads()
    return count


def _environment(folder: Path) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "HOME": str(Path.home()),  # For matplotlib's font cache. A session gets its scratch folder instead.
        "USER": "student",
        "SHELL": shutil.which("bash", path=os.defpath) or "sh",
        "IPYTHONDIR": str(folder / ".ipython"),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "PIP_RETRIES": "0",
        **dict.fromkeys(["PYTHONUTF8", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"], "1"),
        **{name: os.environ[name] for name in ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE") if name in os.environ},
    }


def _killed(status: int | None) -> SandboxError | None:
    if status is None or -status not in _FROM_OUTSIDE:
        return None
    return SandboxError(
        f"the sandbox was killed from outside by {signal.Signals(-status).name}, perhaps for want of memory"
    )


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
        scratch.remove(str(root))
