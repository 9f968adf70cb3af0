"""Choose a task's practice cases: enough to show up its mistakes, and too few to be worth learning by heart."""

import pickle
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeVar

from labkit.checks.cases import Case
from labkit.checks.plan import Group, Plan, Tried, bulk
from labkit.checks.scoring import score
from labkit.checks.shrinking import legal_cases, shrink
from labkit.checks.verdict import CaseKind
from labkit.runner.messages import FaultKind, Request, Runner, fault_line

GUESS_SHARE = 0.25  # The most that may be earned without solving a task.
_SAMPLE_SHARE = 0.2  # Samples stop short of it, to leave room for a cleverer guess than a constant.
_SAMPLES = 8
_SMALL = 900  # Characters, in the input and the result together.
_STAGES = (8, 32, None)

_Item = TypeVar("_Item")


class Pick(NamedTuple):
    """A case for the hidden group that has this place in the plan."""

    place: int
    case: Case


def counterexample(plan: Plan, runner: Runner, hidden: Mapping[int, Group]) -> Pick | None:
    """The smallest input on which an answer fails a hidden group."""
    steps = sorted((Pick(p, case) for p, group in hidden.items() for case in group.cases), key=lambda s: bulk(s.case))
    for start, end in zip((0, *_STAGES), _STAGES):
        batch = steps[start:end]
        for pick, line in zip(batch, runner([pick.case.request for pick in batch])):
            outcome = pick.case.assess(line)
            if outcome.reply.had_accident:
                return pick
            if outcome.problem:
                return Pick(pick.place, shrink(plan, Tried(hidden[pick.place], pick.case, outcome), runner).case)
    return None


def samples(plan: Plan, hidden: Mapping[int, Group]) -> list[Pick]:
    """Small cases of every group, the groups taking turns. Where a case can be shrunk, a near one goes with it."""
    secret = {_text(case) for group in hidden.values() for case in group.cases}

    def of(place: int, group: Group) -> Iterator[Pick]:
        # Where a judge cannot go to students, only an input with one right result tests much.
        decided = [case for case in group.cases if group.unique and group.unique(*case.arguments)]
        for case in _varied(decided or group.cases):
            yield from (Pick(place, near) for near in _near(plan, group, case, secret))
            yield Pick(place, case)

    return _in_turns(list(of(place, group)) for place, group in hidden.items())


def affordable(
    plan: Plan, visible: list[Case], counterexamples: list[Pick], others: list[Pick], replies: Mapping[Request, str]
) -> list[Pick]:
    """As many picks as keep the hidden set hidden and a table of them poor. `replies` are the model answer's."""
    secret = {_text(case) for group in plan.groups for case in group.cases} - set(map(_text, visible))
    room = {place: _most_shown(group) for place, group in enumerate(plan.groups)}
    kept: dict[tuple[int, str], Pick] = {}

    def earns(more: list[Pick]) -> float:
        return table_share(plan, [*visible, *(pick.case for pick in [*kept.values(), *more])], replies)

    def keep(picks: list[Pick], share: float) -> None:
        costly = []
        for (place, text), pick in {(pick.place, _text(pick.case)): pick for pick in picks}.items():
            if text not in secret:
                kept[place, text] = pick
            elif room[place] and (place, text) not in kept:
                room[place] -= 1
                costly.append(pick)
        count = bisect_right(range(len(costly)), share, key=lambda last: earns(costly[: last + 1]))
        kept.update({(pick.place, _text(pick.case)): pick for pick in costly[:count]})

    # Each group's first pick goes before the counterexamples, so that each has some practice.
    firsts = {pick.place: pick for pick in reversed(others)}
    keep([*firsts.values(), *counterexamples], GUESS_SHARE)
    keep(others, _SAMPLE_SHARE)
    return list(kept.values())


def table_share(plan: Plan, cases: Iterable[Case], replies: Mapping[Request, str]) -> float:
    """What an answer earns that looks these cases up, and otherwise gives whichever constant pays best."""
    table = {_text(c): replies[c.request] for c in cases if c.kind is not CaseKind.PROBE and c.request in replies}
    failed = fault_line(FaultKind.RAISED, "")
    steps = [(group, case, _text(case)) for group, case in plan.steps if case.kind is not CaseKind.CONSTRUCTS]

    def earns(constant: str) -> float:
        lines = [failed if case.kind is CaseKind.PROBE else table.get(text, constant) for _, case, text in steps]
        return score(
            plan, [Tried(group, case, case.assess(line)) for (group, case, _), line in zip(steps, lines)]
        ).share

    return max(map(earns, [failed, *(line for line, _ in Counter(table.values()).most_common(3))]))


def _most_shown(group: Group) -> int:
    """Half of a group. A probe's input does not give its answer away, so two may always be shown."""
    return max(len(group.cases) // 2, 2 if group.cases[0].kind is CaseKind.PROBE else 0)


def _varied(cases: list[Case]) -> list[Case]:
    """A spread of the small cases, with as many different results as there are."""
    ordered = sorted(cases, key=bulk)
    small = [case for case in ordered if case.size <= _SMALL] or ordered[:1]
    by_result: dict[str, list[Case]] = {}
    for case in _spread(small):
        by_result.setdefault(repr(case.expected), []).append(case)
    return _in_turns(by_result.values())[:_SAMPLES]


def _spread(items: list[_Item]) -> list[_Item]:
    """The first, the middle, the quarters and so on."""
    return [items[n] for n in sorted(range(len(items)), key=lambda n: f"{n:020b}"[::-1])]


def _near(plan: Plan, group: Group, case: Case, secret: set[str]) -> list[Case]:
    """A legal input outside the hidden set that is only a little smaller, with the same result if possible."""
    if not plan.smaller or not group.case:
        return []
    mildest = deque(islice(plan.smaller(*pickle.loads(case.request.arguments)), 60), maxlen=4)
    cases = [near for near in legal_cases(group, case, reversed(mildest)) if _text(near) not in secret]
    return sorted(cases, key=lambda near: repr(near.expected) != repr(case.expected))[:1]


def _in_turns(lists: Iterable[list[_Item]]) -> list[_Item]:
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]


def _text(case: Case) -> str:
    """Equal for equal inputs, which their pickles need not be."""
    return f"{case.kind} {case.arguments!r}"
