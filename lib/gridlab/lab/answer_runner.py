"""Run the instructor's own code in this process, in a copy of the lab's folder: a model answer, or a known one."""

import ast
import contextlib
import functools
import gc
import io
import linecache
import shutil
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from multiprocessing.util import Finalize
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from gridlab.disk import write_files
from gridlab.lab.known_answers import cells_of
from gridlab.lab.model import Cell, Notebook
from labkit.runner.messages import Runner
from labkit.runner.perform import run_here
from labkit.runner.timeout import TimeIsUp, time_limit
from labkit.source import bindings, parse, written_file, written_files

FILE_PREFIX = "<known answer"  # Of the file names that its code has.
_STATEMENT_SECONDS = 10
PATIENCE = 50  # CPU time decides, however busy the machine. The clock only ends an answer that sleeps for good.


class LabFolder:
    """It lasts as long as this object. Labs' modules share names, so they are importable only while it is entered."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="gridlab-")).resolve()
        # Unlike weakref's, this also runs when a worker ends, and never in a fork.
        Finalize(self, shutil.rmtree, (self.path, True), exitpriority=0)
        write_files(self.path, files)
        self._names = {name.partition("/")[0].removesuffix(".py") for name in files if name.endswith(".py")}
        self._modules: dict[str, ModuleType] = {}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        before = set(sys.modules) if self._names else set()
        sys.modules.update({name: module for name, module in self._modules.items() if name not in before})
        sys.path.insert(0, str(self.path))
        sys.path_importer_cache.pop(str(self.path), None)  # Programs may have been written there since.
        try:
            with contextlib.chdir(self.path):
                yield
        finally:
            sys.path.remove(str(self.path))
            for name in sys.modules.keys() - before if self._names else ():
                if name.partition(".")[0] in self._names:
                    self._modules[name] = sys.modules.pop(name)


class AnswerRunner:
    """The model's cells up to a test, among the lab's files, with room for another answer."""

    def __init__(self, notebook: Notebook, test: Cell, files: Mapping[str, bytes]) -> None:
        self._answer = notebook.answer_to(test)
        self._cells = list(_needed(notebook.cells[: notebook.cells.index(test)]))
        self.folder = LabFolder(files)
        self.slowest_statement = 0.0  # Of the answer, in seconds of CPU time.

    @contextlib.contextmanager
    def runner(self, answer: str, seconds: float) -> Iterator[Runner]:
        """Runs requests on this answer, and gives each that many seconds of CPU time."""
        with self.namespace(answer) as namespace:
            yield lambda requests: run_here(requests, namespace, seconds, patience=PATIENCE)

    @contextlib.contextmanager
    def namespace(self, answer: str) -> Iterator[dict[str, Any]]:
        """What the cells define with this answer among them."""
        sources = self.sources(answer)
        programs = self.write_programs(answer)
        namespace: dict[str, Any] = {"__name__": "__main__", "In": ["", *sources]}
        gc.freeze()  # Collecting this process's own garbage can take longer than an answer is given.
        try:
            with self.folder.entered():
                self.run_cells(sources, namespace, cells_of(answer))
                yield namespace
        finally:
            gc.unfreeze()
            for name in programs:
                (self.folder.path / name).unlink(missing_ok=True)

    def sources(self, answer: str) -> list[str]:
        return [text for cell in self._cells for text in (cells_of(answer) if cell is self._answer else [cell.model])]

    def write_programs(self, answer: str) -> Collection[str]:
        """Gives their names."""
        programs = {name: text.encode() for name, text in written_files(self.sources(answer)).items()}
        write_files(self.folder.path, programs)
        return programs

    def run_cells(self, sources: list[str], namespace: dict[str, Any], timed: Collection[str] = ()) -> None:
        quiet = contextlib.redirect_stdout(io.StringIO())
        with contextlib.suppress(TimeIsUp), quiet, time_limit(_STATEMENT_SECONDS, patience=PATIENCE) as restart:
            for is_timed, statement in [(text in timed, code) for text in sources for code in _compiled(text)]:
                restart()
                start = time.process_time()
                # As in the sandbox, a statement that fails leaves the others to run.
                with contextlib.suppress(Exception, SystemExit):
                    try:
                        exec(statement, namespace)
                    finally:
                        if is_timed:
                            self.slowest_statement = max(self.slowest_statement, time.process_time() - start)


def _needed(cells: tuple[Cell, ...]) -> Iterator[Cell]:
    """The code that an answer may build on. A cell that only shows another answer to its marker is none of that."""
    for_marker = False
    for cell in cells:
        if cell.is_answer or cell.is_graded:
            for_marker = cell.is_answer and cell.is_graded and cell.kind == "code"
        only_shows = cell.is_demonstration or (for_marker and not bindings(cell.model))
        if cell.kind == "code" and not cell.is_test and (cell.is_answer or not only_shows):
            yield cell


@functools.cache
def _compiled(source: str) -> list[CodeType]:
    if written_file(source):
        return []
    modules = [ast.Module([statement], []) for statement in parse(source).body]
    name = f"{FILE_PREFIX} {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    try:
        return [compile(module, name, "exec", dont_inherit=True) for module in modules]
    except SyntaxError:
        return []
