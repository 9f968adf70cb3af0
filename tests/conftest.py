import shutil

import pytest
from builders import run


@pytest.fixture(scope="session")
def released_course(tmp_path_factory):
    """A course from `gridlab init`, not to be changed."""
    root = tmp_path_factory.mktemp("released") / "course"
    run("gridlab", "init", root)
    return root


@pytest.fixture
def course(released_course, tmp_path):
    """A released course of the test's own. Its path has a space in it."""
    return shutil.copytree(released_course, tmp_path / "my course")
