"""Where attempts are kept: the latest in submitted/, the others in attempts/. Any step may be interrupted."""

import shutil
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path

from gridlab.disk import write_if_changed
from gridlab.intake.contents import Contents, content_hash, digest
from gridlab.intake.files import in_folder
from gridlab.intake.senders import damaged, read_record, write_record
from gridlab.intake.times import from_timestamp, to_timestamp


@dataclass(frozen=True)
class Version:
    """What tells an attempt from the student's others, and puts them in order."""

    digest: str
    source: str = ""
    sequence: int = 0
    timestamp: str = ""
    modified: float = 0
    late: bool = False


@dataclass(frozen=True)
class Store:
    course_root: Path
    submitted_dir: Path
    lab: str

    def folder(self, student: str) -> Path:
        return self.submitted_dir / student / self.lab

    def attempts(self, student: str) -> Path:
        return self.course_root / "attempts" / student / self.lab

    def current(self, student: str) -> Version | None:
        """The attempt in submitted/ as it was taken in, so that repairs made there by hand are left alone."""
        if not any(self.folder(student).glob("*")):
            return None
        try:
            fields = read_record(self._record(student))
            return Version(**fields) if fields else self.as_it_is(student)
        except TypeError:
            raise damaged(self._record(student)) from None

    def as_it_is(self, student: str) -> Version:
        files = {"/".join(file.parts): file for file in in_folder(self.folder(student)) if not file.refused}
        stamp = files.pop("timestamp.txt", None)
        time = from_timestamp(stamp.head()) if stamp else None
        return Version(
            digest({path: content_hash(file) or b"" for path, file in files.items()}),
            timestamp=to_timestamp(time) if time else "",
            modified=max((file.modified for file in files.values()), default=0),
        )

    def has_kept(self, student: str, version: Version) -> bool:
        return any(self.attempts(student).glob(f"*{version.digest}"))

    def keep(self, student: str, version: Version, contents: Contents) -> None:
        """File an attempt that is not the one to grade."""
        target = self.attempts(student) / _name(version)
        if contents.files and not target.exists():
            _move(self._draft(version, contents) / "files", target)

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
            if old := self.current(student):
                name = _name(replace(old, digest=self.as_it_is(student).digest))
                places = (self.attempts(student) / (f"copy{n}-{name}" if n > 1 else name) for n in count(1))
                _move(folder, next(place for place in places if not place.exists()))
            elif folder.exists():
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

    def _record(self, student: str) -> Path:
        return self.course_root / "intake" / self.lab / f"{student}.json"

    @property
    def _work(self) -> Path:
        return self.course_root / "intake" / self.lab / ".work"


def _name(version: Version) -> str:
    return f"{version.sequence}-{version.digest}" if version.sequence else version.digest


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
