"""The notice at the top of a released notebook: when the lab is due, and what it needs.

It is no cell of the lab, so a new date changes no mark, and a submission may have any version of it or none.
"""

import copy
from datetime import datetime
from typing import Any

import nbformat

from gridlab.lab.packages import FILE

CELL_ID = "gridlab-notice"


def with_notice(notebook: Any, due: datetime | None, packages: tuple[str, ...]) -> Any:
    lines = []
    if due:
        lines.append(f"**Due** on {due:%A} {due.day} {due:%B %Y} at {due:%H:%M} ({due.tzinfo} time).")
    if packages:
        names = ", ".join(f"`{package}`" for package in packages)
        lines.append(f"**This lab needs** {names}. If an import fails, run `%pip install -r {FILE}` in a new cell.")
    is_supplied = not any("nbgrader" in cell.metadata for cell in notebook.cells)  # Such as one that others %run.
    if not lines or is_supplied:
        return notebook
    cell = nbformat.v4.new_markdown_cell("\n\n".join(lines), id=CELL_ID, metadata={"editable": False})
    if notebook.nbformat_minor < 5:  # Cells have had ids since then.
        del cell["id"]
    noticed = copy.deepcopy(notebook)
    noticed.cells.insert(0, cell)
    return noticed
