"""generate_assignment, autograde and generate_feedback, done gridlab's way in the place of nbgrader's exporter."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from gridlab import pipeline
from gridlab.authoring.release import released_files, write_handout
from gridlab.course.folder import exclusively
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.lab.model import programs_of
from gridlab.lab.source import Source, load_source
from gridlab.nbgrader_plugin.totals import course_of
from gridlab.reports.feedback import write_page
from gridlab.reports.pages.outline import outline_of
from gridlab.store.database import open_gradebook, update_lab
from gridlab.store.help import with_help
from gridlab.store.totals import bonus_tasks, student_mark


class _Exporter(NotebookExporter):
    """nbgrader makes its exporter before it deletes anything, so here a faulty source can still stop it harmlessly."""

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]
        self._converter = parent
        # The notebooks that nbgrader found, by lab and then by student.
        self._found: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for notebooks in parent.assignments.values():
            names = parent.init_single_notebook_resources(notebooks[0])["nbgrader"]
            self._found[names["assignment"]][names["student"]] = notebooks
        with _plainly(self.log):
            self._course = course = course_of(parent)
            self._sources = {lab: load_source(course, course.require(lab)) for lab in self._found}


class Releaser(_Exporter):
    """Adds labkit, the due date and the zip, and takes out model programs that running the source left beside it."""

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent, **options)
        if not parent.no_database:
            with _plainly(self.log), exclusively(self._course), open_gradebook(self._course) as book:
                for source in self._sources.values():
                    for warning in update_lab(self._course, book, source):
                        self.log.warning(warning)

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        source = self._sources[resources["nbgrader"]["assignment"]]
        folder = self._course.folder("release", source.lab.name)
        for name in programs_of(source.lab.notebooks):
            (folder / name).unlink(missing_ok=True)
        files = released_files(source)
        write_files(folder, {name: content for name, content in files.items() if name.startswith("labkit/")})
        write_handout(folder, files)
        _, resources = super().from_filename(filename, resources, **options)
        return files[Path(filename).name].decode(), resources


class _ClassExporter(_Exporter):
    """Takes over nbgrader's loop, which skips renamed notebooks and deletes the folder of a student who fails."""

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent, **options)
        parent.convert_notebooks = self._convert_all

    def convert(self, book: Any, source: Source, students: set[str]) -> list[str]:
        """Gives a line for each student who could not be served."""
        raise NotImplementedError

    def _convert_all(self) -> None:
        with _plainly(self.log), exclusively(self._course), open_gradebook(self._course) as book:
            failures = []
            for lab, source in self._sources.items():
                failures += self.convert(book, source, set(self._found[lab]))
            if failures:
                raise GridlabError("\n".join(failures))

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
    def convert(self, book: Any, source: Source, students: set[str]) -> list[str]:
        course, lab = self._course, source.lab
        notes = pipeline.follow_source(work := pipeline.OpenLab(course, book, source))
        entries, enrolment = work.entries, work.enrolment
        notes += [f"{s} is skipped: dropped, or a group mate's work counts." for s in students - enrolment.submitted]
        unknown = set() if self._converter.create_student else students - entries.names.keys()
        students = (students & enrolment.submitted) - unknown
        wanted = sorted(students if self._converter.force else students & work.stale)
        with self._as_nbgrader_would(lab.name, wanted):
            changes = pipeline.grade_students(work, wanted, pipeline.Options())
        notes += [*changes.notes, *changes.unprotected, *(f"{student}, {text}" for student, text in changes.overridden)]
        for note in notes:
            self.log.warning("%s", note)
        failures = [f"No student with ID '{student}' exists in the database." for student in sorted(unknown)]
        for student in sorted(students):
            mark = student_mark(course, lab, entries, enrolment, student)
            if mark.failed:
                failures.append(f"{student} has no mark. {mark.result.failure}")
            elif student in wanted:
                self.log.info("%s: %g out of %g", student, mark.score, mark.maximum)
                for said in mark.result.notes:
                    self.log.warning("%s: %s", student, said)
        return failures


class FeedbackWriter(_ClassExporter):
    """Writes the same pages as `gridlab feedback`, and leaves releasing them to nbgrader's own next step."""

    def convert(self, book: Any, source: Source, students: set[str]) -> list[str]:
        course, lab = self._course, source.lab
        work = pipeline.OpenLab(course, book, source)
        entries, enrolment = work.entries, work.enrolment
        outline = outline_of(lab, bonus_tasks(course, lab))
        wanted = [student for student in enrolment.students if students & {student, enrolment.work_of(student)}]
        for warning in pipeline.find_help(work, map(enrolment.work_of, wanted), pipeline.Options()):
            self.log.warning("%s", warning)
        with self._as_nbgrader_would(lab.name, wanted):
            for student in wanted:
                mark = with_help(course, lab.name, student_mark(course, lab, entries, enrolment, student))
                self.log.info("Wrote %s", write_page(course, lab, outline, mark))
        self.log.info("For a zip of the pages and the class report, run `gridlab feedback %s`.", lab.name)
        return []


@contextmanager
def _plainly(log: Any) -> Iterator[None]:
    """nbgrader's commands end without a traceback on its own exception alone."""
    try:
        yield
    except GridlabError as error:
        log.error("%s", error)
        raise NbGraderException(str(error)) from None
