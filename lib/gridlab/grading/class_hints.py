"""Find the hint that an instructor wrote for answers that behave like this one. No mark depends on it."""

import functools
from collections.abc import Collection, Iterable, Mapping

from gridlab.grading.result import TaskResult
from gridlab.lab.desk_files import ClassHint
from labkit.checks.behaviour import read_behaviour, short_digest

_SHARED = 0.75  # Of the inputs, and of the failures, for a hint to outlast a change of the check's inputs.


def hint_for(result: TaskResult, hints: Iterable[ClassHint]) -> ClassHint | None:
    """`hints` are those of the result's task."""
    if not (group := result.group):
        return None
    hints = [hint for hint in hints if not hint.only or short_digest(result.code) in hint.only]
    behaviour = result.verdict.behaviour if result.verdict and not result.verdict.helper else ""
    exact = [hint for hint in hints if hint.group == group]
    fitting = exact[:1] or [hint for hint in hints if _is_same(hint.behaviour, behaviour)]
    return fitting[0] if len(fitting) == 1 else None


def covers(keys: Collection[str], behaviour: Mapping[str, str]) -> bool:
    """Whether these inputs hold most of those on which a behaviour was seen, and most of its failures."""
    failed = {key for key, trace in behaviour.items() if trace}
    return bool(failed) and all(len(own.intersection(keys)) >= _SHARED * len(own) for own in (failed, {*behaviour}))


@functools.lru_cache(1000)
def _is_same(known: str, seen: str) -> bool:
    """Whether they agree on the inputs that both were given, and those are most of them."""
    one, other = read_behaviour(known), read_behaviour(seen)
    return covers(one, other) and covers(other, one) and all(other.get(key, own) == own for key, own in one.items())
