"""A notebook as students get it: with a notice at the top, and without what the author's editor saved in it."""

import copy
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import unquote

import nbformat

from gridlab.lab.model import Cell, Notebook
from gridlab.lab.packages import FILE
from labkit.source import bindings, definitions, imported, raises_as_stub, run_names, words

# Editors and extensions save all sorts of things here, such as the state of widgets with their output.
_NOTEBOOK_METADATA = {"kernelspec", "language_info", "title", "authors", "rise", "livereveal", "toc", "accelerator"}
_CELL_METADATA = {
    *("nbgrader", "tags", "editable", "deletable", "id", "name", "format", "raw_mimetype"),
    *("slideshow", "jupyter", "collapsed", "scrolled", "cellView"),
}
_FILE_NAME = re.compile(r"""["']([\w./-]+\.[a-z]\w*)["']""")
_GOES_ON = "raises-exception"  # With this tag, an error in the cell does not stop Run All.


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
