"""Taking in a download: each student's latest attempt goes to submitted/, and every other file is accounted for."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path

from gridlab.errors import GridlabError
from gridlab.intake import layouts, plain
from gridlab.intake.contents import Contents, arrange
from gridlab.intake.files import DOWNLOAD, File, in_folder, in_zip, on_disk, safe_name
from gridlab.intake.layouts import Attempt
from gridlab.intake.roster import Roster
from gridlab.intake.senders import Sender, known_students, save_students
from gridlab.intake.store import Store, Version
from gridlab.intake.times import read_time, to_timestamp


@dataclass(frozen=True)
class Problem:
    """A file that is not graded, and why."""

    file: str
    student: str  # Empty when it fits no one.
    reason: str


@dataclass(frozen=True)
class Intake:
    source: str  # canvas, moodle, blackboard, brightspace or plain.
    taken: list[str] = field(default_factory=list)  # Who has a notebook in this download, new or not.
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Printable doubts about times of submission.


def take_in(
    path: Path,
    course_root: Path,
    submitted_dir: Path,
    lab: str,
    notebooks: Sequence[str],
    roster: Roster | None,
    zone: tzinfo,
) -> Intake:
    """Take in a folder, a zip or one notebook. `notebooks` are the lab's own, and `zone` is that of the LMS's times."""
    store = Store(course_root, str(submitted_dir), lab, zone)
    notebooks = [f"{name.removesuffix('.ipynb')}.ipynb" for name in notebooks]
    senders = known_students(course_root, lab)
    try:
        with ExitStack() as stack:
            store.tidy()
            intake, attempts = _read(path, store, notebooks, roster, zone, stack)
            students: dict[str, list[Attempt]] = {}
            for attempt in attempts:
                students.setdefault(safe_name(attempt.lms_id.lstrip(".")), []).append(attempt)
            for student, own in sorted(students.items()):
                sender = _take(student, own, store, notebooks, intake)
                known = senders.get(student)
                if known and intake.source == "plain":  # A copy put in by hand says nothing new of who this is.
                    sender = replace(known, problem=sender.problem)
                senders[student] = sender
            save_students(course_root, lab, senders)
            store.tidy()
    except OSError as error:
        raise GridlabError(f"Taking in {path} stopped: {error}. Put that right and run the command again.") from None
    return replace(intake, taken=sorted(set(intake.taken)))


def _read(
    path: Path, store: Store, notebooks: Sequence[str], roster: Roster | None, zone: tzinfo, stack: ExitStack
) -> tuple[Intake, list[Attempt]]:
    other_labs = {folder.name for folder in (store.course_root / "source").glob("*")}
    files = _list(path, store, stack)
    in_place = []
    if path.resolve() == Path(store.submitted_dir).resolve():
        in_place = [file.parts[0] for file in files if file.parts[1:-1][:1] == (store.lab,)]
        files = [file for file in files if len(file.parts) <= 2]
    files = _open_downloads(files, stack)
    source = layouts.recognise(files)
    if source == "plain":
        if not in_place:
            files = plain.unwrap(files, store.lab, notebooks, not path.is_dir(), stack)
        ids = {value.casefold() for p in roster.people for value in (p.name, *p.ids.values())} if roster else None
        attempts, strays = plain.sort_out(files, store.lab, notebooks, other_labs, ids, zone)
    else:
        attempts, strays = layouts.sort_out(files, source, store.lab, notebooks, zone)
    if source == "moodle" and roster:
        # Participant numbers belong to one assignment, so another lab's worksheet lends no times.
        times = {person.ids.get("moodle"): person.submitted.strip("-") for person in roster.people}
        for attempt in attempts:
            attempt.time = read_time(text := times.get(attempt.lms_id, ""), zone)
            attempt.unread_time = "" if attempt.time else text
    nobody = "Its name fits no student. To grade it, name it <student id>.ipynb and take it in by itself."
    problems = [Problem(_printable(file.shown), "", _refusal(file) if file.refused else nobody) for file in strays]
    return Intake(source, in_place, problems), attempts


def _list(path: Path, store: Store, stack: ExitStack) -> list[File]:
    if not path.exists():
        raise GridlabError(f"There is no folder or zip at {path}. Check the path.")
    if store.course_root.resolve().is_relative_to(path.resolve()):
        raise GridlabError(f"{path} holds the course itself. Give a folder or zip that holds only submissions.")
    if path.is_dir():
        files = list(in_folder(path))
    elif (file := on_disk(path.resolve(), path.name)).is_notebook or layouts.has_lms_name(file):
        files = [file]
    else:
        files = in_zip(file.at(()), DOWNLOAD, stack)
        if files and not files[0].parts:
            raise GridlabError(f"{path} is refused: {files[0].refused}. Download it again, or give it as a folder.")
    if not files:
        raise GridlabError(f"{path} holds no files. Give the folder or zip with the students' notebooks.")
    return files


def _open_downloads(files: list[File], stack: ExitStack, depth: int = 0) -> list[File]:
    """Open the zips that are themselves LMS downloads. A student's zip waits for that student's turn."""
    opened = []
    for file in files:
        is_download = False
        if file.is_zip and depth < 3 and not layouts.has_lms_name(file):
            with ExitStack() as trial:
                members = in_zip(file, DOWNLOAD, trial)
                if is_download := layouts.recognise(members) != "plain":
                    stack.push(trial.pop_all())
        opened += _open_downloads(members, stack, depth + 1) if is_download else [file]
    return opened


def _take(student: str, attempts: list[Attempt], store: Store, notebooks: Sequence[str], intake: Intake) -> Sender:
    """Go through a student's attempts from the latest back. The first with a notebook is the one to grade."""
    attempts.sort(key=lambda attempt: (attempt.sequence, _modified(attempt)), reverse=True)
    chosen, problem = False, ""
    for attempt in attempts:
        with ExitStack() as stack:
            contents = arrange(attempt.files, notebooks, stack)
            stamp = to_timestamp(attempt.time) if attempt.time else ""
            version = Version(contents.digest, intake.source, attempt.sequence, stamp, _modified(attempt), attempt.late)
            reasons = [(file, _refusal(file)) for file in contents.refused]
            if not chosen and contents.has_notebook:
                chosen = True
                intake.taken.append(student)
                if attempt.unread_time:
                    intake.notes.append(f"{student}: the time {attempt.unread_time!r} is unclear, so none is recorded.")
                reason = _offer(student, version, contents, store, intake.notes)
                reasons += [(file, reason) for path, file in contents.files.items() if reason and ".ipynb" in path]
            else:
                store.keep(student, version, contents)
                if not chosen:
                    lack = _lack(contents)
                    problem = problem or lack
                    unused = list(contents.files.values()) or ([] if reasons else attempt.files)
                    reasons += [(file, f"No notebook: {lack}.") for file in unused]
            intake.problems.extend(Problem(_printable(file.shown), student, reason) for file, reason in reasons)
    current = store.current(student)
    name = _printable(next((attempt.name for attempt in attempts if attempt.name), ""))
    return Sender(name, intake.source, attempts[0].lms_id, bool(current and current.late), "" if current else problem)


def _offer(student: str, new: Version, contents: Contents, store: Store, notes: list[str]) -> str:
    """Install an attempt unless a later one is there. Says why not, if not."""
    old = store.current(student)
    if old and old.digest == new.digest and not (new.sequence and old.sequence and new.sequence != old.sequence):
        # The same work again, perhaps now with a worksheet, in another time zone, or no longer marked late.
        if new.source != "plain" or new.timestamp:
            latest = replace(new, timestamp=new.timestamp or old.timestamp, modified=old.modified)
            if latest != old:
                store.update(student, latest)
        return ""
    if old:
        old = replace(old, timestamp=store.as_it_is(student).timestamp)  # nbgrader may have collected since.
        if _is_earlier(new, old, any(kept.digest == new.digest for kept in store.kept(student).values())):
            store.keep(student, new, contents)
            return (
                f"A later attempt is already in, so this one is kept in attempts/{student}/{store.lab}. "
                f"To grade it instead, move submitted/{student}/{store.lab} away and take it in again."
            )
        if new.source == "moodle" and new.timestamp and new.timestamp == old.timestamp:
            notes.append(f"{student}: the work has changed but the worksheet's time has not. Download a new worksheet.")
    store.install(student, new, contents)
    return ""


def _is_earlier(new: Version, old: Version, seen_before: bool) -> bool:
    if new.source == old.source and new.sequence and old.sequence and new.sequence != old.sequence:
        return new.sequence < old.sequence
    timed = bool(new.timestamp and old.timestamp) and new.timestamp != old.timestamp
    dated = bool(new.modified and old.modified) and new.modified != old.modified
    if new.source == "moodle":  # A new worksheet may lie beside an old download, so any sign of age counts.
        return seen_before or (timed and new.timestamp < old.timestamp) or (dated and new.modified < old.modified)
    if timed:
        return new.timestamp < old.timestamp
    return new.modified < old.modified if dated else seen_before


def _lack(contents: Contents) -> str:
    if contents.refused:
        return f"{_printable(contents.refused[0].shown)} was refused, as {contents.refused[0].refused}"
    names = [path.rpartition("/")[2] for path in contents.files]
    if not names:
        return "sent no file of their own"
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"sent only {_printable(', '.join(names[:3]))}{more}"


def _modified(attempt: Attempt) -> float:
    return max((file.modified for file in attempt.files), default=0)


def _refusal(file: File) -> str:
    return f"Refused: {file.refused}."


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)
