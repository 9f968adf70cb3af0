"""Recognise a known mistake by what an answer does, whatever its code looks like.

What each mistake does is worked out once per version of the lab: at its release, or else when it is first needed.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

import msgspec

from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.cache import Cached
from gridlab.lab.known_answers import Known, known_answers
from gridlab.lab.model import Cell, Lab, Notebook
from labkit.checks.cases import Outcome
from labkit.checks.plan import Plan
from labkit.checks.practice_hints import traces

# Most mistakes part ways with an answer within a few cases, and need not be run any further.
_EARLY_STAGES = (6, 24)


def run_known_mistakes(lab: Lab, plans: Mapping[Cell, Plan | str]) -> None:
    """Run every known mistake now, so that grading need not."""
    for notebook, test in lab.tasks.values():
        if isinstance(plan := plans.get(test), Plan):
            with suppress(Exception):  # A judge that breaks on a mistake is for the audit to report.
                Diagnosis(lab, notebook, test, plan).run_all()


class Diagnosis:
    """Compares answers to one task with its mistakes. Those are the instructor's code, so they run in the grader."""

    def __init__(self, lab: Lab, notebook: Notebook, test: Cell, plan: Plan) -> None:
        self._lab, self._notebook, self._test, self._plan = lab, notebook, test, plan
        self._mistakes = [entry for entry in known_answers(lab, test.task_id) if entry.kind == "wrong"]
        # A check may draw other inputs in each process.
        inputs = hashlib.sha256(b"".join(request.arguments for request in plan.requests)).digest()
        place = f"{lab.notebooks.index(notebook)}-{notebook.cells.index(test)}"
        self._cached = {m: Cached(lab, f"mistake-{place}-{n}", inputs) for n, m in enumerate(self._mistakes)}
        # How many steps each was asked, and what it did. It does fewer if it has an accident.
        self._done: dict[Known, tuple[int, list[str]]] = {
            mistake: msgspec.convert(json.loads(cached.read() or "[0, []]"), tuple[int, list[str]])
            for mistake, cached in self._cached.items()
        }

    def __call__(self, outcomes: list[Outcome]) -> tuple[str, str] | None:
        """The name and hint of the one mistake that behaves the same on every case."""
        seen, alike = traces(outcomes), self._mistakes
        for steps in (*_EARLY_STAGES, len(self._plan.steps)):
            alike = [mistake for mistake in alike if self._traces(mistake, steps) == seen[:steps]]
        return (alike[0].name, alike[0].hint) if len(alike) == 1 else None

    def run_all(self) -> None:
        for mistake in self._mistakes:
            self._traces(mistake, len(self._plan.steps))

    @cached_property
    def _answers(self) -> AnswerRunner:
        return AnswerRunner(self._notebook, self._test, self._lab.files)

    def _traces(self, mistake: Known, steps: int) -> list[str]:
        asked, done = self._done[mistake]
        if len(done) == asked < min(steps, len(self._plan.steps)):
            requests = self._plan.requests[:steps]
            with self._answers.runner(mistake.spellings[0], self._plan.limits.call) as runner:
                lines = runner(requests)
            done = traces([case.assess(line) for (_, case), line in zip(self._plan.steps, lines)])
            self._done[mistake] = len(requests), done
            self._cached[mistake].write(json.dumps(self._done[mistake]).encode())
        return done[:steps]
