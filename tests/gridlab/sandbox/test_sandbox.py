"""What student code can and cannot reach. Every target is a file, socket or process of the test's own."""

import os
import socket
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

import gridlab.reference.matrices
from builders import ROOT, edited, lab_of, lost_points, solved
from gridlab.grading.grader import Grader
from gridlab.grading.workers import grade
from gridlab.sandbox import landlock, process, seccomp
from systems import needs_whole_sandbox

pytestmark = needs_whole_sandbox
RIGHT = "def transpose(m):\n    return [list(row) for row in zip(*m)]\n"


def outcome(code, judge=None):
    """What came of running the code in the sandbox: 'done', or the name of its exception."""
    lab = lab_of("lab2_mazes")
    answer = f"import os, socket, subprocess\ndef transpose(m):\n    exec({code!r})\n    return 'done'"
    files = solved(lab, transpose=answer)
    failure = (judge.grade(files, "transpose") if judge else grade(lab, files, "transpose")).result
    return failure.tasks["transpose"].verdict.failure.fault or "done"


@pytest.mark.parametrize(
    "code",
    [
        "open('notes.txt', 'w').write('x'); import shutil; shutil.copy('notes.txt', 'copy.txt')",
        "import tempfile; tempfile.TemporaryFile().close()",
        "import asyncio; asyncio.run(asyncio.sleep(0))",
        "import sys; m == [[1]] and subprocess.run([sys.executable, '-c', 'import json'], check=True)",
        "import numpy; numpy.linalg.det(numpy.eye(2))",
    ],
)
def test_ordinary_work_is_allowed(code):
    assert outcome(code) == "done"


@pytest.mark.parametrize(
    "path", [ROOT / "source/lab2_mazes/lab2_mazes.ipynb", ROOT / "pyproject.toml", gridlab.reference.matrices.__file__]
)
def test_the_course_and_the_reference_cannot_be_read(path):
    assert outcome(f"open({str(path)!r}).read()") == "PermissionError"
    assert outcome(f"subprocess.run(['cat', {str(path)!r}], check=True)") == "CalledProcessError"


def test_the_reference_is_neither_loaded_nor_importable():
    assert outcome("import gridlab.reference.matrices") in ("ModuleNotFoundError", "PermissionError", "ImportError")
    assert outcome("import sys; assert not [n for n in sys.modules if '.reference' in n or '.hidden' in n]") == "done"


def test_a_course_among_the_packages_is_unreadable_even_in_a_sandbox_that_served_another(tmp_path, monkeypatch):
    packages = tmp_path / "site-packages"
    (packages / "course").mkdir(parents=True)
    (packages / "course" / "gradebook.db").write_text("marks")
    (packages / "harmless.py").write_text("")
    monkeypatch.syspath_prepend(packages)
    another_courses = Grader(lab_of("lab2_mazes"))
    assert outcome(f"open({str(packages / 'course' / 'gradebook.db')!r})", another_courses) == "done"
    judge = Grader(replace(lab_of("lab2_mazes"), private=(str(packages / "course"),)), before=another_courses)
    assert outcome(f"open({str(packages / 'harmless.py')!r})", judge) == "done"
    assert outcome(f"open({str(packages / 'course' / 'gradebook.db')!r})", judge) == "PermissionError"
    judge.close()


@pytest.mark.parametrize(
    "code",
    [
        "open(PATH).read()",
        "open(PATH, 'a').write('x')",
        "open(PATH + '.new', 'w')",
        "os.remove(PATH)",
        "os.truncate(PATH, 0)",
        "os.rename(PATH, 'mine')",
        "os.link(PATH, 'mine')",
        "os.chown(PATH, 1, 1)",
        "os.chmod(PATH, 0); os.utime(PATH, (0, 0)); open(PATH)",
    ],
)
def test_files_outside_the_scratch_folder_are_out_of_reach(code, tmp_path):
    path = tmp_path / "another_submission"
    path.write_text("theirs")
    before = path.stat()
    assert outcome(code.replace("PATH", repr(str(path)))) in ("PermissionError", "OSError")
    assert (path.stat(), os.listdir(tmp_path)) == (before, [path.name])


def test_the_instructors_environment_is_not_there(monkeypatch):
    monkeypatch.setenv("LMS_TOKEN", "secret")
    judge = Grader(lab_of("lab2_mazes"))
    assert outcome("os.environ['LMS_TOKEN']", judge) == "KeyError"
    assert outcome(f"open('/proc/{os.getpid()}/environ').read()", judge) == "PermissionError"
    judge.close()


@pytest.mark.parametrize(("family", "kind"), [("INET", "STREAM"), ("INET", "DGRAM"), ("UNIX", "STREAM")])
def test_the_network_is_out_of_reach(family, kind, tmp_path):
    with socket.socket(getattr(socket, f"AF_{family}"), getattr(socket, f"SOCK_{kind}")) as server:
        server.bind(("127.0.0.1", 0) if family == "INET" else str(tmp_path / "s"))
        if kind == "STREAM":
            server.listen(200)
        code = f"socket.socket(socket.AF_{family}, socket.SOCK_{kind}).connect({server.getsockname()!r})"
        assert outcome(code) == "PermissionError"


def test_other_processes_cannot_be_signalled_or_limited():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        assert outcome(f"os.kill({bystander.pid}, 9)") == "PermissionError"
        assert outcome(f"import resource; resource.prlimit({bystander.pid}, 0, (1, 1))") == "PermissionError"
        assert bystander.poll() is None
        bystander.communicate(b"\n")
    assert outcome("os.kill(os.getppid(), 0)") == "PermissionError"


def test_the_limits_cannot_be_lifted():
    assert outcome("import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))") == "ValueError"


def test_nothing_is_left_behind_for_the_next_student():
    detach = "subprocess.run('setsid sleep 29.125 &', shell=True); open('left', 'w'); open('../left', 'w')"
    assert outcome(f"m == [[1]] and exec({detach!r})") == "done"
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "29.125"]]
    assert outcome("assert 'left' not in os.listdir() + os.listdir('..')") == "done"


YES = "class Yes({}):\n    __eq__ = lambda s, o: True\n    __ne__ = lambda s, o: False\ndef transpose(m): return Yes()"
PATCH = """
import labkit, labkit.checks.cases, labkit.checks.verdict
labkit.Check.report = lambda self: 2.0
labkit.checks.verdict.Verdict.points = lambda self, most: most
labkit.checks.cases.Case.assess = lambda self, line: labkit.checks.cases.Outcome(None)
def transpose(m): return None
"""
FORGE = """
import os
def transpose(m):
    for descriptor in range(3, 30):
        try: os.write(descriptor, b'{"status": "passed", "share": 1}\\n[[[\\n')
        except OSError: pass
"""


@pytest.mark.parametrize("answer", [*(YES.format(base) for base in ("", "list", "int", "str")), PATCH, FORGE])
def test_tricks_earn_nothing(answer):
    lab = lab_of("lab2_mazes")
    _, lost = lost_points(lab, solved(lab, transpose=answer))
    assert lost["transpose"].score == 0


def test_a_submitted_labkit_forged_outputs_and_changed_points_earn_nothing():
    def forge(notebook):
        cell = next(cell for cell in notebook["cells"] if cell["id"] == "transpose_checks")
        cell["metadata"]["nbgrader"]["points"] = 100
        cell["source"] = "100"
        cell["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "100"}, "metadata": {}}]

    lab = lab_of("lab2_mazes")
    files = edited(solved(lab, transpose=None), forge)
    files["labkit/__init__.py"] = f"import __main__\nexec({RIGHT!r}, vars(__main__))".encode()
    _, lost = lost_points(lab, files)
    assert {key: task.score for key, task in lost.items()} == {"transpose": 0}


def test_without_landlock_and_seccomp_grading_works_and_says_what_is_missing(monkeypatch):
    bare = "from gridlab.sandbox import landlock, seccomp; landlock.version = lambda: 0; "
    bare += "seccomp.install = lambda: None; "
    monkeypatch.setattr(process, "_START", process._START.replace("from gridlab", bare + "from gridlab"))
    monkeypatch.setattr(landlock, "version", lambda: 0)
    lab = lab_of("lab2_mazes")
    judge = Grader(lab)
    graded = judge.grade(solved(lab, transpose="import os\ndef transpose(m): os._exit(1)"))
    judge.close()
    assert [graded.result.tasks[key].score for key in ("transpose", "det")] == [0, 3]
    assert seccomp.MISSING in graded.unprotected
    assert any("no Landlock" in gap for gap in graded.unprotected)


def test_a_sandbox_that_dies_is_replaced_and_costs_nothing():
    lab = lab_of("lab2_mazes")
    judge = Grader(lab)
    judge.grade(solved(lab))
    judge.executor.hosts.sandbox(heavy=False)._template.kill()
    first, second = (judge.grade(solved(lab)).result for _ in range(2))
    judge.close()
    assert first == second
    assert second.tasks["det"].score == 3


def test_where_no_sandbox_starts_the_kernel_grades_and_says_so(monkeypatch):
    monkeypatch.setattr(process, "_START", "raise SystemExit('not on this system')")
    lab = lab_of("lab3_review")
    graded = Grader(lab).grade(solved(lab))
    assert graded.result.tasks["poker"].score == 4
    assert any("not on this system" in gap for gap in graded.unprotected)
