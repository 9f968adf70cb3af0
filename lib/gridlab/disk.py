"""Files to and from folders, written whole or not at all where that matters."""

import io
import math
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from charset_normalizer import from_bytes

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def to_text(data: bytes) -> str:
    """The text in a file that a user brought: in Unicode, or in the Western code page of the system that saved it."""
    # A few names cannot tell a Mac's code page from that of Windows, but its line ends can.
    code_pages = ["mac_roman"] if b"\r" in data and b"\n" not in data else ["cp1252", "latin_1"]
    readings = from_bytes(data, cp_isolation=_UNICODE + code_pages, threshold=math.inf, preemptive_behaviour=False)
    # The library ranks them as prose, which names and ids are not. A wrong reading loses separators or adds letters.
    return max(map(str, readings), key=lambda text: sum(map(text.count, "\r\n\t ,;:")) / (len(text) + 1))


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


def _remove(folder: Path) -> None:
    if sys.platform == "win32":  # nbgrader leaves read-only files, which Windows will not delete.
        for path in folder.rglob("*"):
            path.chmod(0o700)
    shutil.rmtree(folder)


def write_zip(path: Path, files: dict[str, bytes]) -> Path:
    """Scripts, known by their #! line, are executable."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    write_if_changed(path, data.getvalue())
    return path
