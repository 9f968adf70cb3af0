"""Call a fresh copy of an answer, whose default values, class attributes and globals are as they began."""

import ast
import copy
import linecache
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from types import CodeType
from typing import Any

from labkit.runner.dependencies import names_used, parsed, reached
from labkit.runner.messages import Request
from labkit.runner.perform import perform
from labkit.source import bindings, called

_CONTAINERS = (list, dict, set, deque)
_MAKERS = {"list", "dict", "set", "deque", "defaultdict", "Counter", "range", "float"}


def answer(name: str, runs: Sequence[Sequence[Request]], namespace: dict[str, Any], _: object) -> dict[str, Any]:
    """The value holds the last reply of each run, or nothing if the answer has nowhere to keep anything."""
    parts, used = list(reached(namespace.get(name), namespace)), names_used(name, namespace)
    data = sorted(key for key in used if isinstance(namespace.get(key), (*_CONTAINERS, int, float, str)))
    if not data and not any(isinstance(part, _CONTAINERS) for part in parts):
        return {"value": []}
    history = [str(cell) for cell in reversed(namespace.get("In", ()))]
    cells = [next((cell for cell in history if key in cell and key in bindings(cell)), "") for key in [*data, name]]
    cells += ["".join(linecache.getlines(part.co_filename)) for part in parts if isinstance(part, CodeType)]
    statements = [s for cell in dict.fromkeys(cells) for s in parsed(cell).body if _starts(s, {name, *used})]
    codes = [compile(ast.Module([s], []), "<afresh>", "exec", dont_inherit=True) for s in statements]
    lasts = []
    for requests in runs:
        scope = namespace | {key: copy.deepcopy(namespace[key]) for key in data}
        for code in codes:
            with suppress(Exception):
                exec(code, scope)
        replies: list[str] = []
        for request in requests:  # One by one, so that each gets the same random numbers.
            perform([request], scope, replies.append)
        lasts.append(replies[-1])
    return {"value": lasts}


def _starts(statement: ast.stmt, names: set[str]) -> bool:
    """Whether it defines one of these names, or gives one a plain start value."""
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            return statement.name in names
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)) if name in names:
            return all(called(node) in _MAKERS for node in ast.walk(statement) if isinstance(node, ast.Call))
    return False
