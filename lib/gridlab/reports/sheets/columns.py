"""Which column of an LMS's export takes a lab's marks, and what it is out of."""

import re
import unicodedata
from dataclasses import dataclass

from gridlab.errors import GridlabError
from gridlab.lms.roster import Roster
from gridlab.lms.spelling import words
from gridlab.lms.table import number
from gridlab.reports.sheets.figures import LabFigures

_ITEM = {
    "canvas": re.compile(r"(?P<title>.+) \(\d+\)", re.DOTALL),
    "blackboard": re.compile(r"(?P<title>.+?)\s*(?:\[[^\[\]:]*:\s*(?P<maximum>[^\[\]]*)\])?\s*\|\s*\d+"),
    "brightspace": re.compile(r"(?P<title>.+) Points Grade(?:\s*<.*?Max ?Points: ?(?P<maximum>[\d.,]+).*>)?", re.I),
}
_NUMBER = re.compile(r"\d+(?:[.,'’ ]\d+)*")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Column:
    """`point` is the decimal mark, where the export's language settles it."""

    index: int
    title: str
    maximum: str = ""  # As the export writes it.
    point: str = "."

    @property
    def has_decimal_comma(self) -> bool:
        return _decimal_mark(self) == ","


def find_column(roster: Roster, lab: LabFigures, warnings: list[str]) -> Column | None:
    """The column asked for, else the one named like the lab. None if the export has no columns of marks."""
    columns = _items(roster)
    if not columns or roster.source == "moodle":
        return columns[0] if columns else None
    if wanted := lab.column:
        found = [c for c in columns if wanted.strip() in (roster.table.header[c.index].strip(), c.title)]
        found = found or [c for c in columns if _words(c.title) == _words(wanted)]
    else:
        found, is_sure = _named_like(lab, columns)
        if len(columns) == 1 and not found and _is_unclaimed(columns[0], roster, lab.name):
            found = columns
        if len(found) == 1 and not is_sure:
            warnings.append(f'{lab.name} goes into the column "{found[0].title}". If that is wrong, give --column.')
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f'"{roster.table.header[column.index]}"' for column in found or columns)
    raise GridlabError(
        f'{roster.path} has {"more than one" if found else "no"} column for "{lab.column or lab.name}". '
        f"Give --column with one of {choices}; or add the lab in the LMS and export again."
    )


def read_maximum(column: Column) -> float | None:
    """None if it is no number, or could be two, as 1,000 can."""
    mark = _decimal_mark(column)
    if mark is None:
        return None
    if not _NUMBER.fullmatch(column.maximum):
        return number(column.maximum)
    whole, _, decimals = column.maximum.partition(mark)
    if not re.fullmatch(r"\d+|\d{1,3}(\D\d{3})+", whole):
        return None
    return number(re.sub(r"\D", "", whole) + "." + (decimals or "0"))


def holds_maxima(row: list[str]) -> bool:
    """Whether this is the row in which Canvas gives each column's maximum."""
    return ["points", "possible"] in map(words, row)


def _decimal_mark(column: Column) -> str | None:
    marks = re.findall("[.,]", column.maximum)
    if _THOUSANDS_OR_DECIMALS.fullmatch(column.maximum):
        return column.point or None
    if len(marks) > 1 and len(set(marks)) == 1:  # Only thousands repeat.
        return "," if marks[0] == "." else "."
    return str(marks[-1]) if marks else "."


def _items(roster: Roster) -> list[Column]:
    table = roster.table
    if roster.source == "moodle":  # It never marks thousands.
        index, top = roster.columns["grade"], roster.columns.get("maximum")
        maxima = [] if top is None else [table.rows[person.rows[0]][top].strip() for person in roster.people]
        maximum = unicodedata.normalize("NFKC", next(filter(None, maxima), ""))
        return [Column(index, table.header[index], maximum, "," if "," in maximum else ".")]
    possible = _row_of_maxima(roster) if roster.source == "canvas" else None
    columns = []
    for index, heading in enumerate(table.header):
        if found := _ITEM[roster.source].fullmatch(unicodedata.normalize("NFKC", heading).strip()):
            maximum = possible[index] if possible else found.groupdict().get("maximum") or ""
            maximum = unicodedata.normalize("NFKC", maximum).strip()
            if roster.source == "blackboard" and maximum[:1].isalpha() and _NUMBER.search(maximum):
                continue  # "up to 100", in any language: Blackboard works out such totals itself.
            figures = _NUMBER.match(maximum) if roster.source == "blackboard" else None  # Its kind follows.
            point = "." if _is_english(roster, heading, maximum) else ""
            columns.append(Column(index, found["title"], figures[0] if figures else maximum, point))
    return columns


def _row_of_maxima(roster: Roster) -> list[str] | None:
    """In another language, it is an early row that has numbers and no id."""
    rows = roster.table.rows
    unnamed = [row for row in rows[:2] if not any(map(str.strip, row[1:4])) and any(map(_NUMBER.fullmatch, row[4:]))]
    return next((row for row in rows if holds_maxima(row)), unnamed[0] if unnamed else None)


def _is_english(roster: Roster, heading: str, maximum: str) -> bool:
    if roster.source == "canvas":  # It gives two decimals, so three digits are a spreadsheet's thousands.
        return roster.table.delimiter == "," and "." not in maximum
    return roster.source == "brightspace" or "total pts" in " ".join(words(heading))


def _named_like(lab: LabFigures, columns: list[Column]) -> tuple[list[Column], bool]:
    """The columns that fit best, and whether the fit is beyond doubt.

    lab3_review, titled "Lab 3: Python review", has the number "lab 3" and the topics "review" and "python review".
    """
    names = [_words(lab.name), _words(lab.title)]
    titles = {column: _words(column.title) for column in columns}
    if exact := [column for column in columns if titles[column] in names]:
        return exact, True
    cuts = [next((place + 1 for place, word in enumerate(name) if word.isdigit()), 0) for name in names]
    numbers = [name[:cut] for name, cut in zip(names, cuts) if cut]
    topics = [name[cut:] for name, cut in zip(names, cuts) if name[cut:]]

    def has(column: Column, phrases: list[list[str]]) -> bool:
        return any(f" {' '.join(phrase)} " in f" {' '.join(titles[column])} " for phrase in phrases)

    def says_no_more(column: Column) -> bool:
        return set(titles[column]) <= {*names[0], *names[1]}

    numbered = [column for column in columns if has(column, numbers)]
    topical = [c for c in columns if has(c, topics) and c not in numbered and not _has_other_number(titles[c], numbers)]
    both = [column for column in numbered if has(column, topics)]
    if close := [column for column in both if says_no_more(column)]:
        return close, True
    close = [column for column in numbered + topical if says_no_more(column)]
    if close and close[0] in numbered:  # Such as "Lab 3". Another that fits as well leaves it open.
        return close + both, True
    return both or numbered + (close or topical), False


def _has_other_number(title: list[str], numbers: list[list[str]]) -> bool:
    """As "Lab 4 review" has for lab 3."""
    kinds = {phrase[-2] for phrase in numbers if len(phrase) > 1}
    own = {phrase[-1] for phrase in numbers}
    return any(word in kinds and after.isdigit() and after not in own for word, after in zip(title, title[1:]))


def _is_unclaimed(column: Column, roster: Roster, lab: str) -> bool:
    """It holds no marks, and no number in its title points to other work."""
    marks = (number(roster.table.rows[person.rows[0]][column.index]) for person in roster.people)
    return all(mark is None for mark in marks) and set(filter(str.isdigit, _words(column.title))) <= set(_words(lab))


def _words(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in words(text)]
