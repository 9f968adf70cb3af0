"""Inputs for the hidden checks: edge cases, and random ones from a fixed seed so that everyone gets the same."""

import random

from labkit import Given

Table = list[list[int]]


def tables(lowest: int, highest: int) -> list[Table]:
    chance = random.Random(1)
    shapes = [(rows, columns) for rows in range(1, 5) for columns in range(1, 5)]
    return [
        [[chance.randint(lowest, highest) for _ in range(columns)] for _ in range(rows)] for rows, columns in shapes
    ]


def number_files(lowest: int, highest: int) -> list[Given]:
    texts = ["\n".join(" ".join(map(str, row)) for row in table) + "\n" for table in tables(lowest, highest)]
    return [Given(files={"numbers.txt": text}) for text in texts]
