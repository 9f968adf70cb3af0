"""`gridlab export`."""

import math
from collections.abc import Sequence
from pathlib import Path

from gridlab.cli.graded import GradedLab
from gridlab.cli.terminal import say, section
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.errors import GridlabError
from gridlab.lms import SYSTEMS
from gridlab.render.text import counted, figure, in_full
from gridlab.reports.sheets.figures import Figures, LabFigures
from gridlab.reports.sheets.write import Exported, write_sheet
from gridlab.store.database import open_gradebook
from gridlab.store.totals import unfinished


def export(
    names: Sequence[str],
    root: Path,
    to: str,
    output: Path | None = None,
    roster: Path | None = None,
    columns: Sequence[str] | None = None,
    out_of: float | None = None,
    scale: str = "",
    with_unfinished: bool = False,
) -> int:
    course = open_course(root)
    names = list(dict.fromkeys(map(course.require, names)))
    titles, bounds = _column_of_each(names, columns or []), _bounds(scale)
    if out_of is not None and not 0 < out_of < math.inf:
        raise GridlabError(f"Marks cannot be out of {in_full(out_of)}. Give a number above 0.")
    if to in SYSTEMS and not SYSTEMS[to].takes_several_labs and len(names) > 1:
        raise GridlabError(f"A {to.title()} sheet is for one assignment. Export one lab at a time, or use --to csv.")
    with exclusively(course), open_gradebook(course) as book:
        graded = [GradedLab(course, book, name) for name in names]
        if all(each.is_empty for each in graded):
            raise GridlabError(
                f"Nothing of {' or '.join(names)} has been graded. Run `gridlab grade {names[0]} PATH` first."
            )
        labs = [_figures(each, title, out_of) for each, title in zip(graded, titles)]
    output = output or _default_output(course, names, to)
    done = write_sheet(to, labs, output, roster or course.settings.roster, bounds, with_unfinished)
    doubts = [f"{each.lab.name}: {line}" if len(labs) > 1 else line for each in graded for line in each.warnings]
    doubts = [line for line in doubts if line not in done.warnings]  # Both may speak of the same roster.
    section("Warnings:", done.warnings + doubts, aside=True, most=None)
    section("Left out until they are finished, or you give --unfinished:", done.held_back, aside=True, most=None)
    say(f"Wrote {output}, from {counted(sum(len(lab.students) for lab in labs), 'submission')}.")
    if to in SYSTEMS:
        _say_what_goes(done, SYSTEMS[to].how_to_import)
    return 0


def _say_what_goes(done: Exported, how_to_import: str) -> None:
    for lab in done.entered:
        out_of = "on its scale" if lab.column.scale else f"out of {figure(lab.out_of)}"
        say(f'{lab.lab} is in "{lab.column.title}", {out_of}: {counted(len(lab.cells), "mark")}.')
    title = "A blank cell can erase a mark, so those who lack one in some lab have their own sheets. Import these too:"
    section(title, list(map(str, done.extra_files)))
    say(how_to_import if any(lab.cells for lab in done.entered) else "The sheet holds no mark yet.")


def _figures(graded: GradedLab, column: str | None, out_of: float | None) -> LabFigures:
    lab, outline, enrolment = graded.lab, graded.outline, graded.enrolment
    students = [Figures.of(mark, unfinished(mark, graded.entries, graded.stale)) for mark in graded.marks()]
    if graded.is_empty:
        graded.warnings.append("Nothing of it has been graded, so it has no marks.")
    return LabFigures(
        lab.name, outline.title, outline.maximum, students, enrolment.senders, enrolment.is_dropped, column, out_of
    )


def _column_of_each(names: Sequence[str], columns: Sequence[str]) -> Sequence[str | None]:
    if len(names) == 1 and columns:
        return columns[-1:]
    if columns and len(columns) != len(names):
        raise GridlabError(f"Give --column once for each of the {len(names)} labs, in their order, or not at all.")
    return columns or [None for _ in names]


def _bounds(scale: str) -> list[float]:
    try:
        bounds = [float(part.strip().removesuffix("%")) for part in scale.split(",")] if scale else []
    except ValueError:
        bounds = [math.nan]
    if not all(0 < bound <= 100 for bound in bounds):
        raise GridlabError(f"--scale is {scale!r}. Give rising per cents above 0, with commas between, as in 40,70.")
    return bounds


def _default_output(course: Course, names: Sequence[str], to: str) -> Path:
    folder = course.root / "reports" / names[0] if len(names) == 1 else course.root / "reports"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / ("marks.csv" if to == "csv" else f"marks_{to}.csv")
