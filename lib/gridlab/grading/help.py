"""After grading, go back to the answers that failed: where to look, and a replay. No mark depends on this."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from gridlab.errors import Ungradable
from gridlab.grading.borrowing import answer_in, borrowed_to_pass, mended_alike, stands_alone
from gridlab.grading.grader import Grader
from gridlab.grading.plain_mends import judges_of, may_be_luck, plain_plan
from gridlab.grading.plain_tests import look_again
from gridlab.grading.result import Result
from gridlab.lab.answers import model_answers
from gridlab.lab.known_answers import AnswerKind, known_answers
from gridlab.lab.model import Cell, Lab
from gridlab.repair.cells import Repaired
from labkit.checks.plan import Plan
from labkit.checks.verdict import Verdict
from labkit.hints.search import Mend, described, edited_to_pass, tester_for
from labkit.hints.tester import Version
from labkit.replay.view import replay
from labkit.runner.messages import FaultKind, Runner
from labkit.source import bindings

T = TypeVar("T")

_MOST_RIGHT = 500  # For a task. More would add little, and each wrong answer is compared with them all.
_MOST_MENDED = 5  # For a group.
_FIRST_ROUND = 8
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#.*)?(?:\n|\Z)", re.MULTILINE)


class _Effort(NamedTuple):
    """How many right answers are compared, and the work for what they lend and for edits."""

    nearest: int
    borrowing: int
    editing: int


_USUAL = _Effort(100, 500_000, 500_000)
_IF_KNOWN = _Effort(4, 20_000, 40_000)  # A known mistake has its hint already.


@dataclass(frozen=True)
class Help:
    """`replay` is HTML. `verdict` explains a plain test, of which marking knows only the error."""

    mend: Mend | None = None
    replay: str = ""
    verdict: Verdict | None = None


class Lent(NamedTuple):
    """Other people's code, which no page may show and only a sandbox may run.

    `right` are answer cells that pass. `alike` is the student's cell with a mend that worked on its twin.
    If that makes it the very program that passed, there is nothing to run, and `mend` is given instead.
    """

    right: tuple[str, ...] = ()
    alike: Version | None = None
    mend: Mend | None = None


def help_with(
    grader: Grader,
    files: Mapping[str, bytes],
    failed: Mapping[str, Verdict],
    chosen: Mapping[str, str],
    lent: Mapping[str, Lent],
) -> dict[str, Help]:
    """A replay for each task in `failed`, and a search for those in `lent`.

    The student's code can read whatever runs beside it, so no replay is taken from a session in which a search has run.
    """
    tasks = grader.lab.tasks
    failing = {tasks[key][1] for key in failed}
    judges = {key: judges_of(*tasks[key], failing) for key in lent}
    key_of = {cell: key for key, (_, cell) in tasks.items()}
    shown: dict[str, Help] = {}
    # Tasks that have the same judges share one search, which is made at the first of those cells.
    mends: dict[tuple[Cell, ...], Mend | None] = {judges[key]: loan.mend for key, loan in lent.items() if loan.mend}

    def search_at(stop: str, repaired: Repaired, plan: Plan | None, runner: Runner) -> None:
        for key, cells in judges.items():
            if cells not in mends and key_of[cells[0]] == stop:
                mends[cells] = _search(grader, key, cells, repaired, plan, runner, failed[key], lent[key])

    with suppress(Ungradable), closing(grader.executor.revisit(files, failed, chosen)) as stops:
        for key, repaired, plan, runner in stops:
            shown[key] = _shown(grader, key, repaired, runner, failed[key])
            if len(shown) == len(failed):
                search_at(key, repaired, plan, runner)
    if earlier := {key_of[cells[0]] for cells in judges.values() if cells not in mends}:
        with suppress(Ungradable), closing(grader.executor.revisit(files, earlier, chosen)) as stops:
            for stop in stops:
                search_at(*stop)
    return {key: replace(shown.get(key, Help()), mend=mends.get(judges.get(key, ()))) for key in failed}


def _shown(grader: Grader, key: str, repaired: Repaired, runner: Runner, verdict: Verdict) -> Help:
    test = grader.lab.tasks[key][1]
    if test.checked_name:
        return Help(replay=replay(verdict, runner))
    explained, html = look_again(grader.lab, repaired, test, verdict, runner)
    return Help(replay=html, verdict=explained)


def _search(
    grader: Grader,
    key: str,
    judges: Sequence[Cell],
    repaired: Repaired,
    plan: Plan | None,
    runner: Runner,
    verdict: Verdict,
    lent: Lent,
) -> Mend | None:
    """The cheapest way first."""
    notebook, test = grader.lab.tasks[key]
    if not (answer := notebook.answer_to(test)) or (not plan and answer in repaired.unanswered):
        return None
    plan = plan or plain_plan(grader.lab, repaired, notebook, judges, answer)
    # Where a known mistake is only too slow, its hint says so, and each try would take seconds.
    small_only = bool(verdict.mistake and verdict.failure and verdict.failure.fault_kind is FaultKind.TIMEOUT)
    if not (tester := tester_for(plan, repaired.code[answer], runner, small_only)):
        return None
    if grader.executor.hosts.why_no_sandbox(notebook):
        lent = Lent()
    known = {name for piece in repaired.pieces if piece.runs for name in bindings(piece.source)}
    effort = _IF_KNOWN if verdict.mistake else _USUAL
    mended = (
        (lent.alike if lent.alike and tester.passes_all(lent.alike) else None)
        or borrowed_to_pass(tester, lent.right, known, effort.nearest, effort.borrowing)
        or edited_to_pass(tester, known, effort.editing)
    )
    if not mended or (not test.checked_name and may_be_luck(plan, tester.original, mended)):
        return None
    return described(tester.original.cell, mended)


def in_rounds(students: Sequence[T]) -> Iterator[Sequence[T]]:
    """What one round finds is lent to the later ones, so it does not matter which worker finishes first."""
    done = 0
    while done < len(students):
        yield students[done : (done := done + _FIRST_ROUND + done // 4)]


class Peers:
    """What a class can lend to its wrong answers: its right answers, and the mends that were found before.

    It starts with the model answers and the known right ones.
    """

    def __init__(self, lab: Lab) -> None:
        self._lab, models = lab, model_answers(lab)
        self._right: dict[str, dict[str, None]] = defaultdict(dict)
        self._mended: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._twins: dict[object, tuple[str, Mend | None]] = {}  # The first of each kind, and what was found.
        for key, (notebook, test) in lab.tasks.items():
            if test.is_test and (answer := notebook.answer_to(test)):
                known = [entry for entry in known_answers(lab, test.task_id) if entry.kind is AnswerKind.RIGHT]
                for cell in [models[answer], *(spelling for entry in known for spelling in entry.spellings)]:
                    self._add(key, cell)

    def add_right_answers(self, result: Result) -> None:
        for key, task in result.tasks.items():
            test = self._lab.tasks[key][1]
            if test.is_test and task.score == test.points and key not in result.failed_checks:
                self._add(key, task.code)

    def lent_to(self, result: Result) -> dict[str, Lent]:
        """For each failed task whose answer is worth a search."""
        lent = {}
        for key, verdict in result.failed_checks.items():
            task, identity = result.tasks[key], self._identity(key, result)
            twin, mend = self._twins.get(identity, ("", None))
            if not identity or verdict.helper or (twin and not mend):
                continue
            alike = mended_alike(self._lab.tasks[key][1].checked_name, task.code, twin, mend) if mend else None
            if alike and stands_alone(alike):
                lent[key] = Lent(mend=described(task.code, alike))
            else:
                lent[key] = Lent((*self._mended[key, task.group], *self._right[key]), alike)
        return lent

    def learn(self, result: Result, found: Mapping[str, Help]) -> None:
        for key, help in found.items():
            task = result.tasks[key]
            identity = self._identity(key, result)
            if identity and identity not in self._twins and not result.failed_checks[key].helper:
                self._twins[identity] = task.code, help.mend
                if help.mend and len(mended := self._mended[key, task.group]) < _MOST_MENDED:
                    mended.append(help.mend.mended)

    def _add(self, key: str, cell: str) -> None:
        if len(self._right[key]) < _MOST_RIGHT:
            self._right[key][_COMMENT_LINE.sub("", cell)] = None

    def _identity(self, key: str, result: Result) -> object:
        """Equal for answers that have the same results and, but for names and layout, the same code."""
        task = result.tasks[key]
        answer = answer_in(self._lab.tasks[key][1].checked_name, task.code)
        return answer and (key, task.group, answer.form)
