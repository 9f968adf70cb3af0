"""Show where the CPU time of one submission goes, by step and by task, over the sample class. Needs Linux."""

import argparse
import resource
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from gridlab.authoring.starter import LABS
from gridlab.course.folder import open_course
from gridlab.grading import executor, grader
from gridlab.grading.diagnosis import Diagnosis, run_known_mistakes
from gridlab.lab.answers import sample_class
from gridlab.lab.model import Lab
from gridlab.lab.source import load_source
from gridlab.sandbox.messages import Order, RunCells
from gridlab.sandbox.process import Response, Sandbox


def cpu_of(pid: int) -> float:
    """Linux has a clock for each process, which is far finer than the ticks in /proc."""
    return time.clock_gettime(~pid << 3 | 2)


def cpu_of_ended_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@contextmanager
def students_clocked(spent: Counter[str]) -> Iterator[None]:
    """Count what the sessions spend on each kind of order."""
    ask = Sandbox.ask

    def clocked(sandbox: Sandbox, order: Order, *limits: float) -> Response:
        before = cpu_of(sandbox._pid)
        response = ask(sandbox, order, *limits)
        with suppress(OSError):  # It crashed.
            spent[describe(order)] += cpu_of(sandbox._pid) - before
        return response

    with patch.object(Sandbox, "ask", clocked):
        yield


def describe(order: Order) -> str:
    if isinstance(order, RunCells):
        return "running the cells"
    kind, target, _ = order.requests[0]
    return target.partition("def ")[2].partition("(")[0] if kind == "probe" else target


@contextmanager
def step_clocked(owner: object, name: str, label: str, spent: Counter[str]) -> Iterator[None]:
    step = getattr(owner, name)

    def clocked(*arguments: object) -> object:
        start = time.process_time()
        try:
            return step(*arguments)
        finally:
            spent[label] += time.process_time() - start

    with patch.object(owner, name, clocked):
        yield


def profile(lab: Lab, size: int) -> tuple[Counter[str], Counter[str]]:
    """The seconds of the students' code and of the grader, by step. The grader's include its sandboxes' start."""
    submissions = [files for _, files in sample_class(lab, size)]
    run_known_mistakes(lab)  # As `release` does.
    students, own = Counter[str](), Counter[str]()
    start, children = time.process_time(), cpu_of_ended_children()
    with (
        students_clocked(students),
        step_clocked(grader, "repair", "reading and repair", own),
        step_clocked(executor, "timed_plans", "making the plans, once", own),
        step_clocked(Diagnosis, "__call__", "recognising known mistakes", own),
    ):
        worker = grader.Grader(lab)
        for files in submissions:
            worker.grade(files)
        worker.close()
    own["judging replies, cards, the marked notebook"] = time.process_time() - start - own.total()
    own["starting, forking, confining and clearing up"] = cpu_of_ended_children() - children - students.total()
    return students, own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("labs", nargs="*", default=LABS)
    options = parser.parse_args()
    for name in options.labs:
        parts = profile(load_source(open_course(Path(__file__).parents[1]), name).lab, options.students)
        print(f"{name}: ms of CPU time per submission, over {options.students}")
        for title, spent in zip(["the students' code, and calling it", "the grader's own share"], parts):
            print(f"{1000 * spent.total() / options.students:7.1f}  {title}")
            for step, seconds in spent.most_common():
                print(f"{1000 * seconds / options.students:12.1f}  {step}", flush=True)


if __name__ == "__main__":
    main()
