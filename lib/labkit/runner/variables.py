"""Answer a request for the value of one of the student's variables."""

import difflib
import re
from typing import Any

from labkit.runner.console import Console
from labkit.runner.faults import Unusable
from labkit.runner.values import encode

_STUB = re.compile(r"^raise NotImplementedError", re.MULTILINE)


def answer(name: str, arguments: tuple[Any, ...], namespace: dict[str, Any], console: Console) -> dict[str, Any]:
    return {"value": encode(value_of(name, namespace))}


def value_of(name: str, namespace: dict[str, Any]) -> Any:
    value = namespace.get(name, ...)
    if value is not ...:
        return value
    spellings = {key.lower().replace("_", ""): key for key in namespace if key != name and not key.startswith("_")}
    if close := difflib.get_close_matches(name.lower().replace("_", ""), spellings, n=1, cutoff=0.88):
        advice = f"There is one called {spellings[close[0]]}: names must match exactly, capitals included."
    elif name in namespace or _only_a_stub_has_run(name, namespace):
        raise Unusable("unwritten", f"{name} is not attempted yet.")
    else:
        advice = "Run the cell that sets it, and keep the name that the task gives."
    raise Unusable("missing", f"There is no variable called {name}. {advice}")


def _only_a_stub_has_run(name: str, namespace: dict[str, Any]) -> bool:
    cells = "\n".join(map(str, namespace.get("In", ())))
    assigned = re.search(rf"^[^#\n\"'=]*\b{re.escape(name)}\b[^\n\"'=]*=", cells, re.MULTILINE)
    return bool(_STUB.search(cells)) and not assigned
