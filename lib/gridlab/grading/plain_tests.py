"""A second look at a failed plain test: the call behind the failure, and its replay.

The marking run knows nothing of this. What is seen here is told only if the test fails just as it did there.
"""

import ast
import math
import pickle
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from gridlab.lab.lent_modules import with_modules
from gridlab.lab.model import Cell, Lab
from gridlab.repair.cells import Repaired
from gridlab.sandbox.outputs import place_in
from gridlab.sandbox.session import Session
from labkit.asserts.explaining import culprit, failure_of
from labkit.asserts.instrumenting import PlainTest
from labkit.asserts.watching import Call, Observation
from labkit.checks.verdict import Failure, Verdict
from labkit.replay.recording import unpack
from labkit.replay.view import view
from labkit.runner.messages import FaultKind, Limits, Request, RequestKind, Runner, as_reply, read_reply
from labkit.source import bindings, global_names, magics_as_calls, parse

_ENDLESS_SECONDS = 4.0
_VARIES = "What happens varies from run to run. This is from another run than the marked one, which failed there too."


def plain_runner(session: Session, place: int, cell_seconds: float) -> Runner:
    """A watched run is the real thing, on the notebook's own objects, so the notebook is run anew after it."""
    brief = session.runner(place, Limits(total=math.inf))
    patient = session.runner(place, Limits(2 * cell_seconds, math.inf))

    def run(requests: Sequence[Request]) -> list[str]:
        if requests[0].kind is not RequestKind.WATCH:
            return brief(requests)
        lines = patient(requests)
        session.start_over()
        return lines

    return run


def look_again(lab: Lab, repaired: Repaired, test: Cell, marked: Verdict, runner: Runner) -> tuple[Verdict | None, str]:
    """The verdict and the replay. There is none for a hidden assert, whose call and value are all its secret."""
    plain = plain_test(repaired, test, with_modules(magics_as_calls(test.full), lab))
    failed = marked.failure or Failure()
    is_endless = failed.fault_kind is FaultKind.TIMEOUT
    seconds = min(_ENDLESS_SECONDS, lab.cell_seconds) if is_endless else 0

    def watch(followed: int) -> Any:
        request = Request(RequestKind.WATCH, "", pickle.dumps((plain, seconds, followed)))
        return read_reply(runner([request])[0]).value

    reply = watch(0)
    try:
        seen = msgspec.convert(reply[0], Observation)
        is_same = (
            _never_ended(seen, failed.line, test)
            if is_endless
            else (seen.error, seen.line) == (failed.raised, failed.line)
        )
        is_told = is_same and not _is_hidden(lab, test, seen.line)
        failure = failure_of(seen, place_in(test.full, failed.line, test.source)) if is_told else None
    except Exception:  # The test passed, or had an accident, or the reply is not one of ours.
        return None, ""
    if not failure:
        return None, ""
    call = culprit(seen)
    title = call.name if call and call.name in plain.answers else marked.title
    verdict = Verdict(title, "failed", checks=((title, False),), failure=failure)
    if not call:
        return verdict, ""
    match watch(call.number):
        case [_, dict(again), packed] if recording := unpack(packed):
            if _is_same_call(call, again, is_cut_short=bool(recording.ending)):
                return verdict, view(recording, test.grade_id)
            return replace(verdict, note=_VARIES), ""
    return verdict, ""


def plain_test(repaired: Repaired, test: Cell, source: str) -> PlainTest:
    """For `source`, run at the place of this test cell."""
    answers: set[str] = set()
    functions: dict[str, str] = {}
    for piece in repaired.pieces:
        if piece.origin is test:
            break
        if piece.runs:
            bound = bindings(piece.source)
            is_labs = piece.origin and not piece.origin.is_answer and piece.source == piece.origin.full
            answers = answers - bound.keys() if is_labs else answers | bound.keys()
            functions = {name: text for name, text in functions.items() if name not in bound}
            own = [node for node in parse(piece.source).body if isinstance(node, ast.FunctionDef)] if is_labs else []
            functions |= {node.name: ast.unparse(node) for node in own if _is_plain(node)}
    helpers = ""
    while needed := [name for name in functions if name in global_names(source) | global_names(helpers)]:
        helpers += "".join(f"{functions.pop(name)}\n" for name in needed)
    return PlainTest(source, helpers, frozenset(answers))


def _is_plain(function: ast.FunctionDef) -> bool:
    """Whether defining it a second time changes nothing."""
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    return not function.decorator_list and all(isinstance(default, ast.Constant) for default in defaults)


def _never_ended(seen: Observation, stopped_at: int, test: Cell) -> bool:
    """Whether a call was stopped in the same statement."""
    start = max(statement.lineno for statement in parse(test.full).body if statement.lineno <= seen.line)
    fault = as_reply(seen.own.calls[-1].reply).fault
    return bool(fault and fault.kind is FaultKind.TIMEOUT and start == stopped_at)


def _is_hidden(lab: Lab, test: Cell, line: int) -> bool:
    """Whether the values may come from hidden lines: those up to the end of this statement, or another cell's names."""
    end = min((node.end_lineno or 0 for node in parse(test.full).body if (node.end_lineno or 0) >= line), default=None)
    lines, released = test.full.splitlines()[:end], test.source.splitlines()
    cells = [cell for notebook in lab.notebooks for cell in notebook.cells if cell.is_test]
    secret = {name for cell in cells for name in bindings(cell.full).keys() - bindings(cell.source).keys()}
    used = global_names(magics_as_calls("\n".join(lines))) - bindings("\n".join(lines)).keys()
    return any(text.strip() and text not in released for text in lines) or bool(secret & used)


def _is_same_call(call: Call, again: dict[str, Any], is_cut_short: bool) -> bool:
    """Values go by their texts, since NaN and some objects equal nothing."""
    parts = ["name", "arguments", "keywords"] if is_cut_short else ["name", "arguments", "keywords", "reply"]
    return all(repr(getattr(call, part)) == repr(again.get(part)) for part in parts)
