"""Grade a lab's known answers and mutants with the real grader, on its checks and on practice, and sort the results."""

import json
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import chain, zip_longest

from gridlab.authoring.practice import Built, build_practice
from gridlab.authoring.practice_cases import GUESS_SHARE
from gridlab.errors import GridlabError
from gridlab.grading.result import Result
from gridlab.grading.workers import Job, grade, grade_all
from gridlab.lab.answers import model_answers, submission
from gridlab.lab.cache import Cached, code_version
from gridlab.lab.known_answers import AnswerKind, known_answers
from gridlab.lab.model import Cell, Lab
from gridlab.lab.mutants import Mutant, are_related, mutants
from gridlab.render.text import figure

_MUTATED = 2  # The right answers, besides the model, whose mutants test the hints.

_COUNTED = 30  # The mutants that a release tries.
_COUNTED_IF_SLOW = 8  # Where each is graded by running the whole notebook, as plain tests need.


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
class _Audited:
    tasks: tuple[str, ...]
    answer: Cell
    kind: AnswerKind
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


@dataclass(frozen=True)
class PracticeFindings:
    """For one task. Only a refused right answer is a fault, since practice cannot be as thorough as the hidden set."""

    built: Built
    counts: Mapping[str, list[int]]
    faults: list[Flaw]
    missed: list[str]
    false_hints: list[str]


@dataclass(frozen=True)
class MutantCount:
    caught: int
    tried: int
    made: int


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
        if trial.kind is not AnswerKind.SLIP:
            _record(lab, trial, results[number], findings[task or trial.tasks[0]])
    for key, found in findings.items():
        _judge_hints([(t, results[n]) for n, t in enumerate(trials) if key in t.tasks], key, found)
    return findings


def _trials(lab: Lab, tested: list[str], with_mutants: bool) -> Iterator[_Audited]:
    tests: dict[Cell, list[str]] = {}
    for key in tested:
        notebook, test = lab.tasks[key]
        answer = notebook.answer_to(test)
        assert answer
        tests.setdefault(answer, []).append(key)
        yield _Audited((key,), answer, AnswerKind.RIGHT, "the model answer", answer.model)
        for known in known_answers(lab, test.task_id):
            for number, spelling in enumerate(known.spellings):
                yield _Audited((key,), answer, known.kind, known.name, spelling, held_out=number > 0)
    # A mutant is caught if any test of its answer notices it.
    for answer, keys in tests.items() if with_mutants else ():
        yield from (
            _Audited(tuple(keys), answer, AnswerKind.MUTANT, m.diff, m.source, mutant=m) for m in mutants(answer.model)
        )
        for key in keys:
            entries = known_answers(lab, lab.tasks[key][1].task_id)
            rights = [
                k
                for k in entries
                if k.kind is AnswerKind.RIGHT and any(other.kind is AnswerKind.WRONG for other in entries)
            ]
            for right in rights[:_MUTATED]:
                for m in mutants(right.spellings[0]):
                    yield _Audited((key,), answer, AnswerKind.SLIP, m.diff, m.source, mutant=m, origin=right.name)


def _judge_hints(graded: list[tuple[_Audited, Result]], key: str, findings: Findings) -> None:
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


def _record(lab: Lab, trial: _Audited, result: Result, findings: Findings) -> None:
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
    if trial.kind is AnswerKind.MUTANT:
        if not findings.count(trial.kind, not full):
            findings.survivors.append(trial.name)
    elif trial.kind is AnswerKind.RIGHT:
        if not findings.count(trial.kind, full):
            findings.faults.append(Flaw(FlawKind.REFUSED, name, tasks[0].message))
    elif trial.kind is AnswerKind.GUESS:
        if not findings.count(trial.kind, score <= GUESS_SHARE * maximum):
            findings.faults.append(
                Flaw(FlawKind.GUESS_PAYS, name, f"It earns {figure(score)} of {figure(maximum)} points.")
            )
    elif not findings.count(trial.kind, not full):
        findings.faults.append(Flaw(FlawKind.PASSED, name))
    elif verdict and not findings.count("hint", verdict.mistake == trial.name):
        if verdict.mistake:
            findings.faults.append(Flaw(FlawKind.WRONG_HINT, name, f"It is taken for {verdict.mistake!r}."))
        else:
            findings.remarks.append(f"Caught, but its results do not prove it, so it gets no hint: {name}")


def audit_practice(
    lab: Lab, task: str, from_hidden: bool, with_mutants: bool, workers: int, progress: Callable[[int, int], None]
) -> dict[str, PracticeFindings]:
    built = build_practice(lab, lab.tasks[task][1] if task else None, from_hidden)
    if not built:
        return {}
    findings = audit(_as_practised(lab, built), task, with_mutants, workers, progress)
    return {key: _sorted(built[cell], findings[key]) for key, (_, cell) in lab.tasks.items() if cell in built}


def _as_practised(lab: Lab, built: Mapping[Cell, Built]) -> Lab:
    """The lab with practice in place of its hidden checks, so that known answers still run in the sandbox."""

    def practised(cell: Cell) -> Cell:
        if cell not in built or not cell.check:
            return cell
        check = cell.check.variable
        added = f"{check}._plan.groups += read_practice({dict(built[cell].entry)!r}).groups"
        as_released = f"{check}._plan.do_without_model(); {check}._plan.deferred.clear()"
        lines = [
            cell.source,
            as_released,
            "from labkit.checks.practice import read_practice",
            added,
            f"{check}.report()",
        ]
        return replace(cell, full="\n".join(lines))

    notebooks = tuple(replace(notebook, cells=tuple(map(practised, notebook.cells))) for notebook in lab.notebooks)
    return replace(lab, notebooks=notebooks, fingerprint=f"{lab.fingerprint} practice")


def _sorted(built: Built, found: Findings) -> PracticeFindings:
    faults = [fault for fault in found.faults if fault.kind in (FlawKind.REFUSED, FlawKind.UNMARKED)]
    missed = [fault.answer for fault in found.faults if fault.kind is FlawKind.PASSED]
    return PracticeFindings(built, found.counts, faults, missed, found.false_hints)


def count_mutants(lab: Lab) -> MutantCount:
    cached = Cached(lab, "mutants", code_version("gridlab/authoring/audit.py").encode())
    if not (content := cached.read()):
        cached.write(content := json.dumps(_counted(lab)).encode())
    return MutantCount(*json.loads(content))


def _counted(lab: Lab) -> tuple[int, int, int]:
    tests: dict[Cell, list[str]] = {}
    for key, (notebook, cell) in lab.tasks.items():
        if cell.is_test and cell.points and (answer := notebook.answer_to(cell)):
            tests.setdefault(answer, []).append(key)
    made = [[(answer, mutant.source) for mutant in mutants(answer.model)] for answer in tests]
    for own in made:
        random.Random(0).shuffle(own)
    is_quick = not lab.use_kernel and all(notebook.uses_labkit for notebook, _ in lab.tasks.values())
    each_answer_in_turn = [*filter(None, chain(*zip_longest(*made)))]
    tried = each_answer_in_turn[: _COUNTED if is_quick else _COUNTED_IF_SLOW]
    caught = sum(_is_caught(lab, {answer: source}, tests[answer]) for answer, source in tried)
    return caught, len(tried), sum(map(len, made))


def _is_caught(lab: Lab, answers: dict[Cell, str], keys: list[str]) -> bool:
    result = grade(lab, submission(lab, model_answers(lab) | answers), keys[0] if len(keys) == 1 else "").result
    return bool(result.failure) or any(result.tasks[key].score != lab.tasks[key][1].points for key in keys)
