"""One input to an answer, and the judgement of what came back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from labkit.checks import plots
from labkit.checks.compare import rounded, same, same_text
from labkit.checks.terms import Terms
from labkit.runner.calls import inside, split_given
from labkit.runner.messages import Reply, Request, read_reply
from labkit.runner.tables import Table
from labkit.runner.values import Array, Opaque, as_lists, plain, stand_in_for_list

MEANS, FIGURES = "labkit.runner.means", "labkit.runner.figures"
STEPS, VARIABLES = "labkit.runner.steps", "labkit.runner.variables"


class _Marker:
    """Stays itself when it is pickled."""

    def __init__(self, name: str, text: str) -> None:
        self._name, self._text = name, text

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> str:
        return self._name


RAISES: Any = _Marker("RAISES", "an exception")
"""In place of an expected value: the answer must raise an exception."""
ANYTHING: Any = _Marker("ANYTHING", "anything")

Judge = Callable[..., str | None]

# Kinds of outcome in which the answer was worked out rightly, but given in the wrong form.
SLIPS = ("spelling", "heading", "not bool")

# An exception that shows a bug in the code is not a deliberate refusal.
BUGS = {"NameError", "UnboundLocalError", "RecursionError", "SyntaxError"}
_REMEMBERED = 12
_PLOT_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Outcome:
    """`kind` is '' for a pass; otherwise 'fault', 'value', 'property', 'means' or the general rule that was broken."""

    reply: Reply
    kind: str = ""
    complaint: str = ""
    behaviour: str = ""  # Equal for two answers that do the same thing here.
    step: int = 0  # Which of a class's steps failed.

    @property
    def right(self) -> bool:
        """Whether the result itself is right, though a general rule may be broken."""
        return self.kind not in ("fault", "value", "property", "means")


@dataclass(frozen=True)
class Case:
    """A request, with the value that it should give or a judge of that value.

    `kind` is 'call', 'run', 'variable', 'steps', 'probe' or 'means'. For steps, `expected` has a value for each.
    """

    request: Request
    arguments: tuple[Any, ...]
    expected: Any = None
    judge: Judge | None = None
    kind: str = "call"
    terms: Terms = Terms()
    returns: Any = ANYTHING  # Where the result is a changed argument: what the function must return besides.
    home: str = field(default="", compare=False)  # The lab's folder, where a judge finds its data files.
    # A class gives few different replies to one input, so each is judged once.
    _outcomes: dict[str, Outcome] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "home": "", "_outcomes": {}}

    @cached_property
    def size(self) -> int:
        """How much there is to read, in the input and the expected result together."""
        return len(repr(self.arguments)) + len(repr(self.expected))

    @property
    def passed(self) -> tuple[Any, ...]:
        """The arguments that a function gets."""
        return split_given(self.arguments)[1]

    @property
    def tolerance(self) -> float:
        if self.terms.tolerance is None:
            return _PLOT_TOLERANCE if self.terms.plot else 0
        return self.terms.tolerance

    @cached_property
    def picture(self) -> str:
        """Of the expected plot."""
        return plots.draw(plots.listed(self.expected))

    def assess(self, line: str) -> Outcome:
        outcome = self._outcomes.get(line)
        if outcome is None:
            outcome = self._assess(read_reply(line))
            if len(self._outcomes) < _REMEMBERED and len(line) < 5000:
                self._outcomes[line] = outcome
        return outcome

    def result(self, reply: Reply) -> Any:
        """What the answer gave: its value, a program's text, a plot, or the argument that it is meant to change."""
        if self.kind in ("probe", "steps", "means"):
            return reply.value
        if self.terms.plot:
            return plots.as_plots(reply.value, self.expected)
        if self.kind == "run":
            return tidy_output(reply.printed)
        return reply.value if self.terms.changes is None else self._afterwards(reply)[self.terms.changes]

    def changed_argument(self, reply: Reply) -> tuple[Any, Any] | None:
        """An argument that should have stayed as it was, before and after."""
        pairs = enumerate(zip(map(plain, self.passed), self._afterwards(reply)))
        return next((pair for n, pair in pairs if n != self.terms.changes and not same(*pair)), None)

    def _afterwards(self, reply: Reply) -> list[Any]:
        if reply.changed is None:
            return [plain(argument) for argument in self.passed]
        is_whole = isinstance(reply.changed, list) and len(reply.changed) == len(self.passed)
        return reply.changed if is_whole else [reply.changed] * len(self.passed)

    def _assess(self, reply: Reply) -> Outcome:
        if reply.fault:
            refused = self.expected is RAISES and _is_refusal(reply.fault, reply.problem)
            return Outcome(reply) if refused else Outcome(reply, "fault", reply.problem, reply.fault)
        if self.kind == "means":
            return self._assess_means(reply)
        if self.kind == "steps":
            return self._assess_steps(reply)
        if self.kind == "probe":
            return self._judged(reply, reply.value) or Outcome(reply)
        if self.expected is RAISES:
            return Outcome(reply, "value", behaviour="accepted")
        if wrong := self._wrong_result(reply, self.result(reply)):
            return wrong
        kind, complaint = self._broken_rule(reply)
        return Outcome(reply, kind, complaint, kind)

    def _wrong_result(self, reply: Reply, result: Any) -> Outcome | None:
        if self.terms.plot and result is None:
            return Outcome(reply, "value", "There is no plot with anything in it.", "no plot")
        listed = as_lists(result)
        if self.judge:
            return self._judged(reply, listed)
        if self.terms.plot:
            complaint = plots.difference(plots.listed(result), plots.listed(self.expected), self.tolerance)
            return Outcome(reply, "value", complaint, complaint) if complaint else None
        if self.kind == "run" and self.tolerance and same_text(result, self.expected, self.tolerance):
            return None
        if not same(listed, as_lists(self.expected), self.tolerance):
            if listed is None and self.expected is False:
                return Outcome(reply, "not bool", "A yes/no answer is True or False, not None.", "None")
            if isinstance(listed, str) and _same_words(listed, self.expected):
                complaint = "Only capitals, spaces or line breaks differ, and those count."
                return Outcome(reply, "spelling", complaint, repr(listed))
            return Outcome(reply, "value", behaviour=self._behaviour(listed))
        if self.returns is not ANYTHING and not same(as_lists(reply.value), as_lists(self.returns), self.tolerance):
            complaint = "The argument is changed rightly, but the function returns the wrong value."
            return Outcome(reply, "value", complaint, f"returns {self._behaviour(reply.value)}")
        return None

    def _behaviour(self, result: Any) -> str:
        return rounded(result) if self.tolerance else repr(result)

    def _judged(self, reply: Reply, result: Any) -> Outcome | None:
        assert self.judge
        with inside(self.home):
            complaint = self.judge(result.to_pandas() if isinstance(result, Table) else result, *self.arguments)
        return Outcome(reply, "property", complaint, _gist(complaint)) if complaint else None

    def _assess_steps(self, reply: Reply) -> Outcome:
        """The outcome's reply is that of the first step to fail."""
        done = reply.value
        if not isinstance(done, list) or [isinstance(d, list) and len(d) for d in done] != [3] * len(self.expected):
            return self._assess(read_reply(""))
        for step, ((fault, problem, value), expected) in enumerate(zip(done, self.expected)):
            own = Reply(value, fault=str(fault), problem=str(problem))
            refused = expected is RAISES and _is_refusal(own.fault, own.problem) and fault != "AttributeError"
            if fault and not refused:
                return Outcome(own, "fault", own.problem, f"{step} {fault}", step)
            if not fault and not self._is_step_right(value, expected):
                return Outcome(own, "value", "", f"{step} {self._behaviour(value)}", step)
        if self.judge and (wrong := self._judged(own, as_lists(own.value))):
            return replace(wrong, step=step)
        return Outcome(reply)

    def _is_step_right(self, value: Any, expected: Any) -> bool:
        if isinstance(expected, Opaque):  # An object is known only by what later steps ask of it.
            return isinstance(value, Opaque)
        return expected is ANYTHING or same(as_lists(value), as_lists(expected), self.tolerance)

    def _assess_means(self, reply: Reply) -> Outcome:
        forbidden, required = self.arguments
        used = reply.value if isinstance(reply.value, list) else forbidden
        for means in forbidden:
            if means in used:
                return Outcome(reply, "means", f"It uses {_said(means)}, which this task does not allow.", means)
        for means in required:
            if means not in used:
                return Outcome(reply, "means", f"This task asks for {_said(means)}, which it does not use.", means)
        return Outcome(reply)

    def _broken_rule(self, reply: Reply) -> tuple[str, str]:
        rules, is_returned = self.terms.rules, self.terms.changes is None and not self.terms.plot
        if "unchanged" in rules and reply.changed is not None:
            if self.terms.changes is None:
                return "changed", "The result is right, but the function changed its argument."
            if self.changed_argument(reply):
                return "changed", "The result is right, but the function changed another argument too."
        if "lists" in rules and is_returned:
            if not stand_in_for_list(self.expected) and (other := stand_in_for_list(reply.value)):
                return other, f"The values are right, but the result has a {other} where a list should be."
            if isinstance(self.expected, Array) and not isinstance(reply.value, Array):
                return "not array", "The values are right, but the result should be a NumPy array."
        if "new" in rules and is_returned and reply.shares:
            return _sharing(reply)
        if "bool" in rules and type(self.expected) is bool and type(reply.value) is not bool:
            return "not bool", f"A yes/no answer is True or False, not {reply.value!r}."
        if (asks := self.terms.asks) and reply.asked.strip() != asks.strip():
            return "question", f"The answer is right, but the program asked {reply.asked[:80]!r}, not {asks!r}."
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


def has_rows(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and any(isinstance(item, (list, tuple)) for item in value)


def _sharing(reply: Reply) -> tuple[str, str]:
    if reply.shares == "rows":
        return "shared", "The values are right, but two rows of the result are one and the same list."
    if reply.shares == "earlier":
        return "reused", "The values are right, but the result shares a list with that of an earlier call."
    if has_rows(reply.value):
        return "aliased", "The values are right, but the result is the argument itself or shares a row with it."
    return "aliased", "The values are right, but the result is a list that was passed in, and not a new one."


def _said(means: str) -> str:
    return {"for": "a for loop or a comprehension", "while": "a while loop"}.get(means, means)


def _is_refusal(fault: str, problem: str) -> bool:
    return problem.startswith("It raised") and fault not in BUGS


def _same_words(text: str, expected: object) -> bool:
    return isinstance(expected, str) and text.lower().split() == expected.lower().split()


def _gist(complaint: str) -> str:
    return re.sub(r"\d[\d.,]*", "#", complaint)
