"""A student's files on disk: what they handed in, and when."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from gridlab.course.folder import Course
from gridlab.disk import list_files, to_text
from gridlab.errors import Ungradable
from gridlab.lms.times import from_timestamp
from gridlab.notes import CannotOpen, SubmissionTooLarge, UnclearTimestamp
from gridlab.repair.notebook_file import MAX_BYTES


@dataclass(frozen=True)
class SizeLimit:
    files: int
    size: int


MB = 1_000_000
SUBMISSION = SizeLimit(2_000, 500 * MB)  # For intake and grading alike.
TIMESTAMP = "timestamp.txt"
EXCHANGE_FILES = (TIMESTAMP, "submission_secret.txt")

_CLUTTER = ["labkit", "__MACOSX", ".git", ".venv", "venv"]


def submitted_files(course: Course, lab: str, student: str) -> dict[str, bytes]:
    return files_in(course.folder("submitted", lab, student), course.layout.ignore, course.settings.timezone)


def files_in(folder: Path, ignore: list[str], zone: tzinfo = UTC) -> dict[str, bytes]:
    """A submission's files. Links are left out: one could point at the model answers."""
    files: dict[str, bytes] = {}
    room = SUBMISSION.size
    try:
        for name, path in list_files(folder, [*ignore, *_CLUTTER]):
            if path.is_file() and not path.is_symlink():
                size = min(path.stat().st_size, MAX_BYTES + 1 if name.endswith(".ipynb") else room + 1)
                room -= size
                if room < 0 or len(files) == SUBMISSION.files:
                    raise Ungradable(SubmissionTooLarge(SUBMISSION.files, SUBMISSION.size // MB))
                with path.open("rb") as file:
                    files[name] = file.read(size)
    except OSError as error:
        raise Ungradable(CannotOpen(str(error.filename), str(error.strerror))) from None
    submitted_at(files, zone)
    return files


def submitted_at(files: dict[str, bytes], zone: tzinfo) -> datetime | None:
    """The time of submission as nbgrader keeps it, in UTC without a zone. `zone` is the course's."""
    data = files.get(TIMESTAMP, b"")
    if time := from_timestamp(data, zone):
        return time.astimezone(UTC).replace(tzinfo=None)
    if text := to_text(data[:400]).strip():
        raise Ungradable(UnclearTimestamp(text[:40]))
    return None


def work_digest(files: Mapping[str, bytes]) -> str:
    """A corrected time of submission is still the same work."""
    return digest_of({name: content for name, content in files.items() if name not in EXCHANGE_FILES})


def digest_of(files: Mapping[str, bytes], prefix: str = "") -> str:
    digest = hashlib.sha256(prefix.encode())
    for name, content in sorted(files.items()):
        digest.update(os.fsencode(f"{name}\0{len(content)}\0"))
        digest.update(content)
    return digest.hexdigest()
