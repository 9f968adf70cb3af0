"""Format 1 keeps what is known of attempts, results and removed marks in files. All of it moves into the gradebook.

The folders in submitted/ and attempts/ stay as they are. Each submission gains a copy in attempts/.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from gridlab.course.folder import Course
from gridlab.errors import GridlabError
from gridlab.grading.result import read_result
from gridlab.intake.files import File, in_folder
from gridlab.lms.base import Sender
from gridlab.lms.times import from_timestamp
from gridlab.store.attempts import Attempt, Attempts, UnmatchedFile, Work, attempt_of, describe, keep
from gridlab.store.cells import REMOVED, RemovedMark
from gridlab.store.intake_flags import ArrivalFlag
from gridlab.store.lateness import COPIED, EARNED, Earned
from gridlab.store.results import SEAL, put_result
from gridlab.store.submissions import TIMESTAMP
from gridlab.store.tables import SCHEMA
from gridlab.upgrade.changes import Changes
from gridlab.upgrade.results import flag_from

_T = TypeVar("_T")


@dataclass(frozen=True)
class _OldSender(Sender):
    marked_late: bool = False
    doubt: str = ""
    chosen: str = ""
    automatic: str = ""


@dataclass(frozen=True)
class _Senders:
    students: dict[str, _OldSender] = field(default_factory=dict)


@dataclass(frozen=True)
class _OldAttempt:
    digest: str
    source: str = ""
    sequence: int = 0
    timestamp: str = ""
    modified: float = 0
    late: bool = False

    @property
    def name(self) -> str:
        return f"{self.sequence}-{self.digest}" if self.sequence else self.digest


@dataclass(frozen=True)
class _OldUnmatchedFile:
    name: str
    reason: str
    checksum: str = ""
    file: str = ""


@dataclass(frozen=True)
class _OldUnmatchedFiles:
    files: dict[str, _OldUnmatchedFile] = field(default_factory=dict)


@dataclass(frozen=True)
class _OldPoints:
    points: float
    time: str


@dataclass(frozen=True)
class _Replaced:
    attempts: dict[str, _OldPoints]


def upgrade_store(changes: Changes) -> None:
    course, db = changes.course, changes.book.db
    SCHEMA.create_all(db.connection())
    listed = [path.stem for path in (course.root / "intake").glob("*.json")]
    listed += [folder.name for pattern in ("intake/*/", "attempts/*/*/") for folder in course.root.glob(pattern)]
    for lab in sorted({*course.labs(), *(lab.name for lab in changes.book.assignments), *listed}):
        attempts = Attempts(course, lab, db)
        _move_intake(changes, attempts)
        _move_results(changes, attempts)
        attempts.save()
    _move_removed_marks(changes)
    for path in (course.root / ".gridlab" / "due").glob("*.json"):
        with suppress(ValueError, KeyError, TypeError):  # Without it, the date in gridlab.toml counts.
            COPIED.put(db, path.stem, "", datetime.fromisoformat(msgspec.json.decode(path.read_bytes())["due"]))
        changes.remove(path)


def _move_intake(changes: Changes, attempts: Attempts) -> None:
    course, lab = attempts.course, attempts.lab
    records, index = course.root / "intake" / lab, course.root / "intake" / f"{lab}.json"
    senders = (_read(index, _Senders) or _Senders()).students
    kept = [folder.name for folder in (course.root / "attempts").glob("[!.]*") if (folder / lab).is_dir()]
    unfinished = [folder.name for folder in records.glob(".work/ready/*")]
    for name in sorted({*senders, *course.students(lab), *kept, *unfinished}):
        old = senders.get(name, _OldSender())
        if (work := _work(attempts, name, records, old)) != Work():
            attempts.works[name] = work
        if name in senders:
            sender = Sender(**{one.name: getattr(old, one.name) for one in fields(Sender)})
            if sender.source == "canvas" and not sender.file_id:
                sender = replace(sender, file_id=str(max((a.number for a in work.attempts.values()), default=0) or ""))
            attempts.senders[name] = sender
    for key, stray in (
        _read(records / "strays" / "index.json", _OldUnmatchedFiles) or _OldUnmatchedFiles()
    ).files.items():
        if files := _files(records / "strays" / key):
            keep(attempts.unmatched_folder(key), {path: file.open for path, file in files.items()})
        attempts.unmatched[key] = UnmatchedFile(stray.name, stray.reason, stray.checksum, stray.file if files else "")
    changes.remove(records)
    changes.remove(index)


def _work(attempts: Attempts, name: str, records: Path, sender: _OldSender) -> Work:
    course, ready = attempts.course, records / ".work" / "ready" / name
    submitted = course.folder("submitted", attempts.lab, name)
    flag = flag_from(sender.doubt)
    work = Work({}, "", (flag,) if isinstance(flag, ArrivalFlag) else (), sender.automatic, sender.chosen)
    # A run that was interrupted may have left the next attempt ready, or in place but for its record.
    coming, is_waiting = _read(ready / "version.json", _OldAttempt), (ready / "files").is_dir()
    if any(submitted.glob("*")) and (found := describe(course, submitted)):
        version = (None if is_waiting else coming) or _read(records / f"{name}.json", _OldAttempt)
        hashes = {path: file.checksum() for path, file in _files(submitted).items()} if not version else {}
        version = version or _OldAttempt(attempt_of(hashes).digest, modified=found.modified)
        attempt = _attempt(course, submitted, replace(version, late=version.late or sender.marked_late))
        work.attempts[version.name] = replace(attempt, folder=found.folder)
        attempts.keep_submitted(name, found.folder)
        work = replace(work, counts=version.name, placed=found.digest)
    if coming and is_waiting:
        attempt = _attempt(course, ready / "files", coming)
        work.attempts[coming.name] = attempt = replace(attempt, folder=f"found-{attempt.digest}")
        keep(attempts.home(name) / attempt.folder, {path: file.open for path, file in _files(ready / "files").items()})
        work = replace(work, counts=coming.name, outdated=True)
    for folder in sorted(attempts.home(name).glob("*/"), reverse=True):
        if named := re.fullmatch(r"(?:copy\d+-)?(?:(\d+)-)?([0-9a-f]{12})", folder.name):
            version = _read(records / "kept" / name / f"{folder.name}.json", _OldAttempt)
            version = version or _OldAttempt(named[2], sequence=int(named[1] or 0))
            key = f"other-{folder.name}" if version.name in work.attempts else version.name
            work.attempts[key] = _attempt(course, folder, version)
    return work


def _attempt(course: Course, folder: Path, old: _OldAttempt) -> Attempt:
    found, given = describe(course, folder), from_timestamp(old.timestamp.encode(), UTC)
    content, time = (found.content, found.time) if found else (old.digest, given)
    has_notebook = any(folder.rglob("*.ipynb"))
    return Attempt(
        folder.name, old.digest, content, has_notebook, old.source, old.sequence, time, given, old.modified, old.late
    )


def _move_results(changes: Changes, attempts: Attempts) -> None:
    for student, folder in _graded(attempts.course, attempts.lab):
        with suppress(OSError, ValueError):  # A damaged one is graded again.
            result = read_result((folder / "result.json").read_text(encoding="utf-8"))
            put_result(attempts.db, attempts.lab, student, result)
            changes.files[folder / SEAL] = result.fingerprint.encode()
        work = attempts.works.get(student, Work())
        others = [(attempt.time, key) for key, attempt in work.attempts.items() if key != work.counts]
        with suppress(GridlabError):  # So are the other attempts.
            for fingerprint, old in (_read(folder / "replaced.json", _Replaced) or _Replaced({})).attempts.items():
                time = datetime.fromisoformat(old.time).replace(tzinfo=UTC) if old.time else None
                # Under its attempt's key, it gives way to what that attempt earns at the next grading.
                same = next((pair for pair in others if pair[0] == time), None)
                others = [pair for pair in others if pair is not same]
                earned = Earned(old.points, time=time)
                EARNED.put(attempts.db, attempts.lab, student, earned, same[1] if same else fingerprint)
        changes.remove(folder / "result.json")
        changes.remove(folder / "replaced.json")


def _graded(course: Course, lab: str) -> Iterator[tuple[str, Path]]:
    before, _, after = os.path.relpath(course.folder("autograded", lab, "STUDENT*"), course.root).partition("STUDENT*")
    for folder in course.root.glob(f"{before}*{after}"):
        yield os.path.relpath(folder, course.root).removeprefix(before).removesuffix(after), folder


def _move_removed_marks(changes: Changes) -> None:
    path = changes.course.root / "removed_marks.jsonl"
    marks: dict[tuple[str, str, str], dict[str, Any]] = {}
    for number, text in enumerate(path.read_bytes().splitlines() if path.is_file() else (), 1):
        try:
            if text.strip():
                line = msgspec.json.decode(text)
                place = line["lab"], line["student"], f"{line.get('notebook', '')}/{line['cell']}"
                before = marks.get(place, {})
                marks[place] = line if before.get("restored") else before | line
                msgspec.convert(marks[place], RemovedMark)
        except (ValueError, KeyError, TypeError):
            raise GridlabError(f"{path}, line {number}, is damaged. Correct or delete that line.") from None
    for (lab, student, cell), mark in marks.items():
        REMOVED.put(changes.book.db, lab, student, msgspec.convert(mark, RemovedMark), cell)
    changes.remove(path)


def _files(folder: Path) -> dict[str, File]:
    files = in_folder(folder) if folder.is_dir() else ()
    return {"/".join(file.parts): file for file in files if not file.refused and file.parts != (TIMESTAMP,)}


def _read(path: Path, kind: type[_T]) -> _T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind) if path.is_file() else None
    except ValueError:
        raise GridlabError(f"{path} is damaged. Delete it, and take in the latest download again.") from None
