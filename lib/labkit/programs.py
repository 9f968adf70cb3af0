"""Run a student's script in a folder of its own, on given files and variables."""

import ast
import builtins
import linecache
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import CodeType
from typing import Any

from labkit.faults import Unusable
from labkit.messages import Given

STUB_COMMENT = "# YOUR CODE HERE"
_AS_A_SCRIPT = {"__name__": "__main__", "__builtins__": builtins, "exit": sys.exit, "quit": sys.exit}


class Program:
    """A script, read once and run on many inputs."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.globals: dict[str, Any] = {}
        self._compiled: dict[tuple[str, ...], CodeType] = {}
        try:
            with open(name, encoding="utf-8-sig", errors="replace") as file:
                self.source = file.read()
        except OSError:
            advice = f"Run the cell that starts with %%writefile {name}, and keep that line as its first."
            raise Unusable("missing", f"There is no file called {name}. {advice}") from None
        linecache.cache[name] = (len(self.source), None, self.source.splitlines(keepends=True), name)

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
        variables = tuple(given.variables)
        if variables not in self._compiled:
            self._compiled[variables] = self._compile(variables)
        os.chdir(self._folder)
        for name in os.listdir():
            if name not in given.files:
                with suppress(OSError):
                    os.remove(name)
        for name, text in given.files.items():
            # Emptying a file before writing it makes some file systems wait for the disk.
            file = os.open(name, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
            os.ftruncate(file, os.write(file, text.encode()))
            os.close(file)
        sys.argv = [self.name]
        self.globals = {**_AS_A_SCRIPT, "__file__": self._folder + os.sep + self.name}
        self.globals["_labkit_given"] = lambda name: pickle.loads(pickle.dumps(given.variables[name]))
        with suppress(SystemExit):
            exec(self._compiled[variables], self.globals)

    def _compile(self, variables: tuple[str, ...]) -> CodeType:
        tree = ast.parse(self.source, self.name)
        for name in variables:
            _replace_first_assignment(tree, name)
        return compile(tree, self.name, "exec", dont_inherit=True)


def _replace_first_assignment(tree: ast.Module, name: str) -> None:
    kinds = (ast.Assign, ast.AnnAssign, ast.NamedExpr)
    for node in sorted((n for n in ast.walk(tree) if isinstance(n, kinds)), key=lambda n: (n.lineno, n.col_offset)):
        given = ast.Call(ast.Name("_labkit_given", ast.Load()), [ast.Constant(name)], [])
        ast.fix_missing_locations(ast.copy_location(given, node))
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name) and target.id == name and node.value:
                node.value = given
                return
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                for index, part in enumerate(target.elts[: len(node.value.elts)]):
                    if isinstance(part, ast.Name) and part.id == name:
                        node.value.elts[index] = given
                        return
    raise Unusable("missing", f"The program never assigns to a variable called {name}. Keep the line {name} = [...].")
