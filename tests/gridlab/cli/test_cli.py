import json
import re
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest

from builders import LABS, hand_in, run, sheet, solved
from gridlab.cli.main import main


@pytest.mark.parametrize("command", ["", "demo", "init", "release", "grade", "feedback", "export", "audit", "new"])
def test_help_loads_nothing_heavy(command):
    done = run("gridlab", *command.split(), "--help", PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.startswith(f"usage: gridlab {command}".rstrip())
    loaded = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "argparse" in loaded
    assert not loaded & {"nbgrader", "nbformat", "matplotlib", "IPython", "sqlalchemy", "rich", "labkit"}


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("grade lab5", "Did you mean lab4?"),
        ("grade lab4 nowhere.zip", "nowhere.zip"),
        ("grade lab4 --course nowhere", "gridlab init"),
        ("grade lab4 --course release", "is not a course"),
        ("grade lab4 --scheduler nonsense://", "Check the address"),
        ("feedback lab4", "gridlab grade lab4"),
        ("export lab4 --to csv", "gridlab grade lab4"),
        ("release lab4 other", "Its labs are: lab4"),
        ("audit lab4 --task nothing", "row_sums"),
        ("new lab4", "already exists"),
        ("new ../up", "Use letters"),
        ("init .", "not an empty folder"),
        ("demo --output .", "not an empty folder"),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_what_to_do(call, advice, small_course, lab4, monkeypatch, capsys):
    hand_in(small_course, "lab4", "s001", solved(lab4))
    monkeypatch.chdir(small_course)
    monkeypatch.setattr("gc.freeze", lambda: None)
    assert main(call.split()) == 2
    assert advice in capsys.readouterr().err


def test_json_is_alone_on_stdout_and_an_unreadable_file_fails_only_its_student(small_course, lab4):
    for noisy in ("nbgrader_config.py", "source/lab4/hidden/reference.py"):
        with open(small_course / noisy, "a") as file:
            file.write("import os\nprint('noise')\nos.write(1, b'noise')\n")
    hand_in(small_course, "lab4", "s001", solved(lab4, row_sums=None, largest=None, testing=None))
    hand_in(small_course, "lab4", "s002", {"lab4.ipynb": b'{"cells": ['})
    done = run("gridlab", "grade", "lab4", "--json", cwd=small_course, status=1)
    report = json.loads(done.stdout)
    empty, broken = report["students"]
    assert (report["version"], report["lab"]) == (1, "lab4")
    assert (empty["id"], empty["status"], empty["score"], empty["max"]) == ("s001", "graded", 0, 5)
    assert set(empty["tasks"]["row_sums"]) == {"score", "max", "needs_marking", "message"}
    assert (broken["status"], broken["score"]) == ("failed", None)
    assert "cut off" in broken["notes"][0]
    assert "s002" in done.stderr


def test_the_demo_grades_a_varied_class_on_each_lab_and_names_pages_that_exist(tmp_path):
    (tmp_path / "here").mkdir()
    said = run("gridlab", "demo", "--output", tmp_path / "a demo", cwd=tmp_path / "here").stdout
    assert not list((tmp_path / "here").iterdir())
    pages = re.findall(r"file://\S+", said)
    assert len(pages) == 6
    for page in pages:
        with open(url2pathname(urlparse(page).path), encoding="utf-8") as file:
            assert "</html>" in file.read()
    for lab in LABS:
        rows = sheet(tmp_path / "a demo/reports" / lab / "marks.csv").values()
        shares = sorted(float(row["score"]) / float(row["max"]) for row in rows)
        assert shares[0] == 0 < shares[1] < 0.6 < 0.85 < shares[-1]
        assert len(list(tmp_path.glob(f"a demo/feedback/*/{lab}/{lab}.html"))) == len(shares)
