"""An IPython shell without a kernel, which runs a cell statement by statement and keeps its outputs."""

import ast
import base64
import errno
import inspect
import linecache
import os
import re
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from gridlab.lab.source_text import statements
from labkit.runner.console import Console, Flood
from labkit.runner.faults import exception_text

_MAX_OUTPUTS = 20
_MAX_TEXT = 20_000
_MAX_PICTURE = 1_000_000
_INSTALLER = re.compile(r"\b(pip3?|conda|mamba|uv|apt|apt-get)\b")
_PROGRAM = re.compile(r"%%writefile ([\w.]+)\n(.+)", re.DOTALL)
_TRY_OUTS = (ast.Expr, ast.For, ast.If, ast.Assert)
_BUILDERS = {"append", "add", "extend", "insert", "update", "setdefault", "setrecursionlimit", "run_cell_magic"}


_Base: Any = InteractiveShell  # Most of its methods have no types.


class Exhausted(BaseException):
    """A statement used up something that later ones need. The argument is the fault."""


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        assert isinstance(self.shell, Shell)
        self.shell.add_output({"output_type": "display_data", "data": _passive(data), "metadata": {}})

    def clear_output(self, wait: bool = False) -> None:
        pass


class Shell(_Base):  # type: ignore[misc]
    """Magics work. Installing packages and choosing a plotting window do nothing."""

    @classmethod
    def start(cls) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"colors": "nocolor"}})
        shell: Shell = cls.instance(config=config, display_pub_class=_Publisher)
        shell.console, shell.outputs, shell.forgiving, shell.supplied = Console(), [], False, {}
        shell.history = shell.user_ns["In"]
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        for name in ("pip", "conda", "mamba", "uv", "matplotlib"):
            shell.register_magic_function(lambda line: None, magic_name=name)
        timeit = shell.find_line_magic("timeit")  # It would take seconds, and defines nothing.
        shell.register_magic_function(lambda *text: None if shell.forgiving else timeit(*text), "line_cell", "timeit")
        return shell

    console: Console
    outputs: list[dict[str, Any]]
    history: list[str]
    forgiving: bool
    supplied: dict[str, Any]  # What the lab's own cells imported from labkit, whose names a student may reuse.

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def system(self, cmd: str) -> None:
        if not _INSTALLER.search(cmd):
            command = self.var_expand(cmd, depth=1)
            done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            print(done.stdout.decode(errors="replace"), end="")

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """Magics such as %run report errors through this."""
        self._add_error((exc_tuple or sys.exc_info())[1], "")

    def run_statements(
        self,
        name: str,
        source: str,
        forgiving: bool,
        lost: Collection[int],
        hurry: bool,
        announce: Callable[[int], None],
    ) -> list[dict[str, Any]]:
        """Run a cell, announcing each statement's line, and give its outputs.

        A forgiving run goes on after an error; otherwise the cell ends there, as in a kernel. The statements on `lost`
        lines count as errors without being run. In a `hurry`, or after one of those, try-outs are left out. A forgiving
        run also returns to the folder in which it began, where programs are written and checked.
        """
        self.outputs, self.forgiving, folder = [], forgiving, _folder()
        self.console.reset()
        self.history.append(source)
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        with self.console.attached():
            nodes = list(self._parse(name, source, forgiving))
            for node in nodes:
                try:
                    if isinstance(node, Exception):
                        raise node
                    if node.lineno in lost:
                        hurry = True
                        if not forgiving:
                            break
                    elif not (hurry and _is_try_out(node)):
                        announce(node.lineno)
                        self._run(node, name, show=node is nodes[-1] and not source.rstrip().endswith(";"))
                except BaseException as error:
                    _raise_if_exhausted(error)
                    self._add_error(error, name)
                    if not forgiving:
                        break
            announce(0)
            if 0 not in lost:
                self.events.trigger("post_execute")  # Shows the figures that are still open.
        if forgiving:
            with suppress(OSError):
                os.chdir(folder)
        self.add_output(None)
        return self.outputs

    def add_output(self, output: dict[str, Any] | None) -> None:
        """Add an output, after whatever was printed before it."""
        printed = [("stdout", self.console.screen.take()), ("stderr", self.console.stderr.take())]
        new = [{"output_type": "stream", "name": name, "text": text[:_MAX_TEXT]} for name, text in printed if text]
        for item in [*new, output] if output else new:
            # Errors and results decide marks, so pictures and prints must not crowd them out.
            decides = item["output_type"] in ("error", "execute_result") or item.get("name") == "stderr"
            if len(self.outputs) < _MAX_OUTPUTS * (1 + decides):
                self.outputs.append(item)

    def _parse(self, name: str, source: str, forgiving: bool) -> Iterator[ast.stmt | Exception]:
        try:
            yield from self._tree(name, source).body
        except Exception as error:
            parts = statements(source) if forgiving else []
            if len(parts) < 2:
                yield error
                return
            line = 0
            for part in parts:
                try:
                    yield from ast.increment_lineno(self._tree(name, part), line).body
                except Exception as inner:
                    if isinstance(inner, SyntaxError):
                        inner.lineno = line + (inner.lineno or 1)
                    yield inner
                line += part.count("\n")

    def _tree(self, name: str, source: str) -> ast.Module:
        if program := _PROGRAM.fullmatch(source):  # What IPython makes of it, in a tenth of the time.
            body = program[2].removesuffix("\n") + "\n"
            return ast.parse(f"get_ipython().run_cell_magic('writefile', {program[1]!r}, {body!r})", name)
        try:
            return ast.parse(source, name)
        except SyntaxError:
            # IPython drops blank lines at the start, which would shift every line number.
            blank = source[: len(source) - len(source.lstrip())].count("\n")
            python: str = self.transform_cell(source)
            return ast.parse("\n" * blank + python, name)

    def _run(self, node: ast.stmt, name: str, show: bool) -> None:
        with self.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            if show and isinstance(node, ast.Expr):
                code = self.compile(ast.Expression(node.value), name, "eval")
            else:
                code = self.compile(ast.Module([node], []), name, "exec")
        is_supplied = not self.forgiving and isinstance(node, ast.Expr) and self.supplied
        value = eval(code, self.user_ns, dict(self.supplied) if is_supplied else None)
        if not self.forgiving and isinstance(node, ast.ImportFrom) and node.module == "labkit":
            self.supplied |= {a.name: self.user_ns[a.name] for a in node.names if a.name in self.user_ns}
        if code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            value = asyncio.run(value)
        if value is not None and self.display_formatter and (data := self.display_formatter.format(value)[0]):
            self.add_output({"output_type": "execute_result", "data": _passive(data), "metadata": {}})

    def _add_error(self, error: Any, name: str) -> None:
        line = error.lineno if isinstance(error, SyntaxError) else None
        trace = getattr(error, "__traceback__", None)
        while trace and not line:
            line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == name else None
            trace = trace.tb_next
        kind, _, message = exception_text(error).partition(": ")
        message = error.msg if isinstance(error, SyntaxError) else message
        self.add_output({"output_type": "error", "ename": kind, "evalue": message, "line": line or 0})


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


def _folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It has been removed.
        return os.curdir


def _raise_if_exhausted(error: BaseException) -> None:
    if isinstance(error, MemoryError):
        raise Exhausted("memory")
    if isinstance(error, Flood) or (isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.EFBIG)):
        raise Exhausted("flood")


def _passive(data: dict[str, Any]) -> dict[str, str]:
    """The forms of an output that `safe_outputs` can show."""
    kept = {"text/plain": str(data.get("text/plain", ""))[:_MAX_TEXT]}
    for kind in ("image/png", "image/jpeg", "image/gif", "image/svg+xml", "text/html", "text/markdown"):
        form = data.get(kind)
        if isinstance(form, (bytes, str)) and len(form) < _MAX_PICTURE:
            kept[kind] = form if isinstance(form, str) else base64.b64encode(form).decode()
    return kept
