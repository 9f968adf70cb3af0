"""Recognise a known mistake by what an answer does, whatever its code looks like."""

import contextlib
import functools
import io
from types import CodeType
from typing import Any

from gridlab.disk import folder_with
from gridlab.lab.catalogue import Known, cells_of
from gridlab.lab.model import Cell, Notebook
from gridlab.lab.source_text import without_writefile, written_file
from labkit.checks.cases import Outcome
from labkit.checks.trial import Plan
from labkit.runner.here import run_here

# Most mistakes part ways with an answer within a few cases, and need not be run any further.
_STAGES = (6, 24, None)
_SECONDS = 0.75  # A known mistake is either quick or endless, so it needs less patience than a student's answer.


class Diagnosis:
    """Compares answers to one task with its mistakes. Those are the instructor's code, so they run in the grader."""

    def __init__(self, notebook: Notebook, test: Cell, plan: Plan, known: list[Known]) -> None:
        self._notebook, self._test, self._plan = notebook, test, plan
        self._mistakes = [entry for entry in known if entry.kind == "wrong"]
        self._behaviours: dict[tuple[Known, int | None], list[str]] = {}

    def __call__(self, outcomes: list[Outcome]) -> tuple[str, str] | None:
        """The name and hint of the one mistake that behaves the same on every case."""
        seen = [outcome.behaviour for outcome in outcomes]
        alike = [m for m in self._mistakes if all(self._behaviour(m, cases) == seen[:cases] for cases in _STAGES)]
        return (alike[0].name, alike[0].hint) if len(alike) == 1 else None

    def _behaviour(self, mistake: Known, cases: int | None) -> list[str]:
        if (mistake, cases) not in self._behaviours:
            requests = self._plan.requests[:cases]
            sources = self._sources(mistake)
            programs = {written_file(s): without_writefile(s).encode() for s in sources if written_file(s)}
            namespace: dict[str, Any] = {"__name__": "__main__", "In": ["", *sources]}
            with folder_with(programs) as folder, contextlib.chdir(folder):
                for source in sources:
                    # As in the sandbox, a cell that fails leaves the others to run.
                    with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
                        exec(_compiled(source), namespace)
                lines = run_here(requests, namespace, _SECONDS)
            steps = zip(self._plan.steps, lines)
            self._behaviours[mistake, cases] = [case.assess(line).behaviour for (_, case), line in steps]
        return self._behaviours[mistake, cases]

    def _sources(self, mistake: Known) -> list[str]:
        """The model's cells up to the test, with the mistake for an answer."""
        answer = self._notebook.answer_to(self._test)
        sources = []
        for cell in self._notebook.cells[: self._notebook.cells.index(self._test)]:
            if cell is answer:
                sources += cells_of(mistake.spellings[0])
            elif cell.kind == "code" and not (cell.is_graded or cell.is_demonstration or written_file(cell.model)):
                sources += [cell.model] * (cell.is_answer or "explore." not in cell.model)
        return sources


@functools.cache
def _compiled(source: str) -> CodeType:
    return compile("" if written_file(source) else source, "<known mistake>", "exec", dont_inherit=True)
