"""`gridlab feedback` and `gridlab export`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count as counter
from pathlib import Path

from gridlab.commands.terminal import count, progress_bar, say, section
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.errors import GridlabError
from gridlab.gradebook.database import open_gradebook
from gridlab.gradebook.entries import Entries
from gridlab.gradebook.marks import StudentMark
from gridlab.gradebook.totals import class_marks
from gridlab.gradebook.update import out_of_date, store_penalties
from gridlab.intake.enrolment import Enrolment
from gridlab.lab.model import Lab
from gridlab.lab.source import load_source
from gridlab.returning.feedback import write_feedback
from gridlab.returning.sheets.write import Mark, write_sheet


def feedback(name: str, root: Path) -> int:
    with _graded(name, root) as (course, lab, enrolment, marks), progress_bar("Writing feedback") as progress:
        done, total = counter(1), len(enrolment.students)
        written = write_feedback(course, lab, marks, enrolment.missing(), lambda: progress(next(done), total))
    say(f"Wrote {count(written.pages, 'page')} to {course.folder('feedback', lab.name, '<student>')}")
    if written.released:
        say(f"Released {written.released} of them through nbgrader's exchange.")
    say(f"All pages, to upload: {written.archive}")
    say(f"Class report:         {written.report}")
    return 0


def export(
    name: str, root: Path, to: str, output: Path | None, roster: Path | None, column: str | None, out_of: float | None
) -> int:
    with _graded(name, root) as (course, lab, enrolment, standings):
        marks = [
            Mark(
                mark.id,
                None if mark.incomplete else mark.score,
                mark.maximum,
                mark.penalty,
                "failed" if mark.incomplete else "graded",
                {key: None if t.result.score is None and not t.by_person else t.score for key, t in mark.tasks.items()},
            )
            for mark in standings
        ]
    if not output:
        output = course.root / "reports" / lab.name / ("marks.csv" if to == "csv" else f"marks_{to}.csv")
        output.parent.mkdir(parents=True, exist_ok=True)
    roster = roster or course.settings.roster
    warnings = write_sheet(to, marks, lab.name, output, roster, enrolment.senders, column, out_of)
    section("Warnings:", warnings, aside=True, most=None)
    say(f"Wrote {output}, from {count(len(marks), 'submission')}.")
    return 0


@contextmanager
def _graded(name: str, root: Path) -> Iterator[tuple[Course, Lab, Enrolment, Iterable[StudentMark]]]:
    """A graded lab, with its marks to go through once. Then warns of whatever makes them less than final."""
    course = open_course(root)
    lab = load_source(course, course.require(name)).lab
    waiting = 0
    too_high: list[str] = []

    def watched(marks: Iterable[StudentMark]) -> Iterator[StudentMark]:
        nonlocal waiting
        for mark in marks:
            waiting += mark.waiting
            above = {key: task for key, task in mark.tasks.items() if task.score > task.maximum}
            too_high.extend(f"{mark.id}, {key}: {task.score:g} of {task.maximum:g}" for key, task in above.items())
            yield mark

    with exclusively(course), open_gradebook(course) as book:
        entries, enrolment = Entries(book, lab), Enrolment(course, lab.name)
        if not entries.students:
            raise GridlabError(f"Nothing of {lab.name} has been graded. Run `gridlab grade {lab.name} PATH` first.")
        stale = out_of_date(course, lab, entries)
        store_penalties(course, lab, entries, enrolment)
        yield course, lab, enrolment, watched(class_marks(course, lab, entries, enrolment))
    if stale:
        changed = f"the lab or the work has changed since {count(len(stale), 'submission')} got marks"
        say(f"Warning: {changed}. Run `gridlab grade {lab.name}`.", aside=True)
    if waiting:
        say(f"Warning: totals may be too low. Waiting to be marked: {count(waiting, 'answer')}.", aside=True)
    section("Warning: marks above their maximum, which an LMS may refuse:", too_high, aside=True)
    section("Warning:", enrolment.unused_extensions(), aside=True)
