"""Look for one edit, and then for two, after which an answer passes every case."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from labkit.checks.plan import Plan
from labkit.hints.code import Code, Edit
from labkit.hints.data import data_edits
from labkit.hints.expressions import expression_edits
from labkit.hints.kinds import STEPPING_STONES, Kind
from labkit.hints.statements import renamings, statement_edits
from labkit.hints.tester import Tester, Version, runnable
from labkit.runner.messages import Runner

_WORK = 4_000_000
_BATCH = 16
_FAVOURITES = 3
_RANK = {kind: rank for rank, kind in enumerate(Kind)}


@dataclass(frozen=True)
class Mend:
    """`mended` is the whole cell with the change, which students never see. Lines count from 1.

    `edits` has the line of each change, and the name of its kind.
    """

    mistake: str
    hint: str
    lines: tuple[int, ...]
    mended: str
    edits: tuple[tuple[int, str], ...] = ()


def find_mend(plan: Plan, cell: str, runner: Runner, known: Collection[str] = ()) -> Mend | None:
    """`cell` is the answer's cell, and `known` the names that the notebook's other cells define."""
    tester = tester_for(plan, cell, runner)
    mended = tester and edited_to_pass(tester, known, _WORK)
    return described(cell, mended) if mended else None


def tester_for(plan: Plan, cell: str, runner: Runner) -> Tester | None:
    """None if there is nothing to search. Code that Python cannot read has a message of its own."""
    if not (original := runnable(plan.name, cell)):
        return None
    tester = Tester(plan.name, [case for _, case in plan.steps], original, runner)
    return tester if tester.is_wrong else None


def edited_to_pass(tester: Tester, known: Collection[str], work: float) -> Version | None:
    tester.work_left, seen = work, {tester.original.runs}
    mended, firsts = _with_one_edit(tester, tester.original, known, seen)
    for first in firsts:
        if mended or tester.work_left <= 0:
            break
        mended, _ = _with_one_edit(tester, first, known, seen)
    return mended


def edits_of(tester: Tester, version: Version, known: Collection[str]) -> list[Edit]:
    """Likeliest first."""
    try:
        code = Code(version.runs, known)
        found = [*_edits(code, tester.name, tester.failing(version).on_telling.lines)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return sorted(found, key=lambda edit: _RANK[edit.kind])


def described(cell: str, version: Version) -> Mend:
    edits = tuple((cell.count("\n", 0, place) + 1, kind.name) for place, kind in version.places)
    found = sorted({(line, _RANK[Kind[kind]]) for line, kind in edits})
    texts = cell.split("\n")
    hints = [
        f"Look at line {line}:  {texts[line - 1].strip()[:120]}\n{list(Kind)[rank].question}" for line, rank in found
    ]
    lines = tuple(dict.fromkeys(line for line, _ in found))
    return Mend(version.places[0][1].mistake, "\n".join(hints), lines, version.cell, edits)


def _with_one_edit(
    tester: Tester, version: Version, known: Collection[str], seen: set[str]
) -> tuple[Version | None, list[Version]]:
    """The version that passes or else, best first, those that are worth a second edit."""
    failing = tester.failing(version)
    better: dict[tuple[str, ...], tuple[int, Version]] = {}
    different: dict[tuple[Kind, tuple[str, ...]], Version] = {}
    candidates = unseen(map(version.after, edits_of(tester, version, known)), seen)
    while tester.work_left > 0 and (batch := [*islice(candidates, _BATCH)]):
        for candidate, run in zip(batch, tester.run(batch, failing.telling)):
            if run.passed == len(failing.telling) and tester.work_left > 0:
                [on_small] = tester.run([candidate], tester.small)
                if on_small.passed == len(tester.small) and tester.passes_all(candidate):
                    return candidate, []
                better.setdefault(on_small.behaviour, (on_small.passed, candidate))
            if run.behaviour not in ((), failing.on_telling.behaviour):
                different.setdefault((candidate.edits[-1].kind, run.behaviour), candidate)
    ranked = sorted(better.values(), key=lambda scored: -scored[0])
    gains = [candidate for passed, candidate in ranked if passed >= failing.on_small.passed]
    stones = [candidate for (kind, _), candidate in different.items() if kind in STEPPING_STONES]
    rest = [*(candidate for _, candidate in ranked), *different.values()]
    return None, list(dict.fromkeys([*gains[:_FAVOURITES], *stones, *rest]))


def unseen(versions: Iterator[Version], seen: set[str]) -> Iterator[Version]:
    for version in versions:
        if version.runs not in seen:
            seen.add(version.runs)
            yield version


def _edits(code: Code, name: str, lines_run: Collection[int]) -> Iterator[Edit]:
    """A change within a line that never ran cannot mend the case."""
    yield from renamings(code, name)
    for node in code.parents:
        if isinstance(node, ast.stmt):
            yield from statement_edits(code, node)
        elif isinstance(node, ast.expr) and _has_own_text(code, node):
            statement = next(outer for outer in code.around(node) if isinstance(outer, ast.stmt))
            if node.lineno in lines_run or statement.lineno in lines_run:
                yield from expression_edits(code, node)
                yield from data_edits(code, node)


def _has_own_text(code: Code, node: ast.expr) -> bool:
    """Before Python 3.12, the parts of an f-string may be given the wrong place."""
    if not any(isinstance(outer, ast.JoinedStr) for outer in code.around(node)):
        return True
    return not isinstance(node, ast.FormattedValue) and code.of(node).replace(" ", "") == ast.unparse(node).replace(
        " ", ""
    )
