"""Keep each lab's last practice file. Building one runs every known mistake, which takes seconds."""

import hashlib
import sys
from contextlib import suppress
from pathlib import Path

from jupyter_core.paths import jupyter_runtime_dir

from gridlab.authoring.practice import practice_file
from gridlab.disk import write_if_changed
from gridlab.lab.model import Lab


def cached_practice_file(lab: Lab) -> bytes:
    """It lies outside the course, so that every new course from `init` finds it."""
    path = Path(jupyter_runtime_dir(), "gridlab-practice", lab.name)
    with suppress(OSError):
        seal, _, content = path.read_bytes().partition(b"\n")
        if seal == _seal(lab, content):
            return content
    content = practice_file(lab)
    with suppress(OSError):
        write_if_changed(path, _seal(lab, content) + b"\n" + content)
    return content


def _seal(lab: Lab, content: bytes) -> bytes:
    """Changes with the content, and with all that it is made from."""
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("practice*.py"))]
    return hashlib.sha256(b"".join([f"{lab.fingerprint}{sys.version}".encode(), *code, content])).hexdigest().encode()
