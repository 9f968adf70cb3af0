"""Grade one submission: a pure function from a lab and the submitted files to a result."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from gridlab.errors import Ungradable
from gridlab.grading.autograded import autograded_notebook, blank_notebook, card_outputs
from gridlab.grading.diagnosis import Diagnosis
from gridlab.grading.result import Result, TaskResult
from gridlab.grading.scoring import Run, score_task
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.catalogue import known_answers
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.plans import load_plans
from gridlab.repair.cells import Repaired, describe
from gridlab.repair.submission import repair
from gridlab.run.kernel import UNPROTECTED, run_in_kernel
from gridlab.run.outputs import safe_outputs
from labkit.checks.cases import Outcome
from labkit.checks.trial import Plan, run_trial
from labkit.checks.verdict import Failure, Verdict, read_verdict
from labkit.notebook import VERDICT_TYPE
from labkit.runner.faults import exception_text
from labkit.runner.messages import Runner

if TYPE_CHECKING or hasattr(os, "fork"):
    from gridlab.run.sandbox.process import SandboxError
    from gridlab.run.session import ACCIDENT_TEXT, Sandboxes, Session


@dataclass(frozen=True)
class Graded:
    """The result, the marked notebooks by file name, and the protections that were missing where it was graded."""

    result: Result
    notebooks: dict[str, bytes] = field(default_factory=dict)
    unprotected: tuple[str, ...] = ()


def failed(lab: Lab, cause: str, retry: bool = False) -> Graded:
    """No mark. The notebooks are blank ones, in which a person can enter marks."""
    notebooks = {f"{notebook.name}.ipynb": blank_notebook(notebook, cause) for notebook in lab.notebooks}
    return Graded(Result(failure=cause, retry=retry), notebooks)


class Grader:
    """Holds what is the same for a whole class: the plans, the known mistakes and the warm sandboxes."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._diagnoses: dict[Cell, Diagnosis] = {}
        self._sandboxes = None if lab.use_kernel or not hasattr(os, "fork") else Sandboxes(lab.private)
        if self._sandboxes:
            self._sandboxes.get(heavy=False)  # It warms up while the plans are made.

    @cached_property
    def _plans(self) -> dict[Cell, Plan | str]:
        return load_plans(self.lab)

    @cached_property
    def _no_sandbox_because(self) -> str:
        return self._sandboxes.cannot_start() if self._sandboxes else ""

    def close(self) -> None:
        if self._sandboxes:
            self._sandboxes.close()

    @cached_property
    def _model(self) -> Result:
        return self._grade(submission(self.lab, model_answers(self.lab)), None).result

    def _doubt_bad_tests(self, result: Result) -> Result:
        """Points lost on a test that the model answer fails too may be the fault of the test or of the sandbox."""
        tasks = dict(result.tasks)
        for key, task in result.tasks.items():
            notebook, cell = self.lab.tasks[key]
            answer = notebook.answer_to(cell)
            lost = cell.is_test and task.score is not None and task.score < cell.points
            if lost and answer and answer.model != answer.source and self._model.tasks[key].score != cell.points:
                tasks[key] = replace(
                    task, doubtful=True, message=f"The model answer fails this test too. {task.message}"
                )
        doubts = [f"A person should look at {key}. {task.message}" for key, task in tasks.items() if task.doubtful]
        return replace(result, tasks=tasks, notes=(*doubts, *result.notes), flags=(*doubts, *result.flags))

    def grade(self, files: Mapping[str, bytes], only: str = "", chosen: Mapping[str, str] | None = None) -> Graded:
        """Never raises. With `only`, other tasks' labkit checks are left out."""
        try:
            graded = self._grade(files, self.lab.tasks[only][1] if only else None, chosen)
            return replace(graded, result=self._doubt_bad_tests(graded.result))
        except Ungradable as error:
            return failed(self.lab, str(error))
        except Exception as error:
            self.close()
            cause = f"The grader broke, through no fault of the student's ({exception_text(error)}). Grade again."
            return failed(self.lab, cause, retry=True)

    def _grade(self, files: Mapping[str, bytes], only: Cell | None, chosen: Mapping[str, str] | None = None) -> Graded:
        handed_in = repair(self.lab, files, chosen)
        beside = _files_beside(self.lab, files)
        runs: dict[Notebook, Run] = {}
        notebooks, notes, flags = {}, [], []
        for notebook in self.lab.notebooks:
            if notebook not in handed_in:
                flags.append(f"{notebook.name}.ipynb was not handed in, so its tasks earn nothing.")
                notebooks[f"{notebook.name}.ipynb"] = blank_notebook(notebook, flags[-1])
                continue
            repaired = handed_in[notebook]
            run = runs[notebook] = self._run(notebook, repaired, beside, only)
            notes += [*repaired.notes, *run.notes]
            flags += repaired.flags
            said = list(dict.fromkeys([*repaired.flags, *repaired.notes, *run.notes]))
            notebooks[f"{notebook.name}.ipynb"] = autograded_notebook(notebook, repaired.pieces, run.outputs, said)
        tasks = {
            key: score_task(self.lab, notebook, cell, runs[notebook])
            if notebook in runs
            else TaskResult(0.0, "Not handed in.")
            for key, (notebook, cell) in self.lab.tasks.items()
            if only in (None, cell)
        }
        blank = [f"{n.name}/{cell.grade_id}" for n, repaired in handed_in.items() for cell in repaired.unanswered]
        result = Result(tasks, (*dict.fromkeys(flags + notes),), (*dict.fromkeys(flags),), unanswered=(*blank,))
        return Graded(result, notebooks, (*{gap for run in runs.values() for gap in run.unprotected},))

    def _run(self, notebook: Notebook, repaired: Repaired, files: Mapping[str, bytes], only: Cell | None) -> Run:
        language = notebook.metadata.get("kernelspec", {}).get("language", "python")
        if self._sandboxes and language == "python" and not self._no_sandbox_because:
            run = self._run_in_sandbox(self._sandboxes, notebook, repaired, files, only)
        else:
            gaps = [UNPROTECTED, *filter(None, [self._no_sandbox_because])]
            run = Run(repaired, run_in_kernel(self.lab, notebook, repaired.pieces, files), {}, gaps)
            for piece, outputs in run.outputs.items():
                if piece.origin and piece.origin.checked_name:
                    shown = [o["data"][VERDICT_TYPE] for o in outputs if VERDICT_TYPE in o.get("data", ())]
                    lost = _broken(piece.origin, "The test cell was interrupted before it gave a result.")
                    run.verdicts[piece.origin] = read_verdict(shown[-1]) if shown else lost
        for piece in repaired.pieces:
            origin = piece.origin
            if origin and origin in run.verdicts:
                run.outputs[piece] = card_outputs(run.verdicts[origin], origin.points)
            elif run.outputs.get(piece):
                visible = origin.source if origin and origin.is_test else piece.source
                run.outputs[piece] = safe_outputs(run.outputs[piece], piece.source, visible)
        return run

    def _run_in_sandbox(
        self,
        sandboxes: "Sandboxes",
        notebook: Notebook,
        repaired: Repaired,
        files: Mapping[str, bytes],
        only: Cell | None,
    ) -> Run:
        session = Session(self.lab, sandboxes, repaired.pieces, files, forgiving=notebook.uses_labkit)
        verdicts: dict[Cell, Verdict] = {}
        try:
            for place, piece in enumerate(repaired.pieces):
                if (test := piece.origin) and test.checked_name and only in (None, test):
                    earlier = {verdict.title: verdict for verdict in verdicts.values()}
                    verdicts[test] = self._verdict(notebook, test, session.runner(place), earlier)
            session.run_to(len(repaired.pieces))
        finally:
            session.end()
        notes = []
        for piece, accidents in session.lost.items():
            for line, accident in accidents.items():
                error = {"output_type": "error", "ename": "Stopped", "evalue": ACCIDENT_TEXT[accident], "line": line}
                session.outputs.setdefault(piece, []).insert(0, error)
                if not (piece.origin and piece.origin.is_test):
                    lines = piece.source.splitlines()
                    what = f"the line `{lines[line - 1].strip()[:80]}`" if 0 < line <= len(lines) else "a part"
                    where = describe(piece.origin) if piece.origin else "a cell"
                    notes.append(f"Left out {what} of {where}. {ACCIDENT_TEXT[accident]}")
        return Run(repaired, session.outputs, verdicts, session.missing_protections(), bool(session.lost), tuple(notes))

    def _verdict(self, notebook: Notebook, test: Cell, runner: Runner, earlier: Mapping[str, Verdict]) -> Verdict:
        plan = self._plans[test]
        if isinstance(plan, str):
            return _broken(test, plan)

        def diagnose(outcomes: list[Outcome]) -> tuple[str, str] | None:
            if test not in self._diagnoses:
                known = known_answers(self.lab, test.task_id)
                self._diagnoses[test] = Diagnosis(notebook, test, plan, known, self.lab.files)
            return self._diagnoses[test](outcomes)

        try:
            return run_trial(plan, runner, earlier, diagnose)
        except (Ungradable, SandboxError, OSError, EOFError):
            raise
        except Exception as error:
            return _broken(test, exception_text(error))


def _broken(test: Cell, cause: str) -> Verdict:
    return Verdict(test.checked_name, "broken", failure=Failure(problem=cause))


def _files_beside(lab: Lab, submitted: Mapping[str, bytes]) -> dict[str, bytes]:
    """The student's helper files, under the lab's own. A submitted labkit is never used."""
    taken = {name.partition("/")[0] for name in lab.hidden} | {"labkit", "labkit.py", "gridlab", "gridlab.py"}
    theirs = {
        n: c for n, c in submitted.items() if not n.lower().endswith(".ipynb") and n.partition("/")[0] not in taken
    }
    return theirs | {
        name: content for name, content in lab.files.items() if not (name in lab.editable and name in theirs)
    }
