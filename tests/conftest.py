import shutil

import pytest

from builders import ROOT, lab_of, run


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


@pytest.fixture(scope="session")
def released_small_course(tmp_path_factory):
    """A course whose only lab is `gridlab new lab4`, not to be changed. It is quick to grade."""
    root = tmp_path_factory.mktemp("small")
    (root / "source").mkdir()
    shutil.copy(ROOT / "nbgrader_config.py", root)
    run("gridlab", "new", "lab4", "--course", root)
    run("gridlab", "release", "--course", root)
    return root


@pytest.fixture
def small_course(released_small_course, tmp_path):
    return shutil.copytree(released_small_course, tmp_path / "my course")


@pytest.fixture(scope="session")
def lab4(released_small_course):
    """The small course's lab: row_sums (2 points), the program largest (2) and testing (1, marked by a person)."""
    return lab_of("lab4", released_small_course)


@pytest.fixture(scope="session")
def doubtful_class(released_small_course, tmp_path_factory):
    """The small course with a graded class for the marking desk, not to be changed."""
    from desk_course import make_class

    return make_class(released_small_course, tmp_path_factory.mktemp("desk") / "course")
