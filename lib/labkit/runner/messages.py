"""What a check asks of a runner, and what it gets back."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from labkit.runner.values import DECODER

CALL_SECONDS = 2.0

# Faults after which a runner tries no further input, so that a hanging function costs one timeout.
ACCIDENTS = frozenset({"timeout", "blocked", "crash", "memory", "flood"})


@dataclass(frozen=True)
class Given:
    """What an answer is run with: files by name, the text typed at its questions, and variables to replace."""

    files: Mapping[str, str] = field(default_factory=dict)
    typed: str = ""
    variables: Mapping[str, Any] = field(default_factory=dict)


class Request(NamedTuple):
    """`call` a function, `run` a program, `probe` with a snippet, or list what a function `uses`.

    Any other kind is the name of a module, loaded when first asked for. Its `answer(target, arguments, namespace,
    console)` gives the reply as JSON data, such as `{"value": encode(found)}`.
    """

    kind: str
    target: str
    arguments: bytes  # Pickled, so that every call gets its own copy.


# A runner answers requests in order, each with one line of JSON, and stops after an accident.
Runner = Callable[[Sequence[Request]], list[str]]


@dataclass(frozen=True)
class Reply:
    """What came of one request."""

    value: Any = None
    printed: str = ""
    asked: str = ""  # What a program printed before it first read from the keyboard.
    changed: Any = None  # The arguments afterwards, if they differ.
    shares: str = ""  # "argument", "rows" or "earlier", if the value shares a list.
    stub: bool = False  # A program that printed nothing and still holds the stub's comment.
    fault: str = ""  # An exception's name, an accident, "unwritten", "missing" and so on.
    problem: str = ""  # The fault in a sentence for the student.


def fault_line(fault: str, problem: str) -> str:
    """The reply to a request that went wrong."""
    return json.dumps({"fault": fault, "problem": problem})


def read_reply(line: str) -> Reply:
    """Parse a reply. It comes from the student's process, so anything ill-formed counts as a crash."""
    try:
        data = DECODER.decode(line)
        texts = {key: str(data.get(key, "")) for key in ("printed", "asked", "shares", "fault", "problem")}
        return Reply(data.get("value"), changed=data.get("changed"), stub="stub" in data, **texts)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return Reply(fault="crash", problem="It interfered with the way its result is handed back.")
