"""Grade one submission: a pure function from a lab and the submitted files to a result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from gridlab.errors import Ungradable, Unprotected
from gridlab.grading.autograded import autograded_notebook, blank_notebook
from gridlab.grading.executor import Executor
from gridlab.grading.result import Result, TaskResult
from gridlab.grading.scoring import doubt_refused, score_task
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.model import Cell, Lab
from gridlab.notes import AnyFlag, AnyNoMark, AnyRepair, CodeBelowStub, GraderFault, NotHandedIn, TaskInDoubt
from gridlab.repair.submission import repair
from gridlab.sandbox.messages import SandboxError
from gridlab.sandbox.scratch import Files, first_files
from labkit.runner.faults import exception_text

_TRIES = 2


@dataclass(frozen=True)
class Graded:
    """The result, the marked notebooks by file name, and the protections that were missing where it was graded."""

    result: Result
    notebooks: dict[str, bytes] = field(default_factory=dict)
    unprotected: tuple[str, ...] = ()


def failed(lab: Lab, cause: AnyNoMark) -> Graded:
    """No mark. The notebooks are blank ones, in which a person can enter marks."""
    notebooks = {f"{notebook.name}.ipynb": blank_notebook(notebook, cause) for notebook in lab.notebooks}
    return Graded(Result(failure=cause), notebooks)


class Grader:
    """Grades one submission after another. Root may name another `user`, as whom student code then runs."""

    def __init__(self, lab: Lab, user: str = "", before: "Grader | None" = None) -> None:
        self.lab = lab
        self.executor: Executor = Executor(lab, user, before.executor.hosts if before else None)

    def grade(
        self, files: Files, only: str = "", chosen: Mapping[str, str] | None = None, needs_protection: bool = False
    ) -> Graded:
        """Raises nothing but Unprotected. With `only`, other tasks' labkit checks are left out."""
        for _ in range(_TRIES):
            try:
                if needs_protection:
                    self.executor.hosts.require_protection()
                graded = self._grade(files, self.lab.tasks[only][1] if only else None, chosen)
                return replace(graded, result=_flag_doubts(self._doubt_bad_tests(graded.result)))
            except Unprotected:
                raise
            except Ungradable as error:
                return failed(self.lab, error.cause)
            except Exception as error:
                self.close()
                cause = str(error) if isinstance(error, SandboxError) else exception_text(error)
        return failed(self.lab, GraderFault(cause))

    def close(self) -> None:
        self.executor.hosts.close()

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
        return replace(result, tasks=tasks)

    def _grade(self, files: Files, only: Cell | None, chosen: Mapping[str, str] | None = None) -> Graded:
        handed_in = repair(self.lab, files, chosen)
        runs = self.executor.run_all(handed_in, first_files(self.lab, files), only)
        notebooks = {}
        repairs: list[AnyRepair] = []
        flags: list[AnyFlag] = []
        for notebook in self.lab.notebooks:
            name = f"{notebook.name}.ipynb"
            if run := runs.get(notebook):
                repairs += [*run.repaired.repairs, *run.repairs]
                flags += run.repaired.flags
                said = list(dict.fromkeys([*run.repaired.flags, *run.repaired.repairs, *run.repairs]))
                notebooks[name] = autograded_notebook(notebook, run.repaired.pieces, run.outputs, said)
            elif any(cell.is_graded for cell in notebook.cells):
                flags.append(NotHandedIn(notebook.name))
                notebooks[name] = blank_notebook(notebook, flags[-1])
            else:
                notebooks[name] = blank_notebook(notebook, f"{name} was not handed in. It has no tasks.")
        tasks = {
            key: score_task(self.lab, notebook, cell, runs[notebook])
            if notebook in runs
            else TaskResult(0.0, "Not handed in.")
            for key, (notebook, cell) in self.lab.tasks.items()
            if only in (None, cell)
        }
        result = Result(
            doubt_refused(self.lab, tasks, runs),
            repairs=(*dict.fromkeys(repairs),),
            flags=(*dict.fromkeys(flags),),
            unanswered=(*(f"{n.name}/{cell.grade_id}" for n, done in handed_in.items() for cell in done.unanswered),),
            versions={f"{n.name}/{name}": v for n, done in handed_in.items() for name, v in done.versions.items()},
        )
        return Graded(result, notebooks, (*{gap for run in runs.values() for gap in run.unprotected},))


def _flag_doubts(result: Result) -> Result:
    doubts = [
        CodeBelowStub(key) if task.added.may_be_the_answer else TaskInDoubt(key, task.message)
        for key, task in result.tasks.items()
        if task.doubtful or task.added.may_be_the_answer
    ]
    return replace(result, flags=(*doubts, *result.flags))
