import json
import zipfile

import pytest

from builders import LABS, ROOT, cell_of, editing_source, graded, hand_in, lab_of, run, solved, tree
from gridlab.authoring.release import released_files
from gridlab.authoring.review import stale_headings
from gridlab.authoring.starter import shipped_practice
from gridlab.course.folder import open_course
from gridlab.disk import list_files, write_files
from gridlab.lab.answer_runner import LabFolder
from gridlab.lab.model import programs_of
from gridlab.lab.source import load_source
from labkit.checks.practice import read_practice
from small_labs import ANSWER, code, notebook_of, source_with


@pytest.mark.parametrize("name", LABS)
def test_the_checkouts_release_is_up_to_date(name):
    wanted = released_files(load_source(open_course(ROOT), name))
    # Of labkit only the practice checks are tracked. Nor is what running the notebook in place leaves behind.
    found = list_files(ROOT / "release" / name, ["labkit", "__pycache__", ".*", *programs_of(lab_of(name).notebooks)])
    same = {file: path.read_bytes() for file, path in found} == {f: c for f, c in wanted.items() if "labkit/" not in f}
    assert same, "Run `gridlab release`, and commit release/."
    with LabFolder(lab_of(name).files).entered():  # The cases name the judges in visible/.
        shipped, built = map(practice_in, [shipped_practice(name), wanted["labkit/practice.json"]])
    assert shipped == built, "Run `gridlab release`, and commit release/."


def practice_in(content):
    """Equal cases need not give equal pickles."""
    data = json.loads(content)
    for entry in data["tasks"].values():
        entry["groups"] = [
            (group.about, [(case.key, repr(case.expected), case.options) for case in group.cases])
            for group in read_practice(entry).groups
        ]
    return data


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


def test_a_release_says_what_goes_and_stays_and_what_stays_is_graded_with(tmp_path):
    tests = "assert squares([int(open('day' + '1.txt').read())]) == 9\n"
    tests += "### BEGIN HIDDEN TESTS\nassert squares([7]) == int(open('answers.csv').read())\n### END HIDDEN TESTS"
    files = {"a.csv": "", "day1.txt": "3", "answers.csv": "49", "hw.py": ANSWER, "Untitled.ipynb": notebook_of()}
    lab = source_with(tmp_path, code("open('a.csv').close()"), tests=tests, files=files | {"hidden/b.txt": ""}).lab
    earlier = ["hw/day1.txt", "hw_Untitled_standalone.ipynb", "hw_2/x", "hw_2_standalone.ipynb"]
    write_files(tmp_path / "release", dict.fromkeys(earlier, b""))

    done = run("gridlab", "release", "--course", tmp_path)
    assert "goes:  hw.ipynb, a.csv\n  stays: answers.csv, day1.txt (nothing" in done.stdout
    assert "stays: hw.py (it holds answers" in done.stdout
    assert "stays: hidden/ (" in done.stdout and "stays: Untitled.ipynb (" in done.stdout
    assert "The last release had day1.txt" in done.stderr
    assert "With only the files that students get, the model answer to squares fails" in done.stderr
    assert {*tree(tmp_path / "release")} == {"hw/hw.ipynb", "hw/a.csv", "hw.zip", "hw_standalone.ipynb", *earlier[2:]}
    assert zipfile.ZipFile(tmp_path / "release/hw.zip").namelist() == ["hw/a.csv", "hw/hw.ipynb"]

    hand_in(tmp_path, "hw", "s001", {"Untitled.ipynb": solved(lab)["hw.ipynb"]})
    student = graded(tmp_path, "hw")["s001"]
    assert (student["score"], student["flagged"]) == (2, False)
