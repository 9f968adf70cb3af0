"""Keep a course from the students who have accounts on the same machine."""

import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import Exchange

import labkit


def close_to_students(config: Any, layout: Any) -> list[str]:
    """Where others can use the exchange, take away their access to the course. Gives a line if anything was open."""
    root = Path(layout.root)
    exchange = (root / Exchange(config=config).root).resolve()
    if sys.platform == "win32" or not exchange.is_dir() or not exchange.stat().st_mode & stat.S_IWOTH:
        return []
    others = stat.S_IRWXO if layout.groupshared else stat.S_IRWXO | stat.S_IRWXG
    needed = [exchange, Path(sys.prefix).resolve(), Path(labkit.__file__).parent.resolve()]
    steps = ("source", "submitted", "autograded", "feedback")
    folders = [root / "reports", *(root / getattr(layout, f"{step}_directory") for step in steps)]
    for folder in folders:  # They would be made later, open to all.
        folder.mkdir(parents=True, exist_ok=True)
    covering = dict.fromkeys(path for top in (root, *folders) for path in _around(top.resolve(), needed))
    exposed = [path for path in covering if covering.keys().isdisjoint(path.parents) and path.stat().st_mode & others]
    ours = [path for path in exposed if os.geteuid() in (0, path.stat().st_uid)]
    for path in ours:
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~others)
    lines = [f"Students can read {path}. Have its owner run chmod o-rwx on it." for path in exposed if path not in ours]
    if ours:
        names = ", ".join(path.name if path.parent == root.resolve() else str(path) for path in ours)
        lines.append(f"Other users share the exchange, so these are now closed to them: {names}")
    return lines


def _around(path: Path, needed: list[Path]) -> Iterator[Path]:
    """The fewest files and folders that cover this one, and leave the way to what students need."""
    if not any(other.is_relative_to(path) for other in needed):
        yield path
    elif path not in needed:
        for entry in sorted(path.iterdir()):
            if not entry.is_symlink():
                yield from _around(entry, needed)
