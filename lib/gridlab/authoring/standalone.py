"""A lab as one notebook, for Colab and VS Code. Its first cell unpacks the files that would lie beside it."""

import base64
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gridlab.disk import write_if_changed
from gridlab.render.zips import zipped
from labkit.source import STANDALONE_ID, STANDALONE_MARK, check_cell

# Colab folds a cell under its @title, and JupyterLab and VS Code show the first line of a folded cell.
_CELL = f"""# @title Run this cell first: it sets up the lab {{ display-mode: "form" }}
{STANDALONE_MARK}: this cell unpacks the lab's checks and data. It is not marked.
def _unpack(packed):
    import base64, importlib, io, os, pathlib, sys, tempfile, zipfile

    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed)))
    if not os.access(".", os.W_OK):
        os.chdir(tempfile.mkdtemp())
        print("This folder is read-only, so the lab's files are in", os.getcwd())
    paths = {{name: pathlib.Path(name) for name in archive.namelist()}}
    taken = [name for name, path in paths.items() if path.exists() or path.is_symlink()]
    other = [name for name in taken if not paths[name].is_file() or paths[name].read_bytes() != archive.read(name)]
    ours = [name for name in paths if name.startswith(("labkit/", "visible/"))]
    home = os.getcwd()
    if set(ours) & set(other):  # Another lab's checks are here, and the two must not be mixed.
        home = tempfile.mkdtemp()
        archive.extractall(home, ours)
        taken += ours
    archive.extractall(".", [name for name in paths if name not in taken])
    sys.path.insert(0, home)
    importlib.invalidate_caches()
    for name in other:
        if name not in ours:
            print(f"Your own {{name}} was kept. To get the lab's, rename yours and run this cell again.")
    print("The lab is ready.")


_unpack("PACKED")
del _unpack"""
_FOLDED = {"cellView": "form", "jupyter": {"source_hidden": True}, "editable": False, "deletable": False}


def write_standalone(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Write a standalone form of each notebook among a release folder's files, beside that folder."""
    notebooks = [name for name in files if name.endswith(".ipynb") and "/" not in name]
    others = {name: content for name, content in files.items() if name not in notebooks}
    paths = []
    for name in notebooks:
        stem = folder.name if len(notebooks) == 1 else f"{folder.name}_{Path(name).stem}"
        paths.append(folder.with_name(f"{stem}_standalone.ipynb"))
        write_if_changed(paths[-1], standalone(files[name], others))
    return paths


def standalone(released: bytes, files: Mapping[str, bytes]) -> bytes:
    """A released notebook that brings these files with it."""
    if not files:
        return released
    notebook = json.loads(released)
    _name_tasks(notebook["cells"])
    source = _CELL.replace("PACKED", base64.b64encode(zipped(files)).decode()).splitlines(keepends=True)
    cell = {"cell_type": "code", "execution_count": None, "metadata": _FOLDED, "outputs": [], "source": source}
    if notebook["nbformat_minor"] >= 5:  # Earlier formats allow no id.
        cell["id"] = STANDALONE_ID
    notebook["cells"].insert(0, cell)
    return f"{json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()


def _name_tasks(cells: list[Any]) -> None:
    """In Colab no saved notebook tells `progress()` of the tasks whose checks have not run, so it is given them."""
    code = {k: "".join(cell["source"]) for k, cell in enumerate(cells) if cell["cell_type"] == "code"}
    titles = ", ".join(json.dumps(check.title, ensure_ascii=False) for check in map(check_cell, code.values()) if check)
    for k, source in code.items():
        if "nbgrader" not in cells[k]["metadata"]:
            named = re.sub(r"^((?:labkit\.)?progress)\(\)", lambda call: f"{call[1]}({titles})", source, flags=re.M)
            cells[k]["source"] = named.splitlines(keepends=True)
