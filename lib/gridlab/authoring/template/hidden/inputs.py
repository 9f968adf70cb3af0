"""Inputs for the hidden checks: edge cases, and random ones from a fixed seed so that everyone gets the same."""

import random
from collections.abc import Iterator

from labkit import Given

Table = list[list[int]]


def tables(lowest: int, highest: int) -> list[Table]:
    chance = random.Random(1)
    shapes = [(rows, columns) for rows in range(1, 5) for columns in range(1, 5)]
    return [
        [[chance.randint(lowest, highest) for _ in range(columns)] for _ in range(rows)] for rows, columns in shapes
    ]


def smaller_tables(table: Table) -> Iterator[Table]:
    """The table less one row or one column, so that a failing input can be shrunk."""
    if len(table) > 1:
        yield from (table[:r] + table[r + 1 :] for r in range(len(table)))
    if len(table[0]) > 1:
        yield from ([row[:c] + row[c + 1 :] for row in table] for c in range(len(table[0])))


def number_files(lowest: int, highest: int) -> list[Given]:
    texts = ["\n".join(" ".join(map(str, row)) for row in table) + "\n" for table in tables(lowest, highest)]
    return [Given(files={"numbers.txt": text}) for text in texts]
