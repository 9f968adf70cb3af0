"""Canvas."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gridlab.lms.base import NUMBER, Column, Lms, Recipient, Roles, headed, plain, without_underscores
from gridlab.lms.spelling import squashed, words
from gridlab.lms.table import Table

_ASSIGNMENT = re.compile(r"(?P<title>.+) \(\d+\)", re.DOTALL)
_IDENTITIES = "student lastname firstname id sisuserid sisloginid integrationid rootaccount section"


class Canvas(Lms):
    name = "canvas"
    how_to_export = "In Canvas, export the gradebook from Grades"
    how_to_import = 'In Canvas, open Grades, choose "Import" and give it this file. Read the preview, then save.'
    how_to_return_pages = (
        'In Canvas, open the assignment and give the zip, as it is, to "Re-Upload Submissions". '
        "Each page becomes a comment on that submission, and opens as a notebook."
    )
    about_a_new_column = 'Canvas will offer "{title}" as a new assignment, or set the maximum of one with that title.'
    ids = {"ID": "canvas", "SIS User ID": "number", "SIS Login ID": "username"}

    def roles_in(self, export: Table, roles: Roles) -> Roles | None:
        headings = list(map(squashed, export.header))
        if not ({"id", "section"} <= set(headings) and {"student", "sisloginid"} & set(headings)):
            return None
        others = {role: index for role, index in roles.items() if role not in ("number", "other")}
        sis = {"number": headings.index("sisuserid")} if "sisuserid" in headings else {}
        return others | sis | {"canvas": headings.index("id")}

    def columns(self, export: Table, roles: Roles) -> list[Column]:
        maxima, columns = _row_of_maxima(export), []
        for index, found in headed(export, _ASSIGNMENT):
            maximum = plain(maxima[index]) if maxima else ""
            # Canvas gives two decimals, so three digits are a spreadsheet's thousands.
            point = "." if export.delimiter == "," and "." not in maximum else ""
            columns.append(Column(index, export.header[index], found["title"], maximum, point))
        return columns

    def identities(self, export: Table, roles: Roles) -> list[int]:
        return [index for index, heading in enumerate(export.header) if squashed(heading) in _IDENTITIES.split()]

    def bare_identities(self, students: Sequence[tuple[str, list[str]]]) -> Table:
        return Table(["Student", *self.ids, "Section"], [[name, *ids, ""] for name, ids in students])

    def sheet(self, identities: Table, columns: Sequence[Column], marks: Sequence[Sequence[str]]) -> Table:
        sheet = super().sheet(identities, columns, marks)
        # This row sets each maximum, so an assignment that is there already goes without it.
        if all(column.index is None for column in columns):
            gap = [""] * (len(identities.header) - 1)
            sheet.rows.insert(0, ["Points Possible", *gap, *(column.maximum for column in columns)])
        return replace(sheet, delimiter=";" if identities.delimiter == ";" else ",")

    def upload_name(self, recipient: Recipient, stem: str) -> str:
        """Canvas gives a page the name of the student's own file, so it must open as a file of that kind."""
        sent = recipient.file_name.lower()
        if sent.endswith(".zip"):
            page = f"{stem}.zip"
        elif not sent or ".ipynb" in sent or sent.endswith(".json"):
            page = f"{stem}.ipynb"
        else:
            return ""
        if not recipient.file_id:
            return ""
        if recipient.lms_id.startswith("anon_"):
            return f"{recipient.lms_id}_{recipient.file_id}_{page}"
        name = without_underscores(recipient.name).replace(" ", "").lower()
        name = f"student{name}" if name in ("", "anon") or name.isdigit() else name
        return f"{name}_{recipient.lms_id}_{recipient.file_id}_{page}"


def _row_of_maxima(export: Table) -> list[str] | None:
    """In another language, it is an early row that has numbers and no id."""
    named = [row for row in export.rows if ["points", "possible"] in map(words, row)]
    early = [row for row in export.rows[:2] if not any(map(str.strip, row[1:4]))]
    return next(iter(named + [row for row in early if any(map(NUMBER.fullmatch, row[4:]))]), None)
