"""Run a student's script in a folder of its own, on given files and variables."""

import ast
import builtins
import functools
import linecache
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from types import CodeType
from typing import Any

from labkit.runner.faults import Unusable
from labkit.runner.messages import Fault, FaultKind, Given
from labkit.source import StubState, program_state

AS_A_SCRIPT = {"__name__": "__main__", "__builtins__": builtins, "exit": sys.exit, "quit": sys.exit}
_WRITING = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)

# Programs as a notebook's cells hold them. That is what is marked, whatever the files say.
in_cells: dict[str, str] = {}


class Program:
    """A script, read once and run on many inputs."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.globals: dict[str, Any] = {}
        self._has_files = False
        self.source = in_cells[name] if name in in_cells else _read(name)
        linecache.cache[name] = (len(self.source), None, self.source.splitlines(keepends=True), name)

    @functools.cached_property
    def is_stub(self) -> bool:
        return program_state(self.source) is StubState.UNWRITTEN

    @contextmanager
    def in_own_folder(self) -> Iterator[None]:
        """Keep the student's own data files out of harm's way."""
        home, argv = os.getcwd(), sys.argv
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as self._folder:
            sys.path.insert(0, home)
            try:
                yield
            finally:
                os.chdir(home)
                sys.argv = argv
                with suppress(ValueError):
                    sys.path.remove(home)

    def run(self, given: Given) -> None:
        code = _compiled(self.name, self.source, tuple(given.variables))
        os.chdir(self._folder)
        if given.files or self._has_files:
            _leave_only(given.files)
        self._has_files = bool(given.files)
        sys.argv = [self.name]
        self.globals = {**AS_A_SCRIPT, "__file__": self._folder + os.sep + self.name}
        self.globals["_labkit_given"] = lambda name: pickle.loads(pickle.dumps(given.variables[name]))
        known = len(linecache.cache)
        try:
            exec(code, self.globals)
        except SystemExit:
            pass
        finally:
            _forget_files(known)


def _leave_only(files: Mapping[str, str]) -> None:
    for name in os.listdir():
        if name not in files:
            with suppress(OSError):
                os.remove(name)
    for name, text in files.items():
        # Emptying a file before writing it makes some file systems wait for the disk.
        file = os.open(name, _WRITING, 0o600)
        os.ftruncate(file, os.write(file, text.encode()))
        os.close(file)


def _read(name: str) -> str:
    try:
        with open(name, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        advice = f"Run the cell that starts with %%writefile {name}, and keep that line as its first."
        raise Unusable(Fault(FaultKind.MISSING, f"There is no file called {name}. {advice}")) from None


@functools.lru_cache(8)
def _compiled(name: str, source: str, variables: tuple[str, ...]) -> CodeType:
    tree = ast.parse(source, name)
    match tree.body:
        case [_, *_, ast.Expr(ast.Call(ast.Name("input"), [] | [ast.Constant()]))]:  # As in "Press Enter to finish".
            tree.body.pop()
    for variable in variables:
        _replace_first_assignment(tree, variable)
    return compile(tree, name, "exec", dont_inherit=True)


def _forget_files(known: int) -> None:
    """A real script starts afresh, whereas here these two libraries would remember the last run's files."""
    if fileinput := sys.modules.get("fileinput"):
        fileinput.close()
    while len(linecache.cache) > known:
        linecache.cache.popitem()


def _replace_first_assignment(tree: ast.Module, name: str) -> None:
    for node in _assignments(tree):
        given = ast.Call(ast.Name("_labkit_given", ast.Load()), [ast.Constant(name)], [])
        ast.fix_missing_locations(ast.copy_location(given, node))
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name) and target.id == name and node.value:
                # A wrapper stays, as in numpy.array([...]).
                if isinstance(node.value, ast.Call) and node.value.args and isinstance(node.value.args[0], ast.List):
                    node.value.args[0] = given
                else:
                    node.value = given
                return
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                for index, part in enumerate(target.elts[: len(node.value.elts)]):
                    if isinstance(part, ast.Name) and part.id == name:
                        node.value.elts[index] = given
                        return
    sentence = f"The program never assigns to a variable called {name}. Keep the line {name} = [...]."
    raise Unusable(Fault(FaultKind.MISSING, sentence))


def _assignments(tree: ast.Module) -> list[ast.Assign | ast.AnnAssign | ast.NamedExpr]:
    """In reading order, except that a helper's own variable comes last if it is worked out from other variables."""
    local = {id(node) for outer in tree.body if isinstance(outer, ast.FunctionDef) for node in ast.walk(outer)}

    def order(node: ast.Assign | ast.AnnAssign | ast.NamedExpr) -> tuple[bool, int, int]:
        is_derived = id(node) in local and not _is_written_out(node.value)
        return is_derived, node.lineno, node.col_offset

    return sorted((n for n in ast.walk(tree) if isinstance(n, (ast.Assign, ast.AnnAssign, ast.NamedExpr))), key=order)


def _is_written_out(value: ast.expr | None) -> bool:
    parts = list(ast.walk(value)) if value else []
    called = {id(part.func) for part in parts if isinstance(part, ast.Call)}
    uses_variable = any(isinstance(part, ast.Name) and id(part) not in called for part in parts)
    return not uses_variable and any(isinstance(part, ast.Constant) for part in parts)
