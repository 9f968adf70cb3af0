import subprocess

from builders import graded, run, solved, tree
from gridlab.authoring.starter import start_course
from gridlab.disk import write_files
from gridlab.lab.known_answers import known_answers


def test_a_new_lab_is_released_audited_and_graded_with_its_own_hints(small_course, lab4, tmp_path):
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
