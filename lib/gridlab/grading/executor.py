"""Run a submission's repaired notebooks, and come to a verdict at each labkit check."""

import math
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from gridlab.errors import Ungradable
from gridlab.grading.autograded import card_outputs
from gridlab.grading.diagnosis import Diagnosis
from gridlab.grading.leaning import share_in, with_right_helpers
from gridlab.grading.scoring import Run, unless_untouched
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.plans import load_plans
from gridlab.notes import ACCIDENT_TEXT, LineLeftOut
from gridlab.repair.cells import Piece, Repaired, name_of
from gridlab.repair.submission import repair
from gridlab.sandbox.fallback import UNPROTECTED, run_in_kernel
from gridlab.sandbox.folder import Files, first_files, notebook_file
from gridlab.sandbox.messages import SandboxError
from gridlab.sandbox.outputs import Output, safe_outputs
from labkit.checks.cases import Outcome
from labkit.checks.plan import Plan
from labkit.checks.trial import is_still_a_stub, run_trial
from labkit.checks.verdict import Failure, Verdict, read_verdict
from labkit.notebook.showing import VERDICT_TYPE
from labkit.runner.faults import exception_text
from labkit.runner.messages import Runner

if TYPE_CHECKING or hasattr(os, "fork"):
    from gridlab.sandbox.session import Sandboxes, Session


class Executor:
    """Holds what is the same for a whole class: the plans, the known mistakes and the warm sandboxes.

    If a `user` is named, student code runs as that user or does not run at all.
    """

    def __init__(self, lab: Lab, user: str = "") -> None:
        self.lab, self._user = lab, user
        self._diagnoses: dict[Cell, Diagnosis] = {}
        self._sandboxes = None if lab.use_kernel or not hasattr(os, "fork") else Sandboxes(lab.private, user)
        if self._sandboxes:
            with suppress(OSError):  # It comes up again with the first submission, which reports it.
                self._sandboxes.get(heavy=False)  # It warms up while the plans are made.

    def run_all(self, handed_in: Mapping[Notebook, Repaired], files: Files, only: Cell | None) -> dict[Notebook, Run]:
        """Each notebook starts afresh, but in the folder as the one before left it."""
        runs: dict[Notebook, Run] = {}
        for notebook, repaired in handed_in.items():
            files = {**files, **notebook_file(notebook, repaired.pieces)}
            if self._is_sandboxed(notebook):
                run, files = self._run_in_sandbox(notebook, repaired, files, only, len(runs) + 1 == len(handed_in))
            else:
                run, files = self._run_unprotected(notebook, repaired, files)
            runs[notebook] = _fit_to_show(run)
        return runs

    def revisit(
        self, files: Files, keys: Collection[str], chosen: Mapping[str, str] | None = None
    ) -> Iterator[tuple[str, Repaired, Plan, Runner]]:
        """Run the submission again, and stop at the labkit check of each of these tasks for further requests.

        Only each request's time is limited. Nothing runs where there is no sandbox.
        """
        wanted = {self.lab.tasks[key][1]: key for key in keys if self.lab.tasks[key][1].checked_name}
        folder: Files = first_files(self.lab, files)
        for notebook, repaired in repair(self.lab, files, chosen).items():
            if not wanted or not self._is_sandboxed(notebook):
                continue
            session = self._session(notebook, {**folder, **notebook_file(notebook, repaired.pieces)}, repaired.pieces)
            try:
                for place, piece in enumerate(repaired.pieces):
                    key = wanted.pop(piece.origin, "") if piece.origin else ""
                    if key and piece.origin and not isinstance(plan := self._plans[piece.origin], str):
                        yield key, repaired, plan, session.runner(place, math.inf)
                if wanted:
                    session.run_to(len(repaired.pieces))
                    folder = session.left_behind()
            finally:
                session.end()

    def close(self) -> None:
        if self._sandboxes:
            self._sandboxes.close()

    @cached_property
    def _plans(self) -> Mapping[Cell, Plan | str]:
        return load_plans(self.lab)

    @cached_property
    def _no_sandbox_because(self) -> str:
        return self._sandboxes.cannot_start() if self._sandboxes else ""

    def _is_sandboxed(self, notebook: Notebook) -> bool:
        language = notebook.metadata.get("kernelspec", {}).get("language", "python")
        return bool(self._sandboxes) and language.lower() == "python" and not self._no_sandbox_because

    def _session(self, notebook: Notebook, files: Files, pieces: Sequence[Piece]) -> "Session":
        assert self._sandboxes
        return Session(self.lab, self._sandboxes, pieces, files, forgiving=notebook.uses_labkit)

    def _run_unprotected(self, notebook: Notebook, repaired: Repaired, files: Files) -> tuple[Run, Files]:
        if self._user:
            cause = self._no_sandbox_because or "this notebook does not run in the sandbox"
            raise SandboxError(f"student code cannot run as {self._user}: {cause}")
        outputs, left = run_in_kernel(self.lab, notebook, repaired.pieces, files)

        def try_again(test: Cell, pieces: list[Piece]) -> float:
            return _shown_verdicts(run_in_kernel(self.lab, notebook, pieces, files)[0])[test].share

        verdicts = self._once_each(notebook, repaired, _shown_verdicts(outputs), try_again)
        return Run(repaired, outputs, verdicts, [UNPROTECTED, *filter(None, [self._no_sandbox_because])]), left

    def _run_in_sandbox(
        self, notebook: Notebook, repaired: Repaired, files: Files, only: Cell | None, is_last: bool
    ) -> tuple[Run, Files]:
        def try_again(test: Cell, pieces: list[Piece]) -> float:
            second, plan = self._session(notebook, files, pieces), self._plans[test]
            assert not isinstance(plan, str)
            # No need to wait for the same accidents twice.
            second.lost = {piece: dict(lines) for piece, lines in session.lost.items()}
            return share_in(second, len(pieces) - 1, plan)

        session = self._session(notebook, files, repaired.pieces)
        verdicts: dict[Cell, Verdict] = {}
        try:
            for place, piece in enumerate(repaired.pieces):
                if (test := piece.origin) and test.checked_name and only in (None, test):
                    earlier = {verdict.title: verdict for verdict in verdicts.values()}
                    untouched = notebook.answer_to(test) in repaired.unanswered
                    verdict = self._verdict(notebook, test, session.runner(place), earlier, untouched)
                    verdicts[test] = unless_untouched(verdict, test, untouched)
            session.run_to(len(repaired.pieces))
            left = {} if is_last else session.left_behind()
        finally:
            session.end()
        verdicts = self._once_each(notebook, repaired, verdicts, try_again)
        notes = _show_accidents(session)
        gaps = session.missing_protections()
        return Run(repaired, session.outputs, verdicts, gaps, bool(session.lost), notes, session.refused), left

    def _once_each(
        self,
        notebook: Notebook,
        repaired: Repaired,
        first: dict[Cell, Verdict],
        try_again: Callable[[Cell, list[Piece]], float],
    ) -> dict[Cell, Verdict]:
        """The verdicts once no mistake in a helper counts twice."""
        verdicts = dict(first)
        for test in first:
            if not isinstance(plan := self._plans[test], str):
                again = partial(try_again, test)
                verdicts[test] = with_right_helpers(notebook, test, plan, first, repaired.pieces, again)
        return verdicts

    def _verdict(
        self, notebook: Notebook, test: Cell, runner: Runner, earlier: Mapping[str, Verdict], untouched: bool
    ) -> Verdict:
        plan = self._plans[test]
        if isinstance(plan, str):
            return _broken(test, plan)

        def diagnose(outcomes: list[Outcome]) -> tuple[str, str] | None:
            if test not in self._diagnoses:
                self._diagnoses[test] = Diagnosis(self.lab, notebook, test, plan)
            return self._diagnoses[test](outcomes)

        try:
            if untouched and is_still_a_stub(plan, runner):
                return Verdict(plan.title, "unattempted")
            return run_trial(plan, runner, earlier, diagnose)
        except (Ungradable, SandboxError, OSError):
            raise
        except Exception as error:
            return _broken(test, exception_text(error))


def _shown_verdicts(outputs: Mapping[Piece, list[Output]]) -> dict[Cell, Verdict]:
    """Those that the check cells showed in an ordinary kernel."""
    verdicts = {}
    for piece in outputs:
        if piece.origin and piece.origin.checked_name:
            shown = [o["data"][VERDICT_TYPE] for o in outputs[piece] if VERDICT_TYPE in o.get("data", ())]
            lost = _broken(piece.origin, "The test cell was interrupted before it gave a result.")
            verdicts[piece.origin] = read_verdict(shown[-1]) if shown else lost
    return verdicts


def _broken(test: Cell, cause: str) -> Verdict:
    return Verdict(test.checked_name, "broken", failure=Failure(problem=cause))


def _show_accidents(session: "Session") -> tuple[LineLeftOut, ...]:
    """Add an error to the outputs for each statement that was left out. Gives a note on each that is not a test's."""
    notes = []
    for piece, accidents in session.lost.items():
        for line, accident in accidents.items():
            error = {"output_type": "error", "ename": "Stopped", "evalue": ACCIDENT_TEXT[accident], "line": line}
            session.outputs.setdefault(piece, []).insert(0, error)
            if not (piece.origin and piece.origin.is_test):
                lines = piece.source.splitlines()
                text = lines[line - 1].strip()[:80] if 0 < line <= len(lines) else ""
                notes.append(LineLeftOut(name_of(piece.origin) if piece.origin else None, text, accident))
    return tuple(notes)


def _fit_to_show(run: Run) -> Run:
    """The run with a card for each check, and with its other outputs made safe."""
    outputs = {}
    for piece in run.repaired.pieces:
        origin = piece.origin
        if origin and origin in run.verdicts:
            outputs[piece] = card_outputs(run.verdicts[origin], origin.points)
        elif run.outputs.get(piece):
            visible = origin.source if origin and origin.is_test else piece.source
            outputs[piece] = safe_outputs(run.outputs[piece], piece.source, visible)
    return replace(run, outputs=outputs)
