"""Due dates from two places, nbgrader's late plugin, extensions, and late attempts that lose points."""

import sys
from datetime import datetime

import pytest

from builders import gradebook, solved
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from teaching import DUE, hand_in_at, run_grade, scores

PLUGIN = """from nbgrader.plugins import BasePlugin

class SubMarks(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return {}
"""


def save_in_formgrader(course, due):
    with gradebook(course) as book:
        book.update_or_create_assignment("lab4", duedate=due)


def test_of_the_two_places_for_a_due_date_the_one_changed_last_counts(small_course, lab4):
    course, settings = small_course, small_course / "gridlab.toml"
    hand_in_at(course, "s001", solved(lab4), "2030-01-17 11:00:00")
    save_in_formgrader(course, "2030-01-20 12:00")
    settings.write_text(DUE)
    assert "2030-01-15 12:00 UTC, has replaced 2030-01-20 12:00 UTC from the formgrader" in run_grade(course)
    assert scores(course) == {"s001": "3.2"}

    save_in_formgrader(course, "2030-01-16 12:00")
    assert "saved in the formgrader, 2030-01-16 12:00 UTC, counts in place of" in run_grade(course)
    assert scores(course) == {"s001": "3.6"}
    with gradebook(course) as book:
        assert book.find_assignment("lab4").duedate == datetime(2030, 1, 16, 12)

    settings.write_text(DUE.replace("01-15", "01-14"))
    assert scores(course) == {"s001": "2.8"}
    settings.write_text("penalty_per_day = 10\n")
    assert scores(course) == {"s001": "4"}
    save_in_formgrader(course, "2030-01-16 12:00")
    assert scores(course) == {"s001": "3.6"}


def test_a_late_plugin_in_the_course_folder_is_used_and_its_faults_are_told(small_course, lab4, monkeypatch):
    course = small_course
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.AssignLatePenalties.plugin_class = 'late.SubMarks'\n")
    save_in_formgrader(course, "2030-01-15 12:00")
    hand_in_at(course, "s001", solved(lab4), "2030-01-15 15:00:00")
    with pytest.raises(GridlabError, match="cannot be loaded: No module named 'late'"):
        run_grade(course)
    (course / "late.py").write_text(PLUGIN.format("1 / 0"))
    with pytest.raises(GridlabError, match="raised ZeroDivisionError.* for s001"):
        scores(course)
    del sys.modules["late"]
    (course / "late.py").write_text(PLUGIN.format("total_seconds_late / 3600"))
    assert scores(course) == {"s001": "1"}
    del sys.modules["late"]
    assert str(course) not in sys.path


def test_a_late_attempt_that_scores_below_the_one_it_replaces_is_flagged(small_course, lab4, tmp_path):
    course, (right, half) = small_course, (solved(lab4, **answers) for answers in ({}, {"largest": None}))
    (course / "gridlab.toml").write_text(DUE)
    attempts = {("s001", 14): right, ("s001", 16): half, ("s002", 14): half, ("s002", 16): right}
    names = {
        f"Lab 4_{who}_attempt_2030-01-{day}-11-00-00_lab4.ipynb": f["lab4.ipynb"] for (who, day), f in attempts.items()
    }
    write_files(tmp_path / "download", names)
    hand_in_at(course, "s003", right, "2030-01-14 11:00:00")
    run_grade(course, tmp_path / "download")
    hand_in_at(course, "s003", half, "2030-01-17 11:00:00")  # As `nbgrader collect --update` leaves it.

    flagged = run_grade(course).partition("Flagged for you:")[2].partition("Late:")[0]
    assert "s001: This late resubmission scores below the attempt that it replaces: 1.8 against 4" in flagged
    assert "s003: This late resubmission scores below the attempt that it replaces: 1.6 against 4" in flagged
    assert "s002" not in flagged


def test_a_canvas_student_with_an_extension_is_not_listed_as_late(small_course, lab4, tmp_path):
    work = solved(lab4)["lab4.ipynb"]
    write_files(
        tmp_path / "in", {"astudent_LATE_1001_50001_lab4.ipynb": work, "bstudent_LATE_1002_50002_lab4.ipynb": work}
    )
    (small_course / "gridlab.toml").write_text(DUE + '[labs.lab4.extensions]\n1001 = "2030-01-22"\n')
    late = run_grade(small_course, tmp_path / "in").partition("Late:")[2].partition("Notes:")[0]
    assert "1002" in late and "1001" not in late
