"""Work out help for the answers that failed, and keep it for as long as the work and the lab stay the same."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from gridlab.course.folder import Course
from gridlab.disk import write_if_changed
from gridlab.errors import Ungradable
from gridlab.grading.result import Result
from gridlab.grading.tutoring import Help
from gridlab.grading.workers import Order, tutor_all
from gridlab.lab.cache import code_version
from gridlab.store.decisions import to_grade
from gridlab.store.entries import Entries
from gridlab.store.marks import StudentMark
from gridlab.store.submissions import stored_result, submitted_files
from labkit.checks.verdict import Verdict
from labkit.hints.search import Mend

_PER_WORKER = 4


def find_help(
    course: Course, entries: Entries, students: list[str], jobs: int, progress: Callable[[int, int], None]
) -> list[str]:
    """`students` are those whose results are up to date. Returns a warning for each whose search broke."""
    lab = entries.lab
    wanted = {}
    for student in students:
        result = stored_result(course, lab.name, student)
        if result and _failed(result) and _kept(course, lab.name, student, result) is None:
            wanted[student] = result

    def orders() -> Iterator[Order]:
        for student, result in wanted.items():
            try:
                files, chosen = to_grade(entries.records, student, submitted_files(course, lab.name, student))
            except Ungradable:
                continue
            yield Order(student, files, chosen=chosen, failed=_failed(result))

    warnings = []
    workers = min(jobs, -(-len(wanted) // _PER_WORKER))
    for done, (student, found) in enumerate(tutor_all(lab, orders(), workers), 1):
        if isinstance(found, str):
            warnings.append(f"The page of {student} does not say where to look ({found}). Run the command again.")
        else:
            data = {"version": 1, "for": _stamp(wanted[student]), "tasks": {k: asdict(h) for k, h in found.items()}}
            write_if_changed(_path(course, lab.name, student), json.dumps(data).encode())
        progress(done, len(wanted))
    return warnings


def with_help(course: Course, lab: str, mark: StudentMark) -> StudentMark:
    found = _kept(course, lab, mark.work_of, mark.result) or {}
    return replace(mark, tasks={key: replace(task, help=found.get(key, Help())) for key, task in mark.tasks.items()})


def _failed(result: Result) -> dict[str, Verdict]:
    return {key: t.verdict for key, t in result.tasks.items() if t.verdict and t.verdict.status == "failed"}


def _kept(course: Course, lab: str, student: str, result: Result) -> dict[str, Help] | None:
    try:
        data = json.loads(_path(course, lab, student).read_bytes())
        if (data["version"], data["for"]) != (1, _stamp(result)):
            return None
        return {key: Help(task["mend"] and Mend(**task["mend"]), task["replay"]) for key, task in data["tasks"].items()}
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _path(course: Course, lab: str, student: str) -> Path:
    """Apart from autograded/, whose files nbgrader copies to the student's feedback: this holds mended code."""
    return course.root / ".gridlab" / "help" / lab / f"{student}.json"


def _stamp(result: Result) -> str:
    return f"{result.fingerprint} {code_version('labkit/hints/*.py', 'labkit/replay/*.py')}"
