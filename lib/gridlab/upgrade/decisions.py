"""Format 1 keeps a settled doubt by its sentence, and does not say who raised a flag in the formgrader."""

import json
import re
from typing import Any

from nbgrader import api
from sqlalchemy import select, update

from gridlab.desk.doubts import FitsNoStudent
from gridlab.desk.history import CHANGES
from gridlab.notes import Note, NothingUsable, OtherFlag
from gridlab.store.decisions import TotalLapsed, decisions_of
from gridlab.store.flags import FlaggedByHand, flag_record
from gridlab.store.records import RECORDS, VERSION, Records
from gridlab.store.results import stored_result
from gridlab.upgrade.changes import Changes
from gridlab.upgrade.results import failure_from, flag_from


def upgrade_decisions(changes: Changes) -> None:
    db = changes.book.db
    for table in (RECORDS, CHANGES):
        table.create(db.connection(), checkfirst=True)
    for row in db.execute(select(RECORDS).filter_by(kind="decision", version=1)).all():
        place = update(RECORDS).filter_by(lab=row.lab, kind=row.kind, student=row.student, name=row.name)
        db.execute(place.values(value=json.dumps(_decision(row.student, json.loads(row.value)))))
    for row in db.execute(select(CHANGES).filter_by(version=1)).all():
        db.execute(update(CHANGES).filter_by(id=row.id).values(edits=json.dumps(_edits(json.loads(row.edits)))))
    for table in (RECORDS, CHANGES):
        db.execute(update(table).filter_by(version=1).values(version=VERSION))
    for lab in db.scalars(select(api.Assignment)).all():
        _record_flags(changes, lab)


def _edits(edits: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An undoing needs both sides to be as the records are. It moves only a flag that a person raised."""
    doubts = set()
    for edit in edits:
        for side in ("old", "new"):
            if edit["kind"] == "decision" and edit[side]:
                edit[side] = _decision(edit["student"], edit[side])
                doubts.add(edit[side]["doubt"])
    return [edit for edit in edits if edit["kind"] != "flag" or FlaggedByHand().key in doubts]


def _decision(student: str, old: dict[str, Any]) -> dict[str, Any]:
    if not (said := old["doubt"]):
        return old
    note, sentence = _note(said) if student else FitsNoStudent(said), old["sentence"]
    if sentence.startswith(said) and not isinstance(note, NothingUsable):  # The others may hold words for staff.
        sentence = (note.for_student + sentence.removeprefix(said)).strip()
    return old | {"doubt": note.key, "sentence": sentence}


def _note(sentence: str) -> Note:
    if sentence == "It is flagged in the formgrader.":
        return FlaggedByHand()
    if lapsed := re.match(r"A marker's total of (\S+) no longer counts", sentence):
        return TotalLapsed(float(lapsed[1]))
    flag = flag_from(sentence)
    return failure_from(sentence) if isinstance(flag, OtherFlag) else flag


def _record_flags(changes: Changes, lab: Any) -> None:
    """A flag on work that has an open doubt is taken to be the grader's."""
    records = Records(changes.book.db, lab.name)
    for submission in lab.submissions:
        student = submission.student_id
        if result := stored_result(changes.course, lab.name, student, changes.book.db):
            settled = {made.doubt for made in decisions_of(records, student).values() if made.work == result.work}
            doubts = {note.key for note in (result.failure, *result.flags) if note} - settled
            raised = any(notebook.flagged for notebook in submission.notebooks)
            records.put("flag", student, "", flag_record(result.work, doubts, raised))
