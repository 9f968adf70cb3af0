"""Which column of an LMS's export takes a lab's marks."""

import re
import unicodedata
from dataclasses import dataclass

from gridlab.errors import GridlabError
from gridlab.intake.roster import Roster
from gridlab.intake.table import number, words

_ITEM = {
    "canvas": re.compile(r"(?P<title>.+) \(\d+\)", re.DOTALL),
    "blackboard": re.compile(r"(?P<title>.+?)\s*(?:\[[^\[\]:]*:\s*(?P<maximum>[^\[\]]*)\])?\s*\|\s*\d+"),
    "brightspace": re.compile(r"(?P<title>.+) Points Grade(?:\s*<.*?Max ?Points: ?(?P<maximum>[\d.,]+).*>)?", re.I),
}


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    maximum: str = ""  # As the export writes it.


def find_column(roster: Roster, lab: str, wanted: str | None, warnings: list[str]) -> Column | None:
    """The column asked for, else the one named like the lab. None if the export has no columns of marks."""
    columns = _items(roster)
    if not columns or roster.source == "moodle":
        return columns[0] if columns else None
    if wanted:
        found = [c for c in columns if wanted.strip() in (roster.table.header[c.index].strip(), c.title)]
        found = found or [c for c in columns if _words(c.title) == _words(wanted)]
    else:
        best = max(_likeness(column.title, lab) for column in columns)
        found = [column for column in columns if best and _likeness(column.title, lab) == best]
        if len(columns) == 1 and not found and _is_unclaimed(columns[0], roster, lab):
            found = columns
        if len(found) == 1 and best < 2:
            warnings.append(f'The marks are in the column "{found[0].title}". If that is wrong, give --column.')
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f'"{roster.table.header[column.index]}"' for column in found or columns)
    raise GridlabError(
        f'{roster.path} has {"more than one" if found else "no"} column for "{wanted or lab}". '
        f"Give --column with one of {choices}; or add the lab in the LMS and export again."
    )


def holds_maxima(row: list[str]) -> bool:
    """Whether this is the row in which Canvas gives each column's maximum."""
    return ["points", "possible"] in map(words, row)


def _items(roster: Roster) -> list[Column]:
    table = roster.table
    if roster.source == "moodle":
        index, top = roster.columns["grade"], roster.columns.get("maximum")
        maximum = "" if top is None else table.rows[roster.people[0].rows[0]][top]
        return [Column(index, table.header[index], maximum.strip())]
    possible = next((row for row in table.rows if holds_maxima(row)), None)
    columns = []
    for index, heading in enumerate(table.header):
        if found := _ITEM[roster.source].fullmatch(unicodedata.normalize("NFKC", heading).strip()):
            maximum = possible[index] if possible else found.groupdict().get("maximum") or ""
            if not maximum.startswith("up to"):  # Blackboard works out such totals itself.
                columns.append(Column(index, found["title"], next(iter(maximum.split()), "")))
    return columns


def _likeness(title: str, lab: str) -> int:
    """For lab2_mazes: 3 for "Lab 2: Mazes", 2 for "Lab 02" or "Mazes", 1 for "Python lab 2", 0 for "Lab 12"."""
    theirs, ours = _words(title), _words(lab)
    if theirs == ours:
        return 3
    split = next((place + 1 for place, word in enumerate(ours) if word.isdigit()), 0)
    halves = [half for half in (ours[:split], ours[split:]) if half]
    if theirs in halves:
        return 2
    other_number = split > 1 and re.search(
        rf"\b{re.escape(ours[split - 2])} (?!{ours[split - 1]}\b)\d", " ".join(theirs)
    )
    return int(not other_number and any(f" {' '.join(half)} " in f" {' '.join(theirs)} " for half in halves))


def _is_unclaimed(column: Column, roster: Roster, lab: str) -> bool:
    """It holds no marks, and no number in its title points to other work."""
    marks = (number(roster.table.rows[person.rows[0]][column.index]) for person in roster.people)
    return all(mark is None for mark in marks) and set(filter(str.isdigit, _words(column.title))) <= set(_words(lab))


def _words(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in words(text)]
