"""What nbgrader_config.py plugs into nbgrader, so that its commands and the formgrader use our engine."""

import functools
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import ClearSolutions

from gridlab.authoring.release import released_files, write_handout
from gridlab.course.folder import Course, exclusively
from gridlab.course.settings import load_settings
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.gradebook.database import find_alembic, open_gradebook, update_lab
from gridlab.gradebook.entries import Entries
from gridlab.gradebook.submissions import RESULT_FILE
from gridlab.gradebook.totals import student_mark
from gridlab.gradebook.update import grade_students
from gridlab.intake.enrolment import Enrolment
from gridlab.lab.model import programs_of
from gridlab.lab.source import Source, load_source
from gridlab.lab.stubs import MakeStubs


def configure(c: Any) -> None:
    """Call this from nbgrader_config.py, with the result of get_config()."""
    find_alembic()
    c.CourseDirectory.ignore = [*CourseDirectory.ignore.default(), "hidden", RESULT_FILE]
    steps = GenerateAssignment.preprocessors.default()
    c.GenerateAssignment.preprocessors = [MakeStubs if step is ClearSolutions else step for step in steps]
    c.GenerateAssignment.exporter_class = _Releaser
    # A clone has release/ already, so nbgrader would skip it, and leave it without labkit and without a gradebook.
    c.GenerateAssignment.force = True
    c.Autograde.exporter_class = _Engine
    c.Autograde.sanitize_preprocessors = c.Autograde.autograde_preprocessors = []


class _Exporter(NotebookExporter):
    """nbgrader makes its exporter before it deletes anything. So here a faulty source can still stop it harmlessly,
    and the gradebook can be brought in step with source/, which nbgrader refuses to do once there are submissions.
    """

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]
        self._lab_in = {
            folder: parent.init_single_notebook_resources(notebooks[0])["nbgrader"]["assignment"]
            for folder, notebooks in parent.assignments.items()
        }
        try:
            self._course = course = Course(self.config, parent.coursedir, load_settings(Path(parent.coursedir.root)))
            self._sources = {lab: load_source(course, course.require(lab)) for lab in {*self._lab_in.values()}}
            if not getattr(parent, "no_database", False):
                with exclusively(course), open_gradebook(course) as book:
                    for source in self._sources.values():
                        for warning in update_lab(course, book, source):
                            self.log.warning(warning)
        except GridlabError as error:
            self.log.error(str(error))
            raise NbGraderException(str(error)) from None


class _Releaser(_Exporter):
    """Adds labkit, the due date and the zip, and takes out model programs that running the source left beside it."""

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


class _Engine(_Exporter):
    """Grades in the exporter's place, since a preprocessor would never see a notebook that nbformat cannot read."""

    _graded = ("", "")

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent, **options)
        self._enrolment_of = functools.cache(lambda lab: Enrolment(self._course, lab))
        # nbgrader skips a notebook that was renamed. The engine finds it, so ask for the lab's own names.
        for folder, lab in self._lab_in.items():
            parent.assignments[folder] = [str(Path(folder, f"{name}.ipynb")) for name in self._sources[lab].full]

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> Any:
        lab, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        if self._graded != (lab, student):
            self._graded = lab, student
            self._grade(self._course, self._sources[lab], student)
        marked = self._course.folder("autograded", lab, student) / Path(filename).name
        return marked.read_text(encoding="utf-8"), {**resources, "output_extension": ".ipynb"}

    def _grade(self, course: Course, source: Source, student: str) -> None:
        with exclusively(course), open_gradebook(course) as book:
            entries, enrolment = Entries(book, source.lab), self._enrolment_of(source.lab.name)
            changes = grade_students(course, source.lab, entries, enrolment, [student], 1, "", lambda *_: None)
            mark = student_mark(course, source.lab, entries, enrolment, student)
        for line in [*changes.unprotected, *mark.result.notes, *(text for _, text in changes.overridden)]:
            self.log.warning("%s: %s", student, line)
        if mark.failed:
            raise GridlabError(mark.result.failure)
