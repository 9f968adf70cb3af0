"""What a test cell asks for, as data that any runner can carry out."""

import math
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from labkit.checks.case_maker import CaseMaker
from labkit.checks.cases import Case, Judge, Outcome
from labkit.checks.verdict import CaseKind
from labkit.runner.messages import Limits, Request, RequestKind
from labkit.runner.values import leaves

_WATCHED = 6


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
