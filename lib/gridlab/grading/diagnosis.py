"""Recognise a known mistake by what an answer does, whatever its code looks like.

Equal results prove the mistake if no constant and no unrelated mutants of the model answer give them too.
What each mistake does is worked out once per version of the lab: at its release, or else when it is first needed.
The shipped labs bring it along.
"""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property
from itertools import chain

import msgspec

from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.cache import Cached
from gridlab.lab.known_answers import AnswerKind, Known, known_answers
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.mutants import are_related, mutants
from gridlab.lab.time_limits import timed_plans
from labkit.checks.behaviour import short_digest
from labkit.checks.hinting import Mistake, traces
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
_EARLY_STAGES = (6, 24)  # Most answers part ways within a few steps, and need not be run any further.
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
        stages = *_EARLY_STAGES, len(self._plan.steps)
        return all(self._traces(source, steps) == list(seen[:steps]) for steps in stages)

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


def run_known_mistakes(lab: Lab) -> None:
    """Run every known mistake now, so that grading need not."""
    if (done := Cached(lab, "mistakes", b"")).read():
        return
    for notebook, test in lab.tasks.values():
        if isinstance(plan := timed_plans(lab).get(test), Plan):
            with suppress(Exception):  # A judge that breaks on a mistake is for the audit to report.
                Diagnosis(lab, notebook, test, plan).run_all()
    done.write(b"run")


class Run(msgspec.Struct, array_like=True):
    """What a mistake did on the first steps, of which it was `asked` so many. It does fewer if it has an accident."""

    asked: int = 0
    traces: tuple[str, ...] = ()
    evidence: Evidence | None = None


class Runs(msgspec.Struct):
    """Those of a task's mistakes, in order. `made_from` is a digest of the code and the inputs."""

    made_from: str
    runs: list[Run]


def cached_runs(lab: Lab, task: str) -> Cached:
    """It holds the task's `Runs` as JSON."""
    return Cached(lab, f"mistakes-{[*lab.tasks].index(task)}", b"")


class Diagnosis:
    """Compares answers to one task with its mistakes. Those are the instructor's code, so they run in the grader."""

    def __init__(self, lab: Lab, notebook: Notebook, test: Cell, plan: Plan) -> None:
        self._lab, self._notebook, self._test, self._plan = lab, notebook, test, plan
        self._mistakes = [entry for entry in known_answers(lab, test.task_id) if entry.kind is AnswerKind.WRONG]
        self._cached = cached_runs(lab, next(key for key, (_, cell) in lab.tasks.items() if cell is test))
        code = [cell.model for cell in (notebook.answer_to(test), test) if cell]
        inputs = [case.key for _, case in plan.steps if self._mistakes]  # A check may draw others in each process.
        self._made_from = short_digest("".join([*code, *(m.spellings[0] for m in self._mistakes), *inputs]))
        kept = msgspec.json.decode(self._cached.read() or b"null", type=Runs | None)
        self._runs: dict[Known, Run] = defaultdict(Run)
        self._runs.update(zip(self._mistakes, kept.runs if kept and kept.made_from == self._made_from else ()))
        self._has_news = False

    def __call__(self, seen: list[str]) -> Mistake | None:
        """The one mistake that has these traces, if they are telling."""
        alike = self._mistakes
        for steps in (*_EARLY_STAGES, len(self._plan.steps)):
            alike = [mistake for mistake in alike if self._traces(mistake, steps) == seen[:steps]]
        evidence = self._evidence_of(alike[0]) if len(alike) == 1 else Evidence.NONE
        self._keep()
        if evidence is Evidence.NONE:
            return None
        return Mistake(alike[0].name, alike[0].hint, seen, evidence is Evidence.WEAK)

    def run_all(self) -> None:
        for mistake in self._mistakes:
            self._evidence_of(mistake)
        self._keep()

    def _keep(self) -> None:
        if self._has_news:
            self._cached.write(msgspec.json.encode(Runs(self._made_from, [self._runs[m] for m in self._mistakes])))
        self._has_news = False

    def _evidence_of(self, mistake: Known) -> Evidence:
        run = self._runs[mistake]
        if not run.evidence:
            run.evidence, self._has_news = self._rivals.evidence(self._traces(mistake, len(self._plan.steps))), True
        return run.evidence

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self._notebook, self._test, self._lab.files, self._plan)

    @cached_property
    def _answers(self) -> AnswerRunner:
        return AnswerRunner(self._notebook, self._test, self._lab.files)

    def _traces(self, mistake: Known, steps: int) -> list[str]:
        run = self._runs[mistake]
        if len(run.traces) == run.asked < min(steps, len(self._plan.steps)):
            requests = self._plan.requests[:steps]
            with self._answers.runner(mistake.spellings[0], self._plan.limits.call) as runner:
                lines = runner(requests)
            done = traces([case.assess(line) for (_, case), line in zip(self._plan.steps, lines)])
            run.asked, run.traces, self._has_news = len(requests), tuple(done), True
        return list(run.traces[:steps])
