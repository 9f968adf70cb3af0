"""What `feedback` and `export` share: a graded lab's marks, and whatever makes them less than final."""

from collections.abc import Iterator
from typing import Any

from gridlab.course.folder import Course
from gridlab.lab.source import load_source
from gridlab.pipeline import OpenLab
from gridlab.render.text import counted, figure
from gridlab.store.answer_groups import GroupDoubts
from gridlab.store.marks import StudentMark
from gridlab.store.update import store_penalties

_NAMED = 10


class GradedLab(OpenLab):
    """`warnings` is whole once `marks` has been gone through."""

    def __init__(self, course: Course, book: Any, name: str) -> None:
        super().__init__(course, book, load_source(course, name))
        self.warnings: list[str] = []

    @property
    def is_empty(self) -> bool:
        return not self.entries.students and not any(self.enrolment.sender(s).problem for s in self.enrolment.students)

    def marks(self) -> Iterator[StudentMark]:
        course, lab, entries, enrolment = self.course, self.lab, self.entries, self.enrolment
        if stale := self.stale:
            changed = f"The lab or the work has changed since {counted(len(stale), 'submission')} got marks."
            self.warnings.append(f"{changed} Run `gridlab grade {lab.name}`.")
        if entries.lab_id:
            self.warnings += store_penalties(course, entries, enrolment)
        waiting, again, flagged = set(), [], []
        agreeing = GroupDoubts()
        for mark in super().marks():
            yield mark
            agreeing.add(mark)
            if mark.result.flags:
                flagged.append(mark.id)
            for key, task in mark.tasks.items() if mark.entered is None else ():
                if task.needs_marking and task.by_person:
                    again.append(f"{mark.id}, {key}")
                elif task.needs_marking:
                    waiting.add((mark.work_of, key))  # A group's work is marked once.
                if task.score - task.extra > task.maximum + 1e-9:
                    given, most = figure(task.score, 4), figure(task.maximum, 4)
                    self.warnings.append(f"A mark is above its maximum: {mark.id}, {key}: {given} of {most}.")
        look = f"See `gridlab mark {lab.name}`."
        if waiting:
            answers = counted(len(waiting), "answer")
            self.warnings.append(f"Totals may be too low. Waiting to be marked: {answers}. {look}")
        if again:
            self.warnings.append(f"Manual marks that count, but want another look: {_some(again, '; ')}. {look}")
        if flagged:
            self.warnings.append(f"Flagged, and not settled yet: {_some(flagged, ', ')}. {look}")
        self.warnings += [f"{doubt} {look}" for doubt in agreeing.unsettled(entries.records)]
        self.warnings += enrolment.notes()


def _some(names: list[str], separator: str) -> str:
    rest = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return separator.join(names[:_NAMED]) + rest
