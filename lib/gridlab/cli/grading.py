"""`gridlab grade`, and what it says of a class: tables for a person, or JSON for a program."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any, TextIO

from gridlab import pipeline
from gridlab.cli.terminal import json_output, progress_bar, say, section, table
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.errors import GridlabError
from gridlab.intake.uploads import Intake, UnusedFile
from gridlab.lab.model import Lab
from gridlab.lab.source import load_source
from gridlab.lms import SYSTEMS
from gridlab.render.text import counted, figure, in_full
from gridlab.store.answer_groups import GroupDoubts
from gridlab.store.database import open_gradebook
from gridlab.store.decisions import decisions_of
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries
from gridlab.store.marks import StudentMark

_ROWS = 40  # A larger class gets figures per task only.


@dataclass
class Summary:
    """Gathered one student at a time."""

    rows: list[list[str]] = field(default_factory=list)
    scores: dict[str, list[float]] = field(default_factory=dict)
    totals: list[float] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    flagged: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    works: set[str] = field(default_factory=set)
    agreeing: GroupDoubts = field(default_factory=GroupDoubts)
    maximum: float = 0.0
    repaired: int = 0
    waiting: int = 0
    incomplete: bool = False

    def add(self, mark: StudentMark) -> None:
        who = f"{mark.id} ({mark.name})" if mark.name else mark.id
        self.agreeing.add(mark)
        self.incomplete |= mark.incomplete
        if mark.work_of not in self.works:  # A group's work is marked once.
            self.works.add(mark.work_of)
            self.waiting += mark.waiting
            self.repaired += bool(mark.result.repairs)
        self.flagged += [f"{who}: {flag}".splitlines()[0] for flag in mark.result.flags]
        self.maximum = mark.maximum
        if (late := mark.lateness) and mark.entered is None:
            cost = f", {counted(mark.penalty, 'point')} off" if mark.penalty else "; no points off"
            self.late.append(f"{who}: {late}{f'; {late.lms} deducts for that' if late.lms and late.days else cost}")
        if mark.score is None:
            self.failed.append(f"{who}: {mark.result.failure}")
        else:
            self.totals.append(mark.score)
        for key, task in mark.tasks.items():
            self.scores.setdefault(key, []).append(task.score)
        shown = "failed" if mark.score is None else figure(mark.score)
        waiting, notes = str(mark.waiting or ""), str(len(mark.result.notes) or "")
        self.rows.append([who, shown, figure(mark.maximum), waiting, notes])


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
    with json_output(as_json) as json_out:
        return _grade(open_course(root), name, path, layout, options, json_out)


def print_json(out: TextIO, lab: Lab, marks: Iterable[StudentMark], summary: Summary, **more: Any) -> None:
    """One student at a time, so that a large class is never in memory."""
    out.write(json.dumps({"version": 1, "lab": lab.name, **more})[:-1] + ', "students": [')
    for number, mark in enumerate(marks):
        summary.add(mark)
        tasks = {
            key: {"score": t.score, "max": t.maximum, "needs_marking": t.needs_marking, "message": t.result.message}
            for key, t in mark.tasks.items()
        }
        student = {
            "id": mark.id,
            "name": mark.name,
            "status": "failed" if mark.failed else "graded",
            "score": mark.score,
            "max": mark.maximum,
            "penalty": mark.penalty,
            "flagged": mark.flagged,
            "notes": [str(note) for note in (mark.result.failure, *mark.result.notes, *mark.reasons) if note],
            "tasks": tasks,
        }
        out.write((",\n" if number else "\n") + json.dumps(student))
    out.write("]}\n")


def unused_files(files: Iterable[UnusedFile]) -> list[dict[str, str]]:
    return [{"file": file.file, "student": file.student, "reason": file.reason} for file in files]


def _print_tables(lab: Lab, summary: Summary, graded_now: int) -> None:
    if not summary.rows:
        say(f"{lab.name} has no submissions yet. Give a folder or zip: gridlab grade {lab.name} PATH")
        return
    say(f"{lab.name}: {counted(len(summary.rows), 'submission')}, {graded_now} new or changed.")
    if len(summary.rows) <= _ROWS:
        table(["student", "score", "out of", "to mark", "notes"], summary.rows)
    if summary.totals:
        columns = [(key, scores, lab.tasks[key][1].points) for key, scores in summary.scores.items()]
        table(
            ["task", "mean", "median", "out of", "full marks"],
            [
                [key, figure(mean(scores)), figure(median(scores)), figure(top), str(sum(s >= top for s in scores))]
                for key, scores, top in [*columns, ("total", summary.totals, summary.maximum)]
            ],
        )


def _print_next_steps(course: Course, lab: Lab, summary: Summary) -> None:
    if summary.repaired:
        say(f"\n{counted(summary.repaired, 'notebook')} needed repairs. The class report and --json list each one.")
    if summary.waiting:
        say(f"\nWaiting to be marked by a person: {counted(summary.waiting, 'answer')}.")
    if summary.waiting or summary.flagged or summary.failed:
        where = "" if course.root == Path.cwd() else f" --course {shlex.quote(str(course.root))}"
        say(f"\nTo mark by hand and to settle doubts: gridlab mark {lab.name}{where}")
    if summary.rows:
        say(f"\nNext: gridlab feedback {lab.name}, and gridlab export {lab.name} --to FORMAT")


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
        marks = work.marks()
        if json_out:
            files = unused_files(unused)
            print_json(json_out, lab, marks, summary, missing=missing, unused_files=files, graded_now=graded_now)
        else:
            for mark in marks:
                summary.add(mark)
            _print_tables(lab, summary, graded_now)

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
        _print_next_steps(course, lab, summary)
    left_out = decisions_of(entries.records, "")  # By a marker.
    lost = any(file.is_work and file.key not in left_out for file in unused)
    return int(summary.incomplete or lost)


def _described(intake: Intake) -> str:
    lms = SYSTEMS.get(intake.source)
    groups = sum(bool(lms and lms.group_number(sender)) for sender in intake.files)
    counts = {"student": len(intake.files) - groups, "group": groups}
    senders = " and ".join(counted(number, thing) for thing, number in counts.items() if number) or "no students"
    return f"{intake.source.title()} download: {senders}, {counted(sum(intake.files.values()), 'file')}"


def _totals(entries: Entries) -> dict[str, float]:
    return {student: round(entry.total, 4) for student, entry in entries.students.items() if entry.total is not None}


def _moved(before: dict[str, float], after: dict[str, float], enrolment: Enrolment) -> list[str]:
    """A line for each student whose total has changed, a group's members included."""
    lines = []
    for student in enrolment.students:
        old, new = before.get(enrolment.work_of(student)), after.get(enrolment.work_of(student))
        if old is not None and new is not None and old != new:
            change = f"{'+' * (new > old)}{in_full(new - old)}"
            lines.append(f"{enrolment.label(student)}: {in_full(old)} → {in_full(new)} ({change})")
    return lines
