"""Keep each lab's last practice file. Building one runs every known mistake, which takes seconds."""

from gridlab.authoring.practice import practice_file
from gridlab.lab.cache import Cached, code_version
from gridlab.lab.model import Lab


def cached_practice_file(lab: Lab) -> bytes:
    cached = Cached(lab, "practice", code_version("gridlab/authoring/practice*.py").encode())
    if not (content := cached.read()):
        cached.write(content := practice_file(lab))
    return content
