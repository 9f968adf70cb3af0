"""A lab as a Gradescope autograder: the zip, and the program that its run_autograder starts."""

import json
import re
import sys
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import labkit
from gridlab.course.folder import Course
from gridlab.disk import list_files, write_zip
from gridlab.errors import Ungradable
from gridlab.gradebook.submissions import files_in
from gridlab.grading.grader import failed
from gridlab.grading.result import Result
from gridlab.grading.workers import grade
from gridlab.hidden import STARTER
from gridlab.lab.model import Cell, Lab, Notebook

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
[ -d submission ] || cd /autograder
export PYTHONPATH="$PWD/source/lib${PYTHONPATH:+:$PYTHONPATH}"
exec "$PWD/source/venv/bin/python" -m gridlab.returning.gradescope source/lab submission results/results.json
"""


def write_autograder(course: Course, lab: Lab) -> Path:
    """The zip holds the lab with its model answers and gridlab itself, so it lies apart from release/."""
    needs = [re.split(r"[<>=;]", line)[0] for line in metadata.requires("gridlab") or [] if "extra ==" not in line]
    installed = {package.name.lower().replace("_", "-"): package.version for package in metadata.distributions()}
    pins = "".join(f"{name}=={installed[name]}\n" if name in installed else f"{name}\n" for name in needs)
    texts = {"setup.sh": _SETUP, "run_autograder": _RUN, "requirements.txt": pins}
    files = {name: text.encode() for name, text in texts.items()}
    files |= {f"lab/{name}": content for name, content in _packed(lab).items()}
    for package in (Path(__file__).parents[1], Path(labkit.__file__).parent):
        found = list_files(package, ["__pycache__", ".*", "starter"])
        files |= {f"lib/{package.name}/{name}": path.read_bytes() for name, path in found}
    # A course from an earlier `init` imports from the shipped labs' folders.
    for path in STARTER.glob("source/*/*/*.py"):
        files[f"lib/gridlab/starter/{path.relative_to(STARTER).as_posix()}"] = path.read_bytes()
    return write_zip(course.root / "reports" / lab.name / "gradescope.zip", files)


def _packed(lab: Lab) -> dict[str, bytes]:
    """The lab as it was read here, so that the course's own configuration need not run at Gradescope."""
    fields: dict[str, Any] = asdict(lab) | {"version": 1, "editable": sorted(lab.editable)}
    del fields["private"]
    files = {f"{part}/{name}": content for part in ("files", "hidden") for name, content in fields.pop(part).items()}
    return files | {"lab.json": json.dumps(fields, indent=1).encode()}


def _unpacked(folder: Path, private: list[Path]) -> Lab:
    fields = json.loads((folder / "lab.json").read_bytes())
    del fields["version"]  # The zip carries the code that wrote it.
    for part in ("files", "hidden"):
        fields[part] = {name: path.read_bytes() for name, path in list_files(folder / part, [])}
    fields["editable"] = frozenset(fields["editable"])
    fields["notebooks"] = tuple(
        Notebook(**notebook | {"cells": tuple(Cell(**cell) for cell in notebook["cells"])})
        for notebook in fields["notebooks"]
    )
    return Lab(**fields, private=tuple(str(path.resolve()) for path in private))


def _run(packed: Path, submission: Path, results: Path) -> None:
    lab = _unpacked(packed, [Path(), packed, results.parent])
    try:
        graded = grade(lab, files_in(submission, [".ipynb_checkpoints", "__pycache__"]))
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
