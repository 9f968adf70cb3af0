"""Nothing is lost: kills, second runs, regrades, and the same marks however they are worked out."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from builders import cell_of, editing_source, gradebook, hand_in, mark_by_hand, run, sheet, solved
from gridlab.course.folder import exclusively, open_course
from gridlab.lab.answers import sample_class
from gridlab.store.cells import REMOVED
from teaching import run_feedback, run_grade

NO_NEGATIVES = "def row_sums(table):\n    return [sum(map(abs, row)) for row in table]"
# Kills the grader just before its nth step of one kind. A step of its own choosing needs no clock.
KILLER = """
import os, signal, sys
from gridlab.cli.main import main

event, word, left = sys.argv[1], sys.argv[2], int(sys.argv[3])

def step():
    global left
    left -= 1
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)

if event == "commit":
    import sqlalchemy
    sqlalchemy.event.listen(sqlalchemy.Engine, "commit", lambda _: step())
else:
    sys.addaudithook(lambda name, arguments: name == event and word in str(arguments[0]) and step())
main(["grade", "lab4", "--jobs", "1"])
"""


def report(course, *arguments):
    return json.loads(run("gridlab", "grade", "lab4", "--json", *arguments, cwd=course).stdout)


def fill(course, lab, size):
    for student, files in sample_class(lab, size):
        hand_in(course, lab.name, student, files)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_run_leaves_the_gradebook_whole_and_the_next_does_only_what_is_left(small_course, lab4, tmp_path):
    fill(small_course, lab4, 10)
    calm = shutil.copytree(small_course, tmp_path / "calm")
    (small_course / "gradebook.db").unlink()
    moments = [
        ("commit", "", 2),  # While the gradebook is made.
        ("commit", "", 4),
        ("commit", "", 2),  # With marks written but not committed.
        ("open", ".gridlab-result", 4),  # With marks committed, and a student's folder half written.
        ("os.rename", ".lab4.new", 4),
    ]
    for moment in moments:
        run("python", "-c", KILLER, *moment, cwd=small_course, status=-9)
        if (small_course / "gradebook.db").exists():
            with closing(sqlite3.connect(small_course / "gradebook.db")) as db:
                assert db.execute("pragma integrity_check").fetchall() == [("ok",)]
                assert not db.execute("pragma foreign_key_check").fetchall()
                counts = [db.execute(f"select count(*) from {t}").fetchone()[0] for t in ("grade", "student")]
                assert counts[0] == 3 * counts[1]
    done = len(list(small_course.glob("autograded/*/lab4/.gridlab-result")))
    resumed = report(small_course, "--jobs", 1)
    assert 0 < resumed["graded_now"] == 10 - done < 10
    assert resumed["students"] == report(calm, "--jobs", 2)["students"]
    assert not list(small_course.glob("autograded/*/.*"))


def test_a_second_run_at_the_same_time_is_refused(small_course, lab4):
    hand_in(small_course, "lab4", "s001", solved(lab4))
    with exclusively(open_course(small_course)):
        refused = run("gridlab", "grade", "lab4", "--json", cwd=small_course, status=2)
    assert "Another gridlab run" in refused.stderr
    assert not refused.stdout
    assert not (small_course / "autograded").exists()


def test_mending_a_lab_regrades_it_says_whose_marks_moved_and_keeps_a_persons_marks(small_course, lab4):
    course = small_course

    def grade():
        return run_grade(course)

    for student, answers in {"s001": {}, "s002": {"row_sums": NO_NEGATIVES}, "s003": {"largest": None}}.items():
        hand_in(course, "lab4", student, solved(lab4, **answers))
    assert "Waiting to be marked by a person: 3 answers" in grade()
    mark_by_hand(course, "lab4", "s002", "row_sums_checks", 1.5, "Nearly.")
    mark_by_hand(course, "lab4", "s001", "testing", 1)
    mark_by_hand(course, "lab4", "s003", "largest_checks", 0.5, "You began it.")

    hand_in(course, "lab4", "s003", solved(lab4, largest=None, testing="A file with one number."))
    assert "3 submissions, 1 new or changed" in grade()

    with editing_source(course, "lab4") as notebook:
        check = cell_of(notebook, "row_sums_checks")
        check["source"] = check["source"].replace("tables(-9, 9)", "tables(1, 99)")
        check["metadata"]["nbgrader"]["points"] = 3
        marks = {**check["metadata"]["nbgrader"], "grade_id": "one_row", "points": 0.5}
        added = {**check, "id": "one_row", "metadata": {"nbgrader": marks}, "source": "assert row_sums([[-1]]) == [-1]"}
        notebook["cells"].insert(notebook["cells"].index(check) + 1, added)
    said = grade()
    assert "3 submissions, 3 new or changed" in said
    assert "s001: 5 → 6.5 (+1.5)" in said
    assert "s002: " not in said
    assert "s002, row_sums: the manual mark 1.5 stands over an automatic one that went from 1.1 to 3" in said

    with editing_source(course, "lab4") as notebook:
        notebook["cells"].remove(cell_of(notebook, "largest_checks"))
    run("gridlab", "release", cwd=course)
    said = grade()
    assert "s001: 6.5 → 4.5 (-2)" in said
    assert "Gone from the lab: largest_checks" in said
    with gradebook(course) as book:
        assert REMOVED.by_name(book.db, "lab4")["s003"]["lab4/largest_checks"].manual_score == 0.5

    run_feedback(course)
    assert "Nearly." in (course / "feedback/s002/lab4/lab4.html").read_text(encoding="utf-8")
    run("nbgrader", "export", cwd=course)
    rows = sheet(course / "grades.csv", "student_id")
    assert {who: (row["score"], row["max_score"]) for who, row in rows.items()} == {
        "s001": ("4.5", "4.5"),
        "s002": ("1.5", "4.5"),
        "s003": ("3.5", "4.5"),
    }
