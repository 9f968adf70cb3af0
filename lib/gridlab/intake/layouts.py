"""Whose each file is, read from the names that each LMS gives to its downloads."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from gridlab.intake.files import File
from gridlab.intake.times import read_time

_CANVAS = r"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>{0})_(?P<when>{0})_(?P<file>.+)"
_PATTERNS = {
    "moodle": [r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?"],
    "blackboard": [r"(?P<id>.+?_.+?)_attempt_(?P<when>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"],
    "brightspace": [
        r"(?P<id>\d+)-\d+ ?- (?P<name>.+?) - (?P<when>(?:(?! - ).)*\d{4}(?:(?! - ).)*)(?: - (?P<file>.+))?"
    ],
    "canvas": [
        r"(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})_(?P<when>\d+)_(?P<file>.+)",
        _CANVAS.format(r"[1-9]\d{2,}"),  # Long numbers first, since a name may end in a short one.
        r"(?!.*_20\d\d_\d\d?_)" + _CANVAS.format(r"[1-9]\d*"),  # But not a date.
        r"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+)_(?P<file>(?:text|link)\.html)",
    ],
}
_COMPILED = {source: [re.compile(pattern) for pattern in patterns] for source, patterns in _PATTERNS.items()}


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


@dataclass(frozen=True)
class _Named:
    file: File
    above: tuple[str, ...]
    fields: dict[str, str]


def recognise(files: list[File]) -> str:
    """The LMS that the files came from, or plain."""
    for source in _COMPILED:
        named = [found for file in files if (found := _named(file, source))]
        folders = {found.above for found in named if found.above and not found.above[-1].lower().endswith(".zip")}
        if not named or len(folders) >= max(2, len({found.fields["id"] for found in named})):
            continue  # Files that someone has sorted into a folder for each student go by those folders.
        # Canvas's names are only numbers between underscores, so one lookalike must not decide for the class.
        if source != "canvas" or 2 * len(named) >= sum(file.is_notebook or file.is_zip for file in files):
            return source
    return "plain"


def has_lms_name(file: File) -> bool:
    return any(_named(file, source) for source in _COMPILED)


def sort_out(
    files: list[File], source: str, lab: str, notebooks: Sequence[str], zone: tzinfo
) -> tuple[list[Attempt], list[File]]:
    """The attempts in a download, and the files that fit no one."""
    found = [(file, _named(file, source)) for file in files]
    groups: dict[tuple[object, ...], list[_Named]] = {}
    for _, named in found:
        if named:
            # Canvas numbers each file, and gives one attempt a download.
            when = "" if source == "canvas" else named.fields.get("when")
            groups.setdefault((named.above, named.fields["id"], when), []).append(named)
    parts = [part for g in groups.values() for part in (_versions(g, notebooks) if source == "canvas" else [g])]
    attempts = [_attempt(part, source, zone) for part in parts]
    if source == "blackboard":
        _find_usernames(attempts, lab)
    index_page = ("index.html",) if source == "brightspace" else ()
    return attempts, [file for file, named in found if not named and file.parts[-1:] != index_page]


def _named(file: File, source: str) -> _Named | None:
    for depth, part in enumerate(file.parts):
        for pattern in _COMPILED[source]:
            if found := pattern.fullmatch(part):
                fields = {key: value for key, value in found.groupdict().items() if value}
                name = fields.get("file", "")
                if source == "canvas":  # Canvas renames a second helper.py to helper-1.py, which cannot be imported.
                    name = re.sub(r"-\d+\.py$", ".py", name)
                rest = ((name,) if name else ()) + file.parts[depth + 1 :]
                return _Named(file.at(rest or (part,)), file.parts[:depth], fields | ({} if rest else {"bare": part}))
    return None


def _versions(group: list[_Named], notebooks: Sequence[str]) -> list[list[_Named]]:
    """Canvas calls a second lab.ipynb lab-1.ipynb. Where a download has both, the earlier is an attempt of its own."""
    known = {*notebooks, *(named.file.parts[-1] for named in group)}
    latest: dict[tuple[str, ...], _Named] = {}
    earlier = []
    for named in sorted(group, key=lambda named: -int(named.fields.get("when", 0))):
        *folders, name = named.file.parts
        first_name = re.sub(r"-\d+\.ipynb$", ".ipynb", name)
        name = first_name if first_name in known and name not in notebooks else name
        if name.endswith(".ipynb") and latest.setdefault((*folders, name), named) is not named:
            earlier.append(named)
    return [[named for named in group if named not in earlier], *([named] for named in earlier)]


def _attempt(group: list[_Named], source: str, zone: tzinfo) -> Attempt:
    fields = group[0].fields
    attempt = Attempt(fields["id"], fields.get("name", ""), [named.file for named in group])
    if source == "canvas":
        attempt.late = any("late" in named.fields for named in group)
        attempt.sequence = max(int(named.fields.get("when", 0)) for named in group)
    elif when := fields.get("when"):
        if source == "blackboard":
            when = f"{when[:10]} {when[11:].replace('-', ':')}"
        attempt.time = read_time(when, zone)
        attempt.sequence = int(f"{attempt.time:%Y%m%d%H%M%S}") if attempt.time else 0
        attempt.unread_time = "" if attempt.time else when
    if source == "blackboard":
        _read_receipts(attempt, (named.file for named in group if "bare" in named.fields))
    return attempt


def _read_receipts(attempt: Attempt, receipts: Iterable[File]) -> None:
    for receipt in receipts:
        lines = receipt.head().decode("utf-8-sig", errors="replace").splitlines()
        if who := re.fullmatch(r"[^:]+:\s*(.*?)\s*\(([^()]+)\)\s*", lines[0] if lines else ""):
            attempt.name = who[1]
            if attempt.lms_id.endswith(f"_{who[2]}"):  # Marks where the assignment's name ends.
                attempt.lms_id = f"{attempt.lms_id.removesuffix(f'_{who[2]}')}/{who[2]}"
        # The receipt's zone tells apart the two hours that share a name when the clocks go back.
        if attempt.time and (second := attempt.time.replace(fold=1)).tzname() in " ".join(lines[2:3]).split():
            attempt.time = second if second.utcoffset() != attempt.time.utcoffset() else attempt.time
        # It also holds the current mark, so keeping it would make marked work look like a new attempt.
        attempt.files = [file for file in attempt.files if file is not receipt] or [receipt.at(("typed text",))]


def _find_usernames(attempts: list[Attempt], lab: str) -> None:
    """Cut the assignment's name from `<assignment>_<username>`, either of which may hold underscores."""
    titles = {attempt.lms_id.partition("/")[0] for attempt in attempts if "/" in attempt.lms_id}
    shared = os.path.commonprefix([attempt.lms_id for attempt in attempts]).rpartition("_")[0]
    for attempt in attempts:
        whole = attempt.lms_id
        title = next((title for title in [*sorted(titles), lab, shared] if whole.startswith(f"{title}_")), "")
        if "/" in whole:
            attempt.lms_id = whole.partition("/")[2]
        else:
            attempt.lms_id = whole.removeprefix(f"{title}_") if title else whole.rpartition("_")[2]
