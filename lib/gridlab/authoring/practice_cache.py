"""Keep each lab's last practice file. Building one runs every known mistake, which takes seconds."""

from pathlib import Path

from gridlab.authoring.practice import practice_file
from gridlab.lab.cache import Cached
from gridlab.lab.model import Lab


def cached_practice_file(lab: Lab) -> bytes:
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("practice*.py")))
    cached = Cached(lab, "practice", code)
    if not (content := cached.read()):
        cached.write(content := practice_file(lab))
    return content
