"""What holds between the parts of every example: an index within its list, two lists of one length, and so on."""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import Any

from gridlab.lab.inputs.clues import Clues
from gridlab.lab.inputs.shapes import Trait
from labkit.runner.values import leaves

_MOST_PARTS = 6


def relations(samples: list[tuple[Any, ...]], names: list[str], clues: Clues) -> list[Trait]:
    found = [*_place_in_grid(samples, names)] if clues.assumes else []
    if found:
        return found
    for one, other in permutations(range(min(len(names), _MOST_PARTS)), 2) if clues.assumes else ():
        # If the model asks which is the larger, the task is about both orders.
        is_asked = frozenset((names[one], names[other])) in clues.compared
        pairs = [(sample[one], sample[other]) for sample in samples]
        for holds, test in _between(pairs, is_asked, one < other):
            found.append(_trait(holds.format(a=names[one], b=names[other]), test, one, other))
    return found


def _place_in_grid(samples: list[tuple[Any, ...]], names: list[str]) -> Iterator[Trait]:
    """A grid with a row and a column. Whatever else these three share is chance."""
    kinds = [*map(_kind, samples[0])]
    if sorted(kinds) == ["grid", "number", "number"]:
        row, column = (place for place in range(3) if place != kinds.index("grid"))
        holds = f"({names[row]}, {names[column]}) is a place in {names[kinds.index('grid')]}"
        trait = Trait(holds, lambda parts: _is_place((parts[row], parts[column]), parts[kinds.index("grid")]))
        if all(map(trait.is_met_by, samples)):
            yield trait


def _trait(holds: str, test: Callable[[Any, Any], Any], one: int, other: int) -> Trait:
    def swapped(parts: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(parts[other if n == one else one if n == other else n] for n in range(len(parts)))

    return Trait(holds, lambda parts: test(parts[one], parts[other]), swapped if test is _at_most else None)


def _at_most(a: Any, b: Any) -> Any:
    return a <= b


def _between(pairs: list[tuple[Any, Any]], is_asked: bool, is_first: bool) -> Iterator[tuple[str, Callable[..., Any]]]:
    """Of each family of relations, the strictest that all the pairs have."""
    families: list[list[tuple[str, Callable[[Any, Any], Any]]]] = []
    kinds = {(_kind(a), _kind(b)) for a, b in pairs}
    a, b = kinds.pop() if len(kinds) == 1 else ("", "")
    if a == b == "number" and not is_asked:
        families.append([("{a} <= {b}", _at_most)])
    if a == "number" and b in ("text", "list", "grid") and all(type(x) is int for x, _ in pairs):
        families.append(
            [
                ("{a} is the length of {b}", lambda a, b: a == len(b)),
                ("{a} is an index of {b}", lambda a, b: 0 <= a < len(b)),
                ("{a} is at most the length of {b}", lambda a, b: 0 <= a <= len(b)),
            ]
        )
        if b == "grid":
            families.append([("{a} is a column of {b}", lambda a, b: 0 <= a < len(b[0]))])
    if a == "list" and b == "grid":
        families.append([("{a} is a place in {b}", _is_place)])
    if a in ("text", "list", "grid") and b in ("text", "list", "grid") and not is_asked:
        if is_first and (a == "text") == (b == "text"):
            families.append([("{a} is as long as {b}", lambda a, b: len(a) == len(b))])
        if a == "grid" and b != "text":
            families.append([("the rows of {a} are as long as {b}", lambda a, b: len(a[0]) == len(b))])
        if a == b == "grid" and is_first:
            families.append([("{a} is as wide as {b}", lambda a, b: len(a[0]) == len(b[0]))])
    if a in ("number", "text") and b in ("list", "dict", "table", "grid") or a == b == "text":
        families.append([("{a} is in {b}", _is_in)])
    if a in ("list", "dict") and b == "dict":
        families.append([("all of {a} is in {b}", lambda a, b: all(key in b for key in a))])
        families.append([("the names in {a} are in {b}", _names_are_in)] if any(_names(x) for x, _ in pairs) else [])
    for family in families:
        yield from [(holds, test) for holds, test in family if all(map(_trait("", test, 0, 1).is_met_by, pairs))][:1]


def _kind(value: Any) -> str:
    if type(value) in (list, tuple):
        return "grid" if value and all(type(row) is list for row in value) else "list"
    if hasattr(value, "ndim") and value.ndim:
        return "table" if hasattr(value, "columns") else "grid" if value.ndim == 2 else "list"
    return {int: "number", float: "number", str: "text", dict: "dict", set: "dict"}.get(type(value), "")


def _is_in(value: Any, whole: Any) -> bool:
    if hasattr(whole, "columns"):
        return value in whole.columns or any(value in column.tolist() for _, column in whole.items())
    return value in whole or (type(whole) is list and any(type(x) in (list, tuple) and value in x for x in whole))


def _is_place(place: Any, grid: Any) -> bool:
    row, column = place
    return bool(0 <= row < len(grid) and 0 <= column < len(grid[0]))


def _names(value: Any) -> list[str]:
    """The texts in a list of records."""
    return [x for item in value if type(item) in (list, tuple) for x in leaves(item) if type(x) is str]


def _names_are_in(value: Any, known: Any) -> bool:
    return all(name in known for name in _names(value))
