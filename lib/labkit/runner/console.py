"""A stand-in for the screen and keyboard while an answer runs."""

import builtins
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

_KEPT = 100_000
MAX_CHARACTERS = 50_000_000
MAX_WRITES = 1_000_000


class Flood(BaseException):
    """Printing without end. Not an Exception, so that `except Exception` lets it pass."""


class Screen(io.TextIOBase):
    """Keeps the start of what is printed, and stops code that prints without end."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._parts: list[str] = []
        self.size = self._writes = 0

    def write(self, text: str) -> int:
        if self.size < _KEPT:
            self._parts.append(str.__getitem__(text, slice(_KEPT)))
        self.size += len(text)
        self._writes += 1
        if self.size > MAX_CHARACTERS or self._writes > MAX_WRITES:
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


class _Read(NamedTuple):
    """Where on the screen a line was read, and where the prompt of its `input` began."""

    prompt: int
    end: int


class Console(io.TextIOBase):
    """The keyboard, with the screens for output and errors beside it."""

    def __init__(self) -> None:
        self.screen, self.stderr = Screen(), Screen()
        self.reset()

    def reset(self, typed: str = "") -> None:
        self._lines = [line + "\n" for line in reversed(typed.splitlines())] if typed else []
        self.reads: list[_Read] = []
        self.screen.clear()
        self.stderr.clear()

    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        return self._read_after("")

    def read(self, size: int | None = -1) -> str:
        return "".join(iter(self.readline, ""))

    def input(self, prompt: Any = "") -> str:
        line = self._read_after(str(prompt))
        if not line:
            raise EOFError("input() waits for typing, and nobody is there to type")
        return line[:-1]

    def take_output(self) -> dict[str, Any]:
        """What a program printed, as the fields of a reply.

        A prompt of `input` is no output. A line that is printed just before a read without one may be either.
        """
        text = self.screen.take()
        if not self.reads:
            return {"printed": text}
        asked, bare, printed = text[: self.reads[0].end], [], []
        prints_prompts = self.reads[0].prompt == self.reads[0].end and bool(asked.strip())
        for before, read in pairwise(self.reads):
            bare.append(between := text[before.end : read.prompt])
            is_prompt = read.prompt == read.end and (prints_prompts or between.rstrip().endswith((":", "?", ">")))
            printed.append(between[: between.rstrip().rfind("\n") + 1] if is_prompt else between)
        greeting, end = text[: self.reads[0].prompt], text[self.reads[-1].end :]
        likeliest = "".join(printed) + end
        others = ["".join(bare) + end, text[len(asked) :], greeting + "".join(bare) + end]
        return {"printed": likeliest, "asked": asked, "transcripts": others if set(others) != {likeliest} else []}

    def _read_after(self, prompt: str) -> str:
        start = self.screen.size
        self.screen.write(prompt)
        if not self._lines:
            return ""
        self.reads.append(_Read(start, self.screen.size))
        return self._lines.pop()

    @contextmanager
    def attached(self) -> Iterator[None]:
        saved = sys.stdin, sys.stdout, sys.stderr, builtins.input
        sys.stdin, sys.stdout, sys.stderr, builtins.input = self, self.screen, self.stderr, self.input
        try:
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr, builtins.input = saved


def tidy_output(text: str) -> str:
    """Printed text without the spaces at line ends and the blank lines at the end, which do not count."""
    return "\n".join(line.rstrip() for line in text.split("\n")).rstrip("\n")
