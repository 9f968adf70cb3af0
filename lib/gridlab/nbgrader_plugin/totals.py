"""gridlab's totals in the formgrader and in `nbgrader export`. By itself nbgrader adds up the grades, and no more."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbgrader.converters import NbGraderException
from nbgrader.plugins import CsvExportPlugin

from gridlab.course.folder import Course
from gridlab.disk import list_files
from gridlab.errors import GridlabError
from gridlab.lab.model import Lab
from gridlab.lab.source import load_source
from gridlab.nbgrader_plugin.converters import Autograder, course_of
from gridlab.render.text import figure
from gridlab.store.database import open_gradebook
from gridlab.store.enrolment import Enrolment
from gridlab.store.entries import Entries
from gridlab.store.lateness import Lateness
from gridlab.store.totals import bonus_tasks, student_mark
from gridlab.store.update import store_penalties

_labs_read: dict[Path, tuple[object, Lab]] = {}

_Row = dict[str, Any]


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
            mark = student_mark(course, entries, enrolment, student)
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


class _WithTotals:
    """Stands in front of nbgrader's API. A subclass would also be called for each of its inner steps."""

    def __init__(self, api: Any) -> None:
        vars(self)["_api"] = api

    def __getattr__(self, name: str) -> Any:
        return getattr(self._api, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._api, name, value)

    def get_submissions(self, lab: str) -> list[_Row]:
        return self._corrected(self._api.get_submissions(lab), lab)

    def get_submission(self, lab: str, student: str) -> _Row | None:
        row = self._api.get_submission(lab, student)
        return (self._corrected([row], lab) or [row])[0] if row else None

    def get_student_submissions(self, student: str) -> list[_Row]:
        rows = self._api.get_student_submissions(student)
        return [corrected for row in rows for corrected in self._corrected([row], row["name"])]

    def get_notebook_submissions(self, lab: str, notebook: str) -> list[_Row]:
        return self._corrected(self._api.get_notebook_submissions(lab, notebook), lab, by_notebook=True)

    def get_student_notebook_submissions(self, student: str, lab: str) -> list[_Row]:
        return self._corrected(self._api.get_student_notebook_submissions(student, lab), lab, by_notebook=True)

    def get_students(self) -> list[_Row]:
        return self._over_the_term(self._api.get_students())

    def get_student(self, student: str) -> _Row | None:
        row = self._api.get_student(student)
        return (self._over_the_term([row]) or [row])[0] if row else None

    def autograde(self, *arguments: Any) -> _Row:
        return _without_traceback(self._api.autograde(*arguments))

    def generate_feedback(self, *arguments: Any) -> _Row:
        return _without_traceback(self._api.generate_feedback(*arguments))

    def generate_assignment(self, *arguments: Any) -> _Row:
        return _without_traceback(self._api.generate_assignment(*arguments))

    def _corrected(self, rows: list[_Row], lab: str, by_notebook: bool = False) -> list[_Row]:
        if totals := self._totals(lab, [row["student"] for row in rows]):
            rows = [row for row in rows if row["student"] not in totals.dropped]
            for row in rows:
                if total := totals.of(row["student"], row["name"] if by_notebook else ""):
                    row.update(score=float(figure(total.score)), max_score=total.maximum)
        return rows

    def _over_the_term(self, rows: list[_Row]) -> list[_Row]:
        for lab in self._api.get_source_assignments():
            if totals := self._totals(lab, [row["id"] for row in rows]):
                rows = [row for row in rows if row["id"] not in totals.dropped]
                for row in rows:
                    row["score"] += totals.beyond_grades(row["id"])
                    row["max_score"] -= totals.bonus
        return rows

    def _totals(self, lab: str, students: list[str]) -> LabTotals | None:
        """A slip in the course's files must not shut the formgrader, which is where a source is mended."""
        try:
            return totals_of(self._api, lab, students)
        except GridlabError as error:
            self._api.log.error("The totals of %s are shown without penalties. %s", lab, error)
            return None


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
        for note in store_penalties(course, entries, enrolment) if store else ():
            app.log.warning("%s", note)
        return LabTotals(course, entries, enrolment, students)


def show_totals_in_formgrader() -> None:
    """The formgrader has no setting for this, but makes its API by name for each request."""
    if handlers := sys.modules.get("nbgrader.server_extensions.formgrader.base"):
        vars(handlers)["NbGraderAPI"] = _formgrader_api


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


def _formgrader_api(*arguments: Any, **options: Any) -> Any:
    from nbgrader.apps.api import NbGraderAPI  # No command of gridlab's needs nbgrader's own.

    api = NbGraderAPI(*arguments, **options)
    is_ours = api.config.Autograde.get("exporter_class") is Autograder  # One server may hold other courses too.
    return _WithTotals(api) if is_ours else api


def _without_traceback(outcome: _Row) -> _Row:
    """nbgrader's own exception has been explained in the log already."""
    if f"{NbGraderException.__name__}: " in outcome.get("error", ""):
        del outcome["error"]
    return outcome
