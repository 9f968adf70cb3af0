"""Stock nbgrader's commands, with our nbgrader_config.py."""

import shutil
import zipfile

import pytest
from nbgrader.apps.api import NbGraderAPI

from builders import LABS, ROOT, cell_of, editing_source, graded, hand_in, lab_of, run, sheet, solved, tree
from downloads import stored_result
from gridlab.authoring.release import released_files
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.lab.source import load_source

LAB = "lab2_mazes"
NOTEBOOK = f"{LAB}.ipynb"
SQUARES_ONLY = "def transpose(m):\n    return [[m[j][i] for j in range(len(m))] for i in range(len(m))]"
SECRETS = ["HIDDEN TESTS", "agrees_with", "gridlab.reference", "gridlab.hidden", "awkward_entries", "BEGIN SOLUTION"]


def clone(folder):
    """What a fresh clone has: release/ without labkit, and no gradebook."""
    for part in ("source", "release"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("labkit", "*.zip", "__pycache__"))
    for name in ("nbgrader_config.py", "gridlab.toml"):
        shutil.copy(ROOT / name, folder)
    return folder


def test_the_stock_round_trip_works_from_a_fresh_clone_and_shows_no_secret(tmp_path):
    course, home, lab = clone(tmp_path / "my course"), tmp_path / "home", lab_of(LAB)
    home.mkdir()
    (home / "nbgrader_config.py").write_text(
        f"c.CourseDirectory.course_id = 'gridlab'\nc.Exchange.root = {str(course / 'exchange')!r}\n"
    )
    run("nbgrader", "generate_assignment", LAB, cwd=course)
    run("nbgrader", "release_assignment", LAB, cwd=course)
    run("nbgrader", "fetch_assignment", LAB, cwd=home)
    assert (home / LAB / "labkit/__init__.py").is_file()
    (home / LAB / NOTEBOOK).write_bytes(solved(lab, transpose=SQUARES_ONLY)[NOTEBOOK])
    validation = run("nbgrader", "validate", NOTEBOOK, cwd=home / LAB).stdout
    assert "VALIDATION FAILED ON 1 CELL" in validation
    run("nbgrader", "submit", LAB, cwd=home)
    run("nbgrader", "collect", LAB, cwd=course)
    [student] = [folder.name for folder in (course / "submitted").iterdir()]

    # nbgrader's own executor can grade neither of these.
    right = solved(lab)[NOTEBOOK]
    hand_in(course, LAB, "s002", {"Copy of my lab.ipynb": right})
    hand_in(course, LAB, "s003", {NOTEBOOK: right.decode().encode("utf-16")})
    log = run("nbgrader", "autograde", LAB, cwd=course).stderr
    assert "Read Copy of my lab.ipynb as" in log
    run("nbgrader", "export", cwd=course)
    scores = {who: float(row["score"]) for who, row in sheet(course / "grades.csv", "student_id").items()}
    assert 18 < scores[student] < scores["s002"] == scores["s003"] == 20
    assert {who: mark["score"] for who, mark in graded(course, LAB).items()} == scores

    for command in (["nbgrader", "generate_feedback"], ["gridlab", "feedback"]):
        run(*command, LAB, cwd=course)
        assert "transpose(" in (course / "feedback" / student / LAB / f"{LAB}.html").read_text(encoding="utf-8")
        for name, content in (tree(course / "feedback") | tree(course / "exchange")).items():
            assert not [word for word in SECRETS if word.encode() in content and "labkit/" not in name], name
    run("nbgrader", "fetch_feedback", LAB, cwd=home)
    assert list(home.glob(f"{LAB}/feedback/*/{LAB}.html"))


def test_stock_generate_assignment_gives_our_release_even_after_the_source_was_run(tmp_path):
    course = clone(tmp_path)
    write_files(course / "source/lab1_grids", {"bingo.py": b"the model answer", "week.py": b"a demonstration"})
    run("nbgrader", "generate_assignment", "lab*", cwd=course)
    for name in LABS:
        ours = released_files(load_source(open_course(course), name))
        assert tree(course / "release" / name) == ours
        assert not {"bingo.py", "week.py"} & set(ours)
        with zipfile.ZipFile(course / "release" / f"{name}.zip") as handout:
            assert set(handout.namelist()) == {f"{name}/{file}" for file in ours}


def test_stock_commands_follow_a_lab_that_changes_after_hand_in(small_course, lab4):
    course = small_course
    (course / "gradebook.db").unlink()
    hand_in(course, "lab4", "s001", solved(lab4))
    hand_in(course, "lab4", "s002", {"lab4.ipynb": b"%PDF-1.7"})
    assert "it is a PDF" in run("nbgrader", "autograde", "lab4", cwd=course, status=1).stderr
    assert stored_result(course, "lab4", "s001")["tasks"]["largest"]["score"] == 2

    with editing_source(course, "lab4") as notebook:
        notebook["cells"].remove(cell_of(notebook, "largest_checks"))
    run("nbgrader", "generate_assignment", "lab4", cwd=course)
    release = tree(course / "release")
    assert b"largest_checks" not in release["lab4/lab4.ipynb"]
    assert not [name for name in release if "hidden" in name]

    with editing_source(course, "lab4") as notebook:
        cell = cell_of(notebook, "row_sums")
        cell["source"] = cell["source"].replace("### END SOLUTION", "")
    log = run("nbgrader", "generate_assignment", "lab4", cwd=course, status=1).stderr
    assert "not a valid source notebook" in log
    assert "Traceback" not in log
    assert tree(course / "release") == release


@pytest.mark.parametrize(
    ("cell", "old", "new", "said"),
    [
        ("row_sums", "sum(row)", "abs(sum(row))", "The model answer to row_sums earns"),
        ("row_sums_checks", "HIDDEN TESTS", "hidden tests", "cell row_sums_checks of lab4.ipynb has the marker"),
        ("row_sums_checks", "check.report()", "", "it is not reported"),
    ],
)
def test_the_generate_button_refuses_what_release_does_and_keeps_the_last_release(small_course, cell, old, new, said):
    course = open_course(small_course)
    api = NbGraderAPI(course.layout, config=course.config)
    (small_course / "source/lab4/solutions.py").write_text("print('not for students')")
    before = tree(small_course / "release")
    assert api.generate_assignment("lab4")["success"]
    assert tree(small_course / "release") == before

    with editing_source(small_course, "lab4") as notebook:
        cell_of(notebook, cell)["source"] = cell_of(notebook, cell)["source"].replace(old, new)
    outcome = api.generate_assignment("lab4")
    assert not outcome["success"] and said in outcome["log"]
    assert tree(small_course / "release") == before
