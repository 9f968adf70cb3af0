"""Grade again after a decision. It is `gridlab grade` in a process of its own, so that marking goes on meanwhile."""

import subprocess
import sys
import time

from gridlab.course.folder import Course, exclusively
from gridlab.errors import GridlabError

_PATIENCE = 600  # Seconds to wait for another run.


def grade_again(course: Course, lab: str) -> str:
    """Waits its turn, and gives what went wrong, or ''."""
    deadline = time.monotonic() + _PATIENCE
    while _is_busy(course) and time.monotonic() < deadline:
        time.sleep(0.5)
    # -P keeps the current folder, which may hold a student's files, off the path of imports.
    command = [sys.executable, "-P", "-m", "gridlab", "grade", "--course", str(course.root), "--", lab]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode in (0, 1):
        return ""
    cause = done.stderr.strip().rpartition("\n")[2].removeprefix("gridlab: ")
    return f"The decision is stored, but grading stopped. {cause} To update the mark, run gridlab grade {lab}."


def _is_busy(course: Course) -> bool:
    try:
        with exclusively(course):
            return False
    except GridlabError:
        return True
