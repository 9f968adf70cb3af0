"""From what happened when a notebook ran to the result of each task."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gridlab.grading.result import TaskResult
from gridlab.lab.model import NEEDS_ATTEMPT, Cell, Lab, Notebook
from gridlab.notes import LineLeftOut
from gridlab.render.text import figure, in_full
from gridlab.repair.cells import Added, Piece, Repaired
from gridlab.sandbox.outputs import Output, shown
from labkit.checks.verdict import Verdict
from labkit.runner.messages import FaultKind, Raised
from labkit.source import bindings, words

_MAX_NAMED = 3


@dataclass(frozen=True)
class NotebookRun:
    """A repaired notebook with its outputs, and the verdicts of its labkit tests."""

    repaired: Repaired
    outputs: dict[Piece, list[Output]]
    verdicts: dict[Cell, Verdict]
    unprotected: list[str]
    lost: Mapping[Piece, Mapping[int, FaultKind]] = field(default_factory=dict)  # The accidents, by line.
    repairs: tuple[LineLeftOut, ...] = ()
    refused: Mapping[Piece, list[str]] = field(default_factory=dict)  # What the sandbox forbade.
    failed_lines: Mapping[Piece, int] = field(default_factory=dict)  # Where each cell's first error was raised.


def score_task(lab: Lab, notebook: Notebook, cell: Cell, run: NotebookRun) -> TaskResult:
    """Points that are lost while the answer may lie in an added cell are for a person to confirm."""
    task, answer = _score(lab, notebook, cell, run), notebook.answer_to(cell)
    added = run.repaired.added.get(answer, Added()) if answer else Added()
    if cell.is_test and task.score == cell.points:
        return replace(task, added=Added(added.cells))
    return replace(task, added=added, doubtful=task.doubtful or (cell.is_test and added.may_be_the_answer))


def _score(lab: Lab, notebook: Notebook, cell: Cell, run: NotebookRun) -> TaskResult:
    answer = notebook.answer_to(cell)
    piece, answered = run.repaired.piece_of(cell), run.repaired.piece_of(answer)
    assert piece, "every graded cell is restored"
    code = run.repaired.code[answer] if answer else ""
    if cell in run.verdicts:
        return replace(_from_verdict(run.verdicts[cell], cell, answered or piece, run), code=code)
    if cell.is_test and _lacks_attempt(notebook, cell, run.repaired):
        return TaskResult(0.0, "Not attempted.", code=code)
    if cell.is_test:
        task = _plain_score(cell, run.outputs.get(piece, []), lab.ignored_stderr)
        if answer and answered and answer not in run.repaired.unanswered:
            task = _with_cause(task, answer, _errors(run, answered), _errors(run, piece))
        line = run.failed_lines.get(piece, 0)
        timed_out = run.lost.get(piece, {}).get(line) is FaultKind.TIMEOUT
        return replace(task, code=code, failed_line=line, timed_out=timed_out)
    if cell in run.repaired.unanswered and cell not in run.repaired.added:
        return TaskResult(0.0, "Not attempted.")
    outputs = [output for shower in _showing(run.repaired.pieces, piece) for output in run.outputs.get(shower, [])]
    return TaskResult(None, code=code, **shown(outputs)._asdict())


def _errors(run: NotebookRun, piece: Piece) -> list[Output]:
    return [output for output in run.outputs.get(piece, []) if output["output_type"] == "error"]


def _with_cause(task: TaskResult, answer: Cell, in_answer: list[Output], in_test: list[Output]) -> TaskResult:
    """A plain test that misses a name of the answer only echoes the error at which the answer's cell stopped."""
    missed = {word for error in in_test[:1] if error["ename"] == "NameError" for word in words(error["evalue"])}
    if not task.message or not in_answer or missed.isdisjoint(bindings(answer.model)):
        return task
    cause = "\n".join(in_answer[0]["traceback"])
    return replace(task, message=f"The answer cell stopped with {cause}\nSo the test met {task.message}", raised=None)


def _lacks_attempt(notebook: Notebook, test: Cell, repaired: Repaired) -> bool:
    if NEEDS_ATTEMPT not in test.metadata.get("tags", ()):
        return False
    used = [cell for cell in notebook.cells if cell.is_answer and bindings(cell.model).keys() & words(test.full)]
    return all(cell in repaired.unanswered and cell not in repaired.added for cell in [notebook.answer_to(test), *used])


def doubt_refused(
    lab: Lab, tasks: dict[str, TaskResult], runs: Mapping[Notebook, NotebookRun]
) -> dict[str, TaskResult]:
    """Points that an attempt lost after the sandbox refused something are for a person to confirm."""
    keys = {cell: key for key, (_, cell) in lab.tasks.items() if key in tasks and cell.is_test}
    tasks = dict(tasks)
    earlier: list[str] = []
    for notebook, run in runs.items():
        for piece in run.repaired.pieces:
            test, refused = piece.origin, [*dict.fromkeys(run.refused.get(piece, []) + earlier)]
            if test not in run.verdicts:  # Later cells may need what this one was to make. Checks stand alone.
                earlier = refused[:_MAX_NAMED]
            if not refused or not test or test not in keys or notebook.answer_to(test) in run.repaired.unanswered:
                continue
            task = tasks[keys[test]]
            if task.score is not None and task.score < test.points:
                said = f"The sandbox refused {', '.join(refused[:_MAX_NAMED])}, which may have cost these points."
                tasks[keys[test]] = replace(task, doubtful=True, message=f"{said} {task.message}")
    return tasks


def _from_verdict(verdict: Verdict, test: Cell, answer: Piece, run: NotebookRun) -> TaskResult:
    if verdict.status == "broken":
        return TaskResult(None, verdict.text(), verdict, doubtful=True)
    failure = verdict.failure
    undefined = failure is not None and failure.lacks_a_name
    errors = _errors(run, answer)
    unreadable = [error for error in errors if error["ename"] in ("SyntaxError", "IndentationError", "TabError")]
    # The rest of a cell runs on after an error, so a failed check may be only the echo of that error.
    if failure and (causes := unreadable or (errors if undefined else [])):
        cause = "\n".join(causes[0]["traceback"])
        if unreadable and failure.fault_kind in (FaultKind.MISSING, FaultKind.UNWRITTEN):
            failure = replace(failure, problem=f"The answer cell did not run: {cause}", hint="")
        else:
            failure = replace(failure, problem=f"{failure.problem}\nA line of the answer cell failed: {cause}".strip())
        verdict = replace(verdict, failure=failure)
    # A statement that was left out for being slow may have been needed after all.
    return TaskResult(verdict.points(test.points), verdict.text(), verdict, doubtful=undefined and bool(run.lost))


def _showing(pieces: list[Piece], answer: Piece) -> list[Piece]:
    """A manually marked cell, and the cells up to the next task, which show it at work."""
    showing = [answer]
    for piece in pieces[pieces.index(answer) + 1 :]:
        if answer.kind != "code" or (piece.origin and (piece.origin.is_answer or piece.origin.is_graded)):
            break
        showing.append(piece)
    return showing


def _plain_score(test: Cell, outputs: list[Output], ignored_stderr: str) -> TaskResult:
    """nbgrader's rule: an error or any stderr earns nothing, a number is partial credit, all else earns full marks."""
    for output in outputs:
        if output["output_type"] == "error":
            return TaskResult(0.0, "\n".join(output["traceback"]), raised=Raised(output["ename"], output["evalue"]))
        if output.get("name") == "stderr" and not (ignored_stderr and re.search(ignored_stderr, output["text"])):
            return TaskResult(0.0, f"The test cell wrote to stderr: {output['text'][:500]}")
        if output["output_type"] == "execute_result":
            try:
                score = float(output["data"]["text/plain"])
            except ValueError:
                break
            if score > test.points:
                return TaskResult(
                    None,
                    f"The test gave {in_full(score)} points, but is worth {in_full(test.points)}.",
                    doubtful=True,
                )
            if 0 <= score < test.points:
                return TaskResult(score, f"The tests gave {figure(score, 6)} of {figure(test.points, 6)} points.")
            break
    return TaskResult(test.points)
