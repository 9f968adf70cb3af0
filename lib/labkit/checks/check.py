"""The checking API: a test cell says what an answer should do, and `report` finds out."""

import inspect
import pickle
import sys
import textwrap
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from labkit import notebook
from labkit.checks.cases import Case, Judge, tidy_output
from labkit.checks.plan import Group, Plan, as_arguments
from labkit.runner.messages import Request


class Check:
    """The checks of one task. It names the answer and never holds it, so any runner can carry it out.

    `name` is a function's name, or a program's if it ends in `.py`. `title` heads the card, and is the name by default.
    `look="maze"` draws grids as mazes. `asks` is the question that a program must put before it reads a line.
    `leans_on` names other answers that this one may call, so that a mistake in one of those costs only once.

    An input is a tuple of arguments; anything else is the only argument. A program's only argument is a `Given`, and
    its result is the text that it prints.
    """

    def __init__(
        self, name: str, *, points: float, title: str = "", look: str = "", asks: str = "", leans_on: Iterable[str] = ()
    ) -> None:
        self._plan = Plan(name, title or name, points, look, leans_on=_names(leans_on))
        self._kind = "run" if name.endswith(".py") else "call"
        self._asks = asks
        self._cell_globals = sys._getframe(1).f_globals
        self._globals_before = dict(self._cell_globals)

    def example(self, *arguments: Any, gives: Any, about: str = "") -> None:
        """With these arguments, the answer gives this. A task's examples share a tenth of its points."""
        about = about or f"example {len(self._plan.groups) + 1}"
        self._plan.groups.append(Group(about, None, [self._case(arguments, gives)], None))

    def agrees_with(self, reference: Callable[..., Any], *, on: Iterable[Any], about: str, weight: float = 1) -> None:
        """On each input, the answer gives what `reference` gives."""

        def case(arguments: tuple[Any, ...]) -> Case:
            return self._case(arguments, reference(*pickle.loads(pickle.dumps(arguments))))

        self._add(about, weight, on, case)

    def satisfies(self, judge: Judge, *, on: Iterable[Any], about: str, weight: float | None = 1) -> None:
        """On each input, `judge(result, *arguments)` returns None rather than a sentence that says what is wrong.

        The result may be any plain data, so the judge must not assume its shape. With `weight=None` the group counts
        among the examples.
        """
        self._add(about, weight, on, lambda arguments: self._case(arguments, judge=judge))

    def probe(
        self,
        snippet: Callable[..., Any],
        judge: Judge,
        *,
        about: str,
        on: Iterable[Any] = ((),),
        weight: float | None = 1,
    ) -> None:
        """Like `satisfies`, for the result of `snippet(answers, *arguments)`, run beside the student's code.

        `answers` is the student's namespace, and the snippet puts back whatever it changes there. Only its source is
        sent, so it imports what it needs itself, and must hold no reference code. It returns plain data.
        """
        if snippet.__name__ == "<lambda>":
            raise ValueError(f"The snippet of {about!r} is a lambda. Write it with def, since its source is sent.")
        source = "from __future__ import annotations\n" + textwrap.dedent(inspect.getsource(snippet))

        def case(arguments: tuple[Any, ...]) -> Case:
            return Case(Request("probe", source, pickle.dumps(arguments)), arguments, judge=judge)

        self._plan.groups.append(Group(about, weight, _cases(about, on, case), None))

    def shrink_with(self, smaller: Callable[..., Iterable[Any]]) -> None:
        """`smaller(*arguments)` gives legal inputs that are strictly smaller, the boldest cuts first.

        A failing input of `agrees_with` or `satisfies` is shrunk with it before it is shown.
        """
        self._plan.smaller = smaller

    def report(self) -> float:
        """Run the checks, show the card, and give the points as the number that nbgrader reads."""
        # The cell's own names (`check`, an imported module) must not hide the student's.
        for name, before in self._globals_before.items():
            if isinstance(self._cell_globals.get(name), (Check, ModuleType)) and not isinstance(before, Check):
                self._cell_globals[name] = before
        self._globals_before = {}
        return notebook.report(self._plan)

    def _add(
        self, about: str, weight: float | None, on: Iterable[Any], case: Callable[[tuple[Any, ...]], Case]
    ) -> None:
        self._plan.groups.append(Group(about, weight, _cases(about, on, case), case))

    def _case(self, arguments: tuple[Any, ...], expected: Any = None, judge: Judge | None = None) -> Case:
        if self._kind == "run" and isinstance(expected, str):
            expected = tidy_output(expected)
        request = Request(self._kind, self._plan.name, pickle.dumps(arguments))
        return Case(request, arguments, expected, judge, self._asks)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _cases(about: str, inputs: Iterable[Any], case: Callable[[tuple[Any, ...]], Case]) -> list[Case]:
    cases = [case(as_arguments(item)) for item in inputs]
    if not cases:
        raise ValueError(f"The check {about!r} has no inputs, so it could never fail.")
    return cases
