"""Grade again after a decision. It is `gridlab grade` in a process of its own, so that marking goes on meanwhile."""

import asyncio
import subprocess
import sys
import time

from gridlab.course.folder import Course, exclusively
from gridlab.errors import GridlabError

_PATIENCE = 600  # Seconds to wait for another run.
_one_at_a_time = asyncio.Lock()


async def grade_again(course: Course, lab: str) -> str:
    """Waits its turn, and gives what went wrong, or ''."""
    deadline = time.monotonic() + _PATIENCE
    # -P keeps the current folder, which may hold a student's files, off the path of imports.
    command = [sys.executable, "-P", "-m", "gridlab", "grade", "--course", str(course.root), "--", lab]
    async with _one_at_a_time:
        while True:
            while _is_busy(course) and time.monotonic() < deadline:
                await asyncio.sleep(0.5)
            done = await asyncio.to_thread(subprocess.run, command, input="", capture_output=True, errors="replace")
            another_came_first = done.returncode == 2 and _is_busy(course)
            if not another_came_first or time.monotonic() > deadline:
                break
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
