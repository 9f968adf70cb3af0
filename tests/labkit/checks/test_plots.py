"""What a figure shows, however it was drawn."""

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest

from checking import example, verdict_on
from labkit import Check, Given, Plot
from labkit.checks.card import card
from labkit.checks.trial import passes, try_cases
from labkit.runner.perform import run_here

matplotlib.use("agg")
IMPORTS = "import matplotlib.pyplot as plt\n"
SERIES = {
    "words": pd.Series(range(12, 0, -1), index=list("abcdefghijkl")),
    "years": pd.Series([3.5, 1, 2], index=[2020, 2021, 2022]),
    "days": pd.Series([3, 1, 2], index=pd.date_range("2024-01-01", periods=3)),
}
WAYS = {
    "bars": ["s.plot.bar()", "plt.bar(s.index, s); plt.show()", "return plt.subplots()[1].barh(s.index, s)"],
    "lines": ["return s.plot()", "plt.plot(s.index, s, 'o-'); plt.close()"],
    "points": ["plt.scatter(s.index, s)", "plt.plot(s.index, s, 'o'); plt.show(); return plt.gca()"],
}


def complaints(body, check):
    """Without the picture, which is slow to make."""
    namespace = {}
    exec(f"{IMPORTS}def f(s): {body}", namespace)
    tried = try_cases(check._plan, lambda requests: run_here(requests, namespace, seconds=20))
    return (
        ""
        if passes(check._plan, tried)
        else " ".join(step.outcome.problem.sentence() or "?" for step in tried if step.outcome.problem)
    )


@pytest.mark.parametrize("index", SERIES)
@pytest.mark.parametrize(("part", "body"), [(part, body) for part, bodies in WAYS.items() for body in bodies])
def test_any_way_of_drawing_is_read_alike(part, body, index):
    series = SERIES[index]
    gives = Plot(**{part: [series] if part == "lines" else series})
    assert complaints(body, example(series, gives=gives, plot=True)) == ""


@pytest.mark.parametrize(
    ("body", "gives", "told"),
    [
        ("pass", Plot(title=True), "no plot with anything in it"),
        ("plt.plot([1, 2])", Plot(bars={"a": 1}), "has no bars, and should have 1"),
        ("plt.bar(['a'], [2])", Plot(bars={"a": 1}), "bar at 'a' reaches 2, and should reach 1"),
        ("plt.bar(['b', 'a'], [2, 1])", Plot(bars={"a": 1, "b": 2}), "in the order 'a', 'b'"),
        ("plt.plot([5, 6])", Plot(lines=[{"a": 5, "b": 6}]), "(0, 5) where it should go through ('a', 5)"),
        ("plt.scatter([1], [2])", Plot(points=[(2, 1)]), "wrong way round"),
        ("plt.plot([1])", Plot(ylabel=True), "no label on the y axis"),
        ("plt.plot([1]); plt.title('a')", Plot(title="Rain"), "title is 'a', and should be 'Rain'"),
        ("plt.plot([1], label='a')", Plot(legend=["a"]), "no legend"),
        ("[axes.plot([1]) for axes in plt.subplots(2)[1]]", Plot(), "drew 2 plots, and should draw 1"),
    ],
)
def test_what_is_wrong_with_a_plot_is_named(body, gives, told):
    assert told in complaints(body, example(0, gives=gives, plot=True))


@pytest.mark.parametrize("draw", ["plot", "bar"])
def test_naming_the_ticks_of_a_numbered_axis_is_no_mistake(draw):
    heights = {1: 5, 1.25: 6, 2: 7} if draw == "plot" else {1: 5, 2: 7}
    check = example(heights, gives=Plot(lines=[heights]) if draw == "plot" else Plot(bars=heights), plot=True)
    assert complaints(f"plt.{draw}(list(s), list(s.values())); plt.xticks([1, 2], ['Jan', 'Feb'])", check) == ""


def test_a_reference_may_draw_and_leaves_free_what_it_leaves_out():
    check = Check("f", points=1, plot=True)
    check.agrees_with(lambda s: plt.hist(s, bins=2), on=[[1, 2, 5], [0, 9]], about="any")
    assert complaints("plt.hist(s, bins=2); plt.title('Mine')", check) == ""
    assert complaints("plt.hist(s, bins=3)", check) != ""


def test_the_card_shows_the_figure_and_on_failure_the_expected_one():
    check = Check("axes", points=1, plot=True)
    check.equals(Plot(bars={"a": 1}))
    for height, pictures in [(1, 1), (2, 2)]:
        verdict = verdict_on(f"{IMPORTS}axes = plt.subplots()[1]\naxes.bar('a', {height})\nplt.close()", check)
        assert card(verdict).count('<img src="data:image/png;base64,iVBOR') == pictures


def test_a_program_may_draw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check = Check("draw.py", points=1, plot=True)
    check.example(Given(typed="3"), gives=Plot(bars={"a": 3}))
    (tmp_path / "draw.py").write_text(f"{IMPORTS}plt.bar('a', int(input()))\nplt.show()")
    assert complaints("pass", check) == ""
    (tmp_path / "draw.py").write_text(f"{IMPORTS}plt.bra('a', 3)")
    assert "Line 2, in draw.py" in complaints("pass", check)


def count_lines(answers, n):
    return len(answers["f"](n).lines)


def test_figures_do_not_carry_over_between_calls_or_touch_the_students_own():
    own = plt.subplots()[1]
    check = Check("f", points=1)
    check.probe(count_lines, lambda lines, n: None if lines == 1 else "Too many.", on=range(3), about="any")
    assert complaints("plt.plot([s]); return plt.gca()", check) == ""
    assert (plt.gca(), len(own.lines), len(plt.get_fignums())) == (own, 0, 1)
    plt.close()


def test_a_plot_is_written_with_its_dates_as_one_would_type_them():
    assert repr(Plot(points=SERIES["days"][:1])) == "Plot(points=[('2024-01-01', 3)])"
