"""Write grade sheets: plain CSV, or files that an LMS imports as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError
from gridlab.lms import SYSTEMS
from gridlab.lms.roster import Roster, read_roster
from gridlab.lms.table import CsvTable, as_file, has_formulas
from gridlab.render.text import figure
from gridlab.reports.sheets.figures import Figures, LabFigures, SheetLine, lines_of
from gridlab.reports.sheets.for_lms import Entered, into_export, sheets_of, without_export
from gridlab.store.identity import label, missing_students
from gridlab.store.totals import Unfinished


@dataclass
class Exported:
    """`warnings` name everyone who has no mark, and `held_back` everyone whose mark is not finished."""

    warnings: list[str] = field(default_factory=list)
    held_back: list[str] = field(default_factory=list)
    entered: list[Entered] = field(default_factory=list)  # What an LMS gets.
    extra_files: list[Path] = field(default_factory=list)  # For students who lack a mark in one lab of several.


def write_sheet(
    to: str,
    labs: Sequence[LabFigures],
    output: Path,
    roster_path: Path | None,
    scale: Sequence[float],
    with_unfinished: bool,
) -> Exported:
    """`scale` gives the lowest per cent for each label of a scale after the first."""
    roster, lms, done = read_roster(roster_path) if roster_path else None, SYSTEMS.get(to), Exported()
    export = roster if lms and roster and roster.source == to else None
    if scale and not export:
        raise GridlabError("--scale is for --to moodle, with a worksheet that has a Scale column as --roster.")
    done.warnings += roster.warnings if roster else []
    for lab in labs:
        prefix = f"{lab.name}: " if len(labs) > 1 else ""
        done.warnings += [prefix + line for line in _unmarked(lab, roster)]
        for student in lab.students if lms and not with_unfinished else ():
            if student.unfinished not in (None, Unfinished.NO_MARK):
                done.held_back.append(f"{prefix}{_who(student, lab)}: {student.unfinished.value}")
    if lms:
        labs = labs if with_unfinished else list(map(_only_finished, labs))
        if export:
            identities, done.entered = into_export(lms, export, labs, scale, done.warnings)
        else:
            identities, done.entered = without_export(lms, roster, labs, done.warnings)
        sheet, rest = sheets_of(lms, identities, done.entered)
        extra = {output.with_stem(f"{output.stem}_rest_of_{lab}"): table for lab, table in rest.items()}
        files, done.extra_files = {output: sheet, **extra}, list(extra)
    else:
        lines = lines_of(labs, roster, done.warnings)
        files = {output: term_sheet(labs, lines) if len(labs) > 1 else lab_sheet(labs[0], lines)}
    for path, table in files.items():
        _save(table, path, roster)
    if any(map(has_formulas, files.values())):
        done.warnings.append("Cells that a spreadsheet would run as formulas now start with an apostrophe.")
    return done


def lab_sheet(lab: LabFigures, lines: Sequence[SheetLine]) -> CsvTable:
    """A last column holds the markers' reasons, if they gave any."""
    tasks = list(dict.fromkeys(task for student in lab.students for task in student.tasks))
    header = ["id", "name", "status", "score", "max", "penalty", *tasks]
    if any(student.reason for student in lab.students):
        header.append("reason")
    rows = []
    for line in lines:
        cells = ["missing"]
        if mark := line.marks.get(lab.name):
            cells = ["failed" if mark.score is None else "graded", lab.cell(mark), figure(lab.top)]
            cells += [figure(mark.penalty, 4), *(figure(mark.tasks.get(task)) for task in tasks), mark.reason]
        rows.append([line.id, line.name, *cells, *[""] * len(header)][: len(header)])
    return CsvTable(header, rows)


def term_sheet(labs: Sequence[LabFigures], lines: Sequence[SheetLine]) -> CsvTable:
    """The total adds up the cells as they are shown, and is blank if they all are."""
    maximum, rows = figure(sum(lab.top for lab in labs)), []
    for line in lines:
        cells = [line.cell(lab) for lab in labs]
        total = figure(sum(float(cell) for cell in cells if cell)) if any(cells) else ""
        rows.append([line.id, line.name, *cells, total, maximum])
    return CsvTable(["id", "name", *(lab.name for lab in labs), "total", "max"], rows)


def _only_finished(lab: LabFigures) -> LabFigures:
    """The others stay without their marks, since two submissions for one student are still a doubt."""
    return replace(lab, students=[replace(s, score=None) if s.unfinished else s for s in lab.students])


def _who(student: Figures, lab: LabFigures) -> str:
    return f"{student.name} ({student.id})" if student.name else label(student.id, lab.senders)


def _unmarked(lab: LabFigures, roster: Roster | None) -> list[str]:
    """Who has no mark, or no penalty though the LMS calls them late."""
    who = {student.id: _who(student, lab) for student in lab.students}
    lines = [f"No mark for {who[s.id]}: {Unfinished.NO_MARK.value}." for s in lab.students if s.score is None]
    lines += [f"No submission from {line}" for line in missing_students(roster, lab.senders, who, lab.is_dropped)]
    if late := {who[s.id]: s.lateness.lms for s in lab.students if s.lateness and s.lateness.days is None}:
        lms = min(late.values())
        lines.append(f"{lms} marks these as late but gives no time, so no penalty is taken: {', '.join(late)}.")
    return lines


def _save(table: CsvTable, path: Path, roster: Roster | None) -> None:
    if roster and path.exists() and path.samefile(roster.path):
        raise GridlabError(f"{path} is the roster itself. Give another name for the sheet.")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(as_file(table, path.suffix))  # A pipe, say, which must not be replaced.
        else:
            write_if_changed(path.resolve(), as_file(table, path.suffix))
    except OSError as error:
        raise GridlabError(f"{path} cannot be written: {error.strerror}. Close it, or give another name.") from None
