import json

import pytest

from builders import LABS, ROOT, cell_of, editing_source, lab_of, run, tree
from gridlab.authoring.release import released_files
from gridlab.authoring.review import stale_headings
from gridlab.course.folder import open_course
from gridlab.disk import list_files
from gridlab.lab.model import programs_of
from gridlab.lab.source import load_source


@pytest.mark.parametrize("name", LABS)
def test_the_checkouts_release_is_up_to_date(name):
    wanted = released_files(load_source(open_course(ROOT), name))
    # labkit is not tracked, and nor is what running the notebook in place leaves behind.
    found = list_files(ROOT / "release" / name, ["labkit", "__pycache__", ".*", *programs_of(lab_of(name).notebooks)])
    same = {file: path.read_bytes() for file, path in found} == {f: c for f, c in wanted.items() if "labkit/" not in f}
    assert same, "Run `gridlab release`, and commit release/."


@pytest.mark.parametrize("name", LABS)
def test_a_release_holds_no_model_answer_hidden_test_or_reference_code(name, released_course):
    files = tree(released_course / "release" / name)
    cells = ["".join(cell["source"]) for cell in json.loads(files.pop(f"{name}.ipynb"))["cells"]]
    lines = [line.strip() for text in [*cells, *map(bytes.decode, files.values())] for line in text.splitlines()]
    released = "\n".join(filter(None, lines))
    assert not [line for line in lines if line.startswith(("from gridlab", "import gridlab", "### BEGIN"))]

    [notebook] = lab_of(name).notebooks
    secrets = [cell.model for cell in notebook.cells if cell.model != cell.source]
    secrets += [path.read_text(encoding="utf-8") for path in (ROOT / "lib/gridlab/reference").glob("*.py")]
    public = {line.strip() for cell in notebook.cells if cell.grade_id for line in cell.source.splitlines()}
    runs = set()
    for secret in secrets:
        own = [line for line in map(str.strip, secret.splitlines()) if line]
        runs |= {line for line in own if line.startswith("check.") and line.endswith(")") and line not in public}
        runs |= {"\n".join(own[at : at + 4]) for at in range(len(own) - 3) if not public & {*own[at : at + 4]}}
    assert len(runs) > 100
    assert not [run for run in runs if run in released]


def test_a_heading_that_states_other_points_is_reported(small_course):
    with editing_source(small_course, "lab4") as notebook:
        cell_of(notebook, "largest_checks")["metadata"]["nbgrader"]["points"] = 2.5
    assert next(stale_headings(lab_of("lab4", small_course))).startswith(
        '"2. The largest number (2 points)" is worth 2.5.'
    )
    assert not [line for name in LABS for line in stale_headings(lab_of(name))]


def test_a_failed_release_says_why_and_leaves_the_last_one(small_course):
    before = tree(small_course / "release")
    with editing_source(small_course, "lab4") as notebook:
        answer, check = cell_of(notebook, "row_sums"), cell_of(notebook, "largest_checks")
        answer["source"] = answer["source"].replace("sum(row)", "abs(sum(row))")
        check["source"] = "assert True"
    said = run("gridlab", "release", "--course", small_course, status=1).stderr
    assert "The model answer to row_sums earns" in said
    assert "The untouched stub of largest earns 2" in said
    assert tree(small_course / "release") == before
