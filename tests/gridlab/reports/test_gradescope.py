import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from builders import BIN, cell_of, editing_source, run, solved
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.lab.source import load_source
from gridlab.reports.gradescope import write_autograder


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


@pytest.fixture
def unpacked(small_course, request):
    """Gradescope's folders, where any user can reach them. The parameter is the course's runner."""
    (small_course / "gridlab.toml").write_text(f'[grading]\nrunner = "{getattr(request, "param", "sandbox")}"')
    with editing_source(small_course, "lab4") as notebook:
        notebook["metadata"]["kernelspec"]["name"] = "only-on-the-authors-machine"
    lab = load_source(course := open_course(small_course), "lab4").lab
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        shutil.unpack_archive(write_autograder(course, lab), Path(folder, "source"))
        yield Path(folder)


def test_setup_installs_a_released_python_in_place_of_a_release_candidate(unpacked):
    candidate = "import sys; sys.version_info = (3, 11, 0, 'candidate', 1); exec(sys.argv[1])"
    logging = b'#!/bin/sh\necho "${0##*/} $*" >> "$LOG"\n'
    programs = dict.fromkeys(["bin/apt-get", "bin/add-apt-repository", "bin/python3.12"], logging)
    programs |= {"bin/python3": f'#!/bin/sh\nexec {BIN}/python -c "{candidate}" "$2"\n'.encode()}
    write_files(unpacked, programs | {"source/venv/bin/python": logging})
    for name in [*programs, "source/venv/bin/python"]:
        (unpacked / name).chmod(0o755)
    environment = {"PATH": f"{unpacked}/bin:{os.defpath}", "LOG": str(unpacked / "log")}
    subprocess.run(["bash", unpacked / "source/setup.sh"], env=environment, check=True)
    assert "python3.12 -m venv venv" in (unpacked / "log").read_text()


SPY = """def row_sums(table):
    import os
    try:
        bytearray(1500 * 2**20)
    except MemoryError:
        if os.getuid() and not os.access({!r}, os.R_OK):
            return [sum(row) for row in table]
"""
SPY_IN_KERNEL = """def row_sums(table):
    import os
    if os.getuid() and not os.access({!r}, os.R_OK):
        return [sum(row) for row in table]
"""


@pytest.mark.parametrize(
    ("unpacked", "spy"), [("sandbox", SPY), ("kernel", SPY_IN_KERNEL)], indirect=["unpacked"], ids=["sandbox", "kernel"]
)
def test_under_root_student_code_runs_as_another_user(unpacked, spy, lab4):
    python, packages = Path("/usr/bin/python3.11"), Path(sysconfig.get_path("purelib"))
    if os.geteuid() or not python.exists() or packages.parent.name != python.name:
        pytest.skip("This takes root, and a system Python like the one that runs the tests.")
    if not all(folder.stat().st_mode & 1 for folder in packages.parents):
        pytest.skip("No other user can reach this environment's packages.")
    subprocess.run([python, "-m", "venv", "--without-pip", unpacked / "source/venv"], check=True)
    [own] = unpacked.glob("source/venv/lib/*/site-packages")
    (own / "borrowed.pth").write_text(str(packages))
    write_files(unpacked / "submission", solved(lab4, row_sums=spy.format(str(unpacked / "source/lab/lab.json"))))
    done = subprocess.run(["bash", "source/run_autograder"], cwd=unpacked, capture_output=True, text=True, timeout=300)
    assert json.loads((unpacked / "results/results.json").read_bytes())["score"] == 4, done.stdout + done.stderr
