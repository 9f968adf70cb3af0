import subprocess
import sys
import zipfile

SCRIPT = """
import sys
from gridlab.cli.imports import import_command

import_command("grading")
import gridlab.course.hooks, jupytext, nbgrader.utils

unused = {"setuptools", "jupyter_server", "nbgrader.apps", "nbgrader.server_extensions"} & sys.modules.keys()
assert not unused, unused
nbgrader.utils.unzip("work.zip", ".")
import requests
assert isinstance(requests.Session, type)
"""


def test_what_a_command_leaves_out_is_loaded_once_it_is_used(tmp_path):
    with zipfile.ZipFile(tmp_path / "work.zip", "w") as archive:
        archive.writestr("answer.txt", "42")
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True)
    assert (tmp_path / "answer.txt").read_text() == "42"
