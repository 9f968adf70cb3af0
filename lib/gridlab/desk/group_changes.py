"""Mark a whole group of answers, or withdraw an input that it fails on. Each is one change of the history."""

from collections.abc import Collection
from dataclasses import asdict

import msgspec

from gridlab.desk.desk import Desk
from gridlab.desk.groups import AnswerGroup
from gridlab.desk.history import Change, ChangedValue, Conflict, ValueKind, changing
from gridlab.desk.marking import Marking, check_score, enter, marking_of
from gridlab.errors import GridlabError
from gridlab.lab.desk_files import WITHDRAWN, WithdrawnInput
from gridlab.render.text import counted, figure
from gridlab.store.decisions import Decision
from labkit.checks.plan import Plan

_RELOAD = "Reload the page, which keeps what you typed."


def give_mark(group: AnswerGroup, who: str, seen: str, score: float, replacing: bool) -> Change:
    """A person's earlier mark stays, unless `replacing`. Comments always do."""
    desk, task, maximum = group.desk, group.id.task, group.question.cell.points
    with changing(desk.entries, who) as (change, writer):
        if seen != group.seen["marks"]:
            raise Conflict(f"The group, or a mark in it, has changed since you opened it. {_RELOAD}")
        kept = [] if replacing else group.marked
        if len(kept) == len(group.students):
            raise GridlabError("Each of these answers has a person's mark already. Use the button that replaces them.")
        for student in [student for student in group.students if student not in kept]:
            marking = Marking(None, check_score(score, maximum), marking_of(desk.entries, student, task).comment)
            enter(desk.entries, change, writer, student, task, marking)
        answers = counted(len(group.students) - len(kept), "answer")
        change.summary = f"{figure(score)} of {figure(maximum)} for {answers} to {task} with the same results."
        change.summary += f" Left as a person marked them: {len(kept)}." if kept else ""
    desk.keep_in_step(change)
    return change


def let_stand(group: AnswerGroup, who: str) -> Change:
    """Settle the doubt about a group that fails only on generated inputs."""
    with changing(group.desk.entries, who) as (change, _):
        records = group.desk.entries.records
        if records.get("decision", "", group.id.name):
            raise Conflict(f"This doubt has been settled already. {_RELOAD}")
        answers = f"{counted(len(group.students), 'answer')} to {group.id.task}"
        change.summary = f"A marker found the generated inputs fair that {answers} fail on."
        made = asdict(Decision("", "", change.summary, who, change.time))
        records.put("decision", "", group.id.name, made)
        change.edits.append(ChangedValue(ValueKind.DECISION, "", group.id.name, None, made))
    return change


def withdraw(group: AnswerGroup, who: str, keys: Collection[str]) -> Change:
    """The caller has the lab graded again."""
    desk, task = group.desk, group.id.task
    chosen = [found for found in group.failing_inputs if found.key in keys]
    if not keys:
        raise GridlabError("Tick the inputs to withdraw.")
    if len(chosen) < len(set(keys)):
        raise Conflict(f"The check's inputs have changed since you opened this. {_RELOAD}")
    if any(found.is_visible for found in chosen):
        raise GridlabError("Students have that input in their notebooks. Take it out of the test cell in source/.")
    plan = desk.plans[0][group.question.cell]
    assert isinstance(plan, Plan)
    if all(case.key in keys for each in plan.groups for case in each.cases):
        raise GridlabError("That would leave the check with no input, so that it could never fail.")
    with changing(desk.entries, who) as (change, _):
        set_withdrawn(desk, change, task, [], [WithdrawnInput(task, found.text, found.key) for found in chosen])
        change.summary = f"Withdrew {counted(len(chosen), 'input')} of {task} for everyone."
    return change


def set_withdrawn(desk: Desk, change: Change, task: str, old: list[WithdrawnInput], new: list[WithdrawnInput]) -> None:
    """Bring the `old` back into the check, and withdraw the `new`."""
    entries = WITHDRAWN.read(desk.folder)
    if not set(old) <= set(entries) or set(new) & set(entries):
        raise Conflict(f"{WITHDRAWN.name} has been changed since. See the history, or that file.")
    WITHDRAWN.write(desk.folder, sorted({*entries, *new} - {*old}, key=lambda entry: (entry.task, entry.key)))
    change.edits.append(ChangedValue(ValueKind.INPUTS, "", task, msgspec.to_builtins(old), msgspec.to_builtins(new)))
