"""Where students' code could reach the instructor's files, none runs until a setting accepts the risk."""

import json
import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from builders import graded, hand_in, run, solved
from gridlab.course.folder import open_course
from gridlab.errors import Unprotected
from gridlab.grading.workers import Job, grade_all
from gridlab.sandbox import landlock, process
from gridlab.sandbox.session import Hosts
from gridlab.store.database import back_up

NO_LANDLOCK = "import sys; sys.modules['py_landlock'] = None"
WRONG = "def row_sums(m):\n    return []"


@pytest.fixture
def elsewhere(small_course, tmp_path):
    """Runs a command in the small course as on another system, which every Python that it starts then sees."""

    def run_there(system, *command, status):
        (tmp_path / "sitecustomize.py").write_text(system)
        environment = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}", "JUPYTER_CONFIG_PATH": ""}
        return run(*command, cwd=small_course, status=status, **environment)

    return run_there


def accept(course):
    (course / "gridlab.toml").write_text("[grading]\nallow_unprotected = true\n")


def test_without_landlock_no_command_runs_a_students_code(small_course, lab4, elsewhere):
    hand_in(small_course, "lab4", "s001", solved(lab4, row_sums=WRONG))
    graded(small_course, "lab4")
    for command in (["gridlab", "feedback"], ["nbgrader", "autograde", "--force"]):
        said = elsewhere(NO_LANDLOCK, *command, "lab4", status=None)
        assert said.returncode and "no Landlock" in said.stderr and "Traceback" not in said.stderr

    for number in range(2, 11):  # Enough for two workers.
        hand_in(small_course, "lab4", f"s{number:03}", solved(lab4))
    [said] = elsewhere(NO_LANDLOCK, "gridlab", "grade", "lab4", "--jobs", 2, status=2).stderr.splitlines()
    assert "Linux 6.2" in said and "allow_unprotected = true" in said
    assert [folder.name for folder in (small_course / "autograded").iterdir()] == ["s001"]


def test_once_the_risk_is_accepted_the_gradebook_is_copied_first(small_course, lab4, elsewhere):
    without_fork = "import os; vars(os).pop('fork', None)"
    copies = str(small_course / ".gridlab/backups")
    looks = f"import os\nassert os.listdir({copies!r})\ndef row_sums(m):\n    return list(map(sum, m))"
    hand_in(small_course, "lab4", "s001", solved(lab4, row_sums=looks, largest=None))
    assert "has no sandbox" in elsewhere(without_fork, "gridlab", "grade", "lab4", status=2).stderr

    accept(small_course)
    done = elsewhere(without_fork, "gridlab", "grade", "lab4", "--json", status=0)
    assert json.loads(done.stdout)["students"][0]["score"] == 2
    [copy] = (small_course / ".gridlab/backups").iterdir()
    assert str(copy) in done.stderr and "runs in a Jupyter kernel as you" in done.stderr
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("select name from assignment").fetchall() == [("lab4",)]


def test_the_newest_copies_and_each_days_first_are_kept(small_course):
    folder = small_course / ".gridlab/backups"
    folder.mkdir()
    for name in [f"gradebook-2001010{day}-{number:02}.db" for day in (1, 2) for number in range(12)]:
        (folder / name).touch()
    back_up(open_course(small_course))
    kept = sorted(path.stem.removeprefix("gradebook-") for path in folder.iterdir())
    assert (kept[:3], len(kept)) == (["20010101-00", "20010102-00", "20010102-03"], 12)


@pytest.mark.parametrize(
    ("version", "start", "language", "cause"),
    [
        (2, "", "python", "too old"),
        (6, "from gridlab.sandbox import seccomp; seccomp._MACHINES.clear(); ", "python", "seccomp"),
        (6, "raise SystemExit('not on this system'); ", "python", "not on this system"),
        (6, "", "R", "another language"),
    ],
)
def test_half_a_sandbox_is_refused_too(lab4, monkeypatch, version, start, language, cause):
    monkeypatch.setattr(landlock, "version", lambda: version)
    monkeypatch.setattr(process, "_START", process._START.replace("from gridlab", start + "from gridlab"))
    notebook = replace(lab4.notebooks[0], metadata={"kernelspec": {"language": language}})
    with closing(Hosts(replace(lab4, notebooks=(notebook,)))) as hosts, pytest.raises(Unprotected, match=cause):
        hosts.require_protection()


def test_a_worker_on_another_machine_refuses_for_itself(lab4, tmp_path):
    distributed = pytest.importorskip("distributed")
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=1, local_directory=tmp_path, **on_loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.run(exec, NO_LANDLOCK)
        jobs = [Job("s001", solved(lab4), needs_protection=True)]
        with pytest.raises(Unprotected, match=r"on the Dask worker at .* no Landlock"):
            list(grade_all(lab4, jobs, 1, cluster.scheduler_address))
