"""Show where the time of one submission goes, by step and by task, over the sample class."""

import sys
import time
from collections import Counter
from pathlib import Path

from gridlab.course.folder import open_course
from gridlab.grading import diagnosis, grader
from gridlab.lab.sample import sample_class
from gridlab.lab.source import load_source
from gridlab.run.sandbox.process import Sandbox

SIZE = 300
spent: Counter[str] = Counter()


def clock(owner: object, name: str, label: str = "") -> None:
    original = getattr(owner, name)

    def clocked(*arguments: object, **options: object) -> object:
        start = time.perf_counter()
        try:
            return original(*arguments, **options)
        finally:
            step = label or f"the answers, under checks: {describe(arguments[2])}"
            spent["running the cells" if arguments[1:2] == ("cells",) else step] += time.perf_counter() - start

    setattr(owner, name, clocked)


def describe(requests: list) -> str:
    return "probes" if requests[0][0] == "probe" else str(requests[0][1])


def main() -> None:
    clock(Sandbox, "ask")
    clock(Sandbox, "begin", "forking and confining")
    clock(Sandbox, "end", "clearing up")
    clock(diagnosis.Diagnosis, "__call__", "known mistakes, once per batch")
    for name in ("match_notebooks", "repair"):
        clock(grader, name, "reading and repair")
    for name in sys.argv[1:] or ["lab1_grids", "lab2_mazes", "lab3_review"]:
        lab = load_source(open_course(Path(__file__).parents[1]), name).lab
        submissions = [files for _, files in sample_class(lab, SIZE)]
        worker = grader.Grader(lab)
        worker.grade(submissions[0])
        spent.clear()
        start = time.perf_counter()
        for files in submissions:
            worker.grade(files)
        total = time.perf_counter() - start
        spent["judging replies, cards, marked notebook"] = total - spent.total()
        print(f"{name}: {1000 * total / SIZE:.0f} ms per submission")
        for step, seconds in spent.most_common():
            print(f"  {1000 * seconds / SIZE:6.1f}  {step}")


if __name__ == "__main__":
    main()
