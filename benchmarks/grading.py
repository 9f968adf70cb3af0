"""Grade one varied class with stock nbgrader and with gridlab, each as a whole process, and print the ratio.

Stock nbgrader is timed on the first few submissions only, since it takes much the same time over each.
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
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import gridlab
import labkit
from gridlab.authoring.starter import start_course
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.lab.sample import sample_class
from gridlab.lab.source import load_source
from gridlab.store.database import find_alembic

LABS = ["lab1_grids", "lab2_mazes", "lab3_review"]
QUICKSTART = "ps1"  # nbgrader's own sample assignment: two notebooks of plain tests.
BIN = Path(sys.executable).parent
# The same stubs as ours, and nbgrader's own executor.
STOCK = """
from gridlab.course.hooks import configure
configure(get_config())
del get_config()["Autograde"]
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


def course_with_class(root: Path, lab: str, size: int) -> Path:
    shutil.rmtree(root, ignore_errors=True)
    if lab == QUICKSTART:
        timed(root.parent, "nbgrader", "quickstart", root.name)
        timed(root, "nbgrader", "generate_assignment", lab)
    else:
        start_course(root)
        timed(root, "gridlab", "release", lab)
    submissions = dict(sample_class(load_source(open_course(root), lab).lab, size))
    assert len({tuple(files.values()) for files in submissions.values()}) == size, "two submissions are alike"
    for student, files in submissions.items():
        write_files(root / "submitted" / student / lab, files)
    return root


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


def beside_stock(scratch: Path, lab: str, size: int, sample: int) -> None:
    ours = course_with_class(scratch / "ours", lab, size)
    stock = course_with_class(scratch / "stock", lab, sample)
    if lab != QUICKSTART:
        (stock / "nbgrader_config.py").write_text(STOCK)
    with on_one_core():
        our_seconds, _, output = timed(ours, "gridlab", "grade", lab, "--jobs", "1", "--json")
        sample_seconds, _, _ = timed(stock, "nbgrader", "autograde", lab)
        start_seconds, _, _ = timed(stock, "nbgrader", "autograde", lab)  # It finds nothing left to do.
    each = (sample_seconds - start_seconds) / sample
    stock_seconds = start_seconds + each * size
    timed(stock, "nbgrader", "export")
    with open(stock / "grades.csv") as file:
        theirs = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
    scores = {student["id"]: student["score"] for student in json.loads(output)["students"]}
    equal = sum(abs(scores[student] - score) < 1e-6 for student, score in theirs.items())
    print(
        f"{lab:12} {size:4} submissions: gridlab {our_seconds:5.1f} s; stock {stock_seconds:4.0f} s "
        f"(reckoned from a sample of {sample}: {each:.2f} s each and {start_seconds:.1f} s to start); "
        f"ratio {stock_seconds / our_seconds:4.1f}; equal totals {equal}/{sample}",
        flush=True,
    )


def at_scale(scratch: Path, lab: str, size: int) -> None:
    course = course_with_class(scratch / "ours", lab, size)
    seconds, memory, _ = timed(course, "gridlab", "grade", lab, "--jobs", "2", "--json")
    again, _, _ = timed(course, "gridlab", "grade", lab, "--json")
    print(
        f"{lab:12} {size:4} submissions: --jobs 2 {seconds:5.1f} s, peak {memory:4.0f} MB; unchanged {again:4.1f} s",
        flush=True,
    )


def with_feedback(scratch: Path, lab: str, size: int) -> None:
    """It searches for a mend to each wrong answer, which takes far longer than grading."""
    course = course_with_class(scratch / "ours", lab, size)
    timed(course, "gridlab", "grade", lab, "--json")
    seconds, _, _ = timed(course, "gridlab", "feedback", lab, "--jobs", "2")
    print(f"{lab:12} {size:4} submissions: feedback --jobs 2 {seconds:5.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300, help="the class that gridlab grades")
    parser.add_argument("--sample", type=int, default=20, help="how many of them stock grades; 0 leaves it out")
    parser.add_argument("--feedback", type=int, default=20, help="the class that gets feedback; 0 leaves it out")
    parser.add_argument("--large", type=int, default=3000, help="the class that shows growth; 0 leaves it out")
    parser.add_argument("labs", nargs="*", default=LABS)
    options = parser.parse_args()
    find_alembic()
    for package in (gridlab, labkit):
        compileall.compile_dir(package.__path__[0], quiet=1)
    print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory(prefix="gridlab-bench-") as folder:
        scratch = Path(folder)
        os.environ["JUPYTER_RUNTIME_DIR"] = str(scratch / "runtime")  # Nothing is kept from an earlier run.
        if options.sample:
            print("On one core, after `gridlab release`, which runs the known mistakes. No two submissions are alike.")
            for lab in options.labs:
                beside_stock(scratch, lab, options.students, options.sample)
            beside_stock(scratch, QUICKSTART, -(-options.students // 3), -(-options.sample // 2))
        print("On two cores.")
        for lab in options.labs:
            at_scale(scratch, lab, options.students)
        if options.large:
            at_scale(scratch, options.labs[-1], options.large)
        for lab in options.labs if options.feedback else ():
            with_feedback(scratch, lab, options.feedback)


if __name__ == "__main__":
    main()
