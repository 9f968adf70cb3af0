"""A check means what it says: values, exceptions and prompts, under the default options."""

import collections
import dataclasses
import datetime
import enum
from collections import Counter, OrderedDict, deque
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy
import pytest

from checking import example, verdict_on
from labkit import RAISES, Check, Given, Steps


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@dataclasses.dataclass(frozen=True)
class Point:
    x: float
    y: float


IMPORTS = """
import array, collections, dataclasses, datetime, enum, numpy, pathlib
from collections import Counter, OrderedDict, deque
from decimal import Decimal
from fractions import Fraction
Colour = enum.Enum("Colour", "BLUE RED")
Point = dataclasses.make_dataclass("Point", "xy", frozen=True)
"""


def status(result, gives, **options):
    return verdict_on(f"{IMPORTS}\ndef f(): return {result}", example(gives=gives, **options)).status


@pytest.mark.parametrize(
    ("gives", "right", "wrong"),
    [
        ((1, 2), "collections.namedtuple('P', 'x y')(1, 2)", "[1, 2]"),
        ([1, 2], "collections.UserList([1, 2])", "(1, 2)"),
        ([1, 2], "[1.0, 2]", "numpy.array([1, 2])"),
        ([(1, 2)], "[(1, 2)]", "[[1, 2]]"),
        ({"a": [1]}, "collections.defaultdict(list, a=[1])", "{'a': (1,)}"),
        (numpy.array([[1, 2]]), "[[1, 2]]", "[1, 2]"),
        (OrderedDict(a=1, b=2), "{'b': 2, 'a': 1}", "OrderedDict(b=2, a=1)"),
        ([{"a": OrderedDict(a=1, b=2)}], "[{'a': OrderedDict(a=1, b=2)}]", "[{'a': OrderedDict(b=2, a=1)}]"),
        (Counter(a=1), "Counter(a=1, b=0)", "{'a': 1, 'b': 0}"),
        ({frozenset({1}), frozenset()}, "{frozenset(), frozenset([1])}", "{frozenset([1])}"),
        ({1}, "{1: 2}.keys()", "[1]"),
        (True, "1", "2"),
        (Decimal("0.10"), "Fraction(1, 10)", "0.1"),
        (Decimal("0.10"), "Decimal('0.1')", "Decimal('sNaN')"),
        (Fraction(1, 3), "Fraction(2, 6)", "1 / 3"),
        (1 + 2j, "complex(1, 2)", "1 - 2j"),
        (datetime.date(2020, 1, 2), "datetime.date(2020, 1, 2)", "datetime.datetime(2020, 1, 2)"),
        (datetime.time(9), "datetime.time(9)", "datetime.time(21)"),
        (b"ab", "bytearray(b'ab')", "'ab'"),
        (deque([1, 2]), "deque([1, 2], 5)", "[1, 2]"),
        (range(3), "range(0, 3)", "[0, 1, 2]"),
        (Path("a/b"), "pathlib.Path('a') / 'b'", "'a/b'"),
        ({Colour.RED: 1}, "{Colour.RED: 1}", "{Colour.BLUE: 1}"),
        ({Point(1, 2)}, "{Point(1.0, 2)}", "{Point(2, 1)}"),
        (Point(1, 2), "Point(1, 2)", "(1, 2)"),
        ([0, 1], "[0, 1]", "iter([0, 1])"),
    ],
)
def test_values_are_compared_as_equality_compares_them(gives, right, wrong):
    assert (status(right, gives), status(wrong, gives)) == ("passed", "failed")


@pytest.mark.parametrize(
    ("result", "gives"),
    [("1 / 3", Fraction(1, 3)), ("Point(0.1 + 0.2, 0)", Point(0.3, 0)), ("deque([1e-12])", deque([0]))],
)
def test_the_tolerance_holds_inside_any_value(result, gives):
    assert status(result, gives, tolerance=1e-9) == "passed"


@pytest.mark.parametrize(("rules", "points"), [(None, 0), ({"new": True}, 0), (True, 3), (False, 4)])
@pytest.mark.parametrize(("result", "gives"), [("[1, 2]", (1, 2)), ("(1, 2)", [1, 2])])
def test_a_list_for_a_tuple_costs_what_the_rules_say(result, gives, rules, points):
    for arguments in [(), (Steps("f()"),)]:
        verdict = verdict_on(f"def f(): return {result}", example(*arguments, gives=gives, rules=rules))
        assert verdict.points(4) == points
        assert points == 4 or "where a" in verdict.text()


def test_a_right_answer_loses_nothing_for_a_rule_that_nobody_asked_for():
    source = "def f(xs):\n    xs.sort()\n    return xs"
    assert [verdict_on(source, example([2, 1], gives=[1, 2], rules=r)).points(4) for r in (None, True)] == [4, 3]


class Account:
    def __init__(self, balance=Decimal(0)):
        self._balance = balance

    def deposit(self, amount):
        self._balance += Decimal(amount)
        return self

    def balance(self):
        return self._balance

    def halved(self):
        return Account(self._balance / 2)

    def history(self):
        yield self._balance


ACCOUNT = """
from decimal import Decimal
class Account:
    def __init__(self, balance=Decimal(0)): self.{name} = {keep}(balance)
    def deposit(self, amount): self.{name} {add} {keep}(Decimal(amount)); return self
    def balance(self): return {give}(self.{name})
    def halved(self): return Account(self.balance() / {by})
"""
IN_CENTS = {"name": "cents", "keep": "100 * ", "give": "Decimal('0.01') * "}


@pytest.mark.parametrize(
    ("last", "changes", "status"),
    [
        ("a.balance()", {}, "passed"),
        ("a.balance()", {"add": "="}, "failed"),
        ("a.balance()", IN_CENTS, "passed"),
        ("a.halved()", {}, "passed"),
        ("a.halved()", {"name": "total"}, "passed"),
        ("a.halved()", {"by": 3}, "failed"),
        ("a.deposit('1')", {"add": "="}, "failed"),
        ("a.halved()", IN_CENTS, "broken"),
        ("a.halved()", {**IN_CENTS, "by": 3}, "broken"),
    ],
)
def test_an_object_in_steps_is_compared_or_else_goes_to_a_person(last, changes, status):
    check = Check("Account", points=2)
    check.agrees_with(Account, on=[Steps("a = Account()", "a.deposit('0.1')", "a.deposit('0.2')", last)], about="any")
    parts = {"name": "_balance", "keep": "", "give": "", "add": "+=", "by": 2, **changes}
    assert verdict_on(ACCOUNT.format(**parts), check).status == status


def test_a_step_whose_result_holds_nothing_to_compare_is_refused():
    with pytest.raises(ValueError, match=r"result of Account\(\).history\(\)"):
        Check("Account", points=1).agrees_with(Account, on=[Steps("Account().history()")], about="any")


def test_objects_that_hold_each_other_are_compared():
    source = "class Node:\n    def __init__(self, x): self.x, self.me = x, self\ndef f(): return Node({})"
    exec(source.format(1), scope := {"__name__": "__main__"})
    check = example(gives=scope["f"]())
    assert [verdict_on(source.format(x), check).status for x in (1, 2)] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("body", "plain", "named"),
    [
        ("raise ValueError('bad')", "passed", ValueError),
        ("raise TypeError(\n        'bad')", "passed", TypeError),
        ("e = KeyError(x); raise e", "passed", LookupError),
        ("raise Empty", "passed", "Empty"),
        ("raise Empty", "passed", IndexError),
        ("assert x", "passed", AssertionError),
        ("int('a')", "passed", ValueError),
        ("a, b = str(x).split()", "passed", ValueError),
        ("[].pop()", "passed", IndexError),
        ("{}[str(x)]", "failed", KeyError),
        ("1 / x", "failed", ZeroDivisionError),
        ("[][x]", "failed", IndexError),
        ("if [][x]: raise IndexError", "failed", IndexError),
        ("'bad ' + x", "failed", TypeError),
        ("x.upper()", "failed", AttributeError),
        ("input()", "failed", None),
        ("raise ValueError('bad ' + x)", "failed", None),
        ("raise TypeError('bad ' + x)", "failed", None),
        ("raise 'bad'", "failed", None),
        ("raise ValueErorr", "failed", None),
        ("f(x)", "failed", None),
    ],
)
def test_an_exception_must_be_meant_or_of_the_named_type(body, plain, named):
    source = f"class Empty(IndexError): pass\ndef f(x):\n    {body}"
    for argument in (0, Steps("f(0)")):
        assert verdict_on(source, example(argument, gives=RAISES)).status == plain
    assert verdict_on(source, example(0, gives=RAISES(named or TypeError))).status == ("passed" if named else "failed")
    assert verdict_on(source, example(0, gives=RAISES(OSError, "Full"))).status == "failed"


def test_the_card_tells_an_accident_from_the_wrong_type():
    check = example(0, gives=RAISES(ValueError))
    assert "refused, but with ValueError" in verdict_on("def f(x): raise KeyError", check).text()
    assert "by accident" in verdict_on("def f(x): raise ValueError('bad ' + x)", check).text()


def test_a_step_may_leave_the_references_exception_to_python():
    check = Check("deque", points=1)
    check.agrees_with(collections.deque, on=[Steps("deque().pop()")], about="empty")
    bodies = {"[][-1]": "passed", "raise ValueError": "passed", "None + 1": "failed"}
    assert {body: verdict_on(f"class deque:\n    def pop(self): {body}", check).status for body in bodies} == bodies


@pytest.mark.parametrize(
    ("program", "gives", "status"),
    [
        ("a = int(input('First: ')); b = int(input('Second: ')); print(a + b)", "5", "passed"),
        ("print(int(input()) + int(input())); input('Press Enter to finish')", "5", "passed"),
        ("print('First'); a = int(input()); print('Second'); b = int(input()); print(a + b)", "5", "passed"),
        ("a = int(input('First: ')); print('Second: ', end=''); print(a + int(input()))", "5", "passed"),
        ("for _ in 'ab': print(int(input('Number:\\n')) * 2)", "4\n6", "passed"),
        ("print('Doubles')\nfor _ in 'ab': print(int(input()) * 2, end=' ')", "4 6", "passed"),
        ("print('Hello'); print(int(input('a: ')) + int(input('b: ')))", "Hello\n5", "passed"),
        ("print(int(input('a: ')) + int(input('b: ')))", "b: 5", "passed"),
        ("a = int(input('First: ')); b = int(input('Second: ')); print(a * b)", "5", "failed"),
        ("t = 0\nfor _ in 'ab': t += int(input()); print(t)", "5", "failed"),
    ],
)
def test_no_prompt_counts_as_output(program, gives, status, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("add.py").write_text(program)
    check = Check("add.py", points=1)
    check.example(Given(typed="2\n3"), gives=gives)
    verdict = verdict_on("", check)
    assert verdict.status == status
    assert "Second" not in verdict.text()
