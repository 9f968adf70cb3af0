"""Say in a plain sentence why an answer gave no result."""

import difflib
import functools
import inspect
import linecache
import traceback
from typing import Any

from labkit.runner.console import Flood
from labkit.runner.timeout import TooSlow
from labkit.source import stub_state

TOO_SLOW = (
    "It was still running after a few seconds, so it was stopped. "
    "Look for a loop that never ends, or for work or printing that is done over and over."
)
LEFTOVER = "It stopped at raise NotImplementedError(), which only holds the place of an answer. Delete that line."


class Unusable(Exception):
    """The answer cannot even be started. The arguments are the fault and the sentence."""


def missing(name: str, namespace: dict[str, Any]) -> Unusable:
    """Why `name` is not a function here."""
    if name in namespace:
        kind = type(namespace[name]).__name__
        return Unusable("replaced", f"{name} is not a function but a value of type {kind}. Did you reuse its name?")
    advice = _misspelling(name, namespace) or "Run the cell that defines it, and keep the name from the stub."
    return Unusable("missing", f"There is no function called {name}. {advice}")


def _misspelling(name: str, namespace: dict[str, Any]) -> str:
    functions = [key for key, value in namespace.items() if inspect.isfunction(value) and key != name]
    return misspelt_among(name, tuple(functions))


@functools.lru_cache(1)  # A stub fails in the same way on every input.
def misspelt_among(name: str, others: tuple[str, ...]) -> str:
    """A sentence on the other name that looks like a misspelling of this one, or ''."""
    defined = {key.lower().replace("_", ""): key for key in others}
    # Any lower, and one task's name would pass for a misspelling of another's.
    close = difflib.get_close_matches(name.lower().replace("_", ""), defined, n=1, cutoff=0.88)
    return f"There is one called {defined[close[0]]}: names must match exactly, capitals included." if close else ""


def wrong_signature(name: str, function: Any, arguments: tuple[Any, ...]) -> Unusable | None:
    """The fault, if the function cannot take that many arguments."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    try:
        signature.bind(*arguments)
    except TypeError:
        count = "1 argument" if len(arguments) == 1 else f"{len(arguments)} arguments"
        return Unusable("signature", f"{name} is called with {count}, but its parameters are {signature}.")
    return None


def describe(error: BaseException, name: str, namespace: dict[str, Any]) -> tuple[str, str]:
    """The fault and the sentence for an exception from the answer `name`."""
    if isinstance(error, Unusable):
        return error.args[0], error.args[1]
    frames = [(f.f_code, n) for f, n in traceback.walk_tb(error.__traceback__) if f.f_globals is namespace]
    place = ""
    if frames:
        code, line = frames[-1]
        # A comprehension or a lambda goes by the function around it.
        outer = next((c for c, _ in reversed(frames) if not c.co_name.startswith("<")), None)
        inside = getattr(outer, "co_qualname", outer.co_name) if outer else code.co_filename
        text = linecache.getline(code.co_filename, line or 0).strip()[:200]
        place = f"\nLine {line}, in {inside}:  {text}" if (line or 0) > 0 else f"\nIn {inside}"
    if isinstance(error, NotImplementedError):
        if frames and stub_state("".join(linecache.getlines(code.co_filename)), line or 0) == "leftover":
            return "leftover", LEFTOVER + place
        if len(frames) > 1 and frames[-1][0] is not frames[0][0]:
            return "unfinished", f"It needs {inside}, which is not written yet."
        if misspelling := _misspelling(name, namespace):  # Python still remembers the stub from an earlier run.
            return "missing", f"The function called {name} is still the unwritten one. {misspelling}"
        return "unwritten", f"{name} is not attempted yet."
    if isinstance(error, TooSlow):
        return "timeout", TOO_SLOW + place
    if isinstance(error, Flood):
        return "flood", "It kept printing without end, so it was stopped." + place
    if isinstance(error, MemoryError):
        return "memory", "It ran out of memory. Look for a list or a string that never stops growing." + place
    if isinstance(error, RecursionError):
        return "RecursionError", "It kept calling itself until Python gave up (RecursionError)." + place
    if isinstance(error, SystemExit):
        return "exit", "It called exit(), which ends the whole program. A function ends with return." + place
    if isinstance(error, SyntaxError):
        place = f"\nLine {error.lineno}:  {(error.text or '').strip()[:200]}"
        return "SyntaxError", f"Python cannot read the code: {error.msg}.{place}"
    return type(error).__name__[:60], f"It raised {exception_text(error)}{place}"


def exception_text(error: BaseException) -> str:
    """An exception's name and message, even if its class is broken."""
    try:
        message = str(error)[:300]
    except Exception:
        message = ""
    return type(error).__name__[:60] + (f": {message}" if message else "")
