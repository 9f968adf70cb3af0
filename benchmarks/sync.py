"""The requests and the time that `gridlab sync --post` takes, on a lab of one task, against the stand-in for Canvas.

python benchmarks/sync.py [--students 300] [--course DIR]
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from builders import run, solved  # noqa: E402
from canvas_stand_in import ASSIGNMENT, COURSE, TOKEN, serving  # noqa: E402
from small_labs import source_with  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--course", type=Path, help="keep the course in this new folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, serving() as canvas:
        course = options.course or Path(scratch, "course")
        settings = f'canvas = {ASSIGNMENT}\n[canvas]\nurl = "{canvas.url}"\ncourse = {COURSE}'
        lab = source_with(course, settings=settings).lab
        for student in range(1001, 1001 + options.students):
            power = 2 if student % 3 else 3
            answer = f"def squares(xs):\n    return sum(x{student}**{power} for x{student} in xs)"
            canvas.hand_in(student, solved(lab, squares=answer))
        measure("first run", course, canvas)
        assert len(canvas.scores()) == options.students
        measure("nothing new", course, canvas)
        canvas.hand_in(1001, solved(lab))
        measure("one new attempt", course, canvas)


def measure(title, course, canvas):
    canvas.requests.clear()
    start, used = time.perf_counter(), cpu_seconds()
    run("gridlab", "sync", "hw", "--post", "--jobs", 1, "--course", course, CANVAS_TOKEN=TOKEN)
    seconds, files = time.perf_counter() - start, sum(request.is_for_files for request in canvas.requests)
    requests = f"{len(canvas.requests) - files} requests to Canvas and {files} to its file host"
    print(f"{title}: {requests}; {seconds:.1f} s, and {cpu_seconds() - used:.1f} s of CPU", flush=True)


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    main()
