"""Which LMS a download is from, if any, and so who handed in each of its items, and when."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import tzinfo
from os.path import commonprefix
from statistics import median

from gridlab.disk import to_text
from gridlab.errors import GridlabError
from gridlab.intake.files import File
from gridlab.intake.folders import Expected, Item, is_student_number
from gridlab.intake.uploads import Upload
from gridlab.lms import SYSTEMS, blackboard, canvas, moodle
from gridlab.lms.base import DownloadName
from gridlab.lms.times import from_timestamp, read_time
from gridlab.render.text import printable
from gridlab.store.identity import Sender
from gridlab.store.submissions import TIMESTAMP

_Named = list[tuple[Item, DownloadName]]


def read_layout(items: list[Item], expected: Expected, zone: tzinfo) -> tuple[str, list[Upload], list[File]]:
    """The source, the uploads, and the files that fit no one."""
    source, named = _recognise(items, expected)
    if source == "plain":
        return source, *_plain_uploads(items, expected, zone)
    attempts: dict[object, _Named] = defaultdict(list)
    for item, name in named:
        attempts[item.above, name.id, name.when].append((item, name))
    if source == "canvas":
        uploads = [_canvas_upload(part) for own in attempts.values() for part in _versions(own, expected)]
    elif source == "moodle":
        uploads = _moodle_uploads(list(attempts.values()), expected, zone)
    elif source == "blackboard":
        uploads = _blackboard_uploads(list(attempts.values()), expected, zone)
    else:
        uploads = [_timed_upload(own, source, zone) for own in attempts.values()]
    used = {item.name for item, _ in named} | set(SYSTEMS[source].own_files)
    return source, uploads, [file for item in items if item.name not in used for file in item.files]


def _recognise(items: list[Item], expected: Expected) -> tuple[str, _Named]:
    """The layout that --from names, else that of the LMS whose names most items have, else plain."""
    if expected.layout == "plain":
        return "plain", []
    found = {source: _read_names(items, source, expected) for source in SYSTEMS if expected.layout in ("", source)}
    if source := expected.layout:
        if not found[source]:
            raise GridlabError(f"No file here is named as {source.title()} names them. Leave out --from.")
        return source, found[source]

    def fit(source: str) -> tuple[int, int, bool, int]:
        """Where two fit alike, the one that leaves more to the student's own name for the file is the outer one."""
        names = [name for _, name in found[source]]
        return len(names), len({name.id for name in names}), source != "canvas", sum(len(name.file) for name in names)

    named = found[source := max(found, key=fit)]
    with_work = [(item, name) for item, name in named if item.has_work]
    others = sum(item.has_work for item in items) - len(with_work)
    if source == "canvas":  # Many a plain name looks like Canvas's.
        fits = (with_work or not others) and len(named) >= others and _is_canvas(with_work or named, others, expected)
    else:
        fits = len(named) >= max(others, 1) or len({name.id for _, name in named}) > 1
    if not fits:
        return "plain", []
    _refuse_shared_ids(with_work or named if source == "canvas" else named, source, expected)
    return source, named


def _read_names(items: list[Item], source: str, expected: Expected) -> _Named:
    """Where a name has more than two numbers in a row, the roster or the rest of the class tells which are Canvas's."""
    found = [(item, names) for item in items if (names := SYSTEMS[source].read_name(item.name))]
    usual = median([names[0].number for _, names in found if len(names) == 1] or [0])

    def fit(name: DownloadName) -> tuple[bool, bool]:
        return expected.students.knows_in_canvas(name.name, name.id), usual / 3 < name.number < usual * 3

    return [(item, max(names, key=fit) if names[1:] else names[0]) for item, names in found]


def _is_canvas(named: _Named, others: int, expected: Expected) -> bool:
    names, students = [name for _, name in named], expected.students
    if any(name.late or canvas.is_anonymous(name.id) for name in names):
        return True
    known = {name.id for name in names if students.knows_in_canvas(name.name, name.id)}
    known_otherwise = sum(students.knows(item.stem) or students.knows(str(name.number)) for item, name in named)
    if known_otherwise > len(known) and 2 * known_otherwise >= len(named):
        return False
    return canvas.could_have_written(names, bool(known), bool(others))


def _refuse_shared_ids(named: _Named, source: str, expected: Expected) -> None:
    """In one download an id has one name, and one word with a number is no class."""
    first: dict[object, tuple[Item, DownloadName]] = {}
    is_one_word = source == "canvas" and len({name.name for _, name in named}) == 1
    for item, name in named:
        other, known = first.setdefault((item.above, name.id), (item, name))
        is_odd = is_one_word and item is not other and not expected.students.knows_in_canvas(name.name, name.id)
        if known.name != name.name or (
            is_odd and (known.file == name.file or len(named) > len(expected.notebooks) + 1)
        ):
            raise GridlabError(
                printable(
                    f"{other.name} and {item.name} may be from one {source.title()} student, {name.id}, or from two. "
                    f"Nothing was taken in. Add --from {source} or --from plain to say which."
                )
            )


def _files(named: _Named) -> list[File]:
    """Under the students' own names for them."""
    return [
        file.at(tuple(filter(None, (name.file, *file.parts[1:]))) or file.parts)
        for item, name in named
        for file in item.files
    ]


def _versions(named: _Named, expected: Expected) -> list[_Named]:
    """Where a Canvas download has two uploads of one notebook, the earlier is an attempt of its own."""
    known = {*expected.notebooks, *(name.file for _, name in named)}
    seen, latest, earlier = set(), [], []
    for item, name in sorted(named, key=lambda pair: -pair[1].number):
        first = canvas.first_name(name.file)
        first = first if first in known and name.file not in expected.notebooks else name.file
        if item.has_work and first in seen:
            earlier.append([(item, name)])
        else:
            latest.append((item, name))
        seen.add(first)
    return [latest, *earlier]


def _canvas_upload(named: _Named) -> Upload:
    _, main = max(named, key=lambda pair: (pair[0].files[0].is_notebook, pair[0].has_work, pair[1].number))
    sender = Sender(main.name, "canvas", main.id, file_id=str(main.number or ""), file_name=main.file)
    number, late = max(name.number for _, name in named), any(name.late for _, name in named)
    return Upload(sender, _files(named), number=number, late=late)


def _moodle_uploads(attempts: list[_Named], expected: Expected, zone: tzinfo) -> list[Upload]:
    """Their times are in the worksheet."""
    uploads, students, names = [], expected.students, [named[0][1] for named in attempts]
    listed = moodle.in_worksheet(names, students.roster, students.students_called)
    for named, name, (lms_id, text) in zip(attempts, names, listed):
        sender, time = Sender(name.name, "moodle", lms_id), read_time(text, zone)
        uploads.append(Upload(sender, _files(named), time, unclear_time="" if time else text))
    return uploads


def _timed_upload(named: _Named, source: str, zone: tzinfo) -> Upload:
    name = named[0][1]
    sender, time = Sender(name.name, source, name.id, folder=name.folder), read_time(name.when, zone)
    if not time:
        return Upload(sender, _files(named), unclear_time=name.when)
    return Upload(sender, _files(named), time, number=int(f"{time:%Y%m%d%H%M%S}"))


def _blackboard_uploads(attempts: list[_Named], expected: Expected, zone: tzinfo) -> list[Upload]:
    uploads, told = [], {}
    for named in attempts:
        # A receipt holds the current mark, so keeping it would make marked work look like a new attempt.
        work = [(item, name) for item, name in named if name.file or item.is_folder]
        upload = _timed_upload(work or named, "blackboard", zone)
        for file in [item.files[0] for item, name in named if not (name.file or item.is_folder)]:
            receipt = blackboard.read_receipt(to_text(b"".join(file.head().splitlines(keepends=True)[:3])), upload.time)
            told[upload.sender.lms_id] = receipt.username
            files = upload.files if work else [file.at(("typed text",))]
            upload = replace(upload, sender=replace(upload.sender, name=receipt.name), files=files, time=receipt.time)
        uploads.append(upload)
    wholes = [upload.sender.lms_id for upload in uploads]
    names = blackboard.usernames(wholes, told, expected.lab, expected.students.knows)
    return [replace(upload, sender=replace(upload.sender, lms_id=names[upload.sender.lms_id])) for upload in uploads]


def _plain_uploads(items: list[Item], expected: Expected, zone: tzinfo) -> tuple[list[Upload], list[File]]:
    """Each is <student>.ipynb, <student>.zip, <student>/ or <student>/<lab>/. Other labs' folders are passed over."""
    students, unmatched = expected.students, list[File]()
    with_work = [item for item in items if item.has_work and not _is_no_ones(item, expected)]
    shapes = {_shape(item.stem) for item in with_work} - {""}
    places = defaultdict(set)
    for item in with_work:
        places[item.stem.casefold()].add(item.above)
    # Where the students' folders have names without digits, one that lacks a notebook looks like any other.
    any_folder = not students.roster and any(item.is_folder and not _shape(item.stem) for item in with_work)
    labs = {expected.lab, *expected.other_labs}
    for item in items:  # Whatever lies beside this lab's folder in a student's is another lab too.
        if expected.lab in (folders := {file.parts[1] for file in item.files if file.parts[2:]}):
            labs |= folders

    def is_students(item: Item) -> bool:
        if item.stem.casefold() in places or students.knows(item.stem):
            return True
        is_alike = _shape(item.stem) in shapes if with_work else is_student_number(item.stem)
        if item.is_folder:
            return is_alike or any_folder or any(file.parts[1] in labs for file in item.files)
        return is_alike and not students.roster

    found: dict[tuple[str, tuple[str, ...]], list[File]] = defaultdict(list)
    for item in [item for item in items if item.name != ".ipynb_checkpoints"]:
        # Two sections may each have a 1.ipynb. Only the roster can say that they are one student's.
        sections = [] if students.knows(item.stem) else list(places.get(item.stem.casefold(), ()))
        student = "_".join((*item.above[len(commonprefix(sections)) :], item.stem)) if sections[1:] else item.stem
        files = [f for f in item.files if not (f.parts[2:] and f.parts[1] in labs and f.parts[1] != expected.lab)]
        if _is_no_ones(item, expected) or not is_students(item):
            unmatched += files
        elif files:
            found[student, item.above] += files
    return [_plain_upload(student, files, expected, zone) for (student, _), files in found.items()], unmatched


def _plain_upload(student: str, files: list[File], expected: Expected, zone: tzinfo) -> Upload:
    own, time, unclear = [], None, ""
    for file in files:
        rest = file.parts[2:] if file.parts[2:] and file.parts[1] == expected.lab else file.parts[1:]
        if rest == (TIMESTAMP,):
            if time := from_timestamp(file.head(), zone):
                continue
            unclear = to_text(file.head()).strip()[:60]
        if not rest and file.is_notebook and len(expected.notebooks) == 1:
            rest = (expected.notebooks[0],)  # The name only says whose it is, so the notebook takes the lab's.
        own.append(file.at(rest or file.parts))
    return Upload(Sender(lms_id=student), own, time, unclear_time=unclear)


def _is_no_ones(item: Item, expected: Expected) -> bool:
    return item.name.startswith(".") or item.name in expected.notebooks or all(file.leads_out for file in item.files)


def _shape(name: str) -> str:
    """What the ids of one class have in common: s001 and S417 have one shape. A name without digits has none."""
    masked = re.sub(r"\d+", lambda digits: "0" * len(digits[0]) if len(digits[0]) > 2 else "0", name.casefold())
    return masked if "0" in masked else ""
