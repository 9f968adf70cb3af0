"""Whose each entry is in a plain folder: <student>.ipynb, <student>.zip, <student>/ or <student>/<lab>/."""

from collections import defaultdict
from datetime import tzinfo

from gridlab.disk import to_text
from gridlab.intake.clues import Clues
from gridlab.intake.entries import Entry, looks_like_a_student_number, shape
from gridlab.intake.files import File
from gridlab.intake.layouts import Attempt
from gridlab.intake.times import from_timestamp


def sort_out(entries: list[Entry], clues: Clues, zone: tzinfo) -> tuple[list[Attempt], list[File]]:
    """The attempts, and the files that fit no one. Other labs' folders are passed over."""
    entries = [entry for entry in entries if entry.name != ".ipynb_checkpoints"]
    strays = [file for entry in entries for file in entry.files if _is_stray(entry, file, clues)]
    entries = [entry for entry in entries if not all(_is_stray(entry, file, clues) for file in entry.files)]
    with_work = [entry for entry in entries if entry.has_work]
    shapes = {shape(entry.stem) for entry in with_work}
    stems = {entry.stem.casefold() for entry in with_work}
    # Where the students' folders have names without digits, one that lacks a notebook looks like any other.
    any_folder = "" in {shape(entry.stem) for entry in with_work if entry.is_folder} and not clues.roster
    others = _other_labs(entries, clues)
    places = defaultdict(set)
    for entry in with_work:
        places[entry.stem.casefold()].add(entry.above)

    attempts: dict[object, Attempt] = {}
    for entry in entries:
        is_students = entry.has_work or entry.stem.casefold() in stems or clues.knows(entry.stem)
        if entry.is_folder:
            is_students = is_students or any_folder or any(f.parts[1] in (clues.lab, *others) for f in entry.files)
        if entry.is_folder or not clues.roster:
            alike = shape(entry.stem) in shapes - {""} if with_work else looks_like_a_student_number(entry.stem)
            is_students = is_students or alike
        files = [
            f for f in entry.files if not _is_stray(entry, f, clues) and not (f.parts[2:] and f.parts[1] in others)
        ]
        if not is_students:
            strays += files
        elif files:
            # Two sections may each have a 1.ipynb. Only the roster can say that they are one student's.
            apart = len(places[entry.stem.casefold()]) > 1 and not clues.knows(entry.stem)
            student = "_".join((*entry.above[-1:], entry.stem)) if apart else entry.stem
            attempt = attempts.setdefault((entry.above, entry.stem), Attempt(student))
            for file in files:
                _add(file, attempt, clues, zone)
    return list(attempts.values()), strays


def _is_stray(entry: Entry, file: File, clues: Clues) -> bool:
    return entry.name.startswith(".") or "leads out" in file.refused or entry.name in clues.notebooks


def _other_labs(entries: list[Entry], clues: Clues) -> set[str]:
    """The course's, and any folder that lies beside this lab's in a student's."""
    found = set(clues.other_labs)
    for entry in entries:
        folders = {file.parts[1] for file in entry.files if len(file.parts) > 2}
        if clues.lab in folders:
            found |= folders
    return found - {clues.lab}


def _add(file: File, attempt: Attempt, clues: Clues, zone: tzinfo) -> None:
    rest = file.parts[1:]
    if len(rest) > 1 and rest[0] == clues.lab:
        rest = rest[1:]
    if rest == ("timestamp.txt",):
        attempt.time = from_timestamp(file.head(), zone)
        attempt.unread_time = "" if attempt.time else to_text(file.head()).strip()[:60]
        if attempt.time:
            return
    if not rest and file.is_notebook and len(clues.notebooks) == 1:
        rest = (clues.notebooks[0],)  # The name only says whose it is, so the notebook takes the lab's.
    attempt.files.append(file.at(rest or file.parts))
