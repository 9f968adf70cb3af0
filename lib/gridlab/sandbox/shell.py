"""The kernel's own shell, changed only so that a cell can be followed, and left out, statement by statement."""

import ast
import codecs
import errno
import functools
import inspect
import itertools
import os
import re
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

from ipykernel import zmqshell
from ipykernel.compiler import XCachingCompiler
from IPython.core.inputtransformer2 import PromptStripper

from gridlab.sandbox.messages import CellToRun, Exhausted, Exhaustion, Refused, Report, Started
from labkit.runner.console import Flood
from labkit.runner.faults import as_raised
from labkit.source import may_hold_magic

_TRY_OUTS = (ast.Expr, ast.For, ast.If, ast.Assert)
_BUILDERS = {"append", "add", "extend", "insert", "update", "setdefault", "setrecursionlimit", "run_cell_magic"}
_MAYBE_PROMPT = re.compile(r">>>|In \[|\.\.\.")
_INSTALL = re.compile(
    r"\s*(?:sudo )?(?:\S+ -m )?(?:pip3?|conda|mamba|uv|uv pip|apt|apt-get)(?: -\S+)* (?:install|add|update)\b([^;&|]*)"
)

_Step = Callable[[list[str]], list[str]]
_Base: Any = zmqshell.ZMQInteractiveShell  # Most of its methods have no types.


class Compiler(XCachingCompiler):
    """Numbers the cells, where a kernel would name them by a hash that is slow to work out."""

    _numbers = itertools.count(1)

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"<cell {next(self._numbers)}>"


class ZMQInteractiveShell(_Base):  # type: ignore[misc]
    """It keeps its base's name, by which notebooks and libraries tell that they are in Jupyter."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._supplied: dict[str, Any] = {}  # What the lab's own cells imported from labkit.
        self.follow(CellToRun(""), lambda report: None)
        self._skip_needless_work()
        self._time_only_once()

    def follow(self, cell: CellToRun, report: Callable[[Report], None]) -> None:
        """Get ready for this cell."""
        self._cell, self._report, self._name = cell, report, ""
        # IPython drops blank lines at the start, which would shift every line number.
        self._shift = cell.source[: len(cell.source) - len(cell.source.lstrip())].count("\n")

    @property
    def has_begun(self) -> bool:
        """Whether the cell could be read."""
        return bool(self._name)

    async def run_ast_nodes(
        self, nodelist: list[ast.stmt], cell_name: str, interactivity: str = "last_expr", **options: Any
    ) -> bool:
        run = super().run_ast_nodes
        if self.has_begun:  # A cell within the cell, as from %run or %%capture.
            return bool(await run(nodelist, cell_name, interactivity, **options))
        self._name, cell = cell_name, self._cell
        hurry, failed = cell.hurry, False
        for node in nodelist:
            line = node.lineno + self._shift
            if line in cell.lost:
                hurry = failed = True
            elif not (hurry and _is_try_out(node)):
                self._report(Started(line))
                shows = interactivity if node is nodelist[-1] or interactivity == "all" else "none"
                failed |= await run([self._with_supplied_names(node)], cell_name, shows, **options)
                self._note_supplied_names(node)
            if failed and not cell.forgiving:
                break
        self._report(Started(0))
        if 0 in cell.lost:
            self.events.callbacks["post_execute"].clear()  # Drawing the figures was too much.
        return failed

    def error_output(self, error: BaseException) -> dict[str, Any]:
        """An error, with the cell's line in place of a traceback."""
        lines = [n for frame, n in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == self._name]
        name, message = as_raised(error)
        if isinstance(error, SyntaxError):
            message = str(error.msg)[:300]
            lines.append(error.lineno if isinstance(error.lineno, int) else 0)
        return {"ename": name, "evalue": message, "line": lines[0] + self._shift if lines and lines[0] else 0}

    def _showtraceback(self, etype: Any, evalue: BaseException, stb: Any) -> None:
        if accident := _exhaustion(evalue):
            traceback.clear_frames(evalue.__traceback__)  # The report needs room too.
            self._report(Exhausted(accident))
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):  # Whatever was put in their place, the error must get out.
                stream.flush()
        # A magic such as %%capture replaces the publisher, but never this hook.
        hook = self.displayhook
        if getattr(hook, "msg", None) is not None:
            self._last_traceback_during_displayhook = True
        hook.session.send(None, "error", self.error_output(evalue), hook.parent_header)

    def _note_supplied_names(self, node: ast.stmt) -> None:
        if not self._cell.forgiving and isinstance(node, ast.ImportFrom) and node.module == "labkit":
            self._supplied |= {a.name: self.user_ns[a.name] for a in node.names if a.name in self.user_ns}

    def _with_supplied_names(self, node: ast.stmt) -> ast.stmt:
        """A student may reuse a name such as `explore`. In the lab's own cells it still means labkit's."""
        if not self._cell.forgiving and isinstance(node, ast.Expr):
            reused = {name for name, value in self._supplied.items() if self.user_ns.get(name) is not value}
            for part in ast.walk(node) if reused else ():
                if isinstance(part, ast.Name) and part.id in reused:
                    self.user_ns[f"_labkit_{part.id}"] = self._supplied[part.id]
                    part.id = f"_labkit_{part.id}"
        return node

    def _time_only_once(self) -> None:
        """In a forgiving run %timeit would soon use up its statement's few seconds."""
        timeit = self.find_line_magic("timeit")

        @functools.wraps(timeit)
        def once(line: str, *cell: str, **options: Any) -> Any:
            if self._cell.forgiving:
                line = re.sub(r"^(?:\s*-[nr]\s*\d+)*", "-n1 -r1 ", line, count=1)
            return timeit(line, *cell, **options)

        self.register_magic_function(once, "line_cell", "timeit")

    # The rest changes no result. Without it, IPython's own work on a cell takes longer than most cells do.

    def _skip_needless_work(self) -> None:
        self.InteractiveTB.structured_traceback = self.SyntaxTB.structured_traceback = lambda *_, **__: []
        self.run_cell_async.__func__.__signature__ = inspect.signature(_Base.run_cell_async)
        syntax = self.input_transformer_manager
        syntax.do_token_transforms = _only_if(may_hold_magic, syntax.do_token_transforms)
        syntax.cleanup_transforms = [
            _only_if(_MAYBE_PROMPT.search, step) if isinstance(step, PromptStripper) else step
            for step in syntax.cleanup_transforms
        ]
        syntax.transform_cell = functools.lru_cache(1)(syntax.transform_cell)  # Each cell is transformed twice.

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        return ("await" in raw_cell or "async" in raw_cell) and bool(super().should_run_async(raw_cell, **options))

    def _tee(self, channel: str) -> Any:
        return nullcontext()  # It keeps a second copy of all that is printed, for the terminal's %notebook.


def run_shell_line(command: str, report: Callable[[Report], None]) -> int:
    """Print what a `!command` writes, and give its exit status.

    A kernel gives it a terminal, but the sandbox may open none: one could be yours.
    """
    if install := _INSTALL.fullmatch(command):  # Nothing can be installed, and finding that out takes seconds.
        for package in _missing(install[1]):
            report(Refused(f"installing {package}"))
        return 0
    shell = os.environ.get("SHELL", "sh")
    with subprocess.Popen([shell, "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        chunks = iter(lambda: os.read(process.stdout.fileno(), 2**16), b"")  # type: ignore[union-attr]
        for text in codecs.iterdecode(chunks, "utf-8", "replace"):
            print(text, end="")
    return 128 - process.returncode if process.returncode > 128 else process.returncode


def _missing(arguments: str) -> list[str]:
    """The packages named in an installer's arguments that are not there already."""
    from importlib.metadata import distributions

    names = re.findall(r"""(?<!\S)["']?(\w[\w.-]*)""", re.split("[#>]", arguments)[0])
    return [name for name in names if not any(distributions(name=name))]


def _only_if(is_needed: Callable[[str], object], step: _Step) -> _Step:
    return lambda lines: step(lines) if is_needed("".join(lines)) else lines


def _is_try_out(node: ast.stmt) -> bool:
    """Whether the statement seems to prepare nothing that an answer could need, such as a table."""
    if not isinstance(node, _TRY_OUTS):
        return isinstance(node, ast.While)
    for part in ast.walk(node):
        stores = isinstance(part, (ast.Subscript, ast.Attribute)) and isinstance(part.ctx, ast.Store)
        defines = isinstance(part, (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom))
        if stores or defines or (isinstance(part, ast.Attribute) and part.attr in _BUILDERS):
            return False
    return True


def _exhaustion(error: BaseException) -> Exhaustion | None:
    if isinstance(error, MemoryError):
        return "memory"
    if isinstance(error, Flood) or (isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.EFBIG)):
        return "flood"
    return None
