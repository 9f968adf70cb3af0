"""A lab as a Gradescope autograder: the zip, and the program that its run_autograder starts."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import labkit
from gridlab.course.folder import Course
from gridlab.disk import list_files, write_if_changed
from gridlab.errors import Ungradable
from gridlab.grading.class_hints import hint_for
from gridlab.grading.grader import Grader, failed
from gridlab.grading.result import Result, TaskResult
from gridlab.lab.desk_files import HINTS
from gridlab.lab.model import Lab, Notebook
from gridlab.render.zips import zipped
from gridlab.reports.hidden_tests import HiddenTests
from gridlab.store.submissions import files_in

_USER = "nobody"
_DEFAULT_MB, _GRADER_MB, _LEAST_MB = 768, 384, 128
_MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
[ -f requirements.txt ] || cd /autograder/source
export DEBIAN_FRONTEND=noninteractive
python=python3
# Ubuntu 22.04 has Python 3.10, and its python3.11 is a release candidate, on which packages break.
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11, 0, "final"))'; then
    apt-get update
    apt-get install -y software-properties-common gnupg
    add-apt-repository -y ppa:deadsnakes/ppa
    python=python3.12
fi
if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    apt-get update
    apt-get install -y "$python-venv"
fi
umask 022
"$python" -m venv venv
venv/bin/python -m pip install -r requirements.txt
"""
_RUN = """#!/usr/bin/env bash
set -euo pipefail
[ -d submission ] || cd /autograder
export PYTHONPATH="$PWD/source/lib${PYTHONPATH:+:$PYTHONPATH}"
exec "$PWD/source/venv/bin/python" -m gridlab.reports.gradescope source submission results/results.json
"""


def hidden_tests_of(course: Course, lab: Lab) -> HiddenTests:
    """By the dates in gridlab.toml, which are all that there is before anything has been handed in."""
    deadline = course.settings.deadline(lab.name)
    return HiddenTests(lab, deadline.last if deadline else None)


def write_autograder(course: Course, lab: Lab) -> Path:
    """The zip holds the lab with its model answers and gridlab itself, so it lies apart from release/."""
    needs = [Requirement(line).name for line in metadata.requires("gridlab") or [] if "extra ==" not in line]
    installed = {canonicalize_name(package.name): package.version for package in metadata.distributions()}
    needs += [Requirement(line).name for line in lab.packages]
    names = dict.fromkeys(map(canonicalize_name, needs))
    pins = "".join(f"{name}=={installed[name]}\n" if name in installed else f"{name}\n" for name in names)
    texts = {"setup.sh": _SETUP, "run_autograder": _RUN, "requirements.txt": pins}
    files = {name: text.encode() for name, text in texts.items()}
    # The lab as it was read here, so that the course's own configuration need not run at Gradescope.
    files["lab/lab.json"] = msgspec.json.encode(
        replace(lab, private=(), notebooks=(*map(_on_own_kernel, lab.notebooks),))
    )
    files["lab/last_due.json"] = msgspec.json.encode(hidden_tests_of(course, lab).last_due)
    for package in (Path(__file__).parents[1], Path(labkit.__file__).parent):
        found = list_files(package, ["__pycache__", ".*", "starter"])
        files |= {f"lib/{package.name}/{name}": path.read_bytes() for name, path in found}
    write_if_changed(autograder := course.root / "reports" / lab.name / "gradescope.zip", zipped(files))
    return autograder


def _on_own_kernel(notebook: Notebook) -> Notebook:
    """The author's kernels, such as one for each conda environment, are not at Gradescope."""
    kernel = {**notebook.metadata.get("kernelspec", {}), "name": "python3", "display_name": "Python 3"}
    is_python = kernel.get("language", "python").lower() == "python"
    return replace(notebook, metadata={**notebook.metadata, "kernelspec": kernel}) if is_python else notebook


def _run(source: Path, submission: Path, results: Path) -> None:
    results.parent.mkdir(exist_ok=True)
    lab = msgspec.json.decode((source / "lab/lab.json").read_bytes(), type=Lab)
    private = tuple(str(path.resolve()) for path in (Path(), source / "lab", results.parent))
    lab = replace(lab, private=private, memory_mb=min(lab.memory_mb, max(_LEAST_MB, _container_mb() - _GRADER_MB)))
    user = _other_user()
    for folder in (source / "lab", source / "lib" / "gridlab", results.parent) if user else ():
        folder.chmod(0o700)
    try:
        graded = Grader(lab, user).grade(files_in(submission, [".ipynb_checkpoints", "__pycache__"]))
    except Ungradable as error:
        graded = failed(lab, error.cause)
    print(*graded.unprotected, *graded.result.flags, sep="\n")  # Only staff see this.
    broken = [task.message for task in graded.result.tasks.values() if task.doubtful and task.score is None]
    if graded.result.retry or broken:
        # Without results, Gradescope reports that the autograder failed rather than giving the student zero.
        sys.exit(str(graded.result.failure or "\n".join(broken)))
    hidden = HiddenTests(lab, msgspec.json.decode((source / "lab/last_due.json").read_bytes(), type=datetime | None))
    results.write_text(json.dumps(results_for(lab, graded.result, hidden)), encoding="utf-8")


def _container_mb() -> int:
    """A container that runs out of memory is killed whole, so student code must meet its own limit first."""
    limits = [
        int(text) // 2**20 for path in _MEMORY_LIMITS if path.is_file() and (text := path.read_text().strip()).isdigit()
    ]
    return min([limit for limit in limits if limit < 2**20], default=_DEFAULT_MB)


def _other_user() -> str:
    """Gradescope starts this as root. Gives the user that student code runs as instead, or ''."""
    if os.geteuid():
        return ""
    try:
        subprocess.run([sys.executable, "-c", "import labkit, IPython"], user=_USER, check=True, capture_output=True)
    except (OSError, KeyError, subprocess.CalledProcessError):
        print(f"Student code runs as root, since the user {_USER} cannot run {sys.executable}.")
        return ""
    return _USER


def results_for(lab: Lab, result: Result, hidden: HiddenTests) -> dict[str, Any]:
    """Tests stay hidden until marks are published, or resubmitting would show up the hidden inputs one by one."""
    if result.failure:
        return {"score": 0, "output": result.failure.for_student, "output_format": "text"}
    tests: list[dict[str, Any]] = [
        {
            "name": key,
            "score": task.score,
            "max_score": cell.points,
            "output": _output(key, task, hidden),
            "visibility": "after_published",
        }
        for key, task in result.tasks.items()
        if (cell := lab.tasks[key][1]).is_test
    ]
    lines = ["Your notebook was read and graded.", *(repair.for_student for repair in result.repairs)]
    if result.flags:
        lines.append("A person should look at a part of it before the mark is final. Please tell your instructor.")
    score = sum(test["score"] for test in tests)
    if hidden.held_until:  # Marks may be published while an extension still runs.
        lines.append(
            f"The tests' inputs and expected values are held back until {hidden.held_until:%Y-%m-%d %H:%M %Z}."
        )
        details = "\n\n".join(result.tasks[test["name"]].message for test in tests)
        tests.append({"name": "What is held back", "output": details, "visibility": "hidden"})
    return {"score": score, "output": "\n".join(lines), "output_format": "text", "tests": tests}


def _output(key: str, task: TaskResult, hidden: HiddenTests) -> str:
    hint = None if hidden.held_until else hint_for(task, HINTS.of(hidden.lab, key))
    return hidden.for_student(key, task).message + (f"\n{hint.hint}" if hint else "")


if __name__ == "__main__":
    _run(*map(Path, sys.argv[1:]))
