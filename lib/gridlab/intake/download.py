"""Taking in a download: each student's latest attempt goes to submitted/, and every other file is accounted for."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from gridlab.errors import GridlabError
from gridlab.intake import layouts, plain, worksheet
from gridlab.intake.attempts import Outcome, order, refusal, take_attempts
from gridlab.intake.clues import Clues
from gridlab.intake.files import DOWNLOAD, File, in_folder, in_zip, on_disk, printable, safe_name
from gridlab.intake.layouts import Attempt
from gridlab.intake.names import source_of
from gridlab.intake.parcels import find_parcels
from gridlab.intake.senders import Sender, known_students, save_students
from gridlab.intake.store import Store
from gridlab.intake.strays import keep_strays, work_id
from gridlab.lms.roster import Roster

_NOBODY = "Its name fits no student. Say whose it is in `gridlab mark`, or take it in alone as <student id>.ipynb."


@dataclass(frozen=True)
class Problem:
    """A file that is not graded, and why."""

    file: str
    student: str  # Empty when it fits no one.
    reason: str
    key: str = ""  # Of a file that fits no one: how `choices` knows it.
    is_work: bool = False  # A notebook or a zip that fits no one.


@dataclass(frozen=True)
class Intake:
    source: str  # canvas, moodle, blackboard, brightspace or plain.
    files: dict[str, int] = field(default_factory=dict)  # How many the download holds from each sender.
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def take_in(path: Path, store: Store, notebooks: Sequence[str], roster: Roster | None, source: str = "") -> Intake:
    """Take in a folder, a zip or one notebook. `notebooks` are the lab's own. `source` names the layout, if given."""
    notebooks = [f"{name.removesuffix('.ipynb')}.ipynb" for name in notebooks]
    other_labs = {folder.name for folder in (store.course_root / "source").glob("*")} - {store.lab}
    try:
        with ExitStack() as stack:
            store.tidy()
            senders = known_students(store.course_root, store.lab)
            everyone = dict.fromkeys(store.students(), Sender()) | senders
            clues = Clues(store.lab, notebooks, other_labs, roster, everyone, source)
            intake, attempts, strays = _read(path, store, clues, stack)
            hashes: set[bytes] = set()
            for student, own in sorted(_by_student(attempts, intake, clues, store).items()):
                outcome = take_attempts(student, own, intake.source, store, notebooks)
                senders[student] = _sender(senders.get(student), own, intake.source, outcome, store, student)
                hashes |= outcome.hashes
                _report(student, own, outcome, intake)
            if intake.source == "moodle":
                senders = _with_groups(senders, intake, store, roster)
            save_students(store.course_root, store.lab, senders)
            intake.problems[:0] = _keep(strays, hashes, senders, store)
            store.tidy()
    except OSError as error:
        raise GridlabError(f"Taking in {path} stopped: {error}. Put that right and run the command again.") from None
    return intake


def remember_worksheet(store: Store, roster: Roster | None) -> None:
    """Keep what a Moodle worksheet says of this lab, since the next lab's will take its place."""
    senders = known_students(store.course_root, store.lab)
    if (updated := worksheet.with_worksheet(senders, roster)) != senders:
        save_students(store.course_root, store.lab, updated)


def _read(path: Path, store: Store, clues: Clues, stack: ExitStack) -> tuple[Intake, list[Attempt], list[File]]:
    files = _list(path, store, stack)
    if path.resolve() == (store.course_root / store.submitted_dir).resolve():
        files = [file for file in files if len(file.parts) <= 2]  # What lies deeper is in place already.
    parcels = find_parcels(files, clues, stack, not path.is_dir())
    source = layouts.recognise(parcels, clues)
    if source == "plain":
        attempts, strays = plain.sort_out(parcels, clues, store.zone)
    else:
        attempts, strays = layouts.sort_out(parcels, source, clues, store.zone)
    return Intake(source), attempts, strays


def _list(path: Path, store: Store, stack: ExitStack) -> list[File]:
    if not path.exists():
        raise GridlabError(f"There is no folder or zip at {path}. Check the path.")
    if store.course_root.resolve().is_relative_to(path.resolve()):
        raise GridlabError(f"{path} holds the course itself. Give a folder or zip that holds only submissions.")
    if path.is_dir():
        files = list(in_folder(path))
    elif (file := on_disk(path.resolve(), path.name)).is_notebook or source_of(path.name):
        files = [file]
    else:
        files = in_zip(file.at(()), DOWNLOAD, stack)
        if files and not files[0].parts:
            raise GridlabError(f"{path} is refused: {files[0].refused}. Download it again, or give it as a folder.")
    if not files:
        raise GridlabError(f"{path} holds no files. Give the folder or zip with the students' notebooks.")
    return files


def _by_student(attempts: list[Attempt], intake: Intake, clues: Clues, store: Store) -> dict[str, list[Attempt]]:
    """Ids that differ only in case are one student's, as first spelt in any lab, unless the roster lists both."""
    listed = {value for person in clues.roster.people for value in person.ids.values()} if clues.roster else set()
    spellings = {student.casefold(): student for student in [*store.students_of_any_lab(), *clues.senders]}
    students: dict[str, list[Attempt]] = {}
    for attempt in sorted(attempts, key=lambda attempt: attempt.lms_id.swapcase()):
        own = student = safe_name(attempt.lms_id.lstrip("."))
        if own not in clues.senders and intake.source != "canvas":  # Canvas's anonymous ids do differ in case alone.
            first = spellings.setdefault(own.casefold(), own)
            student = own if {own, first} <= listed else first
        if student != own:
            intake.notes.append(f"{own} is taken to be {student}, as the two differ only in case.")
        students.setdefault(student, []).append(attempt)
    return students


def _sender(
    known: Sender | None, own: list[Attempt], source: str, outcome: Outcome, store: Store, student: str
) -> Sender:
    latest, current = max(own, key=order), store.current(student)
    sender = known or Sender(lms_id=latest.lms_id)
    if source != "plain":  # A copy put in by hand says nothing new of who this is.
        name = printable(latest.name or next((attempt.name for attempt in own if attempt.name), ""))
        sender = replace(sender, name=name, source=source, lms_id=latest.lms_id, folder=latest.folder)
        if current and current.source != "plain":
            sender = replace(sender, marked_late=current.late)
    if source == "canvas":
        sender = replace(sender, file_id=str(max(latest.sequence, int(sender.file_id or 0)) or ""))
    if outcome.installed:  # What a person decided was about other work. A plain name may even be another student's.
        sender = replace(sender, automatic="", members=() if sender.source == "plain" else sender.members)
    doubt = sender.doubt if outcome.doubt is None else outcome.doubt
    return replace(sender, problem="" if current else outcome.lack, doubt=doubt, through="")


def _report(student: str, own: list[Attempt], outcome: Outcome, intake: Intake) -> None:
    intake.files[student] = sum(len(attempt.files) for attempt in own)
    intake.notes.extend(f"{student}: {note}" for note in outcome.notes)
    intake.problems.extend(Problem(printable(file.shown), student, reason) for file, reason in outcome.unused)


def _with_groups(senders: dict[str, Sender], intake: Intake, store: Store, roster: Roster | None) -> dict[str, Sender]:
    for work in [work for work in intake.files if work.startswith(worksheet.GROUP)]:
        number = work.removeprefix(worksheet.GROUP)
        if number in senders and senders[number].name == senders[work].name:  # It came in once without the worksheet.
            store.retire(number)
            del senders[number]
            intake.notes.append(
                f"{number} was a group, and is now {work}. Enter again any marks that you gave {number}."
            )
    updated = worksheet.with_worksheet(senders, roster, afresh=True)
    for work, sender in senders.items():
        if sender.members and set(sender.members) != set(updated[work].members):
            intake.notes.append(
                f"By this worksheet, the members of {sender.name} are now {', '.join(updated[work].members)}."
            )
    return updated


def _keep(strays: list[File], placed: set[bytes], senders: Mapping[str, Sender], store: Store) -> list[Problem]:
    """Those that a person has given to a student are no problem any more."""
    reasons = [(file, refusal(file) if file.refused else _NOBODY) for file in strays]
    return [
        Problem(printable(file.shown), "", reason, key, file.is_notebook or file.parts[-1].lower().endswith(".zip"))
        for (file, reason), key in zip(reasons, keep_strays(store, reasons, placed))
        if work_id(key) not in senders
    ]
