"""`gridlab feedback` and `gridlab export`."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count as counter
from pathlib import Path

from gridlab.commands.terminal import count, progress_bar, say, section
from gridlab.course.feedback import write_feedback
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.course.grade import out_of_date
from gridlab.course.gradebook import open_gradebook
from gridlab.course.ledger import Ledger
from gridlab.course.marks import class_marks, missing_from
from gridlab.course.source import load_source
from gridlab.errors import GridlabError
from gridlab.grading.lab import Lab
from gridlab.lms.senders import known_students
from gridlab.lms.sheets import Mark, write_sheet


def feedback(name: str, root: Path) -> int:
    with _graded(name, root) as (course, lab, ledger), progress_bar(f"Writing feedback on {lab.name}") as progress:
        done, total = counter(1), len(ledger.entries)
        marks = class_marks(course, lab, ledger)
        written = write_feedback(course, lab, marks, missing_from(course, lab), lambda: progress(next(done), total))
    say(f"Wrote {count(written.pages, 'page')} to {course.folder('feedback', lab.name, '<student>')}")
    if written.released:
        say(f"Released {written.released} of them through nbgrader's exchange.")
    say(f"All pages, to upload: {written.archive}")
    say(f"Class report:         {written.report}")
    return 0


def export(
    name: str, root: Path, to: str, output: Path | None, roster: Path | None, column: str | None, out_of: float | None
) -> int:
    with _graded(name, root) as (course, lab, ledger):
        marks = [
            Mark(
                mark.id,
                None if mark.incomplete else mark.score,
                mark.maximum,
                mark.penalty,
                "failed" if mark.incomplete else "graded",
                {key: None if t.result.score is None and not t.by_person else t.score for key, t in mark.tasks.items()},
            )
            for mark in class_marks(course, lab, ledger)
        ]
    if not output:
        output = course.root / "reports" / lab.name / ("marks.csv" if to == "csv" else f"marks_{to}.csv")
        output.parent.mkdir(parents=True, exist_ok=True)
    senders = known_students(course.root, lab.name)
    warnings = write_sheet(to, marks, lab.name, output, roster or course.settings.roster, senders, column, out_of)
    section("Warnings:", warnings, aside=True, most=None)
    say(f"Wrote {output}, from {count(len(marks), 'submission')}.")
    return 0


@contextmanager
def _graded(name: str, root: Path) -> Iterator[tuple[Course, Lab, Ledger]]:
    """A graded lab. Warns of whatever would make its marks less than final."""
    course = open_course(root)
    lab = load_source(course, course.require(name)).lab
    with exclusively(course), open_gradebook(course) as book:
        ledger = Ledger(book, lab)
        if not ledger.entries:
            raise GridlabError(f"Nothing of {lab.name} has been graded. Run `gridlab grade {lab.name} PATH` first.")
        if stale := out_of_date(course, lab, ledger):
            again = f"Run `gridlab grade {lab.name}` to bring them up to date."
            say(
                f"Warning: the lab or the work has changed since {count(len(stale), 'submission')} got marks. {again}",
                True,
            )
        if waiting := sum(grade.waits for entry in ledger.entries.values() for grade in entry.grades.values()):
            say(
                f"Warning: waiting to be marked in the formgrader: {count(waiting, 'answer')}. Totals may be too low.",
                True,
            )
        yield course, lab, ledger
