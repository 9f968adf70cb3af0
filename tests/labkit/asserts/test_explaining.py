"""A failed plain test is traced to the call of the answer, however it is spelt."""

import linecache
import pickle

import msgspec
import pytest

from labkit.asserts.explaining import failure_of
from labkit.asserts.instrumenting import PlainTest
from labkit.asserts.judging import PASSED
from labkit.asserts.watching import Observation
from labkit.runner.messages import Request, RequestKind, read_reply
from labkit.runner.perform import run_here
from labkit.source import bindings

SETUP = """
import contextlib, io, math, unittest
import numpy as np, pandas as pd, pytest
from numpy.testing import assert_allclose
t = unittest.TestCase()
assert_equal, assert_raises, assert_almost_equal = t.assertEqual, t.assertRaises, t.assertAlmostEqual
"""
ANSWERS = """
def f(x, k=0): return x + x
def down(n): return list(range(n, 0, -1))
def shows(x): print(x * x)
def odd(n): return n % 2 == 0
def breaks(x): return [][x]
def sort(v): v = sorted(v)
def pop(v): return v.pop()
def floats(n): return np.arange(n) * 1.0
def top(table): return table.head(1)
def lazy(n): yield n
def pair(n): return n, n
calls = []
def counted():
    calls.append(1)
    return 2 * len(calls)
class Stack:
    def __init__(self): self.items, self.size = [], 0
    def push(self, x): self.items.append(x)
    def pop(self): return self.items.pop(0)
total = 7
"""
NINE = "f(3) | returned 6 | expected 9"
ARRAY = "floats(3) | returned array([0.0, 1.0, 2.0]) | expected [0, 1, 4]"
UNREFUSED = "f(-1) | returned -2 | expected ValueError"
SHOWN = {
    "assert f(3) == 9": NINE,
    "assert 9 == f(3), 'three squared'": NINE,
    "assert not f(3) != 9": NINE,
    "assert f(2) == 4 and f(3) == 9": NINE,
    "assert f(3) == sum([4, 5])": NINE,
    "assert_equal(f(3), 9)": NINE,
    "t.assertEqual(9, f(3), 'why')": NINE,
    "t.assertTrue(f(3) == 9)": NINE,
    "if f(3) != 9:\n    raise AssertionError('no')": NINE,
    "result = f(3)\nassert 9 == result": NINE,
    "want, got = 9, f(3)\nassert want == got": NINE,
    "for x, y in [(2, 4), (3, 9), (4, 16)]:\n    assert f(x) == y": NINE,
    "for x in range(2, 5):\n    want = x * x\n    got = f(x)\n    assert want == got": NINE,
    "def check(want, got):\n    assert want == got\ncheck(4, f(2))\ncheck(9, f(3))": NINE,
    "def check(g, x, y):\n    assert g(x) == y\ncheck(f, 3, 9)": NINE,
    "assert all(f(x) == x * x for x in (2, 3, 4))": NINE,
    "assert all([f(x) == x * x for x in (2, 3, 4)])": NINE,
    "assert [f(x) for x in (2, 3, 4)] == [4, 9, 16]": NINE,
    "got = []\nfor x in (2, 3, 4):\n    got.append(f(x))\nassert got == [4, 9, 16]": NINE,
    "assert math.isclose(f(3), 9, rel_tol=1e-3)": NINE,
    "assert np.isclose(9, f(3))": NINE,
    "assert f(3) == pytest.approx(9)": NINE,
    "assert abs(f(3) - 9) < 0.01": "f(3) | returned 6 | expected, within 0.01 9",
    "assert_almost_equal(f(3), 9, places=2)": "f(3) | returned 6 | expected, within 0.005 9",
    "assert round(f(1.234), 2) == 1.52": "f(1.234) | returned 2.468 | round(result, 2) 2.47 | expected 1.52",
    "assert f(3, k=1) == 9": "f(3, k=1) | returned 6 | expected 9",
    "assert f(3) != 6": "f(3) | returned 6 | expected anything but 6",
    "assert f(3) is None": "f(3) | returned 6 | expected None",
    "assert odd(3)": "odd(3) | returned False | expected True",
    "assert not odd(4)": "odd(4) | returned True | expected False",
    "assert down(0)": "down(0) | returned [] | expected True, or a value that counts as true",
    "assert f(3) in (1, 2)": "f(3) | returned 6 | expected something that is in (1, 2)",
    "assert 7 in down(1)": "down(1) | returned [1] | expected something that contains 7",
    "assert 5 > f(3)": "f(3) | returned 6 | expected less than 5",
    "assert 0 <= f(3) <= 5": "f(3) | returned 6 | expected at most 5",
    "assert isinstance(f(1), list)": "f(1) | returned 2 | expected a value of type list",
    "assert np.allclose(floats(3), [0, 1, 4])": ARRAY,
    "assert_allclose(floats(3), [0, 1, 4])": ARRAY,
    "np.testing.assert_array_equal([0, 1, 4], floats(3))": ARRAY,
    "assert (floats(3) == [0, 1, 4]).all()": ARRAY,
    "assert_raises(ValueError, f, -1)": UNREFUSED,
    "with pytest.raises(ValueError):\n    f(-1)": UNREFUSED,
    "try:\n    f(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError('no')": UNREFUSED,
    "try:\n    f(-1)\n    assert False\nexcept ValueError:\n    pass": UNREFUSED,
    "assert sorted(down(2)) == [0, 1]": "down(2) | returned [2, 1] | sorted(result) [1, 2] | expected [0, 1]",
    "r = down(2)\nassert len(r) == 3": "down(2) | returned [2, 1] | len(r) 2 | expected 3",
    "r = down(1)\nr.append(5)\nassert r == [1]": "down(1) | returned [1] | r [1, 5] | expected [1]",
    "assert list(lazy(2)) == [1]": "lazy(2) | list(result) [2] | expected [1]",
    "assert len(shows(3)) == 2": "shows(3) | returned None",
    "assert breaks(1) == 2": "breaks(1) | expected 2",
    "assert len(breaks(1)) == 2": "breaks(1)",
    "y = 0\nassert all(g(1) == y for g, y in [(f, 2), (breaks, 5)])": "breaks(1)",
    "v = [2, 1]\nsort(v)\nassert v == [1, 2]": "sort([2, 1]) | argument after [2, 1] | expected [1, 2]",
    "v = [2, 1]\nassert pop(v) == 2": "pop([2, 1]) | returned 1 | expected 2 | argument after [2]",
    "assert counted() == 2\nassert counted() == 3, counted()": "counted() | returned 4 | expected 3",
    "assert f(1) == f(2)": "f(1) | returned 2 | expected, from your f(2) 4",
    "assert f(1) + f(2) == 5": "f(1)\nf(2) | f(1) + f(2) 6 | expected 5",
    "s = Stack()\ns.push(1)\nassert s.size == 1": "s = Stack()\ns.push(1) | s.size 0 | expected 1",
    "assert total == 10": "The variable total | yours 7 | expected 10",
    "out = io.StringIO()\nwith contextlib.redirect_stdout(out):\n    shows(2)\nassert out.getvalue() == '2'": (
        "shows(2) | printed '4\\n' | expected '2'"
    ),
}
TABLE = "d = pd.DataFrame({'a': [1, 2]})\n"
SAID = {
    "assert f(3) == 9, 'three squared'": "AssertionError: three squared",
    "assert shows(3) == 9": "printed something and returned nothing",
    "assert breaks(1) == 2": "It raised IndexError: list index out of range\nLine 6, in breaks",
    "assert_raises(ValueError, breaks, 1)": "It raised IndexError",
    "assert abs(shows(3) - 9) < 1e-6": "The test could not use that: TypeError",
    "assert pair(1) == [1, 1]": "a tuple where a list should be",
    TABLE + "pd.testing.assert_frame_equal(top(d), d)": "The result has 1 row, and should have 2.",
    TABLE + "pd.testing.assert_frame_equal(top(d), d[:1] * 1.0)": 'Attribute "dtype" are different',
}


def reply_to(kind, source, *arguments):
    namespace = {"__name__": "__main__"}
    linecache.cache["<answers>"] = (0, None, ANSWERS.splitlines(keepends=True), "<answers>")
    exec(SETUP, namespace)
    exec(compile(ANSWERS, "<answers>", "exec"), namespace)
    test = PlainTest(source, "", frozenset(bindings(ANSWERS)))
    return read_reply(run_here([Request(kind, "", pickle.dumps((test, *arguments)))], namespace, seconds=20)[0])


def failure(source):
    seen = msgspec.convert(reply_to(RequestKind.WATCH, source, 0, 0).value[0], Observation)
    return failure_of(seen, f"Line {seen.line}")


def shown(source):
    found = failure(source)
    return " | ".join([found.tried, *(f"{panel.label} {panel.text}" for panel in found.results)])


@pytest.mark.parametrize("source", SHOWN)
def test_the_call_is_shown_with_what_it_gave_and_what_was_expected(source):
    assert shown(source) == SHOWN[source]


@pytest.mark.parametrize("source", SAID)
def test_the_problem_is_put_in_words(source):
    assert SAID[source] in failure(source).problem


@pytest.mark.parametrize("source", ["assert 1 == 2", "assert g(1) == 2", "f(1)\nassert math.pi == 3", "f(1)\n1 / 0"])
def test_what_does_not_come_from_the_answer_is_not_explained(source):
    assert failure(source) is None


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        ("assert f(3) == 9\nassert f(2) == 4", [False, True, False]),
        ("for x in (3, 2):\n    assert f(x) == x * x", [False, True, False]),
        ("v = [1, 2]\nassert pop(v) == 2\nassert pop(v) == 1", [True, True, True]),
        ("try:\n    assert f(3) == 9\nexcept AssertionError:\n    pass\nassert f(2) == 4", [True, True, True]),
        ("assert f(2) == 4\n0.5", [True, True, False]),
    ],
)
def test_a_mend_is_judged_by_each_claim_and_then_by_the_whole_cell(source, passes):
    assert [reply_to(RequestKind.CLAIM, source, turn, 1).value == PASSED for turn in (0, 1, None)] == passes
