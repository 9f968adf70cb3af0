"""Recognise a known mistake by what an answer does, whatever its code looks like."""

from collections.abc import Mapping

from gridlab.lab.catalogue import Known
from gridlab.lab.model import Cell, Notebook
from gridlab.lab.rehearsal import Rehearsal
from labkit.checks.cases import Outcome
from labkit.checks.plan import Plan
from labkit.checks.practice_hints import behaviour_of

# Most mistakes part ways with an answer within a few cases, and need not be run any further.
_STAGES = (6, 24, None)
_SECONDS = 0.75  # A known mistake is either quick or endless, so it needs less patience than a student's answer.


class Diagnosis:
    """Compares answers to one task with its mistakes. Those are the instructor's code, so they run in the grader."""

    def __init__(
        self, notebook: Notebook, test: Cell, plan: Plan, known: list[Known], files: Mapping[str, bytes]
    ) -> None:
        self._plan = plan
        self._mistakes = [entry for entry in known if entry.kind == "wrong"]
        self._rehearsal = Rehearsal(notebook, test, files)
        self._behaviours: dict[tuple[Known, int | None], list[str]] = {}

    def __call__(self, outcomes: list[Outcome]) -> tuple[str, str] | None:
        """The name and hint of the one mistake that behaves the same on every case."""
        seen = [behaviour_of(outcome) for outcome in outcomes]
        alike = [m for m in self._mistakes if all(self._behaviour(m, cases) == seen[:cases] for cases in _STAGES)]
        return (alike[0].name, alike[0].hint) if len(alike) == 1 else None

    def _behaviour(self, mistake: Known, cases: int | None) -> list[str]:
        if (mistake, cases) not in self._behaviours:
            with self._rehearsal.runner(mistake.spellings[0], _SECONDS) as runner:
                lines = runner(self._plan.requests[:cases])
            steps = zip(self._plan.steps, lines)
            self._behaviours[mistake, cases] = [behaviour_of(case.assess(line)) for (_, case), line in steps]
        return self._behaviours[mistake, cases]
