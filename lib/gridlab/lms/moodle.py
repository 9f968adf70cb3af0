"""Moodle. Its export is an assignment's grading worksheet, in the language of whoever downloaded it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

from gridlab.lms.base import (
    Column,
    DownloadName,
    Expected,
    ItemT,
    Lms,
    Named,
    Roles,
    Sender,
    SentItems,
    plain,
    without_underscores,
)
from gridlab.lms.spelling import GROUP_WORDS, squashed, words
from gridlab.lms.table import CsvTable
from gridlab.lms.times import read_time
from gridlab.notes import Flag

if TYPE_CHECKING:
    from gridlab.lms.roster import Person, Roster

_ENGLISH = {"moodle": "identifier", "grade": "grade", "maximum": "maximumgrade", "submitted": "lastmodifiedsubmission"}
_TRANSLATED = {
    "status": "status statut estado stato estat staatus olek tila",
    "group": "group gruppe groupe grupo gruppo groep grup grupp ruhm ryhma",
}
_NO = "no nein non nee nej nei ei nao nie ne nu nem hayır tidak όχι нет ні не 否 いいえ 아니오 아니요 לא لا"

_DRAFT = {"draft", "entwurf", "brouillon", "borrador", "bozza", "rascunho", "concept", "mustand"}
_NAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_GROUP = "group-"  # How the id of a group's work starts, since its number may also be a participant's.


class DraftInMoodle(Flag, frozen=True):
    says = "Moodle holds this work as a draft: it was never submitted for grading."


class UnclearExtension(Flag, frozen=True):
    says = "Moodle gives an extension until {text!r}, which is unclear."
    advice = "Put it in gridlab.toml."
    text: str


class Moodle(Lms):
    name = "moodle"
    how_to_export = "In Moodle, download this assignment's offline grading worksheet"
    how_to_import = (
        'In Moodle, open the assignment\'s submissions and give this file to "Upload grading worksheet". Tick '
        '"Allow updating records that have been modified more recently in Moodle than in the spreadsheet": '
        "once feedback files have gone up, Moodle skips every row without it."
    )
    how_to_return_pages = (
        'In Moodle, open the assignment\'s submissions and give the zip to "Upload multiple feedback files in a zip". '
        'The feedback type "Feedback files" must be on.'
    )
    if_no_one_matches = "Download the grading worksheet of this very assignment."
    about_a_new_column = f"The headings are English. To fit the assignment: {how_to_export}, and give it as --roster."
    about_a_group_without_members = "{who} is a Moodle group. Its members need the worksheet as the roster."
    ids = {"Identifier": "moodle"}
    headings = ("Identifier", "Full name", "Last modified (grade)", "Grade")
    id_kind = "moodle"
    takes_several_labs = ids_are_listed = False
    times_are_apart = ids_are_numbers = ids_are_per_lab = True

    def read_name(self, name: str) -> list[DownloadName]:
        found = _NAME.fullmatch(name)
        return [DownloadName(found["id"] or "", found["name"], found["file"] or "")] if found else []

    def hand_ins(self, attempts: list[Named[ItemT]], expected: Expected, zone: tzinfo) -> list[SentItems[ItemT]]:
        """The worksheet has their times, and tells a group's number from a participant's."""
        students, found = expected.students, []
        people = _participants(students.roster)
        for named in attempts:
            name = named[0][1]
            lms_id, group = name.id, f"{_GROUP}{name.id or 'default'}"
            person, mates = people.get(lms_id), self.members(name.name, students.roster)
            is_group = mates or not lms_id or students.students_called(group) or {*GROUP_WORDS} & {*words(name.name)}
            if is_group and not (person and words(person.name) == words(name.name)):
                lms_id, person = group, next(iter(mates), None)
            time = read_time(text := person.submitted.strip("-") if person else "", zone)
            found.append(
                SentItems(Sender(name.name, self.name, lms_id), named, time, unclear_time="" if time else text)
            )
        return found

    def group_number(self, student: str) -> str:
        return student.removeprefix(_GROUP) if student.startswith(_GROUP) else ""

    def members(self, name: str, roster: "Roster | None") -> "list[Person]":
        """Moodle takes some signs out of a file's name."""
        groups = roster.groups if roster else {}
        alike = [name] if name in groups else [group for group in groups if _bare(group) == _bare(name)]
        return groups[alike[0]] if len(alike) == 1 else []

    def with_export(self, senders: Mapping[str, Sender], roster: "Roster | None", afresh: bool) -> dict[str, Sender]:
        """What the worksheet does not list stays as it was. The next lab's may have the same groups."""
        people, updated = _participants(roster), dict(senders)
        sent = {
            name: sender for name, sender in senders.items() if sender.source == self.name and self.group_number(name)
        }
        known = {member for sender in sent.values() for member in sender.members}
        for name, sender in sent.items() if afresh or not known or not known.isdisjoint(people) else ():
            if found := self.members(sender.name, roster):
                own = {p.ids[self.name]: Sender(p.name, self.name, p.ids[self.name], group=sender.name) for p in found}
                # A number may already stand for a group that came in before the worksheet did.
                own = {s: one for s, one in own.items() if not self.members(updated.get(s, one).name, roster)}
                updated = own | updated | {name: replace(sender, members=tuple(own))}
        for name, sender in updated.items():
            if sender.source == self.name and sender.members:  # Feedback goes back by the group's own number.
                updated[name] = replace(sender, lms_id=sender.lms_id.removeprefix(_GROUP))
            elif sender.source == self.name and sender.lms_id in people:
                updated[name] = replace(sender, status=people[sender.lms_id].status)
        return updated

    def extension(self, status: str, zone: tzinfo) -> datetime | None:
        return read_time(_extension_in(status), zone)

    def status_flags(self, status: str, zone: tzinfo) -> list[Flag]:
        flags: list[Flag] = [] if _DRAFT.isdisjoint(words(status)[:1]) else [DraftInMoodle()]
        if (text := _extension_in(status)) and not self.extension(status, zone):
            flags.append(UnclearExtension(text))
        return flags

    def among(self, sender: Sender, places: set[int], namesakes: set[int], roster: "Roster") -> set[int]:
        places = {place for place in places if _is_participant(sender, roster, place)}
        return places & namesakes if namesakes else places

    def roles_in(self, export: CsvTable, roles: Roles) -> Roles | None:
        headings = list(map(squashed, export.header))
        own = {role: headings.index(heading) for role, heading in _ENGLISH.items() if heading in headings}
        if not (own := own if "moodle" in own and "grade" in own else _by_their_order(export)):
            return None
        for role, spellings in _TRANSLATED.items():
            if known := [index for index, heading in enumerate(headings) if heading in spellings.split()]:
                own[role] = known[0]
        return {role: index for role, index in roles.items() if index != own["moodle"]} | own

    def columns(self, export: CsvTable, roles: Roles) -> list[Column]:
        heading, rows = export.header[roles["grade"]], [row for row in export.rows if row[roles["moodle"]].strip()]
        maxima = [plain(row[roles["maximum"]]) for row in rows] if "maximum" in roles else []
        maximum = next(filter(None, maxima), "")
        point = "," if "," in maximum else "."  # It never marks thousands.
        return [Column(roles["grade"], heading, heading, maximum, point, _scale(export.header, rows, roles["grade"]))]

    def identities(self, export: CsvTable, roles: Roles) -> list[int]:
        """Moodle requires the date of the grade. It would take the comments too, and put old ones over new."""
        named = [index for index, heading in enumerate(export.header) if squashed(heading) == "lastmodifiedgrade"]
        return [*(roles[role] for role in ("moodle", "name") if role in roles), *(named or _dates(export))]

    def objection(self, export: CsvTable, roles: Roles, row: Sequence[str], column: Column) -> str:
        """In another language, "Grade can be changed" is known by its place: after the grade and before the dates."""
        named = [index for index, heading in enumerate(export.header) if squashed(heading) == "gradecanbechanged"]
        before_dates = [index - 1 for index in _dates(export) if index > roles["grade"] + 1][:1]
        if any(words(row[index]) in map(words, _NO.split()) for index in named or before_dates):
            return "has a locked grade (unlock it, or take off its override, and download the worksheet again)"
        return super().objection(export, roles, row, column)

    def bare_identities(self, students: Sequence[tuple[str, list[str]]]) -> CsvTable:
        rows = [[f"Participant {number}", name, "-"] for name, [number] in students]
        return CsvTable(["Identifier", "Full name", "Last modified (grade)"], rows)

    def new_column(self, title: str, maximum: str) -> Column:
        return Column(None, "Grade", "Grade", maximum)

    def above_maximum(self, mark: str, maximum: str) -> tuple[str, str]:
        """Moodle would skip the row without a word."""
        return maximum, f"Moodle takes at most {maximum}, so the sheet has that"

    def upload_name(self, recipient: Sender, stem: str) -> str:
        name = without_underscores(recipient.name) or "Participant"
        return f"{name}_{recipient.lms_id}_assignsubmission_file_{stem}.html" if recipient.lms_id.isdigit() else ""


def _participants(roster: "Roster | None") -> "dict[str, Person]":
    """By participant number. Those belong to one assignment, so another lab's worksheet fits no one."""
    return {person.ids["moodle"]: person for person in roster.people if "moodle" in person.ids} if roster else {}


def _extension_in(status: str) -> str:
    """In any language, the only date in a status is that of an extension."""
    dated = [part for part in status.split(" - ") if re.search(r"\b20\d\d\b|\d/\d\d?/\d", part)]
    return re.sub(r"^\D*:\s*", "", dated[-1]) if dated else ""


def _is_participant(sender: Sender, roster: "Roster", place: int) -> bool:
    """A group's number may equal a participant's, so the name in the download must not say otherwise."""
    person, name = roster.people[place], words(sender.name)
    if not name or name == words(person.name) or "moodle" not in person.ids:
        return True
    if tuple(name) in roster.group_words:
        return False
    identifier = roster.table.rows[person.rows[0]][roster.columns["moodle"]]  # Blind marking shows only its word.
    legible = words(person.name) and "?" not in person.name
    return not legible or not set(name).isdisjoint(words(f"{person.name} {identifier}"))


def _bare(name: str) -> str:
    return re.sub(r"""[\s_&<>"`|':\\/*?]""", "", name).casefold()


def _dates(export: CsvTable) -> list[int]:
    """In every language, their headings end in a word in brackets."""
    return [index for index, heading in enumerate(export.header) if plain(heading).endswith(")")]


def _by_their_order(export: CsvTable) -> dict[str, int]:
    """The columns of a worksheet in another language."""
    dates, rows = _dates(export), export.rows
    if not dates or not rows or not all(re.fullmatch(r"\D{3,}\d+", row[0].strip()) for row in rows):
        return {}
    for index in range(2, dates[0]):
        cells = {row[index] for row in rows}
        # Every row has the same maximum, or the same scale with a label on each line.
        is_maximum = len(cells) == 1 and re.fullmatch(r"(?s)\d+([.,]\d+)?|.+\n.+", cells.pop())
        if is_maximum and not rows[0][index + 1].isdigit():
            found = {"moodle": 0, "grade": index - 1, "maximum": index} | ({"name": 1} if index > 3 else {})
            return found | ({"submitted": dates[0]} if len(dates) > 1 else {})
    return {}


def _scale(header: list[str], rows: list[list[str]], grade: int) -> tuple[str, ...]:
    """The labels stand where a maximum would, one to a line."""
    named = [index for index, heading in enumerate(header) if squashed(heading) == "scale"]
    index = named[0] if named else grade + 1
    if not rows or index == len(header):
        return ()
    labels = tuple(label.strip() for label in rows[0][index].strip().splitlines())
    return labels if named or (len(labels) > 1 and len({row[index] for row in rows}) == 1) else ()
