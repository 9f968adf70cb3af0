"""What a person entered is never lost, and never stands unseen over other work."""

from builders import cell_of, editing_source, gradebook, hand_in, mark_by_hand, solved
from gridlab.course.folder import open_course
from gridlab.store.cells import REMOVED, RemovedMark
from gridlab.store.database import open_gradebook
from gridlab.store.entries import Entries, HandMark, Writer
from teaching import page_text, run_feedback, run_grade, scores


def rename_task(course, name):
    with editing_source(course, "lab4") as notebook:
        cell_of(notebook, "testing")["metadata"]["nbgrader"]["grade_id"] = name


def test_marks_follow_a_renamed_notebook_and_come_back_with_a_tasks_id(small_course, lab4):
    course = small_course
    for student in ("s001", "s002"):
        hand_in(course, "lab4", student, solved(lab4))
    run_grade(course)
    for student in ("s001", "s002"):
        mark_by_hand(course, "lab4", student, "testing", 0.75, "Say why.")

    rename_task(course, "explaining")
    assert "Gone from the lab: testing" in run_grade(course)
    assert scores(course) == {"s001": "4", "s002": "4"}
    hand_in(course, "lab4", "s002", solved(lab4, testing="Another answer."))
    rename_task(course, "testing")
    said = run_grade(course)
    assert "s002, testing: the manual mark 0.75 is back, but may no longer fit" in said and "s001, testing" not in said
    assert scores(course) == {"s001": "4.75", "s002": "4.75"}

    mark_by_hand(course, "lab4", "s002", "testing", None)
    (course / "source/lab4/lab4.ipynb").rename(course / "source/lab4/tables.ipynb")
    assert "Gone from" not in run_grade(course)
    assert scores(course) == {"s001": "4.75", "s002": "4"}
    run_feedback(course)
    assert "Say why." in page_text(course, "s001")


def test_a_removed_mark_whose_notebook_is_not_known_comes_back(small_course, lab4):
    with open_gradebook(open_course(small_course)) as book:
        REMOVED.put(book.db, "lab4", "s001", RemovedMark(manual_score=1.0), "/testing")
        book.db.commit()
    hand_in(small_course, "lab4", "s001", solved(lab4))
    assert "the manual mark 1 is back" in run_grade(small_course)
    assert scores(small_course) == {"s001": "5"}


def test_zeros_for_an_unreadable_file_are_listed_when_the_real_one_arrives(small_course, lab4):
    course = small_course
    hand_in(course, "lab4", "s001", {"lab4.ipynb": b"%PDF-1.7"})
    run_grade(course)
    for cell in ("row_sums_checks", "largest_checks", "testing"):
        mark_by_hand(course, "lab4", "s001", cell, 0)
    hand_in(course, "lab4", "s001", solved(lab4))
    said = run_grade(course)
    assert "s001, row_sums: the manual mark 0 stands over work that could not be graded then, and now earns 2" in said
    assert "s001, testing: the manual mark 0 stands over" in said
    assert "want another look: s001, row_sums; s001, largest; s001, testing" in run_feedback(course)


def test_a_mark_is_written_only_over_the_one_that_the_marker_saw(small_course, lab4):
    hand_in(small_course, "lab4", "s001", solved(lab4))
    run_grade(small_course)
    with gradebook(small_course) as book:
        writer = Writer(entries := Entries(book, lab4))
        assert writer.enter_by_hand("s001", "testing", HandMark(), HandMark(1, None, "Good."))
        assert not writer.enter_by_hand("s001", "testing", HandMark(), HandMark(0))
        assert not writer.enter_by_hand("s001", "testing", HandMark(1), HandMark(0))
        writer.commit()
        entries.read()
        assert entries.by_hand("s001", "testing") == HandMark(1, None, "Good.")
