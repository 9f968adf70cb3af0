"""`gridlab grade`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TextIO

from gridlab import pipeline
from gridlab.cli.summary import Summary, print_json, print_next_steps, print_tables, unused_files
from gridlab.cli.terminal import count, progress_bar, reserved_stdout, say, section
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.errors import GridlabError
from gridlab.intake.uploads import Intake
from gridlab.lab.source import load_source
from gridlab.lms.moodle import is_group_id
from gridlab.store.database import open_gradebook
from gridlab.store.decisions import decisions_of
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries
from gridlab.store.totals import class_marks


def grade(
    name: str,
    path: Path | None,
    root: Path,
    jobs: int,
    as_json: bool,
    scheduler: str,
    layout: str = "",
    is_own_code: bool = False,
) -> int:
    if layout and not path:
        raise GridlabError("--from says how to read a download. Give its PATH too.")
    warn = partial(say, aside=True)
    options = pipeline.Options(jobs, scheduler, progress_bar, lambda intake: say(_described(intake)), warn, is_own_code)
    with reserved_stdout() if as_json else nullcontext() as json_out:
        return _grade(open_course(root), name, path, layout, options, json_out)


def _grade(
    course: Course, name: str, path: Path | None, layout: str, options: pipeline.Options, json_out: TextIO | None
) -> int:
    source = load_source(course, course.require(name))
    lab = source.lab
    with exclusively(course), open_gradebook(course) as book:
        work = pipeline.OpenLab(course, book, source)
        before = _totals(work.entries)
        intake, changes = pipeline.grade(work, path, layout, options)
        entries, enrolment, graded_now = work.entries, work.enrolment, len(changes.graded)
        unused = [file for file in intake.unused if file.student not in enrolment.dropped]
        moved = _moved(before, _totals(entries), enrolment)
        missing = enrolment.missing()
        summary = Summary()
        marks = class_marks(course, lab, entries, enrolment)
        if json_out:
            files = unused_files(unused)
            print_json(json_out, lab, marks, summary, missing=missing, unused_files=files, graded_now=graded_now)
        else:
            for mark in marks:
                summary.add(mark)
            print_tables(lab, summary, graded_now)

    summary.flagged[:0] = summary.agreeing.unsettled(entries.records)
    section("Marks that moved, before any late penalty:", moved, most=None)
    section("Manual marks to look at again:", [f"{s}, {text}" for s, text in changes.overridden], most=None)
    section("Could not be graded:", summary.failed, most=None)
    section("Files that were not used:", [f"{p.file}: {p.reason}" for p in unused], most=None)
    section("No submission, and so no mark:", missing, most=None)
    section("Flagged for you:", summary.flagged)
    section("Late:", summary.late)
    section("Notes:", changes.notes + intake.notes + enrolment.notes(), most=None)
    section("Protection that is missing here:", sorted(changes.unprotected), aside=True)
    if not json_out:
        print_next_steps(course, lab, summary)
    left_out = decisions_of(entries.records, "")  # By a marker.
    lost = any(file.is_work and file.key not in left_out for file in unused)
    return int(summary.incomplete or lost)


def _described(intake: Intake) -> str:
    groups = sum(map(is_group_id, intake.files)) if intake.source == "moodle" else 0
    counts = {"student": len(intake.files) - groups, "group": groups}
    senders = " and ".join(count(number, thing) for thing, number in counts.items() if number) or "no students"
    return f"{intake.source.title()} download: {senders}, {count(sum(intake.files.values()), 'file')}"


def _totals(entries: Entries) -> dict[str, float]:
    return {student: round(entry.total, 4) for student, entry in entries.students.items() if entry.total is not None}


def _moved(before: dict[str, float], after: dict[str, float], enrolment: Enrolment) -> list[str]:
    """A line for each student whose total has changed, a group's members included."""
    lines = []
    for student in enrolment.students:
        old, new = before.get(enrolment.work_of(student)), after.get(enrolment.work_of(student))
        if old is not None and new is not None and old != new:
            lines.append(f"{enrolment.label(student)}: {old:g} → {new:g} ({new - old:+g})")
    return lines
