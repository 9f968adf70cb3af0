"""What a person decides about a download: whose a file is, and which attempt counts.

Each choice holds through later downloads until new work arrives, and is undone by choosing "". The caller holds the
course's lock for a change, and grades afterwards.
"""

import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from gridlab.course.folder import Course
from gridlab.errors import GridlabError
from gridlab.intake.attempts import lack
from gridlab.intake.contents import arrange
from gridlab.intake.enrolment import Enrolment
from gridlab.intake.files import in_folder, on_disk
from gridlab.intake.senders import Sender, known_students, save_students
from gridlab.intake.store import Store, Version, store_of
from gridlab.intake.strays import known_strays, path_of, work_id
from gridlab.lms.times import from_timestamp


@dataclass(frozen=True)
class Unused:
    """A file that fits no student, or is all that a student sent and no notebook."""

    key: str
    name: str
    student: str  # Empty when it fits no one.
    reason: str
    path: Path | None  # None when it was refused.
    is_notebook: bool  # Or a zip, which may hold one.


@dataclass(frozen=True)
class KeptAttempt:
    key: str
    folder: Path
    time: datetime | None
    late: bool  # As Canvas says.
    has_notebook: bool
    counts: bool


def unused_files(course: Course, lab: str) -> list[Unused]:
    store, enrolment = store_of(course, lab), Enrolment(course, lab)
    found, senders = [], known_students(course.root, lab)
    for key, stray in known_strays(store).items():
        if work_id(key) not in senders:
            path = path_of(store, key, stray)
            path = path if path and path.is_file() else None
            found.append(
                Unused(key, stray.name, "", stray.reason, path, bool(path and on_disk(path, path.name).is_work))
            )
    for student in [s for s in enrolment.students if enrolment.work_of(s) not in enrolment.submitted]:
        for work in enrolment.works(student):
            reason = f"No notebook: {enrolment.sender(work).problem}."
            for name in store.kept(work):
                for file in in_folder(folder := store.attempts(work) / name):
                    if file.shown != "timestamp.txt":
                        key = f"{work}/{name}/{file.shown}"
                        found.append(Unused(key, file.shown, student, reason, folder / file.shown, False))
    return found


def give_file(course: Course, lab: str, key: str, student: str) -> str:
    """Make an unused file a student's work, which then counts. Gives the student's id here."""
    if "/" in key:  # It came under some student's name.
        return name_student(course, lab, key.partition("/")[0], student)
    store, work = store_of(course, lab), work_id(key)
    stray, senders = known_strays(store).get(key), known_students(course.root, lab)
    if not student:
        if senders.pop(work, None):  # Only copies go: the file itself stays among the strays.
            save_students(course.root, lab, senders)
            for folder in (store.folder(work), store.attempts(work)):
                shutil.rmtree(folder, ignore_errors=True)
        return ""
    path = path_of(store, key, stray) if stray else None
    if not path or not path.is_file():
        raise GridlabError("That file was not kept. Name it <student id>.ipynb and take it in with `gridlab grade`.")
    _identify(Enrolment(course, lab), student)
    notebooks = [notebook.name for notebook in course.folder("source", lab).glob("*.ipynb")]
    with ExitStack() as stack:
        contents = arrange([on_disk(path, path.name)], notebooks, stack)
        if not contents.has_notebook:
            store.keep(work, Version(contents.digest, "plain"), contents)
        elif not store.current(work):
            store.install(work, Version(contents.digest, "plain"), contents)
    store.tidy()
    problem = "" if contents.has_notebook else lack(contents)
    save_students(course.root, lab, senders | {work: Sender(problem=problem)})
    return name_student(course, lab, work, student)


def name_student(course: Course, lab: str, work: str, student: str) -> str:
    """Say whose a submission is. It stays where it lies, with its marks, and counts for them. Gives their id here."""
    senders = known_students(course.root, lab)
    if work not in senders and work not in course.students(lab):
        raise GridlabError(f"There is no submission called {work}.")
    own = replace(senders.get(work, Sender()), members=(), chosen="")
    if not student:
        save_students(course.root, lab, senders | {work: own})
        return ""
    found, sender = _identify(Enrolment(course, lab), student)
    if found == work:
        raise GridlabError(f"{work} counts for that student already. Say whose the other submission is.")
    senders.setdefault(found, replace(sender, through="" if found in course.students(lab) else work))
    save_students(course.root, lab, senders | {work: replace(own, members=(found,))})
    _prefer(course, lab, found, work)
    return found


def attempts_of(course: Course, lab: str, student: str) -> list[KeptAttempt]:
    """Those of the student and their group: the one that counts, then the others from the latest back."""
    store, enrolment = store_of(course, lab), Enrolment(course, lab)
    found = []
    for work in enrolment.works(student):
        places = {store.attempts(work) / name: version for name, version in store.kept(work).items()}
        if current := store.current(work):
            places[store.folder(work)] = replace(current, timestamp=store.as_it_is(work).timestamp)
        for folder, version in places.items():
            counts = folder == store.folder(enrolment.work_of(student))
            time = from_timestamp(version.timestamp.encode(), UTC)
            attempt = KeptAttempt(
                f"{work}/{version.name}", folder, time, version.late, any(folder.rglob("*.ipynb")), counts
            )
            found.append(((counts, version.timestamp, version.sequence, version.modified), attempt))
    return [attempt for _, attempt in sorted(found, key=lambda pair: pair[0], reverse=True)]


def choose_attempt(course: Course, lab: str, student: str, key: str) -> None:
    """Make one of `attempts_of` count."""
    store = store_of(course, lab)
    store.tidy()
    if not key:
        for work in Enrolment(course, lab).works(student):
            if automatic := known_students(course.root, lab).get(work, Sender()).automatic:
                _bring_back(store, work, automatic)
        _prefer(course, lab, student, "")
        return
    if not any(attempt.key == key and attempt.has_notebook for attempt in attempts_of(course, lab, student)):
        raise GridlabError(f"{student} has no such attempt with a notebook.")
    work, _, name = key.partition("/")
    _bring_back(store, work, name)
    _prefer(course, lab, student, work)


def _identify(enrolment: Enrolment, key: str) -> tuple[str, Sender]:
    sources = Counter(sender.source for sender in enrolment.senders.values())
    student, sender = enrolment.identify(key.strip(), max(sources, key=sources.__getitem__, default="plain"))
    if student in enrolment.dropped:
        raise GridlabError(f"{key} is dropped. Take them out of `dropped` in gridlab.toml first.")
    if enrolment.roster and student not in enrolment.students and not enrolment.is_listed(key.strip()):
        raise GridlabError(f"{key} is not on the roster. Give an id, username or email that is.")
    return student, sender


def _bring_back(store: Store, work: str, name: str) -> None:
    current, senders = store.current(work), known_students(store.course_root, store.lab)
    kept = [(folder, version) for folder, version in store.kept(work).items() if version.name == name]
    if kept and not (current and current.name == name):
        folder, version = kept[-1]
        store.restore(work, folder)
        sender = senders.get(work, Sender())
        automatic = sender.automatic or (current.name if current else "")
        senders[work] = replace(sender, automatic="" if automatic == name else automatic, marked_late=version.late)
        save_students(store.course_root, store.lab, senders)


def _prefer(course: Course, lab: str, student: str, chosen: str) -> None:
    """Of all that came in for the student and their group, let this work count."""
    enrolment, senders = Enrolment(course, lab), known_students(course.root, lab)
    for work in enrolment.works(student):
        state = enrolment.state_of(student) if work == chosen else ""
        senders[work] = replace(senders.get(work, Sender()), chosen=state)
    save_students(course.root, lab, senders)
