"""Import a command without the parts of its libraries that it does not use, which are half of the time."""

import gc
import sys
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# jsonschema and jupytext do without these if they are missing.
_OPTIONAL = [
    *("rfc3987_syntax", "rfc3986_validator", "isoduration"),
    *("jupytext.sync_contentsmanager", "jupytext.async_contentsmanager"),
]
# nbgrader imports these at once, but only for functions that it seldom calls.
_PAGES = ["assignment_list", "course_list", "formgrader", "validate_assignment"]
_SELDOM_CALLED = ["requests", "setuptools.archive_util", *(f"nbgrader.server_extensions.{page}" for page in _PAGES)]


def import_command(module: str) -> ModuleType:
    modules: dict[str, Any] = sys.modules
    modules |= {name: None for name in _OPTIONAL if name not in modules}
    stand_ins = {name: _LazyModule(name) for name in _SELDOM_CALLED if name not in modules}
    gc.disable()
    modules |= stand_ins
    import_module("nbgrader.auth")
    import_module("nbgrader.utils")
    for name in stand_ins:  # Whoever else imports one gets the real module.
        del modules[name]
    command = import_module(f"gridlab.cli.{module}")
    gc.freeze()
    gc.set_threshold(20_000)  # At the usual 700, looking for garbage is a fifth of the grader's own time.
    gc.enable()
    return command


class _LazyModule(ModuleType):
    """For a module of functions. The first call imports it."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *arguments, **options: resolve_name(f"{self.__name__}:{name}")(*arguments, **options)
