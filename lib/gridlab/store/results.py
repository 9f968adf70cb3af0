"""The grader's results, which lie in the gradebook, and the folders in autograded/ that nbgrader expects with them."""

from pathlib import Path
from typing import Any

from sqlalchemy import Column, String, Table, delete, insert, select

from gridlab.course.folder import Course
from gridlab.disk import replacing, write_files
from gridlab.grading.grader import Graded
from gridlab.grading.result import Result, read_result
from gridlab.lab.model import Lab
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
