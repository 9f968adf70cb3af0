"""Which inputs are fair to ask of an answer: those that the task allows, and for which it says what is right."""

import ast
import math
import pickle
from dataclasses import replace
from functools import cached_property
from typing import Any

from gridlab.lab.inputs.clues import Clues, clues_in
from gridlab.lab.inputs.inference import shape_of_inputs
from gridlab.lab.inputs.shapes import Shape
from gridlab.lab.inputs.steps import template_of
from gridlab.lab.inputs.ties import rounding_versions, tie_versions
from gridlab.lab.model_answer import ModelAnswer, NoResult
from labkit.checks.cases import Case
from labkit.checks.options import Raises
from labkit.checks.plan import Plan
from labkit.checks.shrinking import Smaller
from labkit.checks.verdict import CaseKind
from labkit.runner.messages import Reply, as_reply, read_reply
from labkit.runner.values import leaves
from labkit.source import called, parse


class Domain:
    """The inputs of one check. All of it is worked out when first needed, and none of it decides a mark."""

    def __init__(self, plan: Plan, model: ModelAnswer) -> None:
        self.model, self.examples, self._maker = model, plan.examples, plan.deferred[0].maker
        self.allows = plan.smaller if isinstance(plan.smaller, Smaller) and plan.smaller.is_legal else None
        self.is_judged = all(group.judge for group in plan.deferred if group.inputs is None)

    @cached_property
    def clues(self) -> Clues:
        return clues_in(self.model.cells)

    @cached_property
    def assumed(self) -> Shape:
        """With all that the examples share."""
        return shape_of_inputs(self.examples, self.clues, self.model)

    @cached_property
    def shape(self) -> Shape:
        if not self.allows:
            return self.assumed
        code = getattr(self.allows.is_legal, "__code__", None)
        bounds = [x for x in getattr(code, "co_consts", ()) if type(x) in (int, float)]
        clues = replace(self.clues, assumes=False, numbers=(*self.clues.numbers, *bounds))
        return shape_of_inputs(self.examples, clues, self.model)

    @cached_property
    def ties(self) -> list[str]:
        """Versions of the model answer that differ from it only in a tie, if no example settles one."""
        return [] if self.allows or self.is_judged else self._undecided(tie_versions(self.model.cells))

    @cached_property
    def roundings(self) -> list[str]:
        return [] if self.is_judged else self._undecided(rounding_versions(self.model.cells))

    def is_legal(self, *arguments: Any) -> bool:
        return self.allows.is_allowed(arguments) if self.allows else self.assumed.fits(arguments)

    def asking(self, arguments: tuple[Any, ...]) -> Case:
        return self._maker.asking(pickle.loads(pickle.dumps(arguments)))

    def kept_case(self, arguments: tuple[Any, ...]) -> Case:
        """For an input in the file. The author may have put it there, so nothing is assumed of it."""
        if self.allows and not self.allows.is_allowed(arguments):
            raise NoResult("The check's `allows` does not accept it.")
        case = self.asking(arguments)
        if case.kind is not self._shown[0][0].kind:
            raise NoResult("It is not the kind of input that the examples are.")
        reply = self._reply(case)
        if reply.fault and not any(own.fault for _, own in self._shown):
            raise NoResult(f"The model answer has no result for it. {reply.fault.text}")
        return self.model.expecting(case, reply)

    def fair_case(self, arguments: tuple[Any, ...], seconds: float) -> Case:
        case = self.asking(arguments)
        case = self.settled(case, self._reply(case, seconds))
        for version in self.ties + self.roundings:
            if case.assess(self.model.replies([case.request], version, seconds)[0]).problem:
                raise NoResult
        return case

    def settled(self, case: Case, reply: Reply) -> Case:
        """The case with the model answer's result, unless that is of a kind that the examples do not show."""
        if not _refusals(case, reply) <= self._refusals:
            raise NoResult
        case = self.model.expecting(case, reply)
        if not _oddities(case) <= self._oddities:
            raise NoResult
        return case

    def _reply(self, case: Case, seconds: float = 0) -> Reply:
        return read_reply(self.model.replies([case.request], seconds=seconds)[0])

    @cached_property
    def _shown(self) -> list[tuple[Case, Reply]]:
        return [(case, self._reply(case)) for case in map(self.asking, self.examples)]

    @cached_property
    def shown_cases(self) -> list[Case]:
        """The examples, with the model answer's results."""
        return [self.model.expecting(case, reply) for case, reply in self._shown]

    @cached_property
    def _refusals(self) -> set[tuple[str, str]]:
        return {refusal for case, reply in self._shown for refusal in _refusals(case, reply)}

    @cached_property
    def _oddities(self) -> set[str]:
        """A None that the model's code does not spell out means that it fell off its end."""
        nodes = [*ast.walk(parse(self.model.source))]
        gives_none = any(isinstance(n, ast.Return) and "None" in ast.unparse(n) for n in nodes) or any(
            isinstance(n, ast.Call) and called(n) in ("get", "next") for n in nodes
        )
        shown = {oddity for case in self.shown_cases for oddity in _oddities(case)}
        return shown | ({"None"} if gives_none and self.allows else set())

    def _undecided(self, versions: list[str]) -> list[str]:
        """None of them, if an example tells one from the model answer."""
        cases = self.shown_cases
        replies = (self.model.replies([case.request for case in cases], version) for version in versions)
        return [] if any(c.assess(line).problem for lines in replies for c, line in zip(cases, lines)) else versions


def _refusals(case: Case, reply: Reply) -> set[tuple[str, str]]:
    """Where the model answer raised, and in which kind of step. Only a refusal that an example shows is asked for."""
    if reply.fault or case.kind is not CaseKind.STEPS:
        return {("", reply.fault.place or reply.fault.name)} if reply.fault else set()
    faults = [as_reply(step).fault for step in reply.value]
    return {(template_of(line), fault.place) for line, fault in zip(case.arguments[0].lines, faults) if fault}


def _oddities(case: Case) -> set[str]:
    """Results that stand for 'no result', on which right answers may differ."""
    if isinstance(case.expected, Raises):
        return set()
    endless = {repr(abs(x)) for x in leaves(case.expected) if type(x) is float and not math.isfinite(x)}
    return endless | ({"None"} if case.expected is None else set())
