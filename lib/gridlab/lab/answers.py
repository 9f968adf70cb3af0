"""Make a submission from a lab and some answers, for the release's own test, the audit and the demo."""

import re
from collections.abc import Mapping

from gridlab.lab.known_answers import cells_of
from gridlab.lab.model import Cell, Lab
from gridlab.render.notebooks import CellData, new_cell, notebook_bytes

_SOLUTION_MARK = re.compile(r"^[ \t]*#+ *(?:BEGIN|END) SOLUTION *\n?", re.MULTILINE)


def submission(lab: Lab, answers: Mapping[Cell, str]) -> dict[str, bytes]:
    """The released notebooks with these answers written in, and the files that students edit and send back.

    A line `# %%` in an answer starts a further cell.
    """
    files = {name: content for name, content in lab.files.items() if name in lab.editable}
    for notebook in lab.notebooks:
        cells: list[CellData] = []
        for cell in notebook.cells:
            first, *further = cells_of(answers[cell]) or [""] if cell in answers else [cell.source]
            for number, source in enumerate([first, *further]):
                name = f"{cell.id or len(cells)}" + (f"-{number}" if number else "")
                cells.append(new_cell(cell.kind, source, name, {} if number else cell.metadata))
        files[f"{notebook.name}.ipynb"] = notebook_bytes(cells, notebook.metadata)
    return files


def model_answers(lab: Lab) -> dict[Cell, str]:
    answers = [cell for notebook in lab.notebooks for cell in notebook.cells if cell.is_answer]
    return {cell: _SOLUTION_MARK.sub("", cell.model) for cell in answers}
