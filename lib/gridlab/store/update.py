"""Tell what needs grading, save what grading gives, and tell which of a person's marks that calls into question."""

import json
from dataclasses import dataclass, field, replace

from gridlab.course.folder import Course
from gridlab.errors import Ungradable
from gridlab.grading.grader import Graded
from gridlab.grading.result import Result, TaskResult
from gridlab.lab.model import Lab
from gridlab.render.text import figure, in_full
from gridlab.store import results, submissions
from gridlab.store.decisions import to_grade
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries, Grade, Writer
from gridlab.store.lateness import Lateness, record_copy
from gridlab.store.submissions import work_digest

_Files = dict[str, bytes]
Batch = list[tuple[str, _Files, Graded]]


@dataclass
class GradingReport:
    """Who was graded now, and where a person's mark may no longer fit, as (student, sentence)."""

    graded: list[str] = field(default_factory=list)
    overridden: list[tuple[str, str]] = field(default_factory=list)
    unprotected: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def out_of_date(course: Course, entries: Entries, enrolment: Enrolment) -> set[str]:
    """The students whose submission, or whose lab, is not the one that was graded."""
    coming = {name for name, work in enrolment.attempts.works.items() if work.outdated}
    return {
        student for student in enrolment.submitted if student in coming or not _is_current(course, entries, student)
    }


def store_penalties(course: Course, entries: Entries, enrolment: Enrolment) -> list[str]:
    """Copy the due date and the penalties into the gradebook, where nbgrader's own commands look for them.

    Returns what the instructor should know.
    """
    lateness, writer = Lateness(course, entries, enrolment), Writer(entries)
    writer.set_due(lateness.due.date)
    lateness.enter_penalties(writer, entries.students)
    record_copy(course, entries)
    writer.commit()
    entries.read()
    return [lateness.due.note] if lateness.due.note else []


def save_results(course: Course, entries: Entries, enrolment: Enrolment, batch: Batch, changes: GradingReport) -> None:
    """Into the gradebook in one transaction, and then into autograded/."""
    lab, writer = entries.lab, Writer(entries)
    to_store = {}
    for student, files, graded in batch:
        before = results.stored_result(course, lab.name, student, entries.db)
        now = replace(graded.result, fingerprint=_fingerprint(entries, student, files), work=work_digest(files))
        to_store[student] = replace(graded, result=now)
        results.put_result(entries.db, lab.name, student, now)
        review = _changed_tasks(entries, student, before, now)
        for key, change in review.items():
            if (manual := entries.students[student].grades[key].manual) is not None:
                changes.overridden.append((student, f"{key}: the manual mark {figure(manual)} stands over {change}"))
        submitted = submissions.submitted_at(files, course.settings.timezone)
        writer.enter_result(student, enrolment.name(student), submitted, now, review)
    writer.commit()
    for student, files, graded in batch:
        results.write_autograded(course, lab, student, to_store[student], files)
        changes.graded.append(student)
        changes.unprotected.update(graded.unprotected)


def _changed_tasks(entries: Entries, student: str, before: Result | None, now: Result) -> dict[str, str]:
    """By task, why a person's mark would want another look. One may have been given since `entries` was read."""
    grades = entries.students[student].grades if student in entries.students else {}
    return {key: why for key, grade in grades.items() if (why := _change(key, grade, entries.lab, before, now))}


def _is_new_work(before: Result, now: Result) -> bool:
    """A result that has no digest of its work cannot tell."""
    return bool(before.work) and before.work != now.work


def _is_current(course: Course, entries: Entries, student: str) -> bool:
    lab = entries.lab
    result, entry = results.stored_result(course, lab.name, student, entries.db), entries.students.get(student)
    if not result or result.retry or not entry or not results.is_written(course, lab.name, student, result):
        return False
    scores = {key: result.tasks[key].score if key in result.tasks else None for key in entries.task_ids}
    if scores != {key: grade.auto for key, grade in entry.grades.items()}:
        return False
    try:
        files = submissions.submitted_files(course, lab.name, student)
    except Ungradable as error:
        return result.failure == error.cause
    return result.fingerprint == _fingerprint(entries, student, files)


def _fingerprint(entries: Entries, student: str, files: dict[str, bytes]) -> str:
    """Of the lab, the files that count, and any versions of answers that a marker chose."""
    counted, chosen = to_grade(entries.records, student, files)
    if chosen:
        counted = {**counted, "/chosen": json.dumps(chosen, sort_keys=True).encode()}
    return submissions.digest_of(counted, entries.lab.fingerprint)


def _change(key: str, grade: Grade, lab: Lab, before: Result | None, now: Result) -> str:
    task, maximum = now.tasks.get(key), lab.tasks[key][1].points
    score = task.score if task else None
    if before and before.failure and not now.failure:
        return "work that could not be graded then" + ("" if score is None else f", and now earns {figure(score)}")
    if before and now.failure and (now.failure != before.failure or _is_new_work(before, now)):
        return "new work that cannot be graded"
    if score != grade.auto:
        old, new = ("none" if points is None else in_full(points) for points in (grade.auto, score))
        return f"an automatic one that went from {old} to {new}"
    if task and before and key in before.tasks and before.tasks[key].code != task.code:
        return "an answer that has changed since"
    if task and before and key in before.tasks and _looks_different(before.tasks[key], task, before, now):
        return "work that has changed since"
    if (grade.manual or 0) > maximum:
        return f"a task that is now worth {figure(maximum)}"
    return ""


def _looks_different(old: TaskResult, new: TaskResult, before: Result, now: Result) -> bool:
    """New work can change what an unchanged answer shows, and a task with no answer cell marks the whole of it."""
    shown = [(task.printed, task.pictures, task.drawings) for task in (old, new)]
    return _is_new_work(before, now) and (not new.code or shown[0] != shown[1])
