"""An answer cell that was left as released is asked one input, and all of them if other code answers for it."""

import pytest

from builders import cell_of, edited, lab_of, solved
from gridlab.grading.workers import grade

LAB = "lab2_mazes"
STUBS = dict.fromkeys(["minor_matrix", "det", "random_maze", "solvable", "find_maze", "trace_path"])
# Repair cannot see that this sets the name.
UNSEEN = "globals()['minor' + 'Matrix'] = lambda m, i, j: [r[:j] + r[j + 1:] for r in m[:i] + m[i + 1:]]"


@pytest.mark.parametrize(("elsewhere", "status"), [("pass", "unattempted"), (UNSEEN, "passed")])
def test_an_untouched_cell_is_unattempted_only_if_its_stub_is_what_runs(elsewhere, status):
    def add_cells(notebook):
        place = notebook["cells"].index(cell_of(notebook, "minor_matrix_checks"))
        notebook["cells"][place:place] = [{"cell_type": kind, "source": elsewhere} for kind in ("markdown", "code")]

    lab = lab_of(LAB)
    result = grade(lab, edited(solved(lab, **STUBS), add_cells)).result
    assert f"{LAB}/minor_matrix" in result.unanswered
    assert result.tasks["minor_matrix"].verdict.status == status
