"""Explorers for making, solving and tracing mazes."""

from typing import Any

import ipywidgets as widgets

from labkit.explore.notes import Note, a_table, ask, size_notes, yes_or_no
from labkit.explore.panel import Explorer, View
from labkit.pictures.grid import Cell, cells, place, shape
from labkit.pictures.mazes import draw_maze
from labkit.pictures.routes import Walk, in_order
from labkit.runner.here import answers

# The maze to begin with. The sliders show more or less of it.
_WALLS = """
000100010000001101000000110111
000100000110100000001000000001
001100001101001000100001011011
001000001110000010010000001101
010010000100000000000001101010
000000001101100010000011110110
010111110001011000101001001010
000111100100001101100101010010
001010100011101000101000101000
110100001110010101011100010010
110100000000010010100010100000
100010101000010111000010000000
000000011000100100111000110011
101011000000000000000010100010
001100100000101010100010001000
"""


class _Editor:
    """A maze that sliders, buttons and clicks change."""

    def __init__(self, explorer: Explorer, create: str | None) -> None:
        self.notes: list[Note] = []  # Why the last new maze could not be used.
        self._walls = {cell for cell, digit in cells(_WALLS.split()) if digit == "1"}
        self._rows, self._columns = explorer.slider("Rows", 8, 1, 15), explorer.slider("Columns", 14, 1, 30)
        if create:
            explorer.button("New random maze", lambda: self._renew(create))
        explorer.button("Clear the walls", self._walls.clear)

    def maze(self) -> list[list[int]]:
        return [[int((i, j) in self._walls) for j in range(self._columns.value)] for i in range(self._rows.value)]

    def toggle(self, cell: Cell) -> None:
        self._walls ^= {cell}

    def _renew(self, create: str) -> None:
        answer = ask(create, self._rows.value, self._columns.value, wants=a_maze)
        self.notes = size_notes(answer.value, self._rows.value, self._columns.value) if answer.ok else answer.notes
        if not self.notes:
            self._walls.clear()
            self._walls.update(cell for cell, entry in cells(answer.value) if entry)


def a_maze(value: Any) -> str:
    return a_table(value) or ("" if all(entry in (0, 1) for _, entry in cells(value)) else "rows of 0 and 1 only")


def random_maze(name: str = "createRandomMaze") -> Explorer:
    """Mazes of any size from your createRandomMaze."""
    explorer = Explorer(f"Each maze comes from your {name}. About half of its cells should be walls.", name)
    rows, columns = explorer.slider("Rows", 8, 1, 15), explorer.slider("Columns", 14, 1, 30)
    explorer.button("New random maze")

    def draw() -> View:
        answer = ask(name, rows.value, columns.value, wants=a_maze)
        if not answer.ok:
            return View(draw_maze([[0] * columns.value] * rows.value)[0], answer.notes)
        entries = [entry for _, entry in cells(answer.value)]
        share = Note(f"Walls: {entries.count(1)} of {len(entries)} cells, or {entries.count(1) / len(entries):.0%}.")
        notes = [share, *size_notes(answer.value, rows.value, columns.value), *answer.notes]
        return View(draw_maze(answer.value)[0], notes)

    return explorer.show(draw, rerun=False)


def maze(
    name: str = "isSolvableMaze", trace: str | None = "tracePath", create: str | None = "createRandomMaze"
) -> Explorer:
    """Build and break walls, and see the verdict of your isSolvableMaze and the route of your tracePath."""
    explorer = Explorer("Click a cell to build or remove a wall.", name, trace)
    editor = _Editor(explorer, create)

    def draw() -> View:
        m = editor.maze()
        verdict = ask(name, m, wants=yes_or_no)
        walk, about_route = _trace(trace, m) if trace else (None, [])
        notes = [Note(f"Your {name} returns", code=str(verdict.value))] if verdict.ok else []
        # The cell of tracePath comes further down the notebook, so it may not even have run.
        if trace and (about_route[0].kind == "waiting" or trace not in answers()):
            about_route = [Note(f"Once you have written {trace}, its route appears here too.", "waiting")]
        elif verdict.ok and walk is not None and verdict.value != bool(walk.cells):
            about_route.append(Note("Your two functions disagree about this maze.", "bad"))
        picture, grid = draw_maze(m, walk)
        problems, editor.notes = editor.notes, []
        return View(picture, problems + notes + verdict.notes + about_route, grid)

    return explorer.show(draw, editor.toggle)


def route(name: str = "tracePath", create: str | None = "createRandomMaze") -> Explorer:
    """Play or step along the route of your tracePath."""
    explorer = Explorer("Press play, or drag Step, to walk your route. Click a cell to build or remove a wall.", name)
    editor = _Editor(explorer, create)
    walk: Walk | None = None
    notes: list[Note] = []
    stepping, traced_by = False, None

    def move(to: int) -> None:
        """A step shows the same route until the answer changes, since it may choose another on each call."""
        nonlocal stepping
        stepping = answers().get(name) is traced_by
        play.value = step.value = to

    play = explorer.add("Play", widgets.Play(interval=180, show_repeat=False), lambda: move(play.value))
    step = explorer.slider("Step", 0, 0, 0, lambda: move(step.value))

    def draw() -> View:
        nonlocal walk, notes, stepping, traced_by
        m = editor.maze()
        if not stepping:
            (walk, notes), traced_by = _trace(name, m), answers().get(name)
            notes, editor.notes = editor.notes + notes, []
            play.max = step.max = len(walk.cells) - 1 if walk and walk.cells and walk.sure else 0
            play.value = step.value = 0
        stepping = False
        walking = walk is not None and step.max > 0
        picture, grid = draw_maze(m, walk, step.value if walking else None)
        where = [Note(f"Step {step.value} of {step.max}: {place(walk.cells[step.value])}.")] if walk and walking else []
        return View(picture, where + notes, grid)

    return explorer.show(draw, editor.toggle)


def _trace(name: str, m: list[list[int]]) -> tuple[Walk | None, list[Note]]:
    """The student's route, which is empty if they say there is none, and at least one note on it."""
    answer = ask(name, m, wants=lambda value: "" if value is None else a_table(value))
    if not answer.ok:
        return None, answer.notes
    if answer.value is None:
        return Walk([]), [Note(f"Your {name} finds no route: it returns", code="None"), *answer.notes]
    if wrong_size := size_notes(answer.value, *shape(m)):
        return None, [Note(f"{name} should return a copy of the maze.", "bad"), *wrong_size]
    dots = {cell for cell, entry in cells(answer.value) if entry == "."}
    if not dots:
        return None, [Note(f"Your {name} returns a maze with no '.' in it.", "bad"), *answer.notes]
    walk = in_order(dots)
    faults = [f"The route goes through the wall at {place((i, j))}." for i, j in walk.cells if m[i][j]][:1]
    for end, cell in (("entrance", (0, 0)), ("exit", (len(m) - 1, len(m[0]) - 1))):
        if cell not in dots:
            faults.append(f"The {end} is not on the route.")
    for a, b in walk.breaks()[:1]:
        kind = "a diagonal step" if abs(a[0] - b[0]) == abs(a[1] - b[1]) == 1 else "a gap"
        faults.append(f"The dots are not one route: there is {kind} between {place(a)} and {place(b)}.")
        faults[-1] += " Is a cell left out, or a dead end still marked?"
    changed = [(i, j) for (i, j), entry in cells(answer.value) if entry not in (".", m[i][j])]
    faults += [f"The cell at {place(cell)} is off the route, but was changed." for cell in changed[:1]]
    if faults:
        return walk, [Note(fault, "bad") for fault in faults] + answer.notes
    if not walk.sure:
        return walk, [Note(f"Your {len(dots)} dots touch in too many places to be put in order here."), *answer.notes]
    return walk, [Note(f"Your {name} marks an unbroken route of {len(dots)} cells.", "good"), *answer.notes]
