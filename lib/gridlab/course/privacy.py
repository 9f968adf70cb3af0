"""Keep a course from the students who have accounts on the same machine."""

import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from nbgrader.exchange.default import Exchange

import labkit
from gridlab.course.folder import Course


def close_to_students(course: Course) -> list[Path]:
    """Where others can use the exchange, take away their access to the course. Gives what was open until now."""
    exchange = (course.root / Exchange(config=course.config).root).resolve()
    others = stat.S_IRWXO if course.layout.groupshared else stat.S_IRWXO | stat.S_IRWXG
    if sys.platform == "win32" or not exchange.is_dir() or not exchange.stat().st_mode & stat.S_IWOTH:
        return []
    needed = [exchange, Path(sys.prefix).resolve(), Path(labkit.__file__).parent.resolve()]
    steps = ("source", "submitted", "autograded", "feedback")
    folders = [course.root / getattr(course.layout, f"{step}_directory") for step in steps]
    for folder in (*folders, course.root / "reports"):  # nbgrader would make them later, open to all.
        folder.mkdir(parents=True, exist_ok=True)
    closed: list[Path] = []
    for path in (path for top in (course.root, *folders) for path in _around(top.resolve(), needed)):
        if (mode := path.stat().st_mode) & others:
            path.chmod(stat.S_IMODE(mode) & ~others)
            closed.append(path)
    return closed


def _around(path: Path, needed: list[Path]) -> Iterator[Path]:
    """The fewest files and folders that cover this one, and leave the way to what students need."""
    if not any(other.is_relative_to(path) for other in needed):
        yield path
    elif path not in needed:
        for entry in sorted(path.iterdir()):
            if not entry.is_symlink():
                yield from _around(entry, needed)
