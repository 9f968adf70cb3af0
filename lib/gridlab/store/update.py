"""Tell what needs grading, and save what grading gives."""

import json
from dataclasses import dataclass, field, replace

from gridlab.course.folder import Course
from gridlab.errors import Ungradable
from gridlab.grading.grader import Graded
from gridlab.lab.model import Lab
from gridlab.store import results, submissions
from gridlab.store.attempts import Attempts
from gridlab.store.decisions import to_grade, work_digest
from gridlab.store.due import record_copy
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries
from gridlab.store.lateness import Lateness
from gridlab.store.staleness import changed_tasks, stale_marks
from gridlab.store.writer import Writer

_Files = dict[str, bytes]
Batch = list[tuple[str, _Files, Graded]]


@dataclass
class GradingReport:
    """Who was graded now, and where a person's mark may no longer fit, as (student, sentence)."""

    graded: list[str] = field(default_factory=list)
    overridden: list[tuple[str, str]] = field(default_factory=list)
    unprotected: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def out_of_date(course: Course, lab: Lab, entries: Entries) -> list[str]:
    """The students whose submission, or whose lab, is not the one that was graded."""
    coming = {name for name, work in Attempts(course, lab.name, entries.db).works.items() if work.outdated}
    return [
        s
        for s in sorted({*course.students(lab.name), *coming})
        if s in coming or not _is_current(course, lab, entries, s)
    ]


def store_penalties(course: Course, lab: Lab, entries: Entries, enrolment: Enrolment) -> list[str]:
    """Copy the due date and the penalties into the gradebook, where nbgrader's own commands look for them.

    Returns what the instructor should know.
    """
    lateness, writer = Lateness(course, entries, enrolment), Writer(entries)
    writer.set_due(lateness.due.date)
    for student, entry in entries.students.items():
        for notebook, points in lateness.penalties(student, entry).items():
            writer.set_penalty(student, notebook, points)
    record_copy(course, entries)
    writer.commit()
    entries.read()
    return [lateness.due.note] if lateness.due.note else []


def _is_current(course: Course, lab: Lab, entries: Entries, student: str) -> bool:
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
    return submissions.fingerprint(entries.lab, counted)


def save_results(course: Course, entries: Entries, enrolment: Enrolment, batch: Batch, changes: GradingReport) -> None:
    """Into the gradebook in one transaction, and then into autograded/."""
    lab, writer = entries.lab, Writer(entries)
    to_store = {}
    for student, files, graded in batch:
        before = results.stored_result(course, lab.name, student, entries.db)
        now = replace(graded.result, fingerprint=_fingerprint(entries, student, files), work=work_digest(files))
        to_store[student] = replace(graded, result=now)
        results.put_result(entries.db, lab.name, student, now)
        stale = stale_marks(entries, student, before, now)
        changes.overridden += [(student, f"{key}: {reason}") for key, reason in stale.items()]
        submitted = submissions.submitted_at(files, course.settings.timezone)
        review = changed_tasks(entries, student, before, now)
        writer.enter_result(student, enrolment.name(student), submitted, now, review)
    writer.commit()
    for student, files, graded in batch:
        results.write_autograded(course, lab, student, to_store[student], files)
        changes.graded.append(student)
        changes.unprotected.update(graded.unprotected)
