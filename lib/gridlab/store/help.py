"""Help for the answers that failed, kept for as long as the work and the lab stay the same."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from gridlab.course.folder import Course
from gridlab.disk import write_if_changed
from gridlab.grading.help import Help
from gridlab.grading.peers import Peers
from gridlab.grading.result import Result
from gridlab.lab.cache import code_version
from gridlab.lab.model import Lab
from gridlab.store.marks import StudentMark, TaskMark
from gridlab.store.results import stored_result

_MOST_LENDERS = 1000
_MADE_BY = ("labkit/hints/*.py", "labkit/replay/*.py", "labkit/asserts/*.py", "gridlab/grading/*.py")


@dataclass(frozen=True)
class _Kept:
    stamp: str
    tasks: dict[str, Help]


def lacking_help(course: Course, lab: str, students: Iterable[str], db: Any) -> dict[str, Result]:
    """The results of those who failed a check, and have no help for it yet."""
    results = ((student, stored_result(course, lab, student, db)) for student in students)
    return {s: result for s, result in results if result and result.failed_checks and not _kept(course, lab, s, result)}


def peers_of(course: Course, lab: Lab, students: Iterable[str], db: Any) -> Peers:
    """With the right answers of the first so many of these students."""
    peers = Peers(lab)
    for student in islice(students, _MOST_LENDERS):
        if result := stored_result(course, lab.name, student, db):
            peers.add_right_answers(result)
    return peers


def keep_help(course: Course, lab: str, student: str, result: Result, found: dict[str, Help]) -> None:
    data = msgspec.to_builtins(_Kept(_stamp(result), found))
    write_if_changed(_path(course, lab, student), json.dumps(data).encode())


def with_help(course: Course, lab: str, mark: StudentMark) -> StudentMark:
    found = _kept(course, lab, mark.work_of, mark.result)
    return replace(mark, tasks={key: _helped(task, found.get(key, Help())) for key, task in mark.tasks.items()})


def _helped(task: TaskMark, help: Help) -> TaskMark:
    """From here on, a plain test that is explained is shown like a check."""
    result = replace(task.result, verdict=help.verdict, message=help.verdict.text()) if help.verdict else task.result
    return replace(task, result=result, help=help)


def _kept(course: Course, lab: str, student: str, result: Result) -> dict[str, Help]:
    try:
        kept = msgspec.convert(json.loads(_path(course, lab, student).read_bytes()), _Kept)
    except (OSError, ValueError):
        return {}
    return kept.tasks if kept.stamp == _stamp(result) else {}


def _path(course: Course, lab: str, student: str) -> Path:
    """Apart from autograded/, whose files nbgrader copies to the student's feedback: this holds mended code."""
    return course.root / ".gridlab" / "help" / lab / f"{student}.json"


def _stamp(result: Result) -> str:
    return f"{result.fingerprint} {code_version(*_MADE_BY)}"
