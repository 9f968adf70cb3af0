"""Courses that releases graded still open whole, regrade and export. They hold the sheets made back then."""

import json
import multiprocessing
import os
import sqlite3
import sys
import zipfile
from contextlib import closing
from itertools import count

import pytest
from sqlalchemy import Engine, event

from builders import LABS, edited, editing_source, gradebook, graded, hand_in, run, sheet, tree
from desk_course import opened
from gridlab.course.folder import open_course
from gridlab.desk import history
from gridlab.desk.doubts import all_cases
from gridlab.upgrade import STEPS, upgrade
from stored import KEPT, unpack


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
    assert not any(b"gridlab.hidden" in content for content in tree(tmp_path / "source").values())


def test_a_notebook_from_before_the_upgrade_loses_nothing_even_without_its_labels(tmp_path):
    unpack("course_v1", tmp_path)

    def strip(notebook):
        for cell in notebook["cells"]:
            cell["metadata"] = {}

    hand_in(
        tmp_path,
        "lab3_review",
        "s003",
        edited({"lab3_review.ipynb": (tmp_path / "submitted/s001/lab3_review/lab3_review.ipynb").read_bytes()}, strip),
    )
    whole, _, stripped = graded(tmp_path, "lab3_review", "--jobs", 1).values()
    assert (whole["notes"], stripped["score"], stripped["flagged"]) == ([], whole["score"], False)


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
        doubts = {case.student: [type(d).__name__ for d in case.doubts] for case in all_cases(desk) if case.doubts}
        assert doubts == {"": ["FitsNoStudent"], "1002": ["LossByResubmitting"]}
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
        assert "bstudent_1002_50005_lab4.ipynb" in pages.namelist()


def test_settled_doubts_rubrics_history_and_attempts_outlast_the_upgrade_and_a_regrade(tmp_path):
    """s001 sent three attempts, and s002 and s017 worse work late. s003 changes its argument. s010 to s013 are two
    groups. Each kind of doubt was settled, but those of s016, s017 and Untitled are open. The task `extra` is removed.
    """
    unpack("course_v1_settled", tmp_path)
    submitted, then = tree(tmp_path / "submitted"), sheet(tmp_path / "reports/lab4/marks.csv")
    then["s005"]["reason"] = then["s005"]["reason"].replace(" Ask for the .ipynb file.", "")
    report = {mark["id"]: mark for mark in json.loads((tmp_path / "reports/lab4/grade.json").read_bytes())["students"]}

    def facts(students):
        tasks = {
            s: {key: (t["score"], t["needs_marking"]) for key, t in m["tasks"].items()} for s, m in students.items()
        }
        return {s: (m["status"], m["score"], m["penalty"], m["flagged"], tasks[s]) for s, m in students.items()}

    def is_as_it_was():
        run("gridlab", "export", "lab4", "--to", "csv", "--output", "now.csv", cwd=tmp_path)
        assert sheet(tmp_path / "now.csv") == then
        with opened(tmp_path) as desk:
            desk.refresh()
            cases = {case.student: case for case in all_cases(desk)}
            assert {student for student, case in cases.items() if case.doubts} == {"Untitled", "s016", "s017"}
            assert [len(cases[student].attempts) for student in ("s001", "s002", "s003", "s015")] == [3, 2, 1, 2]
            changes = history.changes(desk.entries)
            assert len(changes) == 24 and [change.who for change in changes].count("Marker B") == 4

    is_as_it_was()
    with open(tmp_path / "gridlab.toml", "a") as settings:
        settings.write("[grading]\nmemory_mb = 600\n")
    assert facts(graded(tmp_path, "lab4", "--jobs", 1, status=None)) == facts(report)
    is_as_it_was()
    assert tree(tmp_path / "submitted") == submitted

    labels = {"grade": True, "solution": True, "locked": False, "points": 1, "schema_version": 3, "grade_id": "extra"}
    with editing_source(tmp_path, "lab4") as notebook:
        extra = {"cell_type": "markdown", "id": "extra", "source": "An answer.", "metadata": {"nbgrader": labels}}
        notebook["cells"].insert(-2, extra)
    assert graded(tmp_path, "lab4", "--jobs", 1, status=None)["s001"]["tasks"]["extra"]["score"] == 0.5
    run("gridlab", "feedback", "lab4", "--jobs", 1, cwd=tmp_path, status=None)
    for student, texts in {
        "s001": ["Uses colour", "Clear walls.", "A good file.", "Half of it.", "A third try."],
        "s011": ["Easy to read", "Mark the exit too."],
        "s007": ["Entered in the formgrader.", "The later file."],
        "s015": ["The one I meant."],
    }.items():
        page = (tmp_path / "feedback" / student / "lab4/lab4.html").read_text(encoding="utf-8")
        assert [text for text in texts if text not in page] == []


def test_a_course_of_format_2_opens_whole(tmp_path):
    """lab4 is course_v1_settled's, upgraded. hw is a text lab with generated inputs, synced with Canvas: 1001 sent two
    attempts, 1002 and 1003 share a hint, 1004 has a group's mark, 1005 is late, and 1006's input is withdrawn.
    """
    unpack("course_v2", tmp_path)
    kept = {folder: tree(tmp_path / folder) for folder in ("attempts", "submitted", "source")}
    with open(tmp_path / "gridlab.toml", "a") as settings:
        settings.write("[grading]\nmemory_mb = 600\n")

    def facts(mark):
        return mark["status"], mark["score"], mark["penalty"], mark["flagged"]

    for lab in ("hw", "lab4"):
        then = json.loads((tmp_path / "reports" / lab / "grade.json").read_bytes())["students"]
        now = graded(tmp_path, lab, "--jobs", 1, status=None)
        assert {student: facts(mark) for student, mark in now.items()} == {mark["id"]: facts(mark) for mark in then}
        run("gridlab", "export", lab, "--to", "csv", "--output", "now.csv", cwd=tmp_path)
        assert sheet(tmp_path / "now.csv") == sheet(tmp_path / "reports" / lab / "marks.csv")
    with opened(tmp_path) as desk:
        desk.refresh()
        assert {case.student for case in all_cases(desk) if case.doubts} == {"Untitled", "s016", "s017"}
        assert len(history.changes(desk.entries)) == 24
    run("gridlab", "feedback", "hw", "--jobs", 1, cwd=tmp_path)
    assert "What if x is in the list already?" in (tmp_path / "feedback/1003/hw/hw.html").read_text(encoding="utf-8")
    assert {folder: tree(tmp_path / folder) for folder in kept} == kept


def upgrade_until(root, commits, files):
    """Die without cleaning up, just before a commit, or else before so many changes to files after the one before."""
    left = {"commits": commits, "files": files}

    def committing(connection):
        left["commits"] -= 1
        if left["commits"] < 0:
            os._exit(9)

    def auditing(name, arguments):
        if name in ("os.rename", "os.remove") and not left["commits"]:
            left["files"] -= 1
            if left["files"] < 0:
                os._exit(9)

    event.listen(Engine, "commit", committing)
    sys.addaudithook(auditing)
    upgrade(open_course(root))


def state_of(root):
    """The files, the copies and the size of each table, whose rows may hold a time or a random id."""
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        tables = [name for (name,) in database.execute("select name from sqlite_master where type = 'table'")]
        sizes = {name: database.execute(f"select count(*) from {name}").fetchone() for name in tables}
    files = tree(root).items()
    return sizes, {n: content for n, content in files if "gradebook.db" not in n and not n.startswith(f"{KEPT}-")}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("name", "files"), [("course_v1", 2), ("course_v1_marked", 1000), ("course_v1_settled", 2)])
def test_an_upgrade_that_is_killed_in_any_step_is_finished_by_the_next(name, files, tmp_path):
    upgrade(open_course(whole := unpack(name, tmp_path / "whole")))
    wanted = state_of(whole)
    for commits in count():
        root = unpack(name, tmp_path / str(commits))
        process = multiprocessing.get_context("fork").Process(target=upgrade_until, args=(root, commits, files))
        process.start()
        process.join()
        if process.exitcode != 9:
            break
        upgrade(open_course(root))
        assert state_of(root) == wanted, commits
    assert process.exitcode == 0 and commits > len(STEPS)
