"""Compile what the browser's kernel imports as it starts, which would otherwise be most of a student's wait."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZipFile

from gridlab.disk import list_files, write_files
from gridlab.errors import GridlabError
from gridlab.render.zips import add_file


def compiled(files: Mapping[str, bytes]) -> tuple[bytes, dict[str, bytes]]:
    """The standard library's zip with its bytecode added, and the bytecode for site-packages.

    Bytecode fits one version of Python, so Pyodide itself makes it. `files` are Pyodide, the wheels and compile.mjs.
    """
    remedy = "Install a current Node.js, then try again."
    if not (node := shutil.which("node")):
        raise GridlabError(f"Building a site needs node, which is not on PATH. {remedy}")
    with tempfile.TemporaryDirectory(prefix="gridlab-") as scratch:
        write_files(folder := Path(scratch), files)
        done = subprocess.run([node, "compile.mjs"], cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise GridlabError(f"node could not run the browser's Python. {remedy} It said:\n{done.stderr[-600:]}")
        with ZipFile(library := folder / "python_stdlib.zip", "a") as archive:
            for name, path in sorted(list_files(folder / "stdlib", [])):
                add_file(archive, name, path.read_bytes())
        return library.read_bytes(), {name: path.read_bytes() for name, path in list_files(folder / "packages", [])}
