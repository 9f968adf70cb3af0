"""What an answer does, input by input, in digests that hold neither the inputs nor the results."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def input_key(arguments: tuple[Any, ...]) -> str:
    """The same for equal inputs, in any process."""
    return short_digest(_written(arguments))


def behaviour_text(keys: Iterable[str], traces: Iterable[str]) -> str:
    """`key=trace` for each step. The trace is empty where the answer is right."""
    return " ".join(f"{key}={trace}" for key, trace in zip(numbered(keys), traces))


def read_behaviour(text: str) -> dict[str, str]:
    return {key: trace for key, _, trace in (step.partition("=") for step in text.split())}


def numbered(keys: Iterable[str]) -> list[str]:
    """An input that is tried again may give another result, so it gets another key."""
    seen, found = Counter[str](), []
    for key in keys:
        found.append(f"{key}.{seen[key]}" if seen[key] else key)
        seen[key] += 1
    return found


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _written(value: Any) -> str:
    if isinstance(value, (set, frozenset)):
        return f"{{{', '.join(sorted(map(_written, value)))}}}"
    text = repr(value)
    if "{" in text and type(value) in (list, tuple, dict):  # It may hold a set, whose order varies.
        return f"{type(value).__name__}({', '.join(map(_written, value.items() if type(value) is dict else value))})"
    return _ADDRESS.sub("", text)
