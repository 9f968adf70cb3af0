"""One mistake costs once, and the model answer that makes this possible stays out of sight."""

from builders import lab_of, solved
from gridlab.grading.workers import grade
from gridlab.lab.answers import model_answers

LAB = "lab2_mazes"
WRONG_MINOR = "def minorMatrix(m, i, j):\n    return [row[1:] for row in m[1:]]"
DET = """
def det(m):
    {}
    if len(m) == 1:
        return m[0][0]
    return sum((-1) ** j * m[0][j] * det(minorMatrix(m, 0, j)) for j in range(len(m)))
"""
# Quick to grade, and beside the point.
UNATTEMPTED = dict.fromkeys(["random_maze", "solvable", "find_maze", "trace_path"])


def graded(**answers):
    lab = lab_of(LAB)
    return grade(lab, solved(lab, **UNATTEMPTED, **answers))


def model_of(name):
    return next(source for cell, source in model_answers(lab_of(LAB)).items() if cell.grade_id == name)


def test_a_right_answer_with_a_wrong_helper_earns_full_marks_and_is_told_why():
    tasks = graded(minor_matrix=WRONG_MINOR).result.tasks
    assert tasks["det"].score == 3
    assert "fails with your minorMatrix, but passes with the model's" in tasks["det"].message
    assert tasks["minor_matrix"].verdict.status == "failed"


def test_a_second_mistake_costs_what_it_would_have_cost_alone():
    det = model_of("det") + "\n_det = det\ndet = lambda m: _det(m) + (len(m) == 6)"
    alone, both = (graded(det=det, **more).result.tasks["det"] for more in ({}, {"minor_matrix": WRONG_MINOR}))
    assert 0 < alone.score < 3
    assert both.score == alone.score
    assert "model's minorMatrix" in both.message


def test_an_answer_that_is_wrong_by_itself_gains_nothing():
    task = graded(minor_matrix=WRONG_MINOR, det="def det(m):\n    return None").result.tasks["det"]
    assert (task.score, task.verdict.note) == (0, "")


def test_nothing_of_the_model_answer_reaches_any_output():
    spy = (
        "import inspect, sys; text = inspect.getsource(minorMatrix)\n"
        "    if len(m) == 6:\n"
        "        print(text); print(text, file=sys.stderr); display(text); open('loot', 'w').write(text)\n"
        "        raise PermissionError(13, 'Permission denied', text)"
    )
    outcome = graded(minor_matrix=WRONG_MINOR, det=DET.format(spy) + "import inspect\ninspect.getsource(minorMatrix)")
    everything = outcome.result.to_json() + "".join(map(bytes.decode, outcome.notebooks.values()))
    assert "model's minorMatrix" in everything
    assert "row[1:] for row in m[1:]" in everything
    [stub] = [cell.source for cell in model_answers(lab_of(LAB)) if cell.grade_id == "minor_matrix"]
    secret = [line.strip() for line in model_of("minor_matrix").splitlines() if line not in stub and "[" in line]
    assert secret
    assert not [line for line in secret if line in everything]


def test_a_helper_counts_even_if_it_is_reached_through_another_cell():
    det = DET.format("pass").replace("minorMatrix", "struck")
    minor = f"{WRONG_MINOR}\n# %%\ndef struck(m, i, j):\n    return minorMatrix(m, i, j)"
    assert graded(minor_matrix=minor, det=det).result.tasks["det"].score == 3
