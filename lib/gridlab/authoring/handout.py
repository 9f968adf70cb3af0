"""What goes to students: their notebooks, and those files that have a reason to go. The others stay."""

import ast
import copy
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat

from gridlab.disk import list_files
from gridlab.errors import GridlabError
from gridlab.lab.mentions import LEFTOVERS, matches, named_in, text_in, with_folders
from gridlab.lab.model import Cell, Lab, Notebook, with_tasks
from gridlab.lab.packages import FILE
from gridlab.lab.source import Source
from labkit.source import (
    bindings,
    called,
    definitions,
    imported,
    parse,
    raises_as_stub,
    run_names,
    text_of,
    words,
    written_file,
)

_WRITER = re.compile(r"to_(?!datetime|numeric|timedelta)\w+|save\w*|imsave|imwrite")

# Editors and extensions save all sorts of things here, such as the state of widgets with their output.
_NOTEBOOK_METADATA = {"kernelspec", "language_info", "title", "authors", "rise", "livereveal", "toc", "accelerator"}
_CELL_METADATA = {
    *("nbgrader", "tags", "editable", "deletable", "id", "name", "format", "raw_mimetype"),
    *("slideshow", "jupyter", "collapsed", "scrolled", "cellView"),
}
_FILE_NAME = re.compile(r"""["']([\w./-]+\.[a-z]\w*)["']""")
_GOES_ON = "raises-exception"  # With this tag, an error in the cell does not stop Run All.


class Stays(Enum):
    UNNAMED = "nothing that students get names it"
    HIDDEN = "it is hidden"
    EXCLUDED = "CourseDirectory.include or ignore leaves it out"
    SOURCE = "it is the lab's source"
    ANSWERS = "it holds answers, so no submission runs beside it either"
    WRITTEN = "a cell of the lab writes it"
    LEFTOVER = "it belongs to an editor or a tool"
    LINK = "it is a link, which goes only by its own name"
    NESTED = "only notebooks at the top of the folder go"


@dataclass(frozen=True)
class Handout:
    """By path in the lab's folder: the notebooks and other files that go, and why each of the rest stays."""

    notebooks: dict[str, Any]
    files: dict[str, bytes]
    stays: dict[str, Stays]


def handout_of(source: Source) -> Handout:
    lab, course = source.lab, source.course
    folder, settings = course.folder("source", lab.name), course.settings.lab(lab.name)
    notebooks = {
        f"{notebook.name}.ipynb": student_notebook(notebook, source.released[notebook.name], settings.due, lab.packages)
        for notebook in source.notebooks
    }
    ignore = [pattern for pattern in course.layout.ignore if pattern != "hidden"]
    present = {*notebooks, *(name for name, path in list_files(folder, ignore) if path.is_file())}
    barred = {name: why for name in present if (why := _why_never(source, folder, name))}
    unless_listed = dict.fromkeys(present.intersection(_written_by_answers(lab)), Stays.WRITTEN)
    unless_listed |= {name: Stays.LEFTOVER for name in present if matches(name, LEFTOVERS)}
    unless_named = {name: Stays.LINK for name in present if (folder / name).is_symlink()}
    stays = dict.fromkeys(sorted(present), Stays.UNNAMED) | unless_named | unless_listed | barred

    paths = with_folders(present - barred.keys())

    def inside(named: set[str]) -> set[str]:
        return {name for name, why in stays.items() if why is Stays.UNNAMED and with_folders([name]) & named}

    listed = _listed(lab, settings.hand_out, with_folders(present))
    own = with_tasks(lab.notebooks) or [n for n in lab.notebooks if n.name == lab.name or len(lab.notebooks) == 1]
    going = {f"{notebook.name}.ipynb" for notebook in own} | (listed & present) | inside(listed)
    while going := (going & stays.keys()) - barred.keys():
        texts = defaultdict(list)
        for name in going:
            del stays[name]
            text = _text_of(notebooks[name]) if name in notebooks else text_in(lab.files[name])
            texts[posixpath.dirname(name)].append(text.replace(f"../{lab.name}/", ""))
        named = {path for home, own in texts.items() if any(own) for path in named_in("\n".join(own), home, paths)}
        going = (named | inside(named)) - unless_listed.keys()
    return Handout(
        {name: notebook for name, notebook in notebooks.items() if name not in stays},
        {name: content for name, content in lab.files.items() if name in present and name not in stays},
        stays,
    )


def _why_never(source: Source, folder: Path, name: str) -> Stays | None:
    layout, target = source.course.layout, (folder / name).resolve()
    if matches(name.lower(), ["hidden"]) or matches(_from(folder.resolve(), target).lower(), ["hidden"]):
        return Stays.HIDDEN
    if matches(name, layout.ignore) or (layout.include and not matches(posixpath.basename(name), layout.include)):
        return Stays.EXCLUDED
    if name.endswith(".ipynb"):
        return Stays.NESTED if "/" in name else None
    if any(path.name == name for paths in source.paths.values() for path in paths):
        return Stays.SOURCE
    if name in source.lab.hidden:
        return Stays.ANSWERS
    return None if name in source.lab.files else Stays.WRITTEN


def _from(folder: Path, target: Path) -> str:
    """The way from the folder to where a link leads."""
    return Path(os.path.relpath(target, folder) if target.anchor == folder.anchor else target).as_posix()


def _listed(lab: Lab, patterns: Sequence[str], paths: set[str]) -> set[str]:
    """What the setting lists. A wildcard passes over leftovers, as it does over dot files in a shell."""
    listed = set()
    for written in patterns:
        pattern = posixpath.normpath(written.replace("\\", "/"))
        fits = {path for path in paths if fnmatch(path, pattern) and not matches(path, LEFTOVERS)}
        if not (found := fits | ({pattern} & paths)):
            raise GridlabError(
                f'labs.{lab.name}.hand_out in gridlab.toml has "{written}", which fits no file in the lab\'s folder. '
                "Correct it, or take it out."
            )
        listed |= found
    return listed


def _written_by_answers(lab: Lab) -> Iterator[str]:
    """Files that a model answer writes before any cell reads them. Running the source leaves them behind."""
    for notebook in lab.notebooks:
        seen = set()
        for cell in (cell for cell in notebook.cells if cell.kind == "code" and not written_file(cell.model)):
            calls = [node for node in ast.walk(parse(cell.model)) if isinstance(node, ast.Call) and node.args]
            for call in sorted(calls, key=lambda call: call.lineno):
                name = posixpath.normpath(text_of(call.args[0]))
                if cell.is_answer and name not in seen and _writes(call):
                    yield name
                seen.add(name)


def _writes(call: ast.Call) -> bool:
    if called(call) != "open":
        return bool(_WRITER.fullmatch(called(call)))
    modes = [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    return any(text_of(mode).startswith(("w", "x")) for mode in modes)


def _text_of(notebook: Any) -> str:
    return "\n".join(cell.source for cell in notebook.cells)


def student_notebook(notebook: Notebook, released: Any, due: datetime | None, packages: tuple[str, ...]) -> Any:
    """`released` is what nbgrader's own release steps made of the notebook."""
    document = copy.deepcopy(released)
    document.metadata = _only(document.metadata, _NOTEBOOK_METADATA)
    halting = set(_halting(notebook)) if notebook.uses_labkit or notebook.is_inferred else set()
    for cell, saved in zip(notebook.cells, document.cells, strict=True):
        saved.metadata = _only(saved.metadata, _CELL_METADATA)
        if cell.kind == "code" and cell.model != cell.source:  # A course may keep the other cells' outputs.
            saved.outputs, saved.execution_count = [], None
        if cell in halting and _GOES_ON not in (tags := saved.metadata.get("tags", [])):
            saved.metadata["tags"] = [*tags, _GOES_ON]
        pasted = saved.pop("attachments", {})
        if shown := {name for name in pasted if _shows(cell.source, name)}:
            saved.attachments = _only(pasted, shown)
    is_supplied = not any("nbgrader" in cell.metadata for cell in notebook.cells)  # Such as one that others %run.
    if (notice := _notice(due, packages)) and not is_supplied:
        # It is no cell of the lab, so a new date changes no mark, and a submission may have any version of it.
        document.cells.insert(0, nbformat.v4.new_markdown_cell(notice, id="gridlab-notice"))
        document.cells[0].metadata.editable = False
        if document.nbformat_minor < 5:  # Earlier formats allow no id.
            del document.cells[0]["id"]
    return document


def _halting(notebook: Notebook) -> Iterator[Cell]:
    """The cells that may raise only because an answer is not written yet."""
    unwritten: set[str] = set()
    for cell in (cell for cell in notebook.cells if cell.kind == "code" and not cell.checked_name):
        needs = run_names(cell.source) | (set() if cell.is_answer else {*_FILE_NAME.findall(cell.source)})
        halts = bool(needs & unwritten) or raises_as_stub(cell.source)
        if cell.is_answer and cell.model != cell.source:
            unwritten |= {*_FILE_NAME.findall(cell.model)}  # It may write them.
            unwritten |= {name for name, text in bindings(cell.model).items() if halts or not imported(text)}
        if halts:
            unwritten |= bindings(cell.source).keys()
        else:
            unwritten |= {name for name in definitions(cell.source) if words(bindings(cell.source)[name]) & unwritten}
        if halts or (cell.is_test and cell.source.strip()):
            yield cell


def _only(table: Any, keys: set[str]) -> Any:
    return nbformat.NotebookNode({key: value for key, value in table.items() if key in keys})


def _shows(markdown: str, attachment: str) -> bool:
    return bool(re.search(rf"attachment:{re.escape(unquote(attachment))}(?![\w.-])", unquote(markdown)))


def _notice(due: datetime | None, packages: tuple[str, ...]) -> str:
    lines = []
    if due:
        lines.append(f"**Due** on {due:%A} {due.day} {due:%B %Y} at {due:%H:%M} ({due.tzinfo} time).")
    if packages:
        names = ", ".join(f"`{package}`" for package in packages)
        lines.append(f"**This lab needs** {names}. If an import fails, run `%pip install -r {FILE}` in a new cell.")
    return "\n\n".join(lines)
