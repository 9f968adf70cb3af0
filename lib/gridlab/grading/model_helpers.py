"""One mistake costs once: an answer that leans on a wrong helper is tried again with the model's.

That session holds a model answer, which the student's code can read. So nothing is taken from it but a mark.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gridlab.lab.model import Cell, Notebook
from gridlab.repair.cells import Piece
from gridlab.sandbox.messages import SandboxError
from gridlab.sandbox.session import Session
from labkit.checks.plan import Plan
from labkit.checks.scoring import score
from labkit.checks.trial import passes, try_cases
from labkit.checks.verdict import Verdict
from labkit.source import bindings, words


def with_model_helpers(
    session: Session, test: Cell, plan: Plan, verdicts: Mapping[Cell, Verdict], pieces: Sequence[Piece]
) -> Verdict:
    """The test's verdict, with the better of its two marks. `verdicts` are those of this session, which is closed."""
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
