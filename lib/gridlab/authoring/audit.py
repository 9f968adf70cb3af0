"""Grade a lab's known answers and mutants with the real grader, and sort what comes of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum

from gridlab.authoring.practice_cases import GUESS_SHARE
from gridlab.errors import GridlabError
from gridlab.grading.result import Result
from gridlab.grading.workers import Job, grade_all
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.known_answers import known_answers
from gridlab.lab.model import Cell, Lab
from gridlab.lab.mutants import Mutant, are_related, mutants

_MUTATED = 2  # The right answers, besides the model, whose mutants test the hints.


class FlawKind(Enum):
    UNMARKED = "Could not be marked"
    REFUSED = "A right answer was refused"
    PASSED = "A known mistake earns full marks"
    GUESS_PAYS = "A guess earns too much"
    WRONG_HINT = "A mistake gets the hint of another"


@dataclass(frozen=True)
class Flaw:
    """What went wrong with one known answer."""

    kind: FlawKind
    answer: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.kind.value}: {self.answer}\n{self.detail}".strip()


@dataclass(frozen=True)
class _Trial:
    tasks: tuple[str, ...]
    answer: Cell
    kind: str  # wrong, guess, right, mutant (of the model) or slip (a mutant of another right answer)
    name: str
    source: str
    held_out: bool = False
    mutant: Mutant | None = None
    origin: str = ""  # The right answer that it is a mutant of.


@dataclass
class Findings:
    """For one task. `counts` has, per kind of answer, how many were marked rightly and how many there were."""

    counts: dict[str, list[int]] = field(default_factory=dict)
    faults: list[Flaw] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    survivors: list[str] = field(default_factory=list)
    false_hints: list[str] = field(default_factory=list)

    def count(self, kind: str, good: bool) -> bool:
        tally = self.counts.setdefault(kind, [0, 0])
        tally[:] = tally[0] + good, tally[1] + 1
        return good


def audit(
    lab: Lab, task: str, with_mutants: bool, workers: int, progress: Callable[[int, int], None]
) -> dict[str, Findings]:
    """The findings per autograded task, or for the one task that is named."""
    tested = [key for key, (notebook, cell) in lab.tasks.items() if cell.is_test and notebook.answer_to(cell)]
    if task and task not in tested:
        raise GridlabError(f"{lab.name} has no autograded task {task}. Its tasks are: {', '.join(tested)}.")
    trials = [t for t in _trials(lab, tested, with_mutants) if not task or task in t.tasks]
    model = model_answers(lab)
    jobs = (
        Job(number, submission(lab, model | {t.answer: t.source}), t.tasks[0] if len(t.tasks) == 1 else "")
        for number, t in enumerate(trials)
    )
    results: dict[int, Result] = {}
    for number, graded in grade_all(lab, jobs, workers):
        results[number] = graded.result
        progress(len(results), len(trials))
    findings = {key: Findings() for key in ([task] if task else tested)}
    for number, trial in enumerate(trials):
        if trial.kind != "slip":
            _record(lab, trial, results[number], findings[task or trial.tasks[0]])
    for key, found in findings.items():
        _judge_hints([(t, results[n]) for n, t in enumerate(trials) if key in t.tasks], key, found)
    return findings


def _trials(lab: Lab, tested: list[str], with_mutants: bool) -> Iterator[_Trial]:
    tests: dict[Cell, list[str]] = {}
    for key in tested:
        notebook, test = lab.tasks[key]
        answer = notebook.answer_to(test)
        assert answer
        tests.setdefault(answer, []).append(key)
        yield _Trial((key,), answer, "right", "the model answer", answer.model)
        for known in known_answers(lab, test.task_id):
            for number, spelling in enumerate(known.spellings):
                yield _Trial((key,), answer, known.kind, known.name, spelling, held_out=number > 0)
    # A mutant is caught if any test of its answer notices it.
    for answer, keys in tests.items() if with_mutants else ():
        yield from (_Trial(tuple(keys), answer, "mutant", m.diff, m.source, mutant=m) for m in mutants(answer.model))
        for key in keys:
            entries = known_answers(lab, lab.tasks[key][1].task_id)
            rights = [k for k in entries if k.kind == "right" and any(other.kind == "wrong" for other in entries)]
            for right in rights[:_MUTATED]:
                for m in mutants(right.spellings[0]):
                    yield _Trial((key,), answer, "slip", m.diff, m.source, mutant=m, origin=right.name)


def _judge_hints(graded: list[tuple[_Trial, Result]], key: str, findings: Findings) -> None:
    """A mutant's cause is known: it is the changed line. One hint cannot be true of unrelated lines of one answer."""
    hinted: dict[tuple[str, str], list[Mutant]] = {}
    for trial, result in graded:
        verdict = result.tasks[key].verdict if trial.mutant and not result.failure else None
        if trial.mutant and verdict and verdict.mistake:
            hinted.setdefault((verdict.mistake, trial.origin), []).append(trial.mutant)
    for (mistake, origin), found in hinted.items():
        is_sound = are_related(found)
        for _ in found:
            findings.count("true hint", is_sound)
        if not is_sound:
            diffs = "\n".join({mutant.line: mutant.diff for mutant in found}.values())
            findings.false_hints.append(f"{mistake!r} is said of each change to {origin or 'the model'}:\n{diffs}")


def _record(lab: Lab, trial: _Trial, result: Result, findings: Findings) -> None:
    name = f"{trial.name} (a further spelling)" if trial.held_out else trial.name
    tasks = [result.tasks[key] for key in trial.tasks] if not result.failure else []
    if result.failure or any(task.score is None for task in tasks):
        cause = str(result.failure or tasks[0].message)
        if not any(fault.detail == cause for fault in findings.faults):  # A broken check breaks for every answer.
            findings.faults.append(Flaw(FlawKind.UNMARKED, name, cause))
        return
    score = sum(task.score or 0 for task in tasks)
    maximum = sum(lab.tasks[key][1].points for key in trial.tasks)
    full = score == maximum and all(
        task.verdict.status == "passed" if task.verdict else not task.message for task in tasks
    )
    verdict = tasks[0].verdict
    if trial.kind == "mutant":
        if not findings.count("mutant", not full):
            findings.survivors.append(trial.name)
    elif trial.kind == "right":
        if not findings.count("right", full):
            findings.faults.append(Flaw(FlawKind.REFUSED, name, tasks[0].message))
    elif trial.kind == "guess":
        if not findings.count("guess", score <= GUESS_SHARE * maximum):
            findings.faults.append(Flaw(FlawKind.GUESS_PAYS, name, f"It earns {score:g} of {maximum:g} points."))
    elif not findings.count("wrong", not full):
        findings.faults.append(Flaw(FlawKind.PASSED, name))
    elif verdict and not findings.count("hint", verdict.mistake == trial.name):
        if verdict.mistake:
            findings.faults.append(Flaw(FlawKind.WRONG_HINT, name, f"It is taken for {verdict.mistake!r}."))
        else:
            findings.remarks.append(f"Caught, but its results do not prove it, so it gets no hint: {name}")
