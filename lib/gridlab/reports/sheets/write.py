"""Grade sheets: plain CSV, or a file that an LMS imports as it is."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError
from gridlab.intake.match import label, missing_students
from gridlab.lms.roster import Roster, read_roster
from gridlab.lms.table import Table, number
from gridlab.reports.sheets.blank import blank_sheet
from gridlab.reports.sheets.figures import LabFigures
from gridlab.reports.sheets.filled import filled_sheet
from gridlab.reports.sheets.lines import lines_of
from gridlab.reports.sheets.plain import lab_sheet, term_sheet
from gridlab.store.lateness import LATE_IN_CANVAS


@dataclass
class Sheet:
    """`warnings` name everyone who is left without a mark. `columns` say where in an export each lab went."""

    warnings: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)


def write_sheet(
    to: str, labs: Sequence[LabFigures], output: Path, roster_path: Path | None, scale: Sequence[float] = ()
) -> Sheet:
    """`scale` gives the lowest per cent for each label of a Moodle scale after the first."""
    roster = read_roster(roster_path) if roster_path else None
    if roster and output.exists() and output.samefile(roster.path):
        raise GridlabError(f"{output} is the roster itself. Give another name for the sheet.")
    sheet = Sheet()
    for lab in labs:
        sheet.warnings += [f"{lab.name}: {line}" if len(labs) > 1 else line for line in _unmarked(lab, roster)]
    if roster and roster.source == to != "csv":
        table, sheet.columns = filled_sheet(roster, labs, scale, sheet.warnings)
    elif scale:
        raise GridlabError("--scale is for --to moodle, with a worksheet that has a Scale column as --roster.")
    else:
        lines = lines_of(labs, roster, sheet.warnings)
        if to != "csv":
            table = blank_sheet(to, labs, lines, sheet.warnings)
        else:
            table = term_sheet(labs, lines) if len(labs) > 1 else lab_sheet(labs[0], lines)
    _save(table, to, output, sheet.warnings)
    return sheet


def _unmarked(lab: LabFigures, roster: Roster | None) -> list[str]:
    """Who has no mark, or no penalty though Canvas calls them late."""
    who = {s.id: f"{s.name} ({s.id})" if s.name else label(s.id, lab.senders) for s in lab.students}
    lines = [f"No mark for {who[s.id]}: the work could not be graded." for s in lab.students if s.score is None]
    lines += [f"No submission from {line}" for line in missing_students(roster, lab.senders, who, lab.is_dropped)]
    if late := [who[student.id] for student in lab.students if student.lateness == LATE_IN_CANVAS]:
        lines.append(f"Canvas marks these as late but gives no time, so no penalty is taken: {', '.join(late)}.")
    return lines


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
