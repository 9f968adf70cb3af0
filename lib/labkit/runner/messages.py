"""What a check asks of a runner, and what it gets back."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from labkit.runner.values import DECODER

CALL_SECONDS = 2.0


class Limits(NamedTuple):
    """The seconds of CPU time that an answer gets for one call, and for all the calls of its check."""

    call: float = CALL_SECONDS
    total: float = 10 * CALL_SECONDS


@dataclass(frozen=True)
class Given:
    """What an answer is run with: files by name, the text typed at its questions, and variables to replace."""

    files: Mapping[str, str] = field(default_factory=dict)
    typed: str = ""
    variables: Mapping[str, Any] = field(default_factory=dict)


class RequestKind(str, Enum):
    """A dotted value names a module that is loaded when first asked for.

    Its `answer(target, arguments, namespace, console)` gives the reply as JSON data, such as `{"value": encode(x)}`.
    """

    CALL = "call"
    RUN = "run"
    PROBE = "probe"
    USES = "uses"
    VARIABLE = "variable"
    STEPS = "labkit.runner.steps"
    CONSTRUCTS = "labkit.runner.constructs"
    FIGURES = "labkit.runner.figures"
    AFRESH = "labkit.runner.afresh"
    EDITED = "labkit.hints.trying"
    REPLAY = "labkit.replay.recorder"
    CLAIM = "labkit.asserts.judging"
    WATCH = "labkit.asserts.watching"


class Request(NamedTuple):
    kind: RequestKind
    target: str  # The answer's name, or the source to run.
    arguments: bytes  # Pickled, so that every call gets its own copy.


# A runner answers requests in order, each with one line of JSON, and stops after an accident.
Runner = Callable[[Sequence[Request]], list[str]]


class FaultKind(str, Enum):
    """Why an answer gave no result."""

    RAISED = "raised"
    SYNTAX = "SyntaxError"
    EXIT = "exit"
    MISSING = "missing"
    REPLACED = "replaced"  # The name is there, but not as a function.
    SIGNATURE = "signature"
    UNWRITTEN = "unwritten"
    UNFINISHED = "unfinished"  # It needs another answer that is unwritten.
    LEFTOVER = "leftover"  # It is written, but still holds the stub's line.
    TIMEOUT = "timeout"
    BLOCKED = "blocked"
    CRASH = "crash"
    MEMORY = "memory"
    FLOOD = "flood"


_ACCIDENTS = {FaultKind.TIMEOUT, FaultKind.BLOCKED, FaultKind.CRASH, FaultKind.MEMORY, FaultKind.FLOOD}


class Raised(NamedTuple):
    """An exception, by its name and its own message."""

    name: str
    message: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.message}" if self.message else self.name


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    sentence: str
    place: str = ""  # The student's line.
    undefined: str = ""  # The name that was needed and is not defined.
    exception: str = ""
    counts_as: tuple[str, ...] = ()  # The types of exception that it would satisfy.
    is_deliberate: bool = False  # The exception is a refusal, and no slip.

    @property
    def name(self) -> str:
        return self.exception or self.kind.value

    @property
    def text(self) -> str:
        return f"{self.sentence}\n{self.place}" if self.place else self.sentence

    @property
    def is_accident(self) -> bool:
        """After an accident a runner tries no further input, so that a hanging function costs one timeout."""
        return self.kind in _ACCIDENTS

    def reply(self) -> dict[str, Any]:
        return {"fault": {name: value for name, value in vars(self).items() if value}}


class Sharing(str, Enum):
    """What a returned list has in common with another list."""

    ARGUMENT = "argument"
    ROWS = "rows"
    EARLIER = "earlier"


@dataclass(frozen=True)
class Reply:
    """What came of one request."""

    value: Any = None
    printed: str = ""  # Without a program's prompts.
    transcripts: tuple[str, ...] = ()  # Other readings of that, where a line may be a prompt or output.
    asked: str = ""  # What a program printed before it first read from the keyboard.
    changed: Any = None  # The arguments afterwards, if they differ.
    shares: Sharing | None = None
    stub: bool = False  # A program that printed nothing and still holds the stub's comment.
    fault: Fault | None = None

    @property
    def had_accident(self) -> bool:
        return self.fault is not None and self.fault.is_accident


GARBLED = Reply(fault=Fault(FaultKind.CRASH, "It interfered with the way its result is handed back."))


def fault_line(kind: FaultKind, sentence: str) -> str:
    """The reply to a request that went wrong."""
    return json.dumps(Fault(kind, sentence).reply())


def read_reply(line: str) -> Reply:
    """Parse a reply. It comes from the student's process, so anything ill-formed counts as a crash."""
    try:
        return as_reply(DECODER.decode(line))
    except (ValueError, TypeError, RecursionError):
        return GARBLED


def as_reply(data: Any) -> Reply:
    try:
        return Reply(
            data.get("value"),
            str(data.get("printed", "")),
            tuple(map(str, data.get("transcripts", ())[:3])),
            str(data.get("asked", "")),
            data.get("changed"),
            Sharing(data["shares"]) if "shares" in data else None,
            "stub" in data,
            _as_fault(data["fault"]) if "fault" in data else None,
        )
    except (ValueError, TypeError, KeyError, AttributeError):
        return GARBLED


def _as_fault(data: Any) -> Fault:
    texts = {key: str(data.get(key, "")) for key in ("sentence", "place", "undefined", "exception")}
    counts_as = tuple(map(str, data.get("counts_as", ())))
    return Fault(FaultKind(data["kind"]), counts_as=counts_as, is_deliberate="is_deliberate" in data, **texts)
