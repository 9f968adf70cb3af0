"""The ways in which an answer can fail one case. Marks go by the type, and the sentence is made from it last."""

import re
from dataclasses import dataclass
from typing import Any

from labkit.checks.compare import rounded
from labkit.runner.messages import Fault, Sharing
from labkit.runner.values import Array

_ATTRIBUTE = re.compile(r"\b\w{1,40}=")  # Each student names those of an object in their own way.
_LOOPS = {"for": "a for loop or a comprehension", "while": "a while loop"}
_CONTAINERS: dict[type, str] = {list: "list", tuple: "tuple", Array: "NumPy array"}


class Problem:
    """Unless it is a `Slip` or a `BrokenRule`, the case earns nothing."""

    def sentence(self) -> str:
        return ""

    def behaviour(self) -> str:
        """Equal for two answers that do the same thing here."""
        return repr(self)


class Slip(Problem):
    """The result was worked out rightly, but given in the wrong form."""


class BrokenRule(Problem):
    """The result is right, but a general rule is broken."""


@dataclass(frozen=True)
class Faulted(Problem):
    fault: Fault

    def sentence(self) -> str:
        return self.fault.text

    def behaviour(self) -> str:
        return self.fault.name


@dataclass(frozen=True)
class Mismatch(Problem):
    actual: Any
    expected: Any
    is_rounded: bool = False

    def behaviour(self) -> str:
        return _ATTRIBUTE.sub("", rounded(self.actual) if self.is_rounded else repr(self.actual))


class WrongReturn(Mismatch):
    def sentence(self) -> str:
        return "The argument is changed rightly, but the function returns the wrong value."

    def behaviour(self) -> str:
        return f"returns {super().behaviour()}"


class Undecided(Mismatch):
    """Two objects that are built too differently to tell whether they are the same."""

    def sentence(self) -> str:
        return "This object is built in another way than the expected one, so the two cannot be compared."


@dataclass(frozen=True)
class WrongContainer(Problem):
    """The items are right, but `==` would refuse what holds them."""

    actual: type
    expected: type

    def sentence(self) -> str:
        has, wants = _CONTAINERS[self.actual], _CONTAINERS[self.expected]
        if self.expected is Array:
            return "The values are right, but the result should be a NumPy array."
        return f"The values are right, but the result has a {has} where a {wants} should be."


class BrokeListsRule(WrongContainer, BrokenRule):
    pass


@dataclass(frozen=True)
class NotRefused(Problem):
    def sentence(self) -> str:
        return "It gave a result for an input that it should refuse."


@dataclass(frozen=True)
class WrongPlot(Problem):
    difference: str

    def sentence(self) -> str:
        return self.difference


@dataclass(frozen=True)
class Rejected(Problem):
    """By the author's judge, in its own words."""

    complaint: str

    def sentence(self) -> str:
        return self.complaint

    def behaviour(self) -> str:
        return re.sub(r"\d[\d.,]*", "#", _ATTRIBUTE.sub("", self.complaint))


@dataclass(frozen=True)
class WrongConstruct(Problem):
    """The code uses what the task forbids, or lacks what it requires."""

    construct: str
    is_required: bool

    def sentence(self) -> str:
        said = _LOOPS.get(self.construct, self.construct)
        if self.is_required:
            return f"This task asks for {said}, which it does not use."
        return f"It uses {said}, which this task does not allow."


NO_RAISE = WrongConstruct("raise", is_required=True)


@dataclass(frozen=True)
class Misspelt(Slip):
    actual: str

    def sentence(self) -> str:
        return "Only capitals, spaces or line breaks differ, and those count."


@dataclass(frozen=True)
class NotBool(Slip):
    actual: Any

    def sentence(self) -> str:
        return f"A yes/no answer is True or False, not {self.actual!r}."

    def behaviour(self) -> str:
        return "None" if self.actual is None else "not bool"


class ExtraLines(Mismatch, Slip):
    def sentence(self) -> str:
        return "The answer is there, but with more lines. Everything that a program prints counts."


@dataclass(frozen=True)
class ChangedArgument(BrokenRule):
    is_another: bool  # The function is meant to change one, but not this one.

    def sentence(self) -> str:
        which = "another argument too" if self.is_another else "its argument"
        return f"The result is right, but the function changed {which}."


@dataclass(frozen=True)
class SharedList(BrokenRule):
    sharing: Sharing
    has_rows: bool

    def sentence(self) -> str:
        if self.sharing is Sharing.ROWS:
            return "The values are right, but two rows of the result are one and the same list."
        if self.sharing is Sharing.EARLIER:
            return "The values are right, but the result shares a list with that of an earlier call."
        if self.has_rows:
            return "The values are right, but the result is the argument itself or shares a row with it."
        return "The values are right, but the result is a list that was passed in, and not a new one."

    def behaviour(self) -> str:
        return self.sharing.value


@dataclass(frozen=True)
class WrongQuestion(BrokenRule):
    actual: str
    expected: str

    def sentence(self) -> str:
        return f"The answer is right, but the program asked {self.actual[:80]!r}, not {self.expected!r}."

    def behaviour(self) -> str:
        return "question"


@dataclass(frozen=True)
class KeptState(BrokenRule):
    """A call is right as the first one, and has this problem after others."""

    problem: Problem

    def sentence(self) -> str:
        repeated = "This call is right as the first one, and wrong after those calls: something is kept between calls."
        return f"{repeated} {self.problem.sentence()}".strip()
