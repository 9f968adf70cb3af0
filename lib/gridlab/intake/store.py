"""Where attempts are kept: the latest in submitted/, the others in attempts/. Any step may be interrupted."""

import re
import shutil
from dataclasses import asdict, dataclass, replace
from datetime import tzinfo
from itertools import count
from pathlib import Path

from gridlab.course.folder import Course
from gridlab.disk import write_if_changed
from gridlab.intake.contents import Contents, content_hash, digest
from gridlab.intake.files import File, in_folder
from gridlab.intake.versioned import damaged, read_record, write_record
from gridlab.lms.times import from_timestamp, to_timestamp


@dataclass(frozen=True)
class Version:
    """What tells an attempt from the student's others, and puts them in order."""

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
class Store:
    course_root: Path
    submitted_dir: str  # As nbgrader's settings give it.
    lab: str
    zone: tzinfo
    structure: str = "{nbgrader_step}/{student_id}/{assignment_id}"

    def folder(self, student: str) -> Path:
        place = self.structure.format(nbgrader_step=self.submitted_dir, student_id=student, assignment_id=self.lab)
        return self.course_root / place

    def students(self) -> list[str]:
        return [student for student in self.students_of_any_lab() if self.folder(student).is_dir()]

    def students_of_any_lab(self) -> list[str]:
        return sorted(folder.name for folder in (self.course_root / self.submitted_dir).glob("*/"))

    def attempts(self, student: str) -> Path:
        return self.course_root / "attempts" / student / self.lab

    def current(self, student: str) -> Version | None:
        """The attempt in submitted/ as it was taken in, so that repairs made there by hand are left alone."""
        if not any(self.folder(student).glob("*")):
            return None
        return _read_version(self._record(student)) or self.as_it_is(student)

    def as_it_is(self, student: str) -> Version:
        files = _files(self.folder(student))
        return Version(
            digest({path: content_hash(file) or b"" for path, file in files.items()}),
            timestamp=self._timestamp(self.folder(student)),
            modified=max((file.modified for file in files.values()), default=0),
        )

    def kept(self, student: str) -> dict[str, Version]:
        """The other attempts as they were taken in, by the names of their folders."""
        found = {}
        for folder in sorted(self.attempts(student).glob("*")):
            if named := re.fullmatch(r"(?:copy\d+-)?(?:(\d+)-)?([0-9a-f]{12})", folder.name):
                by_name = Version(named[2], sequence=int(named[1] or 0), timestamp=self._timestamp(folder))
                found[folder.name] = _read_version(self._kept_record(student, folder.name)) or by_name
        return found

    def hashes(self, student: str, kept: str = "") -> frozenset[bytes]:
        """Of the files in submitted/, or in one kept attempt, whatever their names."""
        folder = self.attempts(student) / kept if kept else self.folder(student)
        return frozenset(content_hash(file) or b"" for file in _files(folder).values())

    def keep(self, student: str, version: Version, contents: Contents) -> None:
        """File an attempt that is not the one to grade."""
        target, current = self.attempts(student) / version.name, self.current(student)
        if contents.files and not target.exists() and not (current and current.name == target.name):
            write_record(self._kept_record(student, target.name), asdict(version))
            _move(self._draft(version, contents) / "files", target)

    def retire(self, student: str) -> None:
        """Move the attempt in submitted/ to the others."""
        if old := self.current(student):
            now = self.as_it_is(student)
            name = replace(old, digest=now.digest).name
            places = (self.attempts(student) / (f"copy{n}-{name}" if n > 1 else name) for n in count(1))
            place = next(place for place in places if not place.exists())
            write_record(self._kept_record(student, place.name), asdict(replace(old, timestamp=now.timestamp)))
            _move(self.folder(student), place)

    def restore(self, student: str, kept: str) -> None:
        """Let a kept attempt change places with the one in submitted/."""
        ready = self._work / "ready" / student
        write_record(self._work / "draft" / "version.json", asdict(self.kept(student)[kept]))
        shutil.copytree(self.attempts(student) / kept, self._work / "draft" / "files")
        _move(self._work / "draft", ready)
        self._finish(student)
        _move(self.attempts(student) / kept, self._work / "spare")  # Only now that submitted/ has the same files.
        self._kept_record(student, kept).unlink(missing_ok=True)
        self.tidy()

    def install(self, student: str, version: Version, contents: Contents) -> None:
        """Make this the attempt to grade. Once the draft is ready, the next run can finish what this one starts."""
        draft = self._draft(version, contents)
        write_record(draft / "version.json", asdict(version))
        _move(draft, self._work / "ready" / student)
        self._finish(student)

    def update(self, student: str, version: Version) -> None:
        """Record a new time or late mark for the same files."""
        if version.timestamp:
            write_if_changed(self.folder(student) / "timestamp.txt", version.timestamp.encode())
        write_record(self._record(student), asdict(version))

    def tidy(self) -> None:
        """Finish any change that was interrupted, and clear away drafts."""
        for ready in sorted(self._work.glob("ready/*")):
            self._finish(ready.name)
        shutil.rmtree(self._work, ignore_errors=True)

    def _finish(self, student: str) -> None:
        ready, folder = self._work / "ready" / student, self.folder(student)
        if (ready / "files").exists():
            self.retire(student)
            if folder.exists():
                folder.rmdir()
            _move(ready / "files", folder)
        if (ready / "version.json").exists():
            (ready / "version.json").replace(self._record(student))
        ready.rmdir()

    def _draft(self, version: Version, contents: Contents) -> Path:
        draft = self._work / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        for path, file in contents.files.items():
            target = draft / "files" / path
            target.parent.mkdir(parents=True, exist_ok=True)
            with file.open() as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        if version.timestamp:
            (draft / "files" / "timestamp.txt").write_text(version.timestamp)
        return draft

    def _timestamp(self, folder: Path) -> str:
        path = folder / "timestamp.txt"
        time = from_timestamp(path.read_bytes(), self.zone) if path.is_file() else None
        return to_timestamp(time) if time else ""

    def _kept_record(self, student: str, name: str) -> Path:
        return self.course_root / "intake" / self.lab / "kept" / student / f"{name}.json"

    def _record(self, student: str) -> Path:
        return self.course_root / "intake" / self.lab / f"{student}.json"

    @property
    def _work(self) -> Path:
        return self.course_root / "intake" / self.lab / ".work"


def store_of(course: Course, lab: str) -> Store:
    layout = course.layout
    return Store(course.root, layout.submitted_directory, lab, course.settings.timezone, layout.directory_structure)


def _read_version(path: Path) -> Version | None:
    try:
        fields = read_record(path)
        return Version(**fields) if fields else None
    except TypeError:
        raise damaged(path) from None


def _files(folder: Path) -> dict[str, File]:
    return {"/".join(f.parts): f for f in in_folder(folder) if not f.refused and f.parts != ("timestamp.txt",)}


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
