import json
import os
import subprocess
import sysconfig
import zipfile

from builders import BIN, cell_of, editing_source, run, solved
from gridlab.disk import write_files


def test_the_autograders_scripts_grade_in_gradescopes_layout(small_course, lab4, tmp_path):
    # The course's own configuration decides what is hidden, and has to count at Gradescope too.
    with open(small_course / "nbgrader_config.py", "a") as config:
        config.write("c.ClearSolutions.begin_solution_delimeter = 'ANSWER BELOW'\n")
    with editing_source(small_course, "lab4") as notebook:
        for cell in cell_of(notebook, "row_sums"), cell_of(notebook, "largest"):
            cell["source"] = cell["source"].replace("BEGIN SOLUTION", "ANSWER BELOW")
    run("gridlab", "release", "lab4", "--gradescope", "--course", small_course)
    home = tmp_path / "autograder"
    with zipfile.ZipFile(small_course / "reports/lab4/gradescope.zip") as archive:
        archive.extractall(home / "source")
    small_course.rename(tmp_path / "out of reach")
    (home / "run_autograder").write_bytes((home / "source/run_autograder").read_bytes())

    # The new environment borrows this one's packages, and nothing is installed on the system.
    write_files(tmp_path / "bin", {"apt-get": b"#!/bin/sh\nexit 1\n"})
    (tmp_path / "bin/apt-get").chmod(0o755)
    path = os.pathsep.join(map(str, [tmp_path / "bin", BIN, os.defpath]))
    environment = os.environ | {"PATH": path, "PYTHONPATH": sysconfig.get_path("purelib"), "PIP_NO_INDEX": "1"}

    def script(name):
        done = subprocess.run(["bash", name], cwd=home, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr

    def results(notebook):
        write_files(home / "submission", {"mine.ipynb": notebook})
        script("run_autograder")
        return json.loads((home / "results/results.json").read_bytes())

    script("source/setup.sh")
    right = results(solved(lab4)["lab4.ipynb"])
    assert right["score"] == 4
    assert [(t["name"], t["max_score"], t["visibility"]) for t in right["tests"]] == [
        ("row_sums", 2, "after_published"),
        ("largest", 2, "after_published"),
    ]
    wrong = results(solved(lab4, row_sums="def row_sums(table):\n    return []")["lab4.ipynb"])
    assert [test["score"] for test in wrong["tests"]] == [0, 2]
    assert "expected" in wrong["tests"][0]["output"]
    unreadable = results(b"%PDF-1.7")
    assert unreadable["score"] == 0
    assert "PDF" in unreadable["output"]
