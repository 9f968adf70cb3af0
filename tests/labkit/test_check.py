"""The checking API on the kernel's runner: what it says, and what it gives."""

import os
from itertools import product

import msgspec
import pytest

from labkit import RAISES, Check, Given
from labkit.checks.card import card
from labkit.checks.trial import run_trial
from labkit.checks.verdict import Verdict
from labkit.runner.perform import run_here


def flip(m):
    return [row[::-1] for row in m]


def smaller(m):
    yield from (m[:r] + m[r + 1 :] for r in range(len(m)) if len(m) > 1)
    yield from ([row[:c] + row[c + 1 :] for row in m] for c in range(len(m[0])) if len(m[0]) > 1)


def flip_check():
    check = Check("flip", points=4, rules=True)
    check.example([[1, 2], [3, 4]], gives=[[2, 1], [4, 3]])
    check.agrees_with(flip, on=[[[n, 0]] for n in range(5, 9)], about="one row")
    check.agrees_with(flip, on=[[[n, 1], [n, 1]] for n in range(5, 9)], about="equal rows")
    check.agrees_with(flip, on=[[[n, 6, 7, 8], [1, -2, 3, 4], [5, 6, 7, 8]] for n in range(4)], about="negative")
    check.shrink_with(smaller)
    return check


def verdict_on(source, check=None, earlier=None, tmp=None):
    namespace = {}
    if tmp:
        (tmp / "answer.py").write_text(source)
    exec(compile(source, str(tmp / "answer.py") if tmp else "<answer>", "exec"), namespace)
    plan = (check or flip_check())._plan
    return run_trial(plan, lambda requests: run_here(requests, namespace, seconds=0.3), earlier or {})


@pytest.mark.parametrize(
    "body",
    [
        "return [r[::-1] for r in m]",
        "print('debug'); return [[float(x) for x in r[::-1]] for r in m]",
        "import fractions; return [[fractions.Fraction(x) for x in r[::-1]] for r in m]",
        "import decimal; return [[decimal.Decimal(x) for x in r[::-1]] for r in m]",
        "import numpy; return [list(r) for r in numpy.fliplr(m)]",
        "deep = lambda n: n and deep(n - 1); deep(2990); return [r[::-1] for r in m]",
    ],
)
def test_any_right_method_earns_full_marks(body):
    assert verdict_on(f"def flip(renamed):\n    m = renamed; {body}").points(4) == 4


@pytest.mark.parametrize(
    ("source", "told", "points"),
    [
        ("def flip(m): raise NotImplementedError", "not attempted yet", 0),
        ("", "no function called flip", 0),
        ("def Flip(m): pass", "There is one called Flip", 0),
        ("def flip(m): raise NotImplementedError\ndef Flip(m): pass", "There is one called Flip", 0),
        ("def flip(m): return [x for r in m for x in r[::-1]]", "one flat list", 0),
        ("def flip(m): return [list(1 / 0 for x in r) for r in m]", ", in flip:", 0),
        ("flip = [1]", "Did you reuse its name?", 0),
        ("def flip(): pass", "called with 1 argument, but its parameters are ()", 0),
        ("def flip(m): print(m)", "printed something and returned nothing", 0),
        ("def flip(m): pass", "ends without return", 0),
        ("def help(): raise NotImplementedError\ndef flip(m): help()", "needs help, which is not written yet", 0),
        ("def flip(m): return [[str(x) for x in r[::-1]] for r in m]", "Look at the quotes", 0),
        ("def flip(m): return [[2, 1], [4, 3]]", "expected", 0.4),
        ("def flip(m): return [tuple(r[::-1]) for r in m]", "a tuple where a list should be", 3),
        ("import numpy\ndef flip(m): return numpy.fliplr(m)", "a NumPy array where a list should be", 3),
        ("def flip(m):\n    for r in m: r.reverse()\n    return [r[:] for r in m]", "changed its argument", 3),
        (
            "def flip(m):\n    seen = {}\n    return [seen.setdefault(str(r), r[::-1]) for r in m]",
            "one and the same list",
            3,
        ),
        ("def flip(m, out=[]):\n    out += [r[::-1] for r in m]\n    return out", "outlives the call", 0.3),
        (
            "def flip(m, seen={}):\n    return seen.setdefault(str(m), [r[::-1] for r in m])",
            "shares a list with that of an earlier call",
            3,
        ),
        ("def flip(m): return [[abs(x) for x in r[::-1]] for r in m]", "flip([[-2]])", 2.8),
        ("def flip(m):\n    while True: pass", "still running", 0),
        (
            "def flip(m):\n    while True:\n        try:\n            while True: pass\n        except: pass",
            "still running",
            0,
        ),
        ("import time\ndef flip(m): time.sleep(30)", "still running", 0),
    ],
)
def test_each_kind_of_failure_has_its_own_message_and_price(source, told, points):
    verdict = verdict_on(source)
    assert told in verdict.text()
    assert verdict.points(4) == points


def test_an_exception_shows_the_students_line(tmp_path):
    text = verdict_on("def flip(m):\n    first = m[0]\n    return m[7]\n", tmp=tmp_path).text()
    assert "IndexError" in text
    assert "Line 3, in flip:  return m[7]" in text


def test_a_failure_shows_the_smallest_input_and_points_at_the_cell():
    assert verdict_on("def flip(m): return [[r[-1], *r[1:]] for r in m]").text().splitlines()[2:] == [
        "flip([[5, 0]])",
        "  returned  [[0, 0]]",
        "  expected  [[0, 5]]",
        "                 ^ row 0, column 1",
    ]


def test_another_tasks_name_is_not_taken_for_a_misspelling():
    check = Check("findSolvableMaze", points=1)
    check.example(1, gives=1)
    assert "There is one called" not in verdict_on("def isSolvableMaze(m): pass", check).text()
    assert "one called find_solvable_maze" in verdict_on("def find_solvable_maze(m): pass", check).text()


def test_a_wrong_helper_is_named():
    source = "def mirror(r): return r\ndef flip(m): return [mirror(r)[:] for r in m]"
    assert "uses mirror" in verdict_on(source, earlier={"mirror": Verdict("mirror", "failed")}).text()
    assert "uses mirror" not in verdict_on(source, earlier={"mirror": Verdict("mirror", "passed")}).text()


@pytest.mark.parametrize(
    ("body", "most"), [("True", 0.1), ("False", 0), ("__import__('random').random() < 0.5", 0.25), ("int(a < b)", 0.75)]
)
def test_a_guess_at_yes_or_no_earns_next_to_nothing(body, most):
    check = Check("less", points=1, rules=True)
    check.example(1, 2, gives=True)
    check.agrees_with(lambda a, b: a < b, on=product(range(8), repeat=2), about="pairs")
    assert verdict_on(f"def less(a, b): return {body}", check).points(1) <= most


@pytest.mark.parametrize(("body", "status"), [("raise ValueError", "passed"), ("slip", "failed"), ("pass", "failed")])
def test_only_a_deliberate_exception_counts_as_refusing(body, status):
    check = Check("f", points=1)
    check.example(0, gives=RAISES)
    assert verdict_on(f"def f(x): {body}", check).status == status


@pytest.mark.parametrize(
    ("program", "status"),
    [
        ("n = 1\nprint(int(open(input('File: ')).read()) + n, end='  \\n\\n')", "passed"),
        ("def main():\n    n: int = 1\n    print(int(open(input('File: ')).read()) + n)\n    exit()\nmain()", "passed"),
        ("n, k = 1, 0\nprint('File:', end=' ')\nprint(int(open(input()).read()) + n + k)", "passed"),
        ("import fileinput\nn = 1\nprint(int(next(fileinput.input(input('File: ')))) + n)", "passed"),
        ("import linecache\nn = 1\nprint(int(linecache.getline(input('File: '), 1)) + n)", "passed"),
        ("def read(f):\n    n = int(f.read())\n    return n\nn = 1\nprint(read(open(input('File: '))) + n)", "passed"),
        ("n = 1\nprint(int(open(input('Which? ')).read()) + n)", "failed"),
        ("print(int(open(input('File: ')).read()) + 1)", "failed"),
        ("n = 1\n# YOUR CODE HERE\n", "unattempted"),
    ],
)
def test_a_program_is_really_run_and_leaves_the_students_files_alone(program, status, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "add.py").write_text(program)
    (tmp_path / "a.txt").write_text("mine")
    check = Check("add.py", points=1, asks="File: ")
    check.example(Given(files={"a.txt": "1000"}, typed="a.txt", variables={"n": 2}), gives="1002")
    check.example(Given(files={"a.txt": "4"}, typed="a.txt", variables={"n": 3}), gives="7")
    assert verdict_on("", check).status == status
    assert (tmp_path / "a.txt").read_text() == "mine"
    assert os.getcwd() == str(tmp_path)


@pytest.mark.parametrize(
    ("program", "told", "points"),
    [
        ("import numpy\nm = numpy.array([0])\nprint('Big' if m.max() > 3 else 'Not big')", "checks pass", 4),
        ("m = [0]\nprint('Big' if m[0] > 3 else 'Not Big')", "Only capitals", 3),
        ("m = [0]\nprint('Result:')\nprint('Big' if m[0] > 3 else 'Not big')", "with more lines", 3),
        ("m = [0]\nprint('Big' if m[0] > 3 else 'Not big')\nprint('Done')", "with more lines", 3),
        ("m = [0]\nprint('Big')\nprint('Not big')", "with more lines", 0),
    ],
)
def test_a_slip_in_how_the_answer_is_printed_costs_a_quarter(program, told, points, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "big.py").write_text(program)
    check = Check("big.py", points=4)
    inputs = [Given(variables={"m": [n]}) for n in range(8)]
    check.agrees_with(lambda given: "Big" if given.variables["m"][0] > 3 else "Not big", on=inputs, about="any")
    verdict = verdict_on("", check)
    assert verdict.status == "passed" if points == 4 else told in verdict.text()
    assert verdict.points(4) == points
    assert verdict.checks == (("any", points == 4),)


@pytest.mark.parametrize(
    ("source", "points"),
    [
        ("import functools\n@functools.cache\ndef upto(n): return list(range(n))", 4),
        ("def upto(n, out=[]):\n    out[:] = range(n)\n    return out", 3),
    ],
)
def test_a_flat_list_may_be_cached_but_not_overwritten(source, points):
    check = Check("upto", points=4, rules=True)
    check.agrees_with(lambda n: list(range(n)), on=range(4), about="any")
    assert verdict_on(source, check).points(4) == points


def test_none_in_place_of_false_is_nearly_right():
    check = Check("less", points=4)
    check.agrees_with(lambda a, b: a < b, on=product(range(3), repeat=2), about="pairs")
    verdict = verdict_on("def less(a, b):\n    if a < b: return True", check)
    assert "ends without return" in verdict.text()
    assert verdict.points(4) == 3


def test_the_card_marks_the_differing_cells_and_keeps_text_as_text():
    verdict = verdict_on("def flip(m): return [['<script>', *r[-2::-1]] for r in m]")
    html = card(verdict)
    assert "<script>" not in html
    assert "differs at row 0, column 0" in html
    assert msgspec.json.decode(msgspec.json.encode(verdict), type=Verdict) == verdict


def test_a_test_cell_does_not_hide_the_students_own_names(monkeypatch, capsys):
    namespace = {}
    monkeypatch.setattr("labkit.notebook.verdicts.answers", lambda: namespace)
    exec("def check(x): return x\ndef same(x): return check(x)\nfrom labkit import Check", namespace)
    exec("check = Check('same', points=2)\ncheck.example(1, gives=1)\npoints = check.report()", namespace)
    assert repr(namespace["points"]) == "2.0"


def test_a_check_that_breaks_is_not_the_students_failure(capsys):
    check = Check("len", points=1)
    check.probe(any_probe, lambda value: 1 / 0, about="anything")
    check.report()
    assert "the check itself broke" in capsys.readouterr().out


def any_probe(answers):
    return 1


def test_a_probe_names_a_wrong_helper_unless_it_stands_in_for_it():
    source, wrong = "def f(): return mirror() + stood_in()", Verdict("", "failed")
    check = Check("f", points=1)
    check.probe(standing_in, lambda value: "Wrong.", about="anything")
    assert "uses mirror" in verdict_on(source, check, {"stood_in": wrong, "mirror": wrong}).text()
    assert "uses" not in verdict_on(source, check, {"stood_in": wrong}).text()


def standing_in(answers):
    return "stood_in" in answers


def test_a_lambda_is_refused_as_a_probe():
    with pytest.raises(ValueError, match="with def"):
        Check("f", points=1).probe(lambda answers: 1, print, about="anything")


def test_a_check_without_inputs_is_refused():
    with pytest.raises(ValueError, match="could never fail"):
        Check("f", points=1).agrees_with(abs, on=[], about="nothing")
