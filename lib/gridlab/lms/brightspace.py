"""Brightspace."""

import re
from collections.abc import Collection, Sequence

from gridlab.lms.base import Column, DownloadName, Key, Lms, Roles, Sender, headed
from gridlab.lms.spelling import squashed
from gridlab.lms.table import CsvTable

_ITEM = re.compile(r"(?P<title>.+) Points Grade(?:\s*<.*?Max ?Points: ?(?P<maximum>[\d.,]+).*>)?", re.IGNORECASE)

_NAMES = [
    re.compile(r"(?P<id>\d+)-\d+ ?- (?P<name>.+?) - (?P<when>(?:(?! - ).)*\d{4}(?:(?! - ).)*)(?: - (?P<file>.+))?"),
    re.compile(r"(?P<id>\d+)-\d+ ?- (?P<name>[^ ]+?_.+?)_(?P<when>[^_]*\b20\d\d [^_]*)(?:_(?P<file>.+))?"),
]


class Brightspace(Lms):
    name = "brightspace"
    how_to_export = "In Brightspace, export from Grades with usernames, last names and first names"
    how_to_import = 'In Brightspace, open Grades, choose "Enter Grades", then "Import", and give it this file.'
    how_to_return_pages = (
        'In Brightspace, open the assignment\'s submissions and give the zip to "Add Feedback Files". '
        "Then publish the feedback."
    )
    if_no_one_matches = "Export the grades again with the last name, first name and username."
    about_a_new_column = 'Brightspace will fill the item "{title}", or offer to create it.'
    ids = {"OrgDefinedId": "number", "Username": "username"}
    headings = (*ids,)
    own_files = ("index.html",)
    id_kind = "brightspace"
    ids_are_listed = False

    def read_name(self, name: str) -> list[DownloadName]:
        if not (found := _NAMES[0].fullmatch(name) or _NAMES[1].fullmatch(name)):
            return []
        folder = name[: found.end("when")]
        return [DownloadName(found["id"], found["name"], found["file"] or "", found["when"], folder=folder)]

    def keys(self, own: str, name: str, kinds: Collection[str]) -> list[Key]:
        """Some sites put the student's number before their name."""
        if "_" not in name:
            return super().keys(own, name, kinds)
        number, _, rest = name.partition("_")
        return [("number", number), ("username", number), ("name", squashed(rest)), ("name", squashed(name))]

    def roles_in(self, export: CsvTable, roles: Roles) -> Roles | None:
        return roles if {"endoflineindicator", "orgdefinedid"} & set(map(squashed, export.header)) else None

    def columns(self, export: CsvTable, roles: Roles) -> list[Column]:
        return [
            Column(i, export.header[i], found["title"], found["maximum"] or "") for i, found in headed(export, _ITEM)
        ]

    def identities(self, export: CsvTable, roles: Roles) -> list[int]:
        """Its import wants no names or emails."""
        return [roles[role] for role in self.ids.values() if role in roles]

    def bare_identities(self, students: Sequence[tuple[str, list[str]]]) -> CsvTable:
        used = [index for index in (0, 1) if any(ids[index] for _, ids in students)] or [1]
        return CsvTable([*self.ids], [ids for _, ids in students]).cut_to(used)

    def new_column(self, title: str, maximum: str) -> Column:
        return Column(None, f"{title} Points Grade", title, maximum)

    def above_maximum(self, mark: str, maximum: str) -> tuple[str, str]:
        return mark, f'Brightspace keeps only {maximum} unless the item has "Can Exceed"'

    def sheet(self, identities: CsvTable, columns: Sequence[Column], marks: Sequence[Sequence[str]]) -> CsvTable:
        sheet = super().sheet(identities, columns, marks)
        return CsvTable([*sheet.header, "End-of-Line Indicator"], [[*row, "#"] for row in sheet.rows])

    def upload_name(self, recipient: Sender, stem: str) -> str:
        return f"{recipient.folder.replace('/', ' ')}/{stem}.html" if recipient.folder else ""
