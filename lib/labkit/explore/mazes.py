"""Explorers for making, solving and tracing mazes, and for how rare a solvable one is."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import ipywidgets as widgets

from labkit.explore.job import Halt, LongWork, Pause
from labkit.explore.notes import Footnote, a_table, ask, misshapen, size_notes, yes_or_no
from labkit.explore.panel import Explorer, View
from labkit.pictures.canvas import BLUE, INK, MUTED, RULE, WHITE, Picture
from labkit.pictures.grid import GridCell, cells, place, shape
from labkit.pictures.mazes import Walk, draw_maze, in_order
from labkit.runner.perform import answers
from labkit.runner.values import plain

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
_ROWS, _COLUMNS = 15, 30
_MOST_TRIES = 300_000  # A right answer needs more about once in a billion searches.
_ROUNDS = 200
_PERCENTAGES = range(0, 65, 5)
_WIDTH, _HEIGHT = 520, 220


class _Editor:
    """A maze that sliders, buttons and clicks change."""

    def __init__(self, explorer: Explorer, create: str | None) -> None:
        self.notes: list[Footnote] = []  # Why the last new maze could not be used.
        self._walls = {cell for cell, digit in cells(_WALLS.split()) if digit == "1"}
        self._rows, self._columns = explorer.slider("Rows", 8, 1, 15), explorer.slider("Columns", 14, 1, 30)
        if create:
            explorer.button("New random maze", lambda: self._renew(create))
        explorer.button("Clear the walls", self._walls.clear)

    def maze(self) -> list[list[int]]:
        return [[int((i, j) in self._walls) for j in range(self._columns.value)] for i in range(self._rows.value)]

    def toggle(self, cell: GridCell) -> None:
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
        share = Footnote(
            f"Walls: {entries.count(1)} of {len(entries)} cells, or {entries.count(1) / len(entries):.0%}."
        )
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
        notes = [Footnote(f"Your {name} returns", code=str(verdict.value))] if verdict.ok else []
        # The cell of tracePath comes further down the notebook, so it may not even have run.
        if trace and (about_route[0].kind == "waiting" or trace not in answers()):
            about_route = [Footnote(f"Once you have written {trace}, its route appears here too.", "waiting")]
        elif verdict.ok and walk is not None and verdict.value != bool(walk.cells):
            about_route.append(Footnote("Your two functions disagree about this maze.", "bad"))
        picture, grid = draw_maze(m, walk)
        problems, editor.notes = editor.notes, []
        return View(picture, problems + notes + verdict.notes + about_route, grid)

    return explorer.show(draw, editor.toggle)


def route(name: str = "tracePath", create: str | None = "createRandomMaze") -> Explorer:
    """Play or step along the route of your tracePath."""
    explorer = Explorer("Press play, or drag Step, to walk your route. Click a cell to build or remove a wall.", name)
    editor = _Editor(explorer, create)
    walk: Walk | None = None
    notes: list[Footnote] = []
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
        where = (
            [Footnote(f"Step {step.value} of {step.max}: {place(walk.cells[step.value])}.")] if walk and walking else []
        )
        return View(picture, where + notes, grid)

    return explorer.show(draw, editor.toggle)


def _trace(name: str, m: list[list[int]]) -> tuple[Walk | None, list[Footnote]]:
    """The student's route, which is empty if they say there is none, and at least one note on it."""
    answer = ask(name, m, wants=lambda value: "" if value is None else a_table(value))
    if not answer.ok:
        return None, answer.notes
    if answer.value is None:
        return Walk([]), [Footnote(f"Your {name} finds no route: it returns", code="None"), *answer.notes]
    if wrong_size := size_notes(answer.value, *shape(m)):
        return None, [Footnote(f"{name} should return a copy of the maze.", "bad"), *wrong_size]
    dots = {cell for cell, entry in cells(answer.value) if entry == "."}
    if not dots:
        return None, [Footnote(f"Your {name} returns a maze with no '.' in it.", "bad"), *answer.notes]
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
        return walk, [Footnote(fault, "bad") for fault in faults] + answer.notes
    if not walk.sure:
        return walk, [
            Footnote(f"Your {len(dots)} dots touch in too many places to be put in order here."),
            *answer.notes,
        ]
    return walk, [Footnote(f"Your {name} marks an unbroken route of {len(dots)} cells.", "good"), *answer.notes]


def search(
    name: str = "findSolvableMaze",
    create: str = "createRandomMaze",
    solvable: str | None = "isSolvableMaze",
    trace: str | None = "tracePath",
) -> Explorer:
    """Watch your findSolvableMaze(15, 30) at work, with a live count of its tries."""
    explorer = Explorer(f"Your {name}(15, 30) runs here. Each call of {create} counts as a try.", name)
    tries, seconds = 0, 0.0
    latest: Any = None
    walk: Walk | None = None

    def clear() -> None:
        nonlocal tries, seconds, latest, walk
        tries, seconds, latest, walk = 0, 0.0, None, None

    def work() -> Iterator[None]:
        nonlocal latest, walk
        start = time.monotonic()
        make = job.function(create)

        def counted(*arguments: Any, **options: Any) -> Any:
            nonlocal tries, seconds, latest
            if tries >= _MOST_TRIES:
                raise Halt(
                    Footnote(f"That is far too many tries. Can your {solvable or 'test'} ever return True?", "bad")
                )
            job.tick()
            latest = make(*arguments, **options)
            tries, seconds = tries + 1, time.monotonic() - start
            return latest

        job.scope[create] = counted
        while True:
            with suppress(Pause):  # A random search has no memory, so it loses nothing by beginning again.
                latest = plain(job.function(name)(_ROWS, _COLUMNS))
                break
            yield
        if wanted := a_maze(latest):
            raise Halt(misshapen(name, wanted, latest))
        if wrong_size := size_notes(latest, _ROWS, _COLUMNS):
            raise Halt(*wrong_size)
        job.notes = [Footnote(f"Your {name} returned this maze.")]
        with suppress(Exception):  # The other answers have explorers of their own for what goes wrong in them.
            if solvable and plain(job.function(solvable)(plain(latest))) is False:
                job.notes.append(Footnote(f"Your {solvable} says that it has no way through.", "bad"))
            if trace:
                walk = in_order({cell for cell, entry in cells(job.function(trace)(plain(latest))) if entry == "."})
                job.notes.append(Footnote(f"The route is the one that your {trace} marks."))

    job = LongWork(explorer, "Start the search", name, work, clear)

    def draw() -> View:
        picture = draw_maze([[0] * _COLUMNS] * _ROWS if a_maze(latest) else latest, walk)[0]
        picture.titled(f"Tries: {tries:,} in {seconds:.1f} s")
        waiting = Footnote("Searching…" if job.running else "Press the button to begin.", "waiting")
        return View(picture, job.notes or [waiting])

    return explorer.show(draw, rerun=False)


def density(name: str = "isSolvableMaze") -> Explorer:
    """Plot the share of mazes that your isSolvableMaze calls solvable against the share of walls."""
    explorer = Explorer(f"Your {name} judges {_ROUNDS} mazes of 15×30, with open ends, for each point.", name)
    solved: Counter[int] = Counter()  # By percentage of walls.
    rounds = 0

    def clear() -> None:
        nonlocal solved, rounds
        solved, rounds = Counter(), 0

    def work() -> Iterator[None]:
        nonlocal solved, rounds
        judge, shuffler = job.function(name), random.Random()
        while rounds < _ROUNDS:
            found = []
            for percentage in _PERCENTAGES:
                walls = set(shuffler.sample(range(1, _ROWS * _COLUMNS - 1), _ROWS * _COLUMNS * percentage // 100))
                maze = [[int(i * _COLUMNS + j in walls) for j in range(_COLUMNS)] for i in range(_ROWS)]
                verdict = plain(judge(maze))
                if wanted := yes_or_no(verdict):
                    raise Halt(misshapen(name, wanted, verdict))
                found += [percentage] * verdict
                yield
            solved, rounds = solved + Counter(found), rounds + 1

    job = LongWork(explorer, "Start the experiment", name, work, clear)

    def draw() -> View:
        notes = [Footnote("Press the button to fill in the plot.", "waiting")] if not rounds and not job.notes else []
        if rounds:
            counts = f"{solved[25]} with 25% walls, and {solved[50]} with 50%"
            notes.append(Footnote(f"Out of {rounds} mazes each, your solver finds a way through {counts}."))
        return View(_plot(solved, rounds), notes + job.notes)

    return explorer.show(draw, rerun=False)


def _plot(solved: Counter[int], rounds: int) -> Picture:
    def at(percentage: float, share: float) -> tuple[float, float]:
        return _WIDTH * percentage / _PERCENTAGES[-1], _HEIGHT * (1 - share)

    picture = Picture("A plot of the share of solvable mazes against the share of walls.")
    picture.box(0, 0, _WIDTH, _HEIGHT, WHITE)
    for share in (0, 0.25, 0.5, 0.75, 1):
        picture.line([at(0, share), at(_PERCENTAGES[-1], share)], RULE if share else INK)
        picture.text(-10, at(0, share)[1], f"{share:.0%}", 12, MUTED, anchor="end")
    for percentage in _PERCENTAGES[::2]:
        picture.text(at(percentage, 0)[0], _HEIGHT + 16, f"{percentage}%", 12, MUTED)
    picture.text(_WIDTH / 2, _HEIGHT + 38, "cells that are walls", 13)
    picture.text(-44, -22, "mazes that your solver calls solvable", 13, anchor="start")
    picture.line([at(50, 0), at(50, 1)], MUTED, 1.5, dashed=True)
    picture.text(at(50, 0)[0], -12, "a fair coin", 12, MUTED)
    if rounds:
        points = [at(percentage, solved[percentage] / rounds) for percentage in _PERCENTAGES]
        picture.line(points, BLUE, 2.5)
        for point in points:
            picture.dot(*point, 4)
        picture.alt += " " + ", ".join(f"{solved[p] / rounds:.0%} at {p}% walls" for p in _PERCENTAGES[::2]) + "."
    return picture
