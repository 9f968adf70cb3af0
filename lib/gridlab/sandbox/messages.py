"""What the grader and a session say to each other.

Orders go in pickled. Reports come back as lines of JSON, and are believed only as far as they are well formed.
"""

import functools
import json
import marshal
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from labkit.runner.messages import FaultKind, Request, RequestKind
from labkit.runner.perform import compile_snippet

REPORTS = ".reports"  # The file in the scratch folder to which they are written, so that they outlast a crash.
DISK_FULL = 28  # The exit status of a session that found no room for a report.

Exhaustion = Literal["memory", "flood"]


class SandboxError(Exception):
    """The sandbox or the machine failed, through no fault of the student's."""


class CannotStart(SandboxError):
    """This system cannot run a sandbox at all."""


class StartSession(NamedTuple):
    """To the template: fork a session in this folder, with these modules loaded, as this user and group if any."""

    folder: str
    private: Sequence[str]  # Folders that it must not read.
    modules: Sequence[str]
    memory_mb: int
    owner: tuple[int, int] | None


class StopSession(NamedTuple):
    """To the template: end the session. It answers with the exit status, if the session ended by itself in time."""

    patience: float


class CellToRun(NamedTuple):
    """A `forgiving` run goes on after an error, and in a `hurry` it leaves out try-outs.

    The statements on `lost` lines count as errors without being run. The cell of a program is run in the lab's folder.
    """

    source: str
    forgiving: bool = False
    lost: frozenset[int] = frozenset()
    hurry: bool = False
    is_program: bool = False


class RunCells(NamedTuple):
    cells: Sequence[CellToRun]


class Perform(NamedTuple):
    """It is answered with labkit's replies, which are JSON objects, where reports are arrays."""

    requests: Sequence[tuple[RequestKind, str, bytes]]  # A plain tuple is much quicker to pickle than a `Request`.
    snippets: Mapping[str, bytes]  # The probes' code by their source, compiled and marshalled.

    @staticmethod
    def of(requests: Sequence[Request]) -> "Perform":
        sources = {request.target for request in requests if request.kind == RequestKind.PROBE}
        return Perform([request[:] for request in requests], {source: _marshalled(source) for source in sources})

    @property
    def runs_programs(self) -> bool:
        """Programs are checked in the lab's folder, wherever the student has moved to."""
        return any(kind == RequestKind.RUN for kind, _, _ in self.requests)


@functools.cache
def _marshalled(source: str) -> bytes:
    return marshal.dumps(compile_snippet(source))


class _Report(msgspec.Struct, frozen=True, tag=True, array_like=True):
    """It is written as its class's name, and then its fields."""


class Started(_Report, frozen=True):
    """The statement on this line begins. Line 0 is what follows the last one, such as drawing the figures."""

    line: int


class Finished(_Report, frozen=True):
    """The cell is done."""

    outputs: list[dict[str, Any]]


class Exhausted(_Report, frozen=True):
    """The statement used up something that later ones need."""

    accident: Exhaustion


class Refused(_Report, frozen=True):
    """The sandbox forbade something. It is `routine` if libraries try that unasked, and get by without."""

    what: str
    routine: bool = False


class SignalledItself(_Report, frozen=True):
    """If the session now dies of a signal, that did not come from outside."""


Order = RunCells | Perform
Report = Started | Finished | Exhausted | Refused | SignalledItself


class Response(NamedTuple):
    """What a session wrote, the accident that ended it if any, and the seconds that it was charged."""

    reports: list[Report]
    replies: list[str]
    accident: FaultKind | None
    untidy: bool
    seconds: float


def report_line(report: Report) -> str:
    return json.dumps([type(report).__name__, *msgspec.structs.astuple(report)])


def read_report(line: str) -> Report | None:
    # Through json, since msgspec's own decoder refuses the lone surrogates that students' code can print.
    try:
        report: Report = msgspec.convert(json.loads(line), Report)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None
    return Refused(report.what[:200], report.routine) if isinstance(report, Refused) else report
