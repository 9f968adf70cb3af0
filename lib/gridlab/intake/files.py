"""The files in a folder or a zip: listed without unpacking them, refused where unsafe, and arranged as an attempt."""

import hashlib
import lzma
import os
import re
import shutil
import stat
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from gridlab.disk import safe_name, to_text
from gridlab.render.text import printable
from gridlab.store.submissions import MB, SUBMISSION, TIMESTAMP, SizeLimit

# What reading a damaged archive can raise.
_UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", ".git", ".venv", ".virtual_documents"}
_LINK = "it is a link or a device, not a file"


DOWNLOAD = SizeLimit(200_000, 20_000 * MB)

_MAX_DEPTH = 3


@dataclass(frozen=True, slots=True)
class File:
    shown: str  # Its whole path in the download, for messages.
    parts: tuple[str, ...]  # What is left of that path.
    open: Callable[[], IO[bytes]]
    size: int = 0
    modified: float = 0  # 0 when not known.
    refused: str = ""
    leads_out: bool = False

    def at(self, parts: tuple[str, ...]) -> "File":
        return replace(self, parts=parts)

    def head(self, size: int = 4096) -> bytes:
        """Its first bytes, or none if it cannot be read."""
        if self.refused:
            return b""
        try:
            with self.open() as stream:
                return stream.read(size)
        except _UNREADABLE:
            return b""

    def checksum(self) -> bytes:
        """Its SHA-256 hash, or none if it cannot be read."""
        checksum = hashlib.sha256()
        try:
            with self.open() as stream:
                while chunk := stream.read(1 << 18):
                    checksum.update(chunk)
        except _UNREADABLE:
            return b""
        return checksum.digest()

    @property
    def refusal(self) -> str:
        return f"Refused: {self.refused}."

    @property
    def is_zip(self) -> bool:
        return not self.refused and self.parts[-1].lower().endswith(".zip")

    @property
    def is_work(self) -> bool:
        return ".ipynb_checkpoints" not in self.parts and (self.is_notebook or self.is_zip)

    @property
    def is_notebook(self) -> bool:
        """By its ending or, where a browser may have changed that, by how it starts."""
        name = self.parts[-1].lower()
        if name.endswith((".ipynb", ".ipynb.txt", ".ipynb.json")):
            return True
        if "." in name and not name.endswith((".json", ".txt")):
            return False
        return bool(re.match(r'(?s).{0,3}\s*\{.*"(cell_type|nbformat)"\s*:', to_text(self.head())))


@dataclass(frozen=True)
class Contents:
    files: dict[str, File]  # By path within the folder.
    hashes: dict[str, bytes]
    refused: list[File]

    @property
    def instead_of_a_notebook(self) -> str:
        if self.refused:
            return f"{printable(self.refused[0].shown)} was refused, as {self.refused[0].refused}"
        names = [path.rpartition("/")[2] for path in self.files]
        if not names:
            return "sent no file of their own"
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        return f"sent only {printable(', '.join(names[:3]))}{more}"


def on_disk(path: Path, shown: str) -> File:
    """A backslash in a name on disk is what is left of a zip from Windows."""
    status, shown = path.lstat(), _text(shown)
    refused = "" if stat.S_ISREG(status.st_mode) else _LINK
    return File(shown, _parts(shown), lambda: path.open("rb"), status.st_size, status.st_mtime, refused)


def in_folder(folder: Path, above: str = "") -> Iterator[File]:
    for name in sorted(os.listdir(folder)):
        path, shown = folder / name, above + name
        if _is_clutter(_parts(name)) or not _parts(name):
            continue
        if path.is_symlink() or not path.is_dir():
            yield on_disk(path, shown)
        elif os.access(path, os.R_OK | os.X_OK):
            yield from in_folder(path, f"{shown}/")
        else:
            yield replace(on_disk(path, shown), refused="you have no permission to read it")


def in_zip(file: File, limits: SizeLimit, stack: ExitStack) -> list[File]:
    """Its members, readable until the stack closes; or the zip itself, refused."""
    try:
        stream = stack.enter_context(file.open())
        if isinstance(stream, zipfile.ZipExtFile):  # Seeking in a zip within a zip would unpack it again each time.
            if file.size > limits.size:
                return [replace(file, refused=_too_big(limits))]
            copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(stream, copy)
            stream = copy
        archive = stack.enter_context(zipfile.ZipFile(stream))
    except _UNREADABLE:
        return [replace(file, refused="it is damaged, or is not a zip")]
    members = [member for info in archive.infolist() if (member := _member(file, archive, info))]
    if excess := past_limits(members, limits):
        return [replace(file, refused=excess)]
    return members


def past_limits(files: list[File], limits: SizeLimit) -> str:
    too_much = len(files) > limits.files or sum(file.size for file in files if not file.refused) > limits.size
    return _too_big(limits) if too_much else ""


def arrange(files: list[File], notebooks: Collection[str], stack: ExitStack) -> Contents:
    """`notebooks` are the lab's own file names. The files can be read until the stack closes."""
    opened = _within_limits([file for file in _open_zips(files, stack) if ".ipynb_checkpoints" not in file.parts])
    usable = [_as_notebook(file) if file.is_notebook else file for file in opened if not file.refused]
    contents = Contents({}, {}, [file for file in opened if file.refused])
    found = [file.parts for file in usable if file.parts[-1].endswith(".ipynb")]
    home = min(found, key=lambda parts: (parts[-1] not in notebooks, len(parts), parts), default=("",))[:-1]
    taken: dict[str, bool] = {}
    # The notebook's neighbours come first, and a true .ipynb before a renamed one, so that they keep their names.
    for file in sorted(usable, key=lambda f: (f.parts[: len(home)] != home, not f.shown.endswith(".ipynb"), f.parts)):
        parts = file.parts[len(home) :] if file.parts[: len(home)] == home else file.parts
        if parts[0].casefold() == TIMESTAMP:
            contents.refused.append(replace(file, refused="it is not a time of submission that can be relied on"))
        elif not (checksum := file.checksum()):
            contents.refused.append(replace(file, refused="it cannot be read, so download it again"))
        else:
            path = _free_path(parts, taken)
            contents.files[path], contents.hashes[path] = file, checksum
    return contents


def _member(file: File, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> File | None:
    name = info.filename
    if not info.flag_bits & 0x800:  # Many archivers write UTF-8 without saying so.
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = info.filename
    name = _text(name)
    path = name.replace("\\", "/")
    parts = _parts(path)
    if not parts or path.endswith("/") or (_is_clutter(parts) and ".." not in parts):
        return None
    refused = ""
    if leads_out := ".." in parts or bool(re.match(r"/|[A-Za-z]:/", path)):
        refused = "its path leads out of the folder"
    elif stat.S_IFMT(info.external_attr >> 16) not in (0, stat.S_IFREG):
        refused = _LINK
    elif info.flag_bits & 1:
        refused = "it is locked with a password"
    elif len(parts) > 20 or len(path.encode()) > 1000:
        refused = "its path is too long"
    try:
        modified = datetime(*info.date_time).timestamp() if info.date_time[0] > 1980 else 0
    except ValueError:
        modified = 0
    shown = f"{file.shown}/{name}" if file.parts else name
    return File(shown, file.parts + parts, partial(archive.open, info), info.file_size, modified, refused, leads_out)


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", path) if part not in ("", "."))


def _too_big(limits: SizeLimit) -> str:
    return f"it holds more than {limits.files:,} files or {limits.size // MB:,} MB"


def _is_clutter(parts: tuple[str, ...]) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in parts)


def _text(name: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters, and no bytes that are not text."""
    return unicodedata.normalize("NFC", name.encode(errors="surrogateescape").decode(errors="backslashreplace"))


def _open_zips(files: list[File], stack: ExitStack) -> list[File]:
    """The limits count for all of a student's zips together, so nesting gains nothing."""
    unpacked: list[File] = []

    def expand(files: Iterable[File], depth: int) -> Iterable[File]:
        for file in files:
            if not file.is_zip:
                yield file
            elif depth == _MAX_DEPTH or sum(member.is_zip for member in unpacked) > 50:
                yield replace(file, refused=f"zips may be {_MAX_DEPTH} deep at most, and hold 50 others")
            else:
                folder = (*file.parts[:-1], file.parts[-1][:-4] or "zip")
                members = in_zip(file.at(folder), SUBMISSION, stack)
                if excess := past_limits(unpacked + members, SUBMISSION):
                    yield replace(file, refused=excess)
                else:
                    unpacked.extend(members)
                    yield from expand(members, depth + 1)

    return list(expand(files, 0))


def _within_limits(files: list[File]) -> list[File]:
    """What is taken in can be graded: notebooks and small files come first, and what does not fit is refused."""
    reason = f"a submission may hold {SUBMISSION.files:,} files and {SUBMISSION.size // MB} MB"
    checked, count, size = [], 1, 100  # Room for a timestamp.txt.
    for file in sorted(files, key=lambda file: (not file.parts[-1].endswith(".ipynb"), file.size)):
        if not file.refused and (count == SUBMISSION.files or size + file.size > SUBMISSION.size):
            file = replace(file, refused=reason)
        if not file.refused:
            count, size = count + 1, size + file.size
        checked.append(file)
    return checked


def _as_notebook(file: File) -> File:
    stem = re.sub(r"\.ipynb|\.(txt|json)$", "", file.parts[-1], flags=re.IGNORECASE).lstrip(".")
    return file.at((*file.parts[:-1], f"{stem or 'notebook'}.ipynb"))


def _free_path(parts: tuple[str, ...], taken: dict[str, bool]) -> str:
    """A path that clashes with no other, even where case is ignored. `taken` says which paths are folders."""
    path = ""
    for depth, part in enumerate(map(safe_name, parts), 1):
        is_folder = depth < len(parts)
        stem, ending = os.path.splitext(part)
        copy = 1
        while (key := (path + part).casefold()) in taken and not (is_folder and taken[key]):
            copy += 1
            part = f"{stem} ({copy}){ending}"
        taken[key] = is_folder
        path += part + ("/" if is_folder else "")
    return path
