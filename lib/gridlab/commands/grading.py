"""`gridlab grade`."""

import json
import shlex
import sysconfig
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import Any, TextIO

from gridlab.commands.terminal import count, progress_bar, reserved_stdout, say, section, table
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.course.grade import grade_students, out_of_date
from gridlab.course.gradebook import open_gradebook, update_lab
from gridlab.course.ledger import Ledger
from gridlab.course.marks import class_marks, missing_from
from gridlab.course.source import load_source
from gridlab.errors import GridlabError
from gridlab.grading.lab import Lab
from gridlab.grading.standing import StudentMark
from gridlab.lms.intake import Intake, take_in
from gridlab.lms.roster import read_roster

_ROWS = 40  # A larger class gets figures per task only.
_PER_WORKER = 8  # Starting a worker costs as much as grading this many.


@dataclass
class _Tally:
    """What the summary needs of a class, gathered one student at a time."""

    rows: list[list[str]] = field(default_factory=list)
    scores: dict[str, list[float]] = field(default_factory=dict)
    totals: list[float] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    flagged: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    repaired: int = 0
    waiting: int = 0
    incomplete: bool = False

    def add(self, mark: StudentMark) -> None:
        who = f"{mark.id} ({mark.name})" if mark.name else mark.id
        waiting = sum(task.needs_marking for task in mark.tasks.values())
        self.incomplete |= mark.incomplete
        self.waiting += waiting
        self.repaired += len(mark.result.notes) > len(mark.result.flags)
        self.flagged += [f"{who}: {flag.partition(chr(10))[0]}" for flag in mark.result.flags]
        self.late += [f"{who}: {mark.lateness}, {mark.penalty:g} points off"] * bool(mark.lateness)
        if mark.score is None:
            self.failed.append(f"{who}: {mark.result.failure}")
        else:
            self.totals.append(mark.score)
        for key, task in mark.tasks.items():
            self.scores.setdefault(key, []).append(task.score)
        shown = "failed" if mark.score is None else f"{mark.score:g}"
        self.rows.append([who, shown, f"{mark.maximum:g}", str(waiting or ""), str(len(mark.result.notes) or "")])


def grade(name: str, path: Path | None, root: Path, jobs: int, as_json: bool, scheduler: str) -> int:
    with reserved_stdout() if as_json else nullcontext() as json_out:
        return _grade(open_course(root), name, path, jobs, scheduler, json_out)


def _grade(course: Course, name: str, path: Path | None, jobs: int, scheduler: str, json_out: TextIO | None) -> int:
    source = load_source(course, course.require(name))
    lab = source.lab
    with exclusively(course), open_gradebook(course) as book:
        intake = _take_in(course, lab, path) if path else Intake("plain")
        before = _totals(Ledger(book, lab))
        warnings = update_lab(course, book, source)
        ledger = Ledger(book, lab)
        students = out_of_date(course, lab, ledger)
        workers = min(jobs, -(-len(students) // _PER_WORKER))
        with progress_bar(f"Grading {lab.name}") as progress:
            changes = grade_students(course, lab, ledger, students, workers, scheduler, progress)
        after = _totals(ledger)
        moved = [(s, before[s], after[s]) for s in sorted(before) if s in after and before[s] != after[s]]
        missing = missing_from(course, lab)
        tally = _Tally()
        marks = class_marks(course, lab, ledger)
        if json_out:
            strays = [vars(problem) for problem in intake.problems]
            _print_json(json_out, lab, marks, tally, missing=missing, unused_files=strays, graded_now=len(students))
        else:
            for mark in marks:
                tally.add(mark)
            _print_tables(lab, tally, len(students))

    changed = [f"{student}: {old:g} → {new:g} ({new - old:+g})" for student, old, new in moved]
    section("Marks that moved, before any late penalty:", changed, most=None)
    section("Manual marks to look at again:", [f"{s}, {text}" for s, text in changes.overridden], most=None)
    section("Could not be graded:", tally.failed, most=None)
    section("Files that were not used:", [f"{p.file}: {p.reason}" for p in intake.problems], most=None)
    section("No submission, and so no mark:", missing, most=None)
    section("Flagged for you:", tally.flagged)
    section("Late:", tally.late)
    section("Notes:", warnings + intake.notes)
    section("Protection that is missing here:", sorted(changes.unprotected), aside=True)
    if not json_out:
        _print_next_steps(course, lab, tally)
    lost = any(p.file.lower().endswith((".ipynb", ".zip")) and not p.student for p in intake.problems)
    return int(tally.incomplete or lost)


def _take_in(course: Course, lab: Lab, path: Path) -> Intake:
    submitted = course.root / course.layout.submitted_directory
    if course.folder("submitted", lab.name, "s") != submitted / "s" / lab.name:
        raise GridlabError(
            "This course has its own directory_structure. Put the submissions in place, and give no PATH."
        )
    roster = read_roster(course.settings.roster) if course.settings.roster else None
    names = [notebook.name for notebook in lab.notebooks]
    return take_in(path, course.root, submitted, lab.name, names, roster, course.settings.timezone)


def _totals(ledger: Ledger) -> dict[str, float]:
    return {student: round(entry.total, 4) for student, entry in ledger.entries.items() if entry.total is not None}


def _print_json(out: TextIO, lab: Lab, marks: Iterable[StudentMark], tally: _Tally, **more: Any) -> None:
    """One student at a time, so that a large class is never in memory."""
    out.write(json.dumps({"version": 1, "lab": lab.name, **more})[:-1] + ', "students": [')
    for number, mark in enumerate(marks):
        tally.add(mark)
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
            "flagged": bool(mark.result.flags or mark.failed),
            "notes": [*filter(None, [mark.result.failure]), *mark.result.notes],
            "tasks": tasks,
        }
        out.write("," * bool(number) + "\n" + json.dumps(student))
    out.write("]}\n")


def _print_tables(lab: Lab, tally: _Tally, graded_now: int) -> None:
    if not tally.rows:
        say(f"{lab.name} has no submissions yet. Give a folder or zip: gridlab grade {lab.name} PATH")
        return
    say(f"{lab.name}: {count(len(tally.rows), 'submission')}, {graded_now} new or changed.")
    if len(tally.rows) <= _ROWS:
        table(["student", "score", "out of", "to mark", "notes"], tally.rows)
    if tally.totals:
        columns = [(key, scores, lab.tasks[key][1].points) for key, scores in tally.scores.items()]
        table(
            ["task", "mean", "median", "out of", "full marks"],
            [
                [key, f"{mean(scores):.1f}", f"{median(scores):.1f}", f"{top:g}", str(sum(s >= top for s in scores))]
                for key, scores, top in [*columns, ("total", tally.totals, lab.maximum)]
            ],
        )


def _print_next_steps(course: Course, lab: Lab, tally: _Tally) -> None:
    if tally.repaired:
        say(f"\n{count(tally.repaired, 'notebook')} needed repairs. The class report and --json list each one.")
    if tally.waiting:
        jupyter = shlex.quote(str(Path(sysconfig.get_path("scripts"), "jupyter-lab")))
        say(f"\nWaiting to be marked by a person: {count(tally.waiting, 'answer')}. To open them:")
        say(f"  cd {shlex.quote(str(course.root))} && {jupyter}")
        say(f"  then choose Nbgrader > Formgrader > Manual Grading > {lab.name}")
    if tally.rows:
        say(f"\nNext: gridlab feedback {lab.name}, and gridlab export {lab.name} --to FORMAT")
