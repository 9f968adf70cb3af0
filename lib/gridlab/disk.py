"""Files to and from folders, written whole or not at all where that matters."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

# What Windows, a Mac and their spreadsheets save text in. Each further encoding would be mistaken for these:
# with the Baltic one, Muñoz and Niccolò are misread.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", *(f"utf-{bits}{end}" for bits in (16, 32) for end in ("", "-le", "-be"))]
_CODE_PAGES = [*(f"cp{n}" for n in (874, 932, 949, *range(1250, 1257))), "gb18030", "big5hkscs", "mac-roman"]


def to_text(data: bytes) -> str:
    """The text in a file that a user brought."""
    return data.decode(encoding_of(data), errors="replace")


def encoding_of(data: bytes) -> str:
    """Python's name for it. Unless it `is_unicode`, it is a guess, of which the user should be told."""
    import chardet  # The sandbox never needs it.

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False)
    return found["encoding"] or "utf-8"  # It names none for a file with stray control characters.


def is_unicode(encoding: str) -> bool:
    return encoding in _UNICODE


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if "/" in name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def folder_with(files: Mapping[str, bytes]) -> Iterator[Path]:
    """A temporary folder that holds these files."""
    with tempfile.TemporaryDirectory(prefix="gridlab-", ignore_cleanup_errors=True) as folder:
        write_files(Path(folder), files)
        yield Path(folder)


def write_if_changed(path: Path, data: bytes) -> None:
    """Write all of it or none of it."""
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def list_files(folder: Path, ignore: list[str]) -> Iterator[tuple[str, Path]]:
    """The files below a folder, with their names relative to it."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not any(fnmatch(name, pattern) for pattern in ignore))
        for name in sorted(names):
            if not any(fnmatch(name, pattern) for pattern in ignore):
                yield Path(parent, name).relative_to(folder).as_posix(), Path(parent, name)


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Gives a place to build a folder's successor, which takes over only if the block ends well."""
    new, old = (folder.with_name(f".{folder.name}.{suffix}") for suffix in ("new", "old"))
    for leftover in (new, old):
        if leftover.exists():
            _remove(leftover)
    new.mkdir(parents=True)
    try:
        yield new
    except BaseException:
        _remove(new)
        raise
    if existed := folder.exists():
        folder.rename(old)
    new.rename(folder)
    if existed:
        _remove(old)


def safe_name(name: str) -> str:
    """The name itself if every system can store it; else a likeness that no other name shares."""
    stem, ending = os.path.splitext(name) if len(name.rpartition(".")[2]) < 8 else (name, "")
    safe = "".join(c if c not in '/\\:*?"<>|' and unicodedata.category(c) != "Cc" else "_" for c in name).rstrip(". ")
    reserved = re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem, re.IGNORECASE) and os.name == "nt"
    if safe and safe == name and len(name.encode()) <= 200 and not reserved:
        return name
    ending = ending if ending[1:].isalnum() else ""
    short = safe.removesuffix(ending).encode()[:150].decode(errors="ignore")
    return f"{short}_{hashlib.sha256(name.encode()).hexdigest()[:6]}{ending}"


def _remove(folder: Path) -> None:
    if sys.platform == "win32":  # nbgrader leaves read-only files, which Windows will not delete.
        for path in folder.rglob("*"):
            path.chmod(0o700)
    shutil.rmtree(folder)
