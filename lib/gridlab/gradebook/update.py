"""Grade what is new or changed. Workers grade; this process alone writes."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from gridlab.course.folder import Course
from gridlab.errors import Ungradable
from gridlab.gradebook import submissions
from gridlab.gradebook.entries import Entries
from gridlab.grading.grader import Graded, failed
from gridlab.grading.workers import Order, grade_all
from gridlab.intake.enrolment import Enrolment
from gridlab.lab.model import Lab

Progress = Callable[[int, int], None]

_BATCH_SECONDS = 0.5


@dataclass
class Changes:
    """Who was graded now, and where a person's mark may no longer fit, as (student, sentence)."""

    graded: list[str] = field(default_factory=list)
    overridden: list[tuple[str, str]] = field(default_factory=list)
    unprotected: set[str] = field(default_factory=set)


def out_of_date(course: Course, lab: Lab, entries: Entries) -> list[str]:
    """The students whose submission, or whose lab, is not the one that was graded."""

    def is_current(student: str) -> bool:
        result = submissions.stored_result(course, lab.name, student)
        if not result or result.retry or not entries.holds(student, result):
            return False
        try:
            return result.fingerprint == submissions.fingerprint(
                lab, submissions.submitted_files(course, lab.name, student)
            )
        except Ungradable as error:
            return result.failure == str(error)

    return [student for student in course.students(lab.name) if not is_current(student)]


def grade_students(
    course: Course,
    lab: Lab,
    entries: Entries,
    enrolment: Enrolment,
    students: Sequence[str],
    workers: int,
    scheduler: str,
    progress: Progress,
) -> Changes:
    """Results go into the gradebook first and onto disk second, so a result on disk is one that need not be redone."""
    changes = Changes()
    batch: list[tuple[str, dict[str, bytes], Graded]] = []

    def jobs() -> Iterator[Order]:
        for student in students:
            try:
                files = submissions.submitted_files(course, lab.name, student)
            except Ungradable as error:
                batch.append((student, {}, failed(lab, str(error))))
            else:
                yield Order((student, files), files)

    def save() -> None:
        for student, files, graded in batch:
            edited = _note_overrides(course, lab, entries, student, graded, changes)
            entries.enter(student, enrolment.name(student), submissions.submitted_at(files), graded.result, edited)
        entries.commit()
        for student, files, graded in batch:
            result = replace(graded.result, fingerprint=submissions.fingerprint(lab, files))
            submissions.store(course, lab, student, replace(graded, result=result), files)
            changes.graded.append(student)
            changes.unprotected.update(graded.unprotected)
        batch.clear()

    saved = time.monotonic()
    if students:
        for (student, files), graded in grade_all(lab, jobs(), workers, scheduler):
            batch.append((student, files, graded))
            progress(len(changes.graded) + len(batch), len(students))
            if time.monotonic() - saved > _BATCH_SECONDS:
                save()
                saved = time.monotonic()
        save()
        entries.read()
    return changes


def _note_overrides(
    course: Course, lab: Lab, entries: Entries, student: str, graded: Graded, changes: Changes
) -> set[str]:
    """Record where a person's mark stands over something that has changed. Gives the tasks that want a second look."""
    entry = entries.students.get(student)
    marked = {key: grade for key, grade in entry.grades.items() if grade.manual is not None} if entry else {}
    before = submissions.stored_result(course, lab.name, student) if marked else None
    changed = set()
    for key, grade in marked.items():
        task, maximum = graded.result.tasks.get(key), lab.tasks[key][1].points
        if task and task.score is not None and grade.auto is not None and task.score != grade.auto:
            reason = f"an automatic one that went from {grade.auto:g} to {task.score:g}"
        elif task and before and key in before.tasks and before.tasks[key].code != task.code:
            reason = "an answer that has changed since"
        elif (grade.manual or 0) > maximum:
            reason = f"a task that is now worth {maximum:g}"
        else:
            continue
        changed.add(key)
        changes.overridden.append((student, f"{key}: the manual mark {grade.manual:g} stands over {reason}"))
    return changed
