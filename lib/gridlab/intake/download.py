"""Taking in a download: find whose each file is, take the uploads in, and account for every other file."""

import hashlib
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridlab.course.folder import Course
from gridlab.disk import safe_name
from gridlab.errors import GridlabError
from gridlab.intake.files import DOWNLOAD, File, in_folder, in_zip, on_disk
from gridlab.intake.folders import find_items, lms_of
from gridlab.intake.layouts import read_layout
from gridlab.intake.uploads import Intake, UnusedFile, Upload, notebook_names, require_this_lab, take_in
from gridlab.lab.model import Lab
from gridlab.lms.base import Expected
from gridlab.render.text import printable
from gridlab.store.attempts import Attempts, UnmatchedFile, given_as, keep
from gridlab.store.enrolment import course_roster
from gridlab.store.identity import Identities
from gridlab.store.submissions import SUBMISSION

_NOBODY = "Its name fits no student. Say whose it is in `gridlab mark`, or take it in alone as <student id>.ipynb."


def take_download(course: Course, lab: Lab, db: Any, path: Path, layout: str) -> Intake:
    """Take in a folder, a zip or one notebook. `layout` is what --from says. The caller holds the course's lock."""
    submitted = course.root / course.layout.submitted_directory
    if course.folder("submitted", lab.name, "s") != submitted / "s" / lab.name:
        raise GridlabError(
            "This course has its own directory_structure. Put the submissions in place, and give no PATH."
        )
    attempts = Attempts(course, lab.name, db)
    known = Identities(course_roster(course), attempts.senders, {*attempts.senders, *attempts.with_submission()})
    other_labs = {folder.name for folder in (course.root / course.layout.source_directory).glob("*")} - {lab.name}
    expected = Expected(lab.name, notebook_names(lab), other_labs, known, layout)
    try:
        with ExitStack() as stack:
            files = _files(course, path, stack)
            if path.resolve() == submitted.resolve():
                files = [file for file in files if len(file.parts) <= 2]  # What lies deeper is in place already.
            items = find_items(files, expected, stack)
            source, uploads, rest = read_layout(items, expected, course.settings.timezone)
            require_this_lab(attempts, lab, uploads)
            unmatched = _keep_unmatched(attempts, rest, uploads)
            intake = take_in(attempts, lab, uploads)
    except OSError as error:
        raise GridlabError(f"Taking in {path} stopped: {error}. Put that right and run the command again.") from None
    return replace(intake, source=source, unused=unmatched + intake.unused)


def _files(course: Course, path: Path, stack: ExitStack) -> list[File]:
    if not path.exists():
        raise GridlabError(f"There is no folder or zip at {path}. Check the path.")
    if course.root.resolve().is_relative_to(path.resolve()):
        raise GridlabError(f"{path} holds the course itself. Give a folder or zip that holds only submissions.")
    if path.is_dir():
        files = list(in_folder(path))
    elif (file := on_disk(path.resolve(), path.name)).is_notebook or lms_of(path.name):
        files = [file]
    else:
        files = in_zip(file.at(()), DOWNLOAD, stack)
        if files and not files[0].parts:
            raise GridlabError(f"{path} is refused: {files[0].refused}. Download it again, or give it as a folder.")
    if not files:
        raise GridlabError(f"{path} holds no files. Give the folder or zip with the students' notebooks.")
    return files


def _keep_unmatched(attempts: Attempts, files: list[File], uploads: list[Upload]) -> list[UnusedFile]:
    """Keep a copy of each for a marker. Earlier ones that have now come under a student's name are settled."""
    if attempts.unmatched:
        named = {file.checksum().hex() for upload in uploads for file in upload.files if not file.refused} - {""}
        attempts.unmatched = {key: file for key, file in attempts.unmatched.items() if file.checksum not in named}
    unused, room = [], SUBMISSION.size
    for number, file in enumerate(files):
        checksum = file.checksum() if not file.refused and file.size <= room and number < SUBMISSION.files else b""
        key = hashlib.sha256(checksum + file.parts[-1].encode()).hexdigest()[:12]
        name, reason = printable(file.shown), file.refusal if file.refused else _NOBODY
        copy = safe_name(file.parts[-1]) if checksum else ""
        attempts.unmatched[key] = UnmatchedFile(name, reason, checksum.hex(), copy)
        if copy:
            room -= file.size
            keep(attempts.unmatched_folder(key), {copy: file.open})
        if given_as(key) not in attempts.senders:
            unused.append(UnusedFile(name, "", reason, key, file.is_notebook or name.lower().endswith(".zip")))
    return unused
