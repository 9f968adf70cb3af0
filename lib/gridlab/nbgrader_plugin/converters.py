"""generate_assignment, autograde and generate_feedback, done gridlab's way in the place of nbgrader's exporter."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from gridlab import pipeline
from gridlab.authoring.release import prepare_release, write_release
from gridlab.course.folder import Course, exclusively
from gridlab.course.settings import load_settings
from gridlab.errors import GridlabError
from gridlab.lab.source import load_source
from gridlab.render.text import figure
from gridlab.reports.feedback import write_page
from gridlab.reports.pages.student import student_page
from gridlab.store.cells import update_lab
from gridlab.store.database import open_gradebook
from gridlab.store.results import with_help
from gridlab.store.totals import student_mark
from gridlab.upgrade import upgrade


class _Exporter(NotebookExporter):
    """Takes over nbgrader's loop, which skips renamed notebooks, and deletes the output when a step fails."""

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]
        self._converter = parent
        parent.convert_notebooks = self._convert_all
        # The notebooks that nbgrader found, by lab and then by student.
        self._found: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for notebooks in parent.assignments.values():
            names = parent.init_single_notebook_resources(notebooks[0])["nbgrader"]
            self._found[names["assignment"]][names["student"]] = notebooks
        with _plainly(self.log):
            self._course = course_of(parent)

    def convert(self, name: str, students: set[str]) -> list[str]:
        """Serves one lab, and gives a line for each thing that could not be done."""
        raise NotImplementedError

    def _convert_all(self) -> None:
        with _plainly(self.log), exclusively(self._course):
            failures = []
            for lab, students in sorted(self._found.items()):
                failures += self.convert(self._course.require(lab), set(students))
            if failures:
                raise GridlabError("\n".join(failures))


class Releaser(_Exporter):
    """Releases as `gridlab release` does, and refuses what it refuses."""

    def convert(self, name: str, students: set[str]) -> list[str]:
        course, converter = self._course, self._converter
        if not converter.force and course.folder("release", name).exists():
            self.log.info("Skipping existing assignment: %s", name)
            return []
        converter.notebooks = self._found[name]["."]
        converter.run_pre_convert_hook()
        release = prepare_release(source := load_source(course, name))
        faults = release.faults
        if others := sorted(release.handout.notebooks.keys() - {Path(path).name for path in converter.notebooks}):
            faults = [*faults, f"A lab is released whole, so {others[0]} would go too. Leave out --notebook."]
        if faults:
            return [f"{name} was not released, and its last release is untouched:", *faults]
        notes = []
        if not converter.no_database:
            with open_gradebook(course) as book:
                if not converter.create_assignment and name not in [lab.name for lab in book.assignments]:
                    return [f"No assignment called '{name}' exists in the database."]
                notes = update_lab(course, book, source)
        for line in write_release(source, release):
            self.log.info("%s", line)
        for warning in [*notes, *release.warnings]:
            self.log.warning("%s", warning)
        converter.set_permissions(name, ".")
        converter.run_post_convert_hook()
        return []


class _ClassExporter(_Exporter):
    """One that works through the class, with the gradebook open."""

    def convert(self, name: str, students: set[str]) -> list[str]:
        source = load_source(self._course, name)
        with open_gradebook(self._course) as book:
            return self.serve(pipeline.OpenLab(self._course, book, source), students)

    def serve(self, work: pipeline.OpenLab, students: set[str]) -> list[str]:
        raise NotImplementedError

    @contextmanager
    def _as_nbgrader_would(self, lab: str, students: list[str]) -> Iterator[None]:
        """Runs the course's own hooks around the work, and sets the permissions that it asks for."""
        converter = self._converter
        for student in students:
            converter.notebooks = self._found[lab].get(student, [])
            converter.run_pre_convert_hook()
        yield
        for student in students:
            converter.notebooks = self._found[lab].get(student, [])
            converter.set_permissions(lab, student)
            converter.run_post_convert_hook()


class Autograder(_ClassExporter):
    def serve(self, work: pipeline.OpenLab, students: set[str]) -> list[str]:
        course, lab = work.course, work.lab
        notes = pipeline.follow_source(work)
        entries, enrolment = work.entries, work.enrolment
        notes += [f"{s} is skipped: dropped, or a group mate's work counts." for s in students - enrolment.submitted]
        unknown = set() if self._converter.create_student else students - entries.names.keys()
        students = (students & enrolment.submitted) - unknown
        wanted = sorted(students if self._converter.force else students & work.stale)
        with self._as_nbgrader_would(lab.name, wanted):
            changes = pipeline.grade_students(work, wanted, pipeline.Options(warn=self.log.warning))
        notes += [*changes.notes, *changes.unprotected, *(f"{student}, {text}" for student, text in changes.overridden)]
        for note in notes:
            self.log.warning("%s", note)
        failures = [f"No student with ID '{student}' exists in the database." for student in sorted(unknown)]
        for student in sorted(students):
            mark = student_mark(course, entries, enrolment, student)
            if mark.failed:
                failures.append(f"{student} has no mark. {mark.result.failure}")
            elif student in wanted:
                self.log.info("%s: %s out of %s", student, figure(mark.score), figure(mark.maximum))
                for said in mark.result.notes:
                    self.log.warning("%s: %s", student, said)
        return failures


class FeedbackWriter(_ClassExporter):
    """Writes the same pages as `gridlab feedback`, and leaves releasing them to nbgrader's own next step."""

    def serve(self, work: pipeline.OpenLab, students: set[str]) -> list[str]:
        course, lab = work.course, work.lab
        entries, enrolment = work.entries, work.enrolment
        wanted = [student for student in enrolment.students if students & {student, enrolment.work_of(student)}]
        for warning in pipeline.find_help(
            work, map(enrolment.work_of, wanted), pipeline.Options(warn=self.log.warning)
        ):
            self.log.warning("%s", warning)
        with self._as_nbgrader_would(lab.name, wanted):
            for student in wanted:
                mark = with_help(course, lab.name, student_mark(course, entries, enrolment, student))
                page = student_page(work.outline, mark, work.hidden)
                self.log.info("Wrote %s", write_page(course, lab, student, page))
        if work.hidden.notice:
            self.log.warning("%s", work.hidden.notice)
        self.log.info("For a zip of the pages and the class report, run `gridlab feedback %s`.", lab.name)
        return []


def course_of(app: Any) -> Course:
    """The course that an app of nbgrader's works on, in today's format."""
    course = Course(app.config, app.coursedir, load_settings(Path(app.coursedir.root)))
    notes = upgrade(course)
    for note in notes:
        app.log.warning("%s", note)
    return replace(course, settings=load_settings(course.root)) if notes else course


@contextmanager
def _plainly(log: Any) -> Iterator[None]:
    """nbgrader's commands end without a traceback on its own exception alone."""
    try:
        yield
    except GridlabError as error:
        log.error("%s", error)
        raise NbGraderException(str(error)) from None
