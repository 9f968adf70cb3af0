"""The time limits that a release carries, so that a notebook allows a call as long as the grader does."""

import functools
import json
from importlib import resources

from labkit.checks.plan import Plan

FILE = "limits.json"  # Seconds by the check's title. There is no file if no model answer is slow.


def call_seconds(plan: Plan) -> float:
    return plan.seconds or _released().get(plan.title, plan.limits.call)


@functools.cache
def _released() -> dict[str, float]:
    file = resources.files("labkit").joinpath(FILE)
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}
