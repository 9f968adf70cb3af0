"""A made-up class, put together from a lab's known answers, for the demo and the benchmark."""

import random
from collections.abc import Iterator

from gridlab.lab.answers import model_answers, submission
from gridlab.lab.known_answers import Known, known_answers
from gridlab.lab.model import Cell, Lab

# Per kind of student, the odds that an answer is right, wrong or left out. The kinds take turns.
_STRONG, _MIDDLING, _WRONG, _EMPTY = (1, 0, 0), (6, 3, 1), (1, 8, 1), (0, 0, 1)
_TURNS = (_STRONG, _STRONG, _MIDDLING, _MIDDLING, _WRONG, _MIDDLING, _STRONG, _MIDDLING, _WRONG, _EMPTY)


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
            [kind] = chance.choices(["right", "wrong", None], _TURNS[number % len(_TURNS)])
            entries = [entry for entry in known.get(cell, []) if entry.kind == kind]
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
