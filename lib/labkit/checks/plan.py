"""What a test cell asks for, as data that any runner can carry out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from labkit.checks.cases import Case, Outcome
from labkit.runner.messages import Request


@dataclass(frozen=True)
class Group:
    """Cases that test one aspect. The examples have no weight; `case` makes further cases, for shrinking."""

    about: str
    weight: float | None
    cases: list[Case]
    case: Callable[[tuple[Any, ...]], Case] | None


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

    @cached_property
    def steps(self) -> list[tuple[Group | None, Case]]:
        """The first case; the rest, smallest first; and the first again, without a group, to show up kept state."""
        if not self.groups:
            raise ValueError(f"The check of {self.name} has no cases, so it could never fail.")
        first, *rest = [(group, case) for group in self.groups for case in group.cases]
        steps: list[tuple[Group | None, Case]] = [first, *sorted(rest, key=lambda step: bulk(step[1]))]
        if first[1].request.kind == "call":
            steps.append((None, first[1]))
        return steps

    @cached_property
    def requests(self) -> list[Request]:
        return [case.request for _, case in self.steps]


def as_arguments(item: Any) -> tuple[Any, ...]:
    """An input is a tuple of arguments; anything else is the only argument."""
    return item if isinstance(item, tuple) else (item,)


def bulk(case: Case) -> tuple[bool, int]:
    """Orders cases by how much there is to read. A probe shows no input, so it comes last."""
    return case.request.kind == "probe", case.size
