"""Which LMS a download is from, and whose each of its parcels is."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from gridlab.disk import to_text
from gridlab.errors import GridlabError
from gridlab.intake import canvas, worksheet
from gridlab.intake.canvas import Named
from gridlab.intake.clues import Clues
from gridlab.intake.files import File
from gridlab.intake.names import SOURCES, readings
from gridlab.intake.parcels import Parcel, one_or_two
from gridlab.lms.spelling import words
from gridlab.lms.times import read_time


@dataclass
class Attempt:
    """What one student handed in at one time."""

    lms_id: str
    name: str = ""
    files: list[File] = field(default_factory=list)
    time: datetime | None = None
    sequence: int = 0  # Grows with each attempt, where the LMS gives a way to tell.
    late: bool = False
    unread_time: str = ""  # A time that was there but could not be understood.
    folder: str = ""  # Brightspace's name for it.


def recognise(parcels: list[Parcel], clues: Clues) -> str:
    """The layout that the instructor has named, else that of the LMS whose names most parcels have, else plain."""
    if clues.source == "plain":
        return "plain"
    if clues.source:
        if not _read(parcels, clues.source, clues):
            raise GridlabError(f"No file here is named as {clues.source.title()} names them. Leave out --from.")
        return clues.source
    found = {source: _read(parcels, source, clues) for source in SOURCES}

    def fit(source: str) -> tuple[int, int, bool, int]:
        """Where two fit alike, the one that leaves more to the student's own name for the file is the outer one."""
        names = [name for _, name in found[source]]
        return len(names), _senders(found[source]), source != "canvas", sum(len(name.file) for name in names)

    source = max(SOURCES, key=fit)
    named = found[source]
    with_work = sum(parcel.has_work for parcel, _ in named)
    others = sum(parcel.has_work for parcel in parcels) - with_work
    if source == "canvas":  # One lookalike must not decide for the class.
        fits = (with_work > 0 or not others) and len(named) >= others and canvas.is_canvas(named, others, clues)
    else:
        fits = len(named) >= max(others, 1) or _senders(named) > 1
        if fits:
            _refuse_shared_ids(named, source)
    return source if fits else "plain"


def sort_out(parcels: list[Parcel], source: str, clues: Clues, zone: tzinfo) -> tuple[list[Attempt], list[File]]:
    """The attempts in a download, and the files that fit no one."""
    named = _read(parcels, source, clues)
    groups: dict[object, list[Named]] = {}
    for parcel, name in named:
        # Canvas numbers each file, and gives one attempt a download.
        groups.setdefault((parcel.above, name.id, "" if source == "canvas" else name.when), []).append((parcel, name))
    parts = list(groups.values())
    if source == "canvas":
        parts = [part for group in parts for part in _versions(group, clues.notebooks)]
    attempts = [_attempt(part, source, zone) for part in parts]
    if source == "blackboard":
        _find_usernames(attempts, clues)
    if source == "moodle":
        _consult_worksheet(attempts, clues, zone)
    passed = {parcel.name for parcel, _ in named} | ({"index.html"} if source == "brightspace" else set())
    return attempts, [file for parcel in parcels if parcel.name not in passed for file in parcel.files]


def _read(parcels: list[Parcel], source: str, clues: Clues) -> list[Named]:
    if source == "canvas":
        return canvas.read_names(parcels, clues)
    return [(parcel, name) for parcel in parcels for name in readings(parcel.name, source)]


def _senders(named: list[Named]) -> int:
    return len({name.id for _, name in named})


def _refuse_shared_ids(named: list[Named], source: str) -> None:
    """In one download an id has one name."""
    first: dict[object, Named] = {}
    for parcel, name in named:
        other, known = first.setdefault((parcel.above, name.id), (parcel, name))
        if known.name != name.name:
            raise one_or_two(other, parcel, name.id, source)


def _versions(group: list[Named], notebooks: Sequence[str]) -> list[list[Named]]:
    """Where a Canvas download has two uploads of one notebook, the earlier is an attempt of its own."""
    known = {*notebooks, *(name.file for _, name in group)}
    seen, latest, earlier = set(), [], []
    for parcel, name in sorted(group, key=lambda named: -int(named[1].when or 0)):
        first = name.file if name.file in notebooks else canvas.first_name(name.file, known)
        if parcel.has_work and first in seen:
            earlier.append([(parcel, name)])
        else:
            latest.append((parcel, name))
        seen.add(first)
    return [latest, *earlier]


def _attempt(group: list[Named], source: str, zone: tzinfo) -> Attempt:
    _, first = group[0]
    attempt = Attempt(first.id, first.name)
    receipts = []
    for parcel, name in group:
        # Canvas renames a second helper.py to helper-1.py, which cannot be imported.
        own = re.sub(r"-\d+\.py$", ".py", name.file) if source == "canvas" else name.file
        files = [file.at(tuple(filter(None, (own, *file.parts[1:]))) or file.parts) for file in parcel.files]
        attempt.files += files
        if not own and not parcel.is_folder:
            receipts += files
    if source == "canvas":
        attempt.late = any(name.late for _, name in group)
        attempt.sequence = max(int(name.when or 0) for _, name in group)
    elif when := first.when:
        if source == "blackboard":
            when = f"{when[:10]} {when[11:].replace('-', ':')}"
        attempt.time = read_time(when, zone)
        attempt.sequence = int(f"{attempt.time:%Y%m%d%H%M%S}") if attempt.time else 0
        attempt.unread_time = "" if attempt.time else when
    if source == "blackboard":
        _read_receipts(attempt, receipts)
    if source == "brightspace":
        attempt.folder = "".join(group[0][0].name.partition(first.when)[:2])
    return attempt


def _consult_worksheet(attempts: list[Attempt], clues: Clues, zone: tzinfo) -> None:
    """Tell groups from participants, whose numbers may be the same, and find each attempt's time."""
    people, groups = worksheet.participants(clues.roster), worksheet.groups(clues.roster)
    for attempt in attempts:
        person, members = people.get(attempt.lms_id), worksheet.members(attempt.name, groups)
        group_id = f"{worksheet.GROUP}{attempt.lms_id or 'default'}"
        is_group = members or not attempt.lms_id or group_id in clues.senders or worksheet.is_group_name(attempt.name)
        if is_group and not (person and words(person.name) == words(attempt.name)):
            attempt.lms_id, person = group_id, next(iter(members), None)
        text = person.submitted.strip("-") if person else ""
        attempt.time = read_time(text, zone)
        attempt.unread_time = "" if attempt.time else text


def _read_receipts(attempt: Attempt, receipts: Iterable[File]) -> None:
    for receipt in receipts:
        lines = to_text(b"".join(receipt.head().splitlines(keepends=True)[:3])).splitlines()
        if who := re.fullmatch(r"[^:]+:\s*(.*?)\s*\(([^()]+)\)\s*", lines[0] if lines else ""):
            attempt.name = who[1]
            if attempt.lms_id.endswith(f"_{who[2]}"):  # Marks where the assignment's name ends.
                attempt.lms_id = f"{attempt.lms_id.removesuffix(f'_{who[2]}')}/{who[2]}"
        # The receipt's zone tells apart the two hours that share a name when the clocks go back.
        if attempt.time and (second := attempt.time.replace(fold=1)).tzname() in " ".join(lines[2:3]).split():
            attempt.time = second if second.utcoffset() != attempt.time.utcoffset() else attempt.time
        # It also holds the current mark, so keeping it would make marked work look like a new attempt.
        attempt.files = [file for file in attempt.files if file is not receipt] or [receipt.at(("typed text",))]


def _find_usernames(attempts: list[Attempt], clues: Clues) -> None:
    """Cut the assignment's name from `<assignment>_<username>`, either of which may hold underscores."""
    titles = {attempt.lms_id.partition("/")[0] for attempt in attempts if "/" in attempt.lms_id}
    shared = os.path.commonprefix([attempt.lms_id for attempt in attempts]).rpartition("_")[0]
    for attempt in attempts:
        whole = attempt.lms_id
        title = next((title for title in [*sorted(titles), clues.lab] if whole.startswith(f"{title}_")), "")
        endings = [whole[cut.end() :] for cut in re.finditer("_", whole)]
        if "/" in whole:
            attempt.lms_id = whole.partition("/")[2]
        elif title:
            attempt.lms_id = whole.removeprefix(f"{title}_")
        else:
            attempt.lms_id = next(
                filter(clues.knows, endings), whole.removeprefix(f"{shared}_") if shared else endings[0]
            )
