"""After grading, go back to the answers that failed: where to look, and a replay. No mark depends on this."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from gridlab.errors import Ungradable
from gridlab.grading.borrowing import borrowed_to_pass
from gridlab.grading.grader import Grader
from gridlab.grading.plain_tests import look_again
from gridlab.repair.cells import Repaired
from labkit.checks.plan import Plan
from labkit.checks.verdict import Verdict
from labkit.hints.search import Mend, described, edited_to_pass, tester_for
from labkit.hints.tester import Version
from labkit.replay.view import replay
from labkit.runner.messages import Runner
from labkit.source import bindings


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
    shown: dict[str, Help] = {}
    mends: dict[str, Mend | None] = {key: loan.mend for key, loan in lent.items() if loan.mend}
    with suppress(Ungradable), closing(grader.executor.revisit(files, failed, chosen)) as stops:
        for key, repaired, plan, runner in stops:
            shown[key] = _shown(grader, key, repaired, runner, failed[key])
            if len(shown) == len(failed) and key in lent and key not in mends:
                mends[key] = _search(grader, key, repaired, plan, runner, failed[key], lent[key])
    if earlier := lent.keys() - mends.keys():
        with suppress(Ungradable), closing(grader.executor.revisit(files, earlier, chosen)) as stops:
            for key, repaired, plan, runner in stops:
                mends[key] = _search(grader, key, repaired, plan, runner, failed[key], lent[key])
    return {key: replace(shown.get(key, Help()), mend=mends.get(key)) for key in failed}


def _shown(grader: Grader, key: str, repaired: Repaired, runner: Runner, verdict: Verdict) -> Help:
    test = grader.lab.tasks[key][1]
    if test.checked_name:
        return Help(replay=replay(verdict, runner))
    explained, html = look_again(grader.lab, repaired, test, verdict, runner)
    return Help(replay=html, verdict=explained)


def _search(
    grader: Grader, key: str, repaired: Repaired, plan: Plan, runner: Runner, verdict: Verdict, lent: Lent
) -> Mend | None:
    """The cheapest way first."""
    notebook, test = grader.lab.tasks[key]
    if not (answer := notebook.answer_to(test)) or not (tester := tester_for(plan, repaired.code[answer], runner)):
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
    return described(tester.original.cell, mended) if mended else None
