"""A course of plain asserts gets its help, with no edit and no change of mark."""

import html
import json
import re
import shutil

import pytest

from builders import graded, hand_in, lab_of, run, solved
from habits import write_lab

HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"
# A test, the model answer and a wrong one.
TASKS = {
    "squares": (
        "def check(got, want):\n    assert got == want\nassert squares(1) == [1]\nassert squares(2) == [1, 4]",
        "def squares(n):\n    return [i * i for i in range(1, n + 1)]",
        "def squares(n):\n    found = []\n    for i in range(1, n):\n        found.append(i * i)\n    return found",
    ),
    "helped": (
        "%matplotlib inline\nfor x in (2, 3):\n    check(cube(x), x**3)",
        "def cube(x):\n    return x**3",
        "def cube(x):\n    return x**2",
    ),
    "draws": (
        "assert draw() == 0, 'none'",
        "def draw():\n    return 0",
        "import random\nrandom.seed(5)\ndef draw():\n    return random.randrange(10**6)",
    ),
    "varies": (
        "assert noise() == 0",
        "def noise():\n    return 0",
        "import os\ndef noise():\n    return os.urandom(9)",
    ),
    "takes": (
        "assert take() == 1\nassert take() == 2",
        "left = [2, 1]\ndef take():\n    return left.pop()",
        "left = [40, 30, 20, 1]\ndef take():\n    return left.pop()",
    ),
    "takes_more": ("assert take_more() == 0", "def take_more():\n    return 0", "def take_more():\n    return take()"),
    "secret": (
        HIDDEN.format(
            "def by_rule(word):\n    return len(word) + 1000\nassert best(['xyzzy', 'q'], by_rule) == 'xyzzy'"
        ),
        "def best(items, key):\n    return max(items, key=key)",
        "def best(items, key):\n    return min(items, key=key)",
    ),
    "echo": (
        "assert echo() == 0",
        "def echo():\n    return 0",
        "def echo():\n    seen = [cell for cell in In if 'xy' 'zzy' in cell]\n    return seen",
    ),
    "secret_data": (
        "sizes = [0]\n" + HIDDEN.format("sizes.append(31337)") + "\nfor n in sizes:\n    assert same(n) == n",
        "def same(n):\n    return n",
        "def same(n):\n    return -n",
    ),
    "misspelt": ("assert twice(2) == 4", "def twice(x):\n    return 2 * x", "def twise(x):\n    return 2 * x"),
    "colon": ("assert half(2) == 1", "def half(x):\n    return x / 2", "def half(x)\n    return x / 2"),
    "stops": ("assert age == 1", "age = 1", "age = {}['years']"),
}


def section(course, key):
    page = (course / "feedback/s001/ps/ps.html").read_text()
    return re.search(rf'<section class="box" id="task-{[*TASKS].index(key) + 1}">.*?</section>', page, re.DOTALL)[0]


def text(part):
    return " ".join(html.unescape(re.sub(r"<style.*?</style>|<[^>]*>", " ", part, flags=re.DOTALL)).split())


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("asserts")
    solution = "### BEGIN SOLUTION\n{}\n### END SOLUTION"
    write_lab(root, "ps", {"ps": {key: (test, solution.format(model)) for key, (test, model, _) in TASKS.items()}}, {})
    hand_in(root, "ps", "s001", solved(lab_of("ps", root), **{key: wrong for key, (*_, wrong) in TASKS.items()}))
    before = graded(root, "ps")
    (root / "hints.json").write_text(run("gridlab", "feedback", "ps", "--json", "--course", root).stdout)
    assert graded(root, "ps")["s001"]["tasks"] == before["s001"]["tasks"]
    return root


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("squares", ["squares(1)", "returned []", "Line 3: assert squares(1) == [1]", "Step through", "line 3"]),
        ("helped", ["cube(2)", "returned 4 expected 8", "Step through", "Look at line 2"]),
        ("draws", ["returned 653159 expected 0", "AssertionError: none", "draw returns 653159"]),
        ("varies", ["noise()", "from another run"]),
        ("takes", ["returned 20 expected 2", "take returns 20"]),
        ("takes_more", ["returned 30 expected 0", "take_more returns 30"]),
        ("secret", ["AssertionError", "Look at line 2"]),
        ("misspelt", ["NameError: name 'twice' is not defined", "Look at line 1"]),
        ("colon", ["The answer cell stopped with SyntaxError", "def half(x)"]),
        ("stops", ["The answer cell stopped with KeyError: 'years'", "name 'age' is not defined"]),
    ],
)
def test_a_page_shows_what_really_happened(course, key, said):
    shown = text(section(course, key))
    assert [part for part in said if part not in shown] == []


def test_no_page_shows_a_hidden_tests_text(course):
    page = text((course / "feedback/s001/ps/ps.html").read_text())
    assert "[a line of a hidden test]" in text(section(course, "echo"))
    assert [secret for secret in ("by_rule(", "+ 1000", "assert best") if secret in page] == []
    assert [secret for secret in ("xyzzy", "Step through") if secret in text(section(course, "secret"))] == []
    assert "31337" not in page


def test_an_answer_is_not_blamed_for_its_wrong_helper(course):
    assert "Look at line" not in text(section(course, "takes_more"))


def test_json_and_the_class_report_treat_them_like_checks(course):
    [student] = json.loads((course / "hints.json").read_text())["students"]
    assert student["tasks"]["squares"]["lines"] == [3]
    [report] = course.rglob("*report*.html")
    assert "cube(2)" in text(report.read_text())


def test_values_are_held_back_until_the_last_due_date(course, tmp_path):
    held = shutil.copytree(course, tmp_path / "held")
    (held / "gridlab.toml").write_text('[labs.ps]\ndue = "2999-01-01 12:00"\n')
    graded(held, "ps")
    run("gridlab", "feedback", "ps", "--course", held)
    page = text((held / "feedback/s001/ps/ps.html").read_text())
    assert [secret for secret in ("xyzzy", "returned", "Step through", "653159", "It raised") if secret in page] == []
    assert "The tests do not all pass." in page
    assert "Look at line 3" in text(section(held, "squares"))
