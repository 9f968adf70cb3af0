"""Which column of an LMS's export takes a lab's marks."""

from gridlab.errors import GridlabError
from gridlab.lms.base import Column
from gridlab.lms.roster import Roster
from gridlab.lms.spelling import words
from gridlab.lms.table import number
from gridlab.reports.sheets.figures import LabFigures


def find_column(roster: Roster, columns: list[Column], lab: LabFigures, warnings: list[str]) -> Column | None:
    """The column asked for, else the one named like the lab. None if the export has no columns of marks."""
    if not columns:
        return None
    if wanted := lab.column:
        found = [c for c in columns if wanted.strip() in (c.heading.strip(), c.title)]
        found = found or [c for c in columns if _words(c.title) == _words(wanted)]
    else:
        found, is_sure = _named_like(lab, columns)
        if len(columns) == 1 and not found and _is_unclaimed(columns[0], roster, lab.name):
            found = columns
        if len(found) == 1 and not is_sure:
            warnings.append(f'{lab.name} goes into the column "{found[0].title}". If that is wrong, give --column.')
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f'"{column.heading}"' for column in found or columns)
    raise GridlabError(
        f'{roster.path} has {"more than one" if found else "no"} column for "{lab.column or lab.name}". '
        f"Give --column with one of {choices}; or add the lab in the LMS and export again."
    )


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
    rows = [roster.table.rows[person.rows[0]] for person in roster.people]
    marks = [number(row[column.index]) for row in rows if column.index is not None]
    return all(mark is None for mark in marks) and set(filter(str.isdigit, _words(column.title))) <= set(_words(lab))


def _words(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in words(text)]
