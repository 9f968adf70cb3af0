"""Until the last due date, nothing that a student gets holds a hidden input or value. A test's text is never there."""

import shutil
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from builders import cell_of, editing_source, lab_of, run, solved
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.grading.result import TaskResult
from gridlab.grading.workers import grade
from gridlab.reports.gradescope import results_for, write_autograder
from gridlab.reports.hidden_tests import HiddenTests
from labkit.checks.verdict import Failure, Panel, Verdict
from teaching import page_text, run_feedback, run_grade

LATER = datetime(2999, 1, 15, tzinfo=UTC)
SECRETS = ["987000", "987654", "424242"]
CHECK = """check = Check("row_sums", points=2)
check.example([[1, 2]], gives=[3])
### BEGIN HIDDEN TESTS
check.example([[987000, 654]], gives=[987654], about="a sum of 987654")
### END HIDDEN TESTS
check.report()"""
ASSERTS = """assert double(1) == 2
### BEGIN HIDDEN TESTS
assert double(424242) == 848484, "Try a large one."  # the big case
### END HIDDEN TESTS"""
ANSWERS = {
    "row_sums": "def row_sums(table):\n    print(table)\n    return [sum(row) % 1000 for row in table]",
    "largest": "def double(x):\n    if x > 9:\n        raise ValueError(x)\n    return 2 * x",
}


@pytest.fixture(scope="module")
def graded_course(released_small_course, shared):
    """One student, on Canvas, who passes the visible tests and fails the hidden ones."""

    def build(root):
        shutil.copytree(released_small_course, root)
        with editing_source(root, "lab4") as notebook:
            cell_of(notebook, "row_sums_checks")["source"] = CHECK
            cell_of(notebook, "largest_checks")["source"] = ASSERTS
            model = "def double(x):\n    ### BEGIN SOLUTION\n    return x + x\n    ### END SOLUTION"
            cell_of(notebook, "largest")["source"] = model
        notebook = solved(lab_of("lab4", root), **ANSWERS)["lab4.ipynb"]
        write_files(root.with_name("in"), {"astudent_1001_50001_lab4.ipynb": notebook})
        run_grade(root, root.with_name("in"))

    return shared("hidden", build)


@pytest.fixture
def lab(graded_course):
    return lab_of("lab4", graded_course)


def secrets_given_out(course):
    texts = [path.read_text(encoding="utf-8") for path in (course / "feedback").rglob("*") if path.is_file()]
    if (archive := course / "reports/lab4/feedback.zip").exists():
        texts.append(zipfile.ZipFile(archive).read("astudent_1001_50001_lab4.ipynb").decode())
    return [secret for secret in SECRETS if any(secret in text for text in texts)]


@pytest.mark.parametrize(
    ("dates", "said"),
    [
        ('due = "2999-01-15 12:00"', "Until 2999-01-15 12:00 UTC"),
        ('due = "2020-01-15 12:00"\nextensions = {s002 = "2999-01-22 09:00"}', "Until 2999-01-22 09:00 UTC"),
        ('due = "2020-01-15 12:00"\nextensions = {s002 = "2020-01-22"}', ""),
        ("", "lab4 has no due date"),
    ],
    ids=["not due", "a classmate's extension", "all past", "no date"],
)
def test_pages_hold_back_hidden_values_until_the_last_due_date(graded_course, tmp_path, dates, said):
    course, is_held = shutil.copytree(graded_course, tmp_path / "course"), said.startswith("Until")
    (course / "gridlab.toml").write_text(f"version = 2\n[labs.lab4]\n{dates}")
    output, page = run_feedback(course), page_text(course, "1001")
    assert said in output and ("expected values" in output) == bool(said)
    assert secrets_given_out(course) == ([] if is_held else SECRETS)
    assert (f"whole page after {said.removeprefix('Until ')}" in page) == is_held
    assert "1 of 2 checks pass" in page and "sum(row) % 1000" in page
    assert "987654" in (course / "reports/lab4/report.html").read_text(encoding="utf-8")


def test_nbgraders_own_command_holds_back_the_same(graded_course, tmp_path):
    course = shutil.copytree(graded_course, tmp_path / "course")
    (course / "gridlab.toml").write_text('version = 2\n[labs.lab4]\ndue = "2999-01-15 12:00"')
    assert "Until 2999-01-15" in run("nbgrader", "generate_feedback", "lab4", cwd=course).stderr
    assert "held back" in page_text(course, "1001") and secrets_given_out(course) == []


def test_gradescope_shows_staff_alone_what_is_held_back(lab):
    result = grade(lab, solved(lab, **ANSWERS)).result
    *published, for_staff = (held := results_for(lab, result, HiddenTests(lab, LATER)))["tests"]
    assert not any(secret in str([published, held["output"]]) for secret in SECRETS)
    assert for_staff["visibility"] == "hidden" and all(secret in for_staff["output"] for secret in SECRETS)
    assert held["score"] == results_for(lab, result, HiddenTests(lab, None))["score"] == 1


def failed(mistake="", shown=(), **failure):
    return TaskResult(0, "424242", Verdict("f", "failed", failure=Failure(**failure), mistake=mistake, shown=shown))


@pytest.mark.parametrize(
    ("key", "result", "kept"),
    [
        ("testing", TaskResult(None, printed="424242", pictures=("424242",), drawings=("424242",)), ""),
        ("row_sums", failed(shown=(Panel("drawn", "", picture="424242"),), hint="It is 424242 too small."), ""),
        ("row_sums", failed(fault="Saved424242Error", problem="424242", request="424242"), ""),
        ("row_sums", failed(fault="IndexError", problem="IndexError: 424242"), "It raised IndexError."),
        ("row_sums", failed(fault="SyntaxError"), "the code has a syntax error"),
        ("row_sums", failed("adds columns", hint="Which way do rows run?"), "Which way do rows run?"),
    ],
)
def test_nothing_that_a_students_code_made_is_kept_but_a_general_hint_is(lab, key, result, kept):
    shown = HiddenTests(lab, LATER).for_student(key, result)
    assert "424242" not in repr(shown) and kept in shown.message and shown.score == result.score


def test_a_lab_without_hidden_tests_holds_nothing_back(lab):
    [notebook] = lab.notebooks
    cells = tuple(replace(cell, full=cell.source) for cell in notebook.cells)
    hidden = HiddenTests(replace(lab, notebooks=(replace(notebook, cells=cells),)), LATER)
    assert hidden.notice == "" and hidden.for_student("testing", result := TaskResult(None, printed="1")) == result


@pytest.mark.parametrize(
    "quoted",
    [
        'assert double(424242) == 848484, "Try a large one."  # the big case',
        "----> 3 assert double(424242)==848484",
        repr(ASSERTS.encode()),
        repr(repr(ASSERTS.replace('"', "'") + '"')),
    ],
)
def test_a_hidden_tests_text_stays_out_of_error_messages_and_output(lab, quoted):
    message = f"AssertionError: Try a large one.\n{quoted}\nassert double(1) == 2"
    plain = TaskResult(0, message, printed=message, drawings=(quoted,))
    for result in (plain, failed(problem=message)):
        shown = HiddenTests(lab, None).for_student("largest", result)
        assert "848484" not in repr(shown)
        assert "AssertionError: Try a large one." in shown.message and "assert double(1) == 2" in shown.message


def test_the_autograder_knows_the_last_due_date(graded_course, lab, tmp_path):
    course = shutil.copytree(graded_course, tmp_path / "course")
    dates = 'due = "2020-01-15 12:00"\nextensions = {s002 = "2999-01-22 09:00"}'
    (course / "gridlab.toml").write_text(f"version = 2\ngrace_minutes = 15\n[labs.lab4]\n{dates}")
    shutil.unpack_archive(write_autograder(open_course(course), lab), tmp_path / "source")
    write_files(tmp_path / "submission", solved(lab, **ANSWERS))
    run("python", "-m", "gridlab.reports.gradescope", "source", "submission", "results/results.json", cwd=tmp_path)
    assert "held back until 2999-01-22 09:15 UTC" in (tmp_path / "results/results.json").read_text()
