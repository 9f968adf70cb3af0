"""The checking API: a test cell says what an answer should do, and `report` finds out."""

import importlib
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import ModuleType
from typing import Any

from labkit.checks.cases import Judge
from labkit.checks.options import ANYTHING, MODEL, CheckOptions, Raises, chosen_rules, chosen_tolerance
from labkit.checks.plan import CaseMaker, Deferred, Group, Plan, as_arguments
from labkit.checks.shrinking import Smaller
from labkit.checks.verdict import CaseKind
from labkit.notebook.report import report
from labkit.runner.messages import Given, RequestKind


class Check:
    """The checks of one task. It names the answer and never holds it, so any runner can carry it out.

    name       A function, class or variable, or a program if it ends in `.py`.
    title      Heads the card, and is the name by default.
    look       "maze" draws grids as mazes.
    asks       The question that a program must put before it reads a line.
    rules      True turns on all the general rules, and a dict such as {"unchanged": True} single ones.
    tolerance  How far floats may differ, relatively or absolutely. {"relative": 1e-9} says which.
    seconds    The CPU time that one call may take. By default it follows the model answer's.
    changes    The place of an argument that the function is meant to change. That argument is then the result.
    plot       The result is what the answer draws.
    forbids    Names, "for", "while", "raise" or "recursion". An answer that uses one earns nothing.
    requires   The same kinds of thing. An answer that lacks one earns nothing.
    leans_on   Other answers that this one may call, so that a mistake in one of those costs only once.
    partial_credit  False gives nothing to an answer that fails any case.

    An input is a tuple of arguments; anything else is the only argument. A program's only argument is a `Given`, and
    its result is the text that it prints. A function's input may begin with a `Given`. A class's input is `Steps`.
    """

    def __init__(
        self,
        name: str,
        *,
        points: float,
        title: str = "",
        look: str = "",
        asks: str = "",
        rules: bool | Mapping[str, bool] | None = None,
        tolerance: float | Mapping[str, float] | None = None,
        seconds: float | None = None,
        changes: int | None = None,
        plot: bool = False,
        forbids: Iterable[str] = (),
        requires: Iterable[str] = (),
        leans_on: Iterable[str] = (),
        partial_credit: bool = True,
    ) -> None:
        if seconds is not None and (type(seconds) not in (int, float) or not 0 < seconds <= 3600):
            raise ValueError(f"seconds is the time that one call may take, from above 0 to 3600, not {seconds!r}.")
        self._plan = Plan(name, title or name, points, look, seconds=seconds, partial_credit=partial_credit)
        self._plan.forbids, self._plan.requires, self._plan.leans_on = map(_names, (forbids, requires, leans_on))
        self._options = CheckOptions(
            chosen_rules(rules), chosen_tolerance(tolerance), changes, asks, plot, look, self._plan.requires
        )
        self._maker = CaseMaker(name, self._options)
        self._cell_globals = sys._getframe(1).f_globals
        self._globals_before = dict(self._cell_globals)
        if plot:
            importlib.import_module(RequestKind.FIGURES.value)  # Loading it must not count against the answer's time.

    def __str__(self) -> str:
        return self._plan.title

    def example(self, *arguments: Any, gives: Any = ANYTHING, leaves: Any = ANYTHING, about: str = "") -> None:
        """With these arguments, the answer gives this, or leaves the argument that it `changes` like this.

        A task's examples share a tenth of its points.
        """
        about = about or f"example {len(self._plan.groups) + len(self._plan.deferred) + 1}"
        if MODEL is gives or MODEL is leaves:
            self._plan.deferred.append(Deferred(about, None, self._maker, [arguments]))
            return
        if self._options.changes is None and (gives is ANYTHING or leaves is not ANYTHING):
            raise TypeError("An example needs gives=. Only in a Check with changes= does it take leaves=.")
        if self._options.changes is not None and leaves is ANYTHING and not isinstance(gives, Raises):
            raise TypeError("In a Check with changes=, an example needs leaves=: that argument after the call.")
        self._plan.groups.append(Group(about, None, [self._maker.giving(gives, leaves, arguments)], None))

    def equals(self, value: Any, *, about: str = "its value", weight: float | None = 1) -> None:
        """The answer is a variable, and has this value."""
        if value is MODEL:
            self._plan.deferred.append(Deferred(about, weight, self._maker, [None]))
        else:
            self._plan.groups.append(Group(about, weight, [self._maker.giving(value, ANYTHING, None)], None))

    def agrees_with(
        self, reference: Callable[..., Any], *, on: Iterable[Any] | None = None, about: str = "", weight: float = 1
    ) -> None:
        """On each input, the answer gives what `reference` gives, which may be `MODEL`.

        Without `on`, inputs are generated from the examples above. Without those too, the answer is a variable.
        """
        if on is None and not self._plan.examples:
            if reference is not MODEL:
                raise ValueError("agrees_with needs on=, or examples above it from which to generate inputs.")
            if not self._plan.name.endswith(".py"):
                self.equals(MODEL, about=about or "its value", weight=weight)
                return
            on = [Given()]
        about = about or "other inputs"
        if on is None or reference is MODEL:
            inputs = None if on is None else _cases(about, on, lambda arguments: arguments)
            own = None if reference is MODEL else reference
            self._plan.deferred.append(Deferred(about, weight, self._maker, inputs, own))
            return
        case = partial(self._maker.agreeing, reference)
        self._plan.groups.append(group := Group(about, weight, _cases(about, on, case), case))
        if group.cases[0].kind is CaseKind.STEPS and not self._plan.smaller:
            self._plan.smaller = Smaller()

    def satisfies(
        self,
        judge: Judge,
        *,
        about: str,
        on: Iterable[Any] | None = None,
        weight: float | None = 1,
        unique: Callable[..., bool] | None = None,
    ) -> None:
        """On each input, `judge(result, *arguments)` returns None rather than a sentence that says what is wrong.

        Without `on`, inputs are generated from the examples above. Without those too, the answer is a variable, and
        the call is `judge(value)`. The result may be any plain data, so the judge must not assume its shape. With
        `weight=None` the group counts among the examples. `unique(*arguments)` tells the practice checks where only one
        result is right.
        """
        case = partial(self._maker.judged, judge)
        if on is None and self._plan.examples:
            self._plan.deferred.append(Deferred(about, weight, self._maker, None, judge=judge))
        elif on is None:
            self._plan.groups.append(Group(about, weight, [case(None)], None))
        else:
            self._plan.groups.append(Group(about, weight, _cases(about, on, case), case, unique))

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
        self._plan.groups.append(
            Group(about, weight, _cases(about, on, partial(self._maker.probing, source, judge)), None)
        )

    def allows(self, is_legal: Callable[..., Any]) -> None:
        """`is_legal(*arguments)` says which inputs the task allows. Inputs are generated and shrunk within those."""
        self._plan.smaller = Smaller(is_legal)

    def shrink_with(self, smaller: Callable[..., Iterable[Any]]) -> None:
        """In place of `allows`: `smaller(*arguments)` gives legal inputs that are smaller, the boldest cuts first."""
        self._plan.smaller = smaller

    def report(self) -> float:
        """Run the checks, show the card, and give the points as the number that nbgrader reads."""
        # The cell's own names (`check`, an imported module) must not hide the student's.
        for name, before in self._globals_before.items():
            if isinstance(self._cell_globals.get(name), (Check, ModuleType)) and not isinstance(before, Check):
                self._cell_globals[name] = before
        self._globals_before = {}
        self._plan.do_without_model()
        return report(self._plan)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _cases(about: str, inputs: Iterable[Any], case: Callable[[tuple[Any, ...]], Any]) -> list[Any]:
    cases = [case(as_arguments(item)) for item in inputs]
    if not cases:
        raise ValueError(f"The check {about!r} has no inputs, so it could never fail.")
    return cases
