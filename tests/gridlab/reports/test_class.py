"""Groups, drops and bonus tasks reach every page and sheet, and each LMS gets what it can take back."""

import shutil
import zipfile

import pytest

from builders import gradebook, hand_in, mark_by_hand, sheet, solved
from gridlab.cli.export import export
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from teaching import exported, page_text, run_feedback, run_grade, said_by

WORKSHEET = """Identifier,Full name,Status,Group,Grade,Maximum Grade,Grade can be changed,Last modified (grade)
Participant 11,Student A,Submitted for grading,Team Red,,10.00,Yes,-
Participant 12,Student B,Submitted for grading,Team Blue,,10.00,Yes,-
Participant 13,Student C,Submitted for grading,Team Red,,10.00,Yes,-
"""


def in_zip(course):
    with zipfile.ZipFile(course / "reports/lab4/feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_groups_drops_and_bonus_tasks_reach_the_pages_and_the_sheets(small_course, lab4):
    course, settings = small_course, small_course / "gridlab.toml"
    (course / "roster.csv").write_text("id\ns001\ns002\ns003\ns004\n")
    for student in ("s001", "s003"):
        hand_in(course, "lab4", student, solved(lab4))
    run_grade(course)
    run_feedback(course)
    mark_by_hand(course, "lab4", "s001", "testing", 1)
    settings.write_text('dropped = ["s003"]\n[labs.lab4]\ngroups = [["s001", "s002"]]\nbonus = ["largest"]\n')

    rows = {student: (row["status"], row["score"], row["max"]) for student, row in exported(course).items()}
    assert rows == {"s001": ("graded", "5", "3"), "s002": ("graded", "5", "3"), "s004": ("missing", "", "")}
    assert "s003" not in run_feedback(course) + (course / "reports/lab4/report.html").read_text(encoding="utf-8")
    assert set(in_zip(course)) == {"s001_lab4.html", "s002_lab4.html"}
    assert not (course / "feedback/s003/lab4").exists()
    page = page_text(course, "s002")
    assert "Feedback for s002, in a group with s001" in page and "5 out of 3" in page and "2 / 2 bonus" in page

    settings.write_text('[labs.lab4]\nbonus = ["largets"]\n')
    with pytest.raises(GridlabError, match="largets, which is no task. Choose from row_sums, largest, testing"):
        exported(course)


def test_a_moodle_group_gets_its_own_mark_and_one_page_under_its_own_number(small_course, lab4, tmp_path):
    course = small_course
    (course / "roster.csv").write_text(WORKSHEET)
    write_files(tmp_path / "in/Team Red_12_assignsubmission_file", solved(lab4))
    write_files(tmp_path / "in/Team Blue_11_assignsubmission_file", solved(lab4, largest=None))
    run_grade(course, tmp_path / "in")
    assert "Upload multiple feedback files in a zip" in run_feedback(course).splitlines()[-1]
    pages = in_zip(course)
    assert set(pages) == {f"Team {team}_assignsubmission_file_lab4.html" for team in ("Red_12", "Blue_11")}
    assert "<b>4</b> out of 5" in pages["Team Red_12_assignsubmission_file_lab4.html"]
    said = said_by(export, ["lab4"], course, "moodle", with_unfinished=True)
    assert 'Tick "Allow updating records' in said.splitlines()[-1]
    grades = [row["Grade"] for row in sheet(course / "reports/lab4/marks_moodle.csv", "Identifier").values()]
    assert grades == ["8", "4", "8"]


@pytest.mark.parametrize(
    ("sent", "returned", "advice"),
    [
        ("astudent_LATE_1001_50001_lab4.ipynb", "astudent_1001_50001_lab4.ipynb", "Re-Upload Submissions"),
        ("31-7 - A B - Jan 15, 2030 905 PM/lab4.ipynb", "31-7 - A B - Jan 15, 2030 905 PM/lab4.html", "Add Feedback"),
        ("Lab 4_s001_attempt_2030-01-15-21-05-09_lab4.ipynb", "s001_lab4.html", "takes no feedback files in bulk"),
    ],
    ids=["canvas", "brightspace", "blackboard"],
)
def test_the_last_line_says_where_the_pages_go(small_course, lab4, tmp_path, sent, returned, advice):
    write_files(tmp_path / "in", {sent: solved(lab4)["lab4.ipynb"]})
    run_grade(small_course, tmp_path / "in")
    assert advice in run_feedback(small_course).splitlines()[-1]
    assert list(in_zip(small_course)) == [returned]


def test_a_term_leaves_missing_work_blank(small_course, lab4):
    course = small_course
    shutil.copytree(course / "source/lab4", course / "source/lab5")
    hand_in(course, "lab4", "s001", solved(lab4))
    run_grade(course)
    assert "lab5: Nothing of it has been graded" in said_by(export, ["lab4", "lab5"], course, "csv")
    assert (course / "reports/marks.csv").read_text().split() == ["id,name,lab4,lab5,total,max", "s001,,4,,4,10"]
    with pytest.raises(GridlabError, match="one lab at a time"):
        export(["lab4", "lab5"], course, "moodle")


def test_a_total_goes_to_an_lms_once_nothing_waits(small_course, lab4):
    course = small_course
    for student in ("s001", "s002", "s003", "s004"):
        hand_in(course, "lab4", student, solved(lab4))
    run_grade(course)
    for student in ("s001", "s002", "s003"):
        mark_by_hand(course, "lab4", student, "testing", 1)
    hand_in(course, "lab4", "s002", solved(lab4, largest=None))
    with gradebook(course) as book:
        book.find_submission_notebook("lab4", "lab4", "s003").flagged = True
        book.db.commit()
    said = said_by(export, ["lab4"], course, "blackboard")
    assert list(sheet(course / "reports/lab4/marks_blackboard.csv", "Username")) == ["s001"]
    for line in ("s002: the lab or the work has changed", "s003: a doubt", "s004: an answer waits", ": 1 mark."):
        assert line in said
