"""Blackboard (Original)."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from gridlab.disk import to_text
from gridlab.lms.base import NUMBER, Column, DownloadName, Expected, ItemT, Key, Lms, Named, Roles, SentItems, headed
from gridlab.lms.spelling import loose, squashed
from gridlab.lms.table import CsvTable

_ITEM = re.compile(r"(?P<title>.+?)\s*(?:\[[^\[\]:]*:\s*(?P<maximum>[^\[\]]*)\])?\s*\|\s*\d+")

_NAME = re.compile(r"(?P<id>.+?_.+?)_attempt_(?P<day>\d{4}-\d\d-\d\d)-(?P<clock>\d\d-\d\d-\d\d)(?:\.txt|_(?P<file>.+))")


@dataclass(frozen=True)
class Receipt:
    name: str
    username: str
    time: datetime | None


class Blackboard(Lms):
    name = "blackboard"
    how_to_export = "In Blackboard, download the Grade Centre from Work Offline"
    how_to_import = 'In Blackboard, open the Grade Centre, choose "Work Offline", then "Upload", and give it this file.'
    how_to_return_pages = (
        "Blackboard takes no feedback files in bulk. Attach each page to the student's attempt in the Grade Centre, "
        "or hand the pages out another way."
    )
    about_a_new_column = 'Blackboard will add "{title}" as a text column worth 0 points, for you to edit.'
    ids = {"Username": "username"}
    headings = ("Last Name", "First Name", "Username", "Student ID")
    id_kind = "username"
    takes_pages = False

    def read_name(self, name: str) -> list[DownloadName]:
        """The id is `<assignment>_<username>`. See `usernames`."""
        if not (found := _NAME.fullmatch(name)):
            return []
        when = f"{found['day']} {found['clock'].replace('-', ':')}"
        return [DownloadName(found["id"], "", found["file"] or "", when)]

    def hand_ins(self, attempts: list[Named[ItemT]], expected: Expected, zone: tzinfo) -> list[SentItems[ItemT]]:
        found, told = [], {}
        for one in super().hand_ins(attempts, expected, zone):
            # A receipt holds the current mark, so keeping it would make marked work look like a new attempt.
            work = [(item, name) for item, name in one.named if name.file or item.is_folder]
            for item, name in [(item, name) for item, name in one.named if not (name.file or item.is_folder)]:
                receipt = read_receipt(to_text(b"".join(item.head().splitlines(keepends=True)[:3])), one.time)
                told[name.id], named = receipt.username, work or [(item, replace(name, file="typed text"))]
                one = replace(one, sender=replace(one.sender, name=receipt.name), named=named, time=receipt.time)
            found.append(one)
        names = usernames([one.sender.lms_id for one in found], told, expected.lab, expected.students.knows)
        return [replace(one, sender=replace(one.sender, lms_id=names[one.sender.lms_id])) for one in found]

    def keys(self, own: str, name: str, kinds: Collection[str]) -> list[Key]:
        keys = [("username", own), ("id", own), ("loose", loose(own))]
        return keys if "username" in kinds else [*keys, ("name", squashed(name))]

    def roles_in(self, export: CsvTable, roles: Roles) -> Roles | None:
        is_telling = any(headed(export, _ITEM)) or {"lastaccess", "availability"} & set(map(squashed, export.header))
        return roles if "username" in roles and is_telling else None

    def columns(self, export: CsvTable, roles: Roles) -> list[Column]:
        columns = []
        for index, found in headed(export, _ITEM):
            heading, maximum = export.header[index], (found["maximum"] or "").strip()
            if maximum[:1].isalpha() and NUMBER.search(maximum):
                continue  # "up to 100", in any language: Blackboard works out such totals itself.
            figures = NUMBER.match(maximum)  # The column's kind follows them.
            point = "." if "totalpts" in squashed(heading) else ""
            columns.append(Column(index, heading, found["title"], figures[0] if figures else maximum, point))
        return columns

    def identities(self, export: CsvTable, roles: Roles) -> list[int]:
        return [roles[role] for role in ("last", "first", "name", "username", "number") if role in roles]

    def bare_identities(self, students: Sequence[tuple[str, list[str]]]) -> CsvTable:
        return CsvTable([*self.ids], [ids for _, ids in students])

    def sheet(self, identities: CsvTable, columns: Sequence[Column], marks: Sequence[Sequence[str]]) -> CsvTable:
        return replace(super().sheet(identities, columns, marks), quoted=True, tabs_in=".xls")


def read_receipt(text: str, time: datetime | None) -> Receipt:
    """`time` is from the file's name. The receipt's zone settles the hour that comes twice as the clocks go back."""
    lines = text.splitlines()
    who = re.fullmatch(r"[^:]+:\s*(.*?)\s*\(([^()]+)\)\s*", lines[0] if lines else "")
    if time and (second := time.replace(fold=1)).tzname() in " ".join(lines[2:3]).split():
        time = second if second.utcoffset() != time.utcoffset() else time
    return Receipt(who[1], who[2], time) if who else Receipt("", "", time)


def usernames(ids: Sequence[str], told: Mapping[str, str], lab: str, is_known: Callable[[str], bool]) -> dict[str, str]:
    """Cut the assignment's name from each id. Either part may hold underscores. `told` has the receipts' usernames."""
    sure = {whole: name for whole, name in told.items() if name and whole.endswith(f"_{name}")}
    titles = [*sorted({whole.removesuffix(name) for whole, name in sure.items()}), f"{lab}_"]
    shared = "".join(os.path.commonprefix(list(ids)).rpartition("_")[:2])

    def username(whole: str) -> str:
        if title := next(filter(whole.startswith, titles), ""):
            return whole.removeprefix(title)
        endings = [whole[cut.end() :] for cut in re.finditer("_", whole)]
        return next(filter(is_known, endings), whole.removeprefix(shared) if shared else endings[0])

    return {whole: sure.get(whole) or username(whole) for whole in ids}
