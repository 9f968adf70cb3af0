import re

import pytest

from builders import LABS, cell_of, editing_source, lab_of, lost_points, solved
from gridlab.authoring.release import faults_of
from gridlab.authoring.review import warnings_of
from gridlab.authoring.starter import start_course
from gridlab.course.folder import open_course
from gridlab.lab.known_answers import known_answers
from gridlab.lab.plans import load_plans
from gridlab.lab.source import load_source


def reviewed(course, name):
    lab = load_source(open_course(course), name).lab
    return lab, "\n".join(warnings_of(lab, load_plans(lab)))


def replace_in(notebook, cell, old, new):
    assert old in cell_of(notebook, cell)["source"]
    cell_of(notebook, cell)["source"] = cell_of(notebook, cell)["source"].replace(old, new)


@pytest.mark.parametrize("name", LABS)
def test_a_shipped_lab_gets_no_warning(name):
    assert warnings_of(lab_of(name), load_plans(lab_of(name))) == []


def test_a_renamed_task_is_warned_of_until_the_manuals_steps_are_done_and_then_keeps_its_hints(tmp_path):
    start_course(course := tmp_path / "course")
    with editing_source(course, "lab2_mazes") as notebook:
        replace_in(notebook, "transpose", "def transpose", "def flip")
        replace_in(notebook, "transpose_checks", '"transpose"', '"flip"')
    _, said = reviewed(course, "lab2_mazes")
    for warning in (
        "runs transpose",
        "leans on transpose",
        "transpose.toml do not define flip",
    ):
        assert warning in said

    with editing_source(course, "lab2_mazes") as notebook:
        replace_in(notebook, "transpose-explorer", "()", '("flip")')
        replace_in(notebook, "mat_mul_checks", '"transpose"', '"flip"')
    catalogue = course / "source/lab2_mazes/hidden/transpose.toml"
    catalogue.write_bytes(catalogue.read_bytes().replace(b"transpose", b"flip"))
    lab, said = reviewed(course, "lab2_mazes")
    assert said == ""
    mistake = known_answers(lab, "transpose")[0]
    assert lost_points(lab, solved(lab, transpose=mistake.spellings[0]))[1]["transpose"].verdict.mistake == mistake.name


def test_what_still_names_a_dropped_task_is_warned_of(tmp_path):
    start_course(course := tmp_path / "course")
    with editing_source(course, "lab2_mazes") as notebook:
        notebook["cells"] = [cell for cell in notebook["cells"] if not re.match("trace.path", cell["id"])]
        replace_in(notebook, "progress", "progress()", 'progress("tracePath")')
    _, said = reviewed(course, "lab2_mazes")
    for warning in ("trace_path.toml belongs to no task", 'card names "tracePath"', "write trace=None"):
        assert warning in said


@pytest.mark.parametrize(("option", "is_warned"), [("", True), (", tolerance=1e-9", False), (", tolerance=0", False)])
def test_floats_without_a_tolerance_are_warned_of(small_course, option, is_warned):
    with editing_source(small_course, "lab4") as notebook:
        check = f'check = Check("row_sums", points=2{option})\ncheck.example([[0.5, 1]], gives=[1.5])\ncheck.report()'
        cell_of(notebook, "row_sums_checks")["source"] = check
    assert ("tolerance=1e-9" in reviewed(small_course, "lab4")[1]) == is_warned


def test_packages_must_be_declared_and_installed(small_course):
    with editing_source(small_course, "lab4") as notebook:
        cell_of(notebook, "row_sums")["source"] += "\nimport dateutil.tz, json, numpy"
    assert reviewed(small_course, "lab4")[1].endswith("add the line python-dateutil to its requirements.txt.")
    needs = small_course / "source/lab4/requirements.txt"
    needs.write_text("Python_Dateutil\nnot-here; python_version < '3'\n", encoding="utf-16")
    assert reviewed(small_course, "lab4")[1] == ""
    needs.write_text("python-dateutil<1\nnot-here\ntwo words\n")
    old, missing, odd = faults_of(load_source(open_course(small_course), "lab4"))
    assert "but version" in old
    assert 'pip install "not-here"' in missing
    assert "is not a package" in odd
