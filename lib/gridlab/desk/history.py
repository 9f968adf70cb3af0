"""The history of the desk: who changed what and when, with the old values."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import Any

import msgspec
from sqlalchemy import Column, Integer, String, Table, Text, insert, select, update

from gridlab.errors import GridlabError
from gridlab.store.decisions import Decision
from gridlab.store.entries import Entries, Writer
from gridlab.store.tables import SCHEMA, VERSION, require_version

CHANGES = Table(
    "gridlab_change",
    SCHEMA,
    Column("id", Integer, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("lab", String(190), nullable=False, index=True),
    Column("who", Text, nullable=False),
    Column("time", String(40), nullable=False),
    Column("summary", Text, nullable=False),
    Column("edits", Text, nullable=False),
    Column("undoes", Integer),
)


class Conflict(GridlabError):
    """What was to be changed is no longer as the marker saw it."""


class ValueKind(StrEnum):
    MARK = auto()
    RESCORE = auto()  # A mark that followed a change to the rubric.
    RUBRIC = auto()
    DECISION = auto()
    FLAG = auto()
    ATTEMPT = auto()
    FILE = auto()
    NAME = auto()
    HINT = auto()
    INPUTS = auto()  # Those that were withdrawn.


@dataclass(frozen=True)
class ChangedValue:
    """One value, before and after."""

    kind: ValueKind
    student: str
    name: str
    old: Any
    new: Any

    @property
    def moves_work(self) -> bool:
        return self.kind in (ValueKind.ATTEMPT, ValueKind.FILE, ValueKind.NAME)


@dataclass
class Change:
    """What one action did. `who` is empty if it was an edit of the notebook. `time` is in UTC, in ISO 8601."""

    id: int
    who: str
    time: str
    summary: str = ""
    edits: list[ChangedValue] = field(default_factory=list)
    undoes: int | None = None

    @property
    def students(self) -> list[str]:
        return list(dict.fromkeys(edit.student for edit in self.edits if edit.student))

    @property
    def needs_grading(self) -> bool:
        decisions = [
            side for edit in self.edits if edit.kind is ValueKind.DECISION for side in (edit.old, edit.new) if side
        ]
        changes_grading = any(edit.moves_work or edit.kind is ValueKind.INPUTS for edit in self.edits)
        return changes_grading or any(Decision(**made).needs_grading for made in decisions)


@contextmanager
def changing(entries: Entries, who: str) -> Iterator[tuple[Change, Writer]]:
    """One transaction, in which `entries` is up to date. A change without edits leaves no trace."""
    db, time = entries.db, datetime.now(UTC).isoformat()
    try:
        # Writing first takes SQLite's lock, so that nothing changes between what is read and what is written.
        row = {"version": VERSION, "lab": entries.lab.name, "who": who, "time": time, "summary": "", "edits": "[]"}
        change = Change(db.execute(insert(CHANGES).values(row)).inserted_primary_key[0], who, time)
        entries.read()
        writer = Writer(entries)
        yield change, writer
        if change.edits:
            done = {"summary": change.summary, "edits": json.dumps(change.edits, default=vars), "undoes": change.undoes}
            db.execute(update(CHANGES).filter_by(id=change.id).values(done))
            writer.commit()
    finally:
        db.rollback()
    if change.edits:
        entries.read_students(change.students)
    else:
        entries.read()  # To forget the records that were rolled back.


def changes(entries: Entries, before: int | None = None, student: str = "", most: int = 100) -> list[Change]:
    """The latest first."""
    query = _latest(entries).limit(most)
    if before:
        query = query.where(CHANGES.c.id < before)
    if student:
        query = query.where(CHANGES.c.edits.contains(f'"student": {json.dumps(student)}', autoescape=True))
    return list(map(_change, entries.db.execute(query)))


def last_change(entries: Entries, kind: ValueKind, student: str, name: str) -> tuple[Change, ChangedValue] | None:
    for change in changes(entries, student=student):
        for edit in change.edits:
            if (edit.kind, edit.student, edit.name) == (kind, student, name):
                return change, edit
    return None


def find_change(entries: Entries, time: str) -> Change:
    """By its time, which unlike its number is not also that of a change in another course."""
    if not (row := entries.db.execute(_latest(entries).filter_by(time=time)).first()):
        raise GridlabError(f"The history of {entries.lab.name} has no such change.")
    return _change(row)


def undone(entries: Entries) -> set[int]:
    """The changes that were undone, unless the undoing was undone in turn."""
    query = select(CHANGES.c.id, CHANGES.c.undoes).filter_by(lab=entries.lab.name).where(CHANGES.c.undoes > 0)
    numbers: set[int] = set()
    for row in entries.db.execute(query.order_by(CHANGES.c.id.desc())):
        if row.id not in numbers:
            numbers.add(row.undoes)
    return numbers


def _latest(entries: Entries) -> Any:
    return select(CHANGES).filter_by(lab=entries.lab.name).order_by(CHANGES.c.id.desc())


def _change(row: Any) -> Change:
    require_version(row.version)
    edits = msgspec.convert(json.loads(row.edits), list[ChangedValue])
    return Change(row.id, row.who, row.time, row.summary, edits, row.undoes)
