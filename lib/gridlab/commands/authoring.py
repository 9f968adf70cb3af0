"""`gridlab init`, `new`, `release` and `audit`."""

import shlex
from pathlib import Path

from gridlab.authoring.audit import audit as run_audit
from gridlab.authoring.release import faults_of, write_release
from gridlab.authoring.review import warnings_of
from gridlab.authoring.starter import start_course, start_lab
from gridlab.commands.terminal import progress_bar, say, section, table
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.gradebook.database import open_gradebook, update_lab
from gridlab.lab.plans import load_plans
from gridlab.lab.source import load_source
from gridlab.returning.gradescope import write_autograder

_AUDITED = {
    "wrong": "mistakes caught",
    "hint": "with their hint",
    "guess": "guesses held down",
    "right": "right answers passed",
    "mutant": "mutants caught",
}


def init(root: Path) -> int:
    start_course(root)
    status = release([], root, gradescope=False)
    say(f"\nThe course is ready. Hand out a zip; when the work is in:\n  cd {shlex.quote(str(root))}")
    say("  gridlab grade LAB PATH")
    return status


def new(name: str, root: Path, template: str = "basic") -> int:
    folder = start_lab(open_course(root), name, template)
    say(f"Started {folder}. Write the tasks in {name}.ipynb, and their reference code and inputs in hidden/.")
    say(f"Then: gridlab audit {name}, and gridlab release {name}")
    return 0


def release(names: list[str], root: Path, gradescope: bool) -> int:
    course = open_course(root)
    with exclusively(course):
        released = [_release(course, course.require(name), gradescope) for name in names or course.labs()]
    return int(not all(released))


def _release(course: Course, name: str, gradescope: bool) -> bool:
    source = load_source(course, name)
    if faults := faults_of(source.lab):
        section(f"{name} was not released, and its last release is untouched:", faults, aside=True)
        return False
    with open_gradebook(course) as book:
        update_lab(course, book, source, removing=False)
    say(f"Released {name} ({source.lab.maximum:g} points): {write_release(course, source)}")
    section(f"Warnings about {name}:", warnings_of(source.lab, load_plans(source.lab)), aside=True, most=None)
    if gradescope:
        say(f"Its Gradescope autograder, which students must not get: {write_autograder(course, source.lab)}")
    return True


def audit(name: str, root: Path, task: str, mutants: bool, jobs: int) -> int:
    course = open_course(root)
    lab = load_source(course, course.require(name)).lab
    with progress_bar(f"Auditing {lab.name}") as progress:
        findings = run_audit(lab, task, mutants, jobs, progress)
    for key, found in findings.items():
        section(f"{key}: faults", found.faults, most=None)
        section(f"{key}: mutants that earn full marks (harmless only if they behave alike)", found.survivors, most=None)
        section(f"{key}: remarks", found.remarks, most=None)
    tallies = {key: [found.counts.get(kind, [0, 0]) for kind in _AUDITED] for key, found in findings.items()}
    tallies["total"] = [[sum(pair) for pair in zip(*column)] for column in zip(*tallies.values())]
    rows = [[key, *(f"{good}/{total}" if total else "-" for good, total in row)] for key, row in tallies.items()]
    table(["task", *_AUDITED.values()], rows)
    return int(any(found.faults for found in findings.values()))
