"""What a class can lend to each of its wrong answers: its right answers, and the mends that were found before."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from gridlab.grading.borrowing import answer_in, mended_alike, stands_alone
from gridlab.grading.help import Help, Lent
from gridlab.grading.result import Result
from gridlab.lab.answers import model_answers
from gridlab.lab.known_answers import known_answers
from gridlab.lab.model import Lab
from labkit.hints.search import Mend, described

T = TypeVar("T")

_MOST_RIGHT = 500  # For a task. More would add little, and each wrong answer is compared with them all.
_MOST_MENDED = 5  # For a group.
_FIRST_ROUND = 8
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#.*)?(?:\n|\Z)", re.MULTILINE)


def in_rounds(students: Sequence[T]) -> Iterator[Sequence[T]]:
    """What one round finds is lent to the later ones, so it does not matter which worker finishes first."""
    done = 0
    while done < len(students):
        yield students[done : (done := done + _FIRST_ROUND + done // 4)]


class Peers:
    """It starts with the model answers and the known right ones."""

    def __init__(self, lab: Lab) -> None:
        self._lab, models = lab, model_answers(lab)
        self._right: dict[str, dict[str, None]] = defaultdict(dict)
        self._mended: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._twins: dict[object, tuple[str, Mend | None]] = {}  # The first of each kind, and what was found.
        for key, (notebook, test) in lab.tasks.items():
            if test.is_test and (answer := notebook.answer_to(test)):
                known = [entry for entry in known_answers(lab, test.task_id) if entry.kind == "right"]
                for cell in [models[answer], *(spelling for entry in known for spelling in entry.spellings)]:
                    self._add(key, cell)

    def add_right_answers(self, result: Result) -> None:
        for key, task in result.tasks.items():
            test = self._lab.tasks[key][1]
            if test.is_test and task.score == test.points and key not in result.failed_checks:
                self._add(key, task.code)

    def lent_to(self, result: Result) -> dict[str, Lent]:
        """For each failed task whose answer is worth a search."""
        lent = {}
        for key, verdict in result.failed_checks.items():
            task, identity = result.tasks[key], self._identity(key, result)
            twin, mend = self._twins.get(identity, ("", None))
            if not identity or verdict.helper or (twin and not mend):
                continue
            alike = mended_alike(self._lab.tasks[key][1].checked_name, task.code, twin, mend) if mend else None
            if alike and stands_alone(alike):
                lent[key] = Lent(mend=described(task.code, alike))
            else:
                lent[key] = Lent((*self._mended[key, task.group], *self._right[key]), alike)
        return lent

    def learn(self, result: Result, found: Mapping[str, Help]) -> None:
        for key, help in found.items():
            task = result.tasks[key]
            identity = self._identity(key, result)
            if identity and identity not in self._twins and not result.failed_checks[key].helper:
                self._twins[identity] = task.code, help.mend
                if help.mend and len(mended := self._mended[key, task.group]) < _MOST_MENDED:
                    mended.append(help.mend.mended)

    def _add(self, key: str, cell: str) -> None:
        if len(self._right[key]) < _MOST_RIGHT:
            self._right[key][_COMMENT_LINE.sub("", cell)] = None

    def _identity(self, key: str, result: Result) -> object:
        """Equal for answers that have the same results and, but for names and layout, the same code."""
        task = result.tasks[key]
        answer = answer_in(self._lab.tasks[key][1].checked_name, task.code)
        return answer and (key, task.group, answer.form)
