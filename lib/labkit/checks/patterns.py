"""What all of an answer's wrong results have in common. It is said as a fact, since it does not show the cause."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from labkit.checks.plan import Tried
from labkit.checks.problems import Mismatch
from labkit.checks.verdict import CaseKind

_FEWEST = 3  # Fewer wrong results than this show no pattern.
_SHORT = 40  # Characters in a result that is quoted.


def pattern(tried: Sequence[Tried]) -> str:
    """One sentence, or ''."""
    steps = [step for step in tried if step.case.kind in (CaseKind.CALL, CaseKind.RUN)]
    failed = [step.outcome.problem for step in steps if not step.outcome.right]
    wrong = [(problem.actual, problem.expected) for problem in failed if type(problem) is Mismatch]
    if len(wrong) < max(_FEWEST, len(failed)):
        return ""
    given = {repr(case.result(outcome.reply)) for _, case, outcome in steps}
    if len(given) == 1:
        said = "printed nothing" if given == {"''"} and steps[0].case.kind is CaseKind.RUN else f"gave {min(given)}"
        return f"It {said if len(said) < _SHORT else 'gave the same result'} for every input that was tried."
    if len(wanted := {repr(expected) for _, expected in wrong}) == 1 and len(min(wanted)) < _SHORT:
        return f"In these checks it went wrong only where the result should be {min(wanted)}."
    pairs = [(_items(result), _items(expected)) for result, expected in wrong]
    if all(result != expected and Counter(result) == Counter(expected) for result, expected in pairs):
        return "Each wrong result has all the right values, but in another order."
    return _numbers_off(pairs)


def _numbers_off(pairs: list[tuple[list[str], list[str]]]) -> str:
    """For results of the right size, whose numbers all err in one way."""
    try:
        off = [
            (float(a), float(b)) for result, expected in pairs for a, b in zip(result, expected, strict=True) if a != b
        ]
    except ValueError:
        return ""
    if len(off) < _FEWEST:
        return ""
    if all(ours == -right != 0 for ours, right in off):
        return "Each wrong number has the right size and the wrong sign."
    if all(ours < right for ours, right in off):
        return "Each wrong number is too small."
    return "Each wrong number is too large." if all(ours > right for ours, right in off) else ""


def _items(value: Any) -> list[str]:
    """A text's lines, or all that lies in a list at any depth."""
    if isinstance(value, str):
        return value.splitlines()
    if isinstance(value, (list, tuple)):
        return [text for item in value for text in (_items(item) if isinstance(item, (list, tuple)) else [repr(item)])]
    return [repr(value)]
