"""What a student wrote in new cells reaches the marker, and an untouched stub above it is never a silent zero."""

import pytest

from builders import LABS
from damage import above, below, damaged, lab_named, marked, rewrite
from gridlab.notes import CodeBelowStub
from gridlab.repair.submission import repair

TWO = LABS[1]
WORK = "def my_own_name(m):\n    return 0"


def added(*edits, **answers):
    [repaired] = repair(lab_named(TWO), damaged(TWO, *edits, **answers)).values()
    return {a.grade_id: ([c.source for c in f.cells], f.may_be_the_answer) for a, f in repaired.added.items()}


@pytest.mark.parametrize(
    "edits",
    [
        [below("det", WORK)],
        [above("det", WORK)],
        [below("det_checks", WORK)],
        [below("det", WORK), below("det", "")],
        [below("det", WORK), rewrite("det", "# See below.\n{}")],
    ],
)
def test_code_beside_an_untouched_stub_may_be_the_answer(edits):
    assert added(*edits, det=None) == {"det": ([WORK], True)}


def test_other_cells_are_shown_without_a_doubt_and_only_once():
    assert added(below("det", "print(1)")) == {"det": (["print(1)"], False)}
    assert added(below("det", "No time.", "markdown"), det=None) == {"det": (["No time."], False)}
    assert added(below("det", "def det(m):\n    return 0"), det=None) == added() == {}


def test_it_is_flagged_and_waits_for_a_person_whoever_marks_the_task():
    files = damaged(TWO, below("det", WORK), below("pretty_maze", "print('#')"), det=None, pretty_maze=None)
    result, _ = marked(TWO, files)
    assert result.flags == (CodeBelowStub("det"), CodeBelowStub("pretty_maze"))
    assert result.tasks["det"].doubtful and result.tasks["pretty_maze"].score is None
