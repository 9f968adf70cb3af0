"""What the downloads have told of each student, kept in intake/<lab>.json."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from gridlab.intake.versioned import damaged, read_record, write_record


@dataclass(frozen=True)
class Sender:
    name: str = ""
    source: str = "plain"  # canvas, moodle, blackboard, brightspace or plain.
    lms_id: str = ""  # Exactly as the download gave it.
    marked_late: bool = False  # Canvas says that work was late, but not by how much.
    problem: str = ""  # Why there is nothing to grade; empty once a notebook has come.
    file_id: str = ""  # Canvas's number for their latest file, by which it takes a file back.
    file_name: str = ""  # That file's own name, which Canvas gives to the one that it takes back.
    folder: str = ""  # Brightspace's name for their latest attempt, by which it takes a file back.
    status: str = ""  # As a Moodle worksheet words it. It tells of drafts and extensions.
    doubt: str = ""  # Why a person should look at how this work came in.
    members: tuple[str, ...] = ()  # Whose work this is, if the id is no student's: a Moodle group's, or a stray name.
    group: str = ""  # The Moodle group that has handed in for this student.
    through: str = ""  # The work that a person gave to this student, who had sent none of their own.
    chosen: str = ""  # Set when a person chose this work over others: the checksums of them all at that time.
    automatic: str = ""  # Set when a person chose another attempt: the one that would count otherwise.


def known_students(course_root: Path, lab: str) -> dict[str, Sender]:
    """Everyone found in any download of this lab so far, by student id."""
    path = course_root / "intake" / f"{lab}.json"
    try:
        students = read_record(path).get("students", {})
        return {s: Sender(**fields | {"members": tuple(fields.get("members", ()))}) for s, fields in students.items()}
    except (TypeError, AttributeError):
        raise damaged(path) from None


def save_students(course_root: Path, lab: str, senders: Mapping[str, Sender]) -> None:
    students = {s: {key: value for key, value in asdict(senders[s]).items() if value} for s in sorted(senders)}
    write_record(course_root / "intake" / f"{lab}.json", {"students": students})
