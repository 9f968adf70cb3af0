"""Work out each student's mark from the grader's result, the gradebook and the deadline. Nothing here writes."""

from collections.abc import Iterator
from dataclasses import replace

from gridlab.course.folder import Course
from gridlab.gradebook.decisions import with_decisions
from gridlab.gradebook.entries import Entries, Entry
from gridlab.gradebook.lateness import Lateness
from gridlab.gradebook.marks import StudentMark, TaskMark
from gridlab.gradebook.submissions import stored_result
from gridlab.grading.result import Result, TaskResult
from gridlab.intake.enrolment import Enrolment
from gridlab.lab.model import Lab


def class_marks(course: Course, lab: Lab, entries: Entries, enrolment: Enrolment) -> Iterator[StudentMark]:
    """Everyone who sent something, in order of id."""
    lateness = Lateness(course, entries, enrolment)
    return (_mark_of(course, lab, entries, enrolment, lateness, student) for student in enrolment.students)


def student_mark(course: Course, lab: Lab, entries: Entries, enrolment: Enrolment, student: str) -> StudentMark:
    return _mark_of(course, lab, entries, enrolment, Lateness(course, entries, enrolment), student)


def _mark_of(
    course: Course, lab: Lab, entries: Entries, enrolment: Enrolment, lateness: Lateness, student: str
) -> StudentMark:
    name = enrolment.name(student) or entries.names.get(student, "")
    result, entry = _result_of(course, lab, entries, enrolment, student)
    mark = StudentMark(student, name, lab.maximum, result)
    if entry:
        penalty = sum(points or 0.0 for points in lateness.penalties(student, entry).values())
        how_late = str(lateness.delay(student, entry))
        if not how_late and enrolment.sender(student).marked_late:
            how_late = "late according to Canvas, which gives no time"
        mark = replace(mark, tasks=_task_marks(entries, entry, result), penalty=penalty, lateness=how_late)
    return with_decisions(course, lab.name, entries.records, mark)


def _result_of(
    course: Course, lab: Lab, entries: Entries, enrolment: Enrolment, student: str
) -> tuple[Result, Entry | None]:
    """The result, with the entry if its grades count."""
    if student not in enrolment.submitted:
        return Result(failure=f"There is no notebook: {enrolment.sender(student).problem}."), None
    entry, result = entries.students.get(student), stored_result(course, lab.name, student)
    if not result and course.folder("autograded", lab.name, student).is_dir():
        result = Result()  # nbgrader's own executor graded it, and leaves no result file.
    if not entry or not result or set(entry.grades) != set(lab.tasks):
        return Result(failure=f"Not graded yet. Run `gridlab grade {lab.name}`."), None
    if result.failure and any(grade.manual is None for grade in entry.grades.values()):
        return result, None
    return result, entry


def _task_marks(entries: Entries, entry: Entry, result: Result) -> dict[str, TaskMark]:
    marks = {}
    # A comment belongs to an answer cell, and is shown with the first task that marks that cell.
    comments = {cell: comment.text for cell, comment in entry.comments.items() if comment.text}
    for key, (_, cell) in entries.lab.tasks.items():
        grade = entry.grades[key]
        comment = comments.pop(entries.answer_of(key), "") if comments else ""
        task = result.tasks.get(key, TaskResult(grade.auto))
        extra = 0.0 if grade.auto is None and grade.manual is None else grade.extra or 0.0
        marks[key] = TaskMark(grade.score, cell.points, grade.manual is not None, grade.waits, comment, task, extra)
    if comments and marks:  # On answer cells that no test marks.
        key, last = marks.popitem()
        marks[key] = replace(last, comment="\n\n".join(filter(None, [last.comment, *comments.values()])))
    return marks
