"""Each student's standing in a lab: the grader's result, a person's marks and comments, and the late penalty."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from nbgrader.preprocessors import AssignLatePenalties

from gridlab.course import late
from gridlab.course.folder import QUIET, Course
from gridlab.course.ledger import Entry, Ledger
from gridlab.course.submissions import stored_result
from gridlab.grading.lab import Lab
from gridlab.grading.result import Result, TaskResult
from gridlab.lms.intake import Sender, known_students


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
    def incomplete(self) -> bool:
        """Whether there is no mark, or the grader broke on a task that no person has marked yet."""
        return self.failed or any(
            t.result.doubtful and t.result.score is None and not t.by_person for t in self.tasks.values()
        )


def class_marks(course: Course, lab: Lab, ledger: Ledger, only: str = "") -> Iterator[StudentMark]:
    """Everyone who sent something, in order of id. Late penalties are worked out afresh, and stored at the end."""
    senders = known_students(course.root, lab.name)
    students = set(course.students(lab.name))
    deadline = course.settings.deadline(lab.name)
    if deadline and ledger.assignment:
        ledger.assignment.duedate = deadline.due.astimezone(UTC).replace(tzinfo=None)
    elif ledger.assignment and ledger.assignment.duedate:
        deadline = late.Deadline(ledger.assignment.duedate.replace(tzinfo=UTC))
    plugin = AssignLatePenalties(config=course.config, log=QUIET).plugin_class(config=course.config, log=QUIET)
    for student in [only] if only else sorted(students | {s for s, sender in senders.items() if sender.problem}):
        sender, entry = senders.get(student, Sender()), ledger.entries.get(student)
        name = sender.name or ledger.names.get(student, "")
        result = stored_result(course, lab.name, student)
        if student not in students:
            yield StudentMark(student, name, lab.maximum, Result(failure=f"There is no notebook: {sender.problem}."))
        elif not entry or set(entry.grades) != set(lab.tasks) or not (result or _was_graded(course, lab, student)):
            yield StudentMark(
                student, name, lab.maximum, Result(failure=f"Not graded yet. Run `gridlab grade {lab.name}`.")
            )
        elif result and result.failure and any(grade.manual is None for grade in entry.grades.values()):
            yield StudentMark(student, name, lab.maximum, result)
        else:
            result = result or Result()
            penalty, lateness = _penalise(student, lab, entry, ledger, deadline, plugin)
            lateness = lateness or "late according to Canvas, which gives no time" * sender.marked_late
            yield StudentMark(student, name, lab.maximum, result, _task_marks(lab, entry, result), penalty, lateness)
    ledger.commit()


def _was_graded(course: Course, lab: Lab, student: str) -> bool:
    """By nbgrader's own executor, which leaves no result file."""
    return course.folder("autograded", lab.name, student).is_dir()


def _task_marks(lab: Lab, entry: Entry, result: Result) -> dict[str, TaskMark]:
    marks = {}
    # A comment belongs to an answer cell, and is shown with the first task that marks that cell.
    comments = {cell: text for cell, (_, text) in entry.comments.items() if text}
    for key, (notebook, cell) in lab.tasks.items():
        grade = entry.grades[key]
        comment = comments.pop(f"{notebook.name}/{(notebook.answer_to(cell) or cell).grade_id}", "")
        task = result.tasks.get(key, TaskResult(grade.auto))
        marks[key] = TaskMark(grade.score, cell.points, grade.manual is not None, grade.waits, comment, task)
    if comments and marks:  # On answer cells that no test marks.
        key, last = marks.popitem()
        marks[key] = replace(last, comment="\n\n".join(filter(None, [last.comment, *comments.values()])))
    return marks


def _penalise(
    student: str, lab: Lab, entry: Entry, ledger: Ledger, deadline: late.Deadline | None, plugin: Any
) -> tuple[float, str]:
    """The penalty and the lateness in words. gridlab.toml's rule comes first, and nbgrader's late plugin otherwise."""
    days, seconds, share = 0, 0.0, None
    if deadline and entry.timestamp:
        submitted: datetime = entry.timestamp.replace(tzinfo=UTC)
        extended = deadline.due + (entry.extension or timedelta(0))
        due = max(deadline.due_for(student), extended, key=datetime.timestamp)
        days, seconds = late.days_late(submitted, due, deadline), submitted.timestamp() - due.timestamp()
        share = None if deadline.penalty_per_day is None else late.penalty(submitted, due, deadline)
    total = 0.0
    for notebook, (row, before) in entry.notebooks.items():
        score = sum(grade.score for key, grade in entry.grades.items() if lab.tasks[key][0].name == notebook)
        points = None
        if days:
            points = (
                plugin.late_submission_penalty(student, score, seconds) if share is None else round(score * share, 2)
            )
            points = None if points is None else max(0.0, min(points, score))
        if points != before:
            ledger.set_penalty(row, points)
        total += points or 0
    return total, f"{days} day{'s' * (days > 1)} late" if days else ""
