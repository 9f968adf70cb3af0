"""Keep every test, the notebooks' too, away from the user's own Jupyter folders."""

import os
import sys
import tempfile

_jupyter = tempfile.TemporaryDirectory(prefix="gridlab-tests-", ignore_cleanup_errors=True)
for _name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
    os.environ[_name] = os.path.join(_jupyter.name, _name.lower())

# As in gridlab.cli: an optional grammar that takes seconds to load.
sys.modules.setdefault("rfc3987_syntax", None)
