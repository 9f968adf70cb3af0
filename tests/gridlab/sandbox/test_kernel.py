"""Cells run as they would in Jupyter, with stock nbgrader as the witness."""

from dataclasses import replace

import pytest

from builders import lab_of, solved
from gridlab.grading.grader import Grader
from gridlab.grading.workers import grade
from habits import HABITS, compare


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    return compare(tmp_path_factory.mktemp("habits"), seed=0, students=2, habits=len(HABITS))


def test_every_habit_gets_the_mark_that_nbgrader_gives(marks):
    stock, ours = marks
    assert len(stock) == 2 * (len(HABITS) + 2)
    assert ours == stock


@pytest.mark.parametrize(
    ("student", "habit", "mark"),
    [
        *(("s001", habit, 1) for habit in ("task", "copy", "underscore", "out", "run_notebook", "reads", "pool")),
        ("s002", "joblib", 1),
        ("s002", "program", 0),
        ("s002", "captured_test", 0),
        ("s001", "own_copy", 1),
        ("s001", "unsent_copy", 0),
        ("s001", "last_number", 0.25),
    ],
)
def test_a_habit_earns_what_it_should(marks, student, habit, mark):
    assert marks[1][student, f"{habit}_checks"] == mark


@pytest.mark.parametrize(
    "cells",
    [
        "import asyncio\njob = asyncio.create_task(asyncio.sleep(0, 7))\nSEVEN = await job",
        "!echo 7 > uv-index.csv; cp uv-index.csv copy.csv\nSEVEN = int(open('copy.csv').read())",
        "3 + 4\n# %%\nSEVEN = _",
        "import multiprocessing\n[SEVEN] = multiprocessing.Pool(1).map(abs, [-7])",
        "!mkdir sub; echo 7 > sub/n\n%cd sub\n# %%\nSEVEN = int(open('n').read())",
        "import decimal\ndecimal.setcontext(decimal.Context(prec=7))\n# %%\nSEVEN = decimal.getcontext().prec",
        "SEVEN = %timeit -o -q 1\nSEVEN = 7 * SEVEN.loops",
    ],
)
def test_a_students_cells_in_a_labkit_lab_run_in_the_same_kernel(cells):
    lab = lab_of("lab2_mazes")
    answer = f"{cells}\ndef transpose(m):\n    return [list(row) for row in zip(*m)][SEVEN - 7 :]"
    result = grade(lab, solved(lab, transpose=answer), "transpose").result
    assert (result.tasks["transpose"].score, result.flags) == (2, ())


WRITER = "open('kept', 'a').write('x')\nopen('../home', 'w').write('yy')\ndef one():\n    return 1"
READER = "def three():\n    return len(open('kept').read() + open('../home').read())"


def test_after_an_accident_a_notebook_starts_again_from_the_folder_that_it_was_left(plain_lab, plain_grader):
    spoiler = "import os\nopen('kept', 'a').write('spoilt') and os._exit(1)\n# %%\n"
    result = plain_grader.grade(solved(plain_lab, one=WRITER, three=spoiler + READER)).result
    assert result.tasks["three"].score == 1


def test_without_a_sandbox_the_second_notebook_finds_the_firsts_files_too(plain_lab):
    lab = replace(plain_lab, use_kernel=True)
    assert Grader(lab).grade(solved(lab, one=WRITER, three=READER)).result.tasks["three"].score == 1


def test_a_link_does_not_bring_an_outside_file_into_the_next_notebook(plain_lab, plain_grader, tmp_path):
    (tmp_path / "secret").write_text("abc")
    link = f"import os\nos.symlink({str(tmp_path)!r} + '/secret', 'a')\nos.symlink({str(tmp_path)!r}, 'b')"
    reader = "import os\ndef three():\n    return 3 + os.path.exists('a') + os.path.exists('b/secret')"
    assert plain_grader.grade(solved(plain_lab, one=link, three=reader)).result.tasks["three"].score == 1


def test_the_notebook_in_the_folder_holds_no_hidden_part_of_a_check():
    lab = lab_of("lab2_mazes")
    answer = "def transpose(m):\n    raise ValueError(open('lab2_mazes.ipynb').read().count('from hid' + 'den'))"
    assert "from hidden" in lab.tasks["transpose"][1].full
    assert "ValueError: 0" in grade(lab, solved(lab, transpose=answer), "transpose").result.tasks["transpose"].message
