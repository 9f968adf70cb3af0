"""Whether equal results prove a known mistake. They do if no constant and no unrelated mutants give them too."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from itertools import chain

from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.model import Cell, Notebook
from gridlab.lab.mutants import are_related, mutants
from labkit.checks.hinting import traces
from labkit.checks.plan import Plan
from labkit.checks.verdict import CaseKind
from labkit.hints.code import may_do_harm
from labkit.runner.messages import Fault, FaultKind
from labkit.runner.values import encode

_CONSTANTS: tuple[object, ...] = (None, True, False, 0, 1, -1, "", [], [[]], {})
_ERRORS = (
    *(AssertionError, AttributeError, IndexError, KeyError, NameError, OSError, FileNotFoundError),
    *(RecursionError, TypeError, UnboundLocalError, ValueError, ZeroDivisionError),
)
_STAGES = (6, 24, None)  # Most answers part ways within a few steps, and need not be run any further.
_CALL_SECONDS = 0.1  # A mutant of the model is about as quick as that, or else endless.
_TASK_SECONDS = 10  # For all the mutants of a task, whose cells may be slow.


class Evidence(Enum):
    """What it shows that an answer has a mistake's results."""

    NONE = "none"
    WEAK = "weak"  # See `Mistake.is_weak`.
    FIRM = "firm"


class Rivals:
    """The other answers that may give the same results on a plan: constants, and mutants of the model answer."""

    def __init__(self, notebook: Notebook, test: Cell, files: Mapping[str, bytes], plan: Plan) -> None:
        answer = notebook.answer_to(test)
        self._model, self._plan = answer.model if answer else "", plan
        self._answers = AnswerRunner(notebook, test, files)
        self._done: dict[str, tuple[int, list[str]]] = {}  # By source: how many steps it was asked, and what it did.
        self._seconds_left = float(_TASK_SECONDS)
        # They run in this process. Swapped arguments could have `open` take a number, and close one of its files.
        self._mutants = [] if may_do_harm(self._model) else mutants(self._model, with_swaps=False)

    def evidence(self, seen: Sequence[str]) -> Evidence:
        """`seen` are a mistake's traces on the plan's steps."""
        if not any(seen) or self._is_a_constants(seen):
            return Evidence.NONE
        twins = [mutant for mutant in self._mutants if self._does(mutant.source, seen)]
        if not are_related(twins):
            return Evidence.NONE
        return Evidence.FIRM if twins or len(set(filter(None, seen))) > 1 else Evidence.WEAK

    def _is_a_constants(self, seen: Sequence[str]) -> bool:
        cases = [case for _, case in self._plan.steps]
        places = [n for n, case in enumerate(cases[: len(seen)]) if case.kind in (CaseKind.CALL, CaseKind.RUN)]
        if not places:
            return not self._plan.is_variable and self._does(f"def {self._plan.name}(*_):\n    pass", seen)
        # Where there is only one input, every answer is a constant, and its wrong value may well be telling.
        lines = chain(self._failures, self._values() if len(set(self._plan.requests)) > 1 else ())
        return any(all(_trace(self._plan, n, line) == seen[n] for n in places) for line in lines)

    @cached_property
    def _failures(self) -> list[str]:
        faults = [Fault(FaultKind.RAISED, "", exception=error.__name__) for error in _ERRORS]
        return ["{}", *(json.dumps(fault.reply()) for fault in [*faults, *(Fault(kind, "") for kind in FaultKind)])]

    def _values(self) -> Iterator[str]:
        """The replies of the plainest constants, and of those that are right most often."""
        expected = [case.expected for _, case in self._plan.steps if not case.judge]
        by_text = dict(zip(map(repr, expected), expected))
        for value in [*_CONSTANTS, *(by_text[text] for text, _ in Counter(map(repr, expected)).most_common(10))]:
            yield json.dumps({"value": encode(value), "printed": value if isinstance(value, str) else ""})

    def _does(self, source: str, seen: Sequence[str]) -> bool:
        return all(self._traces(source, steps or len(self._plan.steps)) == list(seen[:steps]) for steps in _STAGES)

    def _traces(self, source: str, steps: int) -> list[str]:
        asked, done = self._done.get(source, (0, []))
        if len(done) == asked < min(steps, len(self._plan.steps)) and self._seconds_left > 0:
            requests, start = self._plan.requests[:steps], time.process_time()
            with self._answers.runner(source, _CALL_SECONDS) as runner:
                done = [_trace(self._plan, place, line) for place, line in enumerate(runner(requests))]
            self._done[source] = len(requests), done
            self._seconds_left -= time.process_time() - start
        return done[:steps]


def _trace(plan: Plan, place: int, line: str) -> str:
    try:
        return traces([plan.steps[place][1].assess(line)])[0]
    except Exception:  # A judge that breaks on a result is for the audit to report.
        return "broken"
