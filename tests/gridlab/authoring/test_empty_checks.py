"""A release refuses a check that 0, or a class that does nothing, would pass."""

import math

import pytest

from checking import example, verdict_on
from gridlab.authoring.empty_checks import empty_checks
from gridlab.authoring.release import prepare_release
from labkit import Check, Given, Plot, Steps
from small_labs import code, source_with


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
