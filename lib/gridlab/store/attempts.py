"""Every attempt is a folder in attempts/ that never changes. The gradebook says what is known of it, and which counts.

submitted/ holds a copy of the one that counts, where nbgrader expects it. The copy follows the gradebook, and whatever
else is found there becomes an attempt first. So each step can be repeated, and a run may stop at any point.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

from gridlab.course.folder import Course
from gridlab.disk import replacing
from gridlab.errors import GridlabError, Ungradable
from gridlab.lms.base import Sender
from gridlab.lms.times import to_timestamp
from gridlab.store.intake_flags import ArrivalFlag
from gridlab.store.submissions import EXCHANGE_FILES, TIMESTAMP, files_in, submitted_at
from gridlab.store.tables import StoredValues

Openers = Mapping[str, Callable[[], IO[bytes]]]


@dataclass(frozen=True)
class Attempt:
    """What one sender handed in at one time."""

    folder: str
    digest: str  # Of its files as they came in. A copy that was edited in submitted/ keeps the original's.
    content: str  # Of its files, whatever their names.
    has_notebook: bool
    source: str = ""  # An LMS, or plain. Empty if it was found in submitted/.
    number: int = 0  # Grows with each attempt, where the LMS gives a way to tell.
    time: datetime | None = None
    given_time: datetime | None = None  # As the source gave it. A person may have corrected `time` since.
    modified: float = 0  # The date of its newest file.
    late: bool = False  # Canvas's download says that work was late, but not by how much.


@dataclass(frozen=True)
class Work:
    """All that came in under one id."""

    attempts: dict[str, Attempt] = field(default_factory=dict)
    counts: str = ""
    flags: tuple[ArrivalFlag, ...] = ()
    automatic: str = ""  # Set when a person chose another attempt: the one that would count otherwise.
    chosen: str = ""  # Set when a person chose this work over a group mate's: the digests of them all at that time.
    placed: str = ""  # The digest of the copy in submitted/, as it was last seen.
    outdated: bool = False  # That copy is still to be replaced.

    @property
    def current(self) -> Attempt | None:
        return self.attempts.get(self.counts)

    def key_of(self, folder: str) -> str:
        return next((key for key, attempt in self.attempts.items() if attempt.folder == folder), "")


@dataclass(frozen=True)
class UnmatchedFile:
    """A file in a download that fits no student."""

    name: str  # As in the download.
    reason: str
    checksum: str = ""
    copy: str = ""  # The name of the copy. Empty if none could be kept.


_SENDERS = StoredValues("gridlab_sender", Sender)
_WORKS = StoredValues("gridlab_work", Work)
_UNMATCHED = StoredValues("gridlab_unmatched_file", UnmatchedFile)


class Attempts:
    """One lab's `senders` and `works` by id, and its `unmatched` files by key. Change them, then `save`."""

    def __init__(self, course: Course, lab: str, db: Any) -> None:
        self.course, self.lab, self.db = course, lab, db
        self.senders = _SENDERS.by_student(db, lab)
        self.works = _WORKS.by_student(db, lab)
        self.unmatched = _UNMATCHED.by_student(db, lab)
        self._saved: list[dict[str, Any]] = [dict(values) for _, values in self._tables()]

    def save(self) -> None:
        """Write what has changed. The caller commits."""
        for (rows, values), saved in zip(self._tables(), self._saved):
            for key in sorted(saved.keys() | values.keys()):
                if saved.get(key) != values.get(key):
                    rows.put(self.db, self.lab, key, values.get(key))
        self._saved = [dict(values) for _, values in self._tables()]

    def with_submission(self) -> set[str]:
        """The ids that have a folder in submitted/, once that is up to date."""
        coming = {name: work.counts for name, work in self.works.items() if work.outdated}
        return {name for name in [*self.course.students(self.lab), *coming] if coming.get(name, True)}

    def folder(self, name: str, attempt: str, work: Work) -> Path:
        """Where the files of one of a work's attempts can be read. `work` is from `as_found`."""
        if attempt == work.counts and not work.outdated:
            return self.course.folder("submitted", self.lab, name)
        return self.home(name) / work.attempts[attempt].folder

    def counting_folder(self, name: str) -> Path:
        """Where the work that counts can be read, or else whatever was sent in its place."""
        work, submitted = self.works.get(name, Work()), self.course.folder("submitted", self.lab, name)
        if work.outdated and work.current:
            return self.folder(name, work.counts, work)
        return submitted if submitted.is_dir() else self.home(name)

    def home(self, name: str) -> Path:
        return self.course.root / "attempts" / name / self.lab

    def unmatched_folder(self, key: str) -> Path:
        return self.home(".unmatched") / key

    def as_found(self, name: str) -> Work:
        """The work, with whatever nbgrader or a person has done in submitted/ since it was last seen."""
        work, folder = self.works.get(name, Work()), self.course.folder("submitted", self.lab, name)
        if not any(folder.glob("*")):
            return work if work.outdated else replace(work, counts="", automatic="", placed="")
        found, current = describe(self.course, folder), work.current
        if not found:
            return work
        if work.outdated:
            written = current and describe(self.course, self.home(name) / current.folder)
            if found.digest in (work.placed, written and written.digest):
                return work
        elif current and found.digest == work.placed:
            return replace(work, attempts=work.attempts | {work.counts: replace(current, time=found.time)})
        work, key = replace(work, placed=found.digest), work.key_of(found.folder)
        if work.automatic and key == work.automatic and work.attempts[key].time == found.time:
            return replace(work, outdated=True)  # `nbgrader collect` has fetched again what a marker passed over.
        if current and current.source:  # An edit of what came in.
            found = replace(
                current, folder=found.folder, content=found.content, has_notebook=found.has_notebook, time=found.time
            )
        key = key or found.folder
        return replace(work, attempts=work.attempts | {key: found}, counts=key, automatic="", outdated=False)

    def notice(self, name: str) -> Work:
        """Keep what is new in submitted/ as an attempt. This comes before any change to the work."""
        work = self.as_found(name)
        if work.current and not work.outdated:
            self.keep_submitted(name, work.current.folder)
        if work != Work():
            self.works[name] = work
        return work

    def withdraw(self, name: str) -> None:
        """Forget a sender who is no one. Their attempts are kept, but none counts."""
        self.works[name] = replace(self.notice(name), counts="", automatic="", chosen="", outdated=True)
        self.senders.pop(name, None)

    def keep_submitted(self, name: str, attempt_folder: str) -> None:
        target, folder = self.home(name) / attempt_folder, self.course.folder("submitted", self.lab, name)
        if not target.exists() and describe(self.course, folder):
            paths = [path for path in _files(self.course, folder) if path != TIMESTAMP]
            keep(target, {path: partial(_open, folder / path) for path in paths})

    def place(self, name: str) -> None:
        """Make the copy in submitted/ that of the attempt that counts."""
        work, folder = self.works[name], self.course.folder("submitted", self.lab, name)
        if folder.exists() and not describe(self.course, folder):  # It could not be copied, so it goes whole.
            self.home(name).mkdir(parents=True, exist_ok=True)
            shutil.move(folder, tempfile.mkdtemp(prefix="unreadable-", dir=self.home(name)))
        if attempt := work.current:
            with replacing(folder) as copy:
                shutil.copytree(self.home(name) / attempt.folder, copy, symlinks=True, dirs_exist_ok=True)
                (copy / TIMESTAMP).unlink(missing_ok=True)
                if attempt.time:
                    (copy / TIMESTAMP).write_text(to_timestamp(attempt.time))
        elif folder.exists():
            shutil.rmtree(folder)
        placed = describe(self.course, folder) if attempt else None
        self.works[name] = replace(work, placed=placed.digest if placed else "", outdated=False)

    def _tables(self) -> list[tuple[StoredValues[Any], dict[str, Any]]]:
        return [(_SENDERS, self.senders), (_WORKS, self.works), (_UNMATCHED, self.unmatched)]


def update_submitted(course: Course, lab: str, db: Any) -> None:
    """Keep what was put into submitted/, and put there the attempts that count. The caller holds the course's lock."""
    attempts = Attempts(course, lab, db)
    try:
        outdated = [name for name in sorted({*course.students(lab), *attempts.works}) if attempts.notice(name).outdated]
        for name in outdated:
            attempts.place(name)
    except OSError as error:
        raise GridlabError(f"Updating the submissions stopped: {error}. Put that right and grade again.") from None
    attempts.save()
    db.commit()


def given_as(key: str) -> str:
    """The id under which an unmatched file is graded, once a marker has said whose it is."""
    return f"file-{key}"


def keep(folder: Path, files: Openers) -> None:
    """Write an attempt's folder, whole or not at all. One that is there already has these files."""
    if not folder.exists():
        with replacing(folder) as draft:
            for path, opener in files.items():
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                with opener() as source, (draft / path).open("wb") as copy:
                    shutil.copyfileobj(source, copy)


def describe(course: Course, folder: Path) -> Attempt | None:
    """What a folder's own files tell of it. None if they cannot be read, which grading reports."""
    try:
        files = _files(course, folder)
    except Ungradable:
        return None
    time = submitted_at(files, course.settings.timezone)
    hashes = {path: hashlib.sha256(content).digest() for path, content in files.items() if path != TIMESTAMP}
    modified = max(((folder / path).stat().st_mtime for path in hashes), default=0)
    found = attempt_of(hashes)
    return replace(found, folder=f"found-{found.digest}", time=time and time.replace(tzinfo=UTC), modified=modified)


def attempt_of(hashes: Mapping[str, bytes], number: int = 0) -> Attempt:
    """The attempt whose files have these paths and SHA-256 hashes."""
    digest = _digest(hashes.items())
    content = _digest({checksum for path, checksum in hashes.items() if path not in EXCHANGE_FILES})
    has_notebook = any(path.lower().endswith(".ipynb") for path in hashes)
    return Attempt(f"{number}-{digest}" if number else digest, digest, content, has_notebook, number=number)


def _digest(values: Iterable[Any]) -> str:
    return hashlib.sha256(repr(sorted(values)).encode()).hexdigest()[:12]


def _files(course: Course, folder: Path) -> dict[str, bytes]:
    return files_in(folder, course.layout.ignore, course.settings.timezone)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")
