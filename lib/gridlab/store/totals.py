"""Work out each student's mark from the grader's result, the gradebook and the deadline. Nothing here writes."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from enum import Enum

from gridlab.course.folder import Course
from gridlab.errors import GridlabError
from gridlab.grading.result import Result, TaskResult
from gridlab.lab.model import Lab
from gridlab.notes import NotGradedYet, NothingUsable
from gridlab.store.answer_groups import class_hint
from gridlab.store.decisions import is_flagged_by_hand, with_decisions
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries, Entry
from gridlab.store.lateness import Lateness, loss_by_resubmitting
from gridlab.store.marks import StudentMark, TaskMark, maximum_of
from gridlab.store.results import stored_result


class Unfinished(Enum):
    """What a mark still waits for. Each value says so to the instructor."""

    EXCUSED = "the student is excused"
    NO_MARK = "the work could not be graded"
    REGRADE = "the lab or the work has changed since it was graded"
    DOUBT = "a doubt is not settled"
    MARKER = "an answer waits for a marker"


def class_marks(course: Course, entries: Entries, enrolment: Enrolment) -> Iterator[StudentMark]:
    """Everyone who sent something, or whose group did, in order of id."""
    lateness, bonus = Lateness(course, entries, enrolment), bonus_tasks(course, entries.lab)
    return (_mark_of(course, entries, enrolment, lateness, bonus, student) for student in enrolment.students)


def student_mark(course: Course, entries: Entries, enrolment: Enrolment, student: str) -> StudentMark:
    """`student` may also be the id under which a group's work lies."""
    lateness, bonus = Lateness(course, entries, enrolment), bonus_tasks(course, entries.lab)
    return _mark_of(course, entries, enrolment, lateness, bonus, student)


def bonus_tasks(course: Course, lab: Lab) -> frozenset[str]:
    """The tasks that gridlab.toml leaves out of the maximum. It may name a task by its cell's id too."""
    bonus, where = set(), f"gridlab.toml: labs.{lab.name}.bonus"
    for name in course.settings.lab(lab.name).bonus:
        found = [key for key, (_, cell) in lab.tasks.items() if name in (key, cell.grade_id, cell.task_id)]
        if len(found) != 1:
            trouble = "more than one task" if found else "no task"
            raise GridlabError(f"{where} has {name}, which is {trouble}. Choose from {', '.join(found or lab.tasks)}.")
        bonus.update(found)
    if bonus and not maximum_of(lab, bonus):
        raise GridlabError(f"{where} leaves the lab with a maximum of 0. Keep a task that has points out of it.")
    return frozenset(bonus)


def unfinished(mark: StudentMark, entries: Entries, out_of_date: Collection[str]) -> Unfinished | None:
    """None if the mark is finished. `out_of_date` are those whose work is to be graded again."""
    if mark.is_excused:
        return Unfinished.EXCUSED
    if mark.incomplete:
        return Unfinished.NO_MARK
    if mark.work_of in out_of_date:
        return Unfinished.REGRADE
    if mark.flagged or is_flagged_by_hand(entries, mark.work_of):
        return Unfinished.DOUBT
    return Unfinished.MARKER if mark.waiting else None


def _mark_of(
    course: Course, entries: Entries, enrolment: Enrolment, lateness: Lateness, bonus: frozenset[str], student: str
) -> StudentMark:
    lab, work = entries.lab, enrolment.work_of(student)
    result, entry = _result_of(course, entries, enrolment, work)
    flags, tasks, penalty, how_late = enrolment.flags(student), {}, 0.0, None
    if entry:
        tasks, how_late = _task_marks(entries, entry, result, bonus), lateness.how_late(work, entry)
        penalty = round(sum(points or 0.0 for points in lateness.penalties(work, entry).values()), 4)
        if how_late and (loss := loss_by_resubmitting(entries, enrolment, lateness, work)):
            flags = [*flags, loss]
    mark = StudentMark(
        student,
        "" if enrolment.listing.is_anonymous else enrolment.name(student) or entries.names.get(student, ""),
        maximum_of(lab, bonus),
        replace(result, flags=(*result.flags, *flags)),
        tasks,
        penalty,
        how_late,
        group=tuple(enrolment.name(s) or s for s in enrolment.group(student) if s not in (student, *enrolment.dropped)),
        submitter="" if work == student else work,
        is_excused=enrolment.listed(student).is_excused,
    )
    return with_decisions(enrolment.attempts, entries.records, mark)


def _result_of(course: Course, entries: Entries, enrolment: Enrolment, student: str) -> tuple[Result, Entry | None]:
    """The result, with the entry if its grades count."""
    if student not in enrolment.submitted:
        return Result(failure=NothingUsable(enrolment.sender(student).problem)), None
    lab = entries.lab
    entry, result = entries.students.get(student), stored_result(course, lab.name, student, entries.db)
    if not result and course.folder("autograded", lab.name, student).is_dir():
        result = Result()  # nbgrader's own executor graded it, and leaves no result.
    if not entry or not result or set(entry.grades) != set(lab.tasks):
        return Result(failure=NotGradedYet(lab.name)), None
    if result.failure and any(grade.manual is None for grade in entry.grades.values()):
        return result, None
    return result, entry


def _task_marks(entries: Entries, entry: Entry, result: Result, bonus: frozenset[str]) -> dict[str, TaskMark]:
    marks = {}
    # A comment belongs to an answer cell, and is shown with the first task that marks that cell.
    comments = {cell: comment.text for cell, comment in entry.comments.items() if comment.text}
    for key, (_, cell) in entries.lab.tasks.items():
        grade = entry.grades[key]
        comment = comments.pop(entries.answer_of(key), "") if comments else ""
        task = result.tasks.get(key, TaskResult(grade.auto))
        extra = 0.0 if grade.auto is None and grade.manual is None else grade.extra or 0.0
        by_person = grade.manual is not None
        marks[key] = TaskMark(grade.score, cell.points, by_person, grade.waits, comment, task, extra, key in bonus)
        if cell.is_test and (hint := class_hint(entries, key, task)):
            marks[key] = replace(marks[key], hint=hint)
    if comments and marks:  # On answer cells that no test marks.
        key, last = marks.popitem()
        marks[key] = replace(last, comment="\n\n".join(filter(None, [last.comment, *comments.values()])))
    return marks
