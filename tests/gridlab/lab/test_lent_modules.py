"""A plain test gets the modules with answers that it imports, however it does so, and the submission does not."""

import pytest

from builders import lost_points, solved
from gridlab.lab.lent_modules import with_modules
from small_labs import source_with

RIGHT = "def squares(xs):\n    return sum(x**2 for x in xs)\n"
FILES = {
    "model.py": RIGHT,
    "key/__init__.py": "",
    "key/first.py": "from .second import squares as other\ndef squares(xs):\n    return other(xs)",
    "key/second.py": RIGHT,
    "hidden/ref.py": RIGHT,
    "checker.py": "import model\nright = model.squares",
}
WAYS = {
    "in a function": "def right(xs):\n    import model\n    return model.squares(xs)",
    "among others": "s = 'é'; import math, model as m; right = m.squares",
    "over lines": "if True:\n    from model import (\n        squares as right,\n    )",
    "a star": "from checker import *",
    "a package": "from key.first import squares as right",
    "hidden": "import hidden.ref\nright = hidden.ref.squares",
    "through a helper": "%time 1\nfrom checker import right",
}


def lab_with(root, imports):
    tests = f"### BEGIN HIDDEN TESTS\n{imports}\nassert squares([4]) == right([4])\n### END HIDDEN TESTS"
    return source_with(root, tests=tests, files=FILES).lab


@pytest.mark.parametrize("way", WAYS)
def test_no_way_to_import_leaves_the_file_or_moves_a_line(tmp_path, way):
    lab = lab_with(tmp_path, WAYS[way])
    assert lab.files.keys() == {"key/__init__.py", "checker.py"}
    test = lab.tasks["squares"][1].full
    assert with_modules(test, lab).count("\n") == test.count("\n")


def test_the_test_has_the_module_and_the_answer_has_not_nor_can_it_bring_its_own(tmp_path):
    lab = lab_with(
        tmp_path,
        "".join(f"{way}\nassert squares([3]) == right([3])\ndel right\n" for way in WAYS.values()) + WAYS["hidden"],
    )
    assert not lost_points(lab, solved(lab))[1]
    assert lost_points(lab, solved(lab, squares="def squares(xs):\n    import model\n    return model.squares(xs)"))[1]
    own = {"model.py": b"def squares(xs):\n    return 0"}
    lab = lab_with(tmp_path, WAYS["in a function"])
    assert lost_points(lab, solved(lab, squares="from model import squares") | own)[1]["squares"].score == 0
