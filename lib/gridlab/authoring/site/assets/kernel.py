"""Runs in the browser, where it makes JupyterLite's kernel safe for beginners. Interrupt does nothing there."""

import builtins
import functools
import importlib
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

import piplite
import pyodide_js
import pyodide_kernel.kernel
from IPython.core import interactiveshell
from pyodide.ffi import create_proxy

import labkit
from labkit.runner.timeout import PATIENCE, TimeIsUp, paused, time_limit
from labkit.source import imported

_SECONDS, _FRAMES = 15, 6
_OWN_LIMIT = re.compile(r"^# time limit: *(\d{1,6})", re.MULTILINE | re.IGNORECASE)
_MOST_CHARACTERS, _MOST_DISPLAYS = 100_000, 300
_ONLINE = "Check your connection, then restart the kernel."
_SUPPLIED = {*labkit.__all__, "explore", "pictures"}
_RUN_AGAIN = (
    "It starts afresh whenever this page is opened or the kernel is restarted.\n"
    "Run the cell with `from labkit import` at the top of the notebook, or choose Run ▸ Run All Cells."
)
_WRITES_AT_ONCE, _GATHER_SECONDS = 60, 0.3


class Stopped(Exception):
    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def start(shell: Any) -> None:
    sys.path_importer_cache.pop("/drive", None)  # See load.js.
    shell.Completer.use_jedi = False
    shell.ask_exit = sys.exit
    shell.events.register("pre_run_cell", lambda cell: _prepare(shell, cell.raw_cell))
    pyodide_kernel.kernel._load_packages_from_imports = _load_imported_packages


def _prepare(shell: Any, cell: str) -> None:
    """The page connects its keyboard and screen anew for each cell."""
    own_limit = _OWN_LIMIT.search(cell)
    seconds = int(own_limit[1]) if own_limit else _SECONDS
    screen = _Screen(shell)

    def input(prompt: object = "") -> str:
        screen.flush()
        with paused():
            return str(shell.input(str(prompt)))

    def run_statement(code: CodeType, *namespaces: Any) -> None:
        try:
            with time_limit(seconds / PATIENCE, gives_way=True):
                exec(code, *namespaces)
        except TimeIsUp:
            raise Stopped(
                f"This cell was still running after {seconds} seconds, so it was stopped. "
                "Look for a loop that never ends.\n"
                f"If it really needs longer, add this line to the cell:  # time limit: {seconds * 8}"
            ) from None
        except BaseException as error:
            _shorten_traceback(error)
            if isinstance(error, NameError) and error.name in _SUPPLIED and "Check" not in shell.user_ns:
                raise Stopped(f"Python does not know {error.name} yet. {_RUN_AGAIN}") from None
            raise
        finally:
            screen.flush()

    builtins.input = input
    interactiveshell.exec = run_statement  # type: ignore[attr-defined]
    shell.parent_header = shell.kernel.get_parent()  # Where ipykernel keeps it.
    _add_the_labs_own_part()


def _shorten_traceback(error: BaseException) -> None:
    """Leave out our own frame, and the depths of a recursion, which would take seconds to lay out."""
    last = error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
    if isinstance(error, RecursionError):
        for _ in range(_FRAMES):
            last = last and last.tb_next
        if last:
            last.tb_next = None


@functools.cache
def _add_the_labs_own_part() -> None:
    """All labs share one labkit, but each has its own practice checks. The kernel starts in /drive/<lab>."""
    for lab in Path.cwd().parts[2:3]:
        if (own := Path(__file__).with_name("labs") / lab).is_dir():
            shutil.copytree(own, Path(labkit.__file__).parent, dirs_exist_ok=True)
            importlib.invalidate_caches()


async def _load_imported_packages(cell: str) -> None:
    """Pyodide finds no import in a cell that has a magic such as %%writefile, so it is shown the imports alone."""
    for name in _declared_packages():
        try:
            await piplite.install(name)
        except Exception:
            print(f"This lab needs {name}, which could not be fetched. {_ONLINE}", file=sys.stderr)
    _declared_packages().clear()
    modules = {name.partition(".")[0] for name in imported(cell.replace("%matplotlib", "import matplotlib #"))}
    errors: list[str] = []
    note = create_proxy(errors.append)  # It must outlive the call.
    for module in sorted(modules):
        errors.clear()
        await pyodide_js.loadPackagesFromImports(f"import {module}", errorCallback=note)
        if errors:
            print(f"{module} is not part of this site, and could not be fetched. {_ONLINE}", file=sys.stderr)


@functools.cache
def _declared_packages() -> list[str]:
    """Those not yet asked for. Their versions are left to Pyodide's distribution, which has one of each."""
    listed = Path("requirements.txt")
    return re.findall(r"^\s*(\w[\w.-]*)", listed.read_text("utf-8-sig", "replace"), re.M) if listed.is_file() else []


class _Screen:
    """Gathers and caps a cell's output. Printing or drawing without end would freeze the page long before the limit."""

    def __init__(self, shell: Any) -> None:
        self._send = pyodide_kernel.stdout_stream.publish_stream_callback
        self._waiting: list[tuple[str, str]] = []
        self._writes = self._characters = self._displays = 0
        self._sent_at = 0.0
        for stream in (pyodide_kernel.stdout_stream, pyodide_kernel.stderr_stream):
            stream.publish_stream_callback = self._write
        for name in ("display_data_callback", "clear_output_callback"):
            setattr(shell.display_pub, name, functools.partial(self._display, getattr(shell.display_pub, name)))
        shell.displayhook.publish_execution_result = functools.partial(
            self._after_text, shell.displayhook.publish_execution_result
        )

    def flush(self) -> None:
        waiting, self._waiting, self._sent_at = self._waiting, [], time.monotonic()
        for stream in ("stdout", "stderr"):
            if text := "".join(part for name, part in waiting if name == stream):
                self._send(stream, text)

    def _write(self, stream: str, text: str) -> None:
        if self._characters > _MOST_CHARACTERS:
            return
        self._waiting.append((stream, text[: _MOST_CHARACTERS - self._characters]))
        self._writes += 1
        self._characters += len(text)
        if self._characters > _MOST_CHARACTERS:
            self._waiting.append((stream, "\n[The rest of this cell's printing is not shown.]\n"))
        if self._writes < _WRITES_AT_ONCE or time.monotonic() - self._sent_at > _GATHER_SECONDS:
            self.flush()

    def _display(self, show: Callable[..., None], *parts: object) -> None:
        self._displays += 1
        if self._displays <= _MOST_DISPLAYS:
            self._after_text(show, *parts)
        elif self._displays == _MOST_DISPLAYS + 1:
            self._write("stdout", "\n[The rest of this cell's pictures are not shown.]\n")

    def _after_text(self, show: Callable[..., None], *parts: object) -> None:
        self.flush()
        show(*parts)
