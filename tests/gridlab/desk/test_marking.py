"""Marks, rubrics, several markers and the history."""

import shutil
import sqlite3
from contextlib import closing, nullcontext

import pytest

from builders import ROOT, cell_of, editing_source, gradebook, graded, hand_in, lab_of, mark_by_hand, run, solved
from desk_course import LAB, opened
from gridlab import pipeline
from gridlab.desk import history
from gridlab.desk.answers import answer_of
from gridlab.desk.history import Conflict
from gridlab.desk.holds import Marker
from gridlab.desk.marking import Marking
from gridlab.desk.question import Question
from gridlab.desk.undoing import undo
from gridlab.errors import GridlabError
from gridlab.lab.source import load_source
from gridlab.store.database import open_gradebook

A, B = Marker("Marker A", "a"), Marker("Marker B", "b")


def question(desk, key="drawing"):
    desk.refresh()
    return Question(desk, list(desk.lab.tasks).index(key) + 1)


def save(desk, student, marking, key="drawing", marker=A, identical=False):
    asked = question(desk, key)
    return asked.save(marker, student, asked.seen(student), marking, identical)


def set_points(desk, points):
    asked = question(desk)
    lines = [(item.id, item.text, points.get(item.id, item.points)) for item in asked.items]
    return asked.change_rubric(A, asked.seen("s001").split(".")[-1], lines)


def in_nbgrader(root, student, cell="drawing"):
    with gradebook(root) as book:
        grade = book.find_grade(cell, LAB, LAB, student)
        return grade.manual_score, grade.needs_manual_grade


def undo_last(desk):
    undo(desk, A.name, history.changes(desk.entries)[0])


def test_a_mark_reaches_nbgrader_and_with_its_rubric_the_students_page(desk, root):
    save(desk, "s001", Marking([1, 2], 0.25, "**Good**"))
    assert in_nbgrader(root, "s001") == (1.25, False)
    run("gridlab", "feedback", LAB, cwd=root)  # The desk is open, and holds no lock.
    page = (root / "feedback/s001" / LAB / f"{LAB}.html").read_text(encoding="utf-8")
    assert "<strong>Good</strong>" in page and "Walls are clear" in page


def test_changing_an_item_rescores_all_who_have_it_and_can_be_undone(desk, root):
    for student, ticks in {"s001": [1], "s002": [1, 2, 3, 4], "s003": [2], "s004": [1]}.items():
        save(desk, student, Marking(ticks, 0))
    mark_by_hand(root, LAB, "s004", "drawing", 0.1)
    assert set_points(desk, {1: 1}).students == ["s001"]
    assert [in_nbgrader(root, f"s00{n}")[0] for n in (1, 2, 3, 4)] == [1, 2, 0.5, 0.1]
    change = history.changes(desk.entries)[0]
    save(desk, "s007", Marking([1], 0))
    undo(desk, B.name, change)
    assert [in_nbgrader(root, f"s00{n}")[0] for n in (1, 2, 7)] == [0.5, 2, 0.5]


def test_an_edit_of_the_notebooks_table_rescores_too(desk, root):
    save(desk, "s001", Marking([1, 2], 0))
    with editing_source(root, LAB) as notebook:
        ask = cell_of(notebook, "ask")
        ask["source"] = ask["source"].replace("Walls are clear | 0.5", "Walls stand out | 1")
    assert question(desk).items[0].text == "Walls stand out"
    assert in_nbgrader(root, "s001") == (1.5, False)


def test_an_item_that_is_ticked_cannot_be_removed(desk):
    save(desk, "s001", Marking([1], 0))
    asked = question(desk)
    with pytest.raises(GridlabError, match="ticked on 1 of"):
        asked.change_rubric(A, asked.seen("s001").split(".")[-1], [])
    assert len(question(desk).items) == 4


def test_identical_answers_are_marked_at_once_unless_marked_or_held(desk, root):
    save(desk, "s004", Marking(None, 0.5))
    desk.holds.take_first(B, "drawing", ["x999"])
    assert question(desk).identical("s007", B) == ["x999"]
    assert save(desk, "s007", Marking(None, 2), identical=True).students == ["s007"]
    assert save(desk, "s001", Marking([1], 0, "Why?"), "testing", identical=True).students == ["s001", "s002"]
    assert in_nbgrader(root, "s002", "testing") == (0.5, False)
    undo_last(desk)
    assert in_nbgrader(root, "s001", "testing") == in_nbgrader(root, "s002", "testing") == (None, True)


def test_each_marker_gets_an_answer_that_nobody_holds_even_at_another_desk(desk, root):
    with opened(root) as other:
        markers = [Marker("Marker", str(n)) for n in range(7)]
        taken = [question((desk, other)[n % 2]).take_waiting(marker) for n, marker in enumerate(markers)]
    assert sorted(taken[:6]) == ["s001", "s002", "s003", "s004", "s007", "x999"] and taken[6] is None
    assert question(desk).take_waiting(markers[3]) == taken[3]


def test_nobody_overwrites_a_mark_that_they_have_not_seen(desk, root):
    asked = question(desk)
    seen = asked.seen("s001")
    save(desk, "s001", Marking([1], 0), marker=B)
    with pytest.raises(Conflict, match="Marker B changed"):
        asked.save(A, "s001", seen, Marking([2, 3], 0), False)
    seen = asked.seen("s001")
    mark_by_hand(root, LAB, "s001", "drawing", 2)
    with pytest.raises(Conflict, match="formgrader"):
        asked.save(A, "s001", seen, Marking([2, 3], 0), False)
    with pytest.raises(Conflict, match="changed since"):
        undo_last(desk)
    assert in_nbgrader(root, "s001") == (2, False)


def test_marks_outlast_a_grade_beside_the_desk_and_a_new_answer_is_not_marked_unseen(desk, root):
    save(desk, "s002", Marking([1], 0))
    asked = question(desk)
    seen = asked.seen("s001")
    hand_in(root, LAB, "s001", solved(lab_of(LAB, root), drawing="print('new')"))
    assert graded(root, LAB, status=1)["s002"]["tasks"]["drawing"]["score"] == 0.5
    with pytest.raises(Conflict, match="graded again"):
        asked.save(A, "s001", seen, Marking([1], 0), False)


def test_a_mark_given_while_a_new_answer_is_being_graded_waits_for_another_look(desk, root):
    hand_in(root, LAB, "s001", solved(lab_of(LAB, root), drawing="print('new')"))

    def mark_meanwhile(*_):
        save(desk, "s001", Marking([1], 0))

    with open_gradebook(desk.course) as book:
        lab = pipeline.OpenLab(desk.course, book, load_source(desk.course, LAB))
        pipeline.grade_students(lab, ["s001"], pipeline.Options(progress=lambda _: nullcontext(mark_meanwhile)))
    assert in_nbgrader(root, "s001") == (0.5, True)


def test_the_history_has_who_when_and_the_old_value_after_a_restart(root):
    with opened(root) as desk:
        save(desk, "s001", Marking(None, 1, "Partly."), "row_sums")
        save(desk, "s001", Marking(None, 1.5), "row_sums", B)
    with opened(root) as desk:
        last = history.changes(desk.entries)[0]
        [edit] = last.edits
        assert (last.who, edit.old["score"], edit.old["comment"], edit.new["score"]) == (B.name, 1, "Partly.", 1.5)
        assert last.time.endswith("+00:00")
        for change in history.changes(desk.entries, most=2):
            undo(desk, change.who, history.find_change(desk.entries, change.time))
        assert in_nbgrader(root, "s001", "row_sums_checks") == (None, False)
        undo_last(desk)
        assert in_nbgrader(root, "s001", "row_sums_checks") == (1, False)


@pytest.mark.parametrize(
    "marking", [Marking(None, 2.5), Marking(None, -1), Marking([9], 0), Marking(comment="x" * 10**5)]
)
def test_a_mark_that_cannot_be_right_is_refused_and_leaves_no_trace(desk, root, marking):
    before = history.changes(desk.entries)
    with pytest.raises(GridlabError):
        save(desk, "s001", marking)
    assert in_nbgrader(root, "s001") == (None, True) and history.changes(desk.entries) == before


def test_names_are_hidden_in_the_answer_too(desk):
    answer = answer_of(desk, "s001", "drawing")
    assert "s001" in answer.code and "s001" not in answer_of(desk, "s001", "drawing", with_name=False).code


def test_records_of_a_later_version_are_refused(desk, root):
    with closing(sqlite3.connect(root / "gradebook.db")) as db, db:
        db.execute("UPDATE gridlab_record SET version = 3")
    with pytest.raises(GridlabError, match="Upgrade gridlab"):
        desk.refresh()


def test_a_course_of_the_first_release_can_be_marked_as_it_stands(tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/course_v1.zip", tmp_path)
    with opened(tmp_path) as desk:
        assert "-5" in answer_of(desk, "s001", "testing").code
        save(desk, "s001", Marking([1], 0), "testing")
    assert in_nbgrader(tmp_path, "s001", "testing") == (0.5, False)


def test_nbgraders_copy_of_a_late_penalty_follows_a_mark(root):
    (root / "gridlab.toml").write_text(f'version = 1\npenalty_per_day = 50\n[labs.{LAB}]\ndue = "2030-01-15 12:00"')
    (root / "submitted" / "s001" / LAB / "timestamp.txt").write_text("2030-01-15 13:00:00 UTC")
    run("gridlab", "grade", LAB, "--jobs", 1, "--course", root, status=1)
    with opened(root) as desk:
        before = desk.entries.students["s001"].notebooks[LAB].penalty
        desk.keep_in_step(save(desk, "s001", Marking(None, 2)))
    with gradebook(root) as book:
        assert book.find_submission(LAB, "s001").late_submission_penalty == before + 1
