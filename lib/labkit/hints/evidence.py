"""A change that passes shows where the slip is only if it mends the student's code, and does not go round it."""

import ast
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from labkit.hints.code import Code
from labkit.hints.kinds import STEPPING_STONES
from labkit.hints.statements import is_remark
from labkit.hints.tester import Tester, Version


def goes_round(tester: Tester, mended: Version) -> bool:
    """Whether the change puts a variable or a line of the student's out of use. The slip may well be in that."""
    original = tester.original
    if unread(mended.runs) & _variables(original.runs) - unread(original.runs):
        return True
    ran = tester.failing(original).on_small.lines
    kept = {line for line, own in _own_lines(original, mended).items() if own in ran}
    return not tester.reaches(mended, kept)


def lines_for_second_edit(tester: Tester, first: Version) -> Collection[int]:
    """Two edits can rebuild elsewhere what one line gets wrong. So the first must spoil no case, and do good alone.

    To get past an error is less good than to mend a case, since any line can be made to avoid one.
    """
    original, [(place, kind)] = tester.original, first.places
    before, [after] = tester.failing(original).on_small, tester.run([first], tester.small)
    if before.right < after.right or (before.right == after.right and before.is_stopped and kind in STEPPING_STONES):
        return range(1, original.line_of(len(original.cell)) + 1)
    return [original.line_of(place)] if before.right == after.right and before.is_stopped else []


@lru_cache(maxsize=64)
def unread(text: str) -> frozenset[str]:
    """The variables that are given a value, and never looked at."""
    names = (node for node in Code(text).parents if isinstance(node, ast.Name))
    return _variables(text) - {name.id for name in names if isinstance(name.ctx, ast.Load)}


def lines_tied_to(text: str, line: int) -> list[int]:
    """The other lines that share a variable with this one. The rarer the variable, the closer the tie."""
    variables = _variables(text)
    uses = [node for node in Code(text).parents if isinstance(node, ast.Name) and node.id in variables]
    shared = {use.id for use in uses if use.lineno == line}
    counts = Counter(use.id for use in uses)
    uses.sort(key=lambda use: counts[use.id])
    return [*dict.fromkeys(use.lineno for use in uses if use.id in shared and use.lineno != line)]


@lru_cache(maxsize=64)
def _variables(text: str) -> frozenset[str]:
    nodes = Code(text).parents
    stored = (node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return frozenset([*stored, *(node.arg for node in nodes if isinstance(node, ast.arg))]) - {"_"}


def _own_lines(original: Version, mended: Version) -> dict[int, int]:
    """For each statement that the change left alone, its line and the line that it had. A `raise` need never run."""
    code, before, after = Code(mended.runs), original.runs.split("\n"), mended.runs.split("\n")
    lines = {
        node.lineno: original.line_of(mended.first_place(code.start(node)))
        for node in code.parents
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Raise) and not is_remark(node)
    }
    return {line: own for line, own in lines.items() if after[line - 1].strip() == before[own - 1].strip()}
