"""Enter marks and change rubrics. Each function works inside one change of the history."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from gridlab.desk.history import Change, ChangedValue, Conflict, ValueKind
from gridlab.desk.rubric import RubricItem, follow_table, table_of
from gridlab.errors import GridlabError
from gridlab.render.text import in_full
from gridlab.store.entries import Entries, Writer

_MAX_COMMENT = 20_000
_MAX_ITEMS = 50
_MAX_ITEM_TEXT = 500


@dataclass(frozen=True)
class Marking:
    """What a person made of an answer. The score is the ticked items' points plus `rest`; without `rest` there is none.

    `ticks` is None if the rubric was not used.
    """

    ticks: list[int] | None = None
    rest: float | None = None
    comment: str = ""
    waits: bool = field(default=False, compare=False)

    def score(self, items: list[RubricItem], maximum: float) -> float | None:
        if self.rest is None or self.ticks is None:
            return self.rest
        points = self.rest + sum(item.points for item in items if item.id in self.ticks)
        return round(min(max(points, 0.0), maximum), 4)


def marking_of(entries: Entries, student: str, task: str) -> Marking:
    hand, waits = entries.by_hand(student, task), entries.students[student].grades[task].waits
    ticks = entries.records.get("ticks", student, task)
    if ticks and ticks["score"] == hand.score:  # Otherwise the formgrader has changed the mark since.
        return Marking(ticks["items"], ticks["rest"], hand.comment, waits)
    return Marking(None, hand.score, hand.comment, waits)


def items_of(entries: Entries, task: str) -> list[RubricItem]:
    return [RubricItem(**item) for item in (entries.records.get("rubric", "", task) or {}).get("items", [])]


def check_score(score: float, maximum: float) -> float:
    if not 0 <= score <= maximum:
        raise GridlabError(f"The mark must be from 0 to {in_full(maximum)}, not {in_full(score)}.")
    return score


def check_marking(entries: Entries, student: str, task: str, new: Marking) -> None:
    items, maximum = items_of(entries, task), entries.lab.tasks[task][1].points
    old = marking_of(entries, student, task)
    if len(new.comment) > _MAX_COMMENT:
        raise GridlabError(f"A comment may have {_MAX_COMMENT:,} characters at most. Shorten it.")
    if new.comment and entries.answer_of(task) not in entries.students[student].comments:
        raise GridlabError("This task has no answer cell, so the gradebook has no room for a comment on it.")
    if not set(new.ticks or ()) <= {item.id for item in items}:
        raise Conflict("A ticked item is no longer in the rubric.")
    if new.ticks is None and new.rest not in (None, old.rest):
        check_score(new.rest or 0.0, maximum)


def enter(
    entries: Entries,
    change: Change,
    writer: Writer,
    student: str,
    task: str,
    new: Marking,
    kind: ValueKind = ValueKind.MARK,
) -> None:
    """Store a marking, and note the old one."""
    old, hand = marking_of(entries, student, task), entries.by_hand(student, task)
    score = new.score(items_of(entries, task), entries.lab.tasks[task][1].points)
    if (new, new.waits, score) == (old, old.waits, hand.score):
        return
    if not writer.enter_by_hand(student, task, hand, replace(hand, score=score, comment=new.comment), new.waits):
        raise Conflict("Someone else changed this mark in the same moment.")
    ticks = None if new.ticks is None or score is None else {"items": new.ticks, "rest": new.rest, "score": score}
    entries.records.put("ticks", student, task, ticks)
    change.edits.append(
        ChangedValue(kind, student, task, asdict(old) | {"score": hand.score}, asdict(new) | {"score": score})
    )


def read_marking(recorded: dict[str, Any]) -> Marking:
    """One side of an edit."""
    return Marking(recorded["ticks"], recorded["rest"], recorded["comment"], recorded["waits"])


def set_items(entries: Entries, change: Change, writer: Writer, task: str, items: list[RubricItem]) -> None:
    """Change a rubric, and rescore everyone who was marked with it."""
    old, maximum = items_of(entries, task), entries.lab.tasks[task][1].points
    if items == old:
        return
    markings = _markings_by_rubric(entries, task)
    for item in [item for item in old if item.id not in {other.id for other in items}]:
        if users := sum(item.id in (marking.ticks or ()) for marking in markings.values()):
            raise GridlabError(
                f"“{item.text}” is ticked on {users} of the answers. Untick it there, or give it 0 points."
            )
    stored = entries.records.get("rubric", "", task) or {"table": []}
    entries.records.put("rubric", "", task, stored | {"items": list(map(asdict, items))})
    change.edits.append(ChangedValue(ValueKind.RUBRIC, "", task, list(map(asdict, old)), list(map(asdict, items))))
    for student, marking in markings.items():
        if marking.score(items, maximum) != entries.by_hand(student, task).score:
            enter(entries, change, writer, student, task, marking, ValueKind.RESCORE)


def check_items(items: list[RubricItem], maximum: float) -> None:
    if len(items) > _MAX_ITEMS:
        raise GridlabError(f"A rubric may have {_MAX_ITEMS} items at most.")
    for item in items:
        if not 0 < len(item.text) <= _MAX_ITEM_TEXT:
            raise GridlabError(f"Give each item a text of 1 to {_MAX_ITEM_TEXT} characters.")
        if abs(item.points) > maximum:
            raise GridlabError(
                f"“{item.text}” cannot be worth {in_full(item.points)} in a task of {in_full(maximum)} points."
            )


def follow_notebook(entries: Entries, change: Change, writer: Writer) -> None:
    """Take over the tables that are new or changed in the notebook."""
    for task, (notebook, cell) in entries.lab.tasks.items():
        stored = entries.records.get("rubric", "", task) or {"table": [], "items": []}
        old, new = [RubricItem(**line) for line in stored["table"]], table_of(notebook, cell)
        if [(line.text, line.points) for line in old] != [(line.text, line.points) for line in new]:
            used = {tick for marking in _markings_by_rubric(entries, task).values() for tick in marking.ticks or ()}
            items = follow_table(items_of(entries, task), old, new)
            table = [replace(line, id=item.id) for line, item in zip(new, items)]
            gone = {line.id for line in old} - {line.id for line in table} - used
            entries.records.put("rubric", "", task, stored | {"table": list(map(asdict, table))})
            set_items(entries, change, writer, task, [item for item in items if item.id not in gone])
    change.summary = "Took the rubric from the notebook"


def _markings_by_rubric(entries: Entries, task: str) -> dict[str, Marking]:
    markings = {s: marking_of(entries, s, task) for s, entry in entries.students.items() if task in entry.grades}
    return {student: marking for student, marking in markings.items() if marking.ticks is not None}
