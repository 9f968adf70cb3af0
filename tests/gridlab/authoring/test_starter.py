import re
import shutil
import subprocess

import nbformat
import pytest
from nbclient import NotebookClient

from builders import ROOT, graded, lab_of, lost_points, run, solved, tree
from gridlab.authoring.starter import start_course
from gridlab.disk import write_files
from gridlab.lab.known_answers import known_answers


def test_a_lab_is_released_audited_and_graded_with_its_own_hints(small_course, lab4, tmp_path):
    assert {name for name in tree(small_course / "release/lab4") if "labkit/" not in name} == {
        "lab4.ipynb",
        "numbers.txt",
    }
    assert "mistakes caught" in run("gridlab", "audit", "lab4", "--jobs", 1, "--course", small_course).stdout

    [mistake] = [known for known in known_answers(lab4, "row_sums") if known.kind == "wrong"]
    work = {"s001": solved(lab4), "s002": solved(lab4, row_sums=mistake.spellings[0], largest=None, testing=None)}
    write_files(tmp_path / "in", {f"{student}.ipynb": files["lab4.ipynb"] for student, files in work.items()})
    right, wrong = graded(small_course, "lab4", tmp_path / "in").values()
    assert (right["score"], right["max"], right["tasks"]["testing"]["needs_marking"]) == (4, 5, True)
    assert wrong["score"] < 1
    assert mistake.hint in wrong["tasks"]["row_sums"]["message"]
    assert not wrong["tasks"]["testing"]["needs_marking"]


def test_git_sees_a_new_courses_labs_and_nothing_of_its_students(tmp_path):
    start_course(root := tmp_path / "course")
    private = ["submitted/s001/hw/hw.ipynb", "gradebook.db", ".gridlab/backups/a.db", "reports/hw/grades.csv"]
    write_files(root, dict.fromkeys([*private, "class list.csv", "submissions.zip", "handed_in/s001.ipynb"], b""))
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    seen = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=root, text=True).split()
    assert {name.partition("/")[0] for name in seen} == {".gitignore", "gridlab.toml", "nbgrader_config.py", "source"}


@pytest.mark.parametrize(("template", "points"), [("basic", 4), ("data", 5)])
def test_a_new_lab_is_one_file_whose_untouched_release_runs_to_its_end(tmp_path, template, points):
    run("gridlab", "init", tmp_path, "--empty")
    assert not tree(tmp_path / "source")
    assert "hw.py" in run("gridlab", "new", "hw", "--template", template, "--course", tmp_path).stdout
    assert [name for name in tree(tmp_path / "source/hw") if not name.endswith((".txt", ".csv"))] == ["hw.py"]
    done = run("gridlab", "release", "hw", "--course", tmp_path)
    assert re.search(r"catch (\d+) of \1 mutants", done.stdout), done.stdout
    assert "Warnings" not in done.stdout + done.stderr
    notebook = nbformat.read((folder := tmp_path / "release/hw") / "hw.ipynb", 4)
    NotebookClient(notebook, skip_cells_with_tag="none", resources={"metadata": {"path": folder}}).execute()
    assert notebook.cells[-2].outputs[0].data["text/plain"].count("not attempted") == 3
    lab = lab_of("hw", tmp_path)
    result, lost = lost_points(lab, solved(lab))
    assert (lost, sum(task.score or 0 for task in result.tasks.values())) == ({}, points)


def test_the_guides_examples_are_a_lab_that_catches_a_slip(tmp_path):
    guide = (ROOT / "docs/writing-a-lab.md").read_text(encoding="utf-8")
    first, *others = re.findall(r"^```python\n(# %%.*?)^```", guide, re.DOTALL | re.MULTILINE)
    [known] = re.findall(r"^```toml\n(\[\[wrong.*?)^```", guide, re.DOTALL | re.MULTILINE)
    text = "\n".join([first, "# %%\nfrom labkit import Given, Steps\n", *others])
    write_files(tmp_path / "source/hw", {"hw.py": text.encode(), "hidden/search.toml": known.encode()})
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    run("gridlab", "release", "hw", "--course", tmp_path)
    lab = lab_of("hw", tmp_path)
    [mistake] = known_answers(lab, "search")
    _, lost = lost_points(lab, solved(lab, search=mistake.spellings[0]))
    assert (list(lost), lost["search"].verdict.mistake) == (["search"], mistake.name)
