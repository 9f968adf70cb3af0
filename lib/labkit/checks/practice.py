"""Practice checks: small cases like the hidden ones, which a release may carry. They earn no points."""

import base64
import functools
import json
import pickle
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any

from labkit.checks.hinting import Mistake, same_mistake
from labkit.checks.plan import Group, Plan
from labkit.checks.trial import run_trial
from labkit.checks.verdict import Verdict
from labkit.runner.messages import Runner

FILE = "practice.json"
VERSION = 1
_NOTE = "Practice checks carry no points, but the hidden checks try inputs of the same kinds."


@dataclass(frozen=True)
class Practice:
    """What a release carries for one task."""

    groups: Sequence[Group]
    mistakes: Sequence[Mistake]

    def added_to(self, plan: Plan) -> Plan:
        return replace(plan, groups=[*plan.groups, *self.groups])

    def verdict(self, visible: Plan, runner: Runner, earlier: Mapping[str, Verdict]) -> Verdict:
        return run_trial(self.added_to(visible), runner, earlier, functools.partial(same_mistake, self.mistakes))


@dataclass(frozen=True)
class KnownFaults:
    """Stands in for a judge that cannot be handed out. It knows some wrong results, and lets every other pass."""

    complaints: Mapping[str, str]

    def __call__(self, result: Any, *_: Any) -> str | None:
        return self.complaints.get(repr(result))


def practised(plan: Plan, verdict: Verdict, runner: Runner, earlier: Mapping[str, Verdict]) -> Verdict:
    """What to show, given the verdict on the visible cases. The points are still that verdict's."""
    practice = _released(plan.title, plan.name)
    if not practice or verdict.status not in ("passed", "failed"):
        return verdict
    shown = practice.verdict(plan, runner, earlier)
    if shown.status != "failed":
        return shown if shown.status == verdict.status else verdict
    return replace(shown, share=verdict.share, note=_NOTE if verdict.status == "passed" else shown.note)


def with_practice(plan: Plan) -> Plan:
    """The plan with the release's practice cases, if it has any."""
    practice = _released(plan.title, plan.name)
    return practice.added_to(plan) if practice else plan


def read_practice(entry: Mapping[str, Any]) -> Practice:
    """One task of the file."""
    groups = pickle.loads(zlib.decompress(base64.b64decode(entry["groups"])))
    mistakes = [Mistake(m["name"], m["hint"], m["traces"].split(","), m.get("weak", False)) for m in entry["mistakes"]]
    return Practice(groups, mistakes)


@functools.cache
def _released(title: str, name: str) -> Practice | None:
    try:
        data = json.loads(resources.files("labkit").joinpath(FILE).read_bytes())
        entry = data["tasks"][title]
        return read_practice(entry) if (data["version"], entry["name"]) == (VERSION, name) else None
    except Exception:  # No practice was released, or its tables need another pandas. The visible checks still run.
        return None
