import math

import pandas as pd
import pytest

from gridlab.errors import GridlabError
from gridlab.lab.inputs.clues import Clues, clues_in
from gridlab.lab.inputs.file import read_input, read_inputs, written_input
from gridlab.lab.inputs.inference import shape_of
from gridlab.lab.inputs.shapes import Dice
from gridlab.lab.inputs.ties import rounding_versions, tie_versions
from labkit import Given, Steps

LOOPS = Clues(loops=True)


def typed(*texts):
    return [Given(typed=text) for text in texts]


def rising(xs):
    return xs == sorted(set(xs))


@pytest.mark.parametrize(
    ("examples", "clues", "holds"),
    [
        ([[1, 4, 10], [2, 3]], Clues(), lambda xs: xs and rising(xs) and xs[0] > 0),
        ([(1, [5, 7, 5]), (0, [4, 2])], Clues(), lambda p: 0 <= p[0] < len(p[1])),
        ([([1, 2], [4, 3]), ([5], [6])], Clues(), lambda p: len(p[0]) == len(p[1])),
        ([(2, 9), (-4, 0)], Clues(), lambda p: p[0] <= p[1]),
        ([("tea", {"tea": 1, "jam": 2}), ("a", {"a": 3})], Clues(), lambda p: p[0] in p[1]),
        ([[[1, 2], [3, 4], [0, 1]], [[5, 6, 7]]], Clues(), lambda g: len({*map(len, g)}) == 1 and g[0]),
        ([[[1, 2], [3, 4]], [[5]]], Clues(), lambda g: len(g) == len(g[0])),
        ([([[0, 1, 0]], 0, 2), ([[1], [0]], 1, 0)], Clues(), lambda p: p[0][p[1]][p[2]] in (0, 1) and min(p[1:]) >= 0),
        ([["S.#", "..E"], ["S#", ".#", ".E"]], Clues(), lambda rows: "".join(rows).count("S") == 1),
        ([[(1, 3), (2, 8)], [(4, 4), (0, 9)]], Clues(), lambda spans: all(a <= b for a, b in spans)),
        ([{"a": ["b"], "b": []}, {"c": ["c"]}], Clues(), lambda g: all(x in g for xs in g.values() for x in xs)),
        ([[{"id": "a", "n": 1}, {"id": "b", "n": 1}]], Clues(), lambda xs: len({x["id"] for x in xs}) == len(xs)),
        ([([["X", "O"]], "O"), ([["X"], ["."]], "X")], Clues(), lambda p: p[1] in "XO"),
        ([{1, 2}, {7}], Clues(), lambda s: type(s) is set and min(s) > 0),
        (["the cat", "sat"], Clues(), lambda t: t.islower() and all(map(str.isalpha, t.split(" ")))),
        (["01:30", "12:05"], Clues(), lambda t: len(t) == 5 and int(t[:2]) < 24 and int(t[3:]) < 60),
        (["+", "-"], clues_in(["x in ('+', '-', '*')"]), lambda t: t in ("+", "-", "*")),
        ([["10h", "Ks", "2s"], ["Ah", "3d"]], Clues(), lambda cards: all(c[-1] in "hsd" for c in cards)),
        ([95, 42], clues_in(["if score >= 90: pass"]), lambda n: 0 < n <= 100),
        ([0.25, 0.9], Clues(), lambda x: type(x) is float and 0 < x <= 1),
        (typed("2\n5\n1", "1\n7"), LOOPS, lambda g: int(g.typed.split()[0]) == len(g.typed.split()) - 1),
        (typed("5\n1\nend", "7\nend"), LOOPS, lambda g: g.typed.split().index("end") == g.typed.count("\n")),
        ([Given({"f": "a,n\nx,1\ny,2\n"})], LOOPS, lambda g: g.files["f"].startswith("a,n\n")),
        ([pd.DataFrame({"k": ["a", "b"], "v": [2.5, 1.0]})], Clues(), lambda t: t.k.is_unique and t.v.dtype == float),
    ],
)
def test_new_values_keep_what_the_examples_share(examples, clues, holds):
    shape, dice, made = shape_of(examples, clues), Dice(1), {}
    assert all(map(shape.fits, examples))
    for turn in range(60):
        dice.begin()
        value = shape.vary(dice.choice(examples), dice) if turn % 2 else shape.draw(dice)
        if shape.fits(value):
            assert holds(value), value
            made[repr(value)] = value
    assert len(made) > 2


@pytest.mark.parametrize(
    "arguments",
    [
        ("a # b\n", (1,), {"k": {2.5, -1}}, set(), frozenset({1}), None, math.inf),
        (Steps("s = S()", "s.say('#')"),),
        (Given({"f.txt": "1\n"}, "2", {"n": [1]}), "f.txt"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-02"]), "mm": [math.nan]}, index=["x"]),),
    ],
)
def test_an_input_is_read_as_it_was_written(arguments):
    line = written_input("f", arguments)
    assert "\n" not in line and repr(read_input("f", f"{line}  # 3")) == repr(arguments)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_may_be_saved_by_any_editor(encoding):
    content = '[Hidden] \r\n  f( "é" )\r\nf("é")\r\n# f(2)\r\n\r\n[practice]\r\nf("é")\r\nf(3)'.encode(encoding)
    inputs = read_inputs("file", content, "f")
    assert [[line.arguments for line in lines] for lines in (inputs.hidden, inputs.practice)] == [[("é",)], [(3,)]]


@pytest.mark.parametrize("line", ["f([1, 2)", "g(1)", "f(x)", "[hiden]", "f(n=1)"])
def test_a_line_that_cannot_be_read_is_named(line):
    with pytest.raises(GridlabError, match="file, line 2, cannot be read"):
        read_inputs("file", f"f(1)\n{line}".encode(), "f")


BEST = "best = xs[0]\n for x in xs:\n  if len(x) > len(best):\n   best = x\n return best"


@pytest.mark.parametrize(
    ("versions", "body", "open_case", "settled"),
    [
        (tie_versions, "return max(xs, key=len)", ["a", "b", "a"], ["a", "bb", "c"]),
        (tie_versions, BEST, ["a", "b", "a"], ["a", "b", "cc"]),
        (tie_versions, "return sorted(xs, key=abs)", [1, -1], [2, 2, -1]),
        (tie_versions, "top = max(xs)\n return xs.index(top)", [3, 3], [1, 1, 3]),
        (rounding_versions, "return round(xs * 1.8, 1)", 0.25, 0.3),
        (rounding_versions, "return xs * 3 > 0.3", 0.1, 0.5),
    ],
)
def test_only_an_open_case_tells_the_model_from_its_other_versions(versions, body, open_case, settled):
    model = f"def f(xs):\n {body}"

    def results(argument):
        scopes = [exec(source, scope := {}) or scope for source in [model, *versions([model])]]
        return {repr(scope["f"](argument)) for scope in scopes}

    assert len(results(open_case)) > 1 and len(results(settled)) == 1
