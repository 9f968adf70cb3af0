"""An LMS's own export, with a column filled in for each lab and every other cell as it came."""

import re
from collections.abc import Sequence

from gridlab.errors import GridlabError
from gridlab.intake.match import label, match
from gridlab.lms.roster import Person, Roster
from gridlab.lms.table import Table, number
from gridlab.reports.sheets import moodle
from gridlab.reports.sheets.blank import new_heading
from gridlab.reports.sheets.columns import Column, find_column, holds_maxima, read_maximum
from gridlab.reports.sheets.figures import Figures, LabFigures, figure


def filled_sheet(
    roster: Roster, labs: Sequence[LabFigures], bounds: Sequence[float], warnings: list[str]
) -> tuple[Table, list[str]]:
    """The sheet, and a line for each lab that says where its marks went. `bounds` divide up a Moodle scale."""
    delimiter = ";" if roster.source == "canvas" and roster.table.delimiter == ";" else ","
    sheet = Table(list(roster.table.header), [list(row) for row in roster.table.rows], delimiter)
    labels = moodle.scale_of(roster) if roster.source == "moodle" else []
    moodle.check_scale(roster, labels, bounds)
    taken: dict[int, str] = {}
    placed = []
    for lab in labs:
        column = find_column(roster, lab, warnings) or _add_column(sheet, roster.source, lab, warnings)
        if taken.setdefault(column.index, lab.name) != lab.name:
            both = f"{taken[column.index]} and {lab.name}"
            raise GridlabError(
                f'{both} would both go into "{column.title}". Give --column once for each lab, in order.'
            )
        top = lab.top if labels else _top(roster, column, lab, warnings)
        cells = []
        for student, person in _matched(roster, lab, top, warnings):
            if labels:
                cell = moodle.label_for((student.score or 0) / (lab.maximum or 1), labels, bounds)
            else:
                cell = _as_number(roster, column, lab.cell(student, top), person, warnings)
            cells.append((person, cell, student.reason))
        _fill(sheet, roster, column, cells, warnings)
        placed.append(f'{lab.name} is in "{column.title}", {"on its scale" if labels else f"out of {figure(top)}"}.')
    return _without_names(sheet, roster) if roster.source == "brightspace" else sheet, placed


def _add_column(sheet: Table, source: str, lab: LabFigures, warnings: list[str]) -> Column:
    top, place = figure(lab.top), len(sheet.header)
    if sheet.header[-1].lower().startswith("end-of-line"):
        place -= 1
    column = Column(place, lab.column or lab.name, top)
    sheet.header.insert(place, new_heading(source, column.title, top, warnings))
    for row in sheet.rows:
        row.insert(place, top if holds_maxima(row) else "")
    return column


def _top(roster: Roster, column: Column, lab: LabFigures, warnings: list[str]) -> float:
    """What the marks in the column are out of."""
    maximum = read_maximum(column)
    if column.maximum and maximum is None and not lab.out_of:
        unclear = f'the maximum of "{column.title}" is {column.maximum!r}, which is not a number that is clear'
        raise GridlabError(f"{roster.path}: {unclear}. Give --out-of.")
    if not maximum and not lab.out_of:
        warnings.append(f'"{column.title}" has no maximum in the export, so marks are not scaled. --out-of sets one.')
    elif maximum and lab.out_of and maximum != lab.out_of:
        warnings.append(f'Marks are out of {lab.out_of:g}, as asked, but "{column.title}" is out of {maximum:g}.')
    return lab.out_of or maximum or lab.maximum


def _matched(roster: Roster, lab: LabFigures, top: float, warnings: list[str]) -> list[tuple[Figures, Person]]:
    found = match(roster, lab.senders, [student.id for student in lab.students])
    if lab.students and not found.sure and not found.doubtful:
        remedy = {
            "moodle": "Download the grading worksheet of this very assignment.",
            "brightspace": "Export the grades again with the last name, first name and username.",
        }.get(roster.source, "Check that it is this course's export.")
        raise GridlabError(f"No one in {roster.path} matches a submission, such as {lab.students[0].id}. {remedy}")
    marked = [student for student in lab.students if student.score is not None]
    for student in [student for student in marked if student.id not in found.sure]:
        who = " or ".join(str(roster.people[place]) for place in found.doubtful.get(student.id, []))
        why = f"is not the only match for {who}" if who else f"is not in {roster.path.name}"
        score = f"{lab.cell(student, top)} of {figure(top)} in {lab.name}"
        warnings.append(f"{label(student.id, lab.senders)} {why}. Enter the mark by hand: {score}.")
    people = [(student, roster.people[found.sure[student.id]]) for student in marked if student.id in found.sure]
    return [(student, person) for student, person in people if not lab.is_dropped(person)]


def _as_number(roster: Roster, column: Column, cell: str, person: Person, warnings: list[str]) -> str:
    maximum = read_maximum(column) or 0
    if roster.source == "moodle":
        cell = moodle.capped(cell, maximum, person, warnings)
    elif roster.source == "brightspace" and 0 < maximum < float(cell):
        warnings.append(f'{person} earned {cell}. Brightspace keeps only {maximum:g} unless the item has "Can Exceed".')
    return cell.replace(".", ",") if column.has_decimal_comma else cell


def _fill(
    sheet: Table, roster: Roster, column: Column, cells: list[tuple[Person, str, str]], warnings: list[str]
) -> None:
    """`cells` gives each person's mark, and the reason for it if there is one."""
    is_moodle, replaced = roster.source == "moodle", 0
    comments = moodle.comment_column(roster) if is_moodle else None
    for person, cell, reason in cells:
        warnings += moodle.notes_on(person)
        for row in [sheet.rows[index] for index in person.rows]:
            old = row[column.index].strip()
            if old.lower() in ("ex", "excused", "exempt"):
                warnings.append(f"{person} is excused in the LMS, so the mark of {cell} is left out.")
                continue
            if is_moodle and moodle.is_locked(roster, row):
                remedy = "Unlock it, or take off its override, in Moodle's gradebook, and download the worksheet again."
                warnings.append(f"Moodle has locked the grade of {person}, so the mark of {cell} is left out. {remedy}")
                continue
            if _holds_another(old, cell):
                replaced += 1
            row[column.index] = cell
            if comments is not None and reason not in row[comments]:
                row[comments] = f"{row[comments]} {reason}".strip()
    if replaced:
        warnings.append(f'The sheet changes {replaced} of the marks that "{column.title}" already holds.')


def _holds_another(old: str, new: str) -> bool:
    if number(new) is None:  # A scale's label.
        return bool(re.search(r"\w", old)) and old != new
    return number(old) not in (None, number(new))


def _without_names(sheet: Table, roster: Roster) -> Table:
    """Brightspace's import wants no names or emails."""
    personal = {roster.columns.get(role) for role in ("name", "first", "last", "email")}
    header, *rows = [[cell for i, cell in enumerate(row) if i not in personal] for row in [sheet.header, *sheet.rows]]
    return Table(header, rows)
