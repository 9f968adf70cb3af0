"""Keep every test, the notebooks' too, away from the user's own Jupyter folders."""

import os
import sys
import tempfile
from pathlib import Path

_jupyter = tempfile.TemporaryDirectory(prefix="gridlab-tests-", ignore_cleanup_errors=True)
for _name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"):
    os.environ[_name] = os.path.join(_jupyter.name, _name.lower())
# What gridlab works out once for a lab lies here, so the workers of a run share it. Set it to share it between runs.
os.environ["JUPYTER_RUNTIME_DIR"] = os.environ.setdefault("GRIDLAB_TEST_CACHE", os.path.join(_jupyter.name, "runtime"))

# As in gridlab.cli, but for nbgrader's and Jupyter's processes too: an optional grammar that takes seconds to load.
_first = Path(_jupyter.name, "first")
_first.mkdir()
(_first / "rfc3987_syntax.py").write_text("raise ImportError")
sys.path.insert(0, str(_first))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_first), os.environ.get("PYTHONPATH")]))
