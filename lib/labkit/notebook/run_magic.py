"""`%run program.py` as Python itself would run it: with its own variables and a working exit(), and not for ever."""

import builtins
import linecache
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

from labkit.notebook.current import CurrentAnswer
from labkit.notebook.history import history
from labkit.runner import faults, programs
from labkit.runner.console import Flood, Screen
from labkit.runner.timeout import TimeIsUp, paused, time_limit
from labkit.source import definitions

SECONDS = 5.0
_SHOWN = 20_000


def install(shell: Any) -> None:
    usual: Callable[[str], Any] = shell.find_line_magic("run")

    def run(line: str) -> Any:
        name, *arguments = line.partition(" #")[0].split() or [""]
        name = name.strip("\"'").removeprefix("./").removesuffix(".py") + ".py"
        return _run(shell, name, arguments) if _is_program(name) else usual(line)

    run.__doc__ = usual.__doc__
    shell.register_magic_function(run, "line", "run")


def _is_program(name: str) -> bool:
    """A file that is run for the sake of its functions must still leave them in the notebook."""
    saved = history.saved()
    if any(task.name == name for task in saved.tasks):
        return bool(saved.answers_to(name)) or Path(name).is_file()
    text = CurrentAnswer(name).script().text
    if text is None:
        return False
    return not (saved.cells and definitions(text))


def _run(shell: Any, name: str, arguments: list[str]) -> None:
    found = CurrentAnswer(name).script()
    if found.remark:
        print(found.remark)
    if found.waiting:
        return
    source = Path(name).read_text(encoding="utf-8-sig", errors="replace") if found.text is None else found.text
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    scope = {**programs.AS_A_SCRIPT, "__file__": os.path.abspath(name), "input": _input}
    folder, argv, sys.argv = os.getcwd(), sys.argv, [name, *arguments]
    try:
        with redirect_stdout(_Window(sys.stdout)), redirect_stderr(_Window(sys.stderr)), time_limit(SECONDS):
            exec(compile(source, name, "exec", dont_inherit=True), scope)
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code)
    except (TimeIsUp, Flood, NotImplementedError) as error:
        print(faults.describe(error, name, scope).text)
    except SyntaxError:
        shell.showsyntaxerror()
    except Exception as error:
        own = error.__traceback__.tb_next if error.__traceback__ else None
        shell.showtraceback((type(error), error.with_traceback(own), own), tb_offset=0)
    finally:
        sys.argv = argv
        with suppress(OSError):
            os.chdir(folder)


def _input(prompt: object = "") -> str:
    with paused():
        return builtins.input(prompt)


class _Window(Screen):
    """Shows the start of what is printed, since a browser chokes on a flood."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream, self._room = stream, _SHOWN

    def write(self, text: str) -> int:
        if self._room >= 0:
            self._stream.write(text[: self._room])
            self._room -= len(text)
            if self._room < 0:
                self._stream.write("\n… The rest of what it prints is not shown.\n")
        return super().write(text)

    def flush(self) -> None:
        if self._room >= 0:
            self._stream.flush()
