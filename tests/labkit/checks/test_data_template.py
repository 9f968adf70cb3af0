"""The lab from `gridlab new --template data`, through the real grader."""

import shutil

import pytest

from builders import ROOT, lab_of, lost_points, solved
from gridlab.authoring.inputs.keeping import with_generated_inputs
from gridlab.authoring.starter import start_lab
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.grading.result import read_result
from gridlab.lab.known_answers import known_answers

KNOWN = """[[wrong]]
name = "a missing value counts as 0"
hint = "Was it dry in a month with no measurement?"
code = 'def mean_rain(table): return table.fillna(0).groupby("station")["mm"].mean()'
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    (root / "source").mkdir()
    shutil.copy(ROOT / "nbgrader_config.py", root)
    start_lab(open_course(root), "rain", "data")
    write_files(root / "source/rain", {"hidden/mean_rain.toml": KNOWN.encode()})
    return with_generated_inputs(lab_of("rain", root)).lab


def test_its_checks_take_under_forty_lines(lab):
    texts = [cell.full for _, cell in lab.tasks.values()]
    texts += [content.decode() for name, content in lab.hidden.items() if name.endswith(".py")]
    assert sum(bool(line.strip()) for text in texts for line in text.splitlines()) < 40


def test_another_way_to_draw_earns_full_marks_and_the_stubs_are_unattempted(lab):
    drawing = "def plot_totals(t): return t.groupby('station').mm.sum().plot.bar(ylabel='rain (mm)')"
    result, lost = lost_points(lab, solved(lab, plot_totals=drawing, wet=None))
    assert {key: task.verdict.status for key, task in lost.items()} == {"wet": "unattempted"}
    assert result.tasks["plot_totals"].verdict.shown[0].picture
    assert read_result(result.to_json()).tasks["plot_totals"] == result.tasks["plot_totals"]


def test_a_mistake_on_the_labs_data_gets_its_hint_and_a_small_table(lab):
    [mistake] = known_answers(lab, "mean_rain")
    _, lost = lost_points(lab, solved(lab, mean_rain=mistake.spellings[0]))
    assert list(lost) == ["mean_rain"]
    assert lost["mean_rain"].verdict.failure.hint == mistake.hint
    assert len(lost["mean_rain"].verdict.failure.given[0].grid) <= 2
