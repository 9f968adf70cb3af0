"""How many mutants of its model answers a lab's checks catch: the audit's figure, from a sample if there are many."""

import json
import random
from dataclasses import dataclass
from itertools import chain, zip_longest

from gridlab.grading.workers import grade
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.cache import Cached, code_version
from gridlab.lab.model import Cell, Lab
from gridlab.lab.mutants import mutants

_MOST = 30
_MOST_SLOW = 8  # Where each is graded by running the whole notebook, as plain tests need.


@dataclass(frozen=True)
class MutantCount:
    caught: int
    tried: int
    made: int


def count_mutants(lab: Lab) -> MutantCount:
    cached = Cached(lab, "mutants", code_version("gridlab/authoring/mutant_count.py").encode())
    if not (content := cached.read()):
        cached.write(content := json.dumps(_counted(lab)).encode())
    return MutantCount(*json.loads(content))


def _counted(lab: Lab) -> tuple[int, int, int]:
    tests: dict[Cell, list[str]] = {}
    for key, (notebook, cell) in lab.tasks.items():
        if cell.is_test and cell.points and (answer := notebook.answer_to(cell)):
            tests.setdefault(answer, []).append(key)
    made = [[(answer, mutant.source) for mutant in mutants(answer.model)] for answer in tests]
    for own in made:
        random.Random(0).shuffle(own)
    is_quick = not lab.use_kernel and all(notebook.uses_labkit for notebook, _ in lab.tasks.values())
    tried = [*filter(None, chain(*zip_longest(*made)))][: _MOST if is_quick else _MOST_SLOW]  # Each answer in turn.
    caught = sum(_is_caught(lab, {answer: source}, tests[answer]) for answer, source in tried)
    return caught, len(tried), sum(map(len, made))


def _is_caught(lab: Lab, answers: dict[Cell, str], keys: list[str]) -> bool:
    result = grade(lab, submission(lab, model_answers(lab) | answers), keys[0] if len(keys) == 1 else "").result
    return bool(result.failure) or any(result.tasks[key].score != lab.tasks[key][1].points for key in keys)
