"""Format 1 keeps results and settled doubts as sentences. They become notes with the facts that a regrade finds too."""

import ast
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from nbgrader import api
from sqlalchemy import select, update

from gridlab import notes
from gridlab.desk.doubts import FitsNoStudent
from gridlab.desk.history import CHANGES
from gridlab.grading.result import Result
from gridlab.lms import moodle
from gridlab.notes import Note, NothingUsable, OtherFlag
from gridlab.store import intake_flags
from gridlab.store.decisions import FlaggedByHand, TotalLapsed, decisions_of, flag_record
from gridlab.store.results import stored_result
from gridlab.store.tables import RECORDS, VERSION, Records
from gridlab.upgrade.changes import Changes

T = TypeVar("T")
_Sentences = dict[str, Callable[..., T]]

_CONTENTS: dict[str, notes.Content] = {"a PDF": "pdf", "a web page": "html", "a zip archive": "zip"}
_ADVICE_ON_FILE = re.compile(
    r" (?:Clear its outputs and resend it|Ask for (?:it to be saved and sent again|the \.ipynb file|a shorter notebook"
    r"|the right notebook))\. ?"
)
_UNREADABLE = "(.+) is not a readable notebook: it"
_BAD_FILES: _Sentences[notes.BadFile] = {
    r"(.+) is larger than the limit of (\d+) MB\.": lambda file, size: notes.NotebookTooLarge(file, int(size)),
    r"(.+) is past the limit of 2,000 cells, .*": lambda file: notes.NotebookTooLong(file, 2000, 500_000),
    r"(.+) is an empty file\.": notes.EmptyFile,
    rf"{_UNREADABLE} is ({'|'.join(_CONTENTS)})\.": lambda file, what: notes.NotANotebook(file, _CONTENTS[what]),
    rf"{_UNREADABLE} is damaged or cut off at line (\d+)\.": lambda f, n: notes.NotANotebook(f, "damaged", int(n)),
    rf"{_UNREADABLE} holds no list of cells\.": lambda file: notes.NotANotebook(file, "other"),
    r"(.+) is not this lab: it lacks the tasks of (.+)\.": lambda file, lab: notes.OtherLab(file, lab, ()),
    r"(.+) belongs to another lab \(it has (.+)\): it lacks the tasks of (.+)\.": lambda file, tasks, lab: (
        notes.OtherLab(file, lab, tuple(task[:60] for task in tasks.split(", ")))
    ),
}
_FAILURES: _Sentences[notes.AnyNoMark] = {
    r"The submission holds no notebook\. .*": notes.NoNotebook,
    r"There is no notebook: (.*)\.": notes.NothingUsable,
    r"The submission holds more than (\d+) notebooks\. .*": lambda most: notes.TooManyNotebooks(int(most)),
    r"The submission is past the limit of (\d+) files or (\d+) MB\. .*": lambda files, size: notes.SubmissionTooLarge(
        int(files), int(size)
    ),
    r"timestamp\.txt holds (.+), which is not a time that is clear\. .*": lambda text: notes.UnclearTimestamp(
        ast.literal_eval(text)
    ),
    r"The notebook ended or crashed its kernel\. .*": notes.KernelDied,
    r"The notebook's own cells take minutes to run\. .*": notes.TooSlow,
    r"More than (\d+) statements of the notebook hang or crash\. .*": lambda most: notes.TooManyAccidents(int(most)),
    r"A notebook leaves more than (\d+) files or (\d+) MB on disk\. .*": lambda files, size: notes.TooMuchLeft(
        int(files), int(size)
    ),
    r"The grader broke, through no fault of the student's \((.*)\)\. Grade again\.": notes.GraderFault,
    r"(.*)\. Grade again\.": notes.GraderFault,
    r"Not graded yet\. Run `gridlab grade (.+)`\.": notes.NotGradedYet,
    r"(.+) cannot be read: (.+)\.": notes.CannotOpen,
}
_FLAGS: _Sentences[notes.Flag | None] = {
    r"A person should look at (.+?)\. (.*)": notes.TaskInDoubt,
    r"Passed over an extra file: (.+)": lambda said: notes.ExtraFile(bad) if (bad := _read(said, _BAD_FILES)) else None,
    r"(.+) holds little of (.+), so it may be the wrong file\.": notes.MayBeWrongFile,
    r"Marked (.+), but there are different answers in (.+)\.": lambda marked, others: notes.RivalNotebooks(
        marked, tuple(re.split(r"(?i)(?<=\.ipynb), ", others))
    ),
    r"(.+)\.ipynb was not handed in, so its tasks earn nothing\.": notes.NotHandedIn,
    r"The notebook has no answer to (.+?), but (.+) seems to\. .*": lambda tasks, file: notes.AnswersInFile(
        tuple(tasks.split(", ")), file
    ),
    r"(.+)\.ipynb is blank, and the answers may be in (.+)\. It was not marked\.": notes.BlankNotebook,
    r"A text cell holds code for (.+)\. As in Run All, it was not run\.": notes.CodeInTextCell,
    r"There are different versions of (.+)\. As in Run All, the last one( above its test)? was marked\.": (
        lambda name, test: notes.DifferentVersions(name, bool(test))
    ),
    r"The time (.+) is unclear, so no lateness is counted\.": lambda text: intake_flags.UnclearTime(
        ast.literal_eval(text)
    ),
    r"Two attempts came in together, .*": intake_flags.UnorderedAttempts,
    r"This work from (.+) has replaced a copy that was put in by hand\.": intake_flags.ReplacedCopy,
    r"Moodle holds this work as a draft: .*": moodle.DraftInMoodle,
    r"Moodle gives an extension until (.+), which is unclear\. .*": lambda text: moodle.UnclearExtension(
        ast.literal_eval(text)
    ),
    r"The work that came in as (.+) counts, but other work came in as (.+)\.": lambda counts, others: (
        intake_flags.RivalWork(counts, tuple(others.split(" and ")))
    ),
    r"This late resubmission scores below the attempt that it replaces: (\S+) against (\S+), .*": lambda now, best: (
        intake_flags.LossByResubmitting(float(now), float(best))
    ),
    r"(.+) is not on the roster\.": intake_flags.NotOnRoster,
    r"(.+) is not the only match for (.+)\.": lambda who, people: intake_flags.NotTheOnlyMatch(
        who, tuple(people.split(" or "))
    ),
    r"(.+) is a Moodle group\. Take the download in again, .*": intake_flags.GroupTakenAsStudent,
}


def upgrade_results(changes: Changes) -> None:
    course = changes.course
    pattern = course.folder("autograded", "*", "*") / "result.json"
    for path in course.root.glob(os.path.relpath(pattern, course.root)):
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # A damaged one is graded again.
            changes.write(path, _result(json.loads(path.read_bytes())).to_json().encode())


def flag_from(sentence: str) -> notes.Flag:
    """An OtherFlag if the sentence is not one of the grader's or of intake's."""
    return _read(sentence, _FLAGS) or notes.OtherFlag(sentence)


def failure_from(sentence: str) -> notes.AnyNoMark:
    """An OtherCause if the sentence is not one of the grader's."""
    *parts, rest = _ADVICE_ON_FILE.split(sentence)
    causes = [cause for part in parts if (cause := _read(part, _BAD_FILES))]
    if causes and len(causes) == len(parts) and not rest:
        return notes.BadFiles(tuple(causes))
    return _read(sentence, _FAILURES) or notes.OtherCause(sentence)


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


def _result(old: dict[str, Any]) -> Result:
    if old["version"] != 1:
        raise ValueError
    versions = old.get("versions", {})
    said = {
        # No decision rests on a repair, so its sentence will do until the next grading.
        "repairs": [notes.OtherRepair(note) for note in old["notes"] if note not in old["flags"]],
        "flags": [*map(flag_from, old["flags"])],
        "failure": failure_from(old["failure"]) if old["failure"] else None,
        "versions": {key: found | {"flags": [*map(flag_from, found["flags"])]} for key, found in versions.items()},
    }
    return msgspec.convert(old | msgspec.to_builtins(said), Result)


def _read(sentence: str, sentences: _Sentences[T]) -> T | None:
    for pattern, make in sentences.items():
        if found := re.fullmatch(pattern, sentence, re.DOTALL):
            return make(*found.groups())
    return None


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
