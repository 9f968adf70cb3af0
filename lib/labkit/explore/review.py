"""Explorers for mines, nested lists and Farey sequences."""

import ast
from typing import Any

import ipywidgets as widgets

from labkit import pictures
from labkit.explore.notes import Footnote, a_table, ask, size_notes
from labkit.explore.panel import Explorer, View
from labkit.pictures.boards import draw_minefield
from labkit.pictures.canvas import BLUE
from labkit.pictures.grid import shape, short
from labkit.pictures.sequences import LEVEL, draw_number_line, parse_fraction


def minefield(name: str = "count_mines") -> Explorer:
    """Lay and lift mines, and see the counts from your count_mines."""
    explorer = Explorer("Click the board to lay or lift a mine. Try the edges and the corners.", name)
    mines = {(0, 1), (1, 2), (2, 1), (2, 5), (3, 0), (4, 6)}
    rows, columns = explorer.slider("Rows", 5, 1, 9), explorer.slider("Columns", 7, 1, 9)
    explorer.button("Clear the mines", mines.clear)

    def draw() -> View:
        board = [[int((i, j) in mines) for j in range(columns.value)] for i in range(rows.value)]
        answer = ask(name, board, wants=a_table)
        picture, grid = draw_minefield(board, answer.value or [["?"]], f"your {name}(board)")
        notes = size_notes(answer.value, *shape(board)) if answer.ok else []
        return View(picture, notes + answer.notes, grid)

    return explorer.show(draw, lambda cell: mines.symmetric_difference_update({cell}))


def nesting(name: str = "freq_count") -> Explorer:
    """Type a nested list, and see the counts from your freq_count beside its levels."""
    explorer = Explorer("Change the list or the element, then press Enter.", name)

    def field(label: str, text: str, width: str) -> Any:
        return explorer.add(
            label, widgets.Text(text, description=label, continuous_update=False, layout={"width": width})
        )

    typed_list = field("List", "[1, 5, 5, [5, [1, 2, 1, 1], 5, 5], 5, [5]]", "420px")
    typed_element = field("Element", "5", "140px")

    def draw() -> View:
        nested, element = _literal(typed_list.value), _literal(typed_element.value)
        if not isinstance(nested, list) or isinstance(element, list) or element is None:
            advice = "Type a short list such as [1, ['a', 1]], and an element such as 1 or 'a'. Strings need quotes."
            return View(explorer.view.picture, [Footnote(advice, "bad")])
        picture = pictures.nesting(nested, element)
        levels, x = round(picture.bottom / LEVEL), picture.right + 20
        answer = ask(name, nested, element, wants=_level_counts)
        if not answer.ok:
            return View(picture, answer.notes)
        counts = dict(answer.value)
        for level in range(levels):
            words = f"you count {short(counts[level])}" if level in counts else "no count"
            picture.text(x, level * LEVEL + 17, words, 13, BLUE, True, "start")
        notes = [Footnote(f"Your {name} returns", code=short(answer.value, 200))]
        if [level for level, _ in answer.value] != list(range(levels)):
            notes.append(Footnote(f"The list has levels 0 to {levels - 1}. Each should appear once, in order.", "bad"))
        return View(picture, notes + answer.notes)

    return explorer.show(draw)


def farey(name: str = "farey") -> Explorer:
    """Watch the fractions from your farey fill the number line as n grows."""
    explorer = Explorer(f"Drag n. A hollow dot is a fraction that your {name}(n - 1) did not have.", name)
    n = explorer.slider("n", 5, 1, 30)

    def draw() -> View:
        answer = ask(name, n.value, wants=_fractions)
        if not answer.ok:
            return View(draw_number_line([]), answer.notes)
        texts = answer.value
        before = ask(name, n.value - 1, wants=_fractions).value if n.value > 1 else None
        picture = draw_number_line(texts, set(texts) - set(before or texts))
        notes = [Footnote(f"Your {name}({n.value}) returns {len(texts)} fractions:", code=short("  ".join(texts), 160))]
        sizes = [a / b for a, b in map(parse_fraction, texts)]
        for k in [k for k in range(1, len(texts)) if sizes[k] <= sizes[k - 1]][:1]:
            fault = "are the same number" if sizes[k] == sizes[k - 1] else "are in the wrong order"
            notes.append(Footnote(f"{texts[k - 1]} and {texts[k]} {fault}.", "bad"))
        return View(picture, notes + answer.notes)

    return explorer.show(draw)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip()) if len(text) <= 200 else None
    except (ValueError, SyntaxError, TypeError):
        return None


def _level_counts(value: Any) -> str:
    pairs = type(value) is list and all(type(pair) is list and len(pair) == 2 for pair in value)
    return (
        ""
        if pairs and all(type(n) in (int, float) for pair in value for n in pair)
        else "a list of [level, count] lists"
    )


def _fractions(value: Any) -> str:
    wanted = "a list of strings like '2/3', from '0/1' to '1/1'"
    if type(value) is not list or len(value) > 1000:
        return wanted
    try:
        for text in value:
            parse_fraction(text)
    except ValueError:
        return wanted
    return ""
