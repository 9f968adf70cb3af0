"""Bring the hints that were written at the desk into practice, from what their mistakes were seen to do."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gridlab.authoring.practice_cases import Pick
from gridlab.grading.class_hints import covers
from gridlab.lab.desk_files import ClassHint
from gridlab.lab.inputs.file import read_input
from labkit.checks.behaviour import numbered, read_behaviour
from labkit.checks.hinting import UNKNOWN
from labkit.checks.plan import Group, Plan
from labkit.checks.shrinking import Smaller, legal_cases


class ClassMistakes:
    """Those of one task that its check still counts as mistakes: their inputs may have been withdrawn."""

    def __init__(self, hints: Iterable[ClassHint], plan: Plan) -> None:
        self._plan, self._keys = plan, numbered(case.key for _, case in plan.steps)
        self._hints = [hint for hint in hints if hint.practice and covers(self._keys, read_behaviour(hint.behaviour))]

    def picks(self, hidden: Mapping[int, Group]) -> list[Pick]:
        """The further cases that show them."""
        place = next((place for place, group in hidden.items() if group.case and not group.cases[0].judge), None)
        if place is None:
            return []
        lines = dict.fromkeys(line for hint in self._hints for line in hint.fails_on)
        inputs, smaller = [read_input(self._plan.name, line) for line in lines], self._plan.smaller
        allowed = filter(smaller.is_allowed, inputs) if isinstance(smaller, Smaller) else inputs
        cases = legal_cases(hidden[place], hidden[place].cases[0], allowed)
        return [Pick(place, case) for case in cases if case.key not in self._keys]

    def entries(self, practice: Plan, others: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """For practice.json. One that practice cannot tell from any of the `others` would only silence that one."""
        keys, entries = numbered(case.key for _, case in practice.steps), []
        taken = [other["traces"].split(",") for other in others]
        for hint in self._hints:
            known = read_behaviour(hint.practice)
            is_taken = any(all(known.get(key, own) == own for key, own in zip(keys, other)) for other in taken)
            if covers(keys, known) and not is_taken:
                traces = ",".join(known.get(key, UNKNOWN) for key in keys)
                entries.append({"name": hint.name, "hint": hint.hint, "traces": traces})
        return entries
