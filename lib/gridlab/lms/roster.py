"""The class list: an LMS's own export, or any CSV with a column of ids, emails or names."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gridlab.disk import is_unicode
from gridlab.errors import GridlabError
from gridlab.lms import SYSTEMS
from gridlab.lms.base import Roles
from gridlab.lms.spelling import squashed, words
from gridlab.lms.table import CsvTable, read_table

# Headings are compared without case, accents, spaces or punctuation.
_HEADINGS = {
    "username": "username user userid login loginid sisloginid netid uid benutzername anmeldename kasutajanimi",
    "number": "id studentid studentnumber studentno idnumber number sisuserid sisid orgdefinedid sid matric matricno "
    "matriculationnumber matrikelnummer matrikelnr identifier identifiant candidatenumber rollno rollnumber",
    "canvas": "canvasid canvasuserid",
    "email": "email emailaddress mail studentemail emailadresse courriel adressedecourriel correo epost",
    "name": "name fullname student studentname displayname sortablename vollstandigername nomcomplet "
    "nombrecompleto nomecompleto nimi naam",
    "first": "firstname first givenname givennames forename vorname prenom nombre eesnimi voornaam",
    "last": "lastname last surname familyname nachname nom apellido apellidos perekonnanimi achternaam",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_NAMES_SHOWN = 8
_KINDS = ("username", "number", "other", "canvas", "moodle", "email")
_NOT_A_STUDENT = re.compile(r"points possible|student, test|#\s.*|```.*", re.IGNORECASE)
_TOTALS = re.compile(r"((grand )?totals?|sum|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Person:
    name: str
    ids: Mapping[str, str]  # By kind: username, number, canvas, moodle, email.
    rows: tuple[int, ...]  # Where the table lists them.
    submitted: str = ""  # The time in a Moodle worksheet, as written.
    status: str = ""  # Also from a Moodle worksheet.
    group: str = ""

    @property
    def id(self) -> str:
        """The id that a person would know them by, else their name."""
        return next(iter(self.ids.values()), self.name)

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name and self.ids else self.id


@dataclass(frozen=True)
class Roster:
    path: Path
    source: str  # canvas, moodle, blackboard, brightspace or csv.
    people: list[Person]
    table: CsvTable
    columns: Mapping[str, int]  # By role: the kinds of id and name; for Moodle also grade, maximum, status and so on.

    @property
    def is_per_lab(self) -> bool:
        """Its ids belong to one lab."""
        return self.source in SYSTEMS and SYSTEMS[self.source].ids_are_per_lab

    @cached_property
    def groups(self) -> dict[str, list[Person]]:
        found: dict[str, list[Person]] = {}
        for person in self.people:
            if person.group and self.source in person.ids:
                found.setdefault(person.group, []).append(person)
        return found

    @cached_property
    def group_words(self) -> set[tuple[str, ...]]:
        return {tuple(words(group)) for group in self.groups}

    @property
    def warnings(self) -> list[str]:
        """A code page can only be guessed, so names that rest on the guess are shown."""
        if is_unicode(self.table.encoding):
            return []
        by_letter = {letter: person.name for person in self.people for letter in person.name if not letter.isascii()}
        names = ", ".join(list(dict.fromkeys(by_letter.values()))[:_NAMES_SHOWN])
        return [
            f"{self.path.name} is not in Unicode, and was read as {self.table.encoding}{names and f' ({names})'}. "
            "If names look wrong, save it as CSV UTF-8."
        ]


def read_roster(path: Path) -> Roster:
    table = read_table(path, lambda heading: squashed(heading) in _ROLES)
    if len(table.header) == 1 and squashed(table.header[0]) not in _ROLES and re.search(r"[\d@]", table.header[0]):
        table = replace(table, header=["id"], rows=[table.header, *table.rows])  # A bare list of ids.
    source, columns = _layout(table)
    if not columns:
        raise GridlabError(
            f"{path} has no column that names the students; its first row is {' '.join(table.header)[:80]!r}. "
            'Head one column "id", "username", "email" or "name".'
        )
    people: dict[object, Person] = {}
    for index, row in enumerate(table.rows):
        if not _is_summary(row, columns, len(table.rows)) and (person := _person(row, index, columns, path)):
            # One student may be listed once for each section. Namesakes without ids stay apart.
            key = (person.name, *person.ids.items()) if person.ids else index
            people[key] = replace(person, rows=(*people[key].rows, index)) if key in people else person
    if not people:
        raise GridlabError(f"{path} lists no students. Export the class list again.")
    return Roster(path, source, list(people.values()), table, columns)


def names_of(person: Person | None) -> set[str]:
    """All that gridlab.toml may call them by, without case."""
    names = [person.name, *person.ids.values()] if person else []
    return {part.casefold() for name in names for part in (name, name.partition("@")[0]) if part}


def _layout(table: CsvTable) -> tuple[str, Roles]:
    """Whose export it is, and what its columns hold."""
    roles: dict[str, int] = {}
    for index, heading in enumerate(map(squashed, table.header)):
        if role := _ROLES.get(heading):
            roles.setdefault("other" if role == "number" and role in roles else role, index)
    for lms in SYSTEMS.values():
        if (own := lms.roles_in(table, roles)) is not None:
            return lms.name, own
    return "csv", roles


def _is_summary(row: list[str], columns: Mapping[str, int], rows: int) -> bool:
    """A row of totals or the like. Sum is a surname too, so it counts only where nothing else names a student."""
    cells = list(map(_clean, row))
    first = next((index for index, cell in enumerate(cells) if cell), 0)
    for place in {first, columns.get("name", first)}:
        if _NOT_A_STUDENT.fullmatch(cells[place]):
            return True
        if _TOTALS.fullmatch(cells[place]):
            roles = {index: role for role, index in columns.items() if role in (*_KINDS, "name", "first", "last")}
            others = [cells[index] for index in roles if index != place and cells[index]]
            figures = [re.fullmatch(r"(\d{1,9})([.,]\d+)?( \w+)?", cell) for cell in others]
            if cells[place].casefold() == "sum" and roles.get(place) not in _KINDS:
                return all(figure and place == first and int(figure[1]) < rows for figure in figures)
            return all(figures)
    return False


def _person(row: list[str], index: int, columns: Mapping[str, int], path: Path) -> Person | None:
    cells = {role: _clean(row[column]) for role, column in columns.items()}
    ids = {kind: value for kind in _KINDS if (value := cells.get(kind, "").removeprefix("#"))}
    for value in ids.values():
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", value):
            raise GridlabError(
                f"{path}: a spreadsheet has rounded an id to {value}. Export the file again, and use it as it comes."
            )
    if "moodle" in ids:
        ids["moodle"] = re.sub(r"^\D+", "", ids["moodle"])
    # Beside a first name, a column headed "Name" may hold the surname or the whole name.
    first, rest = cells.get("first", ""), cells.get("last") or cells.get("name", "")
    name = rest if "last" not in cells and first in rest else f"{first} {rest}".strip()
    if not name and not ids:
        return None
    return Person(name, ids, (index,), cells.get("submitted", ""), cells.get("status", ""), cells.get("group", ""))


def _clean(cell: str) -> str:
    """Without stray spaces, or the ="007" and '007 that keep a spreadsheet from dropping zeros."""
    text = " ".join(unicodedata.normalize("NFC", cell).replace("\u200b", "").split())
    return re.sub(r'^="(.*)"$|^\'(\d+)$', lambda found: found[1] or found[2] or "", text)
