"""Shared ways to make a submission and to run the commands."""

import csv
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from commands import PATIENCE, call_here, call_in_a_fork
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.grading.workers import grade
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.source import load_source

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
LABS = ["lab1_grids", "lab2_mazes", "lab3_review"]


@cache
def lab_of(name, root=ROOT):
    """A lab as it was when first asked for."""
    return load_source(open_course(root), name).lab


def solved(lab, **answers):
    """The files of a submission with the model answers, except for these. None leaves the stub."""
    chosen = {cell: answers.pop(cell.grade_id, model) for cell, model in model_answers(lab).items()}
    assert not answers, f"{lab.name} has no answer cell {answers}"
    return submission(lab, {cell: source for cell, source in chosen.items() if source is not None})


def edited(files, edit):
    """The submission after `edit(notebook)` has changed its only notebook in place."""
    [(name, content)] = files.items()
    notebook = json.loads(content)
    edit(notebook)
    return {name: json.dumps(notebook).encode()}


def lost_points(lab, files):
    """The result, and those autograded tasks that did not earn full marks."""
    result = grade(lab, files).result
    assert not result.failure
    tests = {key: cell for key, (_, cell) in lab.tasks.items() if cell.is_test}
    return result, {key: result.tasks[key] for key, cell in tests.items() if result.tasks[key].score != cell.points}


def cell_of(notebook, cell_id):
    return next(cell for cell in notebook["cells"] if cell["id"] == cell_id)


@contextmanager
def editing_source(course, lab):
    """Gives the lab's source notebook, with each cell's source as one string, and saves it afterwards."""
    path = course / "source" / lab / f"{lab}.ipynb"
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    yield notebook
    path.write_text(json.dumps(notebook))


def gradebook(course, course_id="gridlab"):
    """nbgrader's own view of the gradebook, for a with statement."""
    from nbgrader.api import Gradebook

    return Gradebook(f"sqlite:///{course}/gradebook.db", course_id)


def mark_by_hand(course, lab, student, cell, score, comment=None):
    """Enter a mark as the formgrader does."""
    with gradebook(course) as book:
        grade = book.find_grade(cell, lab, lab, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            book.find_comment(cell.removesuffix("_checks"), lab, lab, student).manual_comment = comment
        book.db.commit()


def sheet(path, key="id"):
    """The rows of a CSV file, by one of its columns."""
    return {row[key]: row for row in csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())}


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def hand_in(course, lab, student, files):
    write_files(course / "submitted" / student / lab, files)


def run(program, *arguments, cwd=".", status=0, apart=False, **environment):
    """Run one of the environment's programs, as from a shell in which it was not activated.

    gridlab runs in this process, unless it is to run `apart` because the test tampers with it.
    """
    command, cwd = [str(program), *map(str, arguments)], os.path.abspath(cwd)
    needs_new_python = not all(name.startswith(("PATH", "JUPYTER")) for name in environment)  # To read these.
    folders = [folder for folder in os.environ["PATH"].split(os.pathsep) if Path(folder) != BIN]
    environment = os.environ | {"PATH": os.pathsep.join(folders)} | environment
    if needs_new_python or program not in ("gridlab", "nbgrader"):
        command[0] = BIN / program
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=PATIENCE)
    else:
        done = (call_here if program == "gridlab" and not apart else call_in_a_fork)(command, cwd, environment)
    assert status is None or done.returncode == status, done.stdout + done.stderr
    assert program != "gridlab" or "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def graded(course, lab, *arguments, status=0):
    """The students in `gridlab grade --json`, by id."""
    output = run("gridlab", "grade", lab, *arguments, "--json", "--course", course, status=status).stdout
    return {student["id"]: student for student in json.loads(output)["students"]}
