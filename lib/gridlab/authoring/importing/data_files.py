"""Find the files beside a notebook that it names or that its settings list, and those that are not to be had."""

import ast
import os
import posixpath
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from gridlab.authoring.importing.draft import Note
from gridlab.disk import list_files
from gridlab.lab.mentions import LEFTOVERS, named_in, text_in, with_folders
from labkit.source import called, parse, text_of, written_file

_READER = re.compile(r"open|read(_\w+)?|load(txt|mat)?|genfromtxt|imread|Path")
_PICTURE = re.compile(r"""!\[[^\]]*\]\(([^\s)]+)|<img[^>]*\bsrc=["']([^"']+)""")
_URL = re.compile(r"\w\w+:")


def data_files(
    notebook: Any, home: Path, listed: Mapping[str, int], barred: Collection[Path]
) -> tuple[dict[str, Path], list[Note]]:
    """By name in the lab. `listed` has the number of the cell that lists each. Nothing comes from `barred`."""
    texts = [cell.source for cell in notebook.cells if cell.cell_type != "raw"]
    wanted = {posixpath.normpath(name.replace("\\", "/")): number for name, number in listed.items()}
    is_run = "\n".join(line for text in texts for line in text.split("\n") if "%run" in line)
    files: dict[str, Path] = {}
    unread = {"": "\n".join(texts)}
    while unread:  # A module may name further files.
        folder, text = unread.popitem()
        near = dict(_files_near(home, "\n".join([text, folder, *wanted]), barred))
        named = named_in(text, folder, with_folders(near)) | wanted.keys()
        for name in near.keys() - files.keys():
            # Another notebook would become a part of the lab, so a mere link does not bring it along.
            if with_folders([name]) & named and (not name.endswith(".ipynb") or name in is_run or name in wanted):
                files[name] = near[name]
                if name.endswith(".py"):
                    own = posixpath.dirname(name)
                    unread[own] = f"{unread.get(own, '')}\n{text_in(near[name].read_bytes())}"
    lacking = _files_read(notebook) | wanted
    notes = [Note(number, _why_not(name, home)) for name, number in lacking.items() if name not in with_folders(files)]
    return files, notes


def _files_near(home: Path, text: str, barred: Collection[Path]) -> Iterator[tuple[str, Path]]:
    """The notebook may lie among very many files, so a folder is entered only if its name is in the text."""
    text = unicodedata.normalize("NFC", f"{text} {unquote(text)}").replace("\\_", "_")
    for entry in sorted(home.iterdir()):
        if unicodedata.normalize("NFC", entry.stem) in text and not entry.name.startswith("."):
            inside = [(f"{entry.name}/{name}", path) for name, path in list_files(entry, [*LEFTOVERS])]
            for name, path in inside if entry.is_dir() else [(entry.name, entry)]:
                real = path.resolve()
                if real.is_file() and real.is_relative_to(home) and not any(map(real.is_relative_to, barred)):
                    yield name, path


def _files_read(notebook: Any) -> dict[str, int]:
    """The files that cells plainly read or show, and that no cell has written by then."""
    found: dict[str, int] = {}
    written: set[str] = set()
    for number, cell in enumerate(notebook.cells, 1):
        names = ["".join(groups) for groups in _PICTURE.findall(cell.source)] if cell.cell_type == "markdown" else []
        written.add(written_file(cell.source))
        nodes = ast.walk(parse(cell.source)) if cell.cell_type == "code" else ()
        for call in sorted((n for n in nodes if isinstance(n, ast.Call) and n.args), key=lambda call: call.lineno):
            modes = [text_of(mode) for mode in [*call.args[1:2], *(k.value for k in call.keywords if k.arg == "mode")]]
            is_read = _READER.fullmatch(called(call)) and not any(mode[:1] in ("w", "a", "x") for mode in modes)
            (names.append if is_read else written.add)(text_of(call.args[0]))
        for name in names:
            if re.search(r"\.\w+$", name) and name not in written and not _URL.match(name):
                found.setdefault(posixpath.normpath(unquote(name).replace("\\", "/")), number)
    return found


def _why_not(name: str, home: Path) -> str:
    if PureWindowsPath(name).anchor or not Path(os.path.realpath(home / name)).is_relative_to(home):
        return f"{name} lies outside the notebook's folder, and was not copied. Put it into the lab, and name it so."
    return f"{name} was not {'copied' if (home / name).exists() else 'found'}. If the lab needs it, put it there."
