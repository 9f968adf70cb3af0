"""Wrong answers that give the same results: the hints that were written for them, and the doubt that they may raise."""

from collections import Counter
from typing import NamedTuple

import msgspec

from gridlab.grading.class_hints import hint_for
from gridlab.grading.result import TaskResult
from gridlab.lab.desk_files import HINTS, ClassHint
from gridlab.notes import Flag
from gridlab.store.entries import Entries
from gridlab.store.marks import StudentMark
from gridlab.store.tables import Records
from labkit.checks.behaviour import short_digest

_FEWEST = 3
_LEAST_SHARE = 0.05  # Of the class.


class AnswersAgree(Flag, frozen=True):
    says = (
        "{count} answers to {task} fail only on generated inputs, and agree with each other. "
        "The task may leave that case open, or the model may be wrong."
    )
    task: str
    count: int


class GroupId(NamedTuple):
    task: str
    group: str

    @property
    def name(self) -> str:
        """Of the records about it."""
        return short_digest(f"{self.task} {self.group}")


class GroupDoubts:
    """Gathered one student at a time. An answer that a person has marked is in no doubt."""

    def __init__(self) -> None:
        self._works: set[str] = set()
        self._sizes = Counter[GroupId]()

    def add(self, mark: StudentMark) -> None:
        if mark.work_of in self._works:
            return
        self._works.add(mark.work_of)
        for key, task in mark.tasks.items() if mark.entered is None else ():
            result = task.result
            if result.verdict and result.verdict.fails_only_generated and not (task.by_person or result.doubtful):
                self._sizes[GroupId(key, result.group)] += 1

    def raised(self) -> dict[GroupId, AnswersAgree]:
        """The largest first, settled or not."""
        many = max(_FEWEST, _LEAST_SHARE * len(self._works))
        return {g: AnswersAgree(g.task, size) for g, size in self._sizes.most_common() if size >= many}

    def unsettled(self, records: Records) -> list[str]:
        return [str(doubt) for group, doubt in self.raised().items() if not records.get("decision", "", group.name)]


def class_hint(entries: Entries, task: str, result: TaskResult) -> ClassHint | None:
    """From the gradebook, or from the lab's source."""
    if not result.group:
        return None
    kept = [msgspec.convert(hint, ClassHint) for hint in entries.records.all_of("hint", "").values()]
    return hint_for(result, [*(hint for hint in kept if hint.task == task), *HINTS.of(entries.lab, task)])
