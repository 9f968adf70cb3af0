"""What students and their editors do to a notebook, and a lab of plain asserts to do it to.

Each edit changes a notebook in place. It finds a cell by its key, which outlasts the cell's id and metadata.
"""

import copy
import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import nbformat
from nbgrader.nbgraderformat import MetadataValidator

from builders import ROOT, lab_of, solved
from gridlab.grading.grader import Grader

PLAIN = {
    "setup": "import math",
    "squares": "def squares(n):\n    ### BEGIN SOLUTION\n    found = []\n    for i in range(1, n + 1):\n"
    "        found.append(i * i)\n    return found\n    ### END SOLUTION",
    "squares_checks": "sample = [1, 4]\nassert squares(2) == sample\n"
    "### BEGIN HIDDEN TESTS\nassert squares(0) == []\n### END HIDDEN TESTS",
    "total": "### BEGIN SOLUTION\ntotal = sum(squares(3))\n### END SOLUTION",
    "total_checks": "assert total == 14",
    "root": "def root(x):\n    ### BEGIN SOLUTION\n    return math.isqrt(x)\n    ### END SOLUTION",
    "root_checks": "assert root(sample[1]) == 2\n### BEGIN HIDDEN TESTS\nassert root(99) == 9\n### END HIDDEN TESTS",
}

ALIKE = {
    "basket": "basket = []",
    "fig": '"""Add one fruit to the basket."""\n### BEGIN SOLUTION\nbasket.append("fig")\n### END SOLUTION',
    "fig_checks": "assert len(basket) == 1",
    "pear": '"""Add one fruit to the basket."""\n### BEGIN SOLUTION\nbasket.append("pear")\n### END SOLUTION',
    "pear_checks": 'assert basket[-1] == "pear"',
}


@cache
def lab_named(name):
    """One of the three labs, `plain`, `other` (the same ids, other tasks) or `alike` (answers with equal stubs)."""
    if name not in ("plain", "other", "alike"):
        return lab_of(name)
    cells = []
    for key, source in (ALIKE if name == "alike" else PLAIN).items():
        marks = {"grade_id": key, "schema_version": 3, "solution": "SOLUTION" in source, "task": False}
        marks |= {"grade": key.endswith("_checks"), "locked": not marks["solution"], "points": 2}
        if name == "other":
            source = source.replace("squares", "cubes").replace("total", "mean").replace("root", "half")
        cells.append(nbformat.v4.new_code_cell(source, id=key, metadata={"nbgrader": marks}))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "source", name, f"{name}.ipynb")
        path.parent.mkdir(parents=True)
        Path(folder, "nbgrader_config.py").write_bytes((ROOT / "nbgrader_config.py").read_bytes())
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)
        return replace(lab_of(name, Path(folder)), private=())


@cache
def judge_of(name, cell_seconds=3.0):
    """Judges are kept side by side, as changing labs would cost a second each time."""
    return Grader(replace(lab_named(name), cell_seconds=cell_seconds))


def damaged(name, *edits, **answers):
    """The files of a submission with the model answers, except for these, after these edits."""
    [(file, content)] = solved(lab_named(name), **answers).items()
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        cell["key"] = cell["id"]
    for edit in edits:
        edit(notebook)
    for cell in notebook["cells"]:
        cell.pop("key", None)
    return {file: json.dumps(notebook).encode()}


def marked(name, files, cell_seconds=3.0):
    """The result, and the autograded tasks that lost points. The marked notebook must suit nbformat and nbgrader."""
    judge = judge_of(name, cell_seconds)
    graded = judge.grade(files)
    assert not graded.result.failure
    [notebook] = map(json.loads, graded.notebooks.values())
    nbformat.validate(notebook)
    MetadataValidator().validate_nb(nbformat.from_dict(notebook))
    labels = [cell["metadata"]["nbgrader"]["grade_id"] for cell in notebook["cells"] if "nbgrader" in cell["metadata"]]
    assert sorted(labels) == sorted(cell.grade_id for cell in judge.lab.notebooks[0].cells if cell.grade_id)
    tasks = graded.result.tasks
    tests = {key: cell for key, (_, cell) in judge.lab.tasks.items() if cell.is_test}
    return graded.result, {key: tasks[key].message for key, cell in tests.items() if tasks[key].score != cell.points}


def lab_cell(name, key):
    return next(cell for cell in lab_named(name).notebooks[0].cells if cell.id == key)


def new_cell(source, kind="code"):
    return {"cell_type": kind, "metadata": {}, "source": source}


def _place(notebook, key):
    return next(number for number, cell in enumerate(notebook["cells"]) if cell.get("key") == key)


def _edit(change):
    """Make an edit from a function of the cells and the place of one of them."""
    return lambda key, *rest, **more: lambda notebook: change(notebook, _place(notebook, key), *rest, **more)


@_edit
def above(notebook, place, source, kind="code"):
    notebook["cells"].insert(place, new_cell(source, kind))


@_edit
def below(notebook, place, source, kind="code"):
    notebook["cells"].insert(place + 1, new_cell(source, kind))


@_edit
def rewrite(notebook, place, text):
    """`{}` stands for what the cell holds now."""
    cell = notebook["cells"][place]
    cell["source"] = text.replace("{}", cell["source"])


@_edit
def swap_text(notebook, place, old, new):
    cell = notebook["cells"][place]
    assert old in cell["source"]
    cell["source"] = cell["source"].replace(old, new)


@_edit
def delete(notebook, place):
    del notebook["cells"][place]


@_edit
def turn(notebook, place, kind):
    notebook["cells"][place]["cell_type"] = kind


@_edit
def move(notebook, place, below):
    cell = notebook["cells"].pop(place)
    notebook["cells"].insert(_place(notebook, below) + 1 if below else 0, cell)


@_edit
def duplicate(notebook, place, source=None, below=None):
    cell = copy.deepcopy(notebook["cells"][place])
    cell.update(id="copy", key=None, source=source or cell["source"])
    notebook["cells"].insert((_place(notebook, below) if below else place) + 1, cell)


@_edit
def split(notebook, place, before, labelled=False):
    """Split a cell before a line, given by its text or number. JupyterLab gives both halves the metadata."""
    cell = notebook["cells"][place]
    lines = cell["source"].split("\n")
    at = before if isinstance(before, int) else next(n for n, line in enumerate(lines) if before in line)
    cell["source"], rest = "\n".join(lines[:at]), new_cell("\n".join(lines[at:]), cell["cell_type"])
    notebook["cells"].insert(place + 1, rest | {"metadata": cell["metadata"] if labelled else {}})


@_edit
def merge(notebook, place):
    notebook["cells"][place]["source"] += "\n\n" + notebook["cells"].pop(place + 1)["source"]


@_edit
def retype(notebook, place, stub, offset=1):
    """Put the answer in a new cell, and leave the stub in its own."""
    cell = notebook["cells"][place]
    notebook["cells"].insert(place + offset, new_cell(cell["source"], cell["cell_type"]))
    cell["source"] = stub


def strip(notebook):
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        cell.pop("id", None)


def colab(notebook):
    notebook.update(nbformat_minor=0, metadata={"colab": {}, "kernelspec": {"name": "python3"}})
    for number, cell in enumerate(notebook["cells"]):
        cell.pop("id", None)
        cell["metadata"] = {"id": f"Xy{number}"}
