"""Courses that earlier releases graded still open, regrade and export. They hold the sheets made back then.

Never make one again: add another when a stored format is new or changes.
"""

import json
import zipfile

from builders import LABS, ROOT, editing_source, gradebook, graded, run, sheet, tree
from desk_course import opened
from gridlab.desk import history
from gridlab.desk.doubts import all_cases


def unpack(name, folder):
    with zipfile.ZipFile(ROOT / "tests/fixtures" / f"{name}.zip") as archive:
        archive.extractall(folder)


def test_a_stored_course_opens_regrades_and_exports(tmp_path):
    unpack("course_v1", tmp_path)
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


def test_a_stored_course_keeps_all_that_its_markers_decided(tmp_path):
    """From two Canvas downloads: 1001 and 1005 are a group, 1002 sent worse work late, 1003 a PDF, 1004 a file with no
    name on it, and 1006 is dropped. The task `extra` was marked and then removed. The formgrader moved the due date.
    """
    unpack("course_v1_marked", tmp_path)
    submitted, then = tree(tmp_path / "submitted"), sheet(tmp_path / "reports/lab4/marks.csv")

    said = run("gridlab", "export", "lab4", "--to", "csv", "--output", "now.csv", cwd=tmp_path).stderr
    assert sheet(tmp_path / "now.csv") == then
    assert "formgrader, 2030-01-16 12:00 GMT, counts" in said and "not settled yet: 1002." in said

    with opened(tmp_path) as desk:
        desk.refresh()
        doubts = {case.student: [doubt.kind for doubt in case.doubts] for case in all_cases(desk) if case.doubts}
        assert doubts == {"": ["file"], "1002": ["flag"]}
        assert [change.who for change in history.changes(desk.entries)].count("Marker A") == 4

    labels = {"grade": True, "solution": True, "locked": False, "points": 1, "schema_version": 3, "grade_id": "extra"}
    with editing_source(tmp_path, "lab4") as notebook:
        extra = {"cell_type": "markdown", "id": "extra", "source": "An answer.", "metadata": {"nbgrader": labels}}
        notebook["cells"].append(extra)
    students = graded(tmp_path, "lab4", tmp_path / "downloads/first.zip")
    scores = {student: mark["score"] for student, mark in students.items()}
    assert scores == {"1001": 5, "1002": 2, "1003": 2.5, "1004": 4, "1005": 5}
    assert any("2 against 4" in note for note in students["1002"]["notes"])
    assert tree(tmp_path / "submitted") == submitted

    run("gridlab", "feedback", "lab4", cwd=tmp_path)
    page = (tmp_path / "feedback/1005/lab4/lab4.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("a likely mistake gives a wrong result", "Say why, too.", "Half of it."))
    with zipfile.ZipFile(tmp_path / "reports/lab4/feedback.zip") as pages:
        assert "bstudent_1002_50005_lab4.html" in pages.namelist()
