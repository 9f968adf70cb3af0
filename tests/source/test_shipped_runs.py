import msgspec
import pytest

from builders import LABS, lab_of
from gridlab.authoring.starter import shipped_runs, take_shipped_runs
from gridlab.grading.diagnosis import Diagnosis, Run, Runs, cached_runs, run_known_mistakes
from gridlab.lab.time_limits import timed_plans


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))


@pytest.mark.parametrize("name", LABS)
def test_the_shipped_runs_are_what_the_known_mistakes_do(name, tmp_path):
    run_known_mistakes(lab := lab_of(name))
    lines = []
    for task in lab.tasks:
        if content := cached_runs(lab, task).read():
            kept = msgspec.json.decode(content, type=Runs)
            # Whether a mistake runs out of time depends on the machine, so there it is run anew.
            kept.runs = [run if len(run.traces) == run.asked else Run() for run in kept.runs]
            lines.append(f'"{task}": {msgspec.json.encode(kept).decode()}')
    (fresh := tmp_path / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    is_same = fresh.read_text() == shipped_runs(name).read_text()
    assert is_same, f"Run: cp {fresh} {shipped_runs(name)}"


def test_a_new_course_recognises_a_mistake_without_running_any(monkeypatch):
    take_shipped_runs(lab := lab_of("lab1_grids"))
    notebook, test = lab.tasks["numbering"]
    runs = msgspec.json.decode(shipped_runs(lab.name).read_bytes(), type=dict[str, Runs])["numbering"].runs
    diagnosis = Diagnosis(lab, notebook, test, timed_plans(lab)[test])
    monkeypatch.delattr("gridlab.grading.diagnosis.AnswerRunner")
    found = [diagnosis(list(run.traces)) for run in runs]
    assert any(found)
