"""Sheets for a spreadsheet: one lab task by task, or a term lab by lab."""

from collections.abc import Sequence

from gridlab.lms.table import Table
from gridlab.render.text import figure
from gridlab.reports.sheets.figures import LabFigures
from gridlab.reports.sheets.lines import Line


def lab_sheet(lab: LabFigures, lines: Sequence[Line]) -> Table:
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
    return Table(header, rows)


def term_sheet(labs: Sequence[LabFigures], lines: Sequence[Line]) -> Table:
    """The total adds up the cells as they are shown, and is blank if they all are."""
    maximum, rows = figure(sum(lab.top for lab in labs)), []
    for line in lines:
        cells = [line.cell(lab) for lab in labs]
        total = figure(sum(float(cell) for cell in cells if cell)) if any(cells) else ""
        rows.append([line.id, line.name, *cells, total, maximum])
    return Table(["id", "name", *(lab.name for lab in labs), "total", "max"], rows)
