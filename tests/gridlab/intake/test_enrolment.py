"""Drops, groups and extensions."""

from datetime import UTC, datetime

import pytest

from downloads import LAB, NB, NEW, OLD, STAMP
from gridlab.errors import GridlabError
from gridlab.store.enrolment import remember_export
from gridlab.store.identity import match

CANVAS = "Student,ID,SIS Login ID,Section\nStudent A,1001,s001,1\nStudent B,1002,s002,1\nStudent C,1003,s003,1\n"
TEAMS = {f"Team Red_12_assignsubmission_file/{NB}": NEW, f"Team Blue_13_assignsubmission_file/{NB}": OLD}
DUE = f'[labs.{LAB}]\ndue = "2030-01-15 23:59"\n'


def worksheet(*rows, first=11):
    """Each row is a group and a status."""
    lines = [
        f'Participant {first + n},Student {"ABCD"[n]},{group},"{status}",,"Monday, 15 July 2030, 9:05 PM"'
        for n, (group, status) in enumerate(rows)
    ]
    return "\n".join(["Identifier,Full name,Group,Status,Grade,Last modified (submission)", *lines])


IN_TEAMS = [("Team Red", ""), ("Team Blue", ""), ("Team Red", "")]


def works(enrolment):
    return {student: enrolment.work_of(student) for student in enrolment.students}


@pytest.mark.parametrize("key", ["1002", "S002", "Student B"])
def test_a_dropped_student_is_neither_graded_nor_missing_after_any_intake(inbox, key):
    inbox.set(f'dropped = ["{key}", "s003"]')
    for _ in range(2):
        inbox.take({f"a_1001_501_{NB}": NEW, f"b_1002_502_{NB}": NEW}, roster=CANVAS)
        enrolment = inbox.enrolment()
        assert enrolment.students == list(enrolment.submitted) == list(enrolment.senders) == ["1001"]
        assert enrolment.missing() == enrolment.notes() == []
        assert list(map(enrolment.is_dropped, enrolment.roster.people)) == [False, True, True]


def test_a_drop_that_fits_no_one_is_noted_and_one_that_fits_two_is_refused(inbox):
    inbox.take({"s001.ipynb": NEW}, roster="id,name\ns001,Student A\ns002,Student A\n")
    inbox.set('dropped = ["s009"]')
    assert inbox.enrolment().notes() == ["dropped has s009, which fits no one."]
    inbox.set('dropped = ["Student A"]')
    with pytest.raises(GridlabError, match="could be"):
        inbox.enrolment()


def test_a_group_shares_its_work_and_its_extension_whichever_ids_name_it(inbox):
    inbox.set(f'{DUE}groups = [["s001", "s002"]]\nextensions.s001 = 2030-01-22')
    inbox.take({f"b_1002_502_{NB}": NEW}, roster=CANVAS)
    enrolment = inbox.enrolment()
    assert works(enrolment) == {"1001": "1002", "1002": "1002"}
    assert enrolment.missing() == ["Student C (s003)"]
    assert enrolment.deadline().due_for("1002").day == 22
    assert match(enrolment.roster, enrolment.senders, enrolment.students).sure == {"1001": 0, "1002": 1}


def test_a_group_keeps_the_work_of_a_member_who_is_dropped(inbox):
    inbox.set(f'dropped = ["s001"]\n[labs.{LAB}]\ngroups = [["s001", "s002"]]')
    inbox.take({"s001.ipynb": NEW, "s002.pdf": b""})
    assert (works(inbox.enrolment()), inbox.enrolment().submitted) == ({"s002": "s001"}, {"s001"})


@pytest.mark.parametrize(("second", "counts", "flags"), [(NEW, "1002", 1), (OLD, "1001", 0)])
def test_where_members_send_different_work_the_latest_counts_and_is_flagged(inbox, second, counts, flags):
    inbox.set(f"[labs.{LAB}]\ngroups = [[1001, 1002]]")
    inbox.take({f"a_1001_501_{NB}": OLD, f"b_1002_502_{NB}": second})
    assert works(inbox.enrolment()) == {"1001": counts, "1002": counts}
    assert len(inbox.enrolment().flags("1001")) == flags


@pytest.mark.parametrize("worksheet_comes", ["first", "later"])
def test_a_moodle_groups_number_is_not_a_participants(inbox, worksheet_comes):
    inbox.take(TEAMS, roster=worksheet(*IN_TEAMS) if worksheet_comes == "first" else None)
    (inbox.root / "roster.csv").write_text(worksheet(*IN_TEAMS))
    enrolment = inbox.enrolment()
    assert works(enrolment) == {"11": "group-12", "12": "group-13", "13": "group-12"}
    assert (enrolment.name("12"), enrolment.missing(), enrolment.notes()) == ("Student B", [], [])
    assert inbox.work("group-12") == {NB: NEW} | ({"timestamp.txt": STAMP} if worksheet_comes == "first" else {})


def test_a_group_that_came_in_as_a_participant_gets_no_ones_line_and_is_put_right(inbox):
    download = {f"Otters_12_assignsubmission_file/{NB}": NEW, f"Default group_assignsubmission_file/{NB}": OLD}
    sheet = worksheet(("Otters", ""), ("Default group", ""))
    inbox.take(download)
    (inbox.root / "roster.csv").write_text(sheet)
    assert "Take the download in again" in str(inbox.enrolment().unmatched()["12"])
    inbox.take(download, roster=sheet)
    assert works(inbox.enrolment()) == {"11": "group-12", "12": "group-default"}


def test_groups_and_extensions_outlast_the_worksheet(inbox):
    inbox.set(DUE)
    inbox.take(TEAMS, roster=worksheet(*IN_TEAMS))
    status = "Submitted for grading - Extension granted until: Tuesday, 22 January 2030, 11:59 PM"
    (roster := inbox.root / "roster.csv").write_text(worksheet(("Team Red", status), *IN_TEAMS[1:]))
    remember_export(inbox.open(), LAB, inbox.db)
    roster.write_text(worksheet(*[("Team Blue", "")] * 3, first=21))
    enrolment = inbox.enrolment()
    assert works(enrolment) == {"11": "group-12", "12": "group-13", "13": "group-12"}
    assert [enrolment.deadline().due_for(student).day for student in enrolment.students] == [22, 15, 22]


@pytest.mark.parametrize(
    ("status", "day", "flag"),
    [
        ("Submitted for grading - 2 days 3 hours late", 15, ""),
        ("Submitted for grading - Extension granted until: Tuesday, 22 January 2030, 11:59 PM - Graded", 22, ""),
        ("Zur Bewertung abgegeben - Verlängertes Abgabeende bis: Dienstag, 22. Januar 2030, 23:59", 22, ""),
        ("Submitted for grading - Extension granted until: 01/02/2030, 23:59", 15, "unclear"),
        ("Draft (not submitted)", 15, "draft"),
    ],
)
def test_moodles_status_gives_an_extension_or_a_flag(inbox, status, day, flag):
    inbox.set(DUE)
    inbox.take({f"Student A_11_assignsubmission_file/{NB}": NEW}, roster=worksheet(("", status)))
    enrolment = inbox.enrolment()
    assert enrolment.deadline().due_for("11").day == day
    assert [flag in str(text) for text in enrolment.flags("11")] == ([True] if flag else [])


def test_a_canvas_student_with_an_extension_is_not_late(inbox):
    inbox.set(f"{DUE}extensions.s001 = 2030-01-22")
    inbox.take({f"a_LATE_1001_501_{NB}": NEW, f"b_LATE_1002_502_{NB}": NEW}, roster=CANVAS)
    assert list(map(inbox.enrolment().marked_late_by, ["1001", "1002"])) == ["", "Canvas"]


def test_the_courses_penalty_also_applies_to_a_date_from_elsewhere(inbox):
    inbox.set("penalty_per_day = 10")
    assert inbox.enrolment().deadline() is None
    assert inbox.enrolment().deadline(datetime(2030, 1, 15, tzinfo=UTC)).penalty_per_day == 10


def test_ids_that_may_be_one_students_are_noted(inbox):
    inbox.take({"s001.ipynb": OLD, "s001 (1).ipynb": NEW, "s002.ipynb": NEW})
    assert inbox.enrolment().notes() == ["s001 and s001 (1) are marked apart, but may be one student."]
