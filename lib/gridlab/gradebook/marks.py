"""A student's standing in a lab, once a person's marks and any late penalty are counted."""

from dataclasses import dataclass, field

from gridlab.grading.result import Result, TaskResult


@dataclass(frozen=True)
class TaskMark:
    """`score` counts a person's mark before the grader's, and is 0 while there is neither."""

    score: float
    maximum: float
    by_person: bool
    needs_marking: bool
    comment: str
    result: TaskResult


@dataclass(frozen=True)
class StudentMark:
    """`tasks` is empty if the submission has no mark, and `result.failure` then says why. `penalty` is in points."""

    id: str
    name: str
    maximum: float
    result: Result
    tasks: dict[str, TaskMark] = field(default_factory=dict)
    penalty: float = 0.0
    lateness: str = ""

    @property
    def failed(self) -> bool:
        return bool(self.result.failure) and not self.tasks

    @property
    def score(self) -> float | None:
        """After the penalty."""
        return None if self.failed else round(max(0.0, sum(t.score for t in self.tasks.values()) - self.penalty), 4)

    @property
    def waiting(self) -> int:
        """How many tasks wait for a person."""
        return sum(task.needs_marking for task in self.tasks.values())

    @property
    def incomplete(self) -> bool:
        """Whether there is no mark, or the grader broke on a task that no person has marked yet."""
        return self.failed or any(
            t.result.doubtful and t.result.score is None and not t.by_person for t in self.tasks.values()
        )
