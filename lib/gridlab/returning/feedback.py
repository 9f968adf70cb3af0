"""Write each student's feedback page, a zip of them all and the class report, and release pages to the exchange."""

import os
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from gridlab.course.folder import QUIET, Course
from gridlab.disk import replacing, write_files, write_if_changed
from gridlab.errors import GridlabError
from gridlab.gradebook.marks import StudentMark
from gridlab.gradebook.submissions import EXCHANGE_FILES
from gridlab.intake.senders import Sender, known_students
from gridlab.lab.model import Lab
from gridlab.returning.pages.outline import outline_of
from gridlab.returning.pages.report import class_report
from gridlab.returning.pages.student import student_page
from gridlab.returning.pages.tally import Tally

_MAX_STAMP = 1000


@dataclass(frozen=True)
class Written:
    """`released` counts the pages that went to nbgrader's exchange as well."""

    pages: int
    archive: Path
    report: Path
    released: int


def write_feedback(
    course: Course, lab: Lab, marks: Iterable[StudentMark], missing: Sequence[str], progress: Callable[[], None]
) -> Written:
    """Goes through `marks` once. `missing` names those on the roster who sent nothing."""
    reports = course.root / "reports" / lab.name
    archive, report = reports / "feedback.zip", reports / "report.html"
    tally, senders = Tally(outline_of(lab)), known_students(course.root, lab.name)
    # The exchange looks feedback up by the name of a notebook.
    name = f"{lab.notebooks[0].name}.html"
    by_exchange = []

    def page_of(student: str) -> str:
        path = os.path.relpath(course.folder("feedback", lab.name, student) / name, reports)
        return quote(os.fsencode(Path(path).as_posix()))

    try:
        reports.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(draft := reports / ".feedback.zip.new", "w", zipfile.ZIP_DEFLATED) as pages:
            for mark in marks:
                page, stamps = student_page(tally.outline, mark), _stamps(course, lab.name, mark.id)
                # Whatever lay there goes: the exchange would release a page of nbgrader's own, hidden tests and all.
                with replacing(course.folder("feedback", lab.name, mark.id)) as folder:
                    write_files(folder, {name: page, **stamps})
                    (folder / name).chmod(0o664 if course.layout.groupshared else 0o644)  # The exchange copies this.
                pages.writestr(_name_in_zip(mark.id, senders.get(mark.id, Sender()), name), page)
                if all(stamps.get(file, b"").strip() and stamps[file].isascii() for file in EXCHANGE_FILES):
                    by_exchange.append(mark.id)
                tally.add(mark)
                progress()
        draft.replace(archive)
        write_if_changed(report, class_report(tally, missing, page_of))
    except OSError as error:
        raise GridlabError(f"Writing feedback stopped: {error}. Put that right and run the command again.") from None
    if by_exchange:
        _release(course, lab.name, by_exchange)
    return Written(len(tally.names), archive, report, len(by_exchange))


def _stamps(course: Course, lab: str, student: str) -> dict[str, bytes]:
    """What tells the exchange which attempt a page is about: the graded one, though a newer may have come in."""
    stamps = {}
    for step in ("submitted", "autograded"):
        for name in EXCHANGE_FILES:
            path = course.folder(step, lab, student) / name
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= _MAX_STAMP:
                stamps[name] = path.read_bytes()
    return stamps


def _name_in_zip(student: str, sender: Sender, page: str) -> str:
    if sender.source != "moodle":
        return f"{student}_{page}".encode(errors="replace").decode()
    # Moodle splits this at underscores, goes by the number alone, and skips names that start with a dot or a tilde.
    name = re.sub(r"[^\w-]+|_", " ", sender.name).strip() or "Participant"
    return f"{name}_{sender.lms_id}_assignsubmission_file_{page}"


def _release(course: Course, lab: str, students: list[str]) -> None:
    """One student at a time: asked for a whole class, nbgrader stops at the first who did not use the exchange."""
    from nbgrader.auth import Authenticator
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import ExchangeError, ExchangeFactory

    shared = {"config": course.config, "log": QUIET}
    layout = CourseDirectory(**shared)
    layout.root, layout.assignment_id = str(course.root), lab
    try:
        release = ExchangeFactory(**shared).ReleaseFeedback
        authenticator = Authenticator(**shared)
        for student in students:
            layout.student_id = student
            release(coursedir=layout, authenticator=authenticator, **shared).start()
    except (ExchangeError, OSError) as error:
        raise GridlabError(
            f"The pages and the report are written, but nbgrader's exchange did not take the pages: {error}\n"
            "Check Exchange.root and CourseDirectory.course_id in nbgrader_config.py, then run the command again."
        ) from None
