"""Text files that hold one row of whole numbers on each line."""

import re

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]+")


def parse(text: str) -> list[list[int]]:
    """The rows in a file's text. Tabs, any line ending, a byte-order mark and blank lines at the end are fine."""
    if not isinstance(text, str):
        raise ValueError(f"text must be a string, not {type(text).__name__}")
    lines = text.removeprefix("\ufeff").rstrip().splitlines()
    if not lines:
        raise ValueError("the file is empty, but must hold at least one row of whole numbers")
    return [_row(line, number) for number, line in enumerate(lines, start=1)]


def _row(line: str, number: int) -> list[int]:
    words = line.split()
    if not words:
        # Skipping it or counting it would each be a guess about which floor the next line is.
        raise ValueError(f"line {number} is blank; remove it or fill it in")
    for word in words:
        if not _WHOLE_NUMBER.fullmatch(word):
            raise ValueError(f"line {number} holds {word!r}; write whole numbers with spaces between them")
    return [int(word) for word in words]
