"""The marks are the same on any number of processes, on a cluster and in a kernel."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import time

import pytest

from builders import BIN, LABS, graded, hand_in, lab_of, run, solved
from gridlab.grading.workers import Job, grade_all
from gridlab.lab.answers import sample_class


def scores(students):
    return {(who, key): task["score"] for who, student in students.items() for key, task in student["tasks"].items()}


@pytest.mark.parametrize("name", LABS)
def test_the_kernel_gives_the_sandboxs_marks(name, course):
    for student, files in list(sample_class(lab_of(name), 5))[3:]:
        hand_in(course, name, student, files)
    in_sandbox = scores(graded(course, name))
    assert len(set(in_sandbox.values())) > 3
    (course / "gridlab.toml").write_text('[grading]\nrunner = "kernel"\n')
    done = run("gridlab", "grade", name, "--json", cwd=course)
    assert "runs in a Jupyter kernel as you" in done.stderr
    assert scores({student["id"]: student for student in json.loads(done.stdout)["students"]}) == in_sandbox


def test_no_worker_outlives_the_grading(lab4):
    before = set(multiprocessing.active_children())
    jobs = [Job(student, files) for student, files in sample_class(lab4, 2)]
    assert len(list(grade_all(lab4, jobs, 2))) == 2
    assert set(multiprocessing.active_children()) <= before


def test_a_cluster_that_loses_a_worker_gives_the_same_results(small_course, lab4, tmp_path):
    distributed = pytest.importorskip("distributed")
    for student, files in sample_class(lab4, 40):
        hand_in(small_course, "lab4", student, files)
    here = graded(shutil.copytree(small_course, tmp_path / "here"), "lab4", "--jobs", 1)

    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, local_directory=tmp_path, **on_loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        workers = client.run(os.getpid)
        command = [BIN / "gridlab", "grade", "lab4", "--json", "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, cwd=small_course, stdout=subprocess.PIPE) as grader:
            try:
                busy = []
                while not busy:
                    assert grader.poll() is None, "The class was graded before a worker could be killed."
                    time.sleep(0.02)
                    if (small_course / "autograded").exists():
                        busy = [address for address, tasks in client.processing().items() if tasks]
                os.kill(workers[busy[0]], signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
                output = grader.communicate(timeout=300)[0]
            finally:
                grader.kill()
    assert grader.returncode == 0
    assert {student["id"]: student for student in json.loads(output)["students"]} == here


WITHOUT_GRIDLAB = "import sys; sys.modules['gridlab'] = None; from dask.__main__ import main; main()"


@pytest.mark.parametrize("lost", ["worker", "scheduler"])
def test_a_scheduler_needs_no_gridlab_and_a_lost_cluster_is_reported(lost, lab4, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("gridlab.grading.workers._PATIENCE_SECONDS", 1)
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options += ["--scheduler-file", tmp_path / "address"]
    commands = {
        "scheduler": [BIN / "python", "-c", WITHOUT_GRIDLAB, "scheduler", "--port", "0", *options],
        "worker": [BIN / "dask", "worker", "--nthreads", "1", "--no-nanny", *options],
    }
    started = {name: subprocess.Popen(command, cwd=tmp_path) for name, command in commands.items()}
    try:
        with distributed.Client(scheduler_file=tmp_path / "address", timeout=120, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
            address = client.scheduler.address
        results = grade_all(lab4, (Job(number, solved(lab4)) for number in range(30)), 1, address)
        assert next(results)[1].result.tasks["row_sums"].score == 2
        started[lost].kill()
        rest = [graded.result for _, graded in results]
    finally:
        for process in started.values():
            process.kill()
            process.wait()
    assert (len(rest), rest[-1].retry) == (29, True)
    assert "lost" in str(rest[-1].failure) and address in str(rest[-1].failure)
