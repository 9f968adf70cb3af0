"""Keep every test, the notebooks' too, away from the user's own Jupyter folders, and put the slow ones first."""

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

# Workers take whole files in this order, so that a run ends on short ones. The first builds the course of three labs
# that the last ones share, and meanwhile the other worker has files that do not wait for it.
_SLOW = [
    *("browser/test_site.py", "browser/test_desk.py", "browser/test_labs.py", "browser/test_formgrader.py"),
    *("/test_audit.py", "/test_kernel.py", "/test_workers.py", "/test_any_course.py", "/test_hooks.py"),
    *("/test_stored_courses.py", "/test_sync.py", "/test_shipped_runs.py", "/test_python_versions.py"),
    *("/test_starter.py", "/test_accidents.py", "browser/test_pages.py", "/test_repair.py", "/test_cli.py"),
    *("/test_standalone.py", "/test_practice.py", "/test_generated_inputs.py", "/test_groups.py", "/test_update.py"),
    *("/test_exchange.py", "/test_gradescope.py", "/test_unprotected.py", "/test_wheel.py", ".ipynb"),
]


def pytest_collection_modifyitems(items):
    def place(item):
        return next((n for n, ending in enumerate(_SLOW) if item.path.as_posix().endswith(ending)), len(_SLOW))

    items.sort(key=place)
