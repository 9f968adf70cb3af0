"""A course of plain nbgrader cells: a task cell, and a test that is unsure of its score."""

import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from builders import graded, hand_in
from desk_course import LAB, is_flagged, opened
from gridlab.desk import history
from gridlab.desk.answers import answer_of
from gridlab.desk.doubts import all_cases
from gridlab.desk.holds import Marker
from gridlab.desk.marking import Marking
from gridlab.desk.question import Question
from gridlab.desk.settling import DecisionForm, settle
from gridlab.desk.undoing import undo
from gridlab.errors import GridlabError

TASK = "Plot it.\n\n=== BEGIN MARK SCHEME ===\n\n| for | points |\n|-|-|\n| axes | 3 |\n\n=== END MARK SCHEME ==="


def labels(name, **kinds):
    return {
        "nbgrader": {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": name} | kinds
    }


def notebook(answer, *own_cells):
    cells = [
        new_code_cell(answer, metadata=labels("x", solution=True)),
        new_code_cell("x", metadata=labels("x_test", grade=True, locked=True, points=1)),
        new_markdown_cell(TASK, metadata=labels("plot", task=True, locked=True, points=3)),
        *own_cells,
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    return json.dumps(new_notebook(cells=cells, metadata={"kernelspec": kernel})).encode()


@pytest.fixture(scope="module")
def doubtful_class(tmp_path_factory):
    root = tmp_path_factory.mktemp("plain")
    (root / "source" / LAB).mkdir(parents=True)
    (root / "source" / LAB / f"{LAB}.ipynb").write_bytes(notebook("### BEGIN SOLUTION\nx = 1\n### END SOLUTION"))
    hand_in(root, LAB, "s001", {f"{LAB}.ipynb": notebook("x = 5", new_code_cell("print('my', 'plot')"))})
    graded(root, LAB, status=1)
    return root


def test_a_task_cell_shows_the_work_below_it_and_has_its_mark_scheme_as_rubric(desk):
    answer = answer_of(desk, "s001", "plot")
    assert "print('my', 'plot')" in answer.code and answer.printed == "my plot\n"
    assert [(item.text, item.points) for item in Question(desk, 2).items] == [("axes", 3)]


def test_work_that_nbgraders_own_executor_graded_is_shown_from_its_notebook(root):
    (root / "autograded/s001" / LAB / ".gridlab-result").unlink()
    with opened(root) as desk:
        assert answer_of(desk, "s001", "x_test").code == "x = 5"


def test_a_score_in_doubt_is_settled_by_a_mark_from_either_side_of_the_desk(desk, root):
    [case] = all_cases(desk)
    [doubt] = case.doubts
    with pytest.raises(GridlabError, match="Enter one"):
        settle(desk, "Marker A", DecisionForm(case.id, case.seen, doubt.key, "accept", "", None, ""))
    settle(desk, "Marker A", DecisionForm(case.id, case.seen, doubt.key, "mark", "x_test", 0.5, ""))
    [case] = all_cases(desk)
    assert (case.doubts, case.mark.score, is_flagged(root, "s001")) == ([], 0.5, False)

    undo(desk, "Marker A", history.changes(desk.entries)[0])
    question = Question(desk, 1)
    assert all_cases(desk)[0].doubts == [doubt] and question.waiting() == ["s001"]
    question.save(Marker("Marker A", "a"), "s001", question.seen("s001"), Marking(None, 1), False)
    assert not all_cases(desk)[0].mark.flagged
