"""Run a submission's repaired notebooks, and come to a verdict at each labkit check."""

import math
import os
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from gridlab.errors import Ungradable
from gridlab.grading.autograded import card_outputs
from gridlab.grading.diagnosis import Diagnosis
from gridlab.grading.plain_tests import plain_runner
from gridlab.grading.scoring import NotebookRun
from gridlab.lab.model import Cell, Lab, Notebook
from gridlab.lab.time_limits import statement_seconds, timed_plans
from gridlab.notes import ACCIDENT_TEXT, LineLeftOut
from gridlab.repair.cells import Piece, Repaired, name_of
from gridlab.repair.submission import repair
from gridlab.sandbox.messages import SandboxError
from gridlab.sandbox.outputs import safe_outputs
from gridlab.sandbox.scratch import Files, first_files, notebook_file
from gridlab.sandbox.session import Hosts, Session
from labkit.checks.hinting import Mistake
from labkit.checks.plan import Plan
from labkit.checks.scoring import score
from labkit.checks.trial import passes, run_trial, try_cases
from labkit.checks.verdict import Failure, Verdict
from labkit.runner.faults import exception_text
from labkit.runner.messages import Runner
from labkit.source import bindings, words


class Executor:
    """Holds what is the same for a whole class: the plans, the known mistakes and the warm sandboxes.

    If a `user` is named, student code runs as that user or does not run at all.
    """

    def __init__(self, lab: Lab, user: str = "", before: Hosts | None = None) -> None:
        self.lab, self.hosts = lab, Hosts(lab, user, before)
        self._diagnoses: dict[Cell, Diagnosis] = {}

    def run_all(
        self, handed_in: Mapping[Notebook, Repaired], files: Files, only: Cell | None
    ) -> dict[Notebook, NotebookRun]:
        """With `only`, other labkit checks are left out."""
        with closing(self._sessions(handed_in, files)) as sessions:
            first = [(session, repaired, self._check(session, repaired, only)) for session, repaired in sessions]
        runs = {}
        for session, repaired, own in first:
            verdicts = dict(own)
            for test in own:
                if isinstance(plan := self._plans[test], Plan):
                    verdicts[test] = _with_model_helpers(session, test, plan, own, repaired.pieces)
            repairs, gaps = _show_accidents(session), session.missing_protections()
            run = NotebookRun(repaired, session.outputs, verdicts, gaps, session.lost, repairs, session.refused)
            runs[session.notebook] = _fit_to_show(run)
        return runs

    def revisit(
        self, files: Files, keys: Collection[str], chosen: Mapping[str, str] | None = None
    ) -> Generator[tuple[str, Repaired, Plan | None, Runner], None, None]:
        """Run the submission again, and stop before the test of each of these tasks for further requests.

        Only each request's time is limited. A plain test has no plan.
        """
        wanted = {self.lab.tasks[key][1]: key for key in keys}
        with closing(self._sessions(repair(self.lab, files, chosen), first_files(self.lab, files))) as sessions:
            for session, repaired in sessions:
                for place, test in enumerate(piece.origin for piece in repaired.pieces):
                    if not test or not (key := wanted.pop(test, "")):
                        continue
                    if test.checked_name:
                        if not isinstance(plan := self._plans[test], str):
                            yield key, repaired, plan, session.runner(place, plan.limits._replace(total=math.inf))
                    elif (answer := session.notebook.answer_to(test)) and answer not in repaired.unanswered:
                        yield key, repaired, None, plain_runner(session, place, self.lab.cell_seconds)
                if not wanted:
                    return

    @cached_property
    def _plans(self) -> Mapping[Cell, Plan | str]:
        return timed_plans(self.lab)

    def _sessions(
        self, handed_in: Mapping[Notebook, Repaired], files: Files
    ) -> Generator[tuple[Session, Repaired], None, None]:
        """Each notebook starts afresh, but in the folder as the one before left it."""
        lab = replace(self.lab, cell_seconds=statement_seconds(self.lab, self._plans.values()))
        for number, (notebook, repaired) in enumerate(handed_in.items(), 1):
            files = {**files, **notebook_file(notebook, repaired.pieces)}
            with closing(Session(lab, self.hosts, notebook, repaired.pieces, files)) as session:
                yield session, repaired
                if number < len(handed_in):
                    files = session.left_behind()

    def _check(self, session: Session, repaired: Repaired, only: Cell | None) -> dict[Cell, Verdict]:
        """Run the notebook to its end, with each labkit check at its place."""
        verdicts: dict[Cell, Verdict] = {}
        for place, test in _checks(repaired):
            if only in (None, test):
                earlier: dict[str, Verdict] = {}
                for check, verdict in verdicts.items():
                    earlier.setdefault(check.checked_name, verdict)
                untouched = session.notebook.answer_to(test) in repaired.unanswered
                verdicts[test] = self._verdict(session, test, place, earlier, untouched)
        session.run_to(len(repaired.pieces))
        return verdicts

    def _verdict(
        self, session: Session, test: Cell, place: int, earlier: Mapping[str, Verdict], untouched: bool
    ) -> Verdict:
        plan = self._plans[test]
        if isinstance(plan, str):
            return _broken(test, plan)
        runner = session.runner(place, plan.limits)

        def diagnose(seen: list[str]) -> Mistake | None:
            if test not in self._diagnoses:
                self._diagnoses[test] = Diagnosis(self.lab, session.notebook, test, plan)
            return self._diagnoses[test](seen)

        try:
            return run_trial(plan, runner, earlier, diagnose, untouched)
        except (Ungradable, SandboxError, OSError):
            raise
        except Exception as error:
            return _broken(test, exception_text(error))


def _checks(repaired: Repaired) -> list[tuple[int, Cell]]:
    """The labkit checks, with their places."""
    return [(place, p.origin) for place, p in enumerate(repaired.pieces) if p.origin and p.origin.checked_name]


def _broken(test: Cell, cause: str) -> Verdict:
    return Verdict(test.checked_name, "broken", failure=Failure(problem=cause))


def _show_accidents(session: Session) -> tuple[LineLeftOut, ...]:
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


def _fit_to_show(run: NotebookRun) -> NotebookRun:
    """The run with a card for each check, and with its other outputs made safe."""
    outputs, lines = {}, {}
    for piece in run.repaired.pieces:
        origin = piece.origin
        if origin and origin in run.verdicts:
            outputs[piece] = card_outputs(run.verdicts[origin], origin.points)
        elif run.outputs.get(piece):
            visible = origin.source if origin and origin.is_test else piece.source
            outputs[piece] = safe_outputs(run.outputs[piece], piece.source, visible)
            line = next(
                (output.get("line") for output in run.outputs[piece] if output.get("output_type") == "error"), 0
            )
            lines[piece] = line if isinstance(line, int) else 0
    return replace(run, outputs=outputs, failed_lines=lines)


def _with_model_helpers(
    session: Session, test: Cell, plan: Plan, verdicts: Mapping[Cell, Verdict], pieces: Sequence[Piece]
) -> Verdict:
    """One mistake costs once: an answer that leans on a wrong helper is tried again with the model's.

    `verdicts` are those of this session, which is closed. The second one holds a model answer, which the student's code
    can read, so nothing is taken from it but a mark, and the better of the two counts.
    """
    notebook, verdict = session.notebook, verdicts[test]
    helpers = _wrong_helpers(notebook, test, plan, verdicts)
    if verdict.status != "failed" or not helpers or not _may_use(notebook.answer_to(test), plan.name, helpers, pieces):
        return verdict
    mended = _with_models(pieces, set(helpers.values()))
    place = [piece.origin for piece in mended].index(test)
    share = _share_in(session.again(mended[: place + 1]), place, plan)
    names = " and ".join(helpers)
    if share == 1:
        note = (
            f"It fails with your {names}, but passes with the model's. One mistake costs once, so it earns full marks."
        )
        return Verdict(plan.title, "passed", 1.0, tuple((group.about, True) for group in plan.groups), note=note)
    better = replace(verdict, share=share)
    if better.points(test.points) <= verdict.points(test.points):
        return verdict
    note = f"It earns more with the model's {names} in place of yours, and that mark counts. It still fails a check."
    return replace(better, note=f"{note} What follows is from the run with yours.")


def _share_in(session: Session, place: int, plan: Plan) -> float:
    """What the check at this place earns in a session, which is then closed."""
    try:
        tried = try_cases(plan, session.runner(place, plan.limits))
    except SandboxError:
        raise
    except OSError as error:
        raise SandboxError(os.strerror(error.errno or 0)) from None
    except Exception:  # Its words could quote what the student's code returned.
        return 0.0
    finally:
        session.close()
    return 1.0 if passes(plan, tried) else score(plan, tried).share


def _wrong_helpers(notebook: Notebook, test: Cell, plan: Plan, verdicts: Mapping[Cell, Verdict]) -> dict[str, Cell]:
    """Their answer cells, by name. A cell that also holds the answer under test would give that away."""
    helpers = {}
    for check, verdict in verdicts.items():
        if check.checked_name in plan.leans_on and verdict.status in ("failed", "unattempted"):
            answer = notebook.answer_to(check)
            if answer and answer is not notebook.answer_to(test):
                helpers[check.checked_name] = answer
    return helpers


def _may_use(answer: Cell | None, name: str, helpers: Iterable[str], pieces: Sequence[Piece]) -> bool:
    """Whether a helper is named in the answer's cell, or in a cell that sets a name found there, and so on."""
    named, unread = {name}, [piece for piece in pieces if piece.runs and not (piece.origin and piece.origin.is_test)]
    while found := [p for p in unread if p.origin is answer or not named.isdisjoint(bindings(p.source))]:
        named = named.union(*(words(piece.source) for piece in found))
        unread = [piece for piece in unread if piece not in found]
    return any(words(helper.removesuffix(".py")) <= named for helper in helpers)


def _with_models(pieces: Sequence[Piece], helpers: set[Cell]) -> list[Piece]:
    """The student's cell runs first, since other answers may need its imports and smaller functions."""
    mended = []
    for piece in pieces:
        mended.append(piece)
        if piece.origin and piece.origin in helpers:
            mended.append(Piece("code", piece.origin.model, runs=True))
    return mended
