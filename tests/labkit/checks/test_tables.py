"""NumPy arrays and pandas tables as arguments and results."""

import subprocess
import sys

import msgspec
import numpy as np
import pandas as pd
import pytest

from checking import example, verdict_on
from labkit import Check
from labkit.checks.card import card
from labkit.checks.verdict import Verdict
from labkit.runner.messages import read_reply

IMPORTS = "import numpy as np, pandas as pd\n"
RAIN = pd.DataFrame({"town": ["Ayr", "Bude", None], "mm": [1.5, np.nan, 3.0]}, index=["a", "b", "c"])
DAYS = pd.Series([1, 2], index=pd.date_range("2024-01-01", periods=2))


@pytest.mark.parametrize(
    "value",
    [
        RAIN,
        RAIN[:0],
        RAIN[[]],
        RAIN.convert_dtypes(),
        RAIN.set_index(["town", "mm"], drop=False),
        RAIN.groupby("town").agg({"mm": ["min", "max"]}),
        pd.cut(RAIN.mm, 2).value_counts(),
        DAYS,
        DAYS.to_period("D"),
        DAYS.index.to_series().diff(),
        DAYS.index.to_numpy(),
        RAIN.town.unique(),
        np.array([[1.5, np.nan]]),
        np.zeros((2, 2, 2)),
        np.array([]),
        {"both": (np.arange(3), RAIN.mm)},
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_table_goes_in_comes_back_and_can_be_shown(value):
    assert verdict_on("import copy\ndef f(x): return copy.deepcopy(x)", example(value, gives=value)).status == "passed"
    for other in ("5", "pd.DataFrame()", "pd.DataFrame({'a': [1]})", "pd.Series([7])", "np.ones((1, 3))"):
        verdict = verdict_on(f"{IMPORTS}def f(x): return {other}", example(value, gives=value))
        assert verdict.points(4) == 0
        assert "expected" in verdict.text()
        assert "expected" in card(verdict)
        assert msgspec.json.decode(msgspec.json.encode(verdict), type=Verdict) == verdict


@pytest.mark.parametrize(
    ("body", "told", "marks"),
    [
        ("return t.fillna({'mm': 0})", "first difference is in row b, column 'mm'", [(1, 1)]),
        (
            "return t.rename(columns={'mm': 'MM'})",
            "lacks the column 'mm', and should not have the column 'MM'",
            [(-1, 1)],
        ),
        ("return t[['mm', 'town']]", "columns should be 'town', 'mm', in that order", [(-1, 0), (-1, 1)]),
        ("return t.reset_index(drop=True)", "the index is 0, 1, 2, not 'a', 'b', 'c'", [(0, -1), (1, -1), (2, -1)]),
        ("return t[::-1]", "rows should be 'a', 'b', 'c', in that order", [(0, -1), (2, -1)]),
        ("return t[1:]", "has 2 rows, and should have 3", []),
        ("return t['mm']", "is a Series, and should be a DataFrame", []),
        ("u = t.copy(); t['x'] = 1; return u", "changed its argument", []),
    ],
)
def test_what_is_wrong_with_a_table_is_named_and_marked(body, told, marks):
    verdict = verdict_on(f"def f(t): {body}", example(RAIN, gives=RAIN, rules=True))
    assert told in verdict.text()
    assert list(verdict.failure.results[0].marks) == marks


@pytest.mark.parametrize(
    ("body", "told", "points"),
    [
        ("return a / 10 * 3", "passes", 4),
        ("return a.T * 0.3", "shape (3, 2), and should have the shape (2, 3)", 0),
        ("return a.ravel() * 0.3", "shape (6,)", 0),
        ("return (a * 0.3).tolist()", "should be a NumPy array", 3),
        ("a *= 0.3; return a", "changed its argument", 3),
        ("return np.minimum(a, 4) * 0.3", "row 1, column 2", 0),
    ],
)
def test_an_array_is_checked(body, told, points):
    check = Check("f", points=4, tolerance=1e-9, rules=True)
    check.agrees_with(lambda a: a * 0.3, on=[np.arange(6.0).reshape(2, 3)], about="any")
    verdict = verdict_on(f"{IMPORTS}def f(a): {body}", check)
    assert told in verdict.text()
    assert verdict.points(4) == points


def test_a_judge_gets_a_real_table():
    check = Check("t", points=1)
    check.satisfies(lambda t: None if t.loc["x", "b"] == 2 and t.index.name == "a" else "No.", about="any")
    assert verdict_on(f"{IMPORTS}t = pd.DataFrame({{'a': ['x'], 'b': [2]}}).set_index('a')", check).status == "passed"


def test_a_long_table_is_shown_around_its_first_difference():
    table = pd.DataFrame({"n": range(500)})
    verdict = verdict_on("def f(t): return t.replace(300, 0)", example(table, gives=table))
    assert verdict.failure.results[0].index == [str(n) for n in range(298, 306)]


def test_a_huge_or_ill_formed_table_is_not_passed_on():
    assert "huge" in verdict_on(f"{IMPORTS}def f(): return pd.Series(range(10**6))", example(gives=RAIN)).text()
    assert read_reply('{"value": {"table": [["a"], [0], [[1, 2]], null, []]}}').had_accident


def test_a_plain_check_loads_nothing_heavy():
    script = (
        "import sys, labkit; from labkit.checks.trial import run_trial; from labkit.runner.perform import run_here\n"
        "check = labkit.Check('f', points=1); check.example([1.5], gives=[2.5])\n"
        "run_trial(check._plan, lambda requests: run_here(requests, {'f': list}), {})\n"
        "assert not {'numpy', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
