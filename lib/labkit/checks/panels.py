"""Values as panels for a card: small enough to take in, and cut around the first place where two of them differ."""

import datetime
from collections.abc import Callable
from os.path import commonprefix
from typing import Any

from labkit.checks.compare import Tolerance, same
from labkit.checks.verdict import Panel
from labkit.runner.tables import Table
from labkit.runner.values import Array

Place = tuple[int, int]  # In a table, row -1 is the heading and column -1 the index.

# Rows and columns.
_WHOLE, _WINDOW, _TABLE_INPUT, _TABLE_WINDOW = (40, 40), (10, 16), (12, 12), (8, 8)
_MAX_INPUT, _MAX_RESULT, _MAX_LINES = 3000, 500, 12


def input_panel(label: str, value: Any, as_text: bool = False) -> Panel:
    """An input is shown whole if it can be, so that the student can try it."""
    if as_text:
        return Panel(label, clip(value, _MAX_INPUT) or "(nothing)")
    return _panel(label, value, [], (0, 0), _TABLE_INPUT if isinstance(value, Table) else _WHOLE, _MAX_INPUT)


def result_panel(label: str, value: Any, as_text: bool = False, whole: bool = False) -> Panel:
    if as_text:
        return Panel(label, _excerpt(str(value), 0) or "(nothing)")
    return _panel(label, value, [], (0, 0), _window(value, whole), _MAX_RESULT)


def compared(
    labels: tuple[str, str], values: tuple[Any, Any], tolerance: Tolerance, as_text: bool = False, whole: bool = False
) -> list[Panel]:
    """Two panels, with the cells that differ marked in both."""
    if as_text or not any(map(rows_of, values)):
        texts = [str(value) if as_text else repr(value) for value in values]
        place = len(commonprefix(texts))
        return [Panel(label, _excerpt(text, place) or "(nothing)") for label, text in zip(labels, texts)]
    marks = [differences(*values, tolerance), differences(*values[::-1], tolerance)]
    first = min([*marks[0][:1], *marks[1][:1]], default=(0, 0))
    return [
        _panel(label, value, places, first, _window(value, whole), _MAX_RESULT)
        for label, value, places in zip(labels, values, marks)
    ]


def differences(value: Any, other: Any, tolerance: Tolerance) -> list[Place]:
    """The places in `value` that `other` lacks, or where it holds something else."""
    if isinstance(value, Table) and isinstance(other, Table):
        return _table_differences(value, other, tolerance) if value.kind == other.kind else []
    rows, others = rows_of(value), rows_of(other)
    if not rows or not others or (rows is value) != (others is other) or Table in (type(value), type(other)):
        return []  # A flat list has no cell in common with a grid.
    return [
        (r, c)
        for r, row in enumerate(rows)
        for c, cell in enumerate(row)
        if r >= len(others) or c >= len(others[r]) or not same(cell, others[r][c], tolerance)
    ]


def rows_of(value: Any) -> list[list[Any]] | None:
    """A table's or a grid's rows, or a flat list as one row."""
    if isinstance(value, Table):
        return value.rows if value.width else None
    if not isinstance(value, list) or not value:
        return None
    rows = value if all(isinstance(row, list) for row in value) else [value]
    flat = not any(isinstance(cell, (list, tuple)) for row in rows for cell in row)
    return rows if flat and all(rows) else None


def is_grid(value: Any) -> bool:
    rows = rows_of(value)
    return rows is not None and rows is value and len({len(row) for row in rows}) == 1


def label_text(label: Any) -> str:
    """A value as pandas would show it in a heading."""
    if isinstance(label, tuple):
        return ", ".join(map(label_text, label))
    return clip(str(label).removesuffix(" 00:00:00"), 40)


def clip(text: str, limit: int) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= limit else f"{text[:limit]} … ({len(text) - limit} more characters)"


def _window(value: Any, whole: bool) -> Place:
    if isinstance(value, Table):
        return _TABLE_WINDOW
    return _WHOLE if whole else _WINDOW


def _panel(label: str, value: Any, marks: list[Place], around: Place, window: Place, limit: int) -> Panel:
    rows = rows_of(value)
    if rows is None:
        return Panel(label, clip(repr(value), limit))
    height, width = len(rows), value.width if isinstance(value, Table) else max(map(len, rows))
    down, across = _span(height, around[0], window[0]), _span(width, around[1], window[1])
    show: Callable[[Any], str] = _table_cell if isinstance(value, Table) else repr
    grid = [[clip(show(cell), 60) for cell in rows[r][across.start : across.stop]] for r in down]
    seen = tuple((r, c) for r, c in marks if (r < 0 or r in down) and (c < 0 or c in across))
    cut = _cut(down, height, "rows") + _cut(
        across, width, "columns" if rows is value or isinstance(value, Table) else "items"
    )
    origin = down.start, across.start
    if isinstance(value, Table):
        heads = [label_text(c) for c in value.columns or ["" if value.name is None else value.name]]
        heads, index = heads[across.start : across.stop], [label_text(value.index[r]) for r in down]
        size = f"{value.kind}, {height} × {width}" if value.columns else f"Series of {height}"
        caption = "; ".join([size, *cut])
        return Panel(label, _table_text(caption, heads, index, grid), grid, seen, origin, heads, index, caption)
    size = f"{height} × {width}" if rows is value else f"{width} items"
    caption = "; ".join([f"array, {size}" if isinstance(value, Array) else size, *cut])
    return Panel(
        label, clip(repr(value), limit), grid, seen, origin, caption=caption if cut or isinstance(value, Array) else ""
    )


def _span(length: int, around: int, most: int) -> range:
    start = 0 if around < most else max(0, min(around - 2, length - most))
    return range(start, min(length, start + most))


def _cut(span: range, length: int, what: str) -> list[str]:
    return [f"{what} {span.start} to {span.stop - 1} shown"] if len(span) < length else []


def _table_cell(cell: Any) -> str:
    if isinstance(cell, (datetime.date, datetime.timedelta)):
        return label_text(cell)
    return "NaN" if cell != cell else repr(cell)


def _table_text(caption: str, heads: list[str], index: list[str], grid: list[list[str]]) -> str:
    lines = [["", *heads], *([label, *row] for label, row in zip(index, grid))]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join([caption, *("  ".join(map(str.rjust, line, widths)) for line in lines)])


def _table_differences(table: Table, other: Table, tolerance: Tolerance) -> list[Place]:
    """Rows and columns are paired by their labels where that can be done, and otherwise by their places."""
    columns = _partners(table.columns or [""], other.columns or [""])
    rows = _partners(table.index, other.index)
    heads = [(-1, c) for c in _strays(table.columns or [""], other.columns or [""], columns, tolerance)]
    labels = [(r, -1) for r in _strays(table.index, other.index, rows, tolerance)]
    cells = [
        (r, c)
        for r, there in rows.items()
        for c, beside in columns.items()
        if c < table.width and beside < other.width and not same(table.rows[r][c], other.rows[there][beside], tolerance)
    ]
    return heads + sorted(labels + cells)


def _partners(labels: list[Any], others: list[Any]) -> dict[int, int]:
    own, places = list(map(repr, labels)), {repr(label): n for n, label in enumerate(others)}
    are_unique = len(set(own)) == len(own) and len(places) == len(others)
    if are_unique and (len(own) != len(places) or places.keys() == set(own)):
        return {n: places[label] for n, label in enumerate(own) if label in places}
    return {n: n for n in range(min(len(labels), len(others)))}


def _strays(labels: list[Any], others: list[Any], partners: dict[int, int], tolerance: Tolerance) -> list[int]:
    if len(labels) != len(others):
        return [n for n in range(len(labels)) if n not in partners]
    return [n for n, label in enumerate(labels) if not same(label, others[n], tolerance)]


def _excerpt(text: str, place: int) -> str:
    """A few lines of the text, with the given place among them."""
    text = text.encode(errors="replace").decode()
    start = 0
    if place > _MAX_RESULT - 100 or text.count("\n", 0, place) >= _MAX_LINES:
        start = max(place - 100, len(text[:place].rsplit("\n", 3)[0]) + 1 if "\n" in text[:place] else 0)
    shown = "\n".join(text[start : start + _MAX_RESULT].split("\n")[:_MAX_LINES])
    rest = len(text) - start - len(shown)
    before = f"({start} characters before) …\n" if start else ""
    return before + shown + (f" … ({rest} more characters)" if rest > 0 else "")
