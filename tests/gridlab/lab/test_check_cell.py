import pytest

from gridlab.lab.check_cell import check_cell, with_points


@pytest.mark.parametrize(
    "cell",
    [
        'check = Check("f", points=POINTS)\ncheck.report()',
        'check = Check("f", points=POINTS)\ncheck.report()  # done\n\n# really\n',
        'c = labkit.Check(\n    "f",\n    title="naïve × 2", points = POINTS,\n)\nc.report( );',
        '# Check("g", points=9)\n%matplotlib inline\ncheck = Check(name="f", points=POINTS)\ncheck.report()',
        'other = Check("g", points=9)\ncheck = Check("f", points=POINTS)\ncheck.report()',
    ],
)
def test_a_check_is_found_and_its_points_follow_the_cell(cell):
    assert check_cell(cell.replace("POINTS", "1 + 1")).name == "f"
    assert with_points(cell.replace("POINTS", "1 + 1"), 2.5) == cell.replace("POINTS", "2.5")


@pytest.mark.parametrize("cell", ["", "assert f(1)", "model.report()", "'Check(\"f\", points=1)'\nx.report()", "def ("])
def test_any_other_cell_is_left_alone(cell):
    assert check_cell(cell) is None
    assert with_points(cell, 3) == cell
