"""The queue of doubts, and what becomes of a decision."""

import json
from dataclasses import replace

import pytest

from builders import cell_of, editing_source, gradebook, graded, hand_in, lab_of, run, sheet, solved
from desk_course import LAB, WRONG_SUMS, is_flagged, opened, with_two_versions
from gridlab.course.folder import exclusively
from gridlab.desk import history
from gridlab.desk.doubts import all_cases
from gridlab.desk.history import Conflict
from gridlab.desk.question import Question
from gridlab.desk.settling import DecisionForm, settle
from gridlab.desk.undoing import undo
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.notes import DifferentVersions, Note


def case_of(desk, student):
    desk.refresh()
    return next(case for case in all_cases(desk) if case.student == student)


def form_for(desk, student, action, value="", score=None, reason=""):
    case = case_of(desk, student)
    return DecisionForm(case.id, case.seen, case.doubts[0].key if case.doubts else "", action, value, score, reason)


def decide(desk, *arguments, **options):
    return settle(desk, "Marker A", form_for(desk, *arguments, **options))


def open_doubts(desk):
    desk.refresh()
    return {case.student: [type(doubt).__name__ for doubt in case.doubts] for case in all_cases(desk) if case.doubts}


EVERY_DOUBT = {
    "": ["FitsNoStudent"],
    "s004": ["DifferentVersions"],
    "s005": ["BadFiles"],
    "s006": ["NothingUsable"],
    "s007": ["RivalNotebooks"],
    "x999": ["NotOnRoster"],
}


def test_each_doubt_comes_with_its_evidence(desk):
    assert open_doubts(desk) == EVERY_DOUBT
    assert [file.media_type for file in case_of(desk, "s006").files] == ["application/pdf"]
    assert "Who wrote this?" in case_of(desk, "").files[0].as_text(desk.lab)
    two = case_of(desk, "s007")
    assert {file.name for file in two.notebooks_in(two.doubts[0])} == {"lab4.ipynb", "final.ipynb"}


def test_decisions_reach_the_sheet_and_the_page_outlast_a_regrade_and_can_be_undone(desk, root):
    changes = [
        decide(desk, "s004", "version", "1", reason="The second was a try-out."),
        decide(desk, "s005", "accept", reason="Asked for it again."),
        decide(desk, "s006", "mark", score=5.5, reason="Marked from the PDF."),
        decide(desk, "s007", "notebook", "final.ipynb", reason="The later file."),
        decide(desk, "x999", "student", "s008", reason="A slip in the name."),
        decide(desk, "", "student", "s009", reason="Asked in class."),
    ]
    with editing_source(root, LAB) as notebook:
        cell_of(notebook, "ask")["source"] += "\n\nSo that everyone is graded again."
    students = graded(root, LAB, root / "download", status=None)
    assert open_doubts(desk) == {} and not any(student["flagged"] for student in students.values())
    assert not any(is_flagged(root, student) for student in ("s004", "s005", "s007"))
    run("gridlab", "feedback", LAB, cwd=root)
    run("gridlab", "export", LAB, "--to", "csv", "--output", "marks.csv", cwd=root)
    rows = sheet(root / "marks.csv")
    scores = {"s004": "4", "s005": "", "s006": "5.5", "s007": "4", "s008": "4", "s009": "4"}
    for (student, score), change in zip(scores.items(), changes):
        reason = change.summary.partition("Reason: ")[2]
        assert rows[student]["score"] == score and reason in " ".join(rows[student].values())
        assert reason in (root / "feedback" / student / LAB / f"{LAB}.html").read_text(encoding="utf-8")

    for change in changes:
        undo(desk, "Marker B", change)
    assert graded(root, LAB, status=1)["s004"]["score"] == 2
    assert open_doubts(desk) == EVERY_DOUBT and is_flagged(root, "s004")


def test_new_work_opens_a_doubt_again_and_a_total_does_not_lapse_silently(desk, root):
    decide(desk, "s004", "accept")
    decide(desk, "s005", "mark", score=3)
    decide(desk, "s007", "mark", "row_sums", 1)
    assert not open_doubts(desk).keys() & {"s004", "s005", "s007"}
    lab = lab_of(LAB, root)
    hand_in(root, LAB, "s004", with_two_versions(solved(lab, testing="Something else.")))
    hand_in(root, LAB, "s005", solved(lab))
    students = graded(root, LAB, status=1)
    assert students["s004"]["flagged"] and is_flagged(root, "s004")
    assert students["s005"]["score"] == 4 and "total of 3 no longer counts" in students["s005"]["notes"][0]
    assert students["s007"]["tasks"]["row_sums"]["score"] == 1 and not students["s007"]["flagged"]
    decide(desk, "s005", "accept")
    assert "s005" not in open_doubts(desk)


def test_an_earlier_attempt_can_be_made_to_count(desk, root):
    write_files(root / "again/s001", solved(lab_of(LAB, root), row_sums=WRONG_SUMS))
    assert graded(root, LAB, root / "again", status=1)["s001"]["score"] == 2
    choice = form_for(desk, "s001", "attempt", case_of(desk, "s001").attempts[1][0].key, reason="Sent by mistake.")
    with exclusively(desk.course), pytest.raises(GridlabError, match="Another gridlab run"):
        settle(desk, "Marker A", choice)
    settle(desk, "Marker A", choice)
    assert graded(root, LAB, root / "again", status=1)["s001"]["score"] == 4
    assert "Sent by mistake." in case_of(desk, "s001").mark.reasons[-1]
    counting = case_of(desk, "s001").attempts[0][0].key
    undo(desk, "Marker A", history.changes(desk.entries)[0])
    assert case_of(desk, "s001").attempts[0][0].key != counting


def test_two_markers_cannot_both_settle_one_doubt(desk):
    late = form_for(desk, "s006", "mark", score=1)
    decide(desk, "s006", "mark", score=5)
    with pytest.raises(Conflict, match="Marker A"):
        settle(desk, "Marker B", late)
    assert case_of(desk, "s006").mark.score == 5


@pytest.mark.parametrize(
    "slip", [{"score": 8}, {"score": None}, {"value": "nothing"}, {"action": "version"}, {"action": "student"}]
)
def test_a_decision_that_cannot_be_right_is_refused(desk, slip):
    with pytest.raises(GridlabError):
        settle(desk, "Marker A", replace(form_for(desk, "s006", "mark", score=1), **slip))
    assert open_doubts(desk) == EVERY_DOUBT


def test_a_flag_raised_in_the_formgrader_joins_the_queue(desk, root):
    with gradebook(root) as book:
        book.find_submission_notebook(LAB, LAB, "s001").flagged = True
        book.db.commit()
    assert open_doubts(desk)["s001"] == ["FlaggedByHand"]
    decide(desk, "s001", "accept")
    assert not is_flagged(root, "s001")


def test_a_reworded_doubt_stays_settled_and_words_for_staff_stay_out_of_the_decision(desk, monkeypatch):
    decide(desk, "s004", "accept")
    assert "Ask for" in str(case_of(desk, "s005").doubts[0]) and "Ask for" not in decide(desk, "s005", "accept").summary
    monkeypatch.setattr(Note, "__str__", lambda note: "Other words.")
    monkeypatch.setattr(DifferentVersions, "fact", "Other words.")
    assert not open_doubts(desk).keys() & {"s004", "s005"}


def test_a_flag_goes_with_its_cause_unless_a_person_raised_it(desk, root):
    def set_flag(student, flagged):
        with gradebook(root) as book:
            book.find_submission_notebook(LAB, LAB, student).flagged = flagged
            book.db.commit()

    set_flag("s001", True)
    set_flag("s007", False)
    graded(root, LAB, status=1)
    assert not is_flagged(root, "s007")
    for files in (with_two_versions(solved(lab_of(LAB, root))), solved(lab_of(LAB, root))):
        for student in ("s001", "s002"):
            hand_in(root, LAB, student, files)
        has_doubt = graded(root, LAB, status=1)["s002"]["flagged"]
        assert is_flagged(root, "s001") and is_flagged(root, "s002") == has_doubt
    assert open_doubts(desk) == {**EVERY_DOUBT, "s001": ["FlaggedByHand"]}


def test_alike_answers_are_listed_under_the_student_whom_a_marker_named(desk, root):
    (root / "roster.csv").write_text((root / "roster.csv").read_text().replace("s002,Student 2\n", ""))
    decide(desk, "s002", "student", "s008")
    pairs = json.loads(run("gridlab", "similar", LAB, "--json", cwd=root).stdout)["pairs"]
    assert pairs[0]["students"] == ["s001", "s008"]
    assert "s001 (Student 1) and s008 (Student 8)" in run("gridlab", "similar", LAB, cwd=root).stdout


def test_a_file_that_was_left_out_no_longer_counts_as_lost(desk, root):
    for student in ("s005", "s006"):
        decide(desk, student, "mark", score=0)
    decide(desk, "", "accept")
    assert graded(root, LAB, root / "download", status=0)["s006"]["score"] == 0


def test_a_groups_work_is_settled_and_marked_once_for_all_its_members(root):
    (root / "gridlab.toml").write_text(f'version = 1\n[labs.{LAB}]\ngroups = [["s008", "s004"]]')
    with opened(root) as desk:
        assert open_doubts(desk) == EVERY_DOUBT
        assert case_of(desk, "s004").title == "Student 4 (s004) & Student 8 (s008)"
        decide(desk, "s004", "mark", "drawing", 1.5, reason="Seen in class.")
        assert "s004" not in open_doubts(desk)
    run("gridlab", "export", LAB, "--to", "csv", "--course", root)
    rows = sheet(root / "reports" / LAB / "marks.csv")
    assert rows["s004"]["drawing"] == rows["s008"]["drawing"] == "1.5"
    assert "Seen in class." in rows["s008"]["reason"]


def test_a_marker_chooses_between_the_works_of_group_mates_and_can_undo_it(root):
    (root / "gridlab.toml").write_text(f'version = 1\n[labs.{LAB}]\ngroups = [["s001", "s003"]]')
    with opened(root) as desk:
        assert open_doubts(desk) == {**EVERY_DOUBT, "s001": ["RivalWork"]}
        assert "s003" not in Question(desk, 1).students
        _, (other, _) = case_of(desk, "s001").attempts
        change = decide(desk, "s001", "attempt", other.key)
        assert open_doubts(desk) == EVERY_DOUBT
        assert desk.owners["s003"] == ["s001", "s003"] and "s001" not in Question(desk, 1).students
        assert all(mark.reasons for mark in case_of(desk, "s003").marks)
        undo(desk, "Marker A", change)
        desk.refresh()
        assert desk.owners["s001"] == ["s001", "s003"]
