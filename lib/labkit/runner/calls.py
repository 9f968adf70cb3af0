"""Read the student's variable, or call their function and note what it did besides returning."""

import json
import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from labkit.runner import faults
from labkit.runner.console import Console
from labkit.runner.messages import Fault, FaultKind, Given, Sharing
from labkit.runner.values import encode
from labkit.source import StubState, undefined_state

# The lists returned so far by identity, each kept alive beside the result that it was part of.
Earlier = dict[int, tuple[Any, Any]]

identity = object.__hash__  # Like `id`, but no audit hook is told of it, and the sandbox has one.

_UNCHANGEABLE = frozenset({int, float, str, bool, type(None)})


def call(
    name: str, packed: bytes, namespace: dict[str, Any], console: Console, earlier: Earlier
) -> tuple[Any, dict[str, Any]]:
    """What the function returned, and the reply that tells of it."""
    function = namespace.get(name)
    if not callable(function):
        raise faults.missing(name, namespace)
    given, arguments = split_given(pickle.loads(packed))
    lists = [a for a in arguments if type(a) is list]
    lists += [row for a in lists for row in a if type(row) is list]
    console.reset(given.typed if given else "")
    try:
        if given:
            with among(given, namespace):
                value = function(*arguments)
        else:
            value = function(*arguments)
    except TypeError as error:
        raise faults.wrong_signature(name, function, arguments) or error from None
    reply = {"value": encode(value)}
    if printed := console.screen.take():
        reply["printed"] = printed[:2000]
    could_change = not _UNCHANGEABLE.issuperset(map(type, arguments))
    if could_change and not _same(arguments, split_given(pickle.loads(packed))[1]):
        reply["changed"] = encode(list(arguments))
    if type(reply["value"]) is list and (shares := _shares(value, reply["value"], lists, earlier)):
        reply["shares"] = shares
    return value, reply


def value_of(name: str, namespace: dict[str, Any]) -> Any:
    value = namespace.get(name, ...)
    if value is not ...:
        return value
    others = tuple(key for key in namespace if key != name and not key.startswith("_"))
    misspelling = faults.misspelt_among(name, others)
    cells = [*map(str, namespace.get("In", ()))]
    if not misspelling and (name in namespace or undefined_state(name, cells) is StubState.UNWRITTEN):
        raise faults.Unusable(faults.unwritten(name))
    advice = misspelling or "Run the cell that sets it, and keep the name that the task gives."
    raise faults.Unusable(Fault(FaultKind.MISSING, f"There is no variable called {name}. {advice}", undefined=name))


def split_given(arguments: tuple[Any, ...]) -> tuple[Given | None, tuple[Any, ...]]:
    """A function's input may begin with a `Given`, which is not passed to it."""
    if arguments and type(arguments[0]) is Given:
        return arguments[0], arguments[1:]
    return None, arguments


@contextmanager
def among(given: Given, namespace: dict[str, Any]) -> Iterator[None]:
    """Work among the given files, in a folder of their own, with the given values for global variables."""
    before = {name: namespace[name] for name in given.variables if name in namespace}
    with ExitStack() as stack:
        if given.files:
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            for name, text in given.files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(text.encode())
            stack.enter_context(inside(folder))
        namespace.update(given.variables)
        try:
            yield
        finally:
            for name in given.variables:
                namespace.pop(name, None)
            namespace.update(before)


@contextmanager
def inside(folder: str) -> Iterator[None]:
    """Work in this folder, if there is one."""
    before = os.getcwd()
    with suppress(FileNotFoundError):
        os.chdir(folder or before)
    try:
        yield
    finally:
        os.chdir(before)


def _shares(value: Any, encoded: Any, given: list[Any], earlier: Earlier) -> Sharing | None:
    if not isinstance(value, list):
        return None
    lists = [value] + [row for row in value if type(row) is list]
    returned = dict.fromkeys(map(identity, lists), (lists, encoded))
    shares = None
    if not returned.keys().isdisjoint(map(identity, given)):
        shares = Sharing.ARGUMENT
    elif len(returned) < len(lists):
        shares = Sharing.ROWS
    # A matrix must be new. A flat list may come from a cache, as long as it is not overwritten.
    elif any(len(lists) > 1 or earlier[key][1] != encoded for key in returned.keys() & earlier.keys()):
        shares = Sharing.EARLIER
    earlier |= returned
    return shares


def _same(after: tuple[Any, ...], before: tuple[Any, ...]) -> bool:
    try:
        if after == before:
            return True
    except Exception:  # Arrays and tables compare cell by cell.
        pass
    # NaN differs from itself, and so does any object without an __eq__.
    return all(json.dumps(encode(a)) == json.dumps(encode(b)) for a, b in zip(after, before))
