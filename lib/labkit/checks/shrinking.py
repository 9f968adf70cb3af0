"""Find a smaller input that fails in the same way."""

import pickle
from collections.abc import Iterator
from itertools import islice
from typing import Any

from labkit.checks.plan import Plan, Tried, as_arguments
from labkit.runner.messages import ACCIDENTS, Runner

_ROUNDS = 200
_BATCH = 12
_WIDTH = 60


def shrink(plan: Plan, failed: Tried, runner: Runner) -> Tried:
    """The failure on a smaller input, for as long as there is one."""
    group, case, outcome = failed
    if not plan.smaller or not group or not group.case:
        return failed
    inputs: Iterator[Any] | None = None
    for _ in range(_ROUNDS):
        inputs = inputs or islice(plan.smaller(*pickle.loads(case.request.arguments)), _WIDTH)
        # The boldest cuts come first and often do, so the rest wait their turn.
        if not (cases := [group.case(as_arguments(item)) for item in islice(inputs, _BATCH)]):
            break
        tried = [(c, c.assess(line)) for c, line in zip(cases, runner([c.request for c in cases]))]
        if alike := [(c, o) for c, o in tried if (o.kind, o.reply.fault) == (outcome.kind, outcome.reply.fault)]:
            (case, outcome), inputs = alike[0], None
        if tried[-1][1].reply.fault in ACCIDENTS:
            break
    return Tried(group, case, outcome)
