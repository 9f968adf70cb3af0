"""Ordinary slips in lab 2 get no false hint from the practice checks, and the search finds their lines."""

import json

import pytest

from builders import lab_of
from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.plans import load_plans
from labkit.checks.practice import read_practice
from labkit.checks.trial import run_trial
from labkit.hints.search import find_mend

SOLVABLE = """def isSolvableMaze(m):
    rows, cols = len(m), len(m[0])
    if m[0][0] == 1:
        return False
    visited = {(0, 0)}
    todo = [(0, 0)]
    while todo:
        r, c = todo.pop()
        if r == rows - 1 and c == cols - 1:
            return True
        for nr, nc in [(r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)]:
            if 0 <= nr < rows and 0 <= nc < cols:
                if m[nr][nc] == 0 and (nr, nc) not in visited:
                    visited.add((nr, nc))
                    todo.append((nr, nc))
    return False"""
TRANSPOSE = """def transpose(m):
    result = []
    for j in range(len(m[0])):
        row = []
        for i in range(len(m)):
            row.append(m[i][j])
        result.append(row)
    return result"""
DET = """def det(m):
    if len(m) == 1:
        return m[0][0]
    total = 0
    for j in range(len(m)):
        total += (-1) ** j * m[0][j] * det(minorMatrix(m, 0, j))
    return total"""
RIGHT = {"solvable": SOLVABLE, "transpose": TRANSPOSE, "det": DET}


@pytest.fixture(scope="module")
def checked(released_course):
    """Gives the verdict that a notebook shows, after the visible cases have run, and what the search finds."""
    lab = lab_of("lab2_mazes")
    plans = load_plans(lab, released=True)
    tasks = json.loads((released_course / "release/lab2_mazes/labkit/practice.json").read_bytes())["tasks"]

    def check(task, cell):
        notebook, test = lab.tasks[task]
        with AnswerRunner(notebook, test, lab.files).runner(cell, 0.5) as runner:
            practice = read_practice(tasks[test.check.title])
            run_trial(plans[test], runner, {})
            verdict = practice.verdict(plans[test], runner, {})
            return verdict, find_mend(practice.added_to(plans[test]), cell, runner, ["minorMatrix"])

    return check


@pytest.mark.parametrize(
    ("task", "right", "slip", "line", "known"),
    [
        ("solvable", "0 <= nr", "0 < nr", 12, ""),
        ("solvable", "nr < rows", "nr < rows - 1", 12, ""),
        ("solvable", "r == rows - 1", "r == rows", 9, ""),
        ("solvable", "\n    return False", "\n        return False", 16, ""),
        ("solvable", "== 0 and", "== '0' and", 13, ""),
        ("solvable", "== 0 and", "== 1 and", 13, ""),
        ("solvable", "0 <= nr < rows and 0 <= nc", "nr < rows and nc", 12, ""),
        ("solvable", "todo.pop()", "todo[0]", 8, ""),
        ("solvable", "(r - 1, c)", "(r + 1, c)", 11, "never moves up"),
        ("transpose", "        result.append", "            result.append", 7, ""),
        ("det", "(m, 0, j)", "(m, j, j)", 6, ""),
        ("det", "m[0][j] * ", "", 6, ""),
        ("det", "(-1) ** j * ", "", 6, "adds every term"),
    ],
)
def test_a_slip_is_traced_to_its_line_and_taken_for_no_other_mistake(checked, task, right, slip, line, known):
    verdict, mend = checked(task, RIGHT[task].replace(right, slip))
    assert (verdict.status, verdict.mistake) == ("failed", known)
    assert known or verdict.failure.fault or "?" not in verdict.failure.hint
    assert mend.lines == (line,)


def test_a_default_list_is_told_as_kept_state_though_the_visible_cases_have_filled_it(checked):
    verdict, mend = checked("transpose", TRANSPOSE.replace("(m):\n    result = []", "(m, result=[]):"))
    assert "default value" in verdict.failure.hint
    assert verdict.failure.before.startswith("transpose(")
    assert mend.lines == (1,)
