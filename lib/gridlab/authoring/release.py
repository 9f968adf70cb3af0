"""Build the student's copy of a lab, once its checks are seen to work."""

from pathlib import Path

import nbformat

import labkit
from gridlab.authoring.needs import missing_packages
from gridlab.authoring.practice_cache import cached_practice_file
from gridlab.authoring.standalone import write_standalone
from gridlab.course.folder import Course
from gridlab.disk import list_files, replacing, write_files, write_zip
from gridlab.grading.workers import grade
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.model import Lab
from gridlab.lab.source import Source
from labkit.checks import practice


def faults_of(lab: Lab) -> list[str]:
    """What stands in the way of a release: the model answers must earn full marks, and the stubs none."""
    if any(notebook.uses_labkit for notebook in lab.notebooks) and (missing := list(missing_packages(lab))):
        return missing
    model, stubs = (grade(lab, submission(lab, answers)).result for answers in (model_answers(lab), {}))
    if model.failure or stubs.failure:
        return [str(model.failure or stubs.failure)]
    faults = []
    for key, (_, cell) in lab.tasks.items():
        task = model.tasks[key]
        if cell.is_test and task.score != cell.points:
            faults.append(f"The model answer to {key} earns {task.score or 0:g} of {cell.points:g}.\n{task.message}")
        if cell.is_test and stubs.tasks[key].score:
            faults.append(f"The untouched stub of {key} earns {stubs.tasks[key].score:g}. Add a test that it fails.")
    return faults


def released_files(source: Source) -> dict[str, bytes]:
    notebooks = {f"{name}.ipynb": f"{nbformat.writes(nb)}\n".encode() for name, nb in source.released.items()}
    kit = labkit_files(source.lab)
    if kit and source.practice:
        kit[f"labkit/{practice.FILE}"] = cached_practice_file(source.lab)
    return {**source.lab.files, **notebooks, **kit}


def labkit_files(lab: Lab) -> dict[str, bytes]:
    """The copy of labkit that goes beside a notebook, so that a student installs nothing of ours."""
    if not any(notebook.uses_labkit for notebook in lab.notebooks):
        return {}
    found = list_files(Path(labkit.__file__).parent, ["__pycache__", "py.typed"])
    return {f"labkit/{name}": path.read_bytes() for name, path in found}


def write_release(course: Course, source: Source) -> Path:
    """Write release/<lab>/ and the zip to hand out, and give the zip's path."""
    folder, files = course.folder("release", source.lab.name), released_files(source)
    with replacing(folder) as new:
        write_files(new, files)
    return write_handout(folder, files)


def write_handout(folder: Path, files: dict[str, bytes]) -> Path:
    """The zip of a release folder's files and their standalone notebook, beside that folder. Gives the zip's path."""
    write_standalone(folder, files)
    return write_zip(folder.with_name(f"{folder.name}.zip"), {f"{folder.name}/{n}": c for n, c in files.items()})
