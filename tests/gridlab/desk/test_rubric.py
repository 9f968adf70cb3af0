import pytest

from builders import lab_of
from gridlab.desk.rubric import RubricItem, follow_table, read_points, table_of
from gridlab.lab.model import Cell, Notebook


def lines_of(markdown, points=2):
    labels = {"nbgrader": {"grade": True, "solution": True, "points": points, "grade_id": "essay"}}
    cells = Cell("q", "markdown", markdown, markdown, markdown, {}), Cell("a", "markdown", "", "", "", labels)
    return [(item.text, item.points) for item in table_of(Notebook("lab", cells, {}), cells[1])]


@pytest.mark.parametrize(
    ("lab", "task", "points"), [("lab2_mazes", "pretty_maze", [1, 0.5, 0.5]), ("lab3_review", "card_design", [0.5] * 4)]
)
def test_the_shipped_labs_have_their_rubrics(lab, task, points):
    assert [item.points for item in table_of(*lab_of(lab).tasks[task])] == points


@pytest.mark.parametrize(
    "table",
    [
        "| The marker looks for | Points |\n|---|---|\n| clear | 1.5 |\n| `short` | 0.5 |",
        "points | for\n--:|:--\n1,5 | clear\n0,5 | `short`",
        "| # | Criterion | Marks |\n|-|-|-|\n| 1 | **clear** | 1½ |\n| 2 | `short` | 1/2 |\n| | **Total** | 2 |",
        "| Kritérium | Body |\n|-|-|\n| clear | +1.5 pts |\n| `short` | (.5) |",
        "<table><tr><th>For<th>Pts<tr><td>clear<td>1.5<tr><td><code>short</code><td>0.5</table>",
        "| for | points |\n|-|-|\n| clear | 1.5 |\n| `short` | 0.5 |\n\n| team | score |\n|-|-|\n| red | 31 |",
    ],
)
def test_a_rubric_is_read_however_its_table_is_written(table):
    assert lines_of(f"## An essay\n\n{table}") == [("clear", 1.5), ("`short`", 0.5)]


@pytest.mark.parametrize("text", ["No table.", "| x | f(x) |\n|-|-|\n| a | 1 |\n| b | 0 |", "<table></table>"])
def test_other_tables_are_no_rubric(text):
    assert lines_of(text) == []


def test_deductions_start_from_full_marks():
    assert [points for _, points in lines_of("| fault | points |\n|-|-|\n| vague | −1 |")] == [2, -1]


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e9", "0-2", "1/0", "two", "1.2.3"])
def test_what_is_no_number_gives_no_points(text):
    assert read_points(text) is None


def test_items_keep_their_ids_and_the_markers_points_when_the_table_is_edited():
    old = [RubricItem(1, "clear", 1), RubricItem(2, "short", 1)]
    items = [RubricItem(1, "clear", 1.5), RubricItem(2, "short", 1), RubricItem(3, "late", -1, added=True)]
    new = [RubricItem(1, "brief", 0.5), RubricItem(2, "clear", 1)]
    assert follow_table(items, old, new) == [RubricItem(2, "brief", 0.5), RubricItem(1, "clear", 1.5), items[2]]
