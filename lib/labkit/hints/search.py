"""Look for one edit, and then for two, after which an answer passes every case."""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from labkit.checks.plan import Plan
from labkit.hints.code import Code, Edit, Splice
from labkit.hints.data import data_edits
from labkit.hints.evidence import goes_round, lines_for_second_edit, lines_tied_to, unread
from labkit.hints.expressions import expression_edits
from labkit.hints.kinds import OFFSETTING, STEPPING_STONES, Kind
from labkit.hints.statements import renamings, statement_edits
from labkit.hints.tester import Tester, Version, runnable
from labkit.runner.messages import Runner

_WORK = 4_000_000
_WORK_ON_RIVALS = 60_000
_MOST_RIVALS = 2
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


def tester_for(plan: Plan, cell: str, runner: Runner, small_only: bool = False) -> Tester | None:
    """None if there is nothing to search. Code that Python cannot read has a message of its own.

    With `small_only`, an answer that is right on the small cases is left alone.
    """
    if not (original := runnable(plan.name, cell)):
        return None
    tester = Tester(plan.name, [case for _, case in plan.steps], original, runner, small_only)
    return tester if tester.is_wrong else None


def edited_to_pass(tester: Tester, known: Collection[str], work: float) -> Version | None:
    tester.work_left, original, seen = work, tester.original, {tester.original.runs}
    mended, firsts = _with_one_edit(tester, original, edits_of(tester, original, known), seen)
    for first in firsts:
        if mended or tester.work_left <= 0:
            break
        if lines := lines_for_second_edit(tester, first):
            edits = (e for e in edits_of(tester, first, known) if original.line_of(first.first_place(e.at)) in lines)
            mended, _ = _with_one_edit(tester, first, edits, seen)
    return mended and with_rivals(tester, _needed(tester, mended), known)


def first_mend(tester: Tester, versions: Iterable[Version]) -> Version | None:
    untried = iter(versions)
    while found := tester.first_passing(untried):
        if not goes_round(tester, found):
            return found
    return None


def with_rivals(tester: Tester, mended: Version, known: Collection[str]) -> Version | None:
    """If edits to other lines pass too, any may be at fault. All are named, or none if they are many."""
    original, (place, _) = tester.original, mended.places[0]
    if len({original.line_of(at) for at, _ in mended.places}) > 1 or OFFSETTING.isdisjoint(k for _, k in mended.places):
        return mended
    tied = lines_tied_to(original.runs, original.line_of(place))
    edits = [edit for edit in edits_of(tester, original, known) if edit.kind in OFFSETTING] if tied else []
    tester.work_left, rivals = _WORK_ON_RIVALS, dict[int, int]()
    untried = (
        original.after(edit)
        for line in tied
        for edit in edits
        if original.line_of(edit.at) == line and line not in rivals
    )
    while rival := first_mend(tester, untried):
        rivals[original.line_of(rival.places[0][0])] = rival.places[0][0]
    if len(rivals) > _MOST_RIVALS:
        return None
    return replace(mended, places=tuple((at, Kind.EITHER) for at in (place, *rivals.values()))) if rivals else mended


def edits_of(tester: Tester, version: Version, known: Collection[str]) -> list[Edit]:
    """Likeliest first. Within a kind, that is one which puts an unread variable to use."""
    try:
        code = Code(version.runs, known)
        found = [*_edits(code, tester.name, tester.failing(version).on_telling.lines)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    idle = unread(version.runs)
    return sorted(found, key=lambda edit: (_RANK[edit.kind], edit.splices[0].text not in idle))


def described(cell: str, version: Version) -> Mend:
    edits = tuple((cell.count("\n", 0, place) + 1, kind.name) for place, kind in version.places)
    found = sorted({(line, _RANK[Kind[kind]]) for line, kind in edits})
    texts = cell.split("\n")
    hints = []
    for line, rank in found:
        hints.append(f"Look at line {line}:  {texts[line - 1].strip()[:120]}")
        if rank != _RANK[Kind.EITHER] or line == found[-1][0]:
            hints.append(list(Kind)[rank].question)
    lines = tuple(dict.fromkeys(line for line, _ in found))
    return Mend(version.places[0][1].mistake, "\n".join(hints), lines, version.cell, edits)


def _with_one_edit(
    tester: Tester, version: Version, edits: Iterable[Edit], seen: set[str]
) -> tuple[Version | None, list[Version]]:
    """The version that passes or else, best first, those that are worth a second edit."""
    failing = tester.failing(version)
    better: dict[tuple[str, ...], tuple[int, Version]] = {}
    different: dict[tuple[Kind, tuple[str, ...]], Version] = {}
    candidates = unseen(map(version.after, edits), seen)
    while tester.work_left > 0 and (batch := [*islice(candidates, _BATCH)]):
        for candidate, run in zip(batch, tester.run(batch, failing.telling)):
            if run.passed == len(failing.telling) and tester.work_left > 0:
                [on_small] = tester.run([candidate], tester.small)
                if on_small.passed == len(tester.small) and tester.passes_all(candidate):
                    if not goes_round(tester, candidate):
                        return candidate, []
                    continue
                better.setdefault(on_small.behaviour, (on_small.passed, candidate))
            if failing.on_small.is_stopped and run.behaviour not in ((), failing.on_telling.behaviour):
                different.setdefault((candidate.edits[-1].kind, run.behaviour), candidate)
    ranked = sorted(better.values(), key=lambda scored: -scored[0])
    gains = [candidate for passed, candidate in ranked if passed >= failing.on_small.passed]
    stones = [candidate for (kind, _), candidate in different.items() if kind in STEPPING_STONES]
    rest = [*(candidate for _, candidate in ranked), *different.values()]
    return None, list(dict.fromkeys([*gains[:_FAVOURITES], *stones, *rest]))


def _needed(tester: Tester, mended: Version) -> Version:
    """One edit of a pair, if it passes alone. It may have been passed over for the many steps that it takes."""
    if len(mended.edits) == 1:
        return mended
    first, second = mended.edits
    back = first.place_before
    splices = tuple(Splice(back(start), back(start) + end - start, text) for start, end, text in second.splices)
    for edit in (first, Edit(second.kind, back(second.at), splices)):
        alone = tester.original.after(edit)
        if tester.passes_all(alone) and not goes_round(tester, alone):
            return alone
    return mended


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
