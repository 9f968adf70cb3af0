"""A stand-in for the screen and keyboard while an answer runs."""

import builtins
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_KEPT = 100_000
_MAX_CHARACTERS = 50_000_000
_MAX_WRITES = 1_000_000


class Flood(BaseException):
    """Printing without end. Not an Exception, so that `except Exception` lets it pass."""


class Screen(io.TextIOBase):
    """Keeps the start of what is printed, and stops code that prints without end."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._parts: list[str] = []
        self._size = self._writes = 0

    def write(self, text: str) -> int:
        if self._size < _KEPT:
            self._parts.append(str.__getitem__(text, slice(_KEPT)))
        self._size += len(text)
        self._writes += 1
        if self._size > _MAX_CHARACTERS or self._writes > _MAX_WRITES:
            raise Flood
        return len(text)

    def take(self) -> str:
        """What was printed since the last call."""
        if not self._writes:
            return ""
        text = "".join(self._parts)
        self.clear()
        return text

    def latest(self) -> str:
        """The end of what is kept, which stays on the screen."""
        return "".join(self._parts[-100:])

    def close(self) -> None:
        pass

    def reconfigure(self, **_: object) -> None:
        pass


class Console(io.TextIOBase):
    """The keyboard, with the screens for output and errors beside it."""

    def __init__(self) -> None:
        self.screen, self.stderr = Screen(), Screen()
        self.reset()

    def reset(self, typed: str = "") -> None:
        self._lines = [line + "\n" for line in reversed(typed.splitlines())] if typed else []
        self.asked: str | None = None
        self.screen.clear()
        self.stderr.clear()

    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        if self.asked is None and self._lines:
            self.asked = self.screen.take()
        return self._lines.pop() if self._lines else ""

    def read(self, size: int | None = -1) -> str:
        return "".join(iter(self.readline, ""))

    def input(self, prompt: Any = "") -> str:
        self.screen.write(str(prompt))
        line = self.readline()
        if not line:
            raise EOFError("input() waits for typing, and nobody is there to type")
        return line[:-1]

    @contextmanager
    def attached(self) -> Iterator[None]:
        saved = sys.stdin, sys.stdout, sys.stderr, builtins.input
        sys.stdin, sys.stdout, sys.stderr, builtins.input = self, self.screen, self.stderr, self.input
        try:
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr, builtins.input = saved
