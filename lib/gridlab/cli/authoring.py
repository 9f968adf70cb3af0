"""`gridlab init`, `new`, `import`, `release` and `audit`."""

import re
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path

from gridlab.authoring.audit import MutantCount, audit_practice, count_mutants
from gridlab.authoring.audit import audit as run_audit
from gridlab.authoring.importing.importer import import_notebook, refuse_otter
from gridlab.authoring.inputs.keeping import with_generated_inputs
from gridlab.authoring.release import prepare_release, write_release
from gridlab.authoring.starter import LABS, shipped_practice, start_course, start_lab, take_shipped_runs
from gridlab.cli.terminal import progress_bar, say, section, table
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.errors import GridlabError
from gridlab.grading.diagnosis import run_known_mistakes
from gridlab.lab.model import Lab
from gridlab.lab.plans import require_inputs
from gridlab.lab.source import Source, load_source
from gridlab.render.text import counted
from gridlab.reports.gradescope import hidden_tests_of, write_autograder
from gridlab.store.cells import update_lab
from gridlab.store.database import open_gradebook

_AUDITED = {
    "wrong": "mistakes caught",
    "hint": "with their hint",
    "guess": "guesses held down",
    "right": "right answers passed",
    "mutant": "mutants caught",
    "true hint": "mutants' hints that hold",
}
_FALSE_HINTS = "false hints, each given for unrelated changes (add an input that tells them apart)"


def init(root: Path, empty: bool = False) -> int:
    start_course(root, () if empty else LABS)
    if empty:
        say(f"The course is ready, and has no lab yet.\n  cd {shlex.quote(str(root))}")
        say("Then: gridlab new LAB, or gridlab import NOTEBOOK LAB")
        return 0
    status = release_shipped(root)
    say("\nThe course is ready. Hand out a zip, or the _standalone.ipynb beside it for Colab and VS Code.")
    say(f"When the work is in:\n  cd {shlex.quote(str(root))}")
    say("  gridlab grade LAB PATH")
    return status


def new(name: str, root: Path, template: str = "basic") -> int:
    path = start_lab(open_course(root), name, template)
    say(f"Started {path}. Write the tasks in it, with any editor.")
    say(f"Then: gridlab release {name}")
    return 0


def import_lab(path: Path, name: str, root: Path) -> int:
    imported = import_notebook(open_course(root), path, name)
    say(f"Imported {path} as {imported.path} ({counted(imported.lab.maximum, 'point')}).")
    if imported.files:
        say(f"  with: {', '.join(sorted({re.sub('/.*', '/', file) for file in imported.files}))}")
    if checks := [key for key, (_, cell) in imported.lab.tasks.items() if cell.check]:
        say(f"  as a Check: {', '.join(checks)}")
        say("  For hidden cases and practice, add check.agrees_with(MODEL) below the visible examples.")
    section(f"To know, by the cells of {path.name}:", [*map(str, imported.notes)], most=None)
    section("To put right before a release:", imported.faults, aside=True, most=None)
    say(f"\nThen: gridlab release {name}")
    return int(bool(imported.faults))


def release(names: list[str], root: Path, gradescope: bool) -> int:
    course = open_course(root)
    with exclusively(course):
        released = [_release(course, course.require(name), gradescope) for name in names or course.labs()]
    return int(not all(released))


def release_shipped(root: Path) -> int:
    """Release a new course's labs, with what has been worked out for them already."""
    course = open_course(root)
    released = [_hand_out(load_source(course, name), shipped_practice(name)) for name in LABS]
    for lab in filter(None, released):
        take_shipped_runs(lab)
    return int(not all(released))


def _hand_out(source: Source, built_practice: bytes = b"") -> Lab | None:
    """Gives the lab with any inputs that the release has written, or None if it has faults."""
    course, name = source.course, source.lab.name
    release = prepare_release(source)
    if release.faults:
        section(f"{name} was not released, and its last release is untouched:", release.faults, aside=True, most=None)
        return None
    with open_gradebook(course) as book:
        update_lab(course, book, source, removing=False)
    for line in write_release(source, release, built_practice):
        say(line)
    section(f"Warnings about {name}:", release.warnings, aside=True, most=None)
    return release.inputs.lab if release.inputs else None


def _release(course: Course, name: str, gradescope: bool) -> bool:
    refuse_otter(course.folder("source", name))
    if not (lab := _hand_out(load_source(course, name))):
        return False
    if (count := count_mutants(lab)).tried:
        say(_mutants_line(name, count))
    run_known_mistakes(lab)
    if gradescope:
        say(f"Its Gradescope autograder, which students must not get: {write_autograder(course, lab)}")
        if (hidden := hidden_tests_of(course, lab)).held_until:
            say(f'{hidden.notice} Choose "Regrade All Submissions" after that.')
    return True


def _mutants_line(name: str, count: MutantCount) -> str:
    sample = f", sampled from {count.made}" if count.tried < count.made else ""
    more = f" To see the others: gridlab audit {name}" if count.caught < count.made else ""
    return f"  The checks catch {count.caught} of {count.tried} mutants (model answers with one slip){sample}.{more}"


def audit(name: str, root: Path, task: str, mutants: bool, jobs: int) -> int:
    course = open_course(root)
    refuse_otter(course.folder("source", name := course.require(name)))
    inputs = with_generated_inputs(load_source(course, name).lab)  # As the next release will write them.
    if inputs.faults:
        raise GridlabError("\n".join(inputs.faults))
    require_inputs(lab := inputs.lab)
    with progress_bar(f"Auditing {lab.name}") as progress:
        findings = run_audit(lab, task, mutants, jobs, progress)
    for key, found in findings.items():
        section(f"{key}: faults", [*map(str, found.faults)], most=None)
        section(f"{key}: mutants that earn full marks (harmless only if they behave alike)", found.survivors, most=None)
        section(f"{key}: {_FALSE_HINTS}", found.false_hints, most=None)
        section(f"{key}: remarks", found.remarks, most=None)
    table(["task", *_AUDITED.values()], _tallied({key: found.counts for key, found in findings.items()}, _AUDITED))
    practice = course.settings.lab(lab.name).practice
    has_practice = practice or (practice is None and bool(inputs.lines))
    practice_fails = has_practice and _audit_practice(lab, task, bool(practice), mutants, jobs)
    return int(practice_fails or any(found.faults for found in findings.values()))


def _audit_practice(lab: Lab, task: str, from_hidden: bool, mutants: bool, jobs: int) -> bool:
    """Print the figures of the practice checks, and say whether they have faults."""
    with progress_bar(f"Auditing the practice checks of {lab.name}") as progress:
        findings = audit_practice(lab, task, from_hidden, mutants, jobs, progress)
    for key, found in findings.items():
        section(f"{key}: faults of the practice checks", [*map(str, found.faults)], most=None)
        section(f"{key}: mistakes that pass the practice checks", found.missed, most=None)
        section(f"{key}: in practice, {_FALSE_HINTS}", found.false_hints, most=None)
    if findings:
        say("\nStudents' own checks, with practice:")
        kinds = {kind: _AUDITED[kind] for kind in ("wrong", "hint", "right", "true hint")}
        rows = _tallied({key: found.counts for key, found in findings.items()}, kinds)
        for row, found in zip(rows, findings.values()):
            row += [str(found.built.cases), f"{found.built.table_share:.0%}"]
        table(["task", *kinds.values(), "cases", "a table earns"], rows)
    return any(found.faults for found in findings.values())


def _tallied(counts: Mapping[str, Mapping[str, list[int]]], kinds: Collection[str]) -> list[list[str]]:
    """A row for each task, and one of totals."""
    tallies = {key: [counted.get(kind, [0, 0]) for kind in kinds] for key, counted in counts.items()}
    tallies["total"] = [[sum(pair) for pair in zip(*column)] for column in zip(*tallies.values())]
    return [[key, *(f"{good}/{total}" if total else "-" for good, total in row)] for key, row in tallies.items()]
