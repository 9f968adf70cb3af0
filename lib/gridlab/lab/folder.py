"""A copy of a lab's folder, in which the instructor's own code runs in this process."""

import contextlib
import importlib
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from multiprocessing.util import Finalize
from pathlib import Path
from types import ModuleType

from gridlab.disk import write_files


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
        before = set(sys.modules)
        sys.modules.update({name: module for name, module in self._modules.items() if name not in before})
        sys.path.insert(0, str(self.path))
        importlib.invalidate_caches()
        try:
            with contextlib.chdir(self.path):
                yield
        finally:
            sys.path.remove(str(self.path))
            for name in sys.modules.keys() - before:
                if name.partition(".")[0] in self._names:
                    self._modules[name] = sys.modules.pop(name)
