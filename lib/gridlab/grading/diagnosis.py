"""Recognise a known mistake by what an answer does, whatever its code looks like.

What each mistake does is worked out once per version of the lab: at its release, or else when it is first needed.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

import msgspec

from gridlab.grading.evidence import Evidence, Rivals
from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.cache import Cached
from gridlab.lab.known_answers import Known, known_answers
from gridlab.lab.model import Cell, Lab, Notebook
from labkit.checks.hinting import Mistake, traces
from labkit.checks.plan import Plan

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
        self._judged = {m: Cached(lab, f"evidence-{place}-{n}", inputs) for n, m in enumerate(self._mistakes)}
        self._evidence: dict[Known, Evidence] = {}
        # How many steps each was asked, and what it did. It does fewer if it has an accident.
        self._done: dict[Known, tuple[int, list[str]]] = {
            mistake: msgspec.convert(json.loads(cached.read() or "[0, []]"), tuple[int, list[str]])
            for mistake, cached in self._cached.items()
        }

    def __call__(self, seen: list[str]) -> Mistake | None:
        """The one mistake that has these traces, if they are telling."""
        alike = self._mistakes
        for steps in (*_EARLY_STAGES, len(self._plan.steps)):
            alike = [mistake for mistake in alike if self._traces(mistake, steps) == seen[:steps]]
        if len(alike) != 1 or (evidence := self._evidence_of(alike[0])) is Evidence.NONE:
            return None
        return Mistake(alike[0].name, alike[0].hint, seen, evidence is Evidence.WEAK)

    def run_all(self) -> None:
        for mistake in self._mistakes:
            self._evidence_of(mistake)

    def _evidence_of(self, mistake: Known) -> Evidence:
        if mistake not in self._evidence:
            seen = self._traces(mistake, len(self._plan.steps))
            if not (value := self._judged[mistake].read()):
                self._judged[mistake].write(value := self._rivals.evidence(seen).value.encode())
            self._evidence[mistake] = Evidence(value.decode())
        return self._evidence[mistake]

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self._notebook, self._test, self._lab.files, self._plan)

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
