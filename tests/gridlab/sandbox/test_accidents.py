"""Runaway code, all of it bounded, so that even a broken sandbox would do the machine no harm."""

import subprocess
import sys
import textwrap
from dataclasses import replace

import pytest

from builders import lab_of, lost_points, solved
from gridlab.sandbox import session
from gridlab.sandbox.process import Sandbox

SPIN = "import time\nend = time.time() + 60\nwhile time.time() < end:\n"
ACCIDENTS = {
    "an endless loop": (SPIN + "    pass", "still running"),
    "a loop that swallows everything": (
        "import signal\nfor s in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM): signal.signal(s, signal.SIG_IGN)\n"
        + SPIN
        + "    try:\n        while time.time() < end: pass\n    except BaseException: pass",
        "still running",
    ),
    "a loop inside C": ("sum(range(3 * 10**9))", "still running"),
    "endless printing": ("for _ in range(10**5): print('x' * 1000)", "printing"),
    "runaway memory": ("global hoard\nhoard = []\nfor _ in range(190): hoard.append(bytes(10**7))", "memory"),
    "runaway recursion": ("return transpose(m)", "RecursionError"),
    "a sleep": ("import time\ntime.sleep(60)", "asleep"),
    "a blocked read": ("import os, select\nselect.select([os.pipe()[0]], [], [], 60)", "asleep"),
    "stopping itself": ("import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)", "asleep"),
    "input": ("input()", "nobody is there"),
    "a huge value": ("return [[0] * 1000] * 10**5", "huge"),
    "a huge number": ("return [[10**10**5]]", "huge"),
    "a value that contains itself": ("m = []\nm.append(m)\nreturn m", "contains itself"),
    "sys.exit": ("import sys\nsys.exit()", "exit()"),
    "exit": ("exit()", "exit()"),
    "KeyboardInterrupt": ("raise KeyboardInterrupt", "crashed"),
    "os._exit": ("import os\nos._exit(0)", "crashed"),
    "a segmentation fault": ("import ctypes\nctypes.string_at(0)", "crashed"),
    "closing every file": ("import os\nos.closerange(0, 256)", "crashed"),
    "a syntax error": ("return [[", "SyntaxError"),
    "a flood of threads": (
        "import threading, time\nthreading.stack_size(2**18)\n"
        "for _ in range(150): threading.Thread(target=time.sleep, args=[20], daemon=True).start()",
        "too many",
    ),
    "a flood of processes": (
        "import os, time\nfor _ in range(7): os.fork()\ntime.sleep(20)\nos._exit(0)",
        "too many",
    ),
    "a flood of files": (
        "import time\nfor n in range(20000): open(f'f{n}', 'w').close()\ntime.sleep(20)",
        "too many",
    ),
    "a hoard of open files": (
        "global hoard\nhoard = []\nfor _ in range(1000): hoard.append(open('/dev/null'))",
        "Too many open files",
    ),
    "a deep, locked folder": (
        "import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')\nos.mkdir('e', 0)\nos._exit(0)",
        "It ",
    ),
    "breaking a builtin": ("import builtins\nbuiltins.range = None", "returned"),
}


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    runner = session.Session.runner
    monkeypatch.setattr(session.Session, "runner", lambda self, at, limits: runner(self, at, limits._replace(call=0.6)))


@pytest.mark.parametrize(("body", "told"), ACCIDENTS.values(), ids=ACCIDENTS)
def test_an_accident_costs_only_its_own_task(body, told):
    lab = lab_of("lab2_mazes")
    _, lost = lost_points(lab, solved(lab, transpose="def transpose(m):\n" + textwrap.indent(body, "    ")))
    assert {key: task.score for key, task in lost.items()} == {"transpose": 0}
    assert told in lost["transpose"].message


@pytest.mark.parametrize("name", ["an endless loop", "os._exit", "endless printing", "runaway memory"])
def test_an_accident_in_a_program_costs_only_its_own_task(name):
    lab = lab_of("lab1_grids")
    body, told = ACCIDENTS[name]
    _, lost = lost_points(lab, solved(lab, halloween=f"%%writefile halloween.py\n{body}"))
    assert list(lost) == ["halloween"]
    assert told in lost["halloween"].message


@pytest.mark.parametrize("name", ["an endless loop", "os._exit", "runaway memory", "a flood of threads"])
def test_an_accident_outside_any_function_costs_nothing_and_is_reported(name):
    lab = replace(lab_of("lab2_mazes"), cell_seconds=0.6, fingerprint="impatient")
    answer = f"def transpose(m):\n    return [list(row) for row in zip(*m)]\n{ACCIDENTS[name][0]}"
    result, lost = lost_points(lab, solved(lab, transpose=answer))
    assert not lost
    assert any(str(note).startswith("Left out the line") for note in result.notes)


def test_a_hanging_function_costs_one_timeout(monkeypatch):
    accidents, ask = [], Sandbox.ask

    def recording(*arguments):
        exchange = ask(*arguments)
        accidents.append(exchange.accident)
        return exchange

    monkeypatch.setattr(Sandbox, "ask", recording)
    lab = lab_of("lab2_mazes")
    lost_points(lab, solved(lab, transpose="def transpose(m):\n" + textwrap.indent(SPIN + "    pass", "    ")))
    assert [accident for accident in accidents if accident] == ["timeout"]


def test_waiting_for_a_busy_machine_is_not_charged():
    # One call needs 0.3 s of CPU. Among this many rivals it takes several times the 0.6 s allowed.
    answer = """
import time
calls = []
def transpose(m):
    end = time.process_time() + (0 if calls else 0.3)
    calls.append(m)
    while time.process_time() < end: pass
    return [list(row) for row in zip(*m)]
"""
    lab = lab_of("lab2_mazes")
    lost_points(lab, solved(lab))
    rival = [sys.executable, "-S", "-c", SPIN + "    pass"]
    rivals = [subprocess.Popen(rival, start_new_session=True) for _ in range(10)]
    try:
        assert not lost_points(lab, solved(lab, transpose=answer))[1]
    finally:
        for process in rivals:
            process.kill()
            process.wait()


def test_a_slow_statement_that_the_answer_needed_goes_to_a_person():
    lab = replace(lab_of("lab2_mazes"), cell_seconds=0.6, fingerprint="impatient")
    answer = "ZERO = 0 * sum(range(3 * 10**9))\ndef transpose(m):\n    return [list(r)[ZERO:] for r in zip(*m)]"
    result, lost = lost_points(lab, solved(lab, transpose=answer))
    assert lost["transpose"].doubtful
    assert result.flags
