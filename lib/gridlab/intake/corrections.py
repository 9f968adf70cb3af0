"""A marker's corrections to what came in: whose a file is, and which attempt counts.

Each holds through later downloads until new work arrives, and is undone by choosing "". The caller holds the
course's lock, commits, and grades afterwards, which brings submitted/ up to date.
"""

import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gridlab.course.folder import Course
from gridlab.errors import GridlabError
from gridlab.intake.files import arrange, on_disk
from gridlab.lms.base import Sender
from gridlab.store.attempts import Attempts, attempt_of, given_as, keep
from gridlab.store.enrolment import Enrolment


class HasWork(GridlabError):
    """The student has work that counts already, and the marker has not said to replace it."""


@dataclass(frozen=True)
class OpenFile:
    """A file that fits no student, and that no marker has given to one."""

    key: str
    name: str
    reason: str
    path: Path | None  # None when it was refused.


@dataclass(frozen=True)
class ListedAttempt:
    key: str
    folder: Path
    time: datetime | None
    late: bool  # As Canvas says.
    has_notebook: bool
    counts: bool


def open_files(attempts: Attempts) -> list[OpenFile]:
    found = []
    for key, file in sorted(attempts.unmatched.items(), key=lambda pair: pair[1].name):
        if given_as(key) not in attempts.senders:
            path = attempts.unmatched_folder(key) / file.copy
            found.append(OpenFile(key, file.name, file.reason, path if path.is_file() else None))
    return found


def attempts_of(enrolment: Enrolment, student: str) -> list[ListedAttempt]:
    """Those of the student and their group: the one that counts, then the others from the latest back."""
    found = []
    for name in enrolment.works(student):
        work = enrolment.attempts.as_found(name)
        for key, attempt in work.attempts.items():
            counts = (name, key) == (enrolment.work_of(student), work.counts)
            folder = enrolment.attempts.folder(name, key, work)
            listed = ListedAttempt(f"{name}/{key}", folder, attempt.time, attempt.late, attempt.has_notebook, counts)
            order = counts, attempt.time or datetime.min.replace(tzinfo=UTC), attempt.number, attempt.modified
            found.append((order, listed))
    return [listed for _, listed in sorted(found, key=lambda pair: pair[0], reverse=True)]


def choose_attempt(course: Course, lab: str, db: Any, student: str, key: str) -> None:
    """Make one of `attempts_of` count."""
    enrolment = Enrolment(course, lab, db)
    if key and not any(attempt.key == key and attempt.has_notebook for attempt in attempts_of(enrolment, student)):
        raise GridlabError(f"{student} has no such attempt with a notebook.")
    attempts, (chosen, _, wanted) = enrolment.attempts, key.partition("/")
    for name in [chosen] if key else enrolment.works(student):
        work = attempts.notice(name)
        automatic = work.automatic or work.counts
        if (counts := wanted or automatic) != work.counts:
            automatic = "" if automatic == counts else automatic
            attempts.works[name] = replace(work, counts=counts, automatic=automatic, outdated=True)
    _prefer(attempts, student, chosen)


def give_file(course: Course, lab: str, db: Any, key: str, student: str, replacing: bool = False) -> str:
    """Make an unmatched file a student's work, which then counts. Gives the student's id here."""
    enrolment = Enrolment(course, lab, db)
    attempts, name = enrolment.attempts, given_as(key)
    if not student:
        _remove_pages(enrolment, name)
        attempts.withdraw(name)
        attempts.save()
        return ""
    file = attempts.unmatched.get(key)
    if not file or not (path := attempts.unmatched_folder(key) / file.copy).is_file():
        raise GridlabError("That file was not kept. Name it <student id>.ipynb and take it in with `gridlab grade`.")
    with ExitStack() as stack:
        notebooks = [notebook.name for notebook in course.folder("source", lab).glob("*.ipynb")]
        contents = arrange([on_disk(path, path.name)], notebooks, stack)
        attempt = replace(attempt_of(contents.hashes), source="plain")
        found, sender = _identify(enrolment, student, name, replacing or not attempt.has_notebook)
        keep(attempts.home(name) / attempt.folder, {path: file.open for path, file in contents.files.items()})
    work = attempts.notice(name)
    work = replace(work, attempts=work.attempts | {attempt.folder: attempt})
    attempts.works[name] = replace(work, counts=attempt.folder, outdated=True) if attempt.has_notebook else work
    attempts.senders[name] = Sender(problem="" if attempt.has_notebook else contents.instead_of_a_notebook)
    return _give(enrolment, name, found, sender)


def name_student(course: Course, lab: str, db: Any, name: str, student: str, replacing: bool = False) -> str:
    """Say whose a submission is. It stays where it lies, with its marks, and counts for them. Gives their id here."""
    enrolment = Enrolment(course, lab, db)
    attempts = enrolment.attempts
    if name not in attempts.senders and name not in attempts.with_submission():
        raise GridlabError(f"There is no submission called {name}.")
    if student:
        replacing = replacing or name not in attempts.with_submission()
        return _give(enrolment, name, *_identify(enrolment, student, name, replacing))
    _remove_pages(enrolment, name)
    attempts.senders[name] = replace(attempts.senders.get(name, Sender()), members=())
    attempts.works[name] = replace(attempts.notice(name), chosen="")
    attempts.save()
    return ""


def _identify(enrolment: Enrolment, key: str, work: str, replacing: bool) -> tuple[str, Sender]:
    sources, key = Counter(sender.source for sender in enrolment.senders.values()), key.strip()
    student, sender = enrolment.identities.identify(key, max(sources, key=sources.__getitem__, default="plain"))
    if student in enrolment.dropped:
        raise GridlabError(f"{key} is dropped. Take them out of `dropped` in gridlab.toml first.")
    if enrolment.roster and student not in enrolment.students and not enrolment.identities.people_called(key):
        raise GridlabError(f"{key} is not on the roster. Give an id, username or email that is.")
    if student == work:
        raise GridlabError(f"{work} counts for that student already. Say whose the other submission is.")
    if not replacing and enrolment.work_of(student) in enrolment.submitted - {work}:
        raise HasWork(
            f"{enrolment.label(student)} has work already. This would replace it, and its marks would not count."
        )
    return student, sender


def _give(enrolment: Enrolment, work: str, student: str, sender: Sender) -> str:
    attempts = enrolment.attempts
    _remove_pages(enrolment, work, student)
    attempts.senders.setdefault(student, replace(sender, through="" if student in attempts.with_submission() else work))
    attempts.senders[work] = replace(attempts.senders.get(work, Sender()), members=(student,))
    _prefer(attempts, student, work)
    return student


def _prefer(attempts: Attempts, student: str, chosen: str) -> None:
    """Of all that came in for the student and their group, let this work count."""
    attempts.save()
    enrolment = Enrolment(attempts.course, attempts.lab, attempts.db)
    for name in enrolment.works(student):
        state = enrolment.state_of(student) if name == chosen else ""
        attempts.works[name] = replace(attempts.notice(name), chosen=state)
    attempts.save()


def _remove_pages(enrolment: Enrolment, *names: str) -> None:
    """The feedback of all whom a change of owner touches. It may show someone else's work."""
    course, lab = enrolment.attempts.course, enrolment.attempts.lab
    touched = {work for name in names for work in enrolment.works(name)}
    for student in {*names, *(s for s in enrolment.students if enrolment.work_of(s) in touched)}:
        if (pages := course.folder("feedback", lab, student)).exists():
            shutil.rmtree(pages)
            (course.root / "reports" / lab / "feedback.zip").unlink(missing_ok=True)
