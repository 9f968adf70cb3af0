"""One input to an answer, and the judgement of what came back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from labkit.runner.messages import Reply, Request, read_reply
from labkit.runner.values import Opaque, as_lists, stand_in_for_list

RAISES = Opaque("an exception")
"""In place of an expected value: the answer must raise an exception."""

Judge = Callable[..., str | None]

# Kinds of outcome in which the answer was worked out rightly, but given in the wrong form.
SLIPS = ("spelling", "heading", "not bool")

# An exception that shows a bug in the code is not a deliberate refusal.
_BUGS = {"NameError", "UnboundLocalError", "RecursionError", "SyntaxError"}
_REMEMBERED = 12


@dataclass(frozen=True)
class Outcome:
    """`kind` is '' for a pass; otherwise 'fault', 'value', 'property' or the general rule that was broken."""

    reply: Reply
    kind: str = ""
    complaint: str = ""
    behaviour: str = ""  # Equal for two answers that do the same thing here.

    @property
    def right(self) -> bool:
        """Whether the result itself is right, though a general rule may be broken."""
        return self.kind not in ("fault", "value", "property")


@dataclass(frozen=True)
class Case:
    """A request, with the value that it should give or a judge of that value."""

    request: Request
    arguments: tuple[Any, ...]
    expected: Any = None
    judge: Judge | None = None
    asks: str = ""
    # A class gives few different replies to one input, so each is judged once.
    _outcomes: dict[str, Outcome] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def size(self) -> int:
        """How much there is to read, in the input and the expected result together."""
        return len(repr(self.arguments)) + len(repr(self.expected))

    def assess(self, line: str) -> Outcome:
        outcome = self._outcomes.get(line)
        if outcome is None:
            outcome = self._assess(read_reply(line))
            if len(self._outcomes) < _REMEMBERED and len(line) < 5000:
                self._outcomes[line] = outcome
        return outcome

    def result(self, reply: Reply) -> Any:
        """What the answer gave: its value or, for a program, its text."""
        return tidy_output(reply.printed) if self.request.kind == "run" else reply.value

    def _assess(self, reply: Reply) -> Outcome:
        if reply.fault:
            refused = self.expected is RAISES and reply.problem.startswith("It raised") and reply.fault not in _BUGS
            return Outcome(reply) if refused else Outcome(reply, "fault", reply.problem, reply.fault)
        result = self.result(reply)
        if self.request.kind == "probe" and self.judge:
            complaint = self.judge(result, *self.arguments)
            return Outcome(reply, "property", complaint, _gist(complaint)) if complaint else Outcome(reply)
        if self.expected is RAISES:
            return Outcome(reply, "value", behaviour="accepted")
        listed = as_lists(result)
        if self.judge:
            if complaint := self.judge(listed, *self.arguments):
                return Outcome(reply, "property", complaint, _gist(complaint))
        elif listed != as_lists(self.expected):
            if listed is None and self.expected is False:
                return Outcome(reply, "not bool", "A yes/no answer is True or False, not None.", "None")
            if isinstance(listed, str) and _same_words(listed, self.expected):
                complaint = "Only capitals, spaces or line breaks differ, and those count."
                return Outcome(reply, "spelling", complaint, repr(listed))
            return Outcome(reply, "value", behaviour=repr(listed))
        kind, complaint = self._broken_rule(reply)
        return Outcome(reply, kind, complaint, kind)

    def _broken_rule(self, reply: Reply) -> tuple[str, str]:
        if reply.changed is not None:
            return "changed", "The result is right, but the function changed its argument."
        if not stand_in_for_list(self.expected) and (other := stand_in_for_list(reply.value)):
            return other, f"The values are right, but the result has a {other} where a list should be."
        if reply.shares == "argument":
            return "aliased", "The values are right, but the result is the argument itself or shares a row with it."
        if reply.shares == "rows":
            return "shared", "The values are right, but two rows of the result are one and the same list."
        if reply.shares == "earlier":
            return "reused", "The values are right, but the result shares a list with that of an earlier call."
        if type(self.expected) is bool and type(reply.value) is not bool:
            return "not bool", f"A yes/no answer is True or False, not {reply.value!r}."
        if self.asks and reply.asked.strip() != self.asks.strip():
            return "question", f"The answer is right, but the program asked {reply.asked[:80]!r}, not {self.asks!r}."
        return "", ""


def tidy_output(text: str) -> str:
    """Printed text without the spaces at line ends and the blank lines at the end, which do not count."""
    return "\n".join(line.rstrip() for line in text.split("\n")).rstrip("\n")


def surplus(printed: object, expected: object) -> str:
    """What is left of the printed lines once the expected ones are taken out, or '' if they are not there."""
    if not isinstance(printed, str) or not isinstance(expected, str):
        return ""
    if not expected:
        return printed.strip("\n")
    before, found, after = f"\n{printed}\n".rpartition(f"\n{expected}\n")
    return f"{before}\n{after}".strip("\n") if found else ""


def _same_words(text: str, expected: object) -> bool:
    return isinstance(expected, str) and text.lower().split() == expected.lower().split()


def _gist(complaint: str) -> str:
    return re.sub(r"\d[\d.,]*", "#", complaint)
