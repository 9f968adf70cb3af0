"""Cards stay small, and put their words first."""

import re

from checking import example, verdict_on
from labkit.checks.card import card


def test_the_error_and_the_hint_stand_above_the_grids():
    html = card(verdict_on("def f(m): return m[9]", example([[1]], gives=[[n] for n in range(31)])))
    assert html.index("IndexError") < html.index("Hint.") < html.index("<table")


def test_a_tall_result_is_cut_around_its_first_difference():
    tall = [[n] for n in range(31)]
    verdict = verdict_on("def f(): return [[n % 20] for n in range(31)]", example(gives=tall))
    assert verdict.failure.results[1].grid == [[str(n)] for n in range(18, 28)]
    assert "31 × 1; rows 18 to 27 shown" in card(verdict)
    assert "row 20, column 0" in verdict.text()


def test_hundreds_of_rows_make_a_short_message():
    for result in ("[[1, 2]] * 900", "[[[1]]] * 900", "'a\\n' * 900"):
        verdict = verdict_on(f"def f(): return {result}", example(gives=[[1, 2]]))
        assert len(verdict.text()) < 800
        assert len(re.findall("<span|<td", card(verdict))) < 30
