"""Equal results prove a known mistake only if they are telling."""

from dataclasses import replace

import pytest

from gridlab.grading.diagnosis import Evidence, Rivals
from gridlab.lab.answer_runner import AnswerRunner
from labkit import Check
from labkit.checks.hinting import traces
from labkit.checks.trial import try_cases

MODEL = """
def fits(a, b):
    if a < 0:
        return False
    if b < 0:
        return False
    limit = 5
    return a + b <= limit
"""
PAIRS = [(1, 1), (-1, -1), (2, 3), (4, 4), (3, 0), (0, 2), (-1, 2), (9, 9), (1, 3)]


@pytest.mark.parametrize(
    ("result", "evidence"),
    [
        ("False", Evidence.NONE),
        ("None", Evidence.NONE),
        ("[][a]", Evidence.NONE),
        ("min(a, b) >= 0 and a + b <= 5", Evidence.NONE),  # It is right.
        ("min(a, b) >= 0 and a + b < 5", Evidence.FIRM),  # So do two lines of the model, but one reads the other.
        ("a > 0 and b >= 0 and a + b <= 5", Evidence.FIRM),
        ("min(a, b) >= 0 and (a + b <= 5 or a == 9)", Evidence.WEAK),
        ("a * b", Evidence.FIRM),
    ],
)
def test_results_are_telling_unless_a_constant_gives_them(lab4, result, evidence):
    assert evidence_of(lab4, result, PAIRS) is evidence


def test_results_that_unrelated_lines_can_cause_are_not_telling(lab4):
    refuses_zero = "min(a, b) > 0 and a + b <= 5"
    assert evidence_of(lab4, refuses_zero, [(1, 1), (0, 0), (4, 4), (1, 2)]) is Evidence.NONE


def evidence_of(lab, result, pairs):
    notebook, test = lab.tasks["row_sums"]
    answer = notebook.answer_to(test)
    notebook = replace(notebook, cells=tuple(replace(c, model=MODEL) if c is answer else c for c in notebook.cells))
    check = Check("fits", points=1)
    check.agrees_with(lambda a, b: min(a, b) >= 0 and a + b <= 5, on=pairs, about="pairs")
    with AnswerRunner(notebook, test, lab.files).runner(f"def fits(a, b):\n    return {result}", 2) as runner:
        seen = traces(step.outcome for step in try_cases(check._plan, runner))
    return Rivals(notebook, test, lab.files, check._plan).evidence(seen)
