"""A lab's marks as a sheet needs them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from gridlab.lms.roster import Person
from gridlab.render.text import figure
from gridlab.reports.finished import Unfinished
from gridlab.store.identity import Sender
from gridlab.store.marks import Late, StudentMark


@dataclass(frozen=True)
class Figures:
    """One student's. `score` is after the penalty, and None when the work could not be graded."""

    id: str
    score: float | None
    penalty: float = 0.0
    tasks: Mapping[str, float | None] = field(default_factory=dict)
    lateness: Late | None = None
    reason: str = ""  # What markers decided.
    name: str = ""  # As the course's roster spells it, if there is one.
    unfinished: Unfinished | None = None

    @staticmethod
    def of(mark: StudentMark, unfinished: Unfinished | None) -> "Figures":
        tasks = {key: None if t.result.score is None and not t.by_person else t.score for key, t in mark.tasks.items()}
        penalty = mark.penalty if mark.entered is None else 0.0
        score = None if mark.incomplete else mark.score
        return Figures(mark.id, score, penalty, tasks, mark.lateness, " ".join(mark.reasons), mark.name, unfinished)


@dataclass(frozen=True)
class LabFigures:
    """`column` is the one asked for, if any. `out_of` is the maximum asked for."""

    name: str
    title: str
    maximum: float
    students: Sequence[Figures]
    senders: Mapping[str, Sender]
    is_dropped: Callable[[Person], bool] = lambda person: False
    column: str | None = None
    out_of: float | None = None

    @property
    def top(self) -> float:
        return self.out_of or self.maximum

    def cell(self, student: Figures, top: float | None = None) -> str:
        """The student's mark out of `top`."""
        if student.score is None or not self.maximum:
            return figure(student.score)
        return figure(student.score * (top or self.top) / self.maximum)
