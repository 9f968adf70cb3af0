"""What a test cell asks for, as data that any runner can carry out."""

import ast
import functools
import inspect
import json
import math
import os
import pickle
import sys
import textwrap
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import resources
from typing import Any, NamedTuple

from labkit.checks import plots
from labkit.checks.cases import Case, Judge, Outcome
from labkit.checks.options import ANYTHING, RAISES, CheckOptions, Raises
from labkit.checks.verdict import CaseKind
from labkit.runner.calls import among, inside, split_given
from labkit.runner.console import Console, tidy_output
from labkit.runner.faults import exception_text
from labkit.runner.messages import Limits, Request, RequestKind
from labkit.runner.steps import Steps, take
from labkit.runner.values import Opaque, leaves, plain

# A step that the reference meets with one of these is a slip in the check.
_BUGS = (NameError, AttributeError, RecursionError, SyntaxError)
# What Python raises of its own accord for a value that it cannot find or work with.
_LOOKUPS = Raises(("LookupError", "ArithmeticError", "StopIteration"))
_WATCHED = 6
LIMITS_FILE = "limits.json"  # Seconds by the check's title. There is no file if no model answer is slow.


class CaseMaker:
    """Makes the cases of the answer `name`. References run in the folder where it was made, among the lab's files."""

    def __init__(self, name: str, options: CheckOptions) -> None:
        self._name, self._options, self._home = name, options, os.getcwd()

    def judged(self, judge: Judge, arguments: tuple[Any, ...] | None) -> Case:
        """With None for arguments, the answer is a variable."""
        case = self.asking(arguments)
        expected = [ANYTHING] * len(case.arguments[0].lines) if case.kind is CaseKind.STEPS else None
        return replace(case, judge=judge, expected=expected)

    def giving(self, gives: Any, leaves: Any, arguments: tuple[Any, ...] | None) -> Case:
        case = self.asking(arguments)
        if gives is RAISES and "raise" in self._options.requires:
            gives = _LOOKUPS  # There the code itself is looked at, and one without a raise must get every case right.
        if case.kind is CaseKind.STEPS:
            return replace(case, expected=[*[ANYTHING] * (len(case.arguments[0].lines) - 1), _expectable(gives)])
        if isinstance(gives, Raises):
            return replace(case, expected=gives)
        if self._options.changes is not None:
            return replace(case, expected=_expectable(leaves), returns=_expectable(gives))
        if self._options.plot != _is_plots(gives):
            raise ValueError("A Plot is what a check with plot=True expects, and such a check expects nothing else.")
        if self._options.plot:
            return replace(case, expected=gives)
        is_printed = case.kind is CaseKind.RUN and isinstance(gives, str)
        return replace(case, expected=tidy_output(gives) if is_printed else _expectable(gives))

    def agreeing(self, reference: Callable[..., Any], arguments: tuple[Any, ...]) -> Case:
        if _is_steps(arguments):
            with inside(self._home):
                return replace(self.asking(arguments), expected=self._results_of_steps(reference, arguments[0]))
        copy = pickle.loads(pickle.dumps(arguments))
        given, passed = (None, copy) if self._name.endswith(".py") else split_given(copy)
        with inside(self._home), ExitStack() as stack:
            if given:
                console = Console()
                console.reset(given.typed)
                stack.enter_context(console.attached())
                stack.enter_context(among(given, getattr(reference, "__globals__", {})))
            gives = _drawn_by(reference, passed) if self._options.plot else reference(*passed)
        if self._options.changes is None or isinstance(gives, Raises):
            return self.giving(gives, ANYTHING, arguments)
        self._require_changed_argument(passed)
        return self.giving(ANYTHING if gives is None else gives, passed[self._options.changes], arguments)

    def probing(self, source: str, judge: Judge, arguments: tuple[Any, ...]) -> Case:
        request = Request(RequestKind.PROBE, source, pickle.dumps(arguments))
        return Case(request, arguments, judge=judge, kind=CaseKind.PROBE, home=self._home)

    def asking(self, arguments: tuple[Any, ...] | None) -> Case:
        """A case that expects nothing yet."""
        if arguments is None:
            kind, answered_by, arguments = CaseKind.VARIABLE, RequestKind.VARIABLE, ()
        elif _is_steps(arguments):
            kind, answered_by = CaseKind.STEPS, RequestKind.STEPS
        elif self._name.endswith(".py"):
            kind, answered_by = CaseKind.RUN, RequestKind.RUN
        else:
            kind, answered_by = CaseKind.CALL, RequestKind.CALL
        if self._options.changes is not None:
            self._require_changed_argument(split_given(arguments)[1] if kind is CaseKind.CALL else ())
        request = Request(answered_by, self._name, pickle.dumps(arguments))
        if self._options.plot:
            request = Request(RequestKind.FIGURES, self._name, pickle.dumps((request, False)))
        return Case(request, arguments, kind=kind, options=self._options, home=self._home)

    def _require_changed_argument(self, passed: tuple[Any, ...]) -> None:
        if (self._options.changes or 0) >= len(passed):
            raise ValueError(f"{self._name} has no argument {self._options.changes} to change. They count from 0.")

    def _results_of_steps(self, reference: Callable[..., Any], steps: Steps) -> list[Any]:
        module = sys.modules.get(reference.__module__)
        results: list[Any] = []
        for line, (result, error) in zip(
            steps.lines, take(steps, {**(vars(module) if module else {}), self._name: reference})
        ):
            if error and isinstance(error, _BUGS):
                raise ValueError(f"The reference cannot take the step {line}: {exception_text(error)}")
            if error:
                # An answer may leave the refusal to Python where the reference's exception is of the same type.
                results.append(Raises((type(error).__name__,) if type(error) is not Exception else ()))
            elif result is None and calls_a_command(line, reference):
                results.append(ANYTHING)
            else:
                results.append(_expectable(result, f"the result of {line}"))
        return results


def calls_a_command(line: str, reference: Callable[..., Any]) -> bool:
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
        if isinstance(value, Raises) or _is_plots(value):
            return value
        drawn = figures.read(figures.drawn_figures(value, made))
    return plots.as_plots([{part: found for part, found in parts.items() if found} for parts in drawn])


def _expectable(value: Any, source: str = "what the check expects") -> Any:
    """The value as plain data, which is how an answer's result will come."""
    if isinstance(value, Raises) or value is ANYTHING:
        return value
    if isinstance(value, type) and issubclass(value, Exception):
        raise ValueError(f"To expect an exception, write RAISES({value.__name__}).")
    expected = plain(value)
    if "<" in repr(expected) and (other := next((x for x in leaves(expected) if isinstance(x, Opaque)), None)):
        raise ValueError(
            f"No result can equal {source}, since {other} is not plain data. "
            "Ask for plain data about it in Steps, as with list(…), or use a probe."
        )
    return expected


@dataclass(frozen=True)
class Group:
    """Cases that test one aspect. The examples have no weight; `case` makes further cases, for shrinking."""

    about: str
    weight: float | None
    cases: list[Case]
    case: Callable[[tuple[Any, ...]], Case] | None
    unique: Callable[..., bool] | None = None
    is_generated: bool = False  # Its inputs were made from the examples, and are kept in a file.
    practice: tuple[Case, ...] = ()  # Its own cases for students.


@dataclass(frozen=True)
class Deferred:
    """A group that a notebook cannot make, since it needs the model answer or generated inputs.

    Without `inputs` they are generated, and the input None is a variable. Without a `reference` or a `judge`, the model
    answer says what is right.
    """

    about: str
    weight: float | None
    maker: CaseMaker
    inputs: list[tuple[Any, ...] | None] | None
    reference: Callable[..., Any] | None = None
    judge: Judge | None = None


class Tried(NamedTuple):
    """A step of a plan, with what came of it."""

    group: Group | None
    case: Case
    outcome: Outcome


@dataclass
class Plan:
    """Everything that a test cell asks for. `leans_on` names the other answers that this one may call."""

    name: str
    title: str
    points: float
    look: str
    groups: list[Group] = field(default_factory=list)
    smaller: Callable[..., Iterable[Any]] | None = None
    leans_on: tuple[str, ...] = ()
    forbids: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    partial_credit: bool = True
    seconds: float | None = None  # For one call, if the author has set it.
    limits: Limits = Limits()  # The grader's, which follow from that and from the model answer.
    deferred: list[Deferred] = field(default_factory=list)

    @property
    def examples(self) -> list[tuple[Any, ...]]:
        """The inputs from which others can be generated."""
        cases = [case for group in self.groups if group.weight is None for case in group.cases]
        inputs = [case.arguments for case in cases if case.kind not in (CaseKind.VARIABLE, CaseKind.PROBE)]
        return inputs + [
            x for group in self.deferred if group.weight is None for x in group.inputs or () if x is not None
        ]

    def do_without_model(self) -> None:
        """If every case needs the model answer, a notebook can still see whether the answer gives anything."""
        if not self.groups and self.deferred and (inputs := self.deferred[0].inputs):
            about = f"it {'has a value' if inputs[0] is None else 'runs'} (whether that is right is seen in marking)"
            self.groups.append(Group(about, None, [self.deferred[0].maker.judged(lambda *_: None, inputs[0])], None))

    @property
    def is_variable(self) -> bool:
        return any(case.kind is CaseKind.VARIABLE for group in self.groups for case in group.cases)

    @property
    def needs_tolerance(self) -> bool:
        """Whether floats are expected, and must be matched to the last bit because no tolerance was chosen."""
        cases = [case for group in self.groups for case in group.cases if case.options.tolerance is None]
        values = (x for case in cases for x in leaves([case.expected, case.returns]))
        return any(type(x) is float and math.isfinite(x) for x in values)

    @cached_property
    def steps(self) -> list[tuple[Group | None, Case]]:
        """The first case; the rest, smallest first; and the first again, without a group, to show up kept state."""
        if not self.groups:
            raise ValueError(f"The check of {self.name} has no cases, so it could never fail.")
        first, *rest = [(group, case) for group in self.groups for case in group.cases]
        steps: list[tuple[Group | None, Case]] = [first, *sorted(rest, key=lambda step: bulk(step[1]))]
        if self.forbids or self.requires:
            steps.insert(1, self._constructs([case for _, case in steps]))
        if first[1].kind in (CaseKind.CALL, CaseKind.STEPS) and first[1].options.rules.repeatable:
            steps.append((None, first[1]))
        return steps

    @cached_property
    def requests(self) -> list[Request]:
        return [case.request for _, case in self.steps]

    def _constructs(self, cases: list[Case]) -> tuple[Group, Case]:
        """The step that asks how the answer works. It is no part of `groups`, since it earns nothing."""
        if self.is_variable:
            raise ValueError(f"{self.name} is a variable, so it has no code for forbids= or requires= to look at.")
        asked = [*self.forbids, *self.requires]
        # The largest inputs are the likeliest to recurse, and a few of the others are tried as well.
        watched = [c.request for c in reversed(cases) if c.kind is not CaseKind.PROBE] if "recursion" in asked else []
        watched = watched[:_WATCHED] + watched[_WATCHED :: 1 + len(watched) // _WATCHED]
        request = Request(RequestKind.CONSTRUCTS, self.name, pickle.dumps((asked, watched)))
        case = Case(request, (self.forbids, self.requires), kind=CaseKind.CONSTRUCTS)
        return Group("how it is written", None, [case], None), case


def as_arguments(item: Any) -> tuple[Any, ...]:
    """An input is a tuple of arguments; anything else is the only argument."""
    return item if isinstance(item, tuple) else (item,)


def bulk(case: Case) -> tuple[bool, int]:
    """Orders cases by how much there is to read. A probe shows no input, so it comes last."""
    return case.kind is CaseKind.PROBE, case.size


def call_seconds(plan: Plan) -> float:
    """A notebook allows a call as long as the grader does."""
    return plan.seconds or _released_limits().get(plan.title, plan.limits.call)


@functools.cache
def _released_limits() -> dict[str, float]:
    file = resources.files("labkit").joinpath(LIMITS_FILE)
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}
