"""The runner for this very process: self-checks, and safe calls for the explorers."""

import pickle
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from labkit.runner.console import tidy_output
from labkit.runner.faults import TOO_SLOW
from labkit.runner.messages import CALL_SECONDS, Fault, FaultKind, Request, RequestKind, fault_line, read_reply
from labkit.runner.perform import perform
from labkit.runner.timeout import PATIENCE, TooSlow, time_limit


def answers() -> dict[str, Any]:
    """The namespace that the student's cells run in."""
    return vars(sys.modules["__main__"])


def run_here(
    requests: Sequence[Request],
    namespace: dict[str, Any],
    seconds: float = CALL_SECONDS,
    seed: int | None = 0,
    patience: float = PATIENCE,
) -> list[str]:
    """Answer requests in this process, giving each a few seconds."""
    lines: list[str] = []
    try:
        with time_limit(seconds, patience=patience) as restart:

            def send(line: str) -> None:
                restart()
                lines.append(line)

            perform(requests, namespace, send, seed)
    except TooSlow:
        lines.append(fault_line(FaultKind.TIMEOUT, TOO_SLOW))
    return lines[: len(requests)]


@dataclass(frozen=True)
class SafeCall:
    """What came of a safe call. There is no value if there is a fault."""

    value: Any
    printed: str
    fault: Fault | None


def safe_call(name: str, *arguments: Any, seconds: float = CALL_SECONDS) -> SafeCall:
    """Call the student's function on a copy of the arguments, or run their program with a `Given`."""
    request = Request(RequestKind.RUN if name.endswith(".py") else RequestKind.CALL, name, pickle.dumps(arguments))
    reply = read_reply(run_here([request], answers(), seconds, seed=None)[0])
    fault = (
        Fault(FaultKind.UNWRITTEN, f"{name} prints nothing: it is not attempted yet.") if reply.stub else reply.fault
    )
    return SafeCall(reply.value, tidy_output(reply.printed), fault)
