"""Write each student's feedback page, a zip of them all and the class report, and release pages to the exchange."""

import os
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from gridlab.course.folder import QUIET, Course
from gridlab.disk import replacing, write_files, write_if_changed
from gridlab.errors import GridlabError
from gridlab.lab.model import Lab
from gridlab.lms import SYSTEMS
from gridlab.render.zips import add_file, zipped
from gridlab.reports.hidden_tests import HiddenTests
from gridlab.reports.pages.class_report import Tally, class_report, extract_of
from gridlab.reports.pages.outline import Outline
from gridlab.reports.pages.student import as_notebook, student_page
from gridlab.store.enrolment import Enrolment
from gridlab.store.marks import StudentMark
from gridlab.store.submissions import EXCHANGE_FILES

_MAX_STAMP = 1000


@dataclass
class Written:
    """Each student is in one of `released`, `attached` and `by_hand`."""

    archive: Path
    report: Path
    pages: int = 0
    released: list[str] = field(default_factory=list)  # Through nbgrader's exchange.
    attached: Counter[str] = field(default_factory=Counter)  # How many each LMS can find in the zip.
    by_hand: list[str] = field(default_factory=list)


def write_feedback(
    course: Course, outline: Outline, hidden: HiddenTests, enrolment: Enrolment, marks: Iterable[StudentMark]
) -> Written:
    """Goes through `marks` once."""
    lab = hidden.lab
    reports = course.root / "reports" / lab.name
    written, extracts = Written(reports / "feedback.zip", reports / "report.html"), []
    tally = Tally(outline)
    page_of = partial(student_page, outline, hidden=hidden)
    try:
        reports.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(draft := reports / ".feedback.zip.new", "w") as archive:
            for mark in marks:
                path = write_page(course, lab, mark.id, page_of(mark))
                source = _add_to_zip(archive, path, enrolment, mark, page_of)
                if _can_be_released(path):
                    written.released.append(mark.id)
                elif source:
                    written.attached[source] += 1
                else:
                    written.by_hand.append(mark.id)
                written.pages += 1
                tally.add(mark)
                extracts.append(extract_of(outline, mark, os.path.relpath(path, course.root)))
        draft.replace(written.archive)
        write_if_changed(written.report, class_report(tally, enrolment.missing(), extracts))
        # nbgrader's release_feedback would hand out a page from before.
        for student in set(course.with_feedback(lab.name)) - tally.names.keys():
            shutil.rmtree(course.folder("feedback", lab.name, student), ignore_errors=True)
    except OSError as error:
        raise GridlabError(f"Writing feedback stopped: {error}. Put that right and run the command again.") from None
    if written.released:
        _release(course, lab.name, written.released)
    return written


def write_page(course: Course, lab: Lab, student: str, page: bytes) -> Path:
    """Whatever lay in the folder goes: the exchange would release a page of nbgrader's own, hidden tests and all."""
    folder, name = course.folder("feedback", lab.name, student), f"{lab.notebooks[0].name}.html"
    stamps, names = _stamps(course, lab.name, student), [name]
    if set(stamps) == set(EXCHANGE_FILES):
        # The exchange looks feedback up by the names of the notebooks as the student sent them.
        sent = sorted(f"{path.stem}.html" for path in course.folder("submitted", lab.name, student).glob("*.ipynb"))
        if name not in sent:
            names += sent[:1]
    with replacing(folder) as draft:
        write_files(draft, {**dict.fromkeys(names, page), **stamps})
        for each in names:
            (draft / each).chmod(0o664 if course.layout.groupshared else 0o644)  # The exchange copies this.
    return folder / name


def _can_be_released(page: Path) -> bool:
    """Whether the work came through the exchange, with what that needs in order to hand the page back."""
    stamps = [page.with_name(name).read_bytes() if page.with_name(name).is_file() else b"" for name in EXCHANGE_FILES]
    return all(stamp.strip() and stamp.isascii() for stamp in stamps)


def _add_to_zip(
    archive: zipfile.ZipFile,
    page: Path,
    enrolment: Enrolment,
    mark: StudentMark,
    page_of: Callable[[StudentMark], bytes],
) -> str:
    """Gives the LMS that will find the page there, if one will."""
    sender, content = enrolment.sender(mark.id), page.read_bytes()
    if mark.id in enrolment.sender(mark.work_of).members:  # It came in under a group's name, or a stray one.
        sender = enrolment.sender(mark.work_of)
    if enrolment.sender(mark.id).group and sender.members:
        # Moodle gives each member the file with the group's number. A member's own could be another group's.
        members = (mark.name or mark.id, *mark.group)
        content = page_of(replace(mark, id=sender.name, name=sender.name, group=members))
    name = SYSTEMS[sender.source].upload_name(sender, page.stem) if sender.source in SYSTEMS else ""
    if name.endswith(".ipynb"):
        content = as_notebook(content)
    elif name.endswith(".zip"):
        content = zipped({page.name: content})
    entry = (name or f"{mark.id}_{page.name}").encode(errors="replace").decode()
    if entry not in archive.NameToInfo:
        add_file(archive, entry, content)
    return sender.source if name else ""


def _stamps(course: Course, lab: str, student: str) -> dict[str, bytes]:
    """What tells the exchange which attempt a page is about: the graded one, though a newer may have come in."""
    stamps = {}
    for step in ("submitted", "autograded"):
        for name in EXCHANGE_FILES:
            path = course.folder(step, lab, student) / name
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= _MAX_STAMP:
                stamps[name] = path.read_bytes()
    return stamps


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
