"""Beside a changed answer: whether it passes one claim of a plain test, or the whole cell."""

import copy
import numbers
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from labkit.asserts.instrumenting import LAST_VALUE, LISTENER, Instrumented, PlainTest, instrumented
from labkit.runner.console import Console
from labkit.runner.perform import resume_random
from labkit.runner.values import encode

PASSED = "passed"


class _Done(BaseException):
    """The claim in question has been tested."""


class Listener:
    """Counts the claims as they are tested, leaving out those within another. With `only`, the rest do not count."""

    def __init__(self, test: Instrumented, only: int | None = None) -> None:
        self.test, self._only, self._depth = test, only, 0
        self.turn = -1
        self.values: dict[int, Any] = {}

    def run(self, namespace: dict[str, Any]) -> None:
        resume_random()
        namespace[LISTENER] = self
        with suppress(_Done):
            for code in self.test.codes:
                exec(code, namespace)

    def is_wanted(self, number: int) -> bool:
        self.turn += not self._depth
        if self._depth or self._only is None or self.turn == self._only:
            return True
        if self.turn > self._only:
            raise _Done
        return self.test.nodes[number] not in self.test.standing_alone

    @contextmanager
    def testing(self, number: int) -> Iterator[None]:
        self._depth += 1
        self.values.clear()
        try:
            yield
        except Exception:
            if self._depth > 1 or self._only in (None, self.turn):
                raise
        finally:
            self._depth -= 1

    def mark(self) -> int:
        return 0

    def note(self, number: int, mark: int, value: Any) -> Any:
        self.values[number] = value
        return value

    def callee(self, number: int, function: Any) -> Any:
        return function


def answer(
    _name: str, arguments: tuple[PlainTest, int | None, float], namespace: dict[str, Any], console: Console
) -> dict[str, Any]:
    """The arguments are the test, the turn of one claim or None for all, and the test's points.

    The value is PASSED, or else what tells this way of failing from others.
    """
    test, only, points = arguments
    listener, before = Listener(instrumented(test.source, test.helpers), only), dict(namespace)
    try:
        for name in listener.test.names:
            if hasattr(type(namespace.get(name)), "copy"):
                with suppress(Exception):
                    namespace[name] = copy.deepcopy(namespace[name])
        listener.run(namespace)
        shown: Any = namespace.get(LAST_VALUE)
    except AssertionError:
        return {"value": [listener.turn, encode(list(listener.values.values()))]}
    finally:
        namespace.clear()
        namespace.update(before)
    is_partial = only is None and isinstance(shown, numbers.Real) and not isinstance(shown, bool) and shown != points
    return {"value": [encode(shown)] if is_partial or (only is None and console.stderr.size) else PASSED}
