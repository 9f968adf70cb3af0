"""A release refuses a test or a check that 0, or an answer that does nothing, would pass."""

import math

import pytest

from checking import example, verdict_on
from gridlab.authoring.empty_tests import empty_checks, empty_tests
from gridlab.authoring.release import prepare_release
from labkit import Check, Given, Plot, Steps
from small_labs import code, source_with

CHECK = 'check = Check("squares", points=1)\ncheck.example([3], gives=9)\n'
EMPTY = [
    "squares([3]) == 9",
    "squares([3]) == 9\nsquares([2]) == 4",
    "assert squares([]) == 0\n### BEGIN HIDDEN TESTS\nsquares([3]) == 9\n### END HIDDEN TESTS",
    "%%time\nfor n in range(3):\n    squares([n]) == n * n",
    "squares([3]) == 9 and not squares([])",
    "squares([3]) == 9, 'wrong'",
    "math.isclose(squares([0.5]), 0.25)",
    "all(squares([n]) == n * n for n in range(3))",
    "print(squares([3]) == 9)",
    "print('right' if squares([3]) == 9 else 'wrong')",
    "ok = squares([3]) == 9\nok",
    "assert (squares([3]) == 9, 'wrong')",
    "assert 'squares([3]) == 9'",
    "assert [squares([n]) == n * n for n in range(3)]",
    "assert squares([3]) == 9 or 9.0",
    "assert squares([3]), 9",
    "def test_it():\n    assert squares([3]) == 9",
    "try:\n    assert squares([3]) == 9\nexcept AssertionError:\n    print('wrong')",
    "try:\n    squares(None)\n    assert False\nexcept Exception:\n    pass",
    CHECK,
    CHECK + "check.report",
    CHECK + "print(check.report())",
    CHECK + "check.report()\n" + CHECK + "check.report()",
]
SOUND = [
    "assert (squares([3]) == 9), 'wrong'",
    "assert squares([3]) == 9 or squares([3]) == 9.0",
    "assert [n for n in range(3) if squares([n]) == 4]",
    "np.testing.assert_allclose(squares([3]), 9)",
    "expect(squares([3]) == 9)",
    "if squares([3]) != 9:\n    raise ValueError",
    "try:\n    squares(None) == 0\nexcept TypeError:\n    pass\nelse:\n    assert False",
    "try:\n    squares(None)\n    assert False\nexcept TypeError:\n    pass",
    "try:\n    assert squares([3]) == 9\nexcept AssertionError:\n    print('wrong')\n    raise",
    "score = 1\ntry:\n    assert squares([3]) == 9\nexcept AssertionError:\n    score = 0\nscore",
    "def test_this():\n    assert squares([3]) == 9\ntest_this()",
    "score = 0\nif squares([3]) == 9:\n    score += 1\nscore",
    "got = [squares([n]) == n * n for n in range(4)]\nsum(got) / 4",
    "(squares([3]) == 9) * 0.5 + (squares([]) == 0) * 0.5",
    "1 if squares([3]) == 9 else 0",
    "float(squares([3]) == 9)",
    CHECK + "check.equals(3)\ncheck.report()",
]


def test_cells_that_test_nothing_are_refused_and_partial_credit_is_not(tmp_path):
    cells = [code(source, f"t{n}", points=1, locked=True) for n, source in enumerate(EMPTY + SOUND)]
    said = "".join(empty_tests(source_with(tmp_path, code("from labkit import Check"), *cells).lab))
    assert [source for n, source in enumerate(EMPTY + SOUND) if f"cell of t{n}, " in said] == EMPTY


def faults(check):
    return " ".join(empty_checks({"cell": check._plan}))


@pytest.mark.parametrize(
    ("gives", "tolerance", "is_refused"),
    [
        (1.6e-19, 1e-9, True),
        ({"charge": [-1.6e-19], "mass": 5.0}, 1e-9, True),
        (0.004, 0.01, True),
        (250, 5, True),
        (1.6e-19, {"absolute": 1e-9}, True),
        (1.6e-19, {"relative": 1e-9}, False),
        (1.6e-19, 0, False),
        (250, {"absolute": 5}, False),
        ((1.0, 6e-17), {"absolute": 1e-9}, False),
        (0.0, 1e-9, False),
        (0.3, 1e-9, False),
    ],
)
def test_a_tolerance_that_lets_zero_pass_is_refused(gives, tolerance, is_refused):
    assert ("lets 0 pass" in faults(example(gives=gives, tolerance=tolerance))) == is_refused


def test_so_it_is_in_what_is_printed_or_drawn():
    program = Check("charge.py", points=1, tolerance=1e-9)
    program.example(Given(), gives="It is 1.6e-19 C")
    assert "lets 0 pass" in faults(program)
    assert "lets 0 pass" in faults(example(gives=Plot(bars={"e": 1.6e-19}), plot=True))


def test_a_references_rounding_noise_is_not_refused():
    check = Check("f", points=1, tolerance=1e-9)
    check.agrees_with(math.sin, on=[1, 2, math.pi], about="any")
    assert not faults(check)


@pytest.mark.parametrize(
    ("result", "status"), [("1.6e-19 * (1 + 1e-12)", "passed"), ("0", "failed"), ("2e-19", "failed")]
)
def test_a_relative_tolerance_suits_tiny_numbers(result, status):
    assert (
        verdict_on(f"def f(): return {result}", example(gives=1.6e-19, tolerance={"relative": 1e-9})).status == status
    )


def test_steps_that_ask_nothing_are_refused():
    check = Check("f", points=1)
    check.agrees_with(list, on=[Steps("s = f()", "s.append(1)")], about="any")
    assert "no step with a result" in faults(check)


def test_release_warns_of_a_step_that_gives_an_object(tmp_path):
    setup = "from labkit import Check, Steps\nfrom types import SimpleNamespace as Box"
    case = 'check.example(Steps("Box(n=squares([2]))"), gives=Box(n=4))'
    tests = f'check = Check("squares", points=2)\n{case}\ncheck.report()'
    release = prepare_release(source_with(tmp_path, code(setup, "a", locked=True), tests=tests))
    assert not release.faults
    assert any("gives SimpleNamespace(n=4)" in warning for warning in release.warnings)


def test_release_names_the_check_and_the_remedy(tmp_path):
    tests = 'check = Check("squares", points=2, tolerance=1e-9)\ncheck.example([1e-10], gives=1e-20)\ncheck.report()'
    [fault] = prepare_release(
        source_with(tmp_path, code("from labkit import Check", "a", locked=True), tests=tests)
    ).faults
    assert "check of squares lets 0 pass" in fault
    assert 'tolerance={"relative": 1e-09}' in fault
