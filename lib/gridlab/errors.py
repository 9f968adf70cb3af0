"""The one error that users see."""


class GridlabError(Exception):
    """Bad input or a wrong call. The message names the cause and the remedy, and is shown without a traceback."""
