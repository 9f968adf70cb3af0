"""A hint names a cause only with evidence. Without any, a card says what the results have in common, or nothing."""

import pytest

from checking import verdict_on
from labkit import Check, Steps
from labkit.checks.card import card
from labkit.checks.hinting import Mistake, with_mend
from labkit.checks.trial import run_trial
from labkit.checks.verdict import Verdict
from labkit.runner.perform import run_here

LISTS = [[3, 1], [5, 2, 4], [9, 8], [7, 1, 6], [2, 0, 1, 8]]


def check_of(reference):
    check = Check("f", points=4)
    check.agrees_with(reference, on=LISTS, about="lists")
    return check


@pytest.mark.parametrize(
    ("reference", "body", "said"),
    [
        (sum, "0", "It gave 0 for every input that was tried."),
        (sum, "-sum(xs)", "Each wrong number has the right size and the wrong sign."),
        (sum, "sum(xs[1:])", "Each wrong number is too small."),
        (sorted, "list(xs)", "Each wrong result has all the right values, but in another order."),
        (lambda xs: xs[0] > 2, "xs[0] > 8", "In these checks it went wrong only where the result should be True."),
        (list, "xs + xs", ""),
        (sum, "print('here')", "A function gives None if it ends without return, or returns a value that is None."),
        (sum, "print(sum(xs))", "print shows a value to a person."),
    ],
)
def test_without_evidence_a_hint_is_a_fact(reference, body, said):
    hint = verdict_on(f"def f(xs):\n    return {body}", check_of(reference)).failure.hint
    assert hint.startswith(said) if said else not hint


@pytest.mark.parametrize("was_called", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "def f(xs, out=[]):\n    out += xs\n    return sum(out)",
        "out = []\ndef f(xs):\n    out.extend(xs)\n    return sum(out)",
        "t = 0\ndef f(xs):\n    global t\n    t += sum(xs)\n    return t",
        "def add(x, seen=set()):\n    seen.add(x)\n    return sum(seen)\ndef f(xs):\n    return [*map(add, xs)][-1]",
    ],
)
def test_kept_state_is_said_with_the_calls_before(source, was_called):
    verdict = verdict_on(source + "\nf([100])" * was_called, check_of(sum))
    assert "something is kept between calls" in verdict.failure.problem
    assert "outlives the call" in verdict.failure.hint
    assert f"Called before:\n{verdict.failure.before}\nAnd then:\nf([" in verdict.text()
    assert verdict.failure.before in card(verdict)
    exec(source, fresh := {})
    eval(verdict.failure.before, fresh)
    assert repr(eval(verdict.failure.tried, fresh)) == verdict.failure.results[0].text


def test_a_list_of_the_class_is_kept_state_too():
    class Bag:
        def __init__(self):
            self.items = []

    check = Check("Bag", points=1)
    check.agrees_with(Bag, on=[Steps("b = Bag()", "b.items.append(1)", "len(b.items)")], about="steps")
    failure = verdict_on("class Bag:\n    items = []\nBag().items.append(0)", check).failure
    assert "outlives the object" in failure.hint
    assert "b.items.append(1)" in failure.before


def test_a_cache_is_not_blamed_for_another_mistake():
    source = "def f(xs, known={}):\n    return known.setdefault(tuple(xs), sum(xs) + 1)"
    assert "kept" not in verdict_on(source, check_of(sum)).text()


def judged(source, earlier=(), diagnose=None):
    exec(source, namespace := {"__name__": "__main__"})
    return run_trial(check_of(sum)._plan, lambda requests: run_here(requests, namespace), dict(earlier), diagnose)


@pytest.mark.parametrize(("status", "said"), [("failed", "fails its own"), ("unattempted", "is not written yet")])
def test_a_wrong_or_unwritten_helper_comes_first(status, said):
    source = "def g(xs): pass\ndef f(xs): return g(xs)"
    verdict = judged(source, {"g": Verdict("Task 1", status)}, lambda seen: Mistake("known", "Known.", seen))
    assert (verdict.helper, verdict.mistake) == ("g", "")
    assert verdict.failure.hint.startswith(f"f uses g, which {said}")


@pytest.mark.parametrize("is_weak", [False, True])
def test_a_mend_comes_before_a_known_mistake_and_displaces_a_weak_one(is_weak):
    verdict = judged("def f(xs): return 1", diagnose=lambda seen: Mistake("known", "Known.", seen, is_weak))
    assert verdict.text().endswith("Known.")
    assert with_mend(verdict, "Look here.").text().endswith("Look here." if is_weak else "Look here.\nKnown.")
