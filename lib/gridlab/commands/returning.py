"""The way in to `feedback` and `export`, until the command line and the demo call them directly."""

from pathlib import Path

from gridlab.commands import export as exporting
from gridlab.commands.feedback import feedback

__all__ = ["export", "feedback"]


def export(
    name: str, root: Path, to: str, output: Path | None, roster: Path | None, column: str | None, out_of: float | None
) -> int:
    return exporting.export([name], root, to, output, roster, [column] if column else None, out_of)
