import pytest

from builders import lab_of
from gridlab.grading.grader import Grader
from habits import write_lab


@pytest.fixture(scope="package")
def plain_lab(tmp_path_factory):
    """Plain tests of one point each: that `one`, `two` and, in a second notebook, `three` return their numbers."""
    root = tmp_path_factory.mktemp("plain")
    names = ("one", "two", "three")
    one, two, three = ({n: (f"assert {n}() == {i}", f"def {n}():\n    return {i}")} for i, n in enumerate(names, 1))
    write_lab(root, "ps", {"part1": one | two, "part2": three}, files={})
    return lab_of("ps", root)


@pytest.fixture(scope="package")
def plain_grader(plain_lab):
    grader = Grader(plain_lab)
    yield grader
    grader.close()
