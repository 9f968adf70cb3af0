"""Make a submission from a lab and some answers, for the release's own test, the audit and the demo."""

import json
import re
from collections.abc import Mapping

from gridlab.lab.catalogue import cells_of
from gridlab.lab.model import Cell, Lab

_SOLUTION_MARK = re.compile(r"^[ \t]*#+ *(?:BEGIN|END) SOLUTION *\n?", re.MULTILINE)


def submission(lab: Lab, answers: Mapping[Cell, str]) -> dict[str, bytes]:
    """The released notebooks with these answers written in. A line `# %%` in an answer starts a further cell."""
    files = {}
    for notebook in lab.notebooks:
        cells: list[dict[str, object]] = []
        for cell in notebook.cells:
            first, *further = cells_of(answers[cell]) or [""] if cell in answers else [cell.source]
            extra: dict[str, object] = {"outputs": [], "execution_count": None} if cell.kind == "code" else {}
            for number, source in enumerate([first, *further]):
                name = f"{cell.id or len(cells)}" + (f"-{number}" if number else "")
                metadata = {} if number else cell.metadata
                cells.append({"cell_type": cell.kind, "id": name, "metadata": metadata, "source": source, **extra})
        document = {"cells": cells, "metadata": notebook.metadata, "nbformat": 4, "nbformat_minor": 5}
        files[f"{notebook.name}.ipynb"] = json.dumps(document, indent=1, ensure_ascii=False).encode()
    return files


def model_answers(lab: Lab) -> dict[Cell, str]:
    answers = [cell for notebook in lab.notebooks for cell in notebook.cells if cell.is_answer]
    return {cell: _SOLUTION_MARK.sub("", cell.model) for cell in answers}
