"""A question's rubric: read from the table in the notebook, then changed by the markers."""

import math
import re
from dataclasses import dataclass, replace

import turbohtml

from gridlab.lab.model import Cell, Notebook
from gridlab.render.markdown import unsafe_markdown

_POINTS = re.compile(r"([-+]?)\s*(\d+/[1-9]\d*|\d*[½¼¾]|\d*[.,]?\d+)\s*(?:[^\W\d_]+\.?)?")
_POINTS_HEADING = re.compile(r"\b(points?|pts?|marks?|score|credit|weight|punkte|puntos|punti|pontos|punten)\b", re.I)
_TOTAL = re.compile(r"(total|sum|max(imum)?)( (points|marks))?:?", re.I)
_FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75}


@dataclass(frozen=True)
class RubricItem:
    """`added` is true of an item that is not in the notebook's table."""

    id: int
    text: str
    points: float
    added: bool = False


def table_of(notebook: Notebook, cell: Cell) -> list[RubricItem]:
    """The items of the nearest table that gives points, if a person marks this cell."""
    if cell.is_test:
        return []
    for other in [*reversed(question_cells(notebook, cell)), *_cells_after(notebook, cell)]:
        for table in reversed(turbohtml.parse(unsafe_markdown(other.full)).select("table")):
            rows = [[_text_of(box) for box in row.select("th, td")] for row in table.select("tr")]
            if lines := _lines(rows, cell.points):
                if all(points <= 0 for _, points in lines):
                    lines.insert(0, ("Full marks, before deductions", cell.points))
                return [RubricItem(number, text, points) for number, (text, points) in enumerate(lines, 1)]
    return []


def question_cells(notebook: Notebook, cell: Cell) -> list[Cell]:
    """The prose that leads up to a task's answer."""
    answer = notebook.answer_to(cell) or cell
    cells = [cell] if cell.is_task and cell.kind == "markdown" else []
    for other in reversed(notebook.cells[: notebook.cells.index(answer)]):
        if other.is_answer or other.is_graded or (cells and any(heading.level <= 2 for heading in cells[0].headings)):
            break
        if other.kind == "markdown":
            cells.insert(0, other)
    return cells


def follow_table(items: list[RubricItem], old: list[RubricItem], new: list[RubricItem]) -> list[RubricItem]:
    """The items once the notebook's table has gone from `old` to `new`. A line that is gone stays as an added item."""
    current = {item.id: item for item in items}
    by_text = {line.text: line for line in old}
    reworded = iter(
        [line for line in old if line.text not in {other.text for other in new}] if len(old) == len(new) else []
    )
    fresh = max(current, default=0)
    followed = []
    for line in new:
        was = by_text.pop(line.text, None) or next(reworded, None)
        if was is None or was.id not in current:
            followed.append(replace(line, id=(fresh := fresh + 1)))
        else:
            item = current.pop(was.id)
            followed.append(
                replace(item, text=line.text, points=item.points if line.points == was.points else line.points)
            )
    return followed + [replace(item, added=True) for item in current.values()]


def read_points(text: str) -> float | None:
    """A number as people write points: 0.5, 0,5, ½, 1/2, +1 or −2 pts."""
    found = _POINTS.fullmatch(re.sub("[−–]", "-", text).strip(" ()[]")[:30])
    if not found:
        return None
    digits = found[2].replace(",", ".")
    if digits[-1] in _FRACTIONS:
        size = float(digits[:-1] or 0) + _FRACTIONS[digits[-1]]
    else:
        above, _, below = digits.partition("/")
        size = float(above) / float(below or 1)
    return round(-size if found[1] == "-" else size, 4)


def _cells_after(notebook: Notebook, cell: Cell) -> list[Cell]:
    following = notebook.cells[notebook.cells.index(cell) + 1 :][:1]
    return [c for c in following if c.kind == "markdown" and not (c.is_answer or c.is_graded or c.source[:1] == "#")]


def _text_of(box: turbohtml.Element) -> str:
    for code in box.select("code"):
        code.text = f"`{code.text}`"
    return " ".join(box.text.split())


def _lines(rows: list[list[str]], maximum: float) -> list[tuple[str, float]]:
    """Each row's words and points, or nothing if the table is about something else."""
    heading, *body = rows or [[]]
    body = [row for row in body if len(row) == len(heading) and not any(map(_TOTAL.fullmatch, row))]
    for column in sorted(range(len(heading)), key=lambda column: not _POINTS_HEADING.search(heading[column])):
        points = [value for row in body if (value := read_points(row[column])) is not None and abs(value) <= maximum]
        texts = [": ".join(t for t in row[:column] + row[column + 1 :] if t and not t.isdecimal()) for row in body]
        says_so = _POINTS_HEADING.search(heading[column]) or math.isclose(sum(points), maximum)
        if body and len(points) == len(body) and all(texts) and says_so:
            return list(zip(texts, points))
    return []
