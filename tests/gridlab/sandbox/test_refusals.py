"""What the sandbox forbids is never a silent zero. Every target is a file or socket of the test's own."""

import socket
import textwrap

import pytest

from builders import lab_of, solved
from gridlab.grading.workers import grade
from systems import needs_whole_sandbox

pytestmark = needs_whole_sandbox
QUIETLY = "import subprocess, sys\nsubprocess.run([sys.executable, '-c', {!r}], capture_output=True, check=True)"
REFUSED = {
    "reading": ("open(PATH).read()", "outside.txt"),
    "writing": ("open(PATH + '.new', 'w')", "outside.txt.new"),
    "a database": ("import sqlite3\nsqlite3.connect(PATH + '.db').execute('create table t (x)')", "outside.txt.db"),
    "the course folder": ("open('../../../data.csv')", "../../../data.csv"),
    "the network": ("import socket\nsocket.create_connection(ADDRESS)", "the network"),
    "a manager": ("import multiprocessing\nmultiprocessing.Manager()", "a Unix socket"),
    "another Python": (QUIETLY.format("open(PATH)"), "outside.txt"),
    "another program": ("import subprocess\nprint(subprocess.getoutput('cat ' + PATH))\n1 / 0", "Permission denied"),
    "installing": ("get_ipython().system('pip install no-such-thing')\nimport no_such_thing", "installing no-such"),
    "many threads": (
        "import threading, time\nthreading.stack_size(2**18)\n"
        "for _ in range(150): threading.Thread(target=time.sleep, args=[20], daemon=True).start()",
        "64 threads",
    ),
}


@pytest.fixture
def swallowing(tmp_path):
    """Makes the body of a function that tries some code, and gives up quietly if that fails."""
    (path := tmp_path / "outside.txt").write_text("x")
    with socket.create_server(("127.0.0.1", 0)) as server:

        def body(code):
            code = code.replace("PATH", f'"{path}"').replace("ADDRESS", repr(server.getsockname()))
            return f"    try:\n{textwrap.indent(code, ' ' * 8)}\n    except Exception:\n        return None\n"

        yield body


@pytest.mark.parametrize(("code", "named"), REFUSED.values(), ids=REFUSED)
def test_points_lost_after_a_refusal_are_flagged_with_what_was_refused(
    plain_lab, plain_grader, swallowing, code, named
):
    files = solved(plain_lab, one="def one():\n    return 0", two=f"def two():\n{swallowing(code)}    return 2")
    result = plain_grader.grade(files).result
    assert [(task.score, task.doubtful) for task in result.tasks.values()] == [(0, False), (0, True), (1, False)]
    assert "The sandbox refused" in str(result.flags[0])
    assert named in str(result.flags[0])


@pytest.mark.parametrize("case", ["reading", "the network"])
def test_a_refusal_in_a_labkit_check_flags_that_task_alone(swallowing, case):
    code, named = REFUSED[case]
    lab = lab_of("lab3_review")
    answers = {"count_mines": f"def count_mines(grid):\n{swallowing(code)}", "farey": "def farey(n):\n    return []"}
    result = grade(lab, solved(lab, **answers)).result
    assert [key for key, task in result.tasks.items() if task.doubtful] == ["count_mines"]
    assert named in str(result.flags[0])


def test_a_refusal_flags_an_attempt_in_a_later_notebook_but_not_a_stub(plain_lab, plain_grader, swallowing):
    one = f"def one():\n    return 1\ndef fetch():\n{swallowing('open(PATH)')}fetch()"
    result = plain_grader.grade(solved(plain_lab, one=one, two=None, three="def three():\n    return 0")).result
    assert [key for key, task in result.tasks.items() if task.doubtful] == ["three"]


def test_what_libraries_try_unasked_flags_nothing(plain_lab, plain_grader):
    ordinary = (
        "%load_ext autoreload\n%pip install numpy\n!ls -l\nimport joblib, mimetypes, requests, traceback\n"
        "joblib.cpu_count(), mimetypes.guess_type('a.png'), traceback.format_stack(), open('/dev/null', 'w')\n"
        "print('Permission denied')\ndef one():\n    return open('/no/such/folder/data.csv')"
    )
    result = plain_grader.grade(solved(plain_lab, one=ordinary)).result
    assert (result.tasks["one"].score, result.flags) == (0, ())
