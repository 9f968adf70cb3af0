"""A lab's way through gridlab: take in, grade, help, return. The commands, the desk and nbgrader all come this way.

Workers run the students' code. This process alone writes.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from gridlab.course.folder import Course
from gridlab.errors import Ungradable
from gridlab.grading.grader import failed
from gridlab.grading.help import Help, in_rounds
from gridlab.grading.workers import Job, grade_all, help_all
from gridlab.intake.download import take_download
from gridlab.intake.fetch import Fetched, fetch
from gridlab.intake.uploads import Intake, take_collected
from gridlab.lab.plans import require_inputs
from gridlab.lab.source import Source
from gridlab.lms.connection import Connection
from gridlab.reports.feedback import Written, write_feedback
from gridlab.reports.hidden_tests import HiddenTests
from gridlab.reports.pages.outline import Outline, outline_of
from gridlab.reports.sending import Delivery, Outbox, State
from gridlab.store import update
from gridlab.store.cells import restore_entered, update_lab
from gridlab.store.database import back_up
from gridlab.store.decisions import to_grade, update_flags
from gridlab.store.enrolment import Enrolment, remember_export
from gridlab.store.entries import Entries
from gridlab.store.lateness import Lateness, save_earned, ungraded_attempts
from gridlab.store.marks import StudentMark
from gridlab.store.results import keep_help, lacking_help, peers_of, with_help
from gridlab.store.submissions import submitted_files
from gridlab.store.totals import bonus_tasks, class_marks
from gridlab.store.update import Batch, GradingReport

# Starting a worker costs as much as this many submissions.
_GRADED_PER_WORKER = 8
_HELPED_PER_WORKER = 4
_BATCH_SECONDS = 2


class OpenLab:
    """A lab with its class. Whoever makes one holds the course's lock and its open gradebook."""

    def __init__(self, course: Course, book: Any, source: Source) -> None:
        self.course, self.book, self.source, self.lab = course, book, source, source.lab
        self.is_backed_up = False
        self.read()

    def read(self) -> None:
        self.entries, self.enrolment = Entries(self.book, self.lab), Enrolment(self.course, self.lab.name, self.book.db)
        vars(self).pop("stale", None)

    @cached_property
    def stale(self) -> set[str]:
        """Whose work, or lab, is not the one that was graded."""
        return update.out_of_date(self.course, self.entries, self.enrolment)

    @cached_property
    def hidden(self) -> HiddenTests:
        last_due = Lateness(self.course, self.entries, self.enrolment).last_due
        return HiddenTests(self.lab, last_due and last_due.astimezone(self.course.settings.timezone))

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.lab, bonus_tasks(self.course, self.lab))

    def marks(self) -> Iterator[StudentMark]:
        return class_marks(self.course, self.entries, self.enrolment)


def _unseen(title: str) -> AbstractContextManager[Callable[[int, int], None]]:
    return nullcontext(lambda done, total: None)


@dataclass(frozen=True)
class Options:
    """Where the work is done, and who hears of it. `progress` takes a title, and gives a function of done and total."""

    jobs: int = 1
    scheduler: str = ""
    progress: Callable[[str], AbstractContextManager[Callable[[int, int], None]]] = _unseen
    took_in: Callable[[Intake], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    is_own_code: bool = False  # The class is made up from the lab's own answers, so it needs no protection.


def grade(work: OpenLab, path: Path | None, layout: str, options: Options) -> tuple[Intake, GradingReport]:
    """A download becomes marks in the gradebook."""
    intake = Intake()
    if path:
        intake = take_download(work.course, work.lab, work.book.db, path, layout)
        options.took_in(intake)
    warnings = follow_source(work)
    changes = grade_students(work, sorted(work.stale), options)
    changes.notes[:0] = warnings
    return intake, changes


def give_feedback(
    work: OpenLab, marks: Iterable[StudentMark], options: Options, seen: Callable[[StudentMark], None]
) -> tuple[Written, list[str]]:
    """Marks become pages, and go back to the students. `seen` gets each mark with its help. Also gives warnings."""
    warnings = find_help(work, work.enrolment.submitted, options)
    with options.progress("Writing feedback") as progress:

        def helped() -> Iterator[StudentMark]:
            for done, mark in enumerate(marks, 1):
                seen(mark := with_help(work.course, work.lab.name, mark))
                yield mark
                progress(done, len(work.enrolment.students))

        return write_feedback(work.course, work.outline, work.hidden, work.enrolment, helped()), warnings


def sync(work: OpenLab, lms: Connection, post: bool, options: Options) -> tuple[Fetched, GradingReport, list[Delivery]]:
    """What is new in the LMS becomes marks and pages, which go back there if `post`."""
    students = lms.students()
    with options.progress("Fetching") as progress:
        fetched = fetch(work.enrolment.attempts, work.lab, lms, students, progress)
    _, changes = grade(work, None, "", options)
    if changes.graded:
        work.read()
    outbox = Outbox(work.course, work.entries, work.enrolment, work.outline, work.hidden, lms, students)
    deliveries = {mark.id: outbox.plan(mark, work.stale, fetched.failed) for mark in work.marks()}
    waiting = [each for each in deliveries.values() if each.state is State.TO_SEND]
    changes.notes += find_help(work, [each.mark.work_of for each in waiting if each.with_page], options)
    with options.progress("Sending" if post else "Writing feedback") as progress:
        for done, each in enumerate(waiting, 1):
            deliveries[each.mark.id] = outbox.send(each) if post else outbox.draft(each)
            progress(done, len(waiting))
    return fetched, changes, list(deliveries.values())


def follow_source(work: OpenLab) -> list[str]:
    """Give the gradebook the lab's cells as they now are, and submitted/ the attempts that count. Gives warnings."""
    warnings = update_lab(work.course, work.book, work.source)
    take_collected(work.course, work.lab, work.book.db)
    remember_export(work.course, work.lab.name, work.book.db)
    work.read()
    return warnings


def grade_students(work: OpenLab, students: Sequence[str], options: Options) -> GradingReport:
    """Grade these students, and bring all that follows from their results up to date."""
    course, entries, changes = work.course, work.entries, GradingReport()
    bonus_tasks(course, work.lab)  # A slip there is better told before the wait.
    if students:
        require_inputs(work.lab)
    for batch in _graded(work, students, options):
        update.save_results(course, entries, work.enrolment, batch, changes)
    entries.read()
    changes.notes, back = restore_entered(course, entries)
    changes.overridden += back
    _grade_replaced(work, options)
    changes.notes += update.store_penalties(course, entries, work.enrolment)
    update_flags(entries, work.marks())
    return changes


def find_help(work: OpenLab, students: Iterable[str], options: Options) -> list[str]:
    """Go back to the answers that failed, for where to look. Gives a warning for each student whose search broke."""
    course, lab = work.course, work.lab
    current = work.enrolment.submitted - work.stale
    wanted = lacking_help(course, lab.name, sorted(current.intersection(students)), work.book.db)
    if not wanted:
        return []
    needs_protection, peers = _guard(work, options), peers_of(course, lab, sorted(current), work.book.db)
    helped: dict[str, dict[str, Help]] = {}

    def jobs(students: Iterable[str]) -> Iterator[Job]:
        for student in sorted(helped):
            peers.learn(wanted[student], helped.pop(student))
        for student in students:
            try:
                files, chosen = to_grade(work.entries.records, student, submitted_files(course, lab.name, student))
            except Ungradable:
                continue
            failed, lent = wanted[student].failed_checks, peers.lent_to(wanted[student])
            yield Job(student, files, chosen=chosen, failed=failed, lent=lent, needs_protection=needs_protection)

    warnings, workers = [], min(options.jobs, math.ceil(len(wanted) / _HELPED_PER_WORKER))
    with options.progress("Finding where to look") as progress:
        for done, (student, found) in enumerate(help_all(lab, map(jobs, in_rounds([*wanted])), workers), 1):
            if isinstance(found, str):
                warnings.append(f"The page of {student} does not say where to look ({found}). Run the command again.")
            else:
                keep_help(course, lab.name, student, wanted[student], found)
                helped[student] = found
            progress(done, len(wanted))
    return warnings


def _guard(work: OpenLab, options: Options) -> bool:
    """Call this before students' code runs. Gives whether a worker must refuse to run it unprotected."""
    if options.is_own_code:
        return False
    if not work.course.settings.accepts_risk:
        return True
    if not work.is_backed_up:
        copy = back_up(work.course)
        safety = f"A copy of the gradebook is in {copy}." if copy else "Back up the gradebook's database yourself."
        options.warn(f"gridlab.toml lets students' code run unprotected. {safety}")
        work.is_backed_up = True
    return False


def _graded(work: OpenLab, students: Sequence[str], options: Options) -> Iterator[Batch]:
    """The results, a few seconds' worth at a time. The first comes alone, so that a fault in saving shows at once."""
    if not students:
        return
    lab, workers = work.lab, min(options.jobs, math.ceil(len(students) / _GRADED_PER_WORKER))
    needs_protection = _guard(work, options)
    batch: Batch = []

    def jobs() -> Iterator[Job]:
        for student in students:
            try:
                files = submitted_files(work.course, lab.name, student)
            except Ungradable as error:
                batch.append((student, {}, failed(lab, error.cause)))
            else:
                counted, chosen = to_grade(work.entries.records, student, files)
                yield Job((student, files), counted, chosen=chosen, needs_protection=needs_protection)

    done, next_save = 0, time.monotonic()
    with options.progress(f"Grading {lab.name}") as progress:
        for (student, files), graded in grade_all(lab, jobs(), workers, options.scheduler):
            batch.append((student, files, graded))
            progress(done + len(batch), len(students))
            if time.monotonic() >= next_save:
                yield batch
                done, batch, next_save = done + len(batch), [], time.monotonic() + _BATCH_SECONDS
        yield batch


def _grade_replaced(work: OpenLab, options: Options) -> None:
    """Grade the other attempts of late students, each once: one may have earned more."""
    attempts = ungraded_attempts(work.course, work.entries, work.enrolment)
    if not (first := next(attempts, None)):
        return
    needs_protection = _guard(work, options)
    jobs = (Job(key, files, needs_protection=needs_protection) for key, files in chain([first], attempts))
    for (student, key), graded in grade_all(work.lab, jobs, 1, options.scheduler):
        save_earned(work.entries, student, key, graded.result)
