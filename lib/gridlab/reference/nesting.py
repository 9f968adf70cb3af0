"""Counting an element at each level of a nested list."""

from typing import TypeAlias

Nested: TypeAlias = list["int | str | Nested"]


def freq_count(nested: Nested, element: int | str) -> list[list[int]]:
    """`[level, count]` for every level from 0 to the deepest. An empty list is a level too."""
    if not isinstance(nested, list):
        raise ValueError(f"nested must be a list, not {nested!r}")
    if type(element) not in (int, str):
        raise ValueError(f"element must be a whole number or a string, not {element!r}")
    counts: list[list[int]] = []
    seen: set[int] = set()
    lists = [nested]
    while lists:
        seen.update(map(id, lists))
        # One list may appear twice, but only a loop makes more levels than there are lists.
        if len(counts) >= len(seen):
            raise ValueError("nested must not contain itself")
        items = [item for inner in lists for item in inner]
        for item in items:
            if type(item) not in (int, str, list):
                raise ValueError(f"nested holds {item!r}, but only whole numbers, strings and lists are allowed")
        counts.append([len(counts), items.count(element)])
        lists = [item for item in items if isinstance(item, list)]
    return counts
