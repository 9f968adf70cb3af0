"""Put together each student's standing from the grader's result, the gradebook and the deadline."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from nbgrader.preprocessors import AssignLatePenalties

from gridlab.course import late
from gridlab.course.folder import QUIET, Course
from gridlab.gradebook.entries import Entries, Entry
from gridlab.gradebook.marks import StudentMark, TaskMark
from gridlab.gradebook.submissions import stored_result
from gridlab.grading.result import Result, TaskResult
from gridlab.intake.enrolment import Enrolment
from gridlab.lab.model import Lab


def class_marks(
    course: Course, lab: Lab, entries: Entries, enrolment: Enrolment, only: str = ""
) -> Iterator[StudentMark]:
    """Everyone who sent something, in order of id. Late penalties are worked out afresh, and stored at the end."""
    deadline = enrolment.deadline()
    if deadline and entries.assignment:
        entries.assignment.duedate = deadline.due.astimezone(UTC).replace(tzinfo=None)
    elif entries.assignment and entries.assignment.duedate:
        deadline = late.Deadline(entries.assignment.duedate.replace(tzinfo=UTC))
    plugin = AssignLatePenalties(config=course.config, log=QUIET).plugin_class(config=course.config, log=QUIET)
    for student in [only] if only else enrolment.students:
        sender, entry = enrolment.sender(student), entries.students.get(student)
        name = enrolment.name(student) or entries.names.get(student, "")
        result = stored_result(course, lab.name, student)
        if student not in enrolment.submitted:
            yield StudentMark(student, name, lab.maximum, Result(failure=f"There is no notebook: {sender.problem}."))
        elif not entry or set(entry.grades) != set(lab.tasks) or not (result or _was_graded(course, lab, student)):
            yield StudentMark(
                student, name, lab.maximum, Result(failure=f"Not graded yet. Run `gridlab grade {lab.name}`.")
            )
        elif result and result.failure and any(grade.manual is None for grade in entry.grades.values()):
            yield StudentMark(student, name, lab.maximum, result)
        else:
            result = result or Result()
            penalty, lateness = _penalise(student, lab, entry, entries, deadline, plugin)
            lateness = lateness or "late according to Canvas, which gives no time" * sender.marked_late
            yield StudentMark(student, name, lab.maximum, result, _task_marks(lab, entry, result), penalty, lateness)
    entries.commit()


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
    student: str, lab: Lab, entry: Entry, entries: Entries, deadline: late.Deadline | None, plugin: Any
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
            entries.set_penalty(row, points)
        total += points or 0
    return total, f"{days} day{'s' * (days > 1)} late" if days else ""
