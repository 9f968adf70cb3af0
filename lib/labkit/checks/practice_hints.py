"""Hints from what an answer does across all the practice cases: a known mistake, a near one, or a pattern."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from labkit.checks.cases import Outcome
from labkit.checks.plan import Tried
from labkit.checks.problems import NO_RAISE, Mismatch, NotRefused, WrongPlot
from labkit.checks.verdict import CaseKind

_NEAR = 0.35  # The share of their failures that an answer and a mistake must have in common.
_LEAD = 0.1  # How far that must be ahead of the next mistake's.
_EVIDENCE = 3  # Fewer failures than this show no pattern.


@dataclass(frozen=True)
class Mistake:
    """A known mistake, as a digest of what it does at each step of the plan: '' where it is right."""

    name: str
    hint: str
    traces: Sequence[str]


def behaviour_of(outcome: Outcome) -> str:
    """What counts in telling mistakes apart. Whether the code holds a raise does not: what it refuses does."""
    return "" if outcome.problem == NO_RAISE else outcome.behaviour


def traces(outcomes: Sequence[Outcome]) -> list[str]:
    # The order in which a set is written differs from one process to the next.
    texts = ["".join(sorted(text)) if "{" in text else text for text in map(behaviour_of, outcomes)]
    return [f"{zlib.crc32(text.encode(errors='replace')):x}" if text else "" for text in texts]


def same_mistake(outcomes: Sequence[Outcome], mistakes: Sequence[Mistake]) -> Mistake | None:
    """The one mistake that behaves the same on every case."""
    seen = traces(outcomes)
    alike = [mistake for mistake in mistakes if list(mistake.traces) == seen]
    return alike[0] if len(alike) == 1 else None


def likely_hint(tried: Sequence[Tried], mistakes: Sequence[Mistake]) -> str:
    """For an answer that is not just one known mistake. It may be empty."""
    seen = traces([step.outcome for step in tried])
    if alike := [mistake.hint for mistake in mistakes if list(mistake.traces) == seen]:
        return f"Your results fit more than one common mistake. {' Or else: '.join(alike[:3])}"
    if near := _near_mistake(seen, mistakes):
        return f"Your results are much like those of a common mistake, though yours may be another. {near.hint}"
    return _pattern(tried)


def _near_mistake(seen: list[str], mistakes: Sequence[Mistake]) -> Mistake | None:
    def likeness(mistake: Mistake) -> float:
        pairs = [pair for pair in zip_longest(seen, mistake.traces) if any(pair)]
        return sum(ours == theirs for ours, theirs in pairs) / max(len(pairs), 1)

    ranked = sorted(mistakes, key=likeness, reverse=True)
    best, second = [*map(likeness, ranked[:2]), 0, 0][:2]
    return ranked[0] if best >= max(_NEAR, second + _LEAD) else None


def _pattern(tried: Sequence[Tried]) -> str:
    """What all the wrong results have in common."""
    valued = [step for step in tried if step.case.kind in (CaseKind.CALL, CaseKind.RUN) and not step.case.judge]
    wrong = [
        (case.result(outcome.reply), case.expected)
        for _, case, outcome in valued
        if type(outcome.problem) in (Mismatch, NotRefused, WrongPlot)
    ]
    if len(wrong) < _EVIDENCE or len(wrong) < sum(not step.outcome.right for step in tried):
        return ""
    verdicts = {repr(step.case.expected) for step in valued}
    if len(verdicts) <= len(valued) / 3:
        return _one_sided(wrong, verdicts)
    pairs = [(_items(result), _items(expected)) for result, expected in wrong]
    if all(result != expected and Counter(result) == Counter(expected) for result, expected in pairs):
        return "Each time, all the right values are there, but in another order. What decides where each one goes?"
    if all(_is_part_of(result, expected) for result, expected in pairs) and any(result for result, _ in pairs):
        return "Each time, something is left out, and the rest is right. Which loop bound or condition passes it over?"
    if all(_is_part_of(expected, result) for result, expected in pairs):
        return "Each time, the right values are there with others among them. Which condition should keep those out?"
    return _numbers_off(pairs)


def _numbers_off(pairs: list[tuple[list[str], list[str]]]) -> str:
    """For results of the right size, whose numbers all err in one way."""
    try:
        off = [
            (float(a), float(b)) for result, expected in pairs for a, b in zip(result, expected, strict=True) if a != b
        ]
    except ValueError:
        return ""
    if len(off) < _EVIDENCE:
        return ""
    if all(ours == -right for ours, right in off):
        return "Each wrong number has the right size and the wrong sign. Where does your code decide on a sign?"
    if all(ours < right for ours, right in off):
        return "Each wrong number is too small. Work this one out by hand: which part does your code leave out?"
    if all(ours > right for ours, right in off):
        return "Each wrong number is too large. Work this one out by hand: what does your code count that you do not?"
    return ""


def _one_sided(wrong: list[tuple[Any, Any]], verdicts: set[str]) -> str:
    """For a task whose result is one of a few."""
    given, wanted = ({repr(value) for value in values} for values in zip(*wrong))
    if len(given) == 1 and not given & verdicts:
        return f"Whenever it goes wrong, it gives {min(given)[:60]}, which no check expects. Where does that come from?"
    if len(wanted) == 1:
        return (
            f"It goes wrong only where the result should be {min(wanted)[:60]}. "
            "Find the part of this input that makes it so. Does your code ever look at that part?"
        )
    if len(given) == 1:
        return (
            f"Whenever it goes wrong, it gives {min(given)[:60]}. "
            "Follow this input to the line that decides that. Is it reached too easily, or does it overwrite a result?"
        )
    return ""


def _items(value: Any) -> list[str]:
    """A text's lines, or all that lies in a list at any depth."""
    if isinstance(value, str):
        return value.splitlines()
    if isinstance(value, (list, tuple)):
        return [text for item in value for text in (_items(item) if isinstance(item, (list, tuple)) else [repr(item)])]
    return [repr(value)]


def _is_part_of(part: list[str], whole: list[str]) -> bool:
    remaining = iter(whole)
    return len(part) < len(whole) and all(item in remaining for item in part)
