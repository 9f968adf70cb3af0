"""An alias for courses that an earlier `init` made: `gridlab.hidden.<lab>` is that shipped lab's own folder."""

import sys
from pathlib import Path
from types import ModuleType

from gridlab.disk import list_files

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the labs inside the package; a checkout has them at its top.
STARTER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parents[1]
LABS = ("lab1_grids", "lab2_mazes", "lab3_review")
_PARTS = ("hidden", "visible")

__path__: list[str] = []
for _lab in LABS:
    _alias = globals()[_lab] = sys.modules[f"{__name__}.{_lab}"] = ModuleType(f"{__name__}.{_lab}")
    _alias.__path__ = [str(STARTER / "source" / _lab / part) for part in _PARTS]


def borrowed_files(modules: set[str]) -> dict[str, bytes]:
    """What a lab that imports these modules takes from the shipped ones, the known answers included."""
    labs = [lab for lab in LABS if any(f"{module}.".startswith(f"{__name__}.{lab}.") for module in modules)]
    folders = [STARTER / "source" / lab / part for lab in labs for part in _PARTS]
    return {f"hidden/{n}": path.read_bytes() for f in folders for n, path in list_files(f, ["__pycache__", ".*"])}
