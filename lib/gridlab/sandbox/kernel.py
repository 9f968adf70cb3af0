"""A real ipykernel, started once and then forked, which is called directly rather than over ZeroMQ."""

import ast
import asyncio
import contextvars
import functools
import gc
import logging
import marshal
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from types import SimpleNamespace
from typing import Any

from ipykernel import zmqshell
from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from traitlets.config import Config

from gridlab.sandbox.collector import OutputCollector, Stream
from gridlab.sandbox.messages import CellToRun, Finished, Perform, Report, Started
from gridlab.sandbox.shell import Compiler, ZMQInteractiveShell, run_shell_line
from labkit.runner.perform import compiled_snippets, perform
from labkit.source import statements

_IDLE_TURNS = 50  # Between two cells a kernel's event loop is free for a moment, and tasks get on.


class Kernel:
    """Made in the template. Each fork calls `enter` once, and then runs cells and requests."""

    def __init__(self) -> None:
        self._collector = OutputCollector()
        self._streams = Stream(self._collector, "stdout", 1), Stream(self._collector, "stderr", 2)
        sys.stdout, sys.stderr = self._streams
        sys.argv = ["ipykernel_launcher.py", "-f", "kernel.json", "--HistoryManager.hist_file=:memory:"]
        self._kernel = _start(self._collector)
        self._shell = self._kernel.shell
        self._context = contextvars.copy_context()  # Settings such as decimal's precision last from cell to cell.
        self._requests = 0
        self._report: Callable[[Report], None] = lambda report: None

    def warm_up(self, sources: Sequence[str]) -> None:
        """Run cells for what they load, and forget them."""
        gc.freeze()  # The reset collects garbage, and need not look through every module for it.
        self._loop = asyncio.new_event_loop()
        with closing(self._loop):
            self.run_cells([CellToRun(source, forgiving=True) for source in sources])
        self._shell.reset()

    def enter(self, scratch: str, report: Callable[[Report], None]) -> None:
        """Take up what a fork must not share with others. The current folder is the lab's."""
        self._folder, self._report = os.getcwd(), report
        self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        for stream in self._streams:
            stream.capture(scratch)
        vars(zmqshell)["system"] = functools.partial(run_shell_line, report=report)
        self._shell.user_ns["_dh"][:] = [self._folder]
        # As in Jupyter, a student's random.py does not hide the standard library's.
        sys.path.insert(next((n for n, entry in enumerate(sys.path) if entry.endswith("-packages")), 0), "")

    def run_cells(self, cells: Sequence[CellToRun]) -> None:
        async def run_all() -> None:
            for cell in cells:
                with self._in_labs_folder() if cell.is_program else nullcontext():
                    self._report(Finished(await self._run(cell)))

        self._loop.run_until_complete(self._loop.create_task(run_all(), context=self._context))

    def perform(self, order: Perform, send: Callable[[str], None]) -> None:
        self._forgive_printing()
        compiled_snippets.update({source: marshal.loads(code) for source, code in order.snippets.items()})
        with self._in_labs_folder() if order.runs_programs else nullcontext():
            self._context.run(perform, order.requests, self._shell.user_ns, send)

    async def _run(self, cell: CellToRun) -> list[dict[str, Any]]:
        """A cell's outputs."""
        self._flush()  # What checks left unsent belongs to no cell.
        self._requests += 1
        self._collector.begin(request := str(self._requests))
        self._kernel.set_parent(b"", {"header": {"msg_id": request, "msg_type": "execute_request"}, "metadata": {}})
        if not await self._execute(cell) and cell.forgiving and len(statements(cell.source)) > 1:
            self._collector.begin(request)
            await self._execute(cell._replace(source=self._readable_part(cell.source)))
        self._flush()
        outputs = self._collector.take()
        if not cell.forgiving and not self._shell.last_execution_succeeded:
            gc.collect()  # What an error leaves may warn when it is collected. That must not happen in a later test.
        for _ in range(_IDLE_TURNS if len(asyncio.all_tasks()) > 1 else 0):
            await asyncio.sleep(0)
        return outputs

    async def _execute(self, cell: CellToRun) -> bool:
        """Run a cell, and say whether it could be read."""
        self._shell.follow(cell, self._on_report)
        try:
            reply = await self._kernel.do_execute(cell.source, silent=False)
        except (Exception, asyncio.CancelledError) as error:  # Such as an exception whose own __str__ fails.
            reply = {"status": "error", **self._shell.error_output(error)}
        self._flush()
        # nbgrader adds the error of a reply if it was not shown. A forgiving run has shown each as it came.
        if reply["status"] == "error" and not cell.forgiving and not self._collector.has_error(reply["ename"]):
            self._collector.receive("error", {"ename": reply["ename"][:60], "evalue": reply["evalue"][:300]})
        return bool(self._shell.has_begun)

    def _readable_part(self, source: str) -> str:
        """The source with each statement that Python cannot read shown as an error, and turned into a comment."""
        readable = ""
        for part in statements(source):
            self._shell.follow(CellToRun("\n" * readable.count("\n") + part), self._on_report)
            try:
                ast.parse(self._shell.transform_cell(part))
                readable += part
            except Exception as error:
                self._collector.receive("error", self._shell.error_output(error))
                readable += "#\n" * part.count("\n")
        return readable

    def _on_report(self, report: Report) -> None:
        if isinstance(report, Started):
            self._forgive_printing()
        self._report(report)

    def _forgive_printing(self) -> None:
        for stream in self._streams:
            stream.forgive()

    def _flush(self) -> None:
        for stream in self._streams:
            stream.flush()

    @contextmanager
    def _in_labs_folder(self) -> Iterator[None]:
        """Programs are written and checked there, wherever the student has moved to."""
        elsewhere = self._folder
        with suppress(OSError):
            elsewhere = os.getcwd()
        with suppress(OSError):
            os.chdir(self._folder)
        yield
        with suppress(OSError):
            os.chdir(elsewhere)


def _start(collector: OutputCollector) -> Any:
    modules: dict[str, Any] = sys.modules
    modules["debugpy"] = None  # The kernel does without. It is slow to load, and a larger process is slower to fork.
    app = IPKernelApp.instance(log_level=logging.CRITICAL)  # Never initialised, but %matplotlib finds the kernel by it.
    kernel = app.kernel = IPythonKernel.instance(
        config=Config({"HistoryManager": {"enabled": False}}),  # No database or thread. In, Out and _ work without.
        session=collector,
        shell_class=ZMQInteractiveShell,
        compiler_class=Compiler,
        shell_channel_thread=SimpleNamespace(parent_thread=None),
        log=logging.Logger("kernel", logging.CRITICAL),
    )
    del modules["debugpy"]
    assert kernel.shell
    kernel.shell.extension_manager.load_extension("storemagic")
    return kernel
