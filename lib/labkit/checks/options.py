"""What an author can choose in a check: general rules, a tolerance, and stand-ins for an expected value."""

from __future__ import annotations  # In `Rules`, the name bool is a field too.

from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import Enum
from typing import Any

from labkit.checks.compare import Tolerance
from labkit.runner.messages import Fault, FaultKind


@dataclass(frozen=True)
class Rules:
    """The general rules. Where `lists` is None a tuple for a list is wrong, as `==` has it. False allows it."""

    unchanged: bool = False
    new: bool = False
    lists: bool | None = None
    repeatable: bool = True
    bool: bool = False


@dataclass(frozen=True)
class CheckOptions:
    """See `Check`. `tolerance` is None if the author chose none."""

    rules: Rules = Rules()
    tolerance: Tolerance | None = None
    changes: int | None = None
    asks: str = ""
    plot: bool = False
    look: str = ""
    requires: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.changes is not None and (type(self.changes) is not int or self.changes < 0):
            raise ValueError("changes is the place of the argument that is changed. For the first, write changes=0.")
        if self.changes is not None and self.plot:
            raise ValueError("A check judges either a changed argument or a plot. Write one check for each.")


def chosen_rules(choice: bool | Mapping[str, bool] | None) -> Rules:
    names = [rule.name for rule in fields(Rules)]
    if choice is None:
        return Rules()
    if isinstance(choice, bool):
        return Rules(**dict.fromkeys(names, choice))
    if not isinstance(choice, Mapping) or not choice.keys() <= set(names):
        raise ValueError(
            f'rules is True, False, or a dict such as {{"unchanged": True}}. The rules are {", ".join(names)}.'
        )
    return Rules(**{name: bool(is_on) for name, is_on in choice.items()})


def chosen_tolerance(choice: float | Mapping[str, float] | None) -> Tolerance | None:
    if choice is None:
        return None
    parts = choice if isinstance(choice, Mapping) else {"relative": choice, "absolute": choice}
    if not parts or not parts.keys() <= {"relative", "absolute"} or not all(map(_is_amount, parts.values())):
        raise ValueError(f'tolerance is a small number such as 1e-9, or {{"relative": 1e-9}}, not {choice!r}.')
    return Tolerance(parts.get("relative", 0), parts.get("absolute", 0), is_spelt_out=parts is choice)


def _is_amount(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and value >= 0


@dataclass(frozen=True)
class Raises:
    """An exception of one of these types or, if `or_any_refusal`, any that is raised on purpose.

    Types go by name, since the student's class is not the author's.
    """

    types: tuple[str, ...] = ()
    or_any_refusal: bool = True

    def __call__(self, *types: type[Exception] | str) -> Raises:
        names = tuple(map(_name, types))
        return RAISES if not names or "Exception" in names else Raises(names, or_any_refusal=False)

    def __repr__(self) -> str:
        return "an exception" if self.or_any_refusal else " or ".join(self.types)

    def is_met_by(self, fault: Fault) -> bool:
        is_named = not set(self.types).isdisjoint(fault.counts_as)
        return fault.kind is FaultKind.RAISED and (is_named or (self.or_any_refusal and fault.is_deliberate))


RAISES: Any = Raises()
"""In place of an expected value: the answer must raise an exception. `RAISES(ValueError)` names its type."""


class _StandIn(Enum):
    ANYTHING = "anything"
    MODEL = "MODEL"

    def __repr__(self) -> str:
        return self.value


ANYTHING: Any = _StandIn.ANYTHING
MODEL: Any = _StandIn.MODEL
"""Stands for the model answer. It holds no code: only `release` and the grader know what it gives."""


def _name(kind: type[Exception] | str) -> str:
    if isinstance(kind, str) and kind.isidentifier():
        return kind
    if isinstance(kind, type) and issubclass(kind, Exception):
        return kind.__name__
    raise TypeError(f'RAISES takes types of exception or their names, as in RAISES(ValueError, "Empty"), not {kind!r}.')
