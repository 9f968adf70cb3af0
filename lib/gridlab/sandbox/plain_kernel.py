"""An ordinary Jupyter kernel in the place of the sandbox. Cells run on nbgrader's own executor, with no protection."""

import logging
import os
import pickle
import queue
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import nbformat
import psutil
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError
from nbgrader.preprocessors import Execute

from gridlab.course import tokens
from gridlab.disk import folder_with
from gridlab.errors import Ungradable
from gridlab.lab.model import Lab
from gridlab.notes import KernelDied, TooSlow
from gridlab.sandbox import scratch
from gridlab.sandbox.messages import Finished, Order, Perform, Report, Response, SandboxError
from gridlab.sandbox.meter import POLL, Meter
from gridlab.sandbox.scratch import Files, lay_out, left_in
from labkit.runner.messages import FaultKind

_UNPROTECTED = (
    "student code runs in a Jupyter kernel as you, so it can read and change your files, use the network, "
    "exhaust memory and tamper with its own checks"
)
_LEAST_CELL_SECONDS = 30
_SECONDS_TO_STOP = 5
_PERFORM = """
import os, pickle, sys
from labkit.runner.perform import perform

elsewhere = os.getcwd()
os.chdir({folder!r} or elsewhere)
with open({replies!r}, "w", encoding="utf-8", buffering=1) as replies:
    perform(pickle.loads({requests!r}), vars(sys.modules["__main__"]), lambda line: replies.write(line + "\\n"))
os.chdir(elsewhere)
"""


class PlainKernel:
    """Takes the same orders as a `Sandbox`. `metadata` is the notebook's, which names the kernel.

    The `extra` files lie in the folder, and are not handed on. Root may name an `owner`: a user and a group.
    """

    def __init__(self, metadata: Mapping[str, Any], extra: Files, owner: tuple[int, int] | None, why: str) -> None:
        self._metadata, self._extra, self._owner, self._why = metadata, extra, owner, why
        self._open = ExitStack()

    def missing_protections(self) -> list[str]:
        return [_UNPROTECTED, *filter(None, [self._why])]

    def begin(self, lab: Lab, files: Files, modules: Sequence[str]) -> None:
        self.end()
        self.root = self._open.enter_context(folder_with({})) / "kernel"
        self._folder = self.root / "scratch" / lab.name
        self._folder.parent.mkdir(parents=True)
        lay_out(self._folder, {**files, **self._extra})
        self._client = client = Execute(log=logging.Logger("kernel", logging.CRITICAL))
        client.nb = nbformat.v4.new_notebook(metadata=nbformat.from_dict(dict(self._metadata)))
        manager = client.create_kernel_manager()
        manager.connection_file, manager.cache_ports = str(self.root / "kernel.json"), False
        manager.write_connection_file()
        environment = {name: value for name, value in os.environ.items() if name not in tokens.VARIABLES.values()}
        options: dict[str, Any] = {"env": environment | {"NBGRADER_EXECUTION": "autograde"}}
        if self._owner:
            scratch.hand_over(self.root, self._owner)
            options["env"]["HOME"] = str(self._folder.parent)
            options |= {"user": self._owner[0], "group": self._owner[1], "extra_groups": []}
        client.shutdown_kernel = "immediate"
        self._open.enter_context(client.setup_kernel(cwd=str(self._folder), cleanup_kc=True, **options))

    def ask(self, order: Order, step_seconds: float, total_seconds: float) -> Response:
        if isinstance(order, Perform):
            return self._perform(order, Meter(step_seconds, total_seconds))
        self._client.timeout = max(_LEAST_CELL_SECONDS, round(step_seconds))
        reports: list[Report] = [self._run(cell.source) for cell in order.cells]
        return Response(reports, [], None, False, 0.0)

    def left_behind(self) -> dict[str, bytes]:
        extra = {name.partition("/")[0] for name in self._extra}
        left = left_in(self._folder.parent, self._folder)
        return {name: content for name, content in left.items() if name.partition("/")[0] not in extra}

    def end(self) -> None:
        self._open.close()

    def _run(self, source: str) -> Finished:
        cells = self._client.nb.cells
        cells.append(cell := nbformat.v4.new_code_cell(source))
        try:
            self._client.execute_cell(cell, len(cells) - 1)
        except DeadKernelError:
            raise Ungradable(KernelDied()) from None
        for error in (output for output in cell.outputs if output.output_type == "error"):
            arrow = re.search(r"-+> (\d+)", re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback)))
            error["line"] = int(arrow[1]) if arrow else 0
            was_interrupted = error.ename == self._client.error_on_timeout["ename"]
            if was_interrupted and self._execute("", Meter(_SECONDS_TO_STOP, _SECONDS_TO_STOP)):
                raise Ungradable(TooSlow())
        return Finished(cell.outputs)

    def _perform(self, order: Perform, meter: Meter) -> Response:
        replies = self.root / "replies"
        replies.unlink(missing_ok=True)
        folder = str(self._folder) if order.runs_programs else ""
        code = _PERFORM.format(folder=folder, replies=str(replies), requests=pickle.dumps(order.requests))
        accident = self._execute(code, meter)
        lines = replies.read_text("utf-8", "replace").split("\n")[:-1] if replies.exists() else []
        return Response([], lines, accident, False, meter.seconds)

    def _execute(self, code: str, meter: Meter) -> FaultKind | None:
        """Run code that leaves no trace among the student's names. Gives the accident, if it has one."""
        channels, manager, replies = self._client.kc, self._client.km, self.root / "replies"
        code = code and f"__import__('builtins').exec({code!r}, {{}})"
        sent = channels.execute(code, silent=True, stop_on_error=False)
        while True:
            with suppress(queue.Empty):
                reply = run_sync(channels.get_shell_msg)(timeout=POLL)
                if reply["parent_header"].get("msg_id") == sent:
                    break
            if not run_sync(manager.is_alive)():
                raise Ungradable(KernelDied())
            progress = replies.stat().st_size if replies.exists() else 0
            if accident := meter.charge(*_usage(manager.provisioner.pid), progress):
                return accident
        error = reply["content"].get("ename")
        if error not in (None, "KeyboardInterrupt"):  # That is the only one that an answer can raise this far.
            raise SandboxError(f"the kernel could not run a check: {error}")
        return FaultKind.CRASH if error else None


def _usage(pid: int) -> tuple[float, bool]:
    """The CPU time of a process and its children, and whether one is known to be waiting for its turn."""
    cpu, awake = 0.0, False
    with suppress(psutil.Error):
        for process in [top := psutil.Process(pid), *top.children(recursive=True)]:
            cpu += sum(process.cpu_times()[:4])
            awake |= sys.platform == "linux" and process.status() == psutil.STATUS_RUNNING
    return cpu, awake
