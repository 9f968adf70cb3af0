"""The standalone notebook runs alone, also with Colab's versions or next to nothing, and earns its marks."""

import json
import os
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from builders import LABS, lab_of, lost_points, tree
from gridlab.authoring.site.runtime import wheels
from gridlab.authoring.standalone import standalone, write_standalone
from gridlab.disk import write_files
from gridlab.lab.answers import model_answers

COLAB = ["ipykernel==6.17.1", "ipython==7.34.0", "ipywidgets==7.7.1", "traitlets==5.7.1"]
COLAB += ["backcall==0.2.0", "decorator==4.4.2", "ipython-genutils==0.2.0", "nest-asyncio==1.6.0", "pickleshare==0.7.5"]
EMPTY = nbformat.writes(nbformat.v4.new_notebook()).encode()
WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    """A folder for PYTHONPATH."""
    folder = tmp_path_factory.mktemp("colab")
    for wheel in wheels(COLAB, "3.11"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder)
    return folder


def execute(notebook, folder, packages):
    """Run All, in a kernel that has `packages` first on its path."""
    client = NotebookClient(notebook, skip_cells_with_tag="none", resources={"metadata": {"path": folder}})
    client.execute(env=os.environ | {"PYTHONPATH": f"{packages}{os.pathsep}{os.environ['PYTHONPATH']}"})


def solved_and_run(course, lab, folder, packages, last_cell=""):
    notebook = nbformat.read(course / f"release/{lab}_standalone.ipynb", 4)
    nbformat.validate(notebook)
    answers = {cell.id: source for cell, source in model_answers(lab_of(lab)).items()} | {"sudoku_run": ""}
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    notebook.cells.append(nbformat.v4.new_code_cell(f"import labkit\nprint(labkit.__file__)\n{last_cell}"))
    execute(notebook, folder, packages)
    used, _, printed = "".join(output.text for output in notebook.cells.pop().outputs).partition("\n")
    assert used == str(folder / "labkit/__init__.py")
    assert re.search(r"\b(\d+) of \1 tasks", str(outputs(notebook, "progress(")[-1]))
    return notebook, printed


def outputs(notebook, text):
    return [cell.outputs for cell in notebook.cells[1:] if cell.cell_type == "code" and text in cell.source]


@pytest.mark.parametrize("lab", LABS)
def test_a_lab_works_with_colabs_versions_and_earns_its_marks(released_course, colab, tmp_path, lab):
    versions = "import IPython, ipywidgets\nprint(IPython.__version__, ipywidgets.__version__)"
    notebook, printed = solved_and_run(released_course, lab, tmp_path, colab, versions)
    assert printed == "7.34.0 7.7.1\n"
    explorers = [shown for shown in outputs(notebook, "explore.") if shown not in outputs(notebook, "explore.still")]
    assert len(explorers) >= 5
    assert all(any(WIDGET in output.get("data", {}) for output in shown) for shown in explorers)
    assert "could not be drawn" not in str(explorers)

    notebook.cells[0].source += "\nimport builtins\nbuiltins.range = builtins.len = None"  # Fatal, if it were run.
    saved = json.loads(nbformat.writes(notebook)) | {"nbformat_minor": 0}
    for cell in saved["cells"]:  # As Colab saves it.
        cell["metadata"]["id"] = cell.pop("id")
    saved["cells"][0]["metadata"] = {}
    result, lost = lost_points(lab_of(lab), {f"Copy of {lab}_standalone.ipynb": json.dumps(saved).encode()})
    assert (lost, result.notes, result.flags) == ({}, (), ())


def test_without_matplotlib_and_ipywidgets_only_the_explorers_ask_for_more(released_course, tmp_path):
    missing = {
        f"{name}.py": f"raise ModuleNotFoundError(name={name!r})".encode()
        for name in ("matplotlib", "ipywidgets", "numpy")
    }
    write_files(tmp_path / "bare", missing)
    (tmp_path / "work").mkdir()
    notebook, _ = solved_and_run(released_course, LABS[0], tmp_path / "work", tmp_path / "bare")
    assert all("image/svg+xml" in str(shown) for shown in outputs(notebook, "\npictures."))
    assert ["pip install ipywidgets" in str(shown) for shown in outputs(notebook, "explore.")] == [True] * 5


def test_practice_hints_the_replay_and_the_search_come_along(released_course, colab, tmp_path):
    notebook = nbformat.read(released_course / "release/lab1_grids_standalone.ipynb", 4)
    code = {cell.id: cell.source for cell in notebook.cells}
    answer = "def numbering(n, m):\n    return [[{} for a in range(1, m + 1)] for f in range(1, n + {})]"
    cells = [notebook.cells[0].source, code["setup"], answer.format("str(10 * f + a)", 1), code["numbering_checks"]]
    cells += [answer.format("f'{f}{a}'", 0), code["numbering_checks"]]
    cells += ["from labkit import where_to_look\nwhere_to_look('numbering')"]
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in cells]
    execute(notebook, tmp_path, colab)
    *_, hinted, _, replayed, searched = (str(cell.outputs) for cell in notebook.cells)
    assert "practice" in hinted and "from the tenth apartment" in hinted
    assert "Step through it" in replayed
    assert "line 2" in searched.lower()


def unpacked(files, folder, then=""):
    cell = "".join(json.loads(standalone(EMPTY, files))["cells"][0]["source"])
    return subprocess.run([sys.executable, "-c", f"{cell}\n{then}"], cwd=folder, capture_output=True, text=True).stdout


def test_unpacking_overwrites_nothing_and_mixes_no_labkits(tmp_path):
    mine = {"data.txt": b"mine", "same.txt": b"same", "labkit/__init__.py": b"age = 'old'"}
    write_files(tmp_path, mine)
    files = {"data.txt": b"the lab's", "same.txt": b"same", "more/new.txt": b"new"}
    files |= {"labkit/__init__.py": b"age = 'new'", "labkit/extra.py": b""}
    said = unpacked(files, tmp_path, "import labkit.extra\nprint(labkit.age)").splitlines()
    assert said[0].startswith("Your own data.txt was kept.") and said[1:] == ["The lab is ready.", "new"]
    assert tree(tmp_path) == mine | {"more/new.txt": b"new"}


def test_each_notebook_of_a_lab_gets_a_file(tmp_path):
    paths = write_standalone(tmp_path / "week1", {"a.ipynb": EMPTY, "b.ipynb": EMPTY})
    assert {path.name: path.read_bytes() for path in paths} == {f"week1_{n}_standalone.ipynb": EMPTY for n in "ab"}
