"""An author's code of format 1 is rewritten to mean what it meant."""

import pytest

from gridlab.upgrade.labs import names_of_check, with_all_rules, with_moved_modules

OTHERS = '"new": True, "lists": True, "bool": True'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('c = Check("f", points=1)  # Check(x)', 'c = Check("f", points=1, rules=True)  # Check(x)'),
        ('Check(\n    "größe",\n    points=(1 + 1),\n)', 'Check(\n    "größe",\n    points=(1 + 1), rules=True,\n)'),
        (
            'Check("é", points=1); Check("g", points=2)',
            'Check("é", points=1, rules=True); Check("g", points=2, rules=True)',
        ),
        ('%%time\n!ls\nCheck("f", points=1)\r\n', '%%time\n!ls\nCheck("f", points=1, rules=True)\r\n'),
        ('  x = 1\n  Check("f", points=1)', '  x = 1\n  Check("f", points=1, rules=True)'),
        ('labkit.Check("f", points=1)', 'labkit.Check("f", points=1, rules=True)'),
        ("functools.partial(Check)", "functools.partial(Check, rules=True)"),
        ('Check("f", **options)', 'Check("f", **{"rules": True, **(options)})'),
        ('Check("f", rules={"unchanged": False})', f'Check("f", rules={{{OTHERS}, "unchanged": False}})'),
        ('Check("f", rules={})', 'Check("f", rules=True)'),
        ('Check("f", rules=False)', None),
        ('other.Check("f")\nprint("Check(1)")', None),
    ],
)
def test_each_check_asks_for_the_rules_that_it_had_once_only(old, new):
    names = {"Check", "labkit.Check"}
    assert with_all_rules(old, names) == with_all_rules(new or old, names) == (new or old)


@pytest.mark.parametrize(
    ("given", "meant"),
    [(False, False), (True, True), ({"new": False}, {"unchanged": True, "new": False, "lists": True, "bool": True})],
)
def test_rules_that_are_worked_out_mean_the_same(given, meant):
    new = with_all_rules("Check(rules=mine)", {"Check"})
    assert eval(new, {"Check": dict, "mine": given}) == {"rules": meant}
    assert with_all_rules(new, {"Check"}) == new


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("from labkit import Check as C, Given", {"C"}),
        ("from labkit import *", {"Check"}),
        ("import labkit as kit", {"kit.Check"}),
        ("from mine import Check\nclass Check: pass", set()),
    ],
)
def test_only_labkits_check_is_meant(source, names):
    assert names_of_check([source]) == names


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "from gridlab.hidden.lab import shown, inputs as i",
            "from hidden import inputs as i\nfrom visible import shown",
        ),
        (
            "if x:\n    from labkit import Check, shown",
            "if x:\n    from labkit import Check; from visible import shown",
        ),
        ("from labkit.shown import find", "from visible.shown import find"),
        ("import gridlab.hidden.lab.inputs\ngridlab.hidden.lab.inputs.f()", "import hidden.inputs\nhidden.inputs.f()"),
        ("from labkit import shown_too", "from labkit import shown_too"),
    ],
)
def test_imports_follow_their_modules(old, new):
    moved = {"gridlab.hidden.lab.inputs": "hidden.inputs", "gridlab.hidden.lab.shown": "visible.shown"}
    assert with_moved_modules(old, moved | {"labkit.shown": "visible.shown"}) == new
