"""A course that an earlier release graded still opens, regrades and exports. It holds the sheets made back then."""

import json
import zipfile

import pytest

from builders import LABS, ROOT, gradebook, run, sheet, tree


@pytest.mark.parametrize("stored", sorted(ROOT.glob("tests/fixtures/course_*.zip")), ids=lambda path: path.stem)
def test_a_stored_course_opens_regrades_and_exports(stored, tmp_path):
    with zipfile.ZipFile(stored) as archive:
        archive.extractall(tmp_path)
    submitted = tree(tmp_path / "submitted")
    then = {lab: sheet(tmp_path / "reports" / lab / "marks.csv") for lab in [*LABS, "lab4"]}

    def exported():
        run("gridlab", "export", "lab2_mazes", "--to", "csv", "--output", "now.csv", cwd=tmp_path)
        return sheet(tmp_path / "now.csv")

    def page():
        run("gridlab", "feedback", "lab2_mazes", cwd=tmp_path)
        return (tmp_path / "feedback/s002/lab2_mazes/lab2_mazes.html").read_text(encoding="utf-8")

    assert exported() == then["lab2_mazes"]
    assert "Hint." in page()

    with open(tmp_path / "gridlab.toml", "a") as settings:  # So that even the release that made it regrades it.
        settings.write("[grading]\nmemory_mb = 600\n")
    for lab, rows in then.items():
        report = json.loads(run("gridlab", "grade", lab, "--json", cwd=tmp_path).stdout)
        right, wrong = report["students"]
        assert (report["graded_now"], report["missing"]) == (2, ["Student C (s003)"])
        assert set(right["tasks"]) < set(rows["s001"])
        assert right["score"] == float(rows["s001"]["score"])
        # Better checks may move partial credit, but a mistake stays one.
        assert 0 < wrong["score"] < right["score"]

    assert exported() == then["lab2_mazes"]
    assert "Try a wide matrix." in page()
    with gradebook(tmp_path) as book:
        assert book.find_comment("pretty_maze", "lab2_mazes", "lab2_mazes", "s001").comment == "Mark the exit too."
    assert tree(tmp_path / "submitted") == submitted
