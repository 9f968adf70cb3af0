"""Grade what is new or changed. Workers grade; this process alone writes."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from gridlab.course.folder import Course
from gridlab.errors import Ungradable
from gridlab.gradebook import submissions
from gridlab.gradebook.decisions import to_grade, work_digest
from gridlab.gradebook.entries import Entries, Grade
from gridlab.gradebook.lateness import Lateness
from gridlab.gradebook.writer import Writer
from gridlab.grading.grader import Graded, failed
from gridlab.grading.result import Result, TaskResult
from gridlab.grading.workers import Order, grade_all
from gridlab.intake.enrolment import Enrolment
from gridlab.lab.model import Lab

Progress = Callable[[int, int], None]
_Batch = list[tuple[str, dict[str, bytes], Graded]]

_BATCH_SECONDS = 0.5


@dataclass
class Changes:
    """Who was graded now, and where a person's mark may no longer fit, as (student, sentence)."""

    graded: list[str] = field(default_factory=list)
    overridden: list[tuple[str, str]] = field(default_factory=list)
    unprotected: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def out_of_date(course: Course, lab: Lab, entries: Entries) -> list[str]:
    """The students whose submission, or whose lab, is not the one that was graded."""
    return [student for student in course.students(lab.name) if not _is_current(course, lab, entries, student)]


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
    """Grade these students, and leave `entries` and the stored penalties up to date."""
    changes = Changes()
    batch: _Batch = []

    def orders() -> Iterator[Order]:
        for student in students:
            try:
                files = submissions.submitted_files(course, lab.name, student)
            except Ungradable as error:
                batch.append((student, {}, failed(lab, str(error))))
            else:
                counted, _ = to_grade(entries.records, student, files)
                yield Order((student, files), counted)

    saved = time.monotonic()
    if students:
        for (student, files), graded in grade_all(lab, orders(), workers, scheduler):
            batch.append((student, files, graded))
            progress(len(changes.graded) + len(batch), len(students))
            if time.monotonic() - saved > _BATCH_SECONDS:
                _save(course, entries, enrolment, batch, changes)
                saved = time.monotonic()
        _save(course, entries, enrolment, batch, changes)
        entries.read()
    store_penalties(course, lab, entries, enrolment)
    return changes


def store_penalties(course: Course, lab: Lab, entries: Entries, enrolment: Enrolment) -> None:
    """Copy the due date and the penalties into the gradebook, where nbgrader's own commands look for them."""
    lateness, writer = Lateness(course, entries, enrolment), Writer(entries)
    if lateness.deadline:
        writer.set_due(lateness.deadline.due)
    for student, entry in entries.students.items():
        for notebook, points in lateness.penalties(student, entry).items():
            writer.set_penalty(student, notebook, points)
    writer.commit()
    entries.read()


def _is_current(course: Course, lab: Lab, entries: Entries, student: str) -> bool:
    result, entry = submissions.stored_result(course, lab.name, student), entries.students.get(student)
    if not result or result.retry or not entry:
        return False
    scores = {key: result.tasks[key].score if key in result.tasks else None for key in entries.task_ids}
    if scores != {key: grade.auto for key, grade in entry.grades.items()}:
        return False
    try:
        files = submissions.submitted_files(course, lab.name, student)
    except Ungradable as error:
        return result.failure == str(error)
    return result.fingerprint == _fingerprint(entries, student, files)


def _fingerprint(entries: Entries, student: str, files: dict[str, bytes]) -> str:
    """Of the lab, the files that count, and any versions of answers that a marker chose."""
    counted, chosen = to_grade(entries.records, student, files)
    if chosen:
        counted = {**counted, "/chosen": json.dumps(chosen, sort_keys=True).encode()}
    return submissions.fingerprint(entries.lab, counted)


def _save(course: Course, entries: Entries, enrolment: Enrolment, batch: _Batch, changes: Changes) -> None:
    """Empty the batch into the gradebook first and onto disk second, so a result on disk need not be redone."""
    lab, writer = entries.lab, Writer(entries)
    results = {}
    for student, files, graded in batch:
        before = submissions.stored_result(course, lab.name, student)
        now = replace(graded.result, fingerprint=_fingerprint(entries, student, files), work=work_digest(files))
        results[student] = now
        stale = _stale_marks(entries, student, before, now)
        changes.overridden += [(student, f"{key}: {reason}") for key, reason in stale.items()]
        submitted = submissions.submitted_at(files)
        writer.enter_result(student, enrolment.name(student), submitted, now, stale, _has_new_doubt(before, now))
    writer.commit()
    for student, files, graded in batch:
        submissions.store(course, lab, student, replace(graded, result=results[student]), files)
        changes.graded.append(student)
        changes.unprotected.update(graded.unprotected)
    batch.clear()


def _has_new_doubt(before: Result | None, now: Result) -> bool:
    """A flag that a person has cleared stays cleared while the work and the doubts are the same."""
    known = {*before.flags, before.failure} if before and not _is_new_work(before, now) else set()
    return bool({*now.flags, now.failure} - known - {""})


def _is_new_work(before: Result, now: Result) -> bool:
    """Results of the first release have no digest of the work."""
    return bool(before.work) and before.work != now.work


def _stale_marks(entries: Entries, student: str, before: Result | None, now: Result) -> dict[str, str]:
    """By task, why a person's mark wants another look."""
    entry, stale = entries.students.get(student), {}
    for key, grade in entry.grades.items() if entry else ():
        if grade.manual is not None and (change := _change(key, grade, entries.lab, before, now)):
            stale[key] = f"the manual mark {grade.manual:g} stands over {change}"
    return stale


def _looks_different(old: TaskResult, new: TaskResult, before: Result, now: Result) -> bool:
    """New work can change what an unchanged answer shows, and a task with no answer cell marks the whole of it."""
    shown = [(task.printed, task.pictures, task.drawings) for task in (old, new)]
    return _is_new_work(before, now) and (not new.code or shown[0] != shown[1])


def _change(key: str, grade: Grade, lab: Lab, before: Result | None, now: Result) -> str:
    task, maximum = now.tasks.get(key), lab.tasks[key][1].points
    score = task.score if task else None
    if before and before.failure and not now.failure:
        return "work that could not be graded then" + ("" if score is None else f", and now earns {score:g}")
    if before and now.failure and (now.failure != before.failure or _is_new_work(before, now)):
        return "new work that cannot be graded"
    if score != grade.auto:
        old, new = ("none" if points is None else f"{points:g}" for points in (grade.auto, score))
        return f"an automatic one that went from {old} to {new}"
    if task and before and key in before.tasks and before.tasks[key].code != task.code:
        return "an answer that has changed since"
    if task and before and key in before.tasks and _looks_different(before.tasks[key], task, before, now):
        return "work that has changed since"
    if (grade.manual or 0) > maximum:
        return f"a task that is now worth {maximum:g}"
    return ""
