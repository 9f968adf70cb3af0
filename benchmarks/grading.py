"""Take one varied class from submissions to feedback pages, with stock nbgrader and with gridlab, and print the ratio.

Each command is timed as a whole process. Stock nbgrader is timed on the first few submissions only, since it takes much
the same time over each.
"""

import argparse
import compileall
import csv
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

import gridlab
import labkit
from gridlab.authoring.starter import start_course
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.lab.answers import sample_class
from gridlab.lab.source import load_source
from gridlab.store.database import find_alembic

LABS = ["lab1_grids", "lab2_mazes", "lab3_review"]
QUICKSTART = "ps1"  # nbgrader's own sample assignment: two notebooks of plain tests.
BIN = Path(sys.executable).parent
# The same stubs as ours, and nbgrader's own executor and pages.
STOCK = """
from gridlab.course.hooks import configure
configure(get_config())
del get_config()["Autograde"], get_config()["GenerateFeedback"]
get_config().CourseDirectory.ignore.remove("hidden")  # The hidden tests import it.
"""


def timed(course: Path, program: str, *arguments: str) -> tuple[float, float, str]:
    """The seconds that a command takes, the peak memory of all its processes together in MB, and its output."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen([BIN / program, *arguments], cwd=course, stdout=output, stderr=subprocess.DEVNULL)
        peak = 0
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
            with suppress(subprocess.TimeoutExpired):
                status = process.communicate(timeout=0.5) and process.returncode
                break
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{program} {' '.join(arguments)} failed with status {status} in {course}")
        output.seek(0)
        return seconds, peak / 1e6, output.read()


def with_class(empty: Path, root: Path, lab: str, submissions: Iterable[tuple[str, dict[str, bytes]]]) -> Path:
    """A copy of a course, with these submissions in it."""
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(empty, root)
    for student, files in submissions:
        write_files(root / "submitted" / student / lab, files)
    return root


def made_up_class(course: Path, lab: str, size: int) -> list[tuple[str, dict[str, bytes]]]:
    submissions = list(sample_class(load_source(open_course(course), lab).lab, size))
    assert len({tuple(files.values()) for _, files in submissions}) == size, "two submissions are alike"
    return submissions


@contextmanager
def on_one_core() -> Iterator[None]:
    """Whatever starts meanwhile is held to that core too. Only Linux can do this."""
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def beside_stock(course: Path, lab: str, submissions: list[tuple[str, dict[str, bytes]]], sample: int) -> Any:
    """Prints the times, and gives what `gridlab grade` and `gridlab feedback` say of each student."""
    size, ours = len(submissions), with_class(course, course.with_name("ours"), lab, submissions)
    stock = with_class(course, course.with_name("stock"), lab, submissions[:sample])
    if lab != QUICKSTART:
        (stock / "nbgrader_config.py").write_text(STOCK)

    def reckoned(command: str) -> float:
        sample_seconds, _, _ = timed(stock, "nbgrader", command, lab)
        start_seconds, _, _ = timed(stock, "nbgrader", command, lab)  # It finds nothing left to do.
        return start_seconds + (sample_seconds - start_seconds) / sample * size

    with on_one_core():
        marks, _, graded = timed(ours, "gridlab", "grade", lab, "--jobs", "1", "--json")
        pages, _, helped = timed(ours, "gridlab", "feedback", lab, "--jobs", "1", "--json")
        stock_marks, stock_pages = reckoned("autograde"), reckoned("generate_feedback")
    timed(stock, "nbgrader", "export")
    with open(stock / "grades.csv") as file:
        theirs = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file) if row["assignment"] == lab}
    results, hints = json.loads(graded)["students"], json.loads(helped)["students"]
    scores = {student["id"]: student["score"] for student in results}
    equal = sum(abs(scores[student] - score) < 1e-6 for student, score in theirs.items())
    tasks = [task for student in hints for task in student["tasks"].values()]
    print(
        f"{lab:12} {size:4} submissions: ratio {(stock_marks + stock_pages) / (marks + pages):4.1f} to pages, "
        f"{stock_marks / marks:4.1f} to marks; gridlab {marks:.1f} + {pages:.1f} s; "
        f"stock {stock_marks:.0f} + {stock_pages:.0f} s, reckoned from {sample}; equal totals {equal}/{sample}; "
        f"{sum(bool(task['hint']) for task in tasks)} hints, {sum(bool(task['lines']) for task in tasks)} with a line",
        flush=True,
    )
    return results, hints


def at_scale(empty: Path, lab: str, size: int) -> None:
    course = with_class(empty, empty.with_name("ours"), lab, made_up_class(empty, lab, size))
    seconds, memory, _ = timed(course, "gridlab", "grade", lab, "--jobs", "2", "--json")
    again, _, _ = timed(course, "gridlab", "grade", lab, "--json")
    pages, pages_memory, _ = timed(course, "gridlab", "feedback", lab, "--jobs", "2")
    print(
        f"{lab:12} {size:4} submissions: grade {seconds:5.1f} s, peak {memory:4.0f} MB; unchanged {again:4.1f} s; "
        f"feedback {pages:5.1f} s, peak {pages_memory:4.0f} MB",
        flush=True,
    )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    find_alembic()
    for package in (gridlab, labkit):
        compileall.compile_dir(package.__path__[0], quiet=1)
    print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory(prefix="gridlab-bench-") as folder:
        os.environ["JUPYTER_RUNTIME_DIR"] = f"{folder}/runtime"  # Nothing is kept from an earlier run.
        yield Path(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300, help="the class that gridlab grades")
    parser.add_argument("--sample", type=int, default=20, help="how many of them stock grades; 0 leaves it out")
    parser.add_argument("--large", type=int, default=3000, help="the class that shows growth; 0 leaves it out")
    parser.add_argument("--one-core", action="store_true", help="leave out the runs on two cores")
    parser.add_argument("labs", nargs="*", default=LABS)
    options = parser.parse_args()
    with scratch_folder() as scratch:
        start_course(course := scratch / "empty")
        for lab in options.labs:
            timed(course, "gridlab", "release", lab)
        if options.sample:
            print("On one core, after `gridlab release`, which runs the known mistakes. No two submissions are alike.")
            for lab in options.labs:
                beside_stock(course, lab, made_up_class(course, lab, options.students), options.sample)
            timed(scratch, "nbgrader", "quickstart", "quickstart")
            timed(plain := scratch / "quickstart", "nbgrader", "generate_assignment", QUICKSTART)
            submissions = made_up_class(plain, QUICKSTART, -(-options.students // 3))
            beside_stock(plain, QUICKSTART, submissions, -(-options.sample // 2))
        if not options.one_core:
            print("On two cores.")
            for lab in options.labs:
                at_scale(course, lab, options.students)
            if options.large:
                at_scale(course, options.labs[-1], options.large)


if __name__ == "__main__":
    main()
