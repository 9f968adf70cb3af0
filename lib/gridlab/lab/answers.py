"""Make submissions from a lab and some answers: one for the release's own test or the audit, or a sample class."""

import random
import re
from collections.abc import Iterator, Mapping

from gridlab.lab.known_answers import AnswerKind, Known, cells_of, known_answers
from gridlab.lab.model import Cell, Lab
from gridlab.render.notebooks import CellData, new_cell, notebook_bytes

_SOLUTION_MARK = re.compile(r"^[ \t]*#+ *(?:BEGIN|END) SOLUTION *\n?", re.MULTILINE)

# Per kind of student, the odds that an answer is right, wrong or left out. The kinds take turns.
_STRONG, _MIDDLING, _WRONG, _EMPTY = (1, 0, 0), (6, 3, 1), (1, 8, 1), (0, 0, 1)
_TURNS = (_STRONG, _STRONG, _MIDDLING, _MIDDLING, _WRONG, _MIDDLING, _STRONG, _MIDDLING, _WRONG, _EMPTY)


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


def sample_class(lab: Lab, size: int) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Each student's id and files. The same lab always gives the same class, and no two notebooks are alike."""
    chance = random.Random(lab.name)
    known: dict[Cell | None, list[Known]] = {}
    for notebook, cell in lab.tasks.values():
        known.setdefault(notebook.answer_to(cell), known_answers(lab, cell.task_id))
    code = [cell for cell in model_answers(lab) if cell.kind == "code"]
    for number in range(size):
        student, answers = f"s{number + 1:03}", {}
        for cell, model in model_answers(lab).items():
            [kind] = chance.choices([AnswerKind.RIGHT, AnswerKind.WRONG, None], _TURNS[number % len(_TURNS)])
            entries = [entry for entry in known.get(cell, []) if entry.kind is kind]
            if kind and number and entries:
                # As in a real class, a few answers are far commoner than the rest.
                [entry] = chance.choices(entries, [1 / rank for rank in range(1, len(entries) + 1)])
                answers[cell] = chance.choice(entry.spellings).rstrip()
            elif kind:
                answers[cell] = model
            if kind and cell.kind == "code":
                answers[cell] += f"\n# {student}"
        if code and answers.keys().isdisjoint(code):
            answers[code[0]] = f"{code[0].source}\n# {student}"
        yield student, submission(lab, answers)
