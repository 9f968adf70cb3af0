"""Answer a request for the value of one of the student's variables."""

from typing import Any

from labkit.runner.console import Console
from labkit.runner.faults import Unusable, misspelt_among, unwritten
from labkit.runner.messages import Fault, FaultKind
from labkit.runner.values import encode
from labkit.source import undefined_state


def answer(name: str, arguments: tuple[Any, ...], namespace: dict[str, Any], console: Console) -> dict[str, Any]:
    return {"value": encode(value_of(name, namespace))}


def value_of(name: str, namespace: dict[str, Any]) -> Any:
    value = namespace.get(name, ...)
    if value is not ...:
        return value
    misspelling = misspelt_among(name, tuple(key for key in namespace if key != name and not key.startswith("_")))
    if not misspelling and (name in namespace or _only_a_stub_has_run(name, namespace)):
        raise Unusable(unwritten(name))
    advice = misspelling or "Run the cell that sets it, and keep the name that the task gives."
    raise Unusable(Fault(FaultKind.MISSING, f"There is no variable called {name}. {advice}", undefined=name))


def _only_a_stub_has_run(name: str, namespace: dict[str, Any]) -> bool:
    return undefined_state(name, [*map(str, namespace.get("In", ()))]) == "unwritten"
