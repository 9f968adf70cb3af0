"""The errors that users see."""


class GridlabError(Exception):
    """Bad input or a wrong call. The message names the cause and the remedy, and is shown without a traceback."""


class Ungradable(Exception):
    """The submission cannot be given a mark. The message says why."""
