"""Known mistakes are run once per version of the lab, and a busy machine does not change what they do."""

from dataclasses import replace

import pytest

from builders import solved
from gridlab.grading.diagnosis import run_known_mistakes
from gridlab.grading.grader import Grader
from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.plans import load_plans

WRONG = "def row_sums(table):\n    return [sum(row) + 1 for row in table]\n"


@pytest.fixture
def log(tmp_path, monkeypatch):
    """Gets a character whenever the known mistake is loaded."""
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    (tmp_path / "log").touch()
    return tmp_path / "log"


def with_mistake(lab, log):
    code = f"with open({str(log)!r}, 'a') as log: log.write('.')\n{WRONG}"
    catalogue = f"[[wrong]]\nname = 'one more'\nhint = 'Where does it start?'\ncode = '''\n{code}'''"
    return replace(lab, hidden={**lab.hidden, "hidden/row_sums.toml": catalogue.encode()})


def mistake_found(lab):
    grader = Grader(lab)
    try:
        return grader.grade(solved(lab, row_sums=WRONG)).result.tasks["row_sums"].verdict.mistake
    finally:
        grader.close()


def test_after_a_release_grading_runs_no_mistake(lab4, log):
    lab = with_mistake(lab4, log)
    run_known_mistakes(lab)
    assert mistake_found(lab) == "one more"
    assert log.read_text() == "."


def test_a_mistake_is_run_again_only_for_a_new_version_of_the_lab(lab4, log):
    lab = with_mistake(lab4, log)
    assert mistake_found(lab) == "one more"
    once = log.read_text()
    assert (mistake_found(lab), log.read_text()) == ("one more", once)
    assert (mistake_found(replace(lab, fingerprint="new")), log.read_text()) == ("one more", once * 2)


def test_a_damaged_cache_loses_no_hint(lab4, log):
    lab = with_mistake(lab4, log)
    run_known_mistakes(lab)
    [path] = log.parent.glob("gridlab/lab4/*/mistakes-*")
    path.write_bytes(path.read_bytes()[:-5])
    assert mistake_found(lab) == "one more"


def test_waiting_for_the_processor_does_not_cut_a_mistake_short(lab4):
    notebook, test = lab4.tasks["row_sums"]
    waits = "import time\ndef row_sums(table):\n    time.sleep(1)\n    return 7"
    with AnswerRunner(notebook, test, lab4.files).runner(waits, 0.2) as runner:
        assert runner(load_plans(lab4)[test].requests[:1]) == ['{"value": 7}']


def test_a_mistake_is_not_charged_for_the_graders_own_garbage(lab4):
    notebook, test = lab4.tasks["row_sums"]
    ours = []
    looks = f"import gc\ndef row_sums(table):\n    return {id(ours)} in map(id, gc.get_objects())"
    with AnswerRunner(notebook, test, lab4.files).runner(looks, 10) as runner:
        assert runner(load_plans(lab4)[test].requests[:1]) == ['{"value": false}']
