"""gridlab's totals, in the shapes that nbgrader shows, and `nbgrader export` with them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nbgrader.plugins import CsvExportPlugin

from gridlab.course.folder import Course
from gridlab.course.settings import load_settings
from gridlab.disk import list_files
from gridlab.errors import GridlabError
from gridlab.lab.model import Lab
from gridlab.lab.source import load_source
from gridlab.store.database import open_gradebook
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries
from gridlab.store.lateness import Lateness
from gridlab.store.totals import bonus_tasks, student_mark
from gridlab.store.update import store_penalties
from gridlab.upgrade import upgrade

_labs_read: dict[Path, tuple[object, Lab]] = {}


@dataclass(frozen=True)
class _Total:
    earned: float
    score: float
    maximum: float


class LabTotals:
    """`bonus` is the points that are not part of the maximum."""

    def __init__(self, course: Course, entries: Entries, enrolment: Enrolment, students: Iterable[str]) -> None:
        self._entries, lab = entries, entries.lab
        self.bonus = sum(lab.tasks[key][1].points for key in bonus_tasks(course, lab))
        self.dropped = enrolment.dropped
        self._totals: dict[tuple[str, str], _Total] = {}
        lateness = Lateness(course, entries, enrolment)
        for student in {*enrolment.students, *enrolment.submitted}.intersection(students):
            mark = student_mark(course, lab, entries, enrolment, student)
            if mark.score is None:
                continue
            self._totals[student, ""] = whole = _Total(mark.earned, mark.score, mark.maximum)
            entry = entries.students.get(student)
            for name, penalty in lateness.penalties(student, entry).items() if entry else ():
                tasks = [task for key, task in mark.tasks.items() if lab.tasks[key][0].name == name]
                earned, maximum = sum(t.score for t in tasks), sum(t.maximum for t in tasks if not t.is_bonus)
                part = _Total(earned, earned - (penalty or 0), maximum)
                self._totals[student, name] = whole if len(lab.notebooks) == 1 else part

    def of(self, student: str, notebook: str = "") -> _Total | None:
        return self._totals.get((student, notebook))

    def beyond_grades(self, student: str) -> float:
        """How far the total is from the sum of the student's own grades."""
        total, entry = self.of(student), self._entries.students.get(student)
        return total.score - (entry.total or 0 if entry else 0) if total else 0.0


class ExportTotals(CsvExportPlugin):  # type: ignore[misc]
    """nbgrader's own sheet, less the dropped, with its last four columns from gridlab's totals."""

    def export(self, gradebook: Any) -> None:
        labs, students = [lab.name for lab in gradebook.assignments], [student.id for student in gradebook.students]
        try:
            totals = {lab: totals_of(self.parent, lab, students, store=True) for lab in labs}
        except GridlabError as error:
            self.parent.fail("%s", error)
        gradebook.db.expire_all()
        super().export(gradebook)
        path = Path(self.to or "grades.csv")
        if path.is_file():
            header, *lines = path.read_text().splitlines()
            lines = [_with_total(line, totals) for line in lines]
            path.write_text("".join(f"{line}\n" for line in [header, *lines] if line))


def course_of(app: Any) -> Course:
    """The course that an app of nbgrader's works on, in today's format."""
    course = Course(app.config, app.coursedir, load_settings(Path(app.coursedir.root)))
    notes = upgrade(course)
    for note in notes:
        app.log.warning("%s", note)
    return replace(course, settings=load_settings(course.root)) if notes else course


def totals_of(app: Any, name: str, students: Iterable[str], store: bool = False) -> LabTotals | None:
    """For an app of nbgrader's; None if the lab has no source. `store` brings the gradebook's penalties up to date."""
    course = course_of(app)
    if name not in course.labs():
        return None
    lab = _lab(course, name)
    with open_gradebook(course) as book:
        entries, enrolment = Entries(book, lab), Enrolment(course, name, book.db)
        if not entries.lab_id:
            return None
        for note in store_penalties(course, lab, entries, enrolment) if store else ():
            app.log.warning("%s", note)
        return LabTotals(course, entries, enrolment, students)


def _with_total(line: str, totals: dict[str, LabTotals | None]) -> str:
    """nbgrader quotes nothing, so a comma in a name leaves only the first cells and the last in their places."""
    cells = line.split(",")
    if len(cells) > 4 and (lab := totals.get(cells[0])):
        if cells[3] in lab.dropped:
            return ""
        cells[-1] = str(float(cells[-1]) - lab.bonus)
        if total := lab.of(cells[3]):
            cells[-4:-1] = (str(round(float(n), 4)) for n in (total.earned, total.earned - total.score, total.score))
    return ",".join(cells)


def _lab(course: Course, name: str) -> Lab:
    """Reading a source takes a second, and the formgrader asks at every click."""
    folder = course.folder("source", name)
    state = [(file, path.stat().st_mtime_ns) for file, path in list_files(folder, course.layout.ignore)]
    if folder not in _labs_read or _labs_read[folder][0] != state:
        _labs_read[folder] = state, load_source(course, name).lab
    return _labs_read[folder][1]
