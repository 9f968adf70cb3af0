import csv

import pytest

from gridlab.errors import GridlabError
from gridlab.intake.senders import Sender
from gridlab.returning.sheets.write import Mark, write_sheet

# In each export, {} stands for Student A's mark.
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (4000),Lab 2 (4001),Current Score
    Points Possible,,,,,5.00,10.00,(read only)
"A, Student",1001,007,s001,One,4.50,{},90
"B, Student",1002,008,s002,One,-1,3.00,80
"Student, Test",1099,,,One,,,
"""
MOODLE = """Identifier,Full name,Grade,Maximum Grade,Last modified (submission),Last modified (grade)
Participant 2001,Student A,{},10.00,"Tuesday, 15 January 2030, 9:05 PM",-
Participant 2002,Student B,3.00,10.00,-,-
"""
GERMAN = """ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,Geändert (Bewertung)
Teilnehmer/in2001,Student A,,"{}","10,00",Ja,-
Teilnehmer/in2002,Student B,,,"10,00",Ja,-
"""
BLACKBOARD = """Last Name,First Name,Username,Lab 2 [Total Pts: 10 Score] |5001,Total [Total Pts: up to 10 Score] |5000
A,Student,s001,{},0
B,Student,s002,,0
"""
BRIGHTSPACE = """OrgDefinedId,Username,Lab 2 Points Grade <Numeric MaxPoints:10 Weight:5>,End-of-Line Indicator
#007,#s001,{},#
#008,#s002,3,#
"""
NAMED = """OrgDefinedId,Last Name,First Name,Lab 2 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator
#007,A,Student,,#
#008,B,Student,,#
#009,B,Student,,#
"""


def mark(student, score=17.5):
    return Mark(student, score, 22, 0, "failed" if score is None else "graded", {"det": score})


def rows(text):
    return list(csv.reader(text.splitlines()))


@pytest.fixture
def export(tmp_path):
    def export(to, marks, roster=None, senders=(), name="out.csv", **options):
        path = tmp_path / "roster.csv"
        path.write_text(roster or "", encoding="utf-8")
        senders = {sender.lms_id: sender for sender in senders}
        warnings = write_sheet(to, marks, "lab2_mazes", tmp_path / name, roster and path, senders, **options)
        return rows((tmp_path / name).read_text(encoding="utf-8-sig")), "\n".join(warnings)

    return export


@pytest.mark.parametrize(
    ("to", "roster", "student", "source", "cell"),
    [
        ("canvas", CANVAS, "1001", "canvas", "7.95"),
        ("canvas", CANVAS, "s001", "plain", "7.95"),
        ("canvas", CANVAS, "7", "plain", "7.95"),
        ("canvas", CANVAS.replace(" ", "\xa0"), "1001", "canvas", "7.95"),
        ("moodle", MOODLE, "2001", "moodle", "7.95"),
        ("moodle", GERMAN, "2001", "moodle", "7,95"),
        ("blackboard", BLACKBOARD, "s001", "blackboard", "7.95"),
        ("brightspace", BRIGHTSPACE, "s001", "plain", "7.95"),
    ],
    ids=lambda value: value[:11],
)
def test_an_export_comes_back_with_only_the_scaled_mark_changed(export, to, roster, student, source, cell):
    sheet, warnings = export(to, [mark(student)], roster.format(""), [Sender("", source, student)])
    assert sheet == rows(roster.format(cell))
    assert warnings.startswith("No submission from") and "\n" not in warnings


@pytest.mark.parametrize(
    ("score", "old", "new", "warning"),
    [(None, "6", "6", "could not be graded"), (11, "EX", "EX", "excused"), (0, "6", "0", "changes 1 of the marks")],
)
def test_a_mark_already_in_the_lms_is_never_lost_silently(export, score, old, new, warning):
    sheet, warnings = export("canvas", [mark("s001", score)], CANVAS.format(old))
    assert sheet == rows(CANVAS.format(new))
    assert warning in warnings


def test_brightspace_is_matched_by_name_and_namesakes_are_left_to_the_instructor(export):
    senders = [Sender("Student A", "brightspace", "009"), Sender("Student B", "brightspace", "007")]
    sheet, warnings = export("brightspace", [mark("009", 22), mark("007")], NAMED, senders)
    assert sheet[1:] == [["#007", "10", "#"], ["#008", "", "#"], ["#009", "", "#"]]
    assert "Student B (008) or Student B (009). Enter the mark by hand: 7.95 of 10." in warnings


def test_two_submissions_for_one_person_are_both_left_out(export):
    sheet, warnings = export("canvas", [mark("s001"), mark("007", 3)], CANVAS.format(""))
    assert sheet == rows(CANVAS.format(""))
    assert warnings.count("by hand") == 2


@pytest.mark.parametrize(
    ("titles", "column", "filled"),
    [
        (["Lab 2", "Lab 2: Mazes"], None, 1),
        (["Lab 12", "LAB02", "Lab 2 quiz"], None, 1),
        (["Mazes", "Lab 1"], None, 0),
        (["Lab 1", "Python lab 2 (week 3)"], None, 1),
        (["Coursework"], None, 0),
        (["Lab 2", "Resit"], "resit", 1),
        (["Lab 2", "Lab 2"], "Lab 2 (1)", 1),
        (["Lab 2", "Lab 2"], None, "more than one"),
        (["Lab 1"], None, "no column"),
        (["Lab 3 mazes", "Lab 20"], None, "no column"),
        (["Lab 2"], "Lab 9", "no column"),
    ],
)
def test_the_labs_column_is_found_by_its_title_or_asked_for(export, titles, column, filled):
    headings = ",".join(f"{title} ({number})" for number, title in enumerate(titles))
    roster = f"Student,ID,Section,{headings}\nStudent A,1001,One\n"
    if isinstance(filled, str):
        with pytest.raises(GridlabError, match=f"{filled}.*--column"):
            export("canvas", [mark("1001")], roster, column=column)
    else:
        sheet, _ = export("canvas", [mark("1001")], roster, column=column)
        assert sheet[1].index("17.5") == 3 + filled


@pytest.mark.parametrize(
    ("to", "sender", "roster", "last_row"),
    [
        ("canvas", Sender("astudent", "canvas", "1001"), None, "astudent,1001,,,,50"),
        ("canvas", Sender(lms_id="007"), "id,name\n007,Student A", "Student A,,007,,,50"),
        ("moodle", Sender("Student A", "moodle", "2001"), None, "Participant 2001,Student A,50,-"),
        ("blackboard", Sender("Student A", "blackboard", "s001"), None, "s001,50"),
        ("brightspace", Sender(lms_id="s001"), None, "s001,50,#"),
        ("brightspace", Sender("Student A", "brightspace", "3001"), "username,name\ns001,Student A", "s001,50,#"),
        ("brightspace", Sender(lms_id="s001"), "Username,End-of-Line Indicator\n#s001,#", "#s001,50,#"),
    ],
)
def test_a_sheet_is_made_without_an_exported_column_where_the_ids_allow(export, to, sender, roster, last_row):
    sheet, warnings = export(to, [mark(sender.lms_id, 11)], roster, [sender], out_of=100)
    assert sheet[-1] == last_row.split(",")
    assert "out of 100" in warnings


@pytest.mark.parametrize(
    ("to", "source", "roster", "message"),
    [
        ("moodle", "plain", None, "offline grading worksheet"),
        ("moodle", "moodle", MOODLE, "this very assignment"),
        ("brightspace", "brightspace", None, "export from Grades"),
        ("brightspace", "brightspace", BRIGHTSPACE, "last name, first name"),
    ],
    ids=lambda value: str(value)[:11],
)
def test_without_usable_ids_the_error_says_what_to_download(export, to, source, roster, message):
    with pytest.raises(GridlabError, match=message):
        export(to, [mark("3001")], roster, [Sender("Student A", source, "3001")])


def test_the_plain_sheet_lists_everyone_and_marks_only_graded_work(export):
    roster = "id,name\ns001,Student Á\ns002,Student B\ns003,Student C\n"
    sheet, _ = export("csv", [mark("s001", 2.675), mark("s002", None)], roster)
    assert sheet == rows(
        "id,name,status,score,max,penalty,det\n"
        "s001,Student Á,graded,2.68,22,0,2.68\ns002,Student B,failed,,22,0,\ns003,Student C,missing,,,,"
    )


@pytest.mark.parametrize("to", ["csv", "canvas", "moodle"])
@pytest.mark.parametrize("name", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1"])
def test_no_cell_runs_as_a_formula(export, to, name):
    sheet, _ = export(to, [mark("1001")], senders=[Sender(name, to, "1001")])
    assert f"'{name}" in sheet[-1]


def test_a_maximum_that_is_no_number_stops_the_export(export):
    with pytest.raises(GridlabError, match="maximum of .* is 'n/a'"):
        export("moodle", [mark("2001")], MOODLE.replace("10.00", "n/a"))


def test_the_roster_is_never_overwritten(export, tmp_path):
    with pytest.raises(GridlabError, match="the roster itself"):
        export("canvas", [mark("s001")], CANVAS, name="roster.csv")
    assert (tmp_path / "roster.csv").read_text() == CANVAS


def test_canvass_late_mark_is_reported(export):
    _, warnings = export("csv", [mark("1001")], senders=[Sender("astudent", "canvas", "1001", marked_late=True)])
    assert "late but gives no time, so no penalty is taken: astudent (1001)" in warnings
