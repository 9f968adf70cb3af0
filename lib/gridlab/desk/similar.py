"""Find alike answers: pairs who share rare code, and copies of the model answers. They never alter a mark."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridlab.course.folder import Course
from gridlab.desk.fingerprints import fingerprints
from gridlab.lab.answers import model_answers
from gridlab.lab.model import Cell, Lab
from gridlab.store.enrolment import Enrolment
from gridlab.store.results import stored_result

CAUTION = "These are leads for a person, not proof. Short answers are often alike by chance."

_PARTNERS = 12  # Kept for each student.
_ALIKE = 0.5
_SAME = 0.85
_FEW, _RARE = 4, 0.05  # Code is rare if no more than this many have it, or this share of the class.
_LONG = 60  # Fingerprints. Two answers of this length are seldom the same by chance.


@dataclass(frozen=True)
class Pair:
    """`score` lies between 0 and 1, and few pairs reach 0.5 by chance. `tasks` are the alike ones."""

    students: tuple[str, str]
    score: float
    tasks: tuple[str, ...]


@dataclass(frozen=True)
class ModelCopy:
    student: str
    tasks: tuple[str, ...]


@dataclass(frozen=True)
class Similarities:
    """Strongest first."""

    pairs: list[Pair]
    model_copies: list[ModelCopy]


def class_answers(course: Course, lab: Lab, enrolment: Enrolment) -> dict[str, dict[str, str]]:
    """The code that was graded, by student and task. A group's work stands once."""
    results = (
        (student, stored_result(course, lab.name, student, enrolment.attempts.db)) for student in enrolment.submitted
    )
    return {student: {key: task.code for key, task in r.tasks.items()} for student, r in results if r and r.tasks}


def find_similar(lab: Lab, answers: Mapping[str, Mapping[str, str]]) -> Similarities:
    students = sorted(answers)
    keys: dict[Cell, str] = {}
    for key, (notebook, cell) in lab.tasks.items():
        if answer := notebook.answer_to(cell):
            keys.setdefault(answer, key)
    models = model_answers(lab)
    tasks = {
        key: _ClassAnswers([answers[student].get(key, "") for student in students], cell.source, models[cell])
        for cell, key in keys.items()
    }
    return Similarities(_pairs(students, tasks), _model_copies(students, tasks))


class _Row(NamedTuple):
    """One student's answer beside everyone's. A likeness is the more evidence, the fewer come as near."""

    likeness: NDArray[np.float64]
    evidence: NDArray[np.float64]
    is_rare: NDArray[np.bool_]


class _ClassAnswers:
    """The class's answers to one task, less the stub. A fingerprint weighs more the fewer have it."""

    def __init__(self, sources: list[str], stub: str, model: str) -> None:
        given = fingerprints(stub)
        known = {source: fingerprints(source) - given for source in set(sources)}
        self.prints = [known[source] for source in sources]
        self.model = fingerprints(model) - given
        holders = defaultdict(list)
        for student, prints in enumerate(self.prints):
            for fingerprint in prints:
                holders[fingerprint].append(student)
        self._holders = {fingerprint: np.array(found, np.int32) for fingerprint, found in holders.items()}
        self._weights = {f: math.log((len(sources) + 1) / len(found)) for f, found in holders.items()}
        self._masses = np.array([sum(map(self._weights.__getitem__, prints)) for prints in self.prints])

    def compare(self, student: int) -> _Row:
        size, prints = len(self.prints), list(self.prints[student])
        holders = [self._holders[fingerprint] for fingerprint in prints]
        weights = np.repeat([self._weights[fingerprint] for fingerprint in prints], [len(h) for h in holders])
        shared = np.bincount(np.concatenate(holders), weights, size)
        row = _Row(
            np.round(2 * shared / (self._masses + self._masses[student]), 6), np.zeros(size), np.zeros(size, bool)
        )
        row.likeness[student] = 0
        near = np.flatnonzero(row.likeness >= _ALIKE)
        likeness = row.likeness[near]
        as_near = len(near) - np.searchsorted(np.sort(likeness), likeness)
        row.evidence[near] = np.log(size / as_near) * likeness**2 * min(1, len(prints) / _LONG) ** 0.25
        row.is_rare[near] = as_near <= max(_FEW, _RARE * size)
        return row


def _pairs(students: list[str], tasks: Mapping[str, _ClassAnswers]) -> list[Pair]:
    seen: dict[tuple[int, int], tuple[float, tuple[str, ...]]] = {}
    for student in range(len(students)):
        rows = {key: task.compare(student) for key, task in tasks.items() if task.prints[student]}
        if not rows:
            continue
        likeness, evidence, is_rare = (np.array(column) for column in zip(*rows.values()))
        # One rare answer in common says less when all the others differ.
        total = evidence.sum(axis=0) * is_rare.any(axis=0) * (0.4 + 0.6 * (likeness**2).mean(axis=0))
        for other in np.argsort(-total, kind="stable")[:_PARTNERS].tolist():
            if total[other]:
                alike = tuple(key for key, row in rows.items() if row.evidence[other])
                seen[student, other] = float(total[other]), alike
    by_chance = math.log(max(2, len(students) ** 2 / 2))
    pairs = []
    for (one, other), (strength, alike) in seen.items():
        if one < other and (other, one) in seen:
            both = (strength + seen[other, one][0]) / 2
            pairs.append(Pair((students[one], students[other]), round(both / (both + by_chance), 3), alike))
    return sorted(pairs, key=lambda pair: (-pair.score, pair.students))[: len(students)]


def _model_copies(students: list[str], tasks: Mapping[str, _ClassAnswers]) -> list[ModelCopy]:
    """One short answer that is the model's says nothing. A long one does, as do several."""
    modelled = {key: task for key, task in tasks.items() if task.model}
    copies = []
    for number, student in enumerate(students):
        same = [key for key, task in modelled.items() if _overlap(task.prints[number], task.model) >= _SAME]
        length = sum(len(tasks[key].model) for key in same)
        if length >= _LONG or len(same) == len(modelled) > 0:
            copies.append((length, ModelCopy(student, tuple(same))))
    return [copy for _, copy in sorted(copies, key=lambda entry: -entry[0])]


def _overlap(one: frozenset[int], other: frozenset[int]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
