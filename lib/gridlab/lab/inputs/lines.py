"""The shape of what is typed or what a file holds: lines of numbers and words, perhaps counted or ended by a mark."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gridlab.lab.inputs.clues import Clues
from gridlab.lab.inputs.relations import relations
from gridlab.lab.inputs.shapes import Choice, Coded, Items, Record, Shape

_WHOLE, _DECIMAL = re.compile(r"-?(0|[1-9]\d{0,17})"), re.compile(r"-?\d{1,15}\.\d+")


def lines_shape(texts: list[str], is_typed: bool, clues: Clues, shape_of: Callable[[list[Any], Clues], Shape]) -> Shape:
    samples = [text.splitlines() for text in texts]
    if not any(samples):
        return Choice(texts)
    separator = _separator([line for lines in samples for line in lines])
    ending = "\n" if all(text.endswith("\n") or not text for text in texts) else ""
    header = samples[0][:1] if not is_typed and _has_header(samples, separator) else []
    footer = samples[0][-1:] if is_typed and clues.loops and _has_footer(samples, clues) else []
    bodies = [lines[len(header) : len(lines) - len(footer)] for lines in samples]
    is_counted = clues.loops and all(lines[:1] == [str(len(lines) - 1)] for lines in bodies)
    is_fixed = is_typed and not footer and not is_counted and len({*map(len, bodies)}) == 1
    has_rows = not is_fixed and any(type(_read(line, separator)) is list for body in bodies for line in body)

    def opened(text: str) -> Any:
        lines = text.splitlines()
        body = lines[len(header) : len(lines) - len(footer)]
        if header + body + footer != lines or {*footer} & {*body} or (is_counted and body[0] != str(len(body) - 1)):
            raise ValueError
        values = [_read(line, separator, has_rows) for line in body[is_counted:]]
        return tuple(values) if is_fixed else values

    def closed(values: Any) -> str:
        body = [separator.join(map(str, x)) if type(x) in (list, tuple) else str(x) for x in values]
        lines = header + [str(len(body))] * is_counted + body + footer
        return "\n".join(lines) + (ending if lines and lines[-1] else "\n" * bool(lines))

    values = [[_read(line, separator, has_rows) for line in body[is_counted:]] for body in bodies]
    if is_fixed:
        names = [f"line {n + 1}" for n in range(len(values[0]))]
        fields = [shape_of(list(column), clues) for column in zip(*values)]
        # Which variable holds which line is not known, so any comparison may be of these.
        shared = (
            []
            if clues.compared and all(type(x) is not list for x in values[0])
            else relations([*map(tuple, values)], names, clues)
        )
        return Coded(Record(fields, names, shared), opened, closed)
    inner = shape_of(values, replace(clues, is_positional=False))
    if isinstance(inner, Items):
        inner.called, inner.least, inner.most = "lines", min(inner.least, 1), None
    layout = [f"starts with {line!r}" for line in header] + ["starts with a count"] * is_counted
    return Coded(inner, opened, closed, ", ".join(layout + [f"ends with {line!r}" for line in footer]))


def _separator(lines: list[str]) -> str:
    counts = {mark: {line.count(mark) for line in lines if line} for mark in (", ", ",", ";", "\t", ": ")}
    return next((mark for mark, found in counts.items() if len(found) == 1 and found != {0}), " ")


def _read(line: str, separator: str, is_row: bool = False) -> Any:
    """A number, a list of numbers, a tuple of fields, or else the text."""
    parts = [
        int(part) if _WHOLE.fullmatch(part) else float(part) if _DECIMAL.fullmatch(part) else part
        for part in line.split(separator)
    ]
    numbers = sum(type(part) is not str for part in parts)
    if len(parts) == 1:
        return parts if is_row and numbers else parts[0]
    if separator == " " and numbers in (0, len(parts)):
        return parts if numbers else line
    return tuple(parts)


def _has_header(samples: list[list[str]], separator: str) -> bool:
    first = samples[0][:1]
    if not first or any(lines[:1] != first for lines in samples) or re.search(r"\b\d+\b", first[0]):
        return False
    return separator != " " or any(re.search(r"\d", line) for lines in samples for line in lines[1:])


def _has_footer(samples: list[list[str]], clues: Clues) -> bool:
    last = samples[0][-1:]
    if not last or any(lines[-1:] != last or last[0] in lines[:-1] for lines in samples):
        return False
    return last[0] in ("", "0", "-1", *clues.texts, *map(str, clues.thresholds)) or len({*map(len, samples)}) > 1
