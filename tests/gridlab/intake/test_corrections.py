import pytest

from builders import tree
from downloads import LAB, NB, NEW, OLD
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.intake.corrections import HasWork, attempts_of, choose_attempt, give_file, name_student, open_files

CANVAS = "Student,ID,SIS Login ID,Section\nStudent A,1001,s001,1\nStudent B,1002,s002,1\nStudent C,1003,s003,1\n"
DOWNLOAD = {f"a_1001_501_{NB}": OLD, "b_1002_502_work.pdf": b"pdf", "mine.ipynb": NEW}


def counting(inbox, student):
    [data] = [data for name, data in inbox.work(inbox.enrolment().work_of(student)).items() if ".ipynb" in name]
    return data


def test_unused_files_outlast_the_download_with_their_reasons(inbox):
    inbox.take(DOWNLOAD)
    (inbox.home / "download.zip").unlink()
    [file], [pdf] = open_files(inbox.attempts()), attempts_of(inbox.enrolment(), "1002")
    assert (file.name, file.path.read_bytes(), "fits no student" in file.reason) == ("mine.ipynb", NEW, True)
    assert (tree(pdf.folder), inbox.enrolment().sender("1002").problem) == ({"work.pdf": b"pdf"}, "sent only work.pdf")


@pytest.mark.parametrize(("key", "student"), [("s001", "1001"), ("1002", "1002"), ("s003", "1003")])
def test_a_file_given_to_a_student_counts_through_later_downloads_until_that_is_undone(inbox, key, student):
    inbox.take(DOWNLOAD, roster=CANVAS)
    before = open_files(inbox.attempts()), inbox.enrolment().senders.keys()
    assert inbox.decide(give_file, before[0][0].key, key, replacing=True) == student
    intake = inbox.take(DOWNLOAD, day=5, roster=CANVAS)
    assert (counting(inbox, student), inbox.enrolment().flags(student)) == (NEW, [])
    assert not [file for file in intake.unused if not file.student] and not open_files(inbox.attempts())
    inbox.decide(give_file, before[0][0].key, "")
    assert (open_files(inbox.attempts()), inbox.enrolment().senders.keys()) == before


def test_a_file_replaces_a_students_work_only_when_the_marker_says_so(inbox):
    inbox.take(DOWNLOAD | {f"x_1009_509_{NB}": NEW}, roster=CANVAS)
    [file] = open_files(inbox.attempts())
    for choice, what in ((give_file, file.key), (name_student, "1009")):
        with pytest.raises(HasWork, match=r"1001 \(Student A\) has work already"):
            inbox.decide(choice, what, "s001")
    assert (counting(inbox, "1001"), open_files(inbox.attempts())) == (OLD, [file])


def test_no_page_of_someone_elses_work_outlasts_an_undo(inbox):
    inbox.take(DOWNLOAD, roster=CANVAS)
    [file] = open_files(inbox.attempts())
    inbox.decide(give_file, file.key, "s003")
    write_files(inbox.root, {f"feedback/{student}/{LAB}/page.html": b"" for student in ("1001", "1003")})
    write_files(inbox.root, {f"reports/{LAB}/feedback.zip": b""})
    inbox.decide(give_file, file.key, "")
    assert (list(tree(inbox.root / "feedback")), tree(inbox.root / "reports")) == ([f"1001/{LAB}/page.html"], {})
    assert inbox.students() == ["1001"]


def test_a_choice_that_is_rolled_back_changes_nothing(inbox):
    inbox.take(DOWNLOAD, roster=CANVAS)
    [file] = open_files(inbox.attempts())
    give_file(inbox.open(), LAB, inbox.db, file.key, "s001", replacing=True)
    assert inbox.enrolment().work_of("1001") != "1001"
    inbox.db.rollback()
    inbox.update()
    assert (counting(inbox, "1001"), inbox.students(), open_files(inbox.attempts())) == (OLD, ["1001"], [file])


def test_new_work_displaces_a_given_file_and_is_flagged(inbox):
    inbox.take(DOWNLOAD, roster=CANVAS)
    inbox.decide(give_file, open_files(inbox.attempts())[0].key, "s003")
    inbox.take({f"c_1003_503_{NB}": OLD}, roster=CANVAS)
    assert (counting(inbox, "1003"), len(inbox.enrolment().flags("1003"))) == (OLD, 1)


def test_a_stray_pdf_becomes_a_submission_without_a_notebook_but_not_a_strangers(inbox):
    inbox.take({"s001.ipynb": NEW, "scan.pdf": b"pdf"}, roster="id\ns001\ns002\n")
    [stray] = open_files(inbox.attempts())
    with pytest.raises(GridlabError, match="not on the roster"):
        inbox.decide(give_file, stray.key, "s009")
    inbox.decide(give_file, stray.key, "s002")
    assert inbox.enrolment().sender("s002").problem == "sent only scan.pdf"
    assert [tree(one.folder) for one in attempts_of(inbox.enrolment(), "s002")] == [{"scan.pdf": b"pdf"}]


def test_a_stray_that_is_later_taken_in_under_a_name_is_settled(inbox):
    inbox.take({f"a_1001_501_{NB}": OLD, "mine.ipynb": NEW})
    inbox.take({"1003.ipynb": NEW})
    assert open_files(inbox.attempts()) == []


def test_namesakes_can_be_told_apart_by_a_person(inbox):
    download = {f"{n}-7 - Student A - Jul 15, 2030 905 PM/{NB}": data for n, data in ((3001, OLD), (3002, NEW))}
    roster = "id,name\ns001,Student A\ns002,Student A\n"
    inbox.take(download, roster=roster)
    assert list(inbox.enrolment().unmatched()) == ["3001", "3002"]
    inbox.decide(name_student, "3001", "s002")
    inbox.decide(name_student, "3002", "s001")
    inbox.take(download, roster=roster)
    assert (counting(inbox, "s001"), counting(inbox, "s002"), inbox.enrolment().unmatched()) == (NEW, OLD, {})
    inbox.decide(name_student, "3001", "")
    assert inbox.enrolment().students == ["3001", "s001"]


def test_other_work_under_the_same_stray_name_is_asked_about_again(inbox):
    inbox.take({"Untitled.ipynb": OLD}, roster="id\ns001\n")
    inbox.decide(name_student, "Untitled", "s001")
    inbox.take({"Untitled.ipynb": OLD}, day=2)
    assert inbox.enrolment().students == ["s001"]
    inbox.take({"Untitled.ipynb": NEW}, day=3)
    assert inbox.enrolment().students == ["Untitled"]


@pytest.mark.parametrize("name", ["L_a_attempt_2030-01-1{}-09-00-00_a.ipynb", "x_LATE_7_50{}_a.ipynb", "a.ipynb"])
def test_a_chosen_attempt_counts_until_new_work_arrives_or_the_choice_is_undone(inbox, name):
    for day, data in ((1, OLD), (2, NEW)):
        [student] = inbox.take({name.format(day): data}, day=day).files
    latest, first = attempts_of(inbox.enrolment(), student)
    assert (latest.counts, first.counts) == (True, False)
    for key, expected in ((first.key, OLD), ("", NEW), (first.key, OLD)):
        inbox.decide(choose_attempt, student, key)
        inbox.take({name.format(2): NEW}, day=4)
        assert (counting(inbox, student), len(inbox.kept())) == (expected, 1)
    assert [attempt.key for attempt in attempts_of(inbox.enrolment(), student)] == [first.key, latest.key]
    inbox.take({name.format(3): NEW + b" "}, day=5)
    assert counting(inbox, student) == NEW + b" "


def test_a_group_mates_work_can_be_chosen_which_settles_the_flag(inbox):
    inbox.set(f'[labs.{LAB}]\ngroups = [["s001", "s002"]]')
    inbox.take({"s001.ipynb": OLD, "s002.ipynb": NEW})
    inbox.decide(choose_attempt, "s001", attempts_of(inbox.enrolment(), "s001")[1].key)
    assert (counting(inbox, "s001"), inbox.enrolment().flags("s001")) == (NEW, [])
