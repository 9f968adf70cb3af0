"""Zips whose bytes depend on nothing but the files in them."""

import io
import zipfile
from collections.abc import Mapping


def zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in sorted(files.items()):
            add_file(archive, name, content)
    return data.getvalue()


def add_file(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    """A script, known by its #! line, is executable."""
    entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
    entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
    archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
