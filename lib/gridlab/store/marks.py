"""A student's mark in a lab, once a person's marks and any late penalty are counted."""

from collections.abc import Collection
from dataclasses import dataclass, field

from gridlab.grading.help import Help
from gridlab.grading.result import Result, TaskResult
from gridlab.lab.desk_files import ClassHint
from gridlab.lab.model import Lab
from gridlab.notes import Note


@dataclass(frozen=True)
class TaskMark:
    """`score` counts a person's mark before the grader's, and is 0 while there is neither. It includes `extra`."""

    score: float
    maximum: float
    by_person: bool
    needs_marking: bool
    comment: str
    result: TaskResult
    extra: float = 0.0
    is_bonus: bool = False
    rubric: tuple[tuple[str, float, bool], ...] = ()  # Each item's text and points, and whether it was given.
    help: Help = Help()  # Only for feedback.
    hint: ClassHint | None = None  # What an instructor wrote for answers with these results.


@dataclass(frozen=True)
class Late:
    """`days` is None where the LMS says that work is late, but not by how much."""

    days: int | None
    lms: str = ""  # The one that gives no time, or whose own late policy deducts. Either way the mark here is whole.

    def __str__(self) -> str:
        if self.days is None:
            return f"late according to {self.lms}, which gives no time"
        return "1 day late" if self.days == 1 else f"{self.days} days late"


@dataclass(frozen=True)
class StudentMark:
    """`tasks` is empty if the submission could not be graded, and `result.failure` then says why."""

    id: str
    name: str
    maximum: float
    result: Result
    tasks: dict[str, TaskMark] = field(default_factory=dict)
    penalty: float = 0.0  # In points.
    lateness: Late | None = None
    entered: float | None = None  # A total that a person gave, in place of the tasks and the penalty.
    reasons: tuple[str, ...] = ()  # What people decided about the submission, for the student to read.
    decisions: frozenset[str] = frozenset()  # The names of those decisions.
    accepted: bool = False  # A marker has seen that it could not be graded, and left it so.
    group: tuple[str, ...] = ()  # The other members, by name or else by id.
    submitter: str = ""  # Who handed in the work, if it is a group's and that is someone else.
    is_excused: bool = False  # In the LMS.

    @property
    def work_of(self) -> str:
        """The id under which the work is stored and marked."""
        return self.submitter or self.id

    @property
    def failed(self) -> bool:
        return bool(self.result.failure) and not self.tasks and self.entered is None

    @property
    def doubts(self) -> tuple[Note, ...]:
        """What a person should still look at."""
        failure = self.result.failure if self.failed and not self.accepted else None
        return (failure, *self.result.flags) if failure else self.result.flags

    @property
    def flagged(self) -> bool:
        return bool(self.doubts)

    @property
    def earned(self) -> float:
        """Before the penalty."""
        return sum(task.score for task in self.tasks.values())

    @property
    def score(self) -> float | None:
        """The total, as every page, sheet and screen gives it."""
        if self.entered is not None:
            return self.entered
        return None if self.failed else round(max(0.0, self.earned - self.penalty), 4)

    @property
    def waiting(self) -> int:
        """How many tasks wait for a person."""
        return sum(task.needs_marking for task in self.tasks.values()) if self.entered is None else 0

    @property
    def incomplete(self) -> bool:
        """Whether there is no mark, or the grader broke on a task that no person has marked yet."""
        broken = any(t.result.doubtful and t.result.score is None and not t.by_person for t in self.tasks.values())
        return self.failed or (broken and self.entered is None)


def maximum_of(lab: Lab, bonus: Collection[str]) -> float:
    """What a mark is out of. It is rounded as a score is, so that full marks equal it."""
    return round(sum(cell.points for key, (_, cell) in lab.tasks.items() if key not in bonus), 4)
