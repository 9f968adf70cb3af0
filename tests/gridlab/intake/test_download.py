import io
import os
import shutil
import stat
import zipfile
from itertools import count
from zoneinfo import ZoneInfo

import pytest

from builders import tree
from gridlab.errors import GridlabError
from gridlab.intake import contents, files
from gridlab.intake.download import take_in
from gridlab.intake.roster import read_roster
from gridlab.intake.senders import Sender, known_students

LAB, NB = "lab2_mazes", "lab2_mazes.ipynb"
OLD, NEW = (b'{"cells": [{"cell_type": "code", "source": "%s"}]}' % text for text in (b"old", b"new"))
MOODLE = "Student A_2001_assignsubmission_file"
STAMP = b"2030-07-15 20:05:00.000000 UTC"


def zipped(entries, day=1):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name, (2030, 8, day, 0, 0, 0)) if isinstance(name, str) else name, content)
    return data.getvalue()


class Course:
    def __init__(self, home):
        self.home, self.root, self.submitted = home, home / "course", home / "course" / "submitted"

    def take(self, entries, day=1, roster=None, unpacked=False):
        path = self.home / "download.zip"
        path.write_bytes(entries if isinstance(entries, bytes) else zipped(entries, day))
        if unpacked:
            shutil.unpack_archive(path, path := self.home / "download")
        if roster:
            (self.home / "roster.csv").write_text(roster)
        return self.take_path(path, roster and read_roster(self.home / "roster.csv"))

    def take_path(self, path, roster=None):
        return take_in(path, self.root, self.submitted, LAB, [NB], roster, ZoneInfo("Europe/London"))

    def work(self, student):
        return tree(self.submitted / student / LAB)

    def kept(self):
        return sorted(data for name, data in tree(self.root / "attempts").items() if "timestamp" not in name)


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


@pytest.mark.parametrize("packing", ["zip", "folder", "zip in a zip", "folder in a zip"])
@pytest.mark.parametrize(
    ("name", "source", "student", "stamp"),
    [
        (f"astudent_1001_50001_{NB}", "canvas", "1001", None),
        (f"学生_a_2_LATE_1001_50001_{NB}", "canvas", "1001", None),
        (f"LATE_anon_aB3x9_50001_{NB}", "canvas", "anon_aB3x9", None),
        (f"{MOODLE}/{NB}", "moodle", "2001", None),
        (f"{MOODLE}_/work/{NB}", "moodle", "2001", None),
        (f"{MOODLE}_{NB}.txt", "moodle", "2001", None),
        (f"Lab 2_studenta_attempt_2030-07-15-21-05-00_{NB}", "blackboard", "studenta", STAMP),
        (f"{LAB}_s_001_attempt_2030-07-15-21-05-00_{NB}", "blackboard", "s_001", STAMP),
        (f"3001-70001 - Student Á - Jul 15, 2030 905 PM/{NB}", "brightspace", "3001", STAMP),
        (f"3001-70001 - Student A - B - Jul 15, 2030 905 PM - {NB}", "brightspace", "3001", STAMP),
        (f"3001-70001 - Student A - Jul 15, 2030 905 PM\\{NB}", "brightspace", "3001", STAMP),
    ],
)
def test_each_systems_download_is_recognised(course, name, source, student, stamp, packing):
    entries = {name: NEW, f"__MACOSX/._{NB}": b"", ".DS_Store": b""}
    if packing == "zip in a zip":
        entries = {"inner.zip": zipped(entries)}
    elif packing == "folder in a zip":
        entries = {f"week 2/{name}": data for name, data in entries.items()}
    intake = course.take(entries, unpacked=packing == "folder")
    assert (intake.source, intake.taken, intake.problems) == (source, [student], [])
    assert course.work(student) == {NB: NEW} | ({"timestamp.txt": stamp} if stamp else {})


@pytest.mark.parametrize("unpacked", [False, True])
@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({"s001.ipynb": NEW, "Student Á.b.ipynb": b"damaged"}, [f"Student Á.b/{NB}", f"s001/{NB}"]),
        ({"s001.IPYNB.txt": NEW, "s002.json": NEW}, [f"s001/{NB}", f"s002/{NB}"]),
        ({"s001/mine.ipynb": NEW, "s001/data/a.txt": b""}, ["s001/data/a.txt", "s001/mine.ipynb"]),
        ({f"s001/{NB}": NEW, "s001/b.ipynb": OLD}, ["s001/b.ipynb", f"s001/{NB}"]),
        ({f"s001/{NB}": NEW, f"s001/.ipynb_checkpoints/{NB}": OLD, ".ipynb_checkpoints/a.ipynb": OLD}, [f"s001/{NB}"]),
        ({f"s001/{LAB}/{NB}": NEW, "s001/lab1/lab1.ipynb": OLD, "s002/lab1/lab1.ipynb": OLD}, [f"s001/{NB}"]),
        ({f"week 2/s001/{NB}": NEW, f"week 2/s002/{NB}": NEW}, [f"s001/{NB}", f"s002/{NB}"]),
        ({"submissions/s001.ipynb": NEW}, [f"s001/{NB}"]),
        ({"a.zip": zipped({"s001.ipynb": NEW, "s002.ipynb": NEW})}, [f"s001/{NB}", f"s002/{NB}"]),
        ({"s001.zip": zipped({"a.zip": zipped({f"a\\{NB}": NEW, "a\\b.py": b""})})}, ["s001/b.py", f"s001/{NB}"]),
        ({f"s001/{NB}": NEW, f"s001/{NB}.txt": OLD}, ["s001/lab2_mazes (2).ipynb", f"s001/{NB}"]),
        ({"s1_2030_12_25.ipynb": NEW}, [f"s1_2030_12_25/{NB}"]),
    ],
)
def test_in_a_plain_folder_the_id_is_the_name_of_the_file_or_folder(course, entries, expected, unpacked):
    assert course.take(entries, unpacked=unpacked).problems == []
    assert sorted(name.replace(f"/{LAB}/", "/") for name in tree(course.submitted)) == expected


def test_the_submitted_folder_itself_is_left_as_it_is(course):
    course.take({f"s001/{LAB}/{NB}": NEW, f"s001/{LAB}/timestamp.txt": STAMP})
    (course.submitted / "s002" / "lab1").mkdir(parents=True)
    (course.submitted / "s002" / "lab1" / "lab1.ipynb").write_bytes(OLD)
    before = tree(course.root)
    assert course.take_path(course.submitted).taken == ["s001"]
    assert tree(course.root) == before
    assert course.work("s001")["timestamp.txt"] == STAMP


@pytest.mark.parametrize(("first", "second"), [(NB, "lab2_mazes-1.ipynb"), ("a.ipynb", "a-2.ipynb"), (NB, NB)])
def test_of_two_uploads_of_one_notebook_in_a_canvas_download_the_later_is_graded(course, first, second):
    course.take({f"astudent_1001_999_{first}": OLD, f"astudent_1001_1000_{second}": NEW, "astudent_1001_998_a.py": b""})
    assert course.work("1001") == {second: NEW, "a.py": b""}
    assert course.kept() == [OLD]


def test_namesakes_stay_apart_and_canvass_late_mark_is_recorded_without_a_time(course):
    course.take({f"astudent_1001_501_{NB}": OLD, f"astudent_LATE_1002_502_{NB}": NEW})
    assert (course.work("1001"), course.work("1002")) == ({NB: OLD}, {NB: NEW})
    assert known_students(course.root, LAB)["1002"] == Sender("astudent", "canvas", "1002", marked_late=True)


def test_a_blackboard_receipt_gives_the_name_and_settles_the_repeated_hour(course):
    prefix = "Lab_2_a_student_attempt_2030-10-27-01-30-00"
    receipt = "Name: Student A (a_student)\nAssignment: Lab_2\nDate Submitted: 27 October 2030 01:30:00 o'clock GMT\n"
    course.take({f"{prefix}.txt": receipt, f"{prefix}_{NB}": NEW})
    assert course.work("a_student") == {NB: NEW, "timestamp.txt": b"2030-10-27 01:30:00.000000 UTC"}
    assert known_students(course.root, LAB)["a_student"].name == "Student A"


@pytest.mark.parametrize(("participant", "stamp"), [(2001, STAMP), (1901, None)])
def test_only_this_assignments_worksheet_gives_a_time_even_when_added_later(course, participant, stamp):
    download = {f"{MOODLE}/{NB}": NEW, f"{MOODLE}/timestamp.txt": b"2020-01-01 00:00:00 UTC"}
    course.take(download)
    header = "Identifier,Full name,Grade,Last modified (submission)\n"
    course.take(download, roster=f'{header}Participant {participant},Student A,,"Monday, 15 July 2030, 9:05 PM"')
    assert course.work("2001").get("timestamp.txt") == stamp
    assert course.kept() == []


def test_every_file_that_is_not_graded_is_accounted_for(course):
    intake = course.take({f"a_1001_501_{NB}": NEW, "b_1002_502_work.pdf": b"", "c_1003_text.html": b"", "notes": b""})
    assert [(problem.file, problem.student) for problem in intake.problems] == [
        ("notes", ""),
        ("b_1002_502_work.pdf", "1002"),
        ("c_1003_text.html", "1003"),
    ]
    assert known_students(course.root, LAB)["1002"].problem == "sent only work.pdf"
    assert os.listdir(course.submitted) == ["1001"]


def test_the_latest_attempt_with_a_notebook_is_graded_and_the_others_are_kept(course):
    folder = "3001-70001 - Student A - {}, 2030 905 PM/{}".format
    intake = course.take({folder("Jul 15", NB): NEW, folder("Jun 9", NB): OLD, folder("Aug 1", "a.pdf"): b"pdf"})
    assert course.work("3001") == {NB: NEW, "timestamp.txt": STAMP}
    assert course.kept() == [b"pdf", OLD]
    assert [problem.file for problem in intake.problems] == [folder("Aug 1", "a.pdf")]


@pytest.mark.parametrize("order", ["old new", "new old", "old new old new old"])
@pytest.mark.parametrize(
    ("student", "old", "new", "new_day"),
    [
        ("1001", f"a_1001_999_{NB}", f"a_1001_1000_{NB}", 1),
        ("a", f"L_a_attempt_2030-01-15-21-05-09_{NB}", f"L_a_attempt_2030-01-16-09-00-00_{NB}", 1),
        ("2001", f"{MOODLE}/{NB}", f"{MOODLE}/{NB}", 3),
        ("s001", f"s001/{NB}", f"s001/{NB}", 3),
    ],
)
def test_an_older_download_never_replaces_a_newer_attempt(course, student, old, new, new_day, order):
    for which in order.split():
        intake = course.take({old: OLD}, day=2) if which == "old" else course.take({new: NEW}, day=new_day)
    assert course.work(student)[NB] == NEW
    assert course.kept() == [OLD]
    assert len(intake.problems) == order.endswith("old")


def test_taking_in_twice_changes_nothing_not_even_a_repair_by_hand(course):
    download = {f"L_a_attempt_2030-01-{day}-09-00-00_{NB}": data for day, data in ((15, OLD), (16, NEW))}
    first = course.take(download)
    (course.submitted / "a" / LAB / NB).write_bytes(b"repaired")
    before = {path: path.stat().st_mtime_ns for path in course.root.rglob("*")}
    assert course.take(download) == first
    assert {path: path.stat().st_mtime_ns for path in course.root.rglob("*")} == before


def test_an_interruption_at_any_step_loses_nothing(tmp_path, monkeypatch):
    old, new = {f"a_1001_501_{NB}": OLD}, {f"a_LATE_1001_502_{NB}": NEW}

    def failing(real, left):
        def step(*args, **kwargs):
            if next(left) == 0:
                raise KeyboardInterrupt
            return real(*args, **kwargs)

        return step

    for steps in count():
        (tmp_path / str(steps)).mkdir()
        course = Course(tmp_path / str(steps))
        course.take(old)
        left = count(steps, -1)
        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "mkdir", "rmdir"):
                patch.setattr(os, name, failing(getattr(os, name), left))
            try:
                course.take(new)
                break
            except KeyboardInterrupt:
                pass
        assert course.work("1001") in ({NB: OLD}, {NB: NEW}, {})
        course.take(new)
        assert (course.work("1001"), course.kept()) == ({NB: NEW}, [OLD])
        assert known_students(course.root, LAB)["1001"].marked_late
    assert steps > 8


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("../out.ipynb", NEW, "leads out"),
        ("s002\\..\\..\\out.ipynb", NEW, "leads out"),
        ("/out.ipynb", NEW, "leads out"),
        (link("s002.ipynb"), b"s001.ipynb", "link"),
        ("s002.zip", zipped({"../out.ipynb": NEW}), "leads out"),
        ("s002.zip", b"not a zip", "damaged"),
        ("s002.zip", zipped({f"{n}.ipynb": b"" for n in range(6)}), "more than 5 files"),
        ("s002.zip", zipped({"a.zip": zipped(dict.fromkeys("abcde", b""))}), "more than 5"),
        ("s002.zip", zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({NB: NEW})})})}), "3 deep"),
        ("s002.ipynb", b" " * 10_001, "may hold 5 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsafe_entry_is_refused_by_name_and_costs_no_one_else(course, monkeypatch, name, data, reason):
    monkeypatch.setattr(contents, "SUBMISSION", files.Limits(5, 10_000))
    [problem] = course.take({"s001.ipynb": NEW, name: data}).problems
    assert problem.file.startswith(getattr(name, "filename", name))
    assert reason in problem.reason
    assert [path.name for path in course.home.rglob("*.ipynb")] == [NB]


def test_a_link_in_a_folder_is_not_followed(course):
    course.take({"s001.ipynb": NEW}, unpacked=True)
    (course.home / "download" / "s002.ipynb").symlink_to("s001.ipynb")
    intake = course.take_path(course.home / "download")
    assert (intake.taken, [problem.student for problem in intake.problems]) == (["s001"], ["s002"])


def test_one_corrupt_entry_does_not_stop_the_rest(course):
    intake = course.take(zipped({"s001.ipynb": NEW, "s002.ipynb": OLD}).replace(b"old", b"odd"))
    assert (intake.taken, [problem.student for problem in intake.problems]) == (["s001"], ["s002"])


def test_ids_that_no_folder_can_have_stay_apart(course):
    taken = course.take({"a:b.ipynb": NEW, "a?b.ipynb": OLD, "é" * 200 + ".ipynb": OLD}).taken
    assert len(taken) == 3
    assert not set(":?") & set("".join(taken))


@pytest.mark.parametrize(("data", "message"), [(b"not a zip", "not a zip"), (zipped({}), "holds no files")])
def test_a_download_that_cannot_be_used_is_a_clear_error(course, data, message):
    with pytest.raises(GridlabError, match=message):
        course.take(data)


@pytest.mark.parametrize(("name", "message"), [("nowhere", "no folder or zip"), (".", "holds the course itself")])
def test_a_wrong_path_is_a_clear_error(course, name, message):
    with pytest.raises(GridlabError, match=message):
        course.take_path(course.home / name)
