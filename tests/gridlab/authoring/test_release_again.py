"""A lab that has passed is not run again, but every change is noticed."""

import os
import shutil
import sys

import pytest

from builders import tree
from gridlab.authoring import release
from gridlab.course.folder import open_course
from gridlab.lab.source import load_source
from small_labs import ANSWER, TESTS, source_with, text


class Releasing:
    """A released lab with a warning. `runs` counts how often its model answers and stubs were graded."""

    def __init__(self, root, monkeypatch):
        self.root, self.patch, self.runs, faults_of = root, monkeypatch, 0, release.faults_of

        def counting(source):
            self.runs += 1
            return faults_of(source)

        monkeypatch.setattr(release, "faults_of", counting)
        monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(root / "cache"))
        (root / "site-packages").mkdir()
        monkeypatch.setattr(sys, "path", [*sys.path, str(root / "site-packages")])
        source_with(root, text("## Squares of a.txt (3 points)"), files={"a.txt": "1"})
        self.first = self.again()

    def again(self):
        prepared = release.prepare_release(source := load_source(open_course(self.root), "hw"))
        if not prepared.faults:
            release.write_release(source, prepared)
        return prepared

    def edit(self, name, old, new):
        (self.root / name).write_text((self.root / name).read_text().replace(old, new))


@pytest.fixture
def lab(tmp_path, monkeypatch):
    return Releasing(tmp_path, monkeypatch)


def test_an_unchanged_lab_keeps_its_warnings_and_gets_its_edited_release_back(lab):
    before = tree(lab.root / "release")
    for name in ("hw/hw.ipynb", "hw/stray.py", "hw.zip", "hw_standalone.ipynb"):
        (lab.root / "release" / name).write_text(ANSWER)
    assert lab.again().warnings == lab.first.warnings != []
    assert (tree(lab.root / "release"), lab.runs) == (before, 1)


def test_each_change_has_the_lab_run_again(lab):
    changes = {
        "answer": lambda: lab.edit("source/hw/hw.ipynb", "x * x", "x**2"),
        "data": lambda: lab.edit("source/hw/a.txt", "1", "2"),
        "settings": lambda: lab.edit("gridlab.toml", "[labs", "[grading]\nmemory_mb = 999\n[labs"),
        "stub": lambda: lab.edit("nbgrader_config.py", "", "c.ClearSolutions.code_stub = {'python': 'pass'}"),
        "what goes": lambda: lab.edit("nbgrader_config.py", "'}", "'}\nc.CourseDirectory.include = ['*.ipynb']"),
        "gridlab": lambda: lab.patch.setattr(release, "code_version", lambda *_: "later"),
        "packages": lambda: os.utime(lab.root / "site-packages", (0, 0)),
        "no release": lambda: shutil.rmtree(lab.root / "release/hw"),
    }
    for runs, (name, change) in enumerate(changes.items(), 2):
        change()
        assert (lab.again().faults, lab.runs) == ([], runs), name


def test_an_unchanged_lab_is_still_searched_for_leaks(lab):
    lab.patch.setattr(release, "leaks_in", lambda *_: ["a leak"])
    assert lab.again().faults == ["a leak"]


def test_a_lab_that_failed_fails_again(lab):
    lab.edit("source/hw/hw.ipynb", TESTS.splitlines()[0], "assert squares([1, 2]) == 6")
    assert "The model answer to squares" in lab.again().faults[0] == lab.again().faults[0]
