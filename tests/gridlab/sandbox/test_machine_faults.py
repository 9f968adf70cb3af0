"""The machine's faults are not the student's. Only the test's own sandboxes are killed."""

import os
import pwd
import signal
from dataclasses import replace

import psutil
import pytest

from builders import solved
from gridlab.grading.grader import Grader
from gridlab.sandbox import process
from gridlab.sandbox.process import Sandbox

SLOW = "import time\ndef one():\n    open('begun', 'w')\n    time.sleep(0.3)\n    return 1"


def in_mid_run(monkeypatch, times, fault):
    """Have `fault(sandbox)` strike while the answer SLOW sleeps, in this many sessions."""
    look, struck = Sandbox._look, set()

    def looking(sandbox, meter):
        if (sandbox._folder / "begun").exists() and sandbox._pid not in struck and len(struck) < times:
            struck.add(sandbox._pid)
            fault(sandbox)
        return look(sandbox, meter)

    monkeypatch.setattr(Sandbox, "_look", looking)
    return struck


def scores(result):
    return [task.score for task in result.tasks.values()]


KILLS = {
    "the session": lambda sandbox: os.kill(sandbox._pid, signal.SIGKILL),
    "the session, gently": lambda sandbox: os.kill(sandbox._pid, signal.SIGTERM),
    "the template": lambda sandbox: sandbox._template.kill(),
}


@pytest.mark.parametrize("kill", KILLS.values(), ids=KILLS)
def test_a_sandbox_killed_from_outside_is_tried_again(plain_lab, plain_grader, monkeypatch, kill):
    struck = in_mid_run(monkeypatch, 1, kill)
    result = plain_grader.grade(solved(plain_lab, one=SLOW.replace("0.3", "1"))).result
    assert (len(struck), scores(result), result.notes) == (1, [1, 1, 1], ())


def test_a_sandbox_that_is_killed_every_time_is_the_graders_fault(plain_lab, plain_grader, monkeypatch):
    in_mid_run(monkeypatch, 9, KILLS["the session"])
    result = plain_grader.grade(solved(plain_lab, one=SLOW.replace("0.3", "20"))).result
    assert (result.retry, result.tasks) == (True, {})
    assert "killed from outside by SIGKILL" in str(result.failure)


def test_code_that_kills_itself_costs_only_its_own_task(plain_lab, plain_grader):
    result = plain_grader.grade(solved(plain_lab, one="import os\ndef one():\n    os.kill(os.getpid(), 9)")).result
    assert (scores(result), result.retry) == ([0, 1, 1], False)


@pytest.mark.parametrize("for_good", [False, True])
def test_a_full_scratch_disk_is_tried_again_and_then_reported(plain_lab, plain_grader, monkeypatch, for_good):
    full, statvfs = [], os.statvfs

    def measured(path):
        disk = statvfs(path)
        is_full = full and (for_good or str(path) == str(full[0]))
        return os.statvfs_result([*disk[:3], 0, 0, *disk[5:]]) if is_full else disk

    in_mid_run(monkeypatch, 1, lambda sandbox: full.append(sandbox.root))
    monkeypatch.setattr(os, "statvfs", measured)
    result = plain_grader.grade(solved(plain_lab, one=SLOW.replace("0.3", "1"))).result
    assert full
    assert (scores(result), result.retry) == (([], True) if for_good else ([1, 1, 1], False))
    assert ("scratch disk is full" in str(result.failure)) == for_good


def test_a_write_that_found_no_room_is_no_zero_even_if_there_is_room_again(plain_lab, plain_grader):
    answer = "import errno, os\ndef one():\n    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))"
    result = plain_grader.grade(solved(plain_lab, one=answer)).result
    assert (result.retry, result.tasks) == (True, {})


def test_a_full_disk_is_no_reason_to_grade_without_a_sandbox(plain_lab, monkeypatch):
    statvfs = os.statvfs
    monkeypatch.setattr(os, "statvfs", lambda path: os.statvfs_result([*statvfs(path)[:3], 0, 0, *statvfs(path)[5:]]))
    assert "scratch disk is full" in str(Grader(plain_lab).grade(solved(plain_lab)).result.failure)


def test_sleep_is_noticed_where_every_process_is_called_running(plain_lab, monkeypatch):
    monkeypatch.setattr(psutil.Process, "status", lambda process: psutil.STATUS_RUNNING)
    grader = Grader(replace(plain_lab, cell_seconds=0.5))
    result = grader.grade(solved(plain_lab, one=SLOW.replace("0.3", "60"))).result
    grader.close()
    assert scores(result) == [0, 1, 1]
    assert "asleep" in result.tasks["one"].message


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


@as_root
def test_root_can_have_student_code_run_as_another_user(plain_lab):
    nobody = pwd.getpwnam("nobody")
    answer = (
        "import os\ndef one():\n    open('mine', 'w').write('x')\n"
        f"    return (os.getresuid(), os.getgid(), os.getgroups()) == {((nobody.pw_uid,) * 3, nobody.pw_gid, [])}"
    )
    grader = Grader(plain_lab, user="nobody")
    result = grader.grade(solved(plain_lab, one=answer, three="def three():\n    return 3 * len(open('mine').read())"))
    grader.close()
    assert scores(result.result) == [1, 1, 1]


@as_root
def test_code_that_should_run_as_another_user_never_runs_as_root(plain_lab, monkeypatch):
    monkeypatch.setattr(process, "_START", "raise SystemExit('not on this system')")
    result = Grader(plain_lab, user="nobody").grade(solved(plain_lab)).result
    assert "cannot run as nobody" in str(result.failure)
