"""Mend a wrong answer with a few of the lines in which the nearest right answers differ from it."""

import ast
import functools
import heapq
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, pairwise

from gridlab.grading.differences import AnswerLines, Hunk, hunks
from labkit.hints.code import Code, Edit
from labkit.hints.evidence import goes_round
from labkit.hints.kinds import Kind
from labkit.hints.search import Mend, edits_of, first_mend, unseen, with_rivals
from labkit.hints.tester import Tester, Version, runnable

_MOST_LINES = 4
_MOST_HUNKS = 9  # A right answer that differs in more places lends only one of them at a time.
_LEFT_OUT = 0.5  # Fewer lines are better, but each difference that is left out makes passing less likely.
_EARLY_STAGES = ((3, 2), (12, 3), (30, 4))  # So many right answers are compared, for changes up to this cost.
_SAME_LINE = 0.5  # An answer of one line borrows only from those this like it. More would be a new answer.
_WORK_ON_ONE_LINE, _WORK_ON_ALL = 40_000, 100_000
_SPACES = re.compile(r"(?<=\S)[ \t]+|\n[ \t]*(?=\n|\Z)")  # All but the indents.

Change = tuple[Hunk, ...]


@functools.lru_cache(maxsize=5000)
def answer_in(name: str, cell: str) -> AnswerLines | None:
    version = runnable(name, cell)
    return AnswerLines(version.runs, name) if version else None


def borrowed_to_pass(
    tester: Tester, right: Iterable[str], known: Collection[str], nearest: int, work: float
) -> Version | None:
    """Try changes of at most four lines, and half of the answer, from so many of these right cells."""
    if not (wrong := answer_in(tester.name, tester.original.cell)) or not wrong.lines:
        return None
    by_form = {answer.form: answer for cell in right if (answer := answer_in(tester.name, cell))}
    near = heapq.nlargest(nearest, by_form.values(), key=wrong.likeness)
    near = [right for right in near if len(wrong.lines) > 2 or wrong.likeness(right) >= _SAME_LINE]
    if near:
        tester.pace_by(Version("", near[0].text))
    tester.work_left, changes = work, dict[Version, Change]()

    def versions() -> Iterator[Version]:
        for change in _changes(wrong, near):
            changes[version := _changed(tester.original, change)] = change
            yield version

    untried = unseen(versions(), {tester.original.runs})
    while found := tester.first_passing(untried):
        work_left, change = tester.work_left, _least(tester, changes[found])
        mended = _changed(tester.original, change)
        if not goes_round(tester, mended) and not _is_new_answer(tester, mended):
            return with_rivals(tester, _explained(tester, change, known, work / 2), known)
        tester.work_left = work_left
    return None


def mended_alike(name: str, cell: str, twin: str, mend: Mend) -> Version | None:
    """The cell with the mend of its twin, which has the same lines but for names and layout. Nothing is run."""
    original, ours, theirs, right = runnable(name, cell), *(answer_in(name, text) for text in (cell, twin, mend.mended))
    if not original or not ours or not theirs or not right or not (change := tuple(hunks(ours, right))):
        return None
    starts = [twin.count("\n", 0, line.start) + 1 for line in theirs.lines]
    if any(line not in starts for line, _ in mend.edits):
        return None
    mended = _changed(original, change)
    if not (answer := answer_in(name, mended.cell)) or answer.form != right.form:
        return None
    return replace(mended, places=tuple((ours.lines[starts.index(n)].start, Kind[kind]) for n, kind in mend.edits))


def stands_alone(mended: Version) -> bool:
    """Whether the code names nothing from another cell, and so does the same in any notebook."""
    code = Code(mended.runs)
    return all(node.id in code.defined for node in code.parents if isinstance(node, ast.Name))


def _changes(wrong: AnswerLines, near: Sequence[AnswerLines]) -> Iterator[Change]:
    """The likeliest first. Most mends come from the very nearest, so the others are compared only when needed."""
    most, compared = min(_MOST_LINES, len(wrong.lines) // 2), 0
    costs: dict[Change, float] = {}
    for enough, dearest in (*_EARLY_STAGES, (len(near), math.inf)):
        for right in near[compared:enough]:
            found = hunks(wrong, right)
            small, total = [hunk for hunk in found if hunk.size <= most], sum(hunk.size for hunk in found)
            for number in range(1, most + 1 if len(found) <= _MOST_HUNKS else 2):
                for change in combinations(small, number):
                    if (size := sum(hunk.size for hunk in change)) <= most:
                        cost = size + _LEFT_OUT * (total - size)
                        costs[change] = min(cost, costs.get(change, cost))
        compared = enough
        yield from sorted((change for change in costs if costs[change] <= dearest), key=costs.__getitem__)


def _changed(original: Version, change: Change) -> Version:
    splices = sorted((splice for hunk in change for splice in hunk.edit.splices), key=lambda splice: splice[:2])
    if any(one.end > other.start for one, other in pairwise(splices)):
        return original
    edit = Edit(change[0].edit.kind, change[0].edit.at, tuple(splices))
    places = tuple((hunk.edit.at, hunk.edit.kind) for hunk in change)
    return Version(edit.apply(original.cell), edit.apply(original.runs), (edit,), places)


def _least(tester: Tester, change: Change) -> Change:
    """The fewest hunks of a passing change that pass too."""
    for number in range(1, len(change)):
        for part in combinations(change, number):
            if _passes(tester, _changed(tester.original, part)):
                return part
    return change


def _passes(tester: Tester, version: Version) -> bool:
    tester.work_left = math.inf
    return tester.first_passing([version]) is not None


def _explained(tester: Tester, change: Change, known: Collection[str], work: float) -> Version:
    """A plain edit has a question of its own. And if one is enough, a larger change only works round the fault."""
    original, mended = tester.original, _changed(tester.original, change)
    lines = {original.line_of(hunk.edit.at) for hunk in change}
    for start, end, _ in mended.edits[0].splices:  # The slip may be anywhere in a block that is dropped or replaced.
        lines.update(range(original.line_of(start), original.line_of(max(start, end - 1)) + 1))
    edits = edits_of(tester, original, known)
    near = [original.after(edit) for edit in edits if original.line_of(edit.at) in lines]
    by_text = {_unspaced(version): version for version in reversed(near)}
    if same := by_text.get(_unspaced(mended)):
        return replace(mended, places=same.places)
    is_one_line = len(change) == 1 and change[0].edit.kind is Kind.DIFFERS and change[0].size == 1
    if len(change) == 1 and change[0].edit.kind is Kind.NEEDLESS and change[0].size == 1:
        return mended
    tester.work_left = min(work, _WORK_ON_ONE_LINE if is_one_line else _WORK_ON_ALL)
    elsewhere = () if is_one_line else map(original.after, edits)
    if edited := first_mend(tester, unseen(chain(near, elsewhere), {original.runs})):
        return edited
    alone = [_changed(original, (hunk,)) for hunk in change]
    return replace(mended, places=tuple(by_text.get(_unspaced(one), one).places[0] for one in alone))


def _unspaced(version: Version) -> str:
    return _SPACES.sub("", version.runs)


def _is_new_answer(tester: Tester, mended: Version) -> bool:
    """Whether the borrowed lines pass without the student's loops, or without most of the student's lines."""
    own = {line.strip() for line in tester.original.runs.split("\n")}
    new = {number for number, line in enumerate(mended.runs.split("\n"), 1) if line.strip() not in own}
    tree, dropped = ast.parse(mended.runs), list[ast.stmt]()
    statements = sum(isinstance(node, ast.stmt) for node in ast.walk(tree))
    for node in ast.walk(tree):
        for block in (getattr(node, name, None) for name in ("body", "orelse")):
            for place, statement in enumerate(block if isinstance(block, list) else ()):
                if new.isdisjoint(range(statement.lineno, statement.end_lineno + 1)) and _does_work(statement):
                    dropped += [part for part in ast.walk(statement) if isinstance(part, ast.stmt)]
                    block[place] = ast.Pass()  # type: ignore[index]
    has_loop = any(isinstance(statement, ast.For | ast.While) for statement in dropped)
    if not new or (not has_loop and 2 * len(dropped) < statements):
        return False
    return tester.passes_small(Version("", ast.unparse(tree)))


def _does_work(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign | ast.Expr):
        return any(isinstance(part, ast.Name) for part in ast.walk(statement.value))
    return not isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Return)
