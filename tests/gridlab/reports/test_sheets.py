import csv

import pytest

from gridlab.errors import GridlabError
from gridlab.lms.base import Sender
from gridlab.reports.sheets.figures import Figures, LabFigures
from gridlab.reports.sheets.write import write_sheet
from gridlab.store.marks import Late
from gridlab.store.totals import Unfinished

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


def mark(student, score=17.5, **more):
    return Figures(student, score, 0, {"det": score}, **more)


def lab(marks, senders=(), name="lab2_mazes", title="Lab 2: Matrices and mazes", **options):
    return LabFigures(name, title, 22, marks, {sender.lms_id: sender for sender in senders}, **options)


def rows(text):
    return list(csv.reader(text.splitlines(keepends=True)))


@pytest.fixture
def export(tmp_path):
    def export(to, marks, roster=None, senders=(), name="out.csv", scale=(), unfinished=False, **options):
        """`marks` are those of one lab, or several labs."""
        path = tmp_path / "roster.csv"
        path.write_text(roster or "", encoding="utf-8")
        labs = marks if isinstance(marks[0], LabFigures) else [lab(marks, senders, **options)]
        done = write_sheet(to, labs, tmp_path / name, roster and path, scale, unfinished)
        warnings = done.warnings + done.held_back
        return rows((tmp_path / name).read_text(encoding="utf-8-sig")), "\n".join(warnings)

    return export


TO_CANVAS = 'Student,ID,SIS User ID,SIS Login ID,Section,Lab 2 (4001)\n"A, Student",1001,007,s001,One,7.95'
TO_MOODLE = "Identifier,Full name,Last modified (grade),Grade\nParticipant 2001,Student A,-,7.95"
TO_GERMAN = 'ID,Vollständiger Name,Geändert (Bewertung),Bewertung\nTeilnehmer/in2001,Student A,-,"7,95"'
TO_BLACKBOARD = "Last Name,First Name,Username,Lab 2 [Total Pts: 10 Score] |5001\nA,Student,s001,7.95"
TO_BRIGHTSPACE = BRIGHTSPACE.format(7.95).partition("#008")[0]
RESAVED = """Lab 2 (4001) ,SECTION,SIS Login ID,SIS User ID,id,Student
10,,,,,Points Possible
,One, s001,007,1001.0,"A, Student"
,One,s002,008,1002.0,"B, Student"
"""
COMMENTED = MOODLE.replace("(grade)", "(grade),Feedback comments").replace("-\n", "-,An old comment\n")


@pytest.mark.parametrize(
    ("to", "roster", "student", "source", "sent"),
    [
        ("canvas", CANVAS, "1001", "canvas", TO_CANVAS),
        ("canvas", CANVAS, "s001", "plain", TO_CANVAS),
        ("canvas", CANVAS, "7", "plain", TO_CANVAS),
        (
            "canvas",
            CANVAS.replace(" ", "\xa0"),
            "1001",
            "canvas",
            TO_CANVAS.replace("2 (", "2\xa0(").replace("Lab ", "Lab\xa0").replace(", S", ",\xa0S"),
        ),
        ("canvas", RESAVED, "s001", "plain", TO_CANVAS),
        ("moodle", MOODLE, "2001", "moodle", TO_MOODLE),
        ("moodle", COMMENTED, "2001", "moodle", TO_MOODLE),
        ("moodle", GERMAN, "2001", "moodle", TO_GERMAN),
        ("blackboard", BLACKBOARD, "s001", "blackboard", TO_BLACKBOARD),
        ("brightspace", BRIGHTSPACE, "s001", "plain", TO_BRIGHTSPACE),
    ],
    ids=lambda value: value[:11],
)
def test_only_who_has_a_mark_and_the_scaled_mark_go_back(export, to, roster, student, source, sent):
    sheet, warnings = export(to, [mark(student, reason="By hand.")], roster.format(""), [Sender("", source, student)])
    assert sheet == rows(sent)
    assert warnings.startswith("No submission from") and "\n" not in warnings


@pytest.mark.parametrize(
    ("score", "old", "new", "warning"),
    [(None, "6", [], "could not be graded"), (11, "EX", [], "excused"), (0, "6", ["0"], "changes 1 of the marks")],
)
def test_a_mark_already_in_the_lms_is_never_lost_silently(export, score, old, new, warning):
    sheet, warnings = export("canvas", [mark("s001", score)], CANVAS.format(old))
    assert [row[-1] for row in sheet[1:]] == new
    assert warning in warnings


@pytest.mark.parametrize("why", [Unfinished.MARKER, Unfinished.DOUBT, Unfinished.REGRADE])
@pytest.mark.parametrize("roster", [CANVAS.format(""), None], ids=["export", "alone"])
def test_an_unfinished_mark_is_listed_and_reaches_an_lms_only_if_asked_for(export, why, roster):
    marks = [mark("s001", unfinished=why), mark("s002")]
    sheet, said = export("canvas", marks, roster)
    assert [row[3] for row in sheet[1:] if row[3]] == ["s002"] and f"s001: {why.value}" in said
    sheet, said = export("canvas", marks, roster, unfinished=True)
    assert [row[3] for row in sheet[1:] if row[3]] == ["s001", "s002"] and why.value not in said
    assert export("csv", marks)[0][1][3] == "17.5"


def test_a_mark_in_one_lab_never_brings_a_blank_in_another(export, tmp_path):
    first = lab([mark("s001", 11), mark("s002", 22)], name="lab1", title="Lab 1")
    sheet, _ = export("canvas", [first, lab([mark("s001"), mark("s002", unfinished=Unfinished.DOUBT)])], CANVAS)
    assert [row[3:] for row in sheet[1:]] == [["s001", "One", "2.5", "7.95"]]
    rest = rows((tmp_path / "out_rest_of_lab1.csv").read_text(encoding="utf-8-sig"))
    assert [row[3:] for row in rest] == [["SIS Login ID", "Section", "Lab 1 (4000)"], ["s002", "One", "5"]]


def test_brightspace_is_matched_by_name_and_namesakes_are_left_to_the_instructor(export):
    senders = [Sender("Student A", "brightspace", "009"), Sender("Student B", "brightspace", "007")]
    sheet, warnings = export("brightspace", [mark("009", 22), mark("007")], NAMED, senders)
    assert sheet[1:] == [["#007", "10", "#"]]
    assert "Student B (008) or Student B (009). Enter the mark by hand: 7.95 of 10 in lab2_mazes." in warnings


def test_two_submissions_for_one_person_are_both_left_out(export):
    sheet, warnings = export("canvas", [mark("s001"), mark("007", 3)], CANVAS.format(""))
    assert sheet[1:] == []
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
        assert (sheet[0][3:], sheet[1][3:]) == ([f"{titles[filled]} ({filled})"], ["17.5"])


@pytest.mark.parametrize(
    ("to", "sender", "roster", "last_row"),
    [
        ("canvas", Sender("astudent", "canvas", "1001"), None, "astudent,1001,,,,50"),
        ("canvas", Sender(lms_id="007"), "id,name\n007,Student A", "Student A,,007,,,50"),
        ("moodle", Sender("Student A", "moodle", "2001"), None, "Participant 2001,Student A,-,50"),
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
    assert f"'{name}" in sheet[-1] or f"'{name.strip()}" in sheet[-1]


def test_a_maximum_that_is_no_number_stops_the_export(export):
    with pytest.raises(GridlabError, match="maximum of .* is 'n/a'"):
        export("moodle", [mark("2001")], MOODLE.replace("10.00", "n/a"))


def test_the_roster_is_never_overwritten(export, tmp_path):
    with pytest.raises(GridlabError, match="the roster itself"):
        export("canvas", [mark("s001")], CANVAS, name="roster.csv")
    assert (tmp_path / "roster.csv").read_text() == CANVAS


def test_canvass_late_mark_is_reported(export):
    _, warnings = export(
        "csv", [mark("1001", lateness=Late(None, "Canvas"))], senders=[Sender("astudent", "canvas", "1001")]
    )
    assert "late but gives no time, so no penalty is taken: astudent (1001)" in warnings


@pytest.mark.parametrize(
    ("titles", "filled"),
    [
        (["Lab 3: Python review", "Review"], 0),
        (["Review", "LAB 03 - python review (week 9)"], 1),
        (["Review", "Python review: lab 3"], 1),
        (["Lab 3 quiz", "Lab 3 Review"], 1),
        (["Lab 3", "Exam review"], 0),
        (["Lab 4: review", "Python review"], 1),
        (["Review", "Python lab 3"], None),
        (["Review", "Lab 3 quiz"], None),
        (["Lab 3", "Lab 3 review quiz"], None),
        (["Peer review", "Exam review"], None),
    ],
)
def test_a_column_that_shares_only_a_word_with_the_lab_never_wins_by_chance(export, titles, filled):
    headings = ",".join(f"{title} ({number})" for number, title in enumerate(titles))
    roster = f"Student,ID,Section,{headings}\nStudent A,1001,One\n"
    labs = [lab([mark("1001")], name="lab3_review", title="Lab 3: Python review")]
    if filled is None:
        with pytest.raises(GridlabError, match="more than one.*--column"):
            export("canvas", labs, roster)
    else:
        assert export("canvas", labs, roster)[0][0][3:] == [f"{titles[filled]} ({filled})"]


@pytest.mark.parametrize(
    ("to", "roster", "cell"),
    [
        ("blackboard", 'Username,"Lab 2 [Total Pts: 1,000 Score] |1"\ns001,', "795.45"),
        ("blackboard", "Username;Lab 2 [Total Pts: 1,000.5 Score] |1\ns001;", "795.85"),
        ("blackboard", "Username;Lab 2 [Total des points : 1\xa0000 Note] |1\ns001;", "795.45"),
        ("blackboard", "Username;Lab 2 [Gesamtpunktzahl: 1.000,00 Punkte] |1\ns001;", "795,45"),
        ("blackboard", "Username;Lab 2 [Gesamtpunktzahl: 12,5 Punkte] |1\ns001;", "9,94"),
        ("blackboard", "Username;Lab 2 [Gesamtpunktzahl: 1.000 Punkte] |1\ns001;", None),
        ("canvas", 'Student,ID,Section,Lab 2 (1)\nPoints Possible,,,"1,000.00"\nA,s001,,', "795.45"),
        ("canvas", 'Student,ID,Section,Lab 2 (1)\nPoints Possible,,,"1,000"\nA,s001,,', "795.45"),
        ("canvas", "Student;ID;Section;Lab 2 (1)\nPoints Possible;;;1,000\nA;s001;;", None),
        ("canvas", "Student;ID;SIS User ID;Section;Lab 2 (1)\nMögliche Punkte;;;;10,00\nA;s001;;;", "7,95"),
        ("canvas", "Student,ID,Section,Lab 2 (1)\nPoints Possible,,,1.0E+03\nA,s001,,", "795.45"),
        ("moodle", 'Identifier,Full name,Maximum Grade,Grade\nParticipant 1,s001,"10,000",', "7,95"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_maximum_with_thousands_is_read_rightly_or_refused(export, to, roster, cell):
    if cell:
        assert ",".join(export(to, [mark("s001")], roster)[0][-1]).replace(";", ",").endswith(f",{cell}")
    else:
        with pytest.raises(GridlabError, match="maximum of .*--out-of"):
            export(to, [mark("s001")], roster)


WORKSHEET = """Identifier,Full name,Status,Grade,{0},Grade can be changed,Last modified (grade),Feedback comments
Participant 1,Student A,Submitted for grading,,{1},Yes,-,
Participant 2,Student B,Draft (not submitted),,{1},Yes,-,
Participant 3,Student C,Submitted for grading,,{1},No,-,
"""
PARTICIPANTS = [Sender(f"Student {letter}", "moodle", str(number)) for number, letter in enumerate("ABC", 1)]


def test_moodle_gets_only_marks_that_it_will_take_and_the_rest_is_told(export):
    marks = [mark("1", 24, reason="Marked from the PDF."), mark("2", 11), mark("3")]
    sheet, warnings = export("moodle", marks, WORKSHEET.format("Maximum Grade", "10.00"), PARTICIPANTS)
    assert sheet[1:] == [["Participant 1", "Student A", "-", "10"], ["Participant 2", "Student B", "-", "5"]]
    assert "Student A (1) earned 10.91, but Moodle takes at most 10" in warnings
    assert "Student B (2): Moodle holds this work as a draft" in warnings
    assert "Student C (3) has a locked grade" in warnings and "the mark of 7.95 is left out" in warnings


def test_a_locked_row_is_known_in_another_language(export):
    roster = GERMAN.format("").replace("Ja", "Nein", 1)
    sheet, warnings = export("moodle", [mark("2001")], roster, [Sender("", "moodle", "2001")])
    assert sheet[1:] == [] and "locked" in warnings


def test_a_moodle_scale_gets_its_labels_once_a_person_has_set_their_bounds(export):
    roster, marks = WORKSHEET.format("Scale", '"Fail\nPass\nMerit"'), [mark("1", 10.99), mark("2", 11)]
    for scale in [(), (50,), (70, 50)]:
        with pytest.raises(GridlabError, match="scale Fail, Pass, Merit.*--scale 33,66"):
            export("moodle", marks, roster, PARTICIPANTS, scale=scale)
    sheet, _ = export("moodle", marks, roster, PARTICIPANTS, scale=(50, 70))
    assert [row[3] for row in sheet[1:]] == ["Fail", "Pass"]


def test_a_term_has_a_row_for_each_student_whatever_their_id_in_each_lab(export):
    first = lab([mark("s001", 4), mark("s002", 0), mark("s004", None)], name="lab1")
    second = lab([mark("1001", 5.5)], [Sender("astudent", "canvas", "1001")])
    sheet, _ = export("csv", [first, second], CANVAS.format("") + '"C, Student",1003,009,s003,One,,,\n')
    assert sheet == rows(
        'id,name,lab1,lab2_mazes,total,max\ns001,"A, Student",4,5.5,9.5,44\ns002,"B, Student",0,,0,44\n'
        's004,,,,,44\ns003,"C, Student",,,,44'
    )


@pytest.mark.parametrize("roster", [None, WORKSHEET.format("Maximum Grade", 10)], ids=["alone", "worksheet"])
def test_moodles_numbers_never_link_one_labs_student_to_anothers(export, roster):
    first = lab([mark("1", 1), mark("2", 2)], PARTICIPANTS[:2], name="lab1")
    second = lab(
        [mark("1", 20), mark("2", 10)], [Sender("Student B", "moodle", "1"), Sender("Student A", "moodle", "2")]
    )
    sheet, _ = export("csv", [first, second], roster)
    assert [row[1:5] for row in sheet[1:3]] == [["Student A", "1", "10", "11"], ["Student B", "2", "20", "22"]]


@pytest.mark.parametrize(
    ("to", "roster", "row"),
    [
        ("canvas", CANVAS.format(""), ["One", "2.5", "7.95"]),
        ("canvas", None, ["", "11", "17.5"]),
        (
            "blackboard",
            BLACKBOARD.format("").replace("Total [Total Pts: up to", "Lab 1 [Total Pts:"),
            ["s001", "5", "7.95"],
        ),
        ("blackboard", None, ["s001", "11", "17.5"]),
        ("brightspace", "Username,End-of-Line Indicator\n#s001,#", ["11", "17.5", "#"]),
        ("brightspace", None, ["11", "17.5", "#"]),
    ],
    ids=lambda value: str(value)[:11],
)
def test_an_lms_sheet_takes_several_labs(export, to, roster, row):
    sheet, _ = export(to, [lab([mark("s001", 11)], name="lab1", title="Lab 1"), lab([mark("s001")])], roster)
    assert [line[-3:] for line in sheet if "s001" in "".join(line)] == [row]


def test_two_labs_never_share_a_column(export):
    labs = [lab([mark("s001")], name=name, column="Lab 2") for name in ("lab1", "lab2")]
    with pytest.raises(GridlabError, match="lab1 and lab2 would both go into"):
        export("canvas", labs, CANVAS.format(""))
