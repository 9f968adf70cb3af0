"""What grading one submission comes to, and how it is stored."""

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from gridlab.notes import AnyFlag, AnyNoMark, AnyRepair, Flag, GraderFault, Note
from gridlab.repair.cells import Added, Versions
from labkit.checks.behaviour import short_digest
from labkit.checks.verdict import Failure, Verdict
from labkit.runner.messages import FaultKind, Raised
from labkit.source import definitions, global_names

# A mark's result may gain other kinds of flag, which are never stored.
if TYPE_CHECKING:
    StoredFlag = Flag
else:
    StoredFlag = AnyFlag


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
    added: Added = Added()
    failed_line: int = 0  # Of a plain test's cell, with its hidden parts.
    timed_out: bool = False  # The statement on that line did.
    raised: Raised | None = None  # By that statement, unless it only echoes an error in the answer's cell.

    @property
    def group(self) -> str:
        """What the wrong answers to a task share if they give the same results. Empty if no test failed."""
        verdict = self.verdict
        if not verdict:
            return short_digest(f"{self.failed_line} {self.message}") if self.message and self.score is not None else ""
        if verdict.status != "failed" or not (failure := verdict.failure):
            return ""
        if failed := [step for step in verdict.behaviour.split() if not step.endswith("=")]:
            return short_digest(" ".join([*sorted(failed), *verdict.helper.split()]))
        # Of an explained plain test, only the shown failure is known.
        shown = failure.tried, failure.given, failure.results, failure.fault or failure.problem
        return short_digest(verdict.mistake or repr(shown))


@dataclass(frozen=True)
class Result:
    """`failure` is the cause if there is no mark."""

    tasks: dict[str, TaskResult] = field(default_factory=dict)
    repairs: tuple[AnyRepair, ...] = ()
    flags: tuple[StoredFlag, ...] = ()
    failure: AnyNoMark | None = None
    unanswered: tuple[str, ...] = ()  # Answer cells left as released, as notebook/grade_id.
    fingerprint: str = ""  # Of the lab and the submission together.
    work: str = ""  # A digest of the submission alone.
    versions: dict[str, Versions] = field(default_factory=dict)  # For a marker to choose from, by notebook/grade_id.

    @property
    def notes(self) -> tuple[Note, ...]:
        return *self.flags, *self.repairs

    @property
    def retry(self) -> bool:
        return isinstance(self.failure, GraderFault)

    @property
    def failed_checks(self) -> dict[str, Verdict]:
        """For a plain test of an answer, all that is known is its message."""
        verdicts = {key: task.verdict or _of_plain_test(key, self.tasks) for key, task in self.tasks.items()}
        return {key: verdict for key, verdict in verdicts.items() if verdict and verdict.status == "failed"}

    def to_json(self) -> str:
        # Through json, since msgspec's own encoder refuses the lone surrogates that students' code can print.
        return json.dumps(msgspec.to_builtins(self))


def _of_plain_test(key: str, tasks: dict[str, TaskResult]) -> Verdict | None:
    task = tasks[key]
    if not task.code or not task.group or task.doubtful:
        return None
    wrong = {name for other in tasks.values() if other.group for name in definitions(other.code)}
    helpers = (wrong - definitions(task.code)) & global_names(task.code)
    fault = FaultKind.TIMEOUT.value if task.timed_out else ""
    failure = Failure(problem=task.message, fault=fault, line=task.failed_line, raised=task.raised)
    return Verdict(key, "failed", failure=failure, helper=min(helpers, default=""))


def read_result(text: str) -> Result:
    """The stored result. Raises ValueError if it is damaged."""
    return msgspec.convert(json.loads(text), Result)
