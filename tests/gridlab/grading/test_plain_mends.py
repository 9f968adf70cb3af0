"""Under plain tests, a mend passes every test cell of its answer, and not by luck."""

import nbformat
import pytest

from builders import lab_of, solved
from gridlab.grading import help as helping
from gridlab.grading.grader import Grader
from habits import write_lab

HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"
# The model answer, a wrong one, its test cells, and the lines to look at for each of those that fail.
ANSWERS = {
    "lucky": (
        "def lucky(n):\n    return 2**n",
        "def lucky(n):\n    return n + 1",
        ["assert lucky(1) == 2", "assert lucky(2) == 4", HIDDEN.format("assert lucky(5) == 32")],
        [(), ()],
    ),
    "passed": (
        "def passed(n):\n    return 2**n",
        "def passed(n):\n    return n + 1",
        [HIDDEN.format("assert passed(0) == 1\nassert passed(1) == 2"), "assert passed(2) == 4"],
        [()],
    ),
    "upto": (
        "def upto(n):\n    return list(range(n + 1))",
        "def upto(n):\n    found = []\n    for i in range(n):\n        found.append(i)\n    return found",
        ["assert upto(-1) == []", "want = [0, 1]\nassert upto(1) == want", "assert upto(2) == [*want, 2]"],
        [(3,), (3,)],
    ),
    "both": (
        "def low(v):\n    return min(v)\ndef high(v):\n    return max(v)",
        "def low(v):\n    return max(v)\ndef high(v):\n    return min(v)",
        ["assert low([3, 1, 7]) == 1", "assert high([3, 9, 7]) == 9"],
        [(2,), (4,)],
    ),
    "variable": (
        "data = [1, 1]\naverage = sum(data) / len(data)",
        "data = [1, 1]\naverage = sum(data)",
        ["assert average > 0", "assert average == 1"],
        [()],
    ),
    "once": ("def once(n):\n    return 2**n", "def once(n):\n    return n + 4", ["assert once(3) == 8"], [()]),
    "total": ("v = [4, 5]\ntotal = sum(v)", "v = [4, 5]\ntotal = len(v)", ["assert total == 9"], [(2,)]),
}


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """What was found for each failed test cell, and the name that each search was for."""
    root, solution = tmp_path_factory.mktemp("mends"), "### BEGIN SOLUTION\n{}\n### END SOLUTION"
    tasks = {
        f"{name}_{number}": (test, solution.format(model))
        for name, (model, _, tests, _) in ANSWERS.items()
        for number, test in enumerate(tests)
    }
    write_lab(root, "ps", {"ps": tasks}, {})
    notebook = nbformat.read(path := root / "source/ps/ps.ipynb", 4)
    notebook.cells = [c for c in notebook.cells if c.metadata.nbgrader.grade_id.endswith(("_0", "_checks"))]
    nbformat.write(notebook, path)
    grader, names, tester_for = Grader(lab := lab_of("ps", root)), [], helping.tester_for
    files = solved(lab, **{f"{name}_0": wrong for name, (_, wrong, *_) in ANSWERS.items()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(helping, "tester_for", lambda plan, *rest: names.append(plan.name) or tester_for(plan, *rest))
        failed = grader.grade(files).result.failed_checks
        found = helping.help_with(grader, files, failed, {}, dict.fromkeys(failed, helping.Lent()))
    grader.close()
    return found, names


@pytest.mark.parametrize("name", ANSWERS)
def test_only_true_lines_are_named(searched, name):
    mends = [found.mend for key, found in searched[0].items() if key.startswith(name)]
    assert [mend.lines if mend else () for mend in mends] == ANSWERS[name][-1], mends


def test_an_answer_is_searched_once_for_all_its_cells(searched):
    assert searched[1].count("upto") == searched[1].count("lucky") == 1
