"""Find out why an answer gave no result, and say it in a plain sentence."""

import ast
import difflib
import dis
import functools
import inspect
import linecache
import traceback
from dataclasses import replace
from types import TracebackType
from typing import Any

from labkit.runner.console import Flood
from labkit.runner.dependencies import body_of, walk
from labkit.runner.messages import Fault, FaultKind, Raised
from labkit.runner.timeout import TimeIsUp
from labkit.runner.values import is_library
from labkit.source import StubState, stub_state

TOO_SLOW = (
    "It was still running after a few seconds, so it was stopped. "
    "Look for a loop that never ends, or for work or printing that is done over and over."
)
OUT_OF_MEMORY = "It ran out of memory. Look for a list or a string that becomes huge."
LEFTOVER = "It stopped at raise NotImplementedError(), which only holds the place of an answer. Delete that line."
# What Python itself raises at a slip in the code. A ValueError is not among them: with that, it refuses a value.
_SLIPS = (
    *(TypeError, AttributeError, NameError, LookupError, ArithmeticError, OSError, EOFError),
    *(ImportError, RecursionError, StopIteration),
)
# With these a function such as list.pop or open refuses its input, and an answer may leave the refusal to it.
_LACKS = (LookupError, OSError)


class Unusable(Exception):
    """The answer cannot even be started."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.sentence)
        self.fault = fault


def missing(name: str, namespace: dict[str, Any], noun: str = "function") -> Unusable:
    """Why `name` is not a function, or a class, here."""
    if name in namespace:
        sentence = f"{name} is not a {noun} but a value of type {type(namespace[name]).__name__}."
        return Unusable(Fault(FaultKind.REPLACED, f"{sentence} Did you reuse its name?"))
    advice = _misspelling(name, namespace) or "Run the cell that defines it, and keep the name from the stub."
    return Unusable(Fault(FaultKind.MISSING, f"There is no {noun} called {name}. {advice}", undefined=name))


def unwritten(name: str) -> Fault:
    return Fault(FaultKind.UNWRITTEN, f"{name} is not attempted yet.")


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
        sentence = f"{name} is called with {count}, but its parameters are {signature}."
        return Unusable(Fault(FaultKind.SIGNATURE, sentence))
    return None


def describe(error: BaseException, name: str, namespace: dict[str, Any]) -> Fault:
    """The fault behind an exception from the answer `name`."""
    if isinstance(error, Unusable):
        return error.fault
    frames = [(f.f_code, n) for f, n in traceback.walk_tb(error.__traceback__) if f.f_globals is namespace]
    place = ""
    if frames:
        code, line = frames[-1]
        # A comprehension or a lambda goes by the function around it.
        outer = next((c for c, _ in reversed(frames) if not c.co_name.startswith("<")), None)
        inside = getattr(outer, "co_qualname", outer.co_name) if outer else code.co_filename
        text = linecache.getline(code.co_filename, line or 0).strip()[:200]
        place = f"Line {line}, in {inside}:  {text}" if (line or 0) > 0 else f"In {inside}"
    if isinstance(error, NotImplementedError):
        if frames and stub_state("".join(linecache.getlines(code.co_filename)), line or 0) is StubState.LEFTOVER:
            return Fault(FaultKind.LEFTOVER, LEFTOVER, place)
        if len(frames) > 1 and frames[-1][0] is not frames[0][0]:
            return Fault(FaultKind.UNFINISHED, f"It needs {inside}, which is not written yet.")
        if misspelling := _misspelling(name, namespace):  # Python still remembers the stub from an earlier run.
            return Fault(FaultKind.MISSING, f"The function called {name} is still the unwritten one. {misspelling}")
        return unwritten(name)
    if isinstance(error, TimeIsUp):
        return Fault(FaultKind.TIMEOUT, TOO_SLOW, place)
    if isinstance(error, Flood):
        return Fault(FaultKind.FLOOD, "It kept printing without end, so it was stopped.", place)
    if isinstance(error, MemoryError):
        return Fault(FaultKind.MEMORY, OUT_OF_MEMORY, place)
    if isinstance(error, SystemExit):
        sentence = "It called exit(), which ends the whole program. A function ends with return."
        return Fault(FaultKind.EXIT, sentence, place)
    if isinstance(error, SyntaxError):
        place = f"Line {error.lineno}:  {(error.text or '').strip()[:200]}"
        return Fault(FaultKind.SYNTAX, f"Python cannot read the code: {error.msg}.", place)
    return replace(_raised(error, namespace), place=place)


def _raised(error: BaseException, namespace: dict[str, Any]) -> Fault:
    kind = type(error)
    if isinstance(error, RecursionError):
        sentence = "It kept calling itself until Python gave up (RecursionError)."
        return Fault(FaultKind.RAISED, sentence, exception="RecursionError", counts_as=("RecursionError",))
    undefined = str(error.name or "") if isinstance(error, NameError) else ""
    fault = Fault(FaultKind.RAISED, f"It raised {exception_text(error)}", "", undefined, kind.__name__[:60])
    counts_as = tuple(base.__name__[:60] for base in kind.__mro__)
    if kind.__module__ != "builtins" or not isinstance(error, _SLIPS):
        return replace(fault, counts_as=counts_as, is_deliberate=True)
    entries = _entries(error.__traceback__)
    found = [_was_meant(entry, kind, namespace) for entry in entries]
    # A raise statement that itself fails, as in raise ValueError("bad " + 3), has raised nothing that was meant.
    if False in found and not any(found):
        return fault
    is_passed_on = isinstance(error, _LACKS) and bool(entries) and _is_at_a_call(entries[-1], namespace)
    return replace(fault, counts_as=counts_as, is_deliberate=any(found) or is_passed_on)


def _entries(entry: TracebackType | None) -> list[TracebackType]:
    """The parts of a traceback that lie in the student's code or the lab's."""
    entries = []
    while entry:
        entries += [] if is_library(entry.tb_frame.f_globals.get("__name__")) else [entry]
        entry = entry.tb_next
    return entries[-3:]


def _was_meant(entry: TracebackType, kind: type, namespace: dict[str, Any]) -> bool | None:
    """Whether a raise statement here raised what it meant to, or None if no raise statement is here."""
    code, line = entry.tb_frame.f_code, entry.tb_lineno
    is_named = kind.__name__ in code.co_names
    if not is_named and dis.opmap["RAISE_VARARGS"] not in code.co_code[::2]:
        return None  # Most code has none, and reading its source is slow.
    if not (body := body_of(code, namespace)):
        return is_named or None
    for node in _nodes(tuple(body), ast.Raise):
        if node.lineno <= line <= (node.end_lineno or 0):
            column = getattr(traceback.extract_tb(entry, 1)[0], "colno", None)  # Python 3.10 knows only the line.
            if column is None:
                return is_named
            if (line, column) >= (node.lineno, node.col_offset):
                # For `raise "bad"`, Python puts a TypeError of its own in the statement's place.
                return (line, column) == (node.lineno, node.col_offset) and (is_named or kind is not TypeError)
    return None


def _is_at_a_call(entry: TracebackType, namespace: dict[str, Any]) -> bool:
    code, place = entry.tb_frame.f_code, traceback.extract_tb(entry, 1)[0]
    line, column = getattr(place, "end_lineno", place.lineno), getattr(place, "end_colno", None)
    if column and linecache.getline(code.co_filename, line or 0).encode(errors="replace")[:column].endswith(b"]"):
        return False  # Most are at an index, and reading the source is slow.
    calls = _nodes(tuple(body_of(code, namespace)), ast.Call)
    return any(call.end_lineno == line and column in (call.end_col_offset, None) for call in calls)


@functools.lru_cache(8)  # An answer fails in the same place on many inputs.
def _nodes(body: tuple[ast.AST, ...], kind: type) -> list[Any]:
    return [node for node in walk([*body]) if isinstance(node, kind)]


def exception_text(error: BaseException) -> str:
    return str(as_raised(error))


def as_raised(error: BaseException) -> Raised:
    """An exception's name and message, even if its class is broken."""
    try:
        message = str(error)[:300]
    except Exception:
        message = ""
    return Raised(type(error).__name__[:60], message)
