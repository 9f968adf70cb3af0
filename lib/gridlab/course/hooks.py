"""What nbgrader_config.py calls, so that nbgrader's commands and the formgrader agree with gridlab's."""

from importlib import import_module
from typing import Any


def configure(c: Any) -> None:
    """Call this from nbgrader_config.py, with the result of get_config()."""
    import_module("gridlab.nbgrader_plugin").configure(c)
