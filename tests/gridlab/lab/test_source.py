import json
import shutil
import zipfile
from dataclasses import replace

import nbformat
import pytest

from builders import ROOT, cell_of, editing_source, lost_points, solved
from gridlab.authoring.release import released_files
from gridlab.course.folder import open_course
from gridlab.errors import GridlabError
from gridlab.lab.known_answers import known_answers
from gridlab.lab.source import load_source
from gridlab.upgrade import upgrade


def source_of(course, lab="lab4"):
    return load_source(open_course(course), lab)


def test_the_due_date_and_packages_are_shown_and_a_new_date_changes_no_mark(small_course):
    (small_course / "source/lab4/requirements.txt").write_text("# For tables\n--no-cache-dir\npandas>=2  # or later\n")
    before = source_of(small_course)
    (small_course / "gridlab.toml").write_text('timezone = "Europe/Rome"\n[labs.lab4]\ndue = "2030-01-15"')
    source = source_of(small_course)
    assert source.lab.fingerprint == before.lab.fingerprint

    notebook = json.loads(released_files(source)["lab4.ipynb"])
    nbformat.validate(notebook)
    notice = "".join(notebook["cells"][0]["source"])
    assert "Tuesday 15 January 2030 at 23:59 (Europe/Rome time)" in notice
    assert "needs** `pandas>=2`." in notice

    work = json.loads(solved(source.lab)["lab4.ipynb"])
    work["cells"].insert(0, notebook["cells"][0])
    result, lost = lost_points(before.lab, {"lab4.ipynb": json.dumps(work).encode()})
    assert (lost, result.notes) == ({}, ())


@pytest.mark.parametrize("name", ["lab4-Copy1.ipynb", "lab4 (1).ipynb", "a backup.ipynb"])
def test_a_stray_copy_of_a_notebook_is_refused_by_name(small_course, name):
    shutil.copy(small_course / "source/lab4/lab4.ipynb", small_course / "source/lab4" / name)
    with editing_source(small_course, "lab4") as notebook:
        cell_of(notebook, "row_sums")["source"] += "\n# edited since"
    with pytest.raises(GridlabError, match="looks like a copy of lab4.ipynb") as refusal:
        source_of(small_course)
    assert name in str(refusal.value)


def test_metadata_of_an_older_nbgrader_gets_its_remedy(small_course):
    with editing_source(small_course, "lab4") as notebook:
        cell_of(notebook, "row_sums")["metadata"]["nbgrader"]["schema_version"] = 1
    with pytest.raises(GridlabError, match="nbgrader update .*lab4"):
        source_of(small_course)


def test_a_mistake_is_recognised_in_a_lab_whose_cells_and_answers_read_its_files(small_course):
    with editing_source(small_course, "lab4") as notebook:
        answer = cell_of(notebook, "row_sums")
        setup = nbformat.v4.new_code_cell("%autosave 0\nzero = 0 * len(open('numbers.txt').read())")
        notebook["cells"].insert(notebook["cells"].index(answer), setup)
    code = "def row_sums(table):\n    open('numbers.txt').close()\n    return [sum(row[1:]) + zero for row in table]"
    catalogue = f'[[wrong]]\nname = "skips one"\nhint = "Where does it start?"\ncode = """{code}"""'
    (small_course / "source/lab4/hidden/row_sums.toml").write_text(catalogue)
    lab = source_of(small_course).lab
    _, lost = lost_points(lab, solved(lab, row_sums=code))
    assert lost["row_sums"].verdict.mistake == "skips one"


@pytest.mark.parametrize(
    ("name", "task", "module"), [("lab2_mazes", "random_maze", "properties"), ("lab3_review", "header", "header")]
)
def test_a_course_of_the_first_release_keeps_its_hints_and_what_its_students_import(tmp_path, name, task, module):
    with zipfile.ZipFile(ROOT / "tests/fixtures/course_v1.zip") as stored:
        stored.extractall(tmp_path)
    upgrade(open_course(tmp_path))
    source = source_of(tmp_path, name)
    mistake = next(known for known in known_answers(source.lab, task) if known.kind == "wrong")
    _, lost = lost_points(source.lab, solved(source.lab, **{task: mistake.spellings[0]}))
    assert lost[task].verdict.mistake == mistake.name
    shipped = (ROOT / "source" / name / "visible" / f"{module}.py").read_bytes()
    assert released_files(source)[f"visible/{module}.py"] == shipped


@pytest.mark.parametrize(
    ("entries", "said"),
    [("[[wrong]]\nname = 'a'", "`code`"), ("[[rong]]", "`rong`"), ("[[right]]\nname = 'a'\ncode = 1", "right.0..code")],
)
def test_a_slip_among_the_known_answers_is_named(lab4, entries, said):
    with pytest.raises(GridlabError, match=f"hidden/a.toml of lab4 cannot be read: .*{said}"):
        known_answers(replace(lab4, hidden={"hidden/a.toml": entries.encode()}), "a")
