"""The grader's results, the folders in autograded/ that nbgrader expects with them, and the help that was found."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Column, String, Table, delete, insert, select

from gridlab.course.folder import Course
from gridlab.disk import replacing, write_files, write_if_changed
from gridlab.grading.grader import Graded
from gridlab.grading.help import Help, Peers
from gridlab.grading.result import Result, read_result
from gridlab.lab.cache import code_version
from gridlab.lab.model import Lab
from gridlab.store.marks import StudentMark, TaskMark
from gridlab.store.submissions import EXCHANGE_FILES
from gridlab.store.tables import JSON, SCHEMA

# It holds the result's fingerprint. nbgrader's own executor makes the folder anew, and so without it.
SEAL = ".gridlab-result"

_PICTURES = (".png", ".jpg", ".jpeg", ".gif")
_RESULTS = Table(
    "gridlab_result",
    SCHEMA,
    *(Column(name, String(190), primary_key=True) for name in ("lab", "student")),
    Column("value", JSON, nullable=False),
)

_MOST_LENDERS = 1000
_HELP_MADE_BY = ("labkit/hints/*.py", "labkit/replay/*.py", "labkit/asserts/*.py", "gridlab/grading/*.py")


@dataclass(frozen=True)
class _KeptHelp:
    stamp: str
    tasks: dict[str, Help]


def stored_result(course: Course, lab: str, student: str, db: Any) -> Result | None:
    """None if the student's folder in autograded/ is gone, or is not gridlab's."""
    if not seal_of(course, lab, student).is_file():
        return None
    try:
        return read_result(db.scalar(select(_RESULTS.c.value).filter_by(lab=lab, student=student)) or "")
    except ValueError:
        return None


def put_result(db: Any, lab: str, student: str, result: Result) -> None:
    """The caller commits."""
    db.execute(delete(_RESULTS).filter_by(lab=lab, student=student))
    db.execute(insert(_RESULTS).values(lab=lab, student=student, value=result.to_json()))


def write_autograded(course: Course, lab: Lab, student: str, graded: Graded, files: dict[str, bytes]) -> None:
    """The formgrader serves this folder, so it gets no file that could run."""
    pictures = {name: data for name, data in (files | dict(lab.files)).items() if name.lower().endswith(_PICTURES)}
    stamps = {name: files[name] for name in EXCHANGE_FILES if name in files}
    with replacing(course.folder("autograded", lab.name, student)) as folder:
        write_files(folder, {**pictures, **stamps, **graded.notebooks, SEAL: graded.result.fingerprint.encode()})


def is_written(course: Course, lab: str, student: str, result: Result) -> bool:
    """Whether autograded/ has this result's notebooks. A run may have stopped before it wrote them."""
    return seal_of(course, lab, student).read_bytes() == result.fingerprint.encode()


def seal_of(course: Course, lab: str, student: str) -> Path:
    return course.folder("autograded", lab, student) / SEAL


def lacking_help(course: Course, lab: str, students: Iterable[str], db: Any) -> dict[str, Result]:
    """The results of those who failed a check, and have no help for it yet."""
    results = ((student, stored_result(course, lab, student, db)) for student in students)
    return {
        s: result for s, result in results if result and result.failed_checks and not _kept_help(course, lab, s, result)
    }


def peers_of(course: Course, lab: Lab, students: Iterable[str], db: Any) -> Peers:
    """With the right answers of the first so many of these students."""
    peers = Peers(lab)
    for student in islice(students, _MOST_LENDERS):
        if result := stored_result(course, lab.name, student, db):
            peers.add_right_answers(result)
    return peers


def keep_help(course: Course, lab: str, student: str, result: Result, found: dict[str, Help]) -> None:
    data = msgspec.to_builtins(_KeptHelp(_help_stamp(result), found))
    write_if_changed(_help_path(course, lab, student), json.dumps(data).encode())


def with_help(course: Course, lab: str, mark: StudentMark) -> StudentMark:
    found = _kept_help(course, lab, mark.work_of, mark.result)
    return replace(mark, tasks={key: _helped(task, found.get(key, Help())) for key, task in mark.tasks.items()})


def _helped(task: TaskMark, help: Help) -> TaskMark:
    """From here on, a plain test that is explained is shown like a check."""
    result = replace(task.result, verdict=help.verdict, message=help.verdict.text()) if help.verdict else task.result
    return replace(task, result=result, help=help)


def _kept_help(course: Course, lab: str, student: str, result: Result) -> dict[str, Help]:
    try:
        kept = msgspec.convert(json.loads(_help_path(course, lab, student).read_bytes()), _KeptHelp)
    except (OSError, ValueError):
        return {}
    return kept.tasks if kept.stamp == _help_stamp(result) else {}


def _help_path(course: Course, lab: str, student: str) -> Path:
    """Apart from autograded/, whose files nbgrader copies to the student's feedback: this holds mended code."""
    return course.root / ".gridlab" / "help" / lab / f"{student}.json"


def _help_stamp(result: Result) -> str:
    return f"{result.fingerprint} {code_version(*_HELP_MADE_BY)}"
