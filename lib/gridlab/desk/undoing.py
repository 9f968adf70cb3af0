"""Undo a change of the history, unless that would overwrite a later one."""

from contextlib import nullcontext
from dataclasses import replace

import msgspec

from gridlab.course.folder import exclusively
from gridlab.desk import history
from gridlab.desk.desk import Desk
from gridlab.desk.group_changes import set_withdrawn
from gridlab.desk.group_hints import set_hint, stored_hint
from gridlab.desk.history import Change, ChangedValue, Conflict, ValueKind, changing
from gridlab.desk.marking import enter, items_of, marking_of, read_marking, set_items
from gridlab.desk.rubric import RubricItem
from gridlab.errors import GridlabError
from gridlab.intake import corrections
from gridlab.lab.desk_files import ClassHint, WithdrawnInput
from gridlab.store.answer_groups import GroupId
from gridlab.store.entries import Writer


def undo(desk: Desk, who: str, target: Change) -> None:
    """All of it or none. The undoing is a change too, and can be undone in turn."""
    if not target.who:
        raise GridlabError("This change came from the notebook. Undo it there.")
    moves = [edit for edit in target.edits if edit.moves_work]
    with exclusively(desk.course) if moves else nullcontext(), changing(desk.entries, who) as (change, writer):
        if target.id in history.undone(desk.entries):
            raise Conflict("That change has been undone already.")
        change.summary, change.undoes = f"Undid change {target.id}: {target.summary}", target.id
        for edit in target.edits:
            _put_back(desk, change, writer, edit)
        for edit in moves:
            _move_back(desk, change, edit)
    desk.keep_in_step(change)


def _put_back(desk: Desk, change: Change, writer: Writer, edit: ChangedValue) -> None:
    """A rescore needs nothing: putting the rubric back rescores everyone again."""
    entries = desk.entries
    if edit.kind is ValueKind.MARK:
        entry = entries.students.get(edit.student)
        if not entry or edit.name not in entry.grades:
            raise GridlabError(f"{edit.name} is no longer a task of that submission.")
        _require(marking_of(entries, edit.student, edit.name) == read_marking(edit.new), "mark")
        enter(entries, change, writer, edit.student, edit.name, read_marking(edit.old))
    elif edit.kind is ValueKind.RUBRIC:
        items = [RubricItem(**item) for item in edit.new]
        _require(edit.name in desk.lab.tasks and items_of(entries, edit.name) == items, "rubric")
        set_items(entries, change, writer, edit.name, [RubricItem(**item) for item in edit.old])
    elif edit.kind is ValueKind.DECISION:
        _require(entries.records.get("decision", edit.student, edit.name) == edit.new, "decision")
        entries.records.put("decision", edit.student, edit.name, edit.old)
        change.edits.append(_reverse(edit))
    elif edit.kind is ValueKind.HINT:
        group = GroupId(edit.name, (edit.old or edit.new)["group"])
        _require(stored_hint(desk, group) == edit.new, "hint")
        set_hint(desk, change, group, msgspec.convert(edit.old, ClassHint) if edit.old else None)
    elif edit.kind is ValueKind.INPUTS:
        old, new = (msgspec.convert(side, list[WithdrawnInput]) for side in (edit.old, edit.new))
        set_withdrawn(desk, change, edit.name, new, old)
    elif edit.kind is ValueKind.FLAG and edit.student in entries.students:
        writer.set_flagged(edit.student, edit.old)
        change.edits.append(_reverse(edit))


def _move_back(desk: Desk, change: Change, edit: ChangedValue) -> None:
    if edit.kind is ValueKind.ATTEMPT:
        desk.read_class()
        _require(corrections.attempts_of(desk.enrolment, edit.student)[0].key == edit.new, "attempt that counts")
        corrections.choose_attempt(desk.course, desk.name, desk.entries.db, edit.student, edit.old)
    elif edit.kind is ValueKind.FILE:
        corrections.give_file(desk.course, desk.name, desk.entries.db, edit.name, edit.old, replacing=True)
    else:
        corrections.name_student(desk.course, desk.name, desk.entries.db, edit.name, edit.old, replacing=True)
    change.edits.append(_reverse(edit))


def _reverse(edit: ChangedValue) -> ChangedValue:
    return replace(edit, old=edit.new, new=edit.old)


def _require(unchanged: bool, what: str) -> None:
    if not unchanged:
        raise Conflict(f"The {what} has been changed since. Undo the later change first, or change it anew.")
