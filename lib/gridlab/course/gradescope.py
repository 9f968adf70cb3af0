"""A lab as a Gradescope autograder: the zip, and the program that its run_autograder starts."""

import json
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

import labkit
from gridlab.course.folder import Course, list_files, open_course
from gridlab.course.release import write_zip
from gridlab.course.source import load_source
from gridlab.course.submissions import files_in
from gridlab.grading.judge import failed
from gridlab.grading.lab import Lab
from gridlab.grading.result import Result, Ungradable
from gridlab.grading.workers import grade

_SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
[ -f requirements.txt ] || cd /autograder/source
python=python3
if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'; then
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || python=python3.11
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y "$python-venv"
fi
"$python" -m venv venv
venv/bin/python -m pip install -r requirements.txt
"""
_RUN = """#!/usr/bin/env bash
set -euo pipefail
export PYTHONPATH="$PWD/source/lib${PYTHONPATH:+:$PYTHONPATH}"
exec "$PWD/source/venv/bin/python" -m gridlab.course.gradescope source/course submission results/results.json
"""
_CONFIG = "from gridlab.course.hooks import configure\n\nconfigure(get_config())\n"


def write_autograder(course: Course, lab: Lab) -> Path:
    """The zip holds the lab with its model answers and gridlab itself, so it lies apart from release/."""
    needs = [re.split(r"[<>=;]", line)[0] for line in metadata.requires("gridlab") or [] if "extra ==" not in line]
    installed = {package.name.lower().replace("_", "-"): package.version for package in metadata.distributions()}
    pins = "".join(f"{name}=={installed[name]}\n" if name in installed else f"{name}\n" for name in needs)
    texts = {"setup.sh": _SETUP, "run_autograder": _RUN, "requirements.txt": pins}
    texts["course/nbgrader_config.py"] = _CONFIG * ("hidden" in course.layout.ignore)
    texts["course/gridlab.toml"] = (
        f'version = 1\n[grading]\nrunner = "{course.settings.runner}"\n'
        f"memory_mb = {lab.memory_mb}\ncell_seconds = {lab.cell_seconds}\n"
    )
    files = {name: text.encode() for name, text in texts.items()}
    folders = {
        "lib/gridlab": Path(__file__).parents[1],
        "lib/labkit": Path(labkit.__file__).parent,
        f"course/source/{lab.name}": course.folder("source", lab.name),
    }
    for prefix, folder in folders.items():
        found = list_files(folder, ["__pycache__", ".*", *["starter"] * prefix.startswith("lib")])
        files |= {f"{prefix}/{name}": path.read_bytes() for name, path in found}
    path = course.root / "reports" / lab.name / "gradescope.zip"
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_zip(path, files)


def _run(course_root: Path, submission: Path, results: Path) -> None:
    course = open_course(course_root)
    lab = load_source(course, course.labs()[0]).lab
    try:
        graded = grade(lab, files_in(submission, course.layout.ignore))
    except Ungradable as error:
        graded = failed(lab, str(error))
    print(*graded.unprotected, sep="\n")
    broken = [task.message for task in graded.result.tasks.values() if task.doubtful and task.score is None]
    if graded.result.retry or broken:
        # Without results, Gradescope reports that the autograder failed rather than giving the student zero.
        sys.exit(graded.result.failure or "\n".join(broken))
    results.parent.mkdir(exist_ok=True)
    results.write_text(json.dumps(_results(lab, graded.result)), encoding="utf-8")


def _results(lab: Lab, result: Result) -> dict[str, Any]:
    """Tests stay hidden until marks are published, or resubmitting would show up the hidden inputs one by one."""
    if result.failure:
        return {"score": 0, "output": result.failure, "output_format": "text"}
    tests = [
        {
            "name": key,
            "score": task.score,
            "max_score": cell.points,
            "output": task.message,
            "visibility": "after_published",
        }
        for key, task in result.tasks.items()
        if (cell := lab.tasks[key][1]).is_test
    ]
    output = "\n".join(["Your notebook was read and graded.", *(n for n in result.notes if n not in result.flags)])
    return {"score": sum(test["score"] for test in tests), "output": output, "output_format": "text", "tests": tests}


if __name__ == "__main__":
    _run(*map(Path, sys.argv[1:]))
