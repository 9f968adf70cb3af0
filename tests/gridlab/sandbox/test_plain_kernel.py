"""The plain kernel serves the same session as the sandbox."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from builders import solved
from gridlab.grading.grader import Grader
from gridlab.grading.help import Lent, help_with

EARLY = "def row_sums(m):\n    found = []\n    for row in m:\n        found.append(sum(row))\n        return found"


@pytest.fixture
def lab(lab4):
    return replace(lab4, use_kernel=True)


def test_an_endless_loop_costs_only_its_own_task(lab):
    result = Grader(lab).grade(solved(lab, row_sums="def row_sums(m):\n    while True:\n        pass")).result
    assert (result.tasks["row_sums"].score, result.tasks["largest"].score) == (0, 2)


def test_a_page_can_say_where_to_look(lab):
    grader, files = Grader(lab), solved(lab, row_sums=EARLY)
    found = help_with(grader, files, grader.grade(files).result.failed_checks, {}, {"row_sums": Lent()})
    assert found["row_sums"].mend.lines == (5,)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_root_can_have_the_kernel_run_as_another_user(lab):
    if subprocess.run(["sh", "-c", '"$0" -c "import labkit"', sys.executable], user="nobody").returncode:
        pytest.skip("nobody cannot run this Python")
    answer = "import os\nassert os.getuid()\nopen('mine', 'w')\ndef row_sums(m):\n    return list(map(sum, m))"
    result = Grader(lab, user="nobody").grade(solved(lab, row_sums=answer)).result
    assert (result.failure, result.tasks["row_sums"].score) == (None, 2)
