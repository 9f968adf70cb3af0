import os
import shutil

import pytest
from filelock import FileLock

from builders import ROOT, lab_of, run
from systems import protects_files


@pytest.fixture(scope="session", autouse=True)
def _graded_on_any_system(tmp_path_factory):
    """Every student here is the tests' own, so they are graded even where the sandbox cannot protect files."""
    with pytest.MonkeyPatch.context() as patch:
        if not protects_files():
            # Each command reads a user's own configuration, whatever process it runs in.
            config = tmp_path_factory.mktemp("jupyter") / "nbgrader_config.py"
            config.write_text("import gridlab.pipeline\ngridlab.pipeline._guard = lambda work, options: False\n")
            patch.setenv("JUPYTER_CONFIG_PATH", str(config.parent))
        yield


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """`shared(name, build)` gives a folder that `build(folder)` makes once for all the workers of a run."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, build):
        root, done = base / name / "course", base / name / "done"
        with FileLock(base / f"{name}.lock"):
            if not done.exists():
                root.parent.mkdir()
                build(root)
                done.touch()
        return root

    return folder


@pytest.fixture(scope="session")
def released_course(shared):
    """A course from `gridlab init`, not to be changed."""
    return shared("released", lambda root: run("gridlab", "init", root))


@pytest.fixture
def course(released_course, tmp_path):
    """A released course of the test's own. Its path has a space in it."""
    return shutil.copytree(released_course, tmp_path / "my course")


@pytest.fixture(scope="session")
def released_small_course(shared):
    """A course whose only lab is tests/lab4, not to be changed. It is quick to grade."""

    def build(root):
        shutil.copytree(ROOT / "tests/lab4", root / "source/lab4", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "nbgrader_config.py", root)
        run("gridlab", "release", "--course", root)

    return shared("small", build)


@pytest.fixture
def small_course(released_small_course, tmp_path):
    return shutil.copytree(released_small_course, tmp_path / "my course")


@pytest.fixture(scope="session")
def lab4(released_small_course):
    """The small course's lab: row_sums (2 points), the program largest (2) and testing (1, marked by a person)."""
    return lab_of("lab4", released_small_course)


@pytest.fixture(scope="session")
def doubtful_class(released_small_course, shared):
    """The small course with a graded class for the marking desk, not to be changed."""
    from desk_course import make_class

    return shared("desk", lambda root: make_class(released_small_course, root))
