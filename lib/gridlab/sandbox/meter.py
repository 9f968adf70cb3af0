"""How much time a session has used."""

import time

from gridlab.sandbox.messages import SandboxError
from labkit.runner.messages import FaultKind

POLL = 0.05
_BACKSTOP = 30  # On a busy machine a step may take this many times its CPU allowance by the clock, plus a minute.


class Meter:
    """Charges a session for CPU time and for sleeping, but never for waiting its turn on a busy machine."""

    def __init__(self, step_seconds: float, total_seconds: float) -> None:
        self._step_seconds, self._total_seconds = step_seconds, total_seconds
        self.seconds = self._cpu = self._step_cpu = self._step_asleep = 0.0
        self._progress = -1
        self._looked = self._step_began = time.monotonic()

    def charge(self, cpu: float, awake: bool, progress: int) -> FaultKind | None:
        now = time.monotonic()
        used = max(0.0, cpu - self._cpu) if self._progress >= 0 else 0.0
        asleep = 0.0 if awake or used else min(now - self._looked, 2 * POLL)
        self.seconds += used + asleep
        self._step_cpu += used
        self._step_asleep += asleep
        if progress != self._progress:
            self._step_cpu, self._step_asleep, self._step_began = 0.0, 0.0, now
        self._cpu, self._looked, self._progress = cpu, now, progress
        if self._step_cpu > self._step_seconds or self.seconds > self._total_seconds:
            return FaultKind.TIMEOUT
        if self._step_asleep > self._step_seconds + 2:
            return FaultKind.BLOCKED
        if now - self._step_began > 60 + _BACKSTOP * self._step_seconds:
            raise SandboxError("the machine was too busy to run the code")
        return None
