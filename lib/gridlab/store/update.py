"""Tell what needs grading, and save what grading gives."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from gridlab.course.folder import Course
from gridlab.disk import write_if_changed
from gridlab.errors import Ungradable
from gridlab.grading.grader import Graded
from gridlab.grading.result import Result
from gridlab.intake.enrolment import Enrolment
from gridlab.lab.model import Lab
from gridlab.store import replaced, submissions
from gridlab.store.decisions import to_grade, work_digest
from gridlab.store.due import record_copy
from gridlab.store.entries import Entries, Entry
from gridlab.store.lateness import Lateness
from gridlab.store.staleness import changed_tasks, has_new_doubt, is_new_work, stale_marks
from gridlab.store.writer import Writer

_Files = dict[str, bytes]
Batch = list[tuple[str, _Files, Graded]]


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


def store_penalties(course: Course, lab: Lab, entries: Entries, enrolment: Enrolment) -> list[str]:
    """Copy the due date and the penalties into the gradebook, where nbgrader's own commands look for them.

    Returns what the instructor should know.
    """
    lateness, writer = Lateness(course, entries, enrolment), Writer(entries)
    writer.set_due(lateness.due.date)
    for student, entry in entries.students.items():
        for notebook, points in lateness.penalties(student, entry).items():
            writer.set_penalty(student, notebook, points)
    writer.commit()
    record_copy(course, lab.name)
    entries.read()
    return [lateness.due.note] if lateness.due.note else []


def ungraded_attempts(course: Course, entries: Entries, enrolment: Enrolment) -> Iterator[tuple[str, list[_Files]]]:
    """Each late student who has other attempts that this version of the lab has not graded, with those attempts."""
    lab, lateness = entries.lab, Lateness(course, entries, enrolment)
    for student in sorted(enrolment.submitted & entries.students.keys()):
        is_late = lateness.in_words(student, entries.students[student])
        if is_late and submissions.stored_result(course, lab.name, student):
            known = replaced.read_replaced(course, lab.name, student)
            kept = replaced.kept_attempts(course, lab.name, student)
            if new := [files for files in kept if submissions.fingerprint(lab, files) not in known]:
                yield student, new


def save_attempts(course: Course, lab: Lab, student: str, results: Sequence[tuple[_Files, Result]]) -> None:
    """Record what a student's other attempts earn."""
    known = replaced.read_replaced(course, lab.name, student)
    keys = {submissions.fingerprint(lab, files) for files in replaced.kept_attempts(course, lab.name, student)}
    found = {key: attempt for key, attempt in known.items() if key in keys}
    for files, result in results:
        if not result.retry:
            time = submissions.submitted_at(files, course.settings.timezone)
            found[submissions.fingerprint(lab, files)] = replaced.Replaced.of(result, time)
    if found:
        write_if_changed(replaced.replaced_path(course, lab.name, student), replaced.as_json(found))


def _replaced_so_far(
    course: Course, lab: str, student: str, entry: Entry | None, before: Result | None, now: Result
) -> dict[str, bytes]:
    """The record of replaced attempts, with the one that goes now: `nbgrader collect` keeps no copy to grade later."""
    attempts = replaced.read_replaced(course, lab, student)
    if entry and before and is_new_work(before, now):
        attempts[before.fingerprint] = replaced.Replaced.of(before, entry.timestamp)
    attempts.pop(now.fingerprint, None)
    return {replaced.REPLACED_FILE: replaced.as_json(attempts)} if attempts else {}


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
        return result.failure == error.cause
    return result.fingerprint == _fingerprint(entries, student, files)


def _fingerprint(entries: Entries, student: str, files: dict[str, bytes]) -> str:
    """Of the lab, the files that count, and any versions of answers that a marker chose."""
    counted, chosen = to_grade(entries.records, student, files)
    if chosen:
        counted = {**counted, "/chosen": json.dumps(chosen, sort_keys=True).encode()}
    return submissions.fingerprint(entries.lab, counted)


def save_results(course: Course, entries: Entries, enrolment: Enrolment, batch: Batch, changes: Changes) -> None:
    """Into the gradebook first and onto disk second, so a result on disk need not be redone."""
    lab, writer = entries.lab, Writer(entries)
    to_store = {}
    for student, files, graded in batch:
        before = submissions.stored_result(course, lab.name, student)
        now = replace(graded.result, fingerprint=_fingerprint(entries, student, files), work=work_digest(files))
        record = _replaced_so_far(course, lab.name, student, entries.students.get(student), before, now)
        to_store[student] = replace(graded, result=now, notebooks={**graded.notebooks, **record})
        stale = stale_marks(entries, student, before, now)
        changes.overridden += [(student, f"{key}: {reason}") for key, reason in stale.items()]
        submitted = submissions.submitted_at(files, course.settings.timezone)
        review = changed_tasks(entries, student, before, now)
        writer.enter_result(student, enrolment.name(student), submitted, now, review, has_new_doubt(before, now))
    writer.commit()
    for student, files, graded in batch:
        submissions.store(course, lab, student, to_store[student], files)
        changes.graded.append(student)
        changes.unprotected.update(graded.unprotected)
