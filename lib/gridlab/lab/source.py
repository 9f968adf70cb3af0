"""Read a lab from source/, through nbgrader's own release steps."""

import copy
import hashlib
import json
import shlex
from collections.abc import Set
from contextlib import chdir
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import combinations
from pathlib import Path
from typing import Any

from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.nbgraderformat import SchemaTooOldError
from nbgrader.preprocessors import ClearSolutions, Execute, IgnorePattern, SaveCells
from traitlets.utils.importstring import import_item

from gridlab.course.folder import QUIET, Course, notebook_files
from gridlab.disk import list_files
from gridlab.errors import GridlabError
from gridlab.lab.cache import code_version, with_files
from gridlab.lab.cell_kinds import cell_name
from gridlab.lab.desk_files import HINTS
from gridlab.lab.giveaways import answer_files, answer_notebooks
from gridlab.lab.model import INFERRED, Cell, Lab, Notebook, programs_of, with_tasks
from gridlab.lab.reading import read_source_notebook
from gridlab.lab.stubs import MakeStubs

_DECIDES_MARKS = (
    *(f"gridlab/{part}/**/*.py" for part in ("lab", "repair", "sandbox", "grading", "reference")),
    *("labkit/*.py", "labkit/checks/*.py", "labkit/runner/*.py"),
)
_LABKIT_LIMITS = {"cell_seconds": 3.0, "memory_mb": 512}
_PLAIN_MEMORY_MB = 2048


@dataclass(frozen=True)
class Source:
    """A lab, with each notebook as nbgrader's gradebook stores it (`full`) and as its release steps leave it.

    `notebooks` and `released` also have the scratch notebooks in the lab's folder, which are no part of the lab.
    `paths` has the files that each was read from.
    """

    course: Course
    lab: Lab
    notebooks: tuple[Notebook, ...]
    full: dict[str, Any]
    released: dict[str, Any]
    paths: dict[str, list[Path]]

    def name_of(self, notebook: Notebook, cell: Cell) -> str:
        """For messages. An author who wrote no ids knows a cell by its first line."""
        number = notebook.cells.index(cell) + 1
        name = cell_name(number, cell.model) if notebook.is_inferred else f"cell {cell.grade_id or number}"
        return f"{name} of {self.paths[notebook.name][0].name}"


def load_source(course: Course, name: str) -> Source:
    folder = course.folder("source", name)
    ignore = [pattern for pattern in course.layout.ignore if pattern != "hidden"]
    found = {relative: path.read_bytes() for relative, path in list_files(folder, ignore) if path.is_file()}
    paths = notebook_files(folder)
    sources = {n for n in found if n.endswith(".ipynb")} | {path.name for own in paths.values() for path in own}
    stages = {stem: _stages(course, name, own) for stem, own in paths.items()}
    every = tuple(_notebook(stem, *versions) for stem, versions in stages.items())
    _refuse_copies(paths, every)
    listed = course.settings.lab(name).hand_out
    notebooks = _without_scratch(every, listed)
    notebooks = tuple(n for n in notebooks if n not in answer_notebooks(course, notebooks, listed))
    full = {notebook.name: stages[notebook.name][1] for notebook in notebooks}
    uses_labkit = any(notebook.uses_labkit for notebook in notebooks)
    keeps_hidden = uses_labkit or "hidden" in course.layout.ignore
    hidden = {n: content for n, content in found.items() if keeps_hidden and n.startswith("hidden/")}
    withheld = {*hidden, *programs_of(notebooks)}
    files = {n: content for n, content in found.items() if n not in withheld and n not in sources}

    settings, options = course.settings, {"config": course.config, "log": QUIET}
    stderr = IgnorePattern(**options)
    timeout = Execute(**options).timeout
    plain_limits = {"cell_seconds": timeout if timeout and timeout > 0 else 3600, "memory_mb": _PLAIN_MEMORY_MB}
    limits = _LABKIT_LIMITS if uses_labkit else plain_limits
    rules: dict[str, Any] = {
        "editable": sorted(Autograde(course.layout, **options).exclude_overwriting.get(name, [])),
        "use_kernel": settings.runner == "kernel",
        "cell_seconds": settings.cell_seconds or limits["cell_seconds"],
        "memory_mb": settings.memory_mb or limits["memory_mb"],
        "ignored_stderr": stderr.pattern if stderr.enabled else "",
    }
    for relative in answer_files(course, notebooks, files, [*listed, *rules["editable"]]):
        hidden[relative] = files.pop(relative)
    # Autotests are salted afresh each time, so the model stage stands for a notebook that has them.
    cells = [(c.kind, c.model, c.grade_id, c.points) for notebook in notebooks for c in notebook.cells]
    salted = any(b"AUTOTEST" in content for n, content in found.items() if n in sources)
    engine = code_version(*_DECIDES_MARKS)
    digest = hashlib.sha256(json.dumps([[*full], rules, engine, [] if salted else cells]).encode())
    templates = {path.name: path.read_bytes() for path in course.root.glob("autotests.yml")}
    counted = {**(found if salted else files), **hidden, **templates}
    counted.pop(HINTS.name, None)
    steps = ("source", "release", "submitted", "autograded", "feedback")
    private = (str(course.root), *(str(course.root / getattr(course.layout, f"{step}_directory")) for step in steps))
    rules["editable"] = frozenset(rules["editable"])
    lab = Lab(name, with_files(digest.hexdigest(), counted), notebooks, files, hidden=hidden, private=private, **rules)
    return Source(course, lab, every, full, {stem: versions[2] for stem, versions in stages.items()}, paths)


def _stages(course: Course, lab: str, paths: list[Path]) -> tuple[Any, Any, Any]:
    """The notebook with its model answers, with its hidden tests, and as released."""
    path = paths[0]
    converter = GenerateAssignment(course.layout, config=copy.deepcopy(course.config), log=QUIET)
    resources = {
        "nbgrader": {"notebook": path.stem, "assignment": lab, "student": ".", "db_url": course.layout.db_url},
        "metadata": {"path": str(path.parent)},
    }
    try:
        notebook = model = full = read_source_notebook(paths, course.config)
        with chdir(course.root):
            for step in converter.preprocessors:
                step = import_item(step) if isinstance(step, str) else step
                if step is ClearSolutions and notebook.metadata.get(INFERRED):
                    step = MakeStubs  # Its own stubs count even where nbgrader's commands are left as they were.
                if issubclass(step, ClearSolutions):
                    model = copy.deepcopy(notebook)
                if issubclass(step, SaveCells):
                    full = copy.deepcopy(notebook)
                else:
                    notebook, resources = _naming_cells(step(parent=converter, log=QUIET))(notebook, resources)
    except GridlabError:
        raise
    except SchemaTooOldError:
        raise GridlabError(
            f"{path} was written for an older nbgrader. Keep a copy, then bring it up to date with:\n"
            f"  nbgrader update {shlex.quote(str(path.parent))}"
        ) from None
    except Exception as error:
        cause = _first_paragraph(error.__context__ or error)
        raise GridlabError(f"{path} is not a valid source notebook: {cause}. Correct it, then try again.") from None
    return model, full, notebook


def _naming_cells(step: Any) -> Any:
    """nbgrader's steps say what is wrong with a cell, but not with which."""
    preprocess_cell = step.preprocess_cell

    def naming(cell: Any, resources: Any, index: int) -> Any:
        try:
            return preprocess_cell(cell, resources, index)
        except RuntimeError as error:
            cause = _first_paragraph(error)
        name = cell.metadata.get("nbgrader", {}).get("grade_id")
        raise RuntimeError(f"{f'cell {name}' if name else cell_name(index + 1, cell.source)}: {cause}")

    step.preprocess_cell = naming
    return step


def _first_paragraph(error: BaseException) -> str:
    return " ".join(str(error).strip().partition("\n\n")[0].split()).rstrip(".")


def _notebook(name: str, model: Any, full: Any, released: Any) -> Notebook:
    cells = tuple(
        Cell(r.get("id", ""), r.cell_type, r.source, f.source, m.source, json.loads(json.dumps(r.metadata)))
        for m, f, r in zip(model.cells, full.cells, released.cells, strict=True)
    )
    return Notebook(name, cells, json.loads(json.dumps(released.metadata)))


def _without_scratch(notebooks: tuple[Notebook, ...], listed: tuple[str, ...]) -> tuple[Notebook, ...]:
    """A notebook with no task belongs to the lab if one with tasks speaks of it, or if the author lists it."""
    own = with_tasks(notebooks) or notebooks
    text = "\n".join(cell.model for notebook in own for cell in notebook.cells)
    return tuple(
        notebook
        for notebook in notebooks
        if notebook in own or notebook.name in text or any(fnmatch(f"{notebook.name}.ipynb", name) for name in listed)
    )


def _refuse_copies(paths: dict[str, list[Path]], notebooks: tuple[Notebook, ...]) -> None:
    """A stray copy of a notebook would double the lab's points. Two real notebooks may well share ids such as q1."""
    for pair in combinations(sorted(notebooks, key=lambda notebook: len(notebook.name)), 2):
        marked = [{(c.grade_id, c.model) for c in n.cells if c.is_graded or c.is_answer} for n in pair]
        texts = [{cell.model for cell in notebook.cells} for notebook in pair]
        ids = [{grade_id for grade_id, _ in cells} for cells in marked]
        if _mostly_shared(*ids) and _mostly_shared(*marked) and _mostly_shared(*texts):
            original, stray = (paths[notebook.name][0] for notebook in pair)
            raise GridlabError(
                f"{stray} looks like a copy of {original.name}, so the lab's tasks would count twice. "
                "Move the one that you do not want out of that folder. If both are wanted, give one's cells other ids."
            )


def _mostly_shared(one: Set[object], other: Set[object]) -> bool:
    return 2 * len(one & other) > max(len(one), len(other))
