"""What nbgrader_config.py plugs into nbgrader, so that its commands and the formgrader use our engine."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import ClearSolutions

from gridlab.course.folder import Course, exclusively, open_course
from gridlab.course.grade import grade_students
from gridlab.course.gradebook import find_alembic, open_gradebook, update_lab
from gridlab.course.ledger import Ledger
from gridlab.course.marks import class_marks
from gridlab.course.release import labkit_files
from gridlab.course.settings import load_settings
from gridlab.course.source import load_source
from gridlab.course.stubs import MakeStubs
from gridlab.course.submissions import RESULT_FILE
from gridlab.errors import GridlabError
from gridlab.grading.lab import programs_of
from gridlab.grading.scratch import write_files


def configure(c: Any) -> None:
    """Call this from nbgrader_config.py, with the result of get_config()."""
    find_alembic()
    c.CourseDirectory.ignore = [*CourseDirectory.ignore.default(), "hidden", RESULT_FILE]
    steps = GenerateAssignment.preprocessors.default()
    c.GenerateAssignment.preprocessors = [MakeStubs if step is ClearSolutions else step for step in steps]
    c.GenerateAssignment.post_convert_hook = _finish_release
    c.Autograde.pre_convert_hook = _expect_the_labs_notebooks
    c.Autograde.exporter_class = _Engine
    c.Autograde.sanitize_preprocessors = c.Autograde.autograde_preprocessors = []


def _finish_release(notebooks: list[str], **_: object) -> None:
    """Add labkit, and take out model programs that running the source notebook left beside it."""
    course = open_course(Path.cwd())
    lab = load_source(course, Path(notebooks[0]).parent.name).lab
    folder = course.folder("release", lab.name)
    for name in programs_of(lab.notebooks):
        (folder / name).unlink(missing_ok=True)
    write_files(folder, labkit_files(lab))


def _expect_the_labs_notebooks(notebooks: list[str], **_: object) -> None:
    """nbgrader skips a notebook that was renamed. The engine finds it, so ask for the lab's own names."""
    folder = Path(notebooks[0]).parent
    sources = open_course(Path.cwd()).folder("source", folder.name).glob("*.ipynb")
    notebooks[:] = [str(folder / path.name) for path in sorted(sources)] or notebooks


class _Engine(NotebookExporter):
    """Stands in for the exporter, since a preprocessor would never see a notebook that nbformat cannot read."""

    _graded = ("", "")

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[str, Any]:
        layout = self.parent.coursedir  # type: ignore[union-attr]
        course = Course(self.config, layout, load_settings(Path(layout.root)))
        lab, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        if self._graded != (lab, student):
            self._graded = lab, student
            self._grade(course, lab, student)
        marked = course.folder("autograded", lab, student) / Path(filename).name
        return marked.read_text(encoding="utf-8"), {**resources, "output_extension": ".ipynb"}

    def _grade(self, course: Course, name: str, student: str) -> None:
        source = load_source(course, name)
        with exclusively(course), open_gradebook(course) as book:
            warnings = update_lab(course, book, source)
            ledger = Ledger(book, source.lab)
            changes = grade_students(course, source.lab, ledger, [student], 1, "", lambda *_: None)
            [mark] = class_marks(course, source.lab, ledger, only=student)
        for line in [*warnings, *changes.unprotected, *mark.result.notes, *(text for _, text in changes.overridden)]:
            self.log.warning("%s: %s", student, line)
        if mark.failed:
            raise GridlabError(mark.result.failure)
