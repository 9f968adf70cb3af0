"""The errors that users see."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gridlab.notes import AnyNoMark


class GridlabError(Exception):
    """Bad input or a wrong call. The message names the cause and the remedy, and is shown without a traceback."""


class Ungradable(Exception):
    """The submission cannot be given a mark."""

    def __init__(self, cause: "AnyNoMark") -> None:
        super().__init__(cause)
        self.cause = cause


class Unprotected(GridlabError):
    """Students' code was not run, since nothing would have kept it from the instructor's files. Takes the cause."""

    def __str__(self) -> str:
        return (
            f"Students' code could read or change your files here, so it was not run: {self.args[0]}. "
            "Grade Python notebooks on Linux 6.2 or later, with Landlock switched on, or accept the risk "
            "by writing allow_unprotected = true below [grading] in gridlab.toml."
        )
