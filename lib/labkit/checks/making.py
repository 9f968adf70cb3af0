"""Make a check's cases: the request for each input, and what is expected of it."""

import ast
import functools
import inspect
import os
import pickle
import sys
import textwrap
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from labkit.checks import plots
from labkit.checks.cases import ANYTHING, BUGS, FIGURES, RAISES, STEPS, VARIABLES, Case, Judge, tidy_output
from labkit.checks.terms import Terms
from labkit.runner.calls import among, inside, split_given
from labkit.runner.console import Console
from labkit.runner.faults import exception_text
from labkit.runner.messages import Request
from labkit.runner.steps import Steps, take
from labkit.runner.values import Opaque, leaves, plain


class CaseMaker:
    """Makes the cases of the answer `name`. References run in the folder where it was made, among the lab's files."""

    def __init__(self, name: str, terms: Terms) -> None:
        self._name, self._terms, self._home = name, terms, os.getcwd()

    def judged(self, judge: Judge, arguments: tuple[Any, ...] | None) -> Case:
        """With None for arguments, the answer is a variable."""
        case = self._case(arguments)
        expected = [ANYTHING] * len(case.arguments[0].lines) if case.kind == "steps" else None
        return replace(case, judge=judge, expected=expected)

    def giving(self, gives: Any, leaves: Any, arguments: tuple[Any, ...] | None) -> Case:
        case = self._case(arguments)
        if case.kind == "steps":
            return replace(case, expected=[*[ANYTHING] * (len(case.arguments[0].lines) - 1), _expectable(gives)])
        if gives is RAISES:
            return replace(case, expected=RAISES)
        if self._terms.changes is not None:
            return replace(case, expected=_expectable(leaves), returns=_expectable(gives))
        if self._terms.plot != _is_plots(gives):
            raise ValueError("A Plot is what a check with plot=True expects, and such a check expects nothing else.")
        if self._terms.plot:
            return replace(case, expected=gives)
        is_printed = case.kind == "run" and isinstance(gives, str)
        return replace(case, expected=tidy_output(gives) if is_printed else _expectable(gives))

    def agreeing(self, reference: Callable[..., Any], arguments: tuple[Any, ...]) -> Case:
        if _is_steps(arguments):
            with inside(self._home):
                return replace(self._case(arguments), expected=self._results_of_steps(reference, arguments[0]))
        copy = pickle.loads(pickle.dumps(arguments))
        given, passed = (None, copy) if self._name.endswith(".py") else split_given(copy)
        with inside(self._home), ExitStack() as stack:
            if given:
                console = Console()
                console.reset(given.typed)
                stack.enter_context(console.attached())
                stack.enter_context(among(given, getattr(reference, "__globals__", {})))
            gives = _drawn_by(reference, passed) if self._terms.plot else reference(*passed)
        if self._terms.changes is None:
            return self.giving(gives, ANYTHING, arguments)
        self._require_changed_argument(passed)
        return self.giving(ANYTHING if gives is None else gives, passed[self._terms.changes], arguments)

    def probing(self, source: str, judge: Judge, arguments: tuple[Any, ...]) -> Case:
        request = Request("probe", source, pickle.dumps(arguments))
        return Case(request, arguments, judge=judge, kind="probe", home=self._home)

    def _case(self, arguments: tuple[Any, ...] | None) -> Case:
        if arguments is None:
            kind, answered_by, arguments = "variable", VARIABLES, ()
        elif _is_steps(arguments):
            kind, answered_by = "steps", STEPS
        else:
            kind = answered_by = "run" if self._name.endswith(".py") else "call"
        if self._terms.changes is not None:
            self._require_changed_argument(split_given(arguments)[1] if kind == "call" else ())
        request = Request(answered_by, self._name, pickle.dumps(arguments))
        if self._terms.plot:
            request = Request(FIGURES, self._name, pickle.dumps((request, False)))
        return Case(request, arguments, kind=kind, terms=self._terms, home=self._home)

    def _require_changed_argument(self, passed: tuple[Any, ...]) -> None:
        if (self._terms.changes or 0) >= len(passed):
            raise ValueError(f"{self._name} has no argument {self._terms.changes} to change. They count from 0.")

    def _results_of_steps(self, reference: Callable[..., Any], steps: Steps) -> list[Any]:
        module = sys.modules.get(reference.__module__)
        results = []
        for line, (result, error) in zip(
            steps.lines, take(steps, {**(vars(module) if module else {}), self._name: reference})
        ):
            if error and type(error).__name__ in (*BUGS, "AttributeError"):
                raise ValueError(f"The reference cannot take the step {line}: {exception_text(error)}")
            if error:
                results.append(RAISES)
            elif result is None and _calls_a_command(line, reference):
                results.append(ANYTHING)
            else:
                results.append(plain(result))
        return results


def _calls_a_command(line: str, reference: Callable[..., Any]) -> bool:
    """Whether the step calls a method that is there only for its effect, so that an answer's may return anything."""
    match ast.parse(line.strip()).body:
        case [ast.Expr(ast.Call(ast.Attribute(attr=method)))]:
            function = getattr(reference, method, None)
            return inspect.isfunction(function) and _returns_nothing(function)
    return False


@functools.lru_cache(100)
def _returns_nothing(method: Callable[..., Any]) -> bool:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(method)))
    except (OSError, TypeError, SyntaxError):
        return False
    gives_a_value = any(isinstance(node, ast.Return) and node.value for node in ast.walk(tree))
    return isinstance(tree.body[0], ast.FunctionDef) and not gives_a_value


def _is_steps(arguments: tuple[Any, ...]) -> bool:
    return len(arguments) == 1 and isinstance(arguments[0], Steps)


def _is_plots(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, plots.Plot)


def _drawn_by(reference: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """The Plot that a reference returns or draws. Of one that it draws, the labels that it leaves out are free."""
    from labkit.runner import figures

    with figures.drawing() as made:
        value = reference(*arguments)
        if value is RAISES or _is_plots(value):
            return value
        drawn = figures.read(figures.drawn_figures(value, made))
    return plots.as_plots([{part: found for part, found in parts.items() if found} for parts in drawn])


def _expectable(value: Any) -> Any:
    """The value as plain data, which is how an answer's result will come."""
    if value is RAISES or value is ANYTHING:
        return value
    expected = plain(value)
    if "<" in repr(expected) and (other := next((x for x in leaves(expected) if isinstance(x, Opaque)), None)):
        raise ValueError(f"No result can equal {other}, since it is not plain data. Check it with Steps or a probe.")
    return expected
