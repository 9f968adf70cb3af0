import os
import stat
import zipfile
from itertools import count

import pytest

from builders import tree
from downloads import LAB, MOODLE, NB, NEW, OLD, STAMP, Inbox, zipped
from gridlab.errors import GridlabError
from gridlab.lms.base import Sender
from gridlab.store.submissions import SizeLimit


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
        (f"3001-70001 - A001_Student_A_Jul 15, 2030 905 PM_{NB}", "brightspace", "3001", STAMP),
    ],
)
def test_each_systems_download_is_recognised(inbox, name, source, student, stamp, packing):
    entries = {name: NEW, f"__MACOSX/._{NB}": b"", ".DS_Store": b""}
    if packing == "zip in a zip":
        entries = {"inner.zip": zipped(entries)}
    elif packing == "folder in a zip":
        entries = {f"week 2/{name}": data for name, data in entries.items()}
    intake = inbox.take(entries, unpacked=packing == "folder")
    assert (intake.source, inbox.students(), intake.unused) == (source, [student], [])
    assert inbox.work(student) == {NB: NEW} | ({"timestamp.txt": stamp} if stamp else {})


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
def test_in_a_plain_folder_the_id_is_the_name_of_the_file_or_folder(inbox, entries, expected, unpacked):
    assert inbox.take(entries, unpacked=unpacked).unused == []
    assert sorted(name.replace(f"/{LAB}/", "/") for name in tree(inbox.submitted)) == expected


def test_the_submitted_folder_itself_is_left_as_it_is(inbox):
    inbox.take({f"s001/{LAB}/{NB}": NEW, f"s001/{LAB}/timestamp.txt": STAMP})
    (inbox.submitted / "s002" / "lab1").mkdir(parents=True)
    (inbox.submitted / "s002" / "lab1" / "lab1.ipynb").write_bytes(OLD)
    before = tree(inbox.root)
    assert inbox.take_path(inbox.submitted).unused == []
    assert tree(inbox.root) == before
    assert inbox.work("s001")["timestamp.txt"] == STAMP


@pytest.mark.parametrize(("first", "second"), [(NB, "lab2_mazes-1.ipynb"), ("a.ipynb", "a-2.ipynb"), (NB, NB)])
def test_of_two_uploads_of_one_notebook_in_a_canvas_download_the_later_is_graded(inbox, first, second):
    files = {f"astudent_1001_999_{first}": OLD, f"astudent_1001_1000_{second}": NEW, "astudent_1001_998_a.py": b""}
    inbox.take(files | {f"bstudent_1002_997_{NB}": NEW})
    assert inbox.work("1001") == {second: NEW, "a.py": b""}
    assert inbox.kept() == [OLD]


def test_namesakes_stay_apart_and_canvass_late_mark_is_recorded_without_a_time(inbox):
    inbox.take({f"astudent_1001_501_{NB}": OLD, f"astudent_LATE_1002_502_{NB}": NEW})
    assert (inbox.work("1001"), inbox.work("1002")) == ({NB: OLD}, {NB: NEW})
    assert inbox.attempts().senders["1002"] == Sender("astudent", "canvas", "1002", file_id="502", file_name=NB)
    assert list(map(inbox.enrolment().marked_late_by, ["1001", "1002"])) == ["", "Canvas"]


def test_a_blackboard_receipt_gives_the_name_and_settles_the_repeated_hour(inbox):
    prefix = "Lab_2_a_student_attempt_2030-10-27-01-30-00"
    receipt = "Name: Student A (a_student)\nAssignment: Lab_2\nDate Submitted: 27 October 2030 01:30:00 o'clock GMT\n"
    inbox.take({f"{prefix}.txt": receipt, f"{prefix}_{NB}": NEW})
    assert inbox.work("a_student") == {NB: NEW, "timestamp.txt": b"2030-10-27 01:30:00.000000 UTC"}
    assert inbox.attempts().senders["a_student"].name == "Student A"


@pytest.mark.parametrize(("participant", "stamp"), [(2001, STAMP), (1901, None)])
def test_only_this_assignments_worksheet_gives_a_time_even_when_added_later(inbox, participant, stamp):
    download = {f"{MOODLE}/{NB}": NEW, f"{MOODLE}/timestamp.txt": b"2020-01-01 00:00:00 UTC"}
    inbox.take(download)
    header = "Identifier,Full name,Grade,Last modified (submission)\n"
    inbox.take(download, roster=f'{header}Participant {participant},Student A,,"Monday, 15 July 2030, 9:05 PM"')
    assert inbox.work("2001").get("timestamp.txt") == stamp
    assert inbox.kept() == []


def test_every_file_that_is_not_graded_is_accounted_for(inbox):
    intake = inbox.take({f"a_1001_501_{NB}": NEW, "b_1002_502_work.pdf": b"", "c_1003_text.html": b"", "notes": b""})
    assert [(problem.file, problem.student) for problem in intake.unused] == [
        ("notes", ""),
        ("b_1002_502_work.pdf", "1002"),
        ("c_1003_text.html", "1003"),
    ]
    assert inbox.attempts().senders["1002"].problem == "sent only work.pdf"
    assert os.listdir(inbox.submitted) == ["1001"]


def test_the_latest_attempt_with_a_notebook_is_graded_and_the_others_are_kept(inbox):
    folder = "3001-70001 - Student A - {}, 2030 905 PM/{}".format
    intake = inbox.take({folder("Jul 15", NB): NEW, folder("Jun 9", NB): OLD, folder("Aug 1", "a.pdf"): b"pdf"})
    assert inbox.work("3001") == {NB: NEW, "timestamp.txt": STAMP}
    assert inbox.kept() == [b"pdf", OLD]
    assert [problem.file for problem in intake.unused] == [folder("Aug 1", "a.pdf")]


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
def test_an_older_download_never_replaces_a_newer_attempt(inbox, student, old, new, new_day, order):
    for which in order.split():
        intake = inbox.take({old: OLD}, day=2) if which == "old" else inbox.take({new: NEW}, day=new_day)
    assert inbox.work(student)[NB] == NEW
    assert inbox.kept() == [OLD]
    assert len(intake.unused) == order.endswith("old")


@pytest.mark.parametrize("hand_day", [1, 3])
@pytest.mark.parametrize(
    ("student", "first", "again"),
    [
        ("1001", f"a_1001_501_{NB}", f"a_1001_501_{NB}"),
        ("1001", f"a_1001_501_{NB}", "a_1001_502_lab2_mazes-1.ipynb"),
        ("2001", f"{MOODLE}/{NB}", f"{MOODLE}/{NB}"),
        ("a", f"L_a_attempt_2030-01-15-21-05-09_{NB}", f"L_a_attempt_2030-01-15-21-05-09_{NB}"),
        ("3001", f"3001-7 - A - Jul 15, 2030 905 PM/{NB}", f"3001-7 - A - Jul 15, 2030 905 PM/{NB}"),
    ],
)
def test_work_seen_before_never_displaces_a_copy_put_in_by_hand(inbox, student, first, again, hand_day):
    inbox.take({first: OLD}, day=2)
    (inbox.submitted / student / LAB / NB).write_bytes(b"repaired" if first == again else OLD)
    inbox.take({f"{student}.ipynb": NEW}, day=hand_day)
    [problem] = inbox.take({again: OLD}, day=9).unused
    assert inbox.work(student)[NB] == NEW
    assert "already in" in problem.reason


def test_in_a_plain_folder_too_work_seen_before_stays_behind_whatever_its_date(inbox):
    for day, data in enumerate([OLD, NEW, OLD], 1):
        inbox.take({"s001.ipynb": data}, day=day)
    assert inbox.work("s001")[NB] == NEW


def test_a_student_may_go_back_to_earlier_work_by_handing_it_in_again(inbox):
    for number, data in enumerate([OLD, NEW, OLD], 501):
        inbox.take({f"a_1001_{number}_{NB}": data})
    assert inbox.work("1001")[NB] == OLD


def test_new_work_with_no_time_replaces_a_copy_put_in_by_hand_and_is_flagged(inbox):
    inbox.take({"1001.ipynb": NEW})
    for _ in range(2):
        inbox.take({f"a_1001_501_{NB}": OLD}, day=2)
        assert inbox.work("1001")[NB] == OLD
        assert inbox.flags("1001") == ["ReplacedCopy"]


@pytest.mark.parametrize(("text", "stamp"), [("2030-07-15 13:05:00 America/Los_Angeles", STAMP), ("soon", None)])
def test_a_timestamp_is_kept_with_its_zone_or_else_flagged(inbox, text, stamp):
    inbox.take({f"s001/{LAB}/{NB}": NEW, f"s001/{LAB}/timestamp.txt": text})
    assert inbox.work("s001").get("timestamp.txt") == stamp
    assert len(inbox.enrolment().flags("s001")) == (0 if stamp else 1)


def test_taking_in_twice_changes_nothing_not_even_a_repair_by_hand(inbox):
    download = {f"L_a_attempt_2030-01-{day}-09-00-00_{NB}": data for day, data in ((15, OLD), (16, NEW))}
    first = inbox.take(download)
    (inbox.submitted / "a" / LAB / NB).write_bytes(b"repaired")
    inbox.update()
    before = {path: path.stat().st_mtime_ns for path in inbox.root.rglob("*")}
    assert inbox.take(download) == first
    assert {path: path.stat().st_mtime_ns for path in inbox.root.rglob("*")} == before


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
        inbox = Inbox(tmp_path / str(steps))
        inbox.take(old)
        left = count(steps, -1)
        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "mkdir", "rmdir"):
                patch.setattr(os, name, failing(getattr(os, name), left))
            try:
                inbox.take(new)
                break
            except KeyboardInterrupt:
                inbox.db.rollback()
        inbox.update()
        assert (inbox.work("1001"), inbox.enrolment().marked_late_by("1001")) in (
            ({NB: OLD}, ""),
            ({NB: NEW}, "Canvas"),
        )
        inbox.take(new)
        assert (inbox.work("1001"), inbox.kept()) == ({NB: NEW}, [OLD])
        assert inbox.enrolment().marked_late_by("1001")
    assert steps > 5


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
def test_an_unsafe_entry_is_refused_by_name_and_costs_no_one_else(inbox, monkeypatch, name, data, reason):
    monkeypatch.setattr("gridlab.intake.files.SUBMISSION", SizeLimit(5, 10_000))
    [problem] = inbox.take({"s001.ipynb": NEW, name: data}).unused
    assert problem.file.startswith(getattr(name, "filename", name))
    assert reason in problem.reason
    assert [path.name for path in inbox.submitted.rglob("*.ipynb")] == [NB]
    assert not list(inbox.home.rglob("out.ipynb"))


def test_a_link_in_a_folder_is_not_followed(inbox):
    inbox.take({"s001.ipynb": NEW}, unpacked=True)
    (inbox.home / "download" / "s002.ipynb").symlink_to("s001.ipynb")
    intake = inbox.take_path(inbox.home / "download")
    assert (inbox.students(), [problem.student for problem in intake.unused]) == (["s001"], ["s002"])


def test_one_corrupt_entry_does_not_stop_the_rest(inbox):
    intake = inbox.take(zipped({"s001.ipynb": NEW, "s002.ipynb": OLD}).replace(b"old", b"odd"))
    assert (inbox.students(), [problem.student for problem in intake.unused]) == (["s001"], ["s002"])


def test_ids_that_no_folder_can_have_stay_apart(inbox):
    inbox.take({"a:b.ipynb": NEW, "a?b.ipynb": OLD, "é" * 200 + ".ipynb": OLD})
    taken = inbox.students()
    assert len(taken) == 3
    assert not set(":?") & set("".join(taken))


@pytest.mark.parametrize(("data", "message"), [(b"not a zip", "not a zip"), (zipped({}), "holds no files")])
def test_a_download_that_cannot_be_used_is_a_clear_error(inbox, data, message):
    with pytest.raises(GridlabError, match=message):
        inbox.take(data)


@pytest.mark.parametrize(("name", "message"), [("nowhere", "no folder or zip"), (".", "holds the course itself")])
def test_a_wrong_path_is_a_clear_error(inbox, name, message):
    with pytest.raises(GridlabError, match=message):
        inbox.take_path(inbox.home / name)
