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
