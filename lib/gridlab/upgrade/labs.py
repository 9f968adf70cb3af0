"""Bring the labs in source/ up to date, so that they mark as they did."""

import re

from gridlab.course.folder import Course
from gridlab.course.settings import FORMAT
from gridlab.disk import to_text
from gridlab.upgrade.changes import Changes


def upgrade_labs(changes: Changes) -> None:
    """Where gridlab.toml is ahead of the gradebook, as after a `git pull`, labs may have been written since."""
    course = changes.course
    rewrite_labs(changes, [lab for lab in course.labs() if course.settings.version != FORMAT or is_traced(course, lab)])


def rewrite_labs(changes: Changes, labs: list[str]) -> None:
    """gridlab.toml comes last, and tells a clone of the course that this has been done."""
    path = changes.course.root / "gridlab.toml"
    text = to_text(path.read_bytes()) if path.is_file() else ""
    text, found = re.subn(r"""(?m)^([ \t]*["']?version["']?[ \t]*=[ \t]*)[^\s#]+""", rf"\g<1>{FORMAT}", text, count=1)
    changes.write(path, (text if found else f"version = {FORMAT}\n{text}").encode())


def is_traced(course: Course, lab: str) -> bool:
    """Whether a gridlab of format 1 has released the lab here, or taken in or graded work on it."""
    kit = course.folder("release", lab) / "labkit"
    if (kit / "cells").is_dir() or (course.root / "intake" / f"{lab}.json").is_file():
        return True
    results = (course.folder("autograded", lab, student) / "result.json" for student in course.students(lab))
    return any(path.is_file() and path.read_bytes().startswith(b'{"version": 1,') for path in results)
