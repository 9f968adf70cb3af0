"""Build the students' copy of a lab, once its checks are seen to work and it is seen to give nothing away."""

import json
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from glob import escape
from pathlib import Path, PurePosixPath

import nbformat

import labkit
from gridlab.authoring.empty_tests import empty_checks, empty_tests
from gridlab.authoring.handout import Handout, Stays, handout_of
from gridlab.authoring.inputs.keeping import Generated, with_generated_inputs
from gridlab.authoring.leaks import leaks_in
from gridlab.authoring.practice import practice_file
from gridlab.authoring.review import missing_packages, warnings_of
from gridlab.authoring.standalone import write_standalone
from gridlab.course.privacy import close_to_students
from gridlab.disk import list_files, replacing, write_files, write_if_changed
from gridlab.grading.workers import grade, grader_for
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.cache import Cached, code_version
from gridlab.lab.desk_files import HINTS
from gridlab.lab.mentions import with_folders
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.plans import load_plans
from gridlab.lab.source import Source
from gridlab.lab.time_limits import timed_plans
from gridlab.render.text import figure
from gridlab.render.zips import zipped
from labkit.checks import practice
from labkit.checks.plan import LIMITS_FILE, Plan
from labkit.runner.messages import CALL_SECONDS
from labkit.source import bindings, global_names, imported


@dataclass(frozen=True)
class Release:
    """It may be written only if it has no faults."""

    handout: Handout
    faults: list[str]
    warnings: list[str] = field(default_factory=list)
    inputs: Generated | None = None


def prepare_release(source: Source) -> Release:
    """Choose what goes out and test it. Nothing is written.

    A lab that has passed is not run again until something changes. It is always searched for leaks.
    """
    inputs = with_generated_inputs(source.lab)
    source = replace(source, lab=inputs.lab)
    lab, handout = source.lab, handout_of(source)
    faults = [*leaks_in(source, handout), *empty_tests(lab), *inputs.faults]
    if not handout.notebooks:
        remedy = f"Give one a task, or {_how_to_list(lab)}. CourseDirectory.include and ignore must allow it."
        faults.append(f"No notebook would go to students. {remedy}")
    passed = _record_of_pass(lab, handout)
    if not faults and source.course.folder("release", lab.name).is_dir() and (record := passed.read()):
        warnings = json.loads(record)
    else:
        if not faults:
            grader_for(lab)  # Its sandbox warms up while the plans are made.
        plans = load_plans(lab) if faults else timed_plans(lab)
        faults += [*(() if inputs.faults else plans.faults), *empty_checks(plans)]
        if faults := faults or faults_of(source):
            return Release(handout, list(dict.fromkeys(faults)))
        warnings = [*warnings_of(lab, plans), *_needed_files(lab, handout)]
        passed.write(json.dumps(warnings).encode())
    return Release(handout, [], [*warnings, *_lost_files(source, handout)], inputs)


def _record_of_pass(lab: Lab, handout: Handout) -> Cached:
    """It holds the warnings, and is only for just this lab, with this code and these installed packages."""
    packages = [(p, os.stat(p).st_mtime_ns) for p in sys.path if p.endswith("-packages") and os.path.isdir(p)]
    about = lab.notebooks, lab.private, lab.hidden.get(HINTS.name), sorted(handout.files), packages
    return Cached(lab, "passed", f"{about}{code_version('gridlab/**/*.py', 'labkit/**/*.py')}".encode())


def write_release(source: Source, release: Release, built_practice: bytes = b"") -> list[str]:
    """Write release/<lab>/, its zip, its standalone notebooks and any new inputs. Gives the lines that say so."""
    assert release.inputs and not release.faults
    for name, content in release.inputs.files.items():
        write_if_changed(source.course.folder("source", source.lab.name) / name, content)
    source = replace(source, lab=release.inputs.lab)
    lab, files = source.lab, released_files(source, release.handout, built_practice)
    with replacing(folder := source.course.folder("release", lab.name)) as new:
        write_files(new, files)
    _remove_other_standalones(folder, write_standalone(folder, files))
    write_if_changed(zip_of(folder), zipped({f"{folder.name}/{name}": content for name, content in files.items()}))
    stays = release.handout.stays
    lines = [
        f"Released {lab.name} ({figure(lab.maximum)} points): {zip_of(folder)}",
        f"  goes:  {_listing(files, stays)}",
    ]
    for why in Stays:
        if names := [name for name in stays if stays[name] is why]:
            lines.append(f"  stays: {_listing(names, {*files, *stays} - {*names})} ({why.value})")
    if Stays.UNNAMED in stays.values():
        lines.append(f"  To hand out more, name it in the notebook or {_how_to_list(lab)}.")
    return lines + release.inputs.lines + close_to_students(source.course.config, source.course.layout)


def zip_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.zip")


def faults_of(source: Source) -> list[str]:
    """What grading shows: the model answers must earn full marks, and the stubs none."""
    lab = source.lab
    if any(notebook.uses_labkit for notebook in lab.notebooks) and (missing := list(missing_packages(lab))):
        return missing
    solved, untouched = (grade(lab, submission(lab, answers)) for answers in (model_answers(lab), {}))
    model, stubs = solved.result, untouched.result
    if model.failure or stubs.failure:
        return [str(model.failure or stubs.failure)]
    faults = []
    for key, (notebook, cell) in lab.tasks.items():
        task, where = model.tasks[key], f"Its test is {source.name_of(notebook, cell)}."
        if cell.is_test and task.score != cell.points:
            said = (
                f"The model answer to {key} earns {figure(task.score or 0)} of {figure(cell.points)}.\n{task.message}"
            )
            faults.append(f"{said}\n{where}{_out_of_reach(notebook, cell) if task.score is None else ''}")
        if cell.is_test and (score := stubs.tasks[key].score):
            faults.append(f"The untouched stub of {key} earns {figure(score)}. Add a test that it fails. {where}")
    return [*_stopped_cells(source, solved.notebooks), *faults] if faults else []


def _stopped_cells(source: Source, marked: Mapping[str, bytes]) -> Iterator[str]:
    """The cells other than tests that raise with the model answers, which is often why a test fails."""
    for notebook in source.lab.notebooks:
        own = {cell.grade_id: cell for cell in notebook.cells if cell.grade_id and not cell.is_test}
        for ran in json.loads(marked.get(f"{notebook.name}.ipynb", "{}")).get("cells", ()):
            cell = own.get(ran["metadata"].get("nbgrader", {}).get("grade_id"))
            for error in ran.get("outputs", ()):
                if cell and error["output_type"] == "error":
                    yield f"{source.name_of(notebook, cell)} stops with {error['ename']}: {error['evalue']}"


def _out_of_reach(notebook: Notebook, test: Cell) -> str:
    """What a Check's cell takes from other cells, although it gets only their imports."""
    others = [bindings(cell.model) for cell in notebook.cells if cell.kind == "code" and cell is not test]
    names = {name for bound in others for name, statement in bound.items() if not imported(statement)}
    if not test.check or not (taken := names & global_names(test.full) - bindings(test.full).keys()):
        return ""
    return f" It runs apart from the other cells, so define {', '.join(sorted(taken))} in it too."


def released_files(source: Source, handout: Handout | None = None, built_practice: bytes = b"") -> dict[str, bytes]:
    """A shipped lab comes with its practice checks built."""
    lab, handout = source.lab, handout or handout_of(source)
    notebooks = {name: f"{nbformat.writes(notebook)}\n".encode() for name, notebook in handout.notebooks.items()}
    kit = labkit_files(lab)
    has_practice, grown = _asked_by_plans(lab)
    wanted = source.course.settings.lab(lab.name).practice
    if kit and (wanted or (wanted is None and has_practice)):
        content = built_practice or practice_file(_without_what_stays(lab, handout), bool(wanted))
        kit[f"labkit/{practice.FILE}"] = content
    if grown:
        kit[f"labkit/{LIMITS_FILE}"] = json.dumps(grown).encode()
    return {**notebooks, **handout.files, **kit}


def _asked_by_plans(lab: Lab) -> tuple[bool, dict[str, float]]:
    """Whether any check has practice cases of its own, and the time limits that have grown, by title."""
    cached = Cached(lab, "plans", code_version("gridlab/authoring/release.py").encode())
    if not (content := cached.read()):
        plans = [plan for plan in timed_plans(lab).values() if isinstance(plan, Plan) and not plan.is_variable]
        grown = {plan.title: plan.limits.call for plan in plans if plan.limits.call > (plan.seconds or CALL_SECONDS)}
        cached.write(content := json.dumps([any(g.practice for plan in plans for g in plan.groups), grown]).encode())
    has_practice, grown = json.loads(content)
    return has_practice, grown


def labkit_files(lab: Lab) -> dict[str, bytes]:
    """The copy of labkit that goes beside a notebook, so that a student installs nothing of ours."""
    if not any(notebook.uses_labkit for notebook in lab.notebooks):
        return {}
    found = list_files(Path(labkit.__file__).parent, ["__pycache__", "py.typed"])
    return {f"labkit/{name}": path.read_bytes() for name, path in found}


def _remove_other_standalones(folder: Path, current: list[Path]) -> None:
    """Those of notebooks that the lab no longer has. A longer name may be another lab's, as lab1_extra is."""
    others = tuple(f"{path.name}_" for path in folder.parent.glob(f"{escape(folder.name)}_*") if path.is_dir())
    for path in folder.parent.glob(f"{escape(folder.name)}_*standalone.ipynb"):
        if path not in current and not path.name.startswith(others):
            path.unlink()


def _without_what_stays(lab: Lab, handout: Handout) -> Lab:
    """The lab, with the files that stay among the hidden ones: no practice case may need one."""
    if handout.files.keys() == lab.files.keys():
        return lab
    kept = {n: content for n, content in lab.files.items() if handout.stays.get(n) not in (None, Stays.LEFTOVER)}
    return replace(lab, files=handout.files, hidden={**kept, **lab.hidden}, fingerprint=lab.fingerprint + "".join(kept))


def _lost_files(source: Source, handout: Handout) -> Iterator[str]:
    lab, last = source.lab, source.course.folder("release", source.lab.name)
    if lost := [name for name in sorted(lab.files.keys() - handout.files.keys()) if (last / name).is_file()]:
        names = _listing(lost, handout.files)
        yield f"The last release had {names}, and this one has not. If students need one, {_how_to_list(lab)}."


def _needed_files(lab: Lab, handout: Handout) -> Iterator[str]:
    """Files that stay, although the visible tests need them."""
    if not (kept := sorted(lab.files.keys() - handout.files.keys())):
        return
    notebooks = [replace(n, cells=tuple(replace(c, full=c.source) for c in n.cells)) for n in lab.notebooks]
    theirs = replace(lab, notebooks=tuple(notebooks), files=handout.files, fingerprint=f"{lab.fingerprint} {kept}")
    tasks = grade(theirs, submission(theirs, model_answers(theirs))).result.tasks
    for key, (_, cell) in theirs.tasks.items():
        if cell.is_test and key in tasks and tasks[key].message and tasks[key].score != cell.points:
            yield (
                f"With only the files that students get, the model answer to {key} fails its visible tests. "
                f"If it needs a file that stays, {_how_to_list(lab)}.\n{tasks[key].message}"
            )
            return


def _how_to_list(lab: Lab) -> str:
    return f'list it in gridlab.toml, below [labs.{lab.name}]: hand_out = ["NAME"]'


def _listing(names: Collection[str], others: Collection[str]) -> str:
    """A folder stands for its files, if none of the others lies in it."""
    mixed, listed = with_folders(others), []
    for name in names:
        whole = [folder for folder in PurePosixPath(name).parents[:-1] if str(folder) not in mixed]
        listed.append(f"{whole[-1]}/" if whole else name)
    return ", ".join(dict.fromkeys(listed))
