"""The packages that a lab declares in its requirements.txt."""

import re
from collections.abc import Mapping

from gridlab.disk import to_text

FILE = "requirements.txt"


def declared(files: Mapping[str, bytes]) -> tuple[str, ...]:
    """Each requirement as pip takes it. Comments and pip's own options are left out."""
    lines = [re.sub(r"(^|\s)#.*", "", line).strip() for line in to_text(files.get(FILE, b"")).splitlines()]
    return tuple(line for line in lines if line and not line.startswith("-"))
