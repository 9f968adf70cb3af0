"""Whose each parcel is in a plain folder: <student>.ipynb, <student>.zip, <student>/ or <student>/<lab>/."""

from collections import defaultdict
from datetime import tzinfo

from gridlab.disk import to_text
from gridlab.intake.clues import Clues
from gridlab.intake.files import File
from gridlab.intake.layouts import Attempt
from gridlab.intake.parcels import Parcel, looks_like_a_student_number, shape
from gridlab.lms.times import from_timestamp


def sort_out(parcels: list[Parcel], clues: Clues, zone: tzinfo) -> tuple[list[Attempt], list[File]]:
    """The attempts, and the files that fit no one. Other labs' folders are passed over."""
    parcels = [parcel for parcel in parcels if parcel.name != ".ipynb_checkpoints"]
    strays = [file for parcel in parcels for file in parcel.files if _is_stray(parcel, file, clues)]
    parcels = [parcel for parcel in parcels if not all(_is_stray(parcel, file, clues) for file in parcel.files)]
    with_work = [parcel for parcel in parcels if parcel.has_work]
    shapes = {shape(parcel.stem) for parcel in with_work}
    stems = {parcel.stem.casefold() for parcel in with_work}
    # Where the students' folders have names without digits, one that lacks a notebook looks like any other.
    any_folder = "" in {shape(parcel.stem) for parcel in with_work if parcel.is_folder} and not clues.roster
    others = _other_labs(parcels, clues)
    places = defaultdict(set)
    for parcel in with_work:
        places[parcel.stem.casefold()].add(parcel.above)

    attempts: dict[object, Attempt] = {}
    for parcel in parcels:
        is_students = parcel.has_work or parcel.stem.casefold() in stems or clues.knows(parcel.stem)
        if parcel.is_folder:
            is_students = is_students or any_folder or any(f.parts[1] in (clues.lab, *others) for f in parcel.files)
        if parcel.is_folder or not clues.roster:
            alike = shape(parcel.stem) in shapes - {""} if with_work else looks_like_a_student_number(parcel.stem)
            is_students = is_students or alike
        files = [
            f for f in parcel.files if not _is_stray(parcel, f, clues) and not (f.parts[2:] and f.parts[1] in others)
        ]
        if not is_students:
            strays += files
        elif files:
            # Two sections may each have a 1.ipynb. Only the roster can say that they are one student's.
            apart = len(places[parcel.stem.casefold()]) > 1 and not clues.knows(parcel.stem)
            student = "_".join((*parcel.above[-1:], parcel.stem)) if apart else parcel.stem
            attempt = attempts.setdefault((parcel.above, parcel.stem), Attempt(student))
            for file in files:
                _add(file, attempt, clues, zone)
    return list(attempts.values()), strays


def _is_stray(parcel: Parcel, file: File, clues: Clues) -> bool:
    return parcel.name.startswith(".") or "leads out" in file.refused or parcel.name in clues.notebooks


def _other_labs(parcels: list[Parcel], clues: Clues) -> set[str]:
    """The course's, and any folder that lies beside this lab's in a student's."""
    found = set(clues.other_labs)
    for parcel in parcels:
        folders = {file.parts[1] for file in parcel.files if len(file.parts) > 2}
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
