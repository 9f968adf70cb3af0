"""Grade sheets: plain CSV, or a file that an LMS imports as it is."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError
from gridlab.intake.match import label, match, missing_students
from gridlab.intake.roster import Roster, read_roster
from gridlab.intake.senders import Sender
from gridlab.intake.table import Table, number
from gridlab.returning.sheets.blank import blank_sheet, new_heading
from gridlab.returning.sheets.columns import Column, find_column, holds_maxima


@dataclass(frozen=True)
class Mark:
    id: str
    score: float | None  # After the penalty; None when the work could not be graded.
    maximum: float
    penalty: float
    status: str
    tasks: Mapping[str, float | None]


def write_sheet(
    to: str,
    marks: Sequence[Mark],
    lab: str,
    output: Path,
    roster_path: Path | None,
    senders: Mapping[str, Sender],
    column: str | None = None,
    out_of: float | None = None,
) -> list[str]:
    """Write the sheet and return warnings, which name everyone who is left without a mark."""
    if out_of is not None and not 0 < out_of < math.inf:
        raise GridlabError(f"Marks cannot be out of {out_of:g}. Give a number above 0.")
    roster = read_roster(roster_path) if roster_path else None
    if roster and output.exists() and output.samefile(roster.path):
        raise GridlabError(f"{output} is the roster itself. Give another name for the sheet.")
    warnings = [f"No mark for {label(m.id, senders)}: the work could not be graded." for m in marks if m.score is None]
    warnings += [f"No submission from {line}" for line in missing_students(roster, senders, [m.id for m in marks])]
    if late := [label(m.id, senders) for m in marks if senders.get(m.id, Sender()).marked_late and not m.penalty]:
        warnings.append(f"Canvas marks these as late but gives no time, so no penalty is taken: {', '.join(late)}.")
    if to == "csv":
        table = _plain(marks, roster, senders, out_of)
    elif roster and roster.source == to:
        table = _filled(roster, marks, lab, senders, column, out_of, warnings)
    else:
        top = out_of or max((mark.maximum for mark in marks), default=0)
        cells = {mark.id: _scaled(mark, out_of) for mark in marks if mark.score is not None}
        table = blank_sheet(to, cells, column or lab, _figure(top), roster, senders, warnings)
    _save(table, to, output, warnings)
    return warnings


def _plain(marks: Sequence[Mark], roster: Roster | None, senders: Mapping[str, Sender], out_of: float | None) -> Table:
    tasks = list(dict.fromkeys(task for mark in marks for task in mark.tasks))
    graded = {mark.id for mark in marks}
    absent = {student: sender.name for student, sender in senders.items() if student not in graded}
    names = {student: sender.name for student, sender in senders.items()}
    others = []
    if roster:
        found = match(roster, senders, [*graded, *absent], by_name=roster.source == "moodle")
        names |= {student: name for student, place in found.sure.items() if (name := roster.people[place].name)}
        seen = {*found.sure.values(), *(place for places in found.doubtful.values() for place in places)}
        others = [(person.id, person.name) for place, person in enumerate(roster.people) if place not in seen]
    rows = [
        [mark.id, names.get(mark.id, ""), mark.status, _scaled(mark, out_of), _figure(out_of or mark.maximum)]
        + [_figure(mark.penalty, 4), *(_figure(mark.tasks.get(task)) for task in tasks)]
        for mark in marks
    ]
    missing = [(student, names[student]) for student in absent] + others
    rows += [[student, name, "missing", *[""] * (3 + len(tasks))] for student, name in missing]
    return Table(["id", "name", "status", "score", "max", "penalty", *tasks], rows)


def _filled(
    roster: Roster,
    marks: Sequence[Mark],
    lab: str,
    senders: Mapping[str, Sender],
    wanted: str | None,
    out_of: float | None,
    warnings: list[str],
) -> Table:
    header, rows = list(roster.table.header), [list(row) for row in roster.table.rows]
    column = find_column(roster, lab, wanted, warnings)
    if column is None:
        top = _figure(out_of or max((mark.maximum for mark in marks), default=0))
        column = Column(len(header) - header[-1].lower().startswith("end-of-line"), wanted or lab, top)
        header.insert(column.index, new_heading(roster.source, column.title, top, warnings))
        for row in rows:
            row.insert(column.index, top if holds_maxima(row) else "")
    maximum = number(column.maximum)
    if column.maximum and maximum is None and not out_of:
        raise GridlabError(f'{roster.path}: the maximum of "{column.title}" is {column.maximum!r}. Give --out-of.')
    if not maximum and not out_of:
        warnings.append(f'"{column.title}" has no maximum in the export, so marks are not scaled. --out-of sets one.')
    elif maximum and out_of and maximum != out_of:
        warnings.append(f'Marks are out of {out_of:g}, as asked, but "{column.title}" is out of {maximum:g}.')
    replaced = 0
    for mark, place in _placed(roster, marks, senders, out_of or maximum, warnings):
        cell = _scaled(mark, out_of or maximum)
        for index in roster.people[place].rows:
            old = rows[index][column.index].strip()
            if old.lower() in ("ex", "excused", "exempt"):
                warnings.append(f"{roster.people[place]} is excused in the LMS, so the mark of {cell} is left out.")
                continue
            replaced += number(old) not in (None, number(cell))
            rows[index][column.index] = cell.replace(".", ",") if "," in column.maximum else cell
    if replaced:
        warnings.append(f'The sheet changes {replaced} of the marks that "{column.title}" already holds.')
    if roster.source == "brightspace":  # Its import wants no names or emails.
        personal = {roster.columns.get(role) for role in ("name", "first", "last", "email")}
        header, *rows = [[cell for i, cell in enumerate(row) if i not in personal] for row in [header, *rows]]
    return Table(header, rows, ";" if roster.source == "canvas" and roster.table.delimiter == ";" else ",")


def _placed(
    roster: Roster, marks: Sequence[Mark], senders: Mapping[str, Sender], out_of: float | None, warnings: list[str]
) -> list[tuple[Mark, int]]:
    found = match(roster, senders, [mark.id for mark in marks])
    if marks and not found.sure and not found.doubtful:
        remedy = {
            "moodle": "Download the grading worksheet of this very assignment.",
            "brightspace": "Export the grades again with the last name, first name and username.",
        }.get(roster.source, "Check that it is this course's export.")
        raise GridlabError(f"No one in {roster.path} matches a submission, such as {marks[0].id}. {remedy}")
    for mark in marks:
        if mark.score is not None and mark.id not in found.sure:
            who = " or ".join(str(roster.people[place]) for place in found.doubtful.get(mark.id, []))
            why = f"is not the only match for {who}" if who else f"is not in {roster.path.name}"
            score = f"{_scaled(mark, out_of)} of {_figure(out_of or mark.maximum)}"
            warnings.append(f"{label(mark.id, senders)} {why}. Enter the mark by hand: {score}.")
    return [(mark, found.sure[mark.id]) for mark in marks if mark.score is not None and mark.id in found.sure]


def _scaled(mark: Mark, out_of: float | None) -> str:
    if mark.score is None or not out_of or not mark.maximum:
        return _figure(mark.score)
    return _figure(mark.score * out_of / mark.maximum)


def _figure(value: float | None, places: int = 2) -> str:
    """Halves round up, as they would by hand."""
    if value is None:
        return ""
    return f"{Decimal(f'{value:.9f}').quantize(Decimal(10) ** -places, ROUND_HALF_UP).normalize():f}"


def _save(table: Table, to: str, output: Path, warnings: list[str]) -> None:
    rows = [table.header, *table.rows]
    safe = [[_as_text(cell) for cell in row] for row in rows]
    if safe != rows:
        warnings.append("Cells that a spreadsheet would run as formulas now start with an apostrophe.")
    tabbed = to == "blackboard" and output.suffix.lower() == ".xls"
    text = io.StringIO()
    # Quoted, a semicolon or a tab cannot start a new cell in a spreadsheet that splits on it.
    quoted = to == "blackboard" or any(re.search(r"[,;\t]\s*[=+@-]", cell) for row in safe for cell in row)
    delimiter = "\t" if tabbed else table.delimiter
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerows(safe)
    # Excel needs a byte-order mark to read accents.
    encoding = "utf-16" if tabbed else "utf-8" if text.getvalue().isascii() else "utf-8-sig"
    try:
        if output.exists() and not output.is_file():
            output.write_bytes(text.getvalue().encode(encoding))  # A pipe, say, which must not be replaced.
        else:
            write_if_changed(output.resolve(), text.getvalue().encode(encoding))
    except OSError as error:
        raise GridlabError(f"{output} cannot be written: {error.strerror}. Close it, or give another name.") from None


def _as_text(cell: str) -> str:
    """A negative number, or the dash that Moodle writes for no date, is no formula."""
    bare = cell.strip()
    is_formula = bare.startswith(("=", "+", "-", "@")) and bare != "-" and number(bare) is None
    return f"'{cell}" if is_formula else cell
