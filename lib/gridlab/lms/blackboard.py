"""Blackboard (Original)."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gridlab.lms.base import NUMBER, Column, Lms, Roles, headed
from gridlab.lms.spelling import squashed
from gridlab.lms.table import Table

_ITEM = re.compile(r"(?P<title>.+?)\s*(?:\[[^\[\]:]*:\s*(?P<maximum>[^\[\]]*)\])?\s*\|\s*\d+")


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

    def roles_in(self, export: Table, roles: Roles) -> Roles | None:
        is_telling = any(headed(export, _ITEM)) or {"lastaccess", "availability"} & set(map(squashed, export.header))
        return roles if "username" in roles and is_telling else None

    def columns(self, export: Table, roles: Roles) -> list[Column]:
        columns = []
        for index, found in headed(export, _ITEM):
            heading, maximum = export.header[index], (found["maximum"] or "").strip()
            if maximum[:1].isalpha() and NUMBER.search(maximum):
                continue  # "up to 100", in any language: Blackboard works out such totals itself.
            figures = NUMBER.match(maximum)  # The column's kind follows them.
            point = "." if "totalpts" in squashed(heading) else ""
            columns.append(Column(index, heading, found["title"], figures[0] if figures else maximum, point))
        return columns

    def identities(self, export: Table, roles: Roles) -> list[int]:
        return sorted(roles[role] for role in ("last", "first", "name", "username", "number") if role in roles)

    def bare_identities(self, students: Sequence[tuple[str, list[str]]]) -> Table:
        return Table([*self.ids], [ids for _, ids in students])

    def sheet(self, identities: Table, columns: Sequence[Column], marks: Sequence[Sequence[str]]) -> Table:
        return replace(super().sheet(identities, columns, marks), quoted=True, tabs_in=".xls")
