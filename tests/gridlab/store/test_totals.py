"""From an LMS's download to its sheet, with late work."""

import json
import re
import zipfile

from builders import gradebook, graded, hand_in, mark_by_hand, run, sheet, solved
from small_labs import code, source_with
from teaching import exported, run_grade

SETTINGS = 'timezone = "Europe/London"\ngrace_minutes = 15\npenalty_per_day = 10\n[labs.lab4]\ndue = "{}"\n'


def download(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_a_canvas_zip_becomes_its_sheet_in_three_commands(small_course, lab4, tmp_path):
    right, half = (solved(lab4, **answers)["lab4.ipynb"] for answers in ({}, {"largest": None}))
    entries = {
        "astudent_1001_50001_lab4.ipynb": half,
        "astudent_1001_50009_lab4-1.ipynb": right,
        "bstudent_LATE_1002_50002_lab4.ipynb.txt": half,
        "cstudent_1003_50003_lab4.pdf": b"%PDF-1.7",
    }
    roster = tmp_path / "export.csv"
    rows = [f'"{letter}, Student",{1001 + n},,s00{n + 1},One,' for n, letter in enumerate("ABCD")]
    head = "Student,ID,SIS User ID,SIS Login ID,Section,Lab 4 (4001)\n    Points Possible,,,,,10.00\n"
    roster.write_text(head + "\n".join(rows))

    said = run("gridlab", "grade", "lab4", download(tmp_path / "in.zip", entries), cwd=small_course, status=1).stdout
    assert "cstudent_1003_50003_lab4.pdf" in said
    assert "late according to Canvas" in said
    run("gridlab", "feedback", "lab4", cwd=small_course)
    assert (small_course / "feedback/1002/lab4/lab4.html").is_file()
    options = ["--to", "canvas", "--roster", roster, "--output", "marks.csv"]
    warnings = run("gridlab", "export", "lab4", *options, cwd=small_course).stderr
    assert "2 answers" in warnings and warnings.count("an answer waits for a marker") == 2
    for student in ("1001", "1002"):
        mark_by_hand(small_course, "lab4", student, "testing", 0)
    run("gridlab", "export", "lab4", *options, cwd=small_course)
    marks = {who: row["Lab 4 (4001)"] for who, row in sheet(small_course / "marks.csv", "ID").items() if who}
    assert {who: mark and float(mark) for who, mark in marks.items()} == {"1001": 8, "1002": 4}


def test_the_roster_lends_its_names_and_ids_and_whoever_does_not_fit_it_is_named(small_course, lab4, tmp_path):
    course, work = small_course, solved(lab4)["lab4.ipynb"]
    entries = {f"300{n}-7000{n} - Student {x} - Jul 16, 2030 905 AM/lab4.ipynb": work for n, x in enumerate("ABZ")}
    entries["3003-70003 - Student C - Jul 16, 2030 905 AM/lab4.pdf"] = b"%PDF-1.7"
    rows = "".join(f's00{n},"{x}, Student",s00{n}@example.org\n' for n, x in enumerate("ABCD"))
    (course / "roster.csv").write_text("username,name,email\n" + rows)
    extensions = "".join(f'{key} = "2030-07-17"\n' for key in ("S000", "s003", "s999"))
    (course / "gridlab.toml").write_text(SETTINGS.format("2030-07-15 12:00") + "[labs.lab4.extensions]\n" + extensions)

    done = run("gridlab", "grade", "lab4", "--json", download(tmp_path / "in.zip", entries), cwd=course, status=1)
    report = json.loads(done.stdout)
    assert [(student["name"], student["score"]) for student in report["students"]] == [
        ("A, Student", 4),
        ("B, Student", 3.6),
        ("Student Z", 3.6),
        ("C, Student", None),
    ]
    assert report["missing"] == ["D, Student (s003)"]
    assert "Student Z (3002) is not on the roster" in done.stderr
    assert re.findall(r"extension for (\w+) is not used", done.stderr) == ["s999"]

    mark_by_hand(course, "lab4", "3000", "testing", 3)
    warnings = run("gridlab", "export", "lab4", "--to", "csv", cwd=course).stderr
    assert "3000, testing: 3 of 1" in warnings
    assert "2 answers" in warnings


def test_an_extension_or_a_later_due_date_takes_a_penalty_off_again(small_course, lab4, tmp_path):
    course, settings = small_course, small_course / "gridlab.toml"
    times = {"s001": "2030-07-15-12-14-00", "s002": "2030-07-15-12-16-00", "s003": "2030-07-17-13-00-00"}
    entries = {f"Lab 4_{who}_attempt_{time}_lab4.ipynb": solved(lab4)["lab4.ipynb"] for who, time in times.items()}
    (course / "roster.csv").write_text("username\ns001\ns002\ns003\ns004\n")
    settings.write_text(SETTINGS.format("2030-07-15 12:00"))

    def in_gradebook():
        with gradebook(course) as book:
            return [book.find_submission("lab4", who).late_submission_penalty for who in times]

    students = graded(course, "lab4", download(tmp_path / "in.zip", entries))
    assert {who: student["score"] for who, student in students.items()} == {"s001": 4, "s002": 3.6, "s003": 2.8}
    assert in_gradebook() == [0, 0.4, 1.2]

    settings.write_text(SETTINGS.format("2030-07-15 12:00") + '[labs.lab4.extensions]\ns003 = "2030-07-17"\n')
    rows = exported(course)
    assert [row["score"] for row in rows.values()] == ["4", "3.6", "4", ""]

    settings.write_text(SETTINGS.format("2030-07-16 14:00"))
    said = run_grade(course)
    assert "s003: 1 day late, 0.4 points off" in said
    assert "s004" in said.partition("No submission")[2]
    assert in_gradebook() == [0, 0, 0.4]


def test_thirds_of_a_point_are_shown_rounded_and_still_make_full_marks(tmp_path):
    answer = code("### BEGIN SOLUTION\none = 1\n### END SOLUTION", "one", solution=True)
    lab = source_with(tmp_path, answer, code("assert one == 1", "one_checks", points=1 / 3, locked=True)).lab
    hand_in(tmp_path, "hw", "s001", solved(lab))
    rows = [line.split() for line in run("gridlab", "grade", "hw", cwd=tmp_path).stdout.splitlines()]
    assert ["s001", "2.33", "2.33"] in rows and ["total", "2.33", "2.33", "2.33", "1"] in rows
    assert ["0.33", "0.33", "0.33", "1"] in [row[1:] for row in rows]
