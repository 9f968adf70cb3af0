"""The author's choices: rules, changed arguments, forbidden and required constructs, tolerance, variables and files."""

import pickle
from math import inf, nan
from pathlib import Path

import pytest

from checking import example, verdict_on
from labkit import RAISES, Check, Given
from labkit.checks.card import card

RULE_BREAKERS = {
    "unchanged": ("def f(x):\n    x.append(0)\n    return x[:-1]", [1, 2]),
    "new": ("def f(x): return x", [1, 2]),
    "lists": ("def f(x): return tuple(x)", [1, 2]),
    "bool": ("def f(x): return 1", True),
    "repeatable": ("def f(x, calls=[]):\n    calls.append(1)\n    return len(calls)", 1),
}


@pytest.mark.parametrize("rule", RULE_BREAKERS)
def test_each_rule_can_be_asked_for_alone_or_with_all(rule):
    source, gives = RULE_BREAKERS[rule]
    choices = [False, {other: other != rule for other in RULE_BREAKERS}, {rule: True}, True]
    assert [verdict_on(source, example([1, 2], gives=gives, rules=r)).points(4) for r in choices] == [4, 4, 3, 3]


@pytest.mark.parametrize("body", ["x", "tuple(x)", "__import__('numpy').array(x)", "[1, 3]", "[1]", "None"])
def test_a_flat_list_is_never_told_of_rows(body):
    verdict = verdict_on(f"def f(x): return {body}", example([1, 2], gives=[1, 2], rules=True))
    assert verdict.status == "failed"
    assert "row" not in verdict.text().lower()
    assert "row " not in card(verdict)


def test_a_changed_dict_breaks_the_rule_and_nan_in_an_argument_does_not():
    assert verdict_on("def f(d): return d.pop('a')", example({"a": 1}, gives=1, rules=True)).points(4) == 3
    assert verdict_on("def f(x): return len(x)", example([nan], gives=1, rules=True)).status == "passed"


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("stack.append(x[0])", "checks pass"),
        ("stack += x[:1]; return stack", "checks pass"),
        ("stack = stack + x[:1]; return stack", "as it was before the call"),
        ("stack.insert(0, x[0])", "argument after  [1, 5]"),
        ("stack.append(x.pop(0))", "changed another argument too"),
    ],
)
def test_a_function_is_checked_on_how_it_changes_its_argument(body, told):
    check = Check("f", points=4, changes=1, rules=True)
    check.example([1], [5], leaves=[5, 1])
    check.agrees_with(lambda x, stack: stack.append(x[0]), on=[([7, 8], [2, 3])], about="longer")
    assert told in verdict_on(f"def f(x, stack): {body}", check).text()


def test_a_function_may_have_to_both_change_and_return():
    check = Check("f", points=4, changes=0)
    check.agrees_with(lambda d: d.pop("a"), on=[{"a": 1, "b": 2}], about="any")
    assert verdict_on("def f(d): return d.pop('a')", check).status == "passed"
    assert "returns the wrong value" in verdict_on("def f(d): del d['a']", check).text()
    assert verdict_on("def f(d): return d['a']", check).points(4) == 0


@pytest.mark.parametrize(
    ("source", "forbids", "allowed"),
    [
        ("def f(x): return sorted(x)", "sorted", False),
        ("s = sorted\ndef f(x): return s(x)", "sorted", False),
        ("def g(x): return sorted(x)\ndef f(x): return g(x)", "sorted", False),
        ("def f(x, s=sorted): return s(x)", "sorted", False),
        ("def f(x):\n    y = x[:]; y.sort(); return y", "sort", False),
        ("from heapq import nsmallest as n\ndef f(x): return n(9, x)", "heapq", False),
        ("def f(x):\n    import heapq as h\n    return h.nsmallest(9, x)", "heapq.nsmallest", False),
        ("import numpy as np\ndef f(x): return list(np.sort(x))", "numpy", False),
        ("def f(x): return [y for y in x[::-1]]", "for", False),
        ("def f(x):\n    while True:\n        return x[::-1]", "while", False),
        ("def f(x):\n    sorted = x[::-1]  # not sorted(x)\n    return sorted", "sorted", True),
        (
            "import dataclasses as d\n@d.dataclass(frozen=True)\nclass A: x: list\ndef f(x): return A(x).x[::-1]",
            "raise",
            True,
        ),
        ("def f(x: list) -> sorted:\n    def g(y: sorted): return y[::-1]\n    return g(x)", ["sorted", "raise"], True),
        ("class A:\n    x: int\ndef f(x): return A() and x[::-1]", "raise", True),
        ("def f(x):\n    return x[::-1]\n    raise NotImplementedError()", "raise", True),
        ("def f(x): return [sorted for sorted in x[::-1]]", "sorted", True),
        ("def f(x): return [sorted for sorted in sorted(x)]", "sorted", False),
        ("def f(x): return (lambda: sorted(x))()", "sorted", False),
        ("import functools\n@functools.wraps(len)\ndef f(x):\n    while x: return x[::-1]", "while", False),
        ("def sorted(x): return x[::-1]\ndef f(x): return sorted(x)", "sorted", True),
        ("import heapq\nprint(sorted([1]))\ndef f(x): return x[::-1]", ["sorted", "heapq", "for", "while"], True),
        ("class A:\n    def sort(self, x): return x[::-1]\ndef f(x): return A().sort(x)", "sort", True),
    ],
)
def test_a_forbidden_name_earns_nothing_but_only_where_the_answer_uses_it(source, forbids, allowed):
    verdict = verdict_on(source, example([2, 1], gives=[1, 2], forbids=forbids))
    assert verdict.points(4) == (4 if allowed else 0)
    assert allowed or "does not allow" in verdict.text()


@pytest.mark.parametrize(("program", "points"), [("sum = 3\nprint(sum)", 4), ("sum = sum([1, 2])\nprint(sum)", 0)])
def test_a_name_can_be_forbidden_to_a_program(program, points, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("add.py").write_text(program)
    check = Check("add.py", points=4, forbids="sum")
    check.example(Given(), gives="3")
    assert verdict_on("", check).points(4) == points


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("def f(n): return n and n + f(n - 1)", "passed"),
        ("def f(n):\n    def go(k): return k and k + go(k - 1)\n    return go(n)", "passed"),
        ("def g(n): return f(n - 1)\ndef f(n): return n and n + g(n)", "passed"),
        ("import functools\n@functools.cache\ndef f(n): return n and n + f(n - 1)\nf(9)", "passed"),
        ("def f(n, m={0: 0}):\n    if n not in m: m[n] = n + f(n - 1)\n    return m[n]\nf(9)", "passed"),
        ("def f(n): return sum(range(n + 1))", "failed"),
        ("def f(n): return f(0) if n < 0 else sum(k for k in range(n + 1))", "failed"),
        ("def f(n): raise NotImplementedError", "unattempted"),
    ],
)
def test_recursion_must_really_happen(source, status):
    check = Check("f", points=4, requires="recursion")
    check.agrees_with(lambda n: n * (n + 1) // 2, on=range(6), about="any")
    verdict = verdict_on(source, check)
    assert (verdict.status, verdict.points(4)) == (status, 4 if status == "passed" else 0)


@pytest.mark.parametrize(
    ("body", "points"),
    [("return 1 // n", 0), ("return [1, 0][n - 1] // (n > 0)", 4), ("assert n; return 1 // n", 2.67)],
)
def test_refusing_by_accident_earns_nothing_unless_all_is_right(body, points):
    check = Check("f", points=4, requires="raise")
    for n, gives in [(1, 1), (0, RAISES), (-1, RAISES)]:
        check.example(n, gives=gives)
    verdict = verdict_on(f"def f(n): {body}", check)
    assert verdict.points(4) == points
    assert points == 4 or "should refuse" in verdict.text()


@pytest.mark.parametrize(
    ("result", "gives", "tolerance", "status"),
    [
        ("0.1 + 0.2", 0.3, None, "failed"),
        ("0.1 + 0.2", 0.3, 1e-9, "passed"),
        ("{'a': [(0.1 + 0.2, {0.1 + 0.2})]}", {"a": [(0.3, {0.3})]}, 1e-9, "passed"),
        ("{0.1 + 0.2: 1}", {0.3: 1}, 1e-9, "passed"),
        ("1e20 + 1e5", 1e20, 1e-9, "passed"),
        ("1e-12", 0, 1e-9, "passed"),
        ("__import__('numpy').float32(0.1)", 0.1, 1e-9, "failed"),
        ("__import__('numpy').float32(0.1)", 0.1, 1e-6, "passed"),
        ("0.31", 0.3, 1e-9, "failed"),
        ("10**20 + 1", 10**20, 1e-9, "failed"),
        ("10**400", 1.0, 1e-9, "failed"),
        ("[float('nan')]", [nan], None, "passed"),
        ("float('nan')", 1.0, 1e-9, "failed"),
        ("1e308", inf, 1e-9, "failed"),
        ("'0.3'", 0.3, 1e-9, "failed"),
    ],
)
def test_floats_are_compared_within_the_tolerance_at_any_depth(result, gives, tolerance, status):
    assert verdict_on(f"def f(): return {result}", example(gives=gives, tolerance=tolerance)).status == status


def test_a_plan_knows_when_it_needs_a_tolerance():
    choices = [({"a": [0.5]}, None), (0.5, 0), ([1, nan], None)]
    assert [example(gives=g, tolerance=t)._plan.needs_tolerance for g, t in choices] == [True, False, False]


@pytest.mark.parametrize(
    ("source", "told", "points"),
    [
        ("rows = 3", "all 2 checks pass", 4),
        ("rows = 4", "expected  3", 0.4),
        ("rows = '3'", "0 of 2 checks pass", 0),
        ("Rows = 3", "There is one called Rows", 0),
        ("n = 3", "no variable called rows", 0),
        ("rows = ...", "not attempted yet", 0),
    ],
)
def test_a_variable_is_checked(source, told, points):
    check = Check("rows", points=4)
    check.satisfies(lambda n: None if type(n) is int else "A number, please.", about="a number", weight=None)
    check.equals(3)
    verdict = verdict_on(source, check)
    assert told in verdict.text()
    assert verdict.points(4) == points


def test_a_function_and_its_reference_run_among_the_given_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("mine")
    check = Check("f", points=4)
    check.agrees_with(lambda name: Path(name).read_text(), on=[(Given(files={"a.txt": "new"}), "a.txt")], about="any")
    check.example(Given(files={"in/b.txt": "deep"}), "in/b.txt", gives="deep")
    assert verdict_on("import pathlib\ndef f(name): return pathlib.Path(name).read_text()", check).status == "passed"
    assert "f('a.txt')\n  a.txt     new" in verdict_on("def f(name): return 'deep'", check).text()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_judge_finds_the_labs_files_from_any_folder(tmp_path, monkeypatch):
    (tmp_path / "words.txt").write_text("a b")
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        check = Check("f", points=4)
        check.satisfies(lambda word: None if word in Path("words.txt").read_text() else "No.", on=[()], about="any")
    assert verdict_on("def f(): return 'b'", check).status == "passed"


def test_a_case_can_be_pickled_without_its_folder():
    [case] = example(0, gives=RAISES)._plan.groups[0].cases
    copy = pickle.loads(pickle.dumps(case))
    assert (copy.expected, copy.home) == (RAISES, "")


@pytest.mark.parametrize(
    ("options", "gives", "told"),
    [
        ({"rules": {"tidy": False}}, 1, "The rules are unchanged"),
        ({"rules": ["unchanged"]}, 1, "a dict such as"),
        ({"changes": True}, 1, "changes=0"),
        ({"changes": 0}, 1, "needs leaves="),
        ({"tolerance": {"rel": 1}}, 1, "such as 1e-9"),
        ({"seconds": 0}, 1, "one call may take"),
        ({}, ValueError, "write RAISES"),
        ({"tolerance": -1}, 1, "such as 1e-9"),
        ({}, object(), "not plain data"),
    ],
)
def test_an_authors_slip_is_named(options, gives, told):
    with pytest.raises((TypeError, ValueError), match=told):
        example([1], gives=gives, **options)
