"""Who sent what."""

import json
import random

import pytest

from builders import tree
from downloads import LAB, MOODLE, NB, NEW, OLD, Inbox, zipped
from gridlab.errors import GridlabError

NUMBERED = [f"biology_101_2030123{n}_lab.ipynb" for n in (4, 5, 6)]


def notebook(text):
    return b'{"cells": [{"cell_type": "code", "source": "%s"}]}' % json.dumps(text)[1:-1].encode()


def download(names):
    """`a.zip!b` is b within a.zip."""
    entries, inner = {}, {}
    for name in names:
        outer, _, rest = name.partition("!")
        if rest:
            inner.setdefault(outer, {})[rest] = notebook(name)
        else:
            entries[name] = notebook(name)
    return entries | {name: zipped(files) for name, files in inner.items()}


@pytest.mark.parametrize("unpacked", [False, True])
@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["CS_101_20301234_lab.ipynb", "CS_101_20301235_lab.ipynb"], "CS_101_20301234_lab CS_101_20301235_lab"),
        (["cs_101_20301234_lab.ipynb", "cs_101_20301235_lab.ipynb"], "cs_101_20301234_lab cs_101_20301235_lab"),
        (["geo_101_20301234_a.ipynb", "geo_102_20301235_a.ipynb"], "geo_101_20301234_a geo_102_20301235_a"),
        (["comp_1001_20301234_lab.ipynb"], "comp_1001_20301234_lab"),
        (["liwu_1001_20301234_lab.ipynb"], "1001"),
        (["week 2/s001.ipynb"], "s001"),
        (["Resubmissions/aa.ipynb"], "aa"),
        (["CS_101_20301234_lab.ipynb"], "CS_101_20301234_lab"),
        (["aa_2030_101_lab.ipynb", "bb_2030_102_lab.ipynb"], "aa_2030_101_lab bb_2030_102_lab"),
        (["A/s001.ipynb", "A/s002.ipynb", "B/s003.ipynb"], "s001 s002 s003"),
        ([f"A/s001/{NB}", f"A/s002/{NB}", f"B/s003/{NB}"], "s001 s002 s003"),
        (["A.zip!A/s001.ipynb", "A.zip!A/s002.ipynb", "B.zip!s003.ipynb"], "s001 s002 s003"),
        (["Section 1/aa.ipynb", "Section 1/bb.ipynb", "Section 2/cc.ipynb"], "aa bb cc"),
        (["s001.ipynb", "s002.ipynb", "tuesday/s003.ipynb", "tuesday/s004.ipynb"], "s001 s002 s003 s004"),
        (["sec A/101.ipynb", "sec A/102.ipynb", "sec B/101.ipynb"], "102,sec A_101,sec B_101"),
        ([f"s001/{NB}", "bb/s001.ipynb"], "bb s001"),
        (["aa/lab2/solver.ipynb", "bb/lab2/solver.ipynb"], "aa bb"),
        ([f"CAMPUS\\s001/{NB}", f"CAMPUS\\s002/{NB}"], "s001 s002"),
        ([f"CAMPUS\\aa/{NB}", f"CAMPUS\\bb/{NB}", f"OTHER\\cc/{NB}", f"dd/{NB}"], "aa bb cc dd"),
        ([f"s001/{NB}", *(f"s002/{name}" for name in NUMBERED)], "s001 s002"),
        ([f"s001/{NB}", f"s002.zip!{MOODLE}/{NB}"], "s001 s002"),
        ([f"aa/{NB}", f"bb/astudent_1001_50001_{NB}"], "aa bb"),
        ([f"s001/{NUMBERED[0]}", f"s002/{NUMBERED[0]}"], "s001 s002"),
        ([f"s001/{NUMBERED[0]}"], "s001"),
        (
            ["aa/draft 1.ipynb", "aa/final.ipynb", f"bb/old/{NB}", f"bb/new/{NB}", "cc/x.ipynb", "cc/x (1).ipynb"],
            "aa bb cc",
        ),
        (["s001/a.ipynb", "s001/b.ipynb", "s002/c.ipynb", *(f"s003/{name}" for name in NUMBERED)], "s001 s002 s003"),
        ([f"all/{LAB}/s001.ipynb", f"all/{LAB}/s002.ipynb", "all/lab1/s003.ipynb"], "s001 s002"),
        (["s001.ipynb", "S001.ipynb"], "s001"),
        (["astudent_42_50001_20301234_lab.ipynb"], "42"),
        (["student_12_1001_50001_lab.ipynb", "bstudent_1002_50002_lab.ipynb"], "1001 1002"),
        (["astudent_42_50001_2030_1_15.ipynb", "bstudent_43_50002_a.ipynb"], "42 43"),
        (["astudent_1001_501_a.ipynb", "astudent_1001_502_b.ipynb"], "1001"),
        ([f"a_1001_501_{MOODLE}_{NB}", f"b_1002_502_{NB}"], "1001 1002"),
        ([f"a_1001_501_work.zip!{MOODLE}/{NB}"], "1001"),
        ([f"{MOODLE}_Student B_2002_assignsubmission_file_{NB}"], "2001"),
        ([f"A.zip!a_1001_501_{NB}", f"A.zip!b_1002_502_{NB}", f"B.zip!c_1003_503_{NB}"], "1001 1002 1003"),
        ([f"a_1001_501_{NB}", f"b_1002_502_{NB}", f"more/c_1003_503_{NB}"], "1001 1002 1003"),
        ([f"A_a_x_attempt_2030-01-15-21-05-09_{NB}", f"B_b_x_attempt_2030-01-15-21-05-09_{NB}"], "a_x b_x"),
    ],
)
def test_each_sender_is_one_student(inbox, names, students, unpacked):
    intake = inbox.take(download(names), unpacked=unpacked)
    assert (inbox.students(), intake.unused) == (students.split("," if "," in students else " "), [])


@pytest.mark.parametrize(
    ("names", "choice", "students"),
    [
        (NUMBERED, {"source": "plain"}, 3),
        (NUMBERED, {"source": "canvas"}, 1),
        ([f"A/{NB}", "A/aa.ipynb", "A/bb.ipynb", "A/cc.ipynb"], {"source": "plain"}, 1),
        (["A/101.ipynb", "A/102.ipynb", "B/103.ipynb"], {"roster": "id\n101\n102\n103\n"}, 3),
        (NUMBERED, {"roster": "id\n20301234\n20301235\n20301236\n"}, 3),
        (NUMBERED, {"roster": "Student,ID,Section\nStudent A,101,1\n"}, 1),
        (["A/old/aa.ipynb", "A/new/bb.ipynb", "B/cc.ipynb"], {"source": "plain"}, 2),
        (["A/aa.ipynb", "A/bb.ipynb", "B/cc.ipynb"], {"source": "plain"}, 2),
        (["A/aa.ipynb", "A/bb.ipynb", "B/cc.ipynb"], {"roster": "username\naa\nbb\ncc\n"}, 3),
        (["A/aa.ipynb", "A/bb.ipynb", "B/cc.ipynb"], {"roster": "username\na\nb\n"}, 2),
    ],
)
def test_what_may_be_one_student_or_several_is_refused_until_something_settles_it(inbox, names, choice, students):
    with pytest.raises(GridlabError, match="--from plain"):
        inbox.take(download(names))
    assert not inbox.submitted.exists()
    inbox.take(download(names), **choice)
    assert len(inbox.students()) == students
    assert inbox.enrolment().unmatched() == {}


def test_a_layout_that_no_file_has_is_a_clear_error(inbox):
    with pytest.raises(GridlabError, match="as Moodle names them"):
        inbox.take({"s001.ipynb": NEW}, source="moodle")


def test_an_id_in_another_case_is_the_same_student_with_a_note(inbox):
    inbox.take({"s001.ipynb": OLD})
    intake = inbox.take({"S001.ipynb": NEW}, day=2)
    assert (inbox.students(), inbox.work("s001")) == (["s001"], {NB: NEW})
    assert "S001 is taken to be s001" in intake.notes[0]


def test_an_id_keeps_the_case_that_it_has_in_another_lab(inbox):
    (inbox.submitted / "s001" / "lab1").mkdir(parents=True)
    intake = inbox.take({"S001.ipynb": NEW})
    assert inbox.students() == ["s001"] and "S001 is taken to be s001" in intake.notes[0]


def test_files_with_a_course_code_stay_apart_when_they_come_one_at_a_time(inbox):
    inbox.take({"cs_101_20301234_lab.ipynb": OLD})
    inbox.take({"cs_101_20301235_lab.ipynb": NEW}, day=2)
    assert len(inbox.students()) == 2


def test_a_zone_with_several_meanings_is_read_once_the_course_has_it(inbox):
    files = {f"s001/{NB}": NEW, "s001/timestamp.txt": b"2030-01-15 20:00:00 CST"}
    assert "Set timezone in gridlab.toml" in inbox.take(files).notes[0]
    inbox.set("", zone="America/Chicago")
    inbox.take(files)
    assert inbox.work("s001")["timestamp.txt"] == b"2030-01-16 02:00:00.000000 UTC"
    assert inbox.enrolment().flags("s001") == []


@pytest.mark.parametrize("roster", [None, "id\ns001\ns002\ns003\n"])
def test_a_stray_pdf_is_no_student_but_a_students_is(inbox, roster):
    files = {"s001.ipynb": NEW, "s002.pdf": b"2", "s003/a.pdf": b"3", "syllabus.pdf": b"", "notes/week1.pdf": b""}
    intake = inbox.take(files, roster=roster)
    assert {problem.file for problem in intake.unused if not problem.student} == {"syllabus.pdf", "notes/week1.pdf"}
    assert inbox.enrolment().students == ["s001", "s002", "s003"]


IDS = [
    lambda n: f"s{n + 1:03}",
    lambda n: str(20301234 + 7 * n),
    lambda n: f"student{'abcdefgh'[n]}",
    lambda n: f"{'abcdefgh'[n]}_student",
    lambda n: f"é{'abcdefgh'[n]}.student{n}",
]
FILES = [NB, NB, "Untitled.ipynb", "mazes.ipynb", "20301234_lab.ipynb", "CS_101_20301234_lab.ipynb", "1_2_3.ipynb"]
FILES += [f"{MOODLE}_{NB}", f"astudent_1001_50001_{NB}", "s001.ipynb", "2030_01_15_lab.ipynb"]
# Each takes the student's place in the class, their id and their own name for the file. "!" leads into a zip.
LAYOUTS = {
    "canvas": lambda n, who, file: (
        f"student{'abcdefgh'[n]}{'_LATE' if n == 5 else ''}_{40 + 13 * n}_{50001 + n}_{file}"
    ),
    "canvas, zipped": lambda n, who, file: f"student{'abcdefgh'[n]}_{1001 + n}_{50001 + n}_work.zip!{file}",
    "moodle": lambda n, who, file: f"Student {'AB'[n % 2]}_{2001 + n}_assignsubmission_file/{file}",
    "moodle, flat": lambda n, who, file: f"Student {n}_{11 + n}_assignsubmission_file_{file}",
    "blackboard": lambda n, who, file: f"CS_101_Lab 2_{who}_attempt_2030-01-15-21-05-0{n}_{file}",
    "brightspace": lambda n, who, file: f"{3001 + n}-70001 - Student A - Jan 15, 2030 905 PM/{file}",
    "files": lambda n, who, file: f"{who}.ipynb",
    "files, with a course code": lambda n, who, file: f"CS_101_{who}_{file}",
    "files, with a section": lambda n, who, file: f"cs_{101 + n % 2}_{who}_lab.ipynb",
    "folders": lambda n, who, file: f"{who}/{file}",
    "nbgrader": lambda n, who, file: f"{who}/{LAB}/{file}",
    "zips": lambda n, who, file: f"{who}.zip!work/{file}",
    "domains": lambda n, who, file: f"CAMPUS\\{who}/{file}",
    "sections of files": lambda n, who, file: f"{['mon', 'tue'][n % 2]}/{who}.ipynb",
    "sections of folders": lambda n, who, file: f"room{101 + n % 3}/{who}/{file}",
    "sections, zipped": lambda n, who, file: f"part {n % 2}.zip!{who}/{file}",
}


def generated_class(seed, layout):
    """The download, a roster or None, and each sender's files."""
    chance = random.Random(f"{seed} {layout}")
    ids = list(map(chance.choice(IDS), range(chance.randint(1, 8))))
    shared_name, top = chance.choice([None, *FILES]), chance.choice(["", "", "week 2/"])
    names = [top + LAYOUTS[layout](n, who, shared_name or chance.choice(FILES)) for n, who in enumerate(ids)]
    roster = chance.choice([None, "\n".join(["id", *ids])])
    return names, roster


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_sender_comes_out_as_one_student_with_their_own_files_or_the_run_refuses(tmp_path, layout):
    taken = 0
    for seed in range(25):
        names, roster = generated_class(seed, layout)
        inbox = Inbox(tmp_path / str(seed))
        try:
            intake = inbox.take(download(names), roster=roster, unpacked=seed % 2 == 1)
        except GridlabError as error:
            assert "--from" in str(error) and not inbox.submitted.exists(), names
            continue
        taken += 1
        works = [
            [data for name, data in tree(folder).items() if ".ipynb" in name] for folder in inbox.submitted.iterdir()
        ]
        assert sorted(works) == sorted([notebook(name)] for name in names), (names, roster)
        assert layout.startswith(intake.source) or not layout.startswith(("canvas", "moodle", "b")), names
    assert taken >= 15
