"""The files in a folder or a zip, listed without unpacking them, and refused where they are unsafe."""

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
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from gridlab.disk import to_text
from gridlab.store.submissions import MB, Limits

# What reading a damaged archive can raise.
_UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", ".git", ".venv", ".virtual_documents"}
_LEADS_OUT = "its path leads out of the folder"
_LINK = "it is a link or a device, not a file"


DOWNLOAD = Limits(200_000, 20_000 * MB)


@dataclass(frozen=True, slots=True)
class File:
    shown: str  # Its whole path in the download, for messages.
    parts: tuple[str, ...]  # What is left of that path.
    open: Callable[[], IO[bytes]]
    size: int = 0
    modified: float = 0  # 0 when not known.
    refused: str = ""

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
    def leads_out(self) -> bool:
        return self.refused is _LEADS_OUT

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


def in_zip(file: File, limits: Limits, stack: ExitStack) -> list[File]:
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


def past_limits(files: list[File], limits: Limits) -> str:
    too_much = len(files) > limits.files or sum(file.size for file in files if not file.refused) > limits.size
    return _too_big(limits) if too_much else ""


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
    if ".." in parts or re.match(r"/|[A-Za-z]:/", path):
        refused = _LEADS_OUT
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
    return File(shown, file.parts + parts, partial(archive.open, info), info.file_size, modified, refused)


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", path) if part not in ("", "."))


def _too_big(limits: Limits) -> str:
    return f"it holds more than {limits.files:,} files or {limits.size // MB:,} MB"


def _is_clutter(parts: tuple[str, ...]) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in parts)


def _text(name: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters, and no bytes that are not text."""
    return unicodedata.normalize("NFC", name.encode(errors="surrogateescape").decode(errors="backslashreplace"))
