"""Explorers that show how rare a solvable maze is."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from labkit.explore.job import Halt, Job, Pause
from labkit.explore.mazes import a_maze
from labkit.explore.notes import Note, misshapen, size_notes, yes_or_no
from labkit.explore.panel import Explorer, View
from labkit.pictures.canvas import BLUE, INK, MUTED, RULE, WHITE, Picture
from labkit.pictures.grid import cells
from labkit.pictures.mazes import draw_maze
from labkit.pictures.routes import Walk, in_order
from labkit.runner.values import plain

_ROWS, _COLUMNS = 15, 30
_MOST_TRIES = 300_000  # A right answer needs more about once in a billion searches.
_ROUNDS = 200
_PERCENTAGES = range(0, 65, 5)
_WIDTH, _HEIGHT = 520, 220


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
                raise Halt(Note(f"That is far too many tries. Can your {solvable or 'test'} ever return True?", "bad"))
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
        job.notes = [Note(f"Your {name} returned this maze.")]
        with suppress(Exception):  # The other answers have explorers of their own for what goes wrong in them.
            if solvable and plain(job.function(solvable)(plain(latest))) is False:
                job.notes.append(Note(f"Your {solvable} says that it has no way through.", "bad"))
            if trace:
                walk = in_order({cell for cell, entry in cells(job.function(trace)(plain(latest))) if entry == "."})
                job.notes.append(Note(f"The route is the one that your {trace} marks."))

    job = Job(explorer, "Start the search", name, work, clear)

    def draw() -> View:
        picture = draw_maze([[0] * _COLUMNS] * _ROWS if a_maze(latest) else latest, walk)[0]
        picture.titled(f"Tries: {tries:,} in {seconds:.1f} s")
        waiting = Note("Searching…" if job.running else "Press the button to begin.", "waiting")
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

    job = Job(explorer, "Start the experiment", name, work, clear)

    def draw() -> View:
        notes = [Note("Press the button to fill in the plot.", "waiting")] if not rounds and not job.notes else []
        if rounds:
            counts = f"{solved[25]} with 25% walls, and {solved[50]} with 50%"
            notes.append(Note(f"Out of {rounds} mazes each, your solver finds a way through {counts}."))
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
