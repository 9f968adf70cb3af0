"""What can stand in place of an expected value: an exception, the model answer's, or anything at all."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from labkit.runner.messages import Fault, FaultKind


@dataclass(frozen=True)
class Raises:
    """An exception of one of these types or, if `or_any_refusal`, any that is raised on purpose.

    Types go by name, since the student's class is not the author's.
    """

    types: tuple[str, ...] = ()
    or_any_refusal: bool = True

    def __call__(self, *types: type[Exception] | str) -> "Raises":
        names = tuple(map(_name, types))
        return RAISES if not names or "Exception" in names else Raises(names, or_any_refusal=False)

    def __repr__(self) -> str:
        return "an exception" if self.or_any_refusal else " or ".join(self.types)

    def is_met_by(self, fault: Fault) -> bool:
        is_named = not set(self.types).isdisjoint(fault.counts_as)
        return fault.kind is FaultKind.RAISED and (is_named or (self.or_any_refusal and fault.is_deliberate))


RAISES: Any = Raises()
"""In place of an expected value: the answer must raise an exception. `RAISES(ValueError)` names its type."""


class _Anything(Enum):
    ANYTHING = "anything"

    def __repr__(self) -> str:
        return self.value


ANYTHING: Any = _Anything.ANYTHING


class _Model(Enum):
    MODEL = "MODEL"

    def __repr__(self) -> str:
        return self.value


MODEL: Any = _Model.MODEL
"""Stands for the model answer. It holds no code: only `release` and the grader know what it gives."""


def _name(kind: type[Exception] | str) -> str:
    if isinstance(kind, str) and kind.isidentifier():
        return kind
    if isinstance(kind, type) and issubclass(kind, Exception):
        return kind.__name__
    raise TypeError(f'RAISES takes types of exception or their names, as in RAISES(ValueError, "Empty"), not {kind!r}.')
