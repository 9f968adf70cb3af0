"""What the downloads have told of each student, kept in intake/<lab>.json."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError


@dataclass(frozen=True)
class Sender:
    name: str = ""
    source: str = "plain"  # canvas, moodle, blackboard, brightspace or plain.
    lms_id: str = ""  # Exactly as the download gave it.
    marked_late: bool = False  # Canvas says that work was late, but not by how much.
    problem: str = ""  # Why there is nothing to grade; empty once a notebook has come.
    file_id: str = ""  # Canvas's number for their latest file, by which it takes a file back.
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


def read_record(path: Path) -> dict[str, Any]:
    """The fields of one of our versioned JSON files; none if there is no such file."""
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        version = fields.pop("version")
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None
    if version != 1:
        raise GridlabError(f"{path} has version {version}, but this gridlab reads version 1. Upgrade gridlab.")
    return fields


def write_record(path: Path, fields: Mapping[str, object]) -> None:
    write_if_changed(path, json.dumps({"version": 1, **fields}, indent=1, ensure_ascii=False).encode() + b"\n")


def damaged(path: Path) -> GridlabError:
    return GridlabError(f"{path} is damaged. Delete it, and take in the latest download again.")
