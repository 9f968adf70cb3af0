"""The model answer as a check's reference. It runs in a namespace of its own, which no student's code ever enters."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

from gridlab.errors import GridlabError
from gridlab.lab.answer_runner import PATIENCE, AnswerRunner
from gridlab.lab.model import Cell, Lab, Notebook
from labkit.checks import plots
from labkit.checks.cases import Case
from labkit.checks.compare import Tolerance
from labkit.checks.options import ANYTHING, Raises
from labkit.checks.plan import Plan, calls_a_command
from labkit.checks.verdict import CaseKind
from labkit.runner import programs
from labkit.runner.messages import Fault, FaultKind, Reply, Request, as_reply, read_reply
from labkit.runner.perform import run_here
from labkit.runner.values import Opaque, leaves
from labkit.source import bindings, global_names, without_writefile, written_file

SLOWEST = 20.0  # Seconds for a call, unless the author has set more.
_CLOSE = 1e-9
_SLIPS = {"NameError", "AttributeError", "RecursionError"}
_ROUNDS = re.compile(r"\bround\(|\.\d+[fge%]")


class NoResult(ValueError):
    """The model answer gives nothing for this input that another answer could be held to."""


class ModelAnswer:
    """The model's cells up to a test, run once. A `version` is other code that takes the place of its own."""

    def __init__(self, lab: Lab, notebook: Notebook, test: Cell, plan: Plan) -> None:
        answer = notebook.answer_to(test)
        if not answer or answer.model == answer.source:
            raise GridlabError(f"The check of {plan.title} needs a model answer, between solution markers above it.")
        self.name, self.source, self.stub = plan.name, answer.model, answer.source
        self.examples = [case for group in plan.groups if group.weight is None for case in group.cases]
        self._seconds = max(SLOWEST, plan.seconds or 0)
        self._answers = AnswerRunner(notebook, test, lab.files)
        with self._answers.namespace(self.source) as namespace:
            self._namespaces = {self.source: namespace}
        self._answers.write_programs(self.source)

    @cached_property
    def cells(self) -> list[str]:
        """Its own cell, after those that define what it uses."""
        sources = self._answers.sources(self.source)
        used, needed = [self.source], set(global_names(self.source))
        for source in reversed(sources):
            if source != self.source.strip("\n") and not needed.isdisjoint(bindings(source)):
                used.insert(0, source)
                needed |= global_names(source)
        return used

    @contextmanager
    def namespace(self, version: str = "") -> Iterator[dict[str, Any]]:
        """In which to carry out requests, among the lab's files."""
        version = version or self.source
        with self._answers.folder.entered():
            if version not in self._namespaces:
                self._namespaces[version] = dict(self._namespaces[self.source])
                self._answers.run_cells([version], self._namespaces[version])
            if written_file(version) and version != self.source:
                programs.in_cells[self.name] = without_writefile(version)
            try:
                yield self._namespaces[version]
            finally:
                programs.in_cells.pop(self.name, None)

    def replies(self, requests: Sequence[Request], version: str = "", seconds: float = 0) -> list[str]:
        with self.namespace(version) as namespace:
            return run_here(requests, namespace, seconds or self._seconds, patience=PATIENCE)

    def answered(self, case: Case, seconds: float = 0) -> Case:
        """The case, expecting what the model answer gives."""
        return self.expecting(case, read_reply(self.replies([case.request], seconds=seconds)[0]))

    def expecting(self, case: Case, reply: Reply) -> Case:
        if reply.fault:
            if case.kind in (CaseKind.STEPS, CaseKind.VARIABLE) or not reply.fault.is_deliberate:
                raise NoResult(reply.fault.text)
            return replace(case, expected=self._refusal(reply.fault))
        if case.kind is CaseKind.STEPS:
            case = replace(case, expected=[*map(self._of_step, case.arguments[0].lines, map(as_reply, reply.value))])
        elif case.options.plot:
            return replace(case, expected=self._plots(reply))
        else:
            returns = ANYTHING if case.options.changes is None or reply.value is None else reply.value
            case = replace(case, expected=case.result(reply), returns=returns)
        parts = [*leaves([case.expected, case.returns])]
        if other := next((part for part in parts if isinstance(part, Opaque)), None):
            raise NoResult(f"It gives {other}, which is not plain data.")
        if case.options.tolerance is None and (any(type(x) is float for x in parts) or self._prints_floats(case)):
            return replace(case, options=replace(case.options, tolerance=self._tolerance))
        return case

    @cached_property
    def _tolerance(self) -> Tolerance:
        """Another right method rounds in another way. The distance is far below the examples' smallest result."""
        sizes = [abs(x) for case in self.examples for x in leaves(case.expected) if type(x) is float]
        return Tolerance(_CLOSE, _CLOSE * min([1, *(size for size in sizes if 0 < size < math.inf)]), is_spelt_out=True)

    def _prints_floats(self, case: Case) -> bool:
        is_unrounded = case.kind is CaseKind.RUN and not _ROUNDS.search(self.source)
        return is_unrounded and bool(re.search(r"\d\.\d", case.expected))

    def _refusal(self, fault: Fault) -> Raises:
        """As an example asks for it, or else any exception that is raised on purpose."""
        if fault.kind is not FaultKind.RAISED or fault.exception in _SLIPS:
            raise NoResult(fault.text)
        shown = (x for case in self.examples for x in leaves(case.expected) if isinstance(x, Raises))
        own = Raises((fault.exception,) if fault.exception != "Exception" else ())
        return next((raises for raises in shown if raises.is_met_by(fault)), own)

    def _of_step(self, line: str, reply: Reply) -> Any:
        if reply.fault:
            return self._refusal(reply.fault)
        is_command = reply.value is None and calls_a_command(line, self._namespaces[self.source][self.name])
        return ANYTHING if is_command else reply.value

    def _plots(self, reply: Reply) -> Any:
        """Only the parts that the examples ask for are asked for, and any label will do where it does there."""
        drawn = plots.as_plots([{part: found for part, found in parts.items() if found} for parts in reply.value])
        if drawn is None:
            raise NoResult("It draws nothing.")
        shown = [plots.listed(c.expected) for c in self.examples if not isinstance(c.expected, Raises) and not c.judge]
        for place, plot in enumerate(plots.listed(drawn)):
            asked = [example[min(place, len(example) - 1)] for example in shown]
            for part in (field.name for field in fields(plot) if asked):
                wanted = [value for example in asked if (value := getattr(example, part)) is not None]
                if not wanted and part not in ("lines", "bars", "points"):
                    setattr(plot, part, None)
                elif any(value is True for value in wanted):
                    setattr(plot, part, True)
        return drawn
