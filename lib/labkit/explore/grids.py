"""Explorers for the lab on tables, files and programs."""

import random
from collections.abc import Callable, Collection
from itertools import count

from labkit.explore.notes import Footnote, a_table, ask, run, size_notes
from labkit.explore.panel import Explorer, View
from labkit.pictures import building
from labkit.pictures.boards import draw_bingo, draw_board, draw_building, draw_sudoku
from labkit.pictures.canvas import Picture
from labkit.pictures.grid import Grid, GridCell, Rows, cells, outline, place, short
from labkit.runner.messages import Given

_CARD = [[1, 30, 34, 55, 75], [10, 16, 40, 50, 67], [5, 20, 38, 48, 61], [4, 26, 43, 49, 70], [15, 17, 33, 51, 66]]
_SUDOKU = "327481659 189365724 654279813 798132546 563947281 241658397 812793465 475816932 936524178"


def halloween(name: str = "halloween.py") -> Explorer:
    """A building with the apartments lit that your program prints."""
    explorer = Explorer("The lights are on in the apartments that your program prints.", name)
    lengths = [6, 5, 5, 4, 3, 3, 2, 1]

    def rebuild() -> None:
        lengths[:] = sorted(random.choices(range(1, 9), k=len(lengths)), reverse=True)

    height = explorer.slider("Floors", 5, 1, len(lengths))
    explorer.button("New building", rebuild)

    def draw() -> View:
        numbers = count(1)
        floors = [[next(numbers) for _ in range(length)] for length in lengths[: height.value]]
        answer = run(name, Given(files={"apartments.txt": _as_file(floors)}))
        lines, notes = [line.strip() for line in (answer.value or "").splitlines()], answer.notes
        known = {str(number) for _, number in cells(floors)}
        if strange := [line for line in lines if line not in known]:
            notes = [
                Footnote("This line is not one apartment of the building:", "bad", short(repr(strange[0]), 60)),
                *notes,
            ]
        elif lines:
            notes = [Footnote(f"Your {name} prints, one to a line:", code=short("  ".join(lines), 200))]
        return View(draw_building(floors, lines), notes)

    return explorer.show(draw)


def numbering(name: str = "numbering") -> Explorer:
    """The building that your numbering describes, at any size."""
    explorer = Explorer("Drag the sliders. What happens past floor 9, and past apartment 9?", name)
    floors, apartments = explorer.slider("Floors", 3, 1, 12), explorer.slider("Apartments", 4, 1, 12)

    def draw() -> View:
        answer = ask(name, floors.value, apartments.value, wants=a_table)
        title = f"{name}({floors.value}, {apartments.value})"
        if not answer.ok:
            return View(building([["?"] * apartments.value] * floors.value, title=title), answer.notes)
        notes = size_notes(answer.value, floors.value, apartments.value)
        if strange := [entry for _, entry in cells(answer.value) if not isinstance(entry, str)]:
            notes.append(Footnote("Each entry should be a string, and this one is not:", "bad", short(strange[0], 40)))
        notes.append(Footnote("The first row of your result is", code=short(answer.value[0], 120)))
        return View(building([row or [""] for row in answer.value], title=title), notes + answer.notes)

    return explorer.show(draw)


def bingo(name: str = "bingo.py") -> Explorer:
    """A card to edit, and what your bingo.py says of it."""
    return _editor(name, _CARD, ("Number", 0, 80), draw_bingo, lambda text: Given(files={"bingo.txt": text}))


def sudoku(name: str = "sudoku.py") -> Explorer:
    """A sudoku to edit, and what your sudoku.py says of it."""
    return _editor(
        name,
        [[int(digit) for digit in row] for row in _SUDOKU.split()],
        ("Digit", 1, 9),
        draw_sudoku,
        lambda text: Given(files={"edited.txt": text}, typed="edited.txt"),
    )


def _editor(
    name: str,
    start: list[list[int]],
    span: tuple[str, int, int],
    draw_table: Callable[[Rows, Collection[GridCell]], tuple[Picture, Grid]],
    given: Callable[[str], Given],
) -> Explorer:
    label, low, high = span
    explorer = Explorer(f"Click a cell, then drag the slider or type over the {label.lower()} beside it.", name)
    changes: dict[GridCell, int] = {}
    chosen = (0, 0)

    def choose(cell: GridCell) -> None:
        nonlocal chosen
        chosen = cell
        slider.value = changes.get(cell, start[cell[0]][cell[1]])

    def restore() -> None:
        changes.clear()
        choose(chosen)

    slider = explorer.slider(label, start[0][0], low, high, lambda: changes.update({chosen: slider.value}))
    slider.layout.width = f"{250 + 2 * (high - low)}px"  # Room to land on each number.
    explorer.button("Start again", restore)

    def draw() -> View:
        table = [[changes.get((i, j), entry) for j, entry in enumerate(row)] for i, row in enumerate(start)]
        picture, grid = draw_table(table, [(i, j) for (i, j), entry in changes.items() if entry != start[i][j]])
        outline(picture, grid, chosen)
        picture.alt += f" The chosen cell is at {place(chosen)}."
        return View(picture, run(name, given(_as_file(table))).notes, grid)

    return explorer.show(draw, choose)


def tic_tac_toe(name: str = "tic_tac_toe.py") -> Explorer:
    """A game to click through, and what your tic_tac_toe.py says after each move."""
    explorer = Explorer("Click a square to play it. Only your program knows when the game is over.", name)
    moves: list[GridCell] = []
    players = ["X", "O"]

    def new_game(first: str, second: str) -> None:
        moves.clear()
        players[:] = first, second

    def play(cell: GridCell) -> None:
        if cell not in moves:
            moves.append(cell)

    explorer.button("Undo", lambda: moves and moves.pop())
    explorer.button("New game, X first", lambda: new_game("X", "O"))
    explorer.button("New game, O first", lambda: new_game("O", "X"))

    def draw() -> View:
        marks = {cell: players[turn % 2] for turn, cell in enumerate(moves)}
        board = [[marks.get((i, j), " ") for j in range(3)] for i in range(3)]
        picture, grid = draw_board(board)
        picture.titled("The board is full" if len(moves) == 9 else f"{players[len(moves) % 2]} to play")
        answer = run(name, Given(variables={"matrix": board}))
        return View(picture, [*answer.notes, Footnote("It was run with", code=f"matrix = {board}")], grid)

    return explorer.show(draw, play)


def _as_file(rows: Rows) -> str:
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)
