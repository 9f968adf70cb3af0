"""Make a known mistake of a group of wrong answers. It has no code, so what it does in practice is recorded now."""

import pickle
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import msgspec

from gridlab.authoring.practice import build_practice
from gridlab.grading.diagnosis import Evidence, Rivals
from gridlab.grading.executor import Executor
from gridlab.lab.desk_files import ClassHint
from gridlab.lab.inputs.file import written_input
from gridlab.lab.model import Lab
from gridlab.lab.time_limits import timed_plans
from labkit.checks.behaviour import behaviour_text, numbered, read_behaviour
from labkit.checks.cases import Case
from labkit.checks.hinting import traces
from labkit.checks.plan import Group, Plan, bulk
from labkit.checks.shrinking import legal_cases
from labkit.checks.trial import try_cases
from labkit.runner.messages import Runner

_FAILURES_CUT, _CUTS, _ADDED = 8, 30, 2
_NOT_TELLING = {
    Evidence.NONE: "A constant, or several unrelated slips, would give these results too, so they prove no cause.",
    Evidence.WEAK: "These results show only which inputs fail, so another answer could give them for another cause.",
}


class Answer(NamedTuple):
    """A submission, as it is graded."""

    files: Mapping[str, bytes]
    chosen: Mapping[str, str]


def as_known_mistake(
    lab: Lab, hint: ClassHint, answers: Sequence[Answer], from_hidden: bool | None, needs_protection: bool
) -> ClassHint | str:
    """The hint with what practice needs, or else why it is none. `from_hidden` is the lab's setting of practice."""
    notebook, test = lab.tasks[hint.task]
    plans, behaviour = timed_plans(lab), read_behaviour(hint.behaviour)
    plan = plans[test]
    if not isinstance(plan, Plan) or not behaviour or [*behaviour] != _keys(plan)[: len(behaviour)]:
        return f"They were graded on other inputs than the check has now. Run gridlab grade {lab.name}, and save again."
    if why := _NOT_TELLING.get(Rivals(notebook, test, lab.files, plan).evidence([*behaviour.values()])):
        return why
    built = None if from_hidden is False else build_practice(lab, test, bool(from_hidden)).get(test)
    if not built:
        return hint

    def is_telling(practice: Plan, seen: list[str]) -> bool:
        return Rivals(notebook, test, lab.files, practice).evidence(seen) is Evidence.FIRM

    with closing(_runners(lab, hint.task, answers, needs_protection)) as runners:
        practice, added, runner = built.plan, [], next(runners)
        if not is_telling(practice, seen := _traces(practice, runner)):
            added = _counterexamples(plan, practice, behaviour, runner)
            practice = replace(practice, groups=[*practice.groups, Group("", 1, added, None)])
            if not added or not is_telling(practice, seen := _traces(practice, runner)):
                return hint
        if any(_traces(practice, other) != seen for other in runners):
            return hint  # They do not share one mistake there.
    inputs = tuple(written_input(plan.name, case.arguments) for case in added)
    recorded = behaviour_text((case.key for _, case in practice.steps), seen)
    return msgspec.structs.replace(hint, practice=recorded, fails_on=inputs)


def _runners(lab: Lab, task: str, answers: Sequence[Answer], needs_protection: bool) -> Generator[Runner, None, None]:
    """Each answer in the sandbox, at the task's check."""
    executor = Executor(lab)
    with closing(executor.hosts):
        if needs_protection:
            executor.hosts.require_protection()
        for answer in answers:
            with closing(executor.revisit(answer.files, [task], answer.chosen)) as stops:
                yield from (stop[-1] for stop in stops)


def _counterexamples(plan: Plan, practice: Plan, behaviour: Mapping[str, str], runner: Runner) -> list[Case]:
    """Small inputs that show the mistake. They are cut from hidden ones, and are none of them."""
    failed = [(g, case) for g, case in plan.steps if behaviour.get(case.key) and g and g.case and not case.judge]
    known, cases = {*_keys(plan), *_keys(practice)}, dict[str, Case]()
    for group, case in failed[:_FAILURES_CUT]:
        inputs = plan.smaller(*pickle.loads(pickle.dumps(case.arguments))) if plan.smaller else ()
        cases |= {cut.key: cut for cut in legal_cases(group, case, islice(inputs, _CUTS)) if cut.key not in known}
    ordered = sorted(cases.values(), key=bulk)
    lines = runner([case.request for case in ordered]) if ordered else []
    return [case for case, line in zip(ordered, lines) if case.assess(line).problem][:_ADDED]


def _traces(plan: Plan, runner: Runner) -> list[str]:
    return traces(step.outcome for step in try_cases(plan, runner))


def _keys(plan: Plan) -> list[str]:
    return numbered(case.key for _, case in plan.steps)
