"""One input to an answer, and the judgement of what came back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from labkit.checks import plots, problems
from labkit.checks.behaviour import input_key
from labkit.checks.compare import EXACT, Tolerance, may_be_same, other_container, same, same_text
from labkit.checks.options import ANYTHING, CheckOptions, Raises
from labkit.checks.problems import Problem
from labkit.checks.verdict import CaseKind
from labkit.runner.calls import inside, split_given
from labkit.runner.console import tidy_output
from labkit.runner.messages import GARBLED, Reply, Request, as_reply, read_reply
from labkit.runner.tables import Table
from labkit.runner.values import Array, Instance, as_lists, holds, plain

Judge = Callable[..., str | None]

_REMEMBERED = 12
_PLOT_TOLERANCE = Tolerance(1e-9, 1e-9)


@dataclass(frozen=True)
class Outcome:
    """What came of one case. It passed if there is no problem."""

    reply: Reply
    problem: Problem | None = None
    step: int = 0  # Which of a class's steps failed.

    @property
    def right(self) -> bool:
        """Whether the result itself is right, though it may have a slip or break a general rule."""
        return self.problem is None or isinstance(self.problem, (problems.Slip, problems.BrokenRule))

    @cached_property
    def behaviour(self) -> str:
        """Equal for two answers that do the same thing here."""
        return f"{self.step} {self.problem.behaviour()}" if self.problem else ""


@dataclass(frozen=True)
class Case:
    """A request, with the value that it should give or a judge of that value. For steps, each has its `expected`."""

    request: Request
    arguments: tuple[Any, ...]
    expected: Any = None
    judge: Judge | None = None
    kind: CaseKind = CaseKind.CALL
    options: CheckOptions = CheckOptions()
    returns: Any = ANYTHING  # Where the result is a changed argument: what the function must return besides.
    home: str = field(default="", compare=False)  # The lab's folder, where a judge finds its data files.
    # A class gives few different replies to one input, so each is judged once.
    _outcomes: dict[str, Outcome] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "key"} | {"home": "", "_outcomes": {}}

    @cached_property
    def key(self) -> str:
        """Names the input."""
        return input_key((self.request.target, self.arguments) if self.kind is CaseKind.PROBE else self.arguments)

    @cached_property
    def size(self) -> int:
        """How much there is to read, in the input and the expected result together."""
        return len(repr(self.arguments)) + len(repr(self.expected))

    @property
    def passed(self) -> tuple[Any, ...]:
        """The arguments that a function gets."""
        return split_given(self.arguments)[1]

    @property
    def tolerance(self) -> Tolerance:
        if self.options.tolerance is None:
            return _PLOT_TOLERANCE if self.options.plot else EXACT
        return self.options.tolerance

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
        if self.kind in (CaseKind.PROBE, CaseKind.STEPS, CaseKind.CONSTRUCTS):
            return reply.value
        if self.options.plot:
            return plots.as_plots(reply.value, self.expected)
        if self.kind is CaseKind.RUN:
            return tidy_output(reply.printed)
        return reply.value if self.options.changes is None else self._afterwards(reply)[self.options.changes]

    def changed_argument(self, reply: Reply) -> tuple[Any, Any] | None:
        """An argument that should have stayed as it was, before and after."""
        pairs = enumerate(zip(map(plain, self.passed), self._afterwards(reply)))
        others = [(before, after) for n, (before, after) in pairs if n != self.options.changes]
        return next(((a, b) for a, b in others if not same(a, b) and repr(a) != repr(b)), None)

    def _afterwards(self, reply: Reply) -> list[Any]:
        if reply.changed is None:
            return [plain(argument) for argument in self.passed]
        is_whole = isinstance(reply.changed, list) and len(reply.changed) == len(self.passed)
        return reply.changed if is_whole else [reply.changed] * len(self.passed)

    def _assess(self, reply: Reply) -> Outcome:
        if reply.fault or isinstance(self.expected, Raises):
            return Outcome(reply, _in_raising(reply, self.expected))
        if self.kind is CaseKind.CONSTRUCTS:
            return Outcome(reply, self._in_constructs(reply))
        if self.kind is CaseKind.STEPS:
            return self._assess_steps(reply)
        if self.kind is CaseKind.PROBE:
            return Outcome(reply, self._judged(reply.value))
        if not (problem := self._in_result(reply)):
            return Outcome(reply, self._broken_rule(reply))
        # Where a printed line may be a prompt or output, the doubt goes the student's way.
        for text in reply.transcripts[: 2 if self.options.asks else None]:
            if not self._in_result(reading := replace(reply, printed=text)):
                return Outcome(reading, self._broken_rule(reading))
        return Outcome(reply, problem)

    def _in_result(self, reply: Reply) -> Problem | None:
        result = self.result(reply)
        if self.options.plot and result is None:
            return problems.WrongPlot("There is no plot with anything in it.")
        if self.judge:
            return self._judged(as_lists(result))
        if self.options.plot:
            difference = plots.difference(plots.listed(result), plots.listed(self.expected), self.tolerance)
            return problems.WrongPlot(difference) if difference else None
        if self.kind is CaseKind.RUN and self.tolerance and same_text(result, self.expected, self.tolerance):
            return None
        problem = self._compared(result, self.expected)
        if type(problem) is problems.Mismatch:
            if result is None and self.expected is False:
                return problems.NotBool(None)
            if isinstance(result, str) and _same_words(result, self.expected):
                return problems.Misspelt(result)
        if not problem and (returned := self._compared(reply.value, self.returns)):
            is_mismatch = type(returned) is problems.Mismatch
            return problems.WrongReturn(reply.value, self.returns, bool(self.tolerance)) if is_mismatch else returned
        return problem

    def _compared(self, value: Any, expected: Any) -> Problem | None:
        if expected is ANYTHING:
            return None
        listed, wanted = as_lists(value), as_lists(expected)
        if not same(listed, wanted, self.tolerance):
            is_open = holds(expected, Instance) and may_be_same(listed, wanted, self.tolerance)
            return (problems.Undecided if is_open else problems.Mismatch)(listed, expected, bool(self.tolerance))
        if self.options.rules.lists is None and (containers := other_container(value, expected)):
            return problems.WrongContainer(*containers)
        return None

    def _judged(self, result: Any) -> Problem | None:
        assert self.judge
        if isinstance(result, (Table, dict)):
            result = result.to_pandas() if isinstance(result, Table) else dict(result)
        with inside(self.home):
            complaint = self.judge(result, *self.arguments)
        if complaint and not isinstance(complaint, str):
            raise TypeError(f"A judge returns None or a sentence that says what is wrong, not {complaint!r}.")
        return problems.Rejected(complaint) if complaint else None

    def _assess_steps(self, reply: Reply) -> Outcome:
        """The outcome's reply is that of the step which failed: the first that is plainly wrong, if any is."""
        if not isinstance(reply.value, list) or len(reply.value) != len(self.expected):
            return self._assess(GARBLED)
        failed = []
        for step, (own, expected) in enumerate(zip(map(as_reply, reply.value), self.expected)):
            if own.fault or isinstance(expected, Raises):
                problem = _in_raising(own, expected)
            else:
                problem = self._compared(own.value, expected) or self._broken_lists_rule(own.value, expected)
            if problem:
                failed.append(Outcome(own, problem, step))
        if not failed and self.judge and (problem := self._judged(as_lists(own.value))):
            return Outcome(own, problem, step)
        return min(failed, key=lambda o: (o.right, isinstance(o.problem, problems.Undecided)), default=Outcome(reply))

    def _in_constructs(self, reply: Reply) -> Problem | None:
        forbidden, required = self.arguments
        used = reply.value if isinstance(reply.value, list) else forbidden
        wrong = [problems.WrongConstruct(name, is_required=False) for name in forbidden if name in used]
        wrong += [problems.WrongConstruct(name, is_required=True) for name in required if name not in used]
        return wrong[0] if wrong else None

    def _broken_rule(self, reply: Reply) -> Problem | None:
        rules, changes = self.options.rules, self.options.changes
        is_returned = changes is None and not self.options.plot
        if rules.unchanged and reply.changed is not None and (changes is None or self.changed_argument(reply)):
            return problems.ChangedArgument(is_another=changes is not None)
        if not self.options.plot and (problem := self._broken_lists_rule(self.result(reply), self.expected)):
            return problem
        if rules.new and is_returned and reply.shares:
            return problems.SharedList(reply.shares, has_rows(reply.value))
        if rules.bool and type(self.expected) is bool and type(reply.value) is not bool:
            return problems.NotBool(reply.value)
        if (asks := self.options.asks) and reply.asked.strip() != asks.strip():
            return problems.WrongQuestion(reply.asked, asks)
        return None

    def _broken_lists_rule(self, value: Any, expected: Any) -> Problem | None:
        if not self.options.rules.lists or expected is ANYTHING:
            return None
        if isinstance(expected, Array) and not isinstance(value, Array):
            return problems.BrokeListsRule(type(value), Array)
        # What a judge accepts is held to be made of lists.
        containers = other_container(value, as_lists(value) if self.judge else expected)
        return problems.BrokeListsRule(*containers) if containers else None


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


def _in_raising(reply: Reply, expected: Any) -> Problem | None:
    if not reply.fault:
        return problems.NotRefused()
    return None if isinstance(expected, Raises) and expected.is_met_by(reply.fault) else problems.Faulted(reply.fault)


def _same_words(text: str, expected: object) -> bool:
    return isinstance(expected, str) and text.lower().split() == expected.lower().split()
