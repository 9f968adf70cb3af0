"""What grading one submission comes to, and how it is stored."""

import json
from dataclasses import dataclass, field

from gridlab.repair.cells import Versions
from labkit.checks.verdict import Verdict, read_verdict

_VERSION = 1


@dataclass(frozen=True)
class TaskResult:
    """`score` is None where only a person can give one. `doubtful` asks a person to confirm a score."""

    score: float | None
    message: str = ""
    verdict: Verdict | None = None
    code: str = ""
    printed: str = ""  # For a task marked by a person: what the answer showed, as text and as PNG in base64.
    pictures: tuple[str, ...] = ()
    doubtful: bool = False
    drawings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result:
    """`failure` is the cause if there is no mark. `flags` are the notes that a person should act on."""

    tasks: dict[str, TaskResult] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    failure: str = ""
    unanswered: tuple[str, ...] = ()  # Answer cells left as released, as notebook/grade_id.
    retry: bool = False  # The grader was at fault, so the next run tries again.
    fingerprint: str = ""  # Of the lab and the submission together.
    work: str = ""  # A digest of the submission alone.
    versions: dict[str, Versions] = field(default_factory=dict)  # For a marker to choose from, by notebook/grade_id.

    def to_json(self) -> str:
        return json.dumps({"version": _VERSION, **vars(self)}, default=vars)


def read_result(text: str) -> Result:
    """The stored result. Raises ValueError if it is damaged or from a later version."""
    try:
        data = json.loads(text)
        if data.pop("version") != _VERSION:
            raise ValueError("The result is in a later format.")
        tasks = {
            key: TaskResult(
                **{
                    **task,
                    "verdict": task["verdict"] and read_verdict(task["verdict"]),
                    "pictures": (*task["pictures"],),
                    "drawings": (*task.get("drawings", ()),),
                }
            )
            for key, task in data["tasks"].items()
        }
        data["versions"] = {
            answer: Versions((*found["sources"],), found["counted"], (*found["flags"],))
            for answer, found in data.get("versions", {}).items()
        }
        return Result(**{**data, "tasks": tasks, **{key: (*data[key],) for key in ("notes", "flags", "unanswered")}})
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("The result is damaged.") from error
