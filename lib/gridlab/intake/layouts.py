"""Which LMS a download is from, if any, and so who handed in each of its items, and when."""

import re
from collections import defaultdict
from datetime import tzinfo
from os.path import commonprefix
from statistics import median

from gridlab.disk import to_text
from gridlab.errors import GridlabError
from gridlab.intake.files import File
from gridlab.intake.folders import Item, is_student_number
from gridlab.intake.uploads import Upload
from gridlab.lms import SYSTEMS
from gridlab.lms.base import DownloadName, Expected, Named, Sender
from gridlab.lms.times import from_timestamp
from gridlab.render.text import printable
from gridlab.store.submissions import TIMESTAMP


def read_layout(items: list[Item], expected: Expected, zone: tzinfo) -> tuple[str, list[Upload], list[File]]:
    """The source, the uploads, and the files that fit no one."""
    source, named = _recognise(items, expected)
    if source == "plain":
        return source, *_plain_uploads(items, expected, zone)
    attempts: dict[object, Named[Item]] = defaultdict(list)
    for item, name in named:
        attempts[item.above, name.id, name.when].append((item, name))
    uploads = [
        Upload(one.sender, _files(one.named), one.time, one.number, one.late, one.unclear_time)
        for one in SYSTEMS[source].hand_ins(list(attempts.values()), expected, zone)
    ]
    used = {item.name for item, _ in named} | set(SYSTEMS[source].own_files)
    return source, uploads, [file for item in items if item.name not in used for file in item.files]


def _recognise(items: list[Item], expected: Expected) -> tuple[str, Named[Item]]:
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
        is_telling = not SYSTEMS[source].has_plain_names
        return len(names), len({name.id for name in names}), is_telling, sum(len(name.file) for name in names)

    named = found[source := max(found, key=fit)]
    lms, with_work = SYSTEMS[source], [(item, name) for item, name in named if item.has_work]
    others = sum(item.has_work for item in items) - len(with_work)
    if not lms.wrote(named, others, expected):
        return "plain", []
    _refuse_shared_ids(with_work or named if lms.has_plain_names else named, source, expected)
    return source, named


def _read_names(items: list[Item], source: str, expected: Expected) -> Named[Item]:
    """Where a name can be read in several ways, the roster or the rest of the class tells which is right."""
    found = [(item, names) for item in items if (names := SYSTEMS[source].read_name(item.name))]
    usual = median([names[0].number for _, names in found if len(names) == 1] or [0])

    def fit(name: DownloadName) -> tuple[bool, bool]:
        return expected.students.knows_from(source, name), usual / 3 < name.number < usual * 3

    return [(item, max(names, key=fit) if names[1:] else names[0]) for item, names in found]


def _refuse_shared_ids(named: Named[Item], source: str, expected: Expected) -> None:
    """In one download an id has one name, and one word with a number is no class."""
    first: dict[object, tuple[Item, DownloadName]] = {}
    is_one_word = SYSTEMS[source].has_plain_names and len({name.name for _, name in named}) == 1
    for item, name in named:
        other, known = first.setdefault((item.above, name.id), (item, name))
        is_odd = is_one_word and item is not other and not expected.students.knows_from(source, name)
        if known.name != name.name or (
            is_odd and (known.file == name.file or len(named) > len(expected.notebooks) + 1)
        ):
            raise GridlabError(
                printable(
                    f"{other.name} and {item.name} may be from one {source.title()} student, {name.id}, or from two. "
                    f"Nothing was taken in. Add --from {source} or --from plain to say which."
                )
            )


def _files(named: Named[Item]) -> list[File]:
    """Under the students' own names for them."""
    return [
        file.at(tuple(filter(None, (name.file, *file.parts[1:]))) or file.parts)
        for item, name in named
        for file in item.files
    ]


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
