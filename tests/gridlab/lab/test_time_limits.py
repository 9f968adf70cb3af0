"""Time limits follow the model answer or the author, in the grader and in the notebook."""

import json
import subprocess
import sys

import pytest

from builders import solved
from gridlab.authoring.release import released_files
from gridlab.disk import write_files
from gridlab.grading.workers import grade
from gridlab.lab.time_limits import statement_seconds, timed_plans
from labkit.runner.messages import Limits
from small_labs import code, source_with

SETUP = """
import time
from labkit import Check
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
    return 1
"""
CHECK = 'check = Check("squares", points=2, rules=False{})\ncheck.example(gives=1)\ncheck.report()'


def source_of(root, model, tests):
    answer = f"### BEGIN SOLUTION\n{model}\n### END SOLUTION"
    return source_with(root, code(SETUP, "setup", locked=True), answer=answer, tests=tests)


def score(lab, seconds):
    return grade(lab, solved(lab, squares=f"def squares(): return work({seconds})")).result.tasks["squares"].score


def test_a_slow_model_answer_gives_the_grader_and_the_notebook_more_time(tmp_path):
    source = source_of(tmp_path, "def squares(): return work(0.5)", CHECK.format(""))
    assert score(source.lab, 2.3) == 2
    files = released_files(source)
    assert json.loads(files["labkit/limits.json"]) == {"squares": 4}
    write_files(tmp_path / "student", files)
    cell = f"{SETUP}\ndef squares(): return work(2.3)\n{CHECK.format('')}"
    shown = subprocess.run([sys.executable, "-c", cell], cwd=tmp_path / "student", capture_output=True, text=True)
    assert "the check passes" in shown.stdout


def test_an_author_can_set_the_limit(tmp_path):
    lab = source_of(tmp_path, "def squares(): return 1", CHECK.format(", seconds=0.3")).lab
    assert [score(lab, seconds) for seconds in (0, 1)] == [2, 0]


@pytest.mark.parametrize(("option", "limits"), [("", Limits(2, 20)), (", seconds=7", Limits(7, 70))])
def test_a_quick_model_answer_changes_nothing(tmp_path, option, limits):
    source = source_of(tmp_path, "def squares(): return 1", CHECK.format(option))
    assert [plan.limits for plan in timed_plans(source.lab).values()] == [limits]
    assert "labkit/limits.json" not in released_files(source)


def test_a_slow_variable_gives_its_statement_more_time(tmp_path):
    lab = source_of(
        tmp_path, "squares = work(0.5)", 'check = Check("squares", points=2)\ncheck.equals(1)\ncheck.report()'
    ).lab
    assert statement_seconds(lab, timed_plans(lab).values()) == 4
