"""Runs in the browser, where it makes JupyterLite's kernel safe for beginners. Interrupt does nothing there."""

import builtins
import importlib
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

import pyodide_js
import pyodide_kernel.kernel
from IPython.core import interactiveshell

import labkit
from labkit.runner.timeout import PATIENCE, TooSlow, paused, time_limit

_SECONDS = 15
_OWN_LIMIT = re.compile(r"^# time limit: *(\d{1,6})", re.MULTILINE | re.IGNORECASE)
_MOST_WRITES, _MOST_CHARACTERS, _MOST_DISPLAYS = 2000, 200_000, 300


class Stopped(Exception):
    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def start(shell: Any) -> None:
    seconds = _SECONDS

    def before_cell(cell: Any) -> None:
        nonlocal seconds
        own = _OWN_LIMIT.search(cell.raw_cell)
        seconds = int(own[1]) if own else _SECONDS
        shell.parent_header = shell.kernel.get_parent()  # Where ipykernel keeps it.
        builtins.input = _untimed(shell.input)
        _cap_output(shell)

    def run_statement(code: CodeType, *namespaces: Any) -> None:
        try:
            with time_limit(seconds / PATIENCE, gives_way=True):
                exec(code, *namespaces)
        except TooSlow:
            raise Stopped(
                f"This cell was still running after {seconds} seconds, so it was stopped. "
                "Look for a loop that never ends.\n"
                f"If it really needs longer, add this line to the cell:  # time limit: {seconds * 8}"
            ) from None
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next  # Students need not see ours.
            raise

    def before_first_cell(_: object) -> None:
        shell.events.unregister("pre_run_cell", before_first_cell)
        _add_the_labs_own_part()

    shell.Completer.use_jedi = False
    shell.ask_exit = sys.exit
    shell.events.register("pre_run_cell", before_first_cell)
    shell.events.register("pre_run_cell", before_cell)
    interactiveshell.exec = run_statement  # type: ignore[attr-defined]
    pyodide_kernel.kernel._load_packages_from_imports = _load_imported_packages


def _add_the_labs_own_part() -> None:
    """All labs share one labkit, but each has its own practice checks. The kernel starts in /drive/<lab>."""
    for lab in Path.cwd().parts[2:3]:
        if (own := Path(__file__).with_name("labs") / lab).is_dir():
            shutil.copytree(own, Path(labkit.__file__).parent, dirs_exist_ok=True)
            importlib.invalidate_caches()


async def _load_imported_packages(cell: str) -> None:
    """Pyodide finds no import in a cell that has a magic such as %%writefile, so it is shown the imports alone."""
    for line in re.findall(r"^[ \t]*((?:import|from) [^(\n]*)", cell, re.MULTILINE):
        await pyodide_js.loadPackagesFromImports(re.sub(r" import\b.*", " import _", line))


def _untimed(ask: Callable[[str], str]) -> Callable[..., str]:
    def input(prompt: object = "") -> str:
        with paused():
            return ask(str(prompt))

    return input


def _cap_output(shell: Any) -> None:
    """A loop that prints or draws without end would freeze the page long before it was stopped."""
    writes = characters = displays = 0
    write = pyodide_kernel.stdout_stream.publish_stream_callback
    display = shell.display_pub.display_data_callback

    def capped_write(stream: str, text: str) -> None:
        nonlocal writes, characters
        if writes < _MOST_WRITES and characters < _MOST_CHARACTERS:
            write(stream, text[: _MOST_CHARACTERS - characters])
            writes, characters = writes + 1, characters + len(text)
            if writes >= _MOST_WRITES or characters >= _MOST_CHARACTERS:
                write("stdout", "\n[The rest of this cell's printing is not shown.]\n")

    def capped_display(*parts: object) -> None:
        nonlocal displays
        displays += 1
        if displays <= _MOST_DISPLAYS:
            display(*parts)
        elif displays == _MOST_DISPLAYS + 1:
            write("stdout", "\n[The rest of this cell's pictures are not shown.]\n")

    pyodide_kernel.stdout_stream.publish_stream_callback = capped_write
    pyodide_kernel.stderr_stream.publish_stream_callback = capped_write
    shell.display_pub.display_data_callback = capped_display
