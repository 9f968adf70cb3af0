"""Inputs shrink within what the author allows, and a class's steps within what the reference takes."""

import random

import numpy as np
import pandas as pd
import pytest

from checking import verdict_on
from labkit import RAISES, Check, Given, Steps
from labkit.checks.trial import run_trial
from labkit.runner.perform import run_here

STACK = """
class Stack:
    def __init__(self):
        self.items = []
    def push(self, item):
        self.items.append(item)
    def pop(self):
        return self.items.pop()
    def __len__(self):
        return len(self.items)
"""


class Stack(list):
    push = list.append


def stack_check():
    chance = random.Random(1)
    sequences = []
    for _ in range(5):
        pushes = [f"s.push({chance.randint(1, 9)})" for _ in range(6)]
        sequences.append(Steps("s = Stack()", *pushes, "len(s)", *["s.pop()"] * 6, "len(s)"))
    check = Check("Stack", points=4)
    check.agrees_with(Stack, on=sequences, about="any steps")
    return check


def test_a_right_class_passes_and_an_example_judges_its_last_step():
    check = stack_check()
    check.example(Steps("s = Stack()", "s.push(1)", "s.pop()"), gives=1)
    check.example(Steps("s = Stack()", "s.pop()"), gives=RAISES)
    assert verdict_on(STACK, check).points(4) == 4
    lenient = STACK.replace("return self.items.pop()", "return self.items.pop() if self.items else 0")
    assert "should refuse" in verdict_on(lenient, check).text()
    assert "AttributeError" in verdict_on(STACK.replace("def pop", "def take"), check).text()


@pytest.mark.parametrize(
    ("old", "new", "steps", "told"),
    [
        ("items.pop()", "items.pop(0)", 4, "the last step gave"),
        ("items.pop()", "items[-1]", 4, "expected"),
        ("return self.items.pop()", "self.items.pop()", 3, "ends without return"),
        ("items.append(item)", "items.add(item)", 2, "Line 6, in Stack.push"),
        ("return self.items.pop()", "raise NotImplementedError", 3, "not written yet"),
    ],
)
def test_the_shortest_failing_steps_are_shown(old, new, steps, told):
    verdict = verdict_on(STACK.replace(old, new), stack_check())
    assert len(verdict.failure.tried.splitlines()) == steps
    assert told in verdict.text()


def test_steps_are_not_shrunk_to_a_refusal_that_the_author_never_asked_for():
    source = STACK.replace("return self.items.pop()", "return self.items.pop(0) if self.items else 0")
    assert verdict_on(source, stack_check()).failure.tried.count("push") == 2


def test_a_list_shared_by_all_objects_is_pointed_out():
    check = Check("Stack", points=4)
    check.example(Steps("s = Stack()", "s.push(1)", "len(s)"), gives=1)
    assert "outlives the object" in verdict_on(STACK.replace("def __init__(self):\n        self.", ""), check).text()


def test_an_untouched_or_missing_class_is_told_apart():
    assert (
        verdict_on("class Stack:\n  def __init__(s): raise NotImplementedError", stack_check()).status == "unattempted"
    )
    assert "no class called Stack" in verdict_on("", stack_check()).text()


class Drawer:
    def __init__(self):
        self.items = {}

    def put(self, key):
        self.items[key] = 1

    def find(self, key):
        return self.items.get(key)


@pytest.mark.parametrize(
    ("put", "find", "status"),
    [("self", "None", "passed"), ("key", "None", "passed"), ("1 / 0", "None", "failed"), ("None", "-1", "failed")],
)
def test_only_a_method_that_returns_nothing_in_the_reference_may_return_anything(put, find, status):
    check = Check("Drawer", points=1)
    check.agrees_with(Drawer, on=[Steps("d = Drawer()", "d.put(1)", "d.find(2)")], about="a missing key")
    source = f"class Drawer:\n  def put(self, key): return {put}\n  def find(self, key): return {find}"
    assert verdict_on(source, check).status == status


@pytest.mark.parametrize(("work", "told"), [("", "not attempted"), ("def pop(self): pass", "Delete that line")])
def test_a_stub_in_the_body_of_a_class_is_not_taken_for_a_missing_class(work, told):
    namespace = {"In": ["", f"class Stack:\n    {work}\n    raise NotImplementedError()"]}
    assert told in run_trial(stack_check()._plan, lambda requests: run_here(requests, namespace), {}).text()


def shown(reference, source, arguments, allows):
    check = Check("f", points=1)
    check.agrees_with(reference, on=[arguments], about="any")
    if allows:
        check.allows(allows)
    return verdict_on(source, check).failure


@pytest.mark.parametrize(
    ("reference", "body", "arguments", "allows", "tried"),
    [
        (sum, "sum(map(abs, a[0]))", [5, 30, -17, 8], None, "f([5, 30, -17, 8])"),
        (sum, "sum(map(abs, a[0]))", [5, 30, -17, 8], lambda x: True, "f([-1])"),
        (sum, "sum(map(abs, a[0]))", [5, 30, -17, 8], lambda x: len(x) > 1 and 0 not in x, "f([-1, 1])"),
        (max, "0", [5, 30, 8], lambda x: True, "f([1])"),
        (len, "0", [[4, 5, 6]] * 3, lambda m: len(m) == len(m[0]) > 1, "f([[0, 0], [0, 0]])"),
        (lambda a, b: len(a), "0", ([4, 5], (6, 7)), lambda a, b: len(a) == len(b), "f([0], (0,))"),
        (str.lower, "a[0]", "some Text", lambda s: True, "f('T')"),
        (len, "0", {"a": [3, 4], "b": 2}, lambda d: "a" in d, "f({'a': []})"),
        (np.size, "0", np.ones((3, 3)), lambda a: a.shape[0] == a.shape[1], "f(array([[1.0]]))"),
    ],
)
def test_an_input_shrinks_only_within_what_is_allowed(reference, body, arguments, allows, tried):
    assert shown(reference, f"def f(*a): return {body}", arguments, allows).tried == tried


def test_a_table_and_a_file_lose_the_rows_that_do_not_matter():
    table = pd.DataFrame({"n": [1, 2, -3, 4]})
    assert shown(lambda t: t.n.sum(), "def f(t): return t.n.abs().sum()", table, len).given[0].grid == [["-3"]]
    given = Given(files={"a.csv": "n\n1\n-3\n4\n"})
    source = "import pandas\ndef f(): return pandas.read_csv('a.csv').n.abs().sum()"
    assert shown(lambda: pd.read_csv("a.csv").n.sum(), source, given, bool).given[0].text == "n\n-3"
