"""Keep what takes seconds to work out from one version of a lab.

It lies outside the course, so that every new course from `init` finds it. Losing it costs only time.
"""

import functools
import hashlib
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from jupyter_core.paths import jupyter_runtime_dir

from gridlab.disk import write_if_changed
from gridlab.lab.model import Lab


@functools.cache
def code_version(*patterns: str) -> str:
    """A digest of these files of gridlab and labkit, so that an upgrade outdates what they worked out."""
    paths = [path for pattern in patterns for path in Path(__file__).parents[2].glob(pattern)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


def with_files(fingerprint: str, files: Mapping[str, bytes]) -> str:
    """Adds files to a fingerprint, in any order. Adding one a second time takes it out again."""
    number = int(fingerprint, 16)
    for name, content in files.items():
        number ^= int.from_bytes(hashlib.sha256(f"{name}\0".encode() + content).digest())
    return f"{number:064x}"


class Cached:
    """One named item. `made_from` is whatever it depends on besides the lab's fingerprint and Python's version."""

    def __init__(self, lab: Lab, name: str, made_from: bytes) -> None:
        # Courses share their labs' names. Sixteen places let them share the cache too, and still bound its size.
        self._path = Path(jupyter_runtime_dir(), "gridlab", lab.name, lab.fingerprint[:1], name)
        self._origin = f"{lab.fingerprint}{sys.version}".encode() + made_from

    def read(self) -> bytes | None:
        with suppress(OSError):
            seal, _, content = self._path.read_bytes().partition(b"\n")
            if seal == self._seal(content):
                return content
        return None

    def write(self, content: bytes) -> None:
        with suppress(OSError):
            write_if_changed(self._path, self._seal(content) + b"\n" + content)

    def _seal(self, content: bytes) -> bytes:
        return hashlib.sha256(self._origin + content).hexdigest().encode()
