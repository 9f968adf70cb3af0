"""What `gridlab grade` says of a class: tables for a person, or JSON for a program."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import Any, TextIO

from gridlab.cli.terminal import count, say, table
from gridlab.course.folder import Course
from gridlab.intake.uploads import UnusedFile
from gridlab.lab.model import Lab
from gridlab.store.groups import GroupDoubts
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
        if mark.lateness and mark.entered is None:
            unit = "point" if mark.penalty == 1 else "points"
            cost = f", {mark.penalty:g} {unit} off" if mark.penalty else "; no points off"
            self.late.append(f"{who}: {mark.lateness}{'; Canvas deducts for that' if mark.lateness.by_lms else cost}")
        if mark.score is None:
            self.failed.append(f"{who}: {mark.result.failure}")
        else:
            self.totals.append(mark.score)
        for key, task in mark.tasks.items():
            self.scores.setdefault(key, []).append(task.score)
        shown = "failed" if mark.score is None else f"{mark.score:g}"
        self.rows.append([who, shown, f"{mark.maximum:g}", str(mark.waiting or ""), str(len(mark.result.notes) or "")])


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


def print_tables(lab: Lab, summary: Summary, graded_now: int) -> None:
    if not summary.rows:
        say(f"{lab.name} has no submissions yet. Give a folder or zip: gridlab grade {lab.name} PATH")
        return
    say(f"{lab.name}: {count(len(summary.rows), 'submission')}, {graded_now} new or changed.")
    if len(summary.rows) <= _ROWS:
        table(["student", "score", "out of", "to mark", "notes"], summary.rows)
    if summary.totals:
        columns = [(key, scores, lab.tasks[key][1].points) for key, scores in summary.scores.items()]
        table(
            ["task", "mean", "median", "out of", "full marks"],
            [
                [key, f"{mean(scores):.1f}", f"{median(scores):.1f}", f"{top:g}", str(sum(s >= top for s in scores))]
                for key, scores, top in [*columns, ("total", summary.totals, summary.maximum)]
            ],
        )


def print_next_steps(course: Course, lab: Lab, summary: Summary) -> None:
    if summary.repaired:
        say(f"\n{count(summary.repaired, 'notebook')} needed repairs. The class report and --json list each one.")
    if summary.waiting:
        say(f"\nWaiting to be marked by a person: {count(summary.waiting, 'answer')}.")
    if summary.waiting or summary.flagged or summary.failed:
        where = "" if course.root == Path.cwd() else f" --course {shlex.quote(str(course.root))}"
        say(f"\nTo mark by hand and to settle doubts: gridlab mark {lab.name}{where}")
    if summary.rows:
        say(f"\nNext: gridlab feedback {lab.name}, and gridlab export {lab.name} --to FORMAT")
