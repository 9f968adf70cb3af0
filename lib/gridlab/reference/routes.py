"""Grader a traced maze: do its dots form one route?"""

from collections.abc import Iterator
from typing import Any

from gridlab.reference import mazes
from gridlab.reference.mazes import Cell, Maze

_MAX_STEPS = 50_000


def complaint(traced: Any, maze: Maze) -> str | None:
    """What is wrong with `traced` as an answer of `tracePath(maze)`, or None if it is right."""
    return _complaint(traced, maze, forgive_ends=False)


def complaint_between_ends(traced: Any, maze: Maze) -> str | None:
    """Like `complaint`, but the entrance and the exit need no dots, so that forgetting them can be marked apart."""
    return _complaint(traced, maze, forgive_ends=True)


def _complaint(traced: Any, maze: Maze, forgive_ends: bool) -> str | None:
    if not mazes.is_solvable(maze):
        return None if traced is None else "This maze has no route, so the result should be None."
    if traced is None:
        return "This maze has a route, so the result should not be None."
    height, width = len(maze), len(maze[0])
    if not isinstance(traced, list) or [isinstance(row, list) and len(row) for row in traced] != [width] * height:
        return f"The result should be a list of lists, {height} by {width} like the maze."
    goal = (height - 1, width - 1)
    dots = {(0, 0), goal} if forgive_ends else set()
    for r, row in enumerate(traced):
        for c, cell in enumerate(row):
            if cell == ".":
                if maze[r][c]:
                    return f"The dot at row {r}, column {c} is on a wall."
                dots.add((r, c))
            elif cell != maze[r][c]:
                return f"Row {r}, column {c} holds neither '.' nor the number that the maze has there."
    return _complaint_about_dots(dots, goal)


def _complaint_about_dots(dots: set[Cell], goal: Cell) -> str | None:
    start = (0, 0)
    for name, cell in (("entrance", start), ("exit", goal)):
        if cell not in dots:
            return f"The {name} is part of the route, but it has no dot."
    links = {(r, c): [n for n in ((r + 1, c), (r, c + 1), (r - 1, c), (r, c - 1)) if n in dots] for r, c in dots}
    reached, waiting = {start}, [start]
    while waiting:
        new = [cell for cell in links[waiting.pop()] if cell not in reached]
        reached.update(new)
        waiting += new
    if cut_off := dots - reached:
        r, c = min(cut_off)
        return f"There is a gap: no steps up, down, left or right along the dots lead to row {r}, column {c}."
    if _no_walk_covers(links, start, goal):
        return "The dots are not one route: no walk from entrance to exit steps on each of them exactly once."
    return None


def _no_walk_covers(links: dict[Cell, list[Cell]], start: Cell, goal: Cell) -> bool:
    """Whether it is certain that no walk from `start` to `goal` visits every cell once.

    The dots carry no order and a route may touch itself, so this is a search for a Hamiltonian path. On a wide patch
    of dots it may run out of steps, and then the answer gets the benefit of the doubt.
    """
    if any(len(near) < 2 for cell, near in links.items() if cell not in (start, goal)):
        return True
    # On a chessboard a walk starts on white and changes colour at every step.
    black = sum(sum(cell) % 2 for cell in links)
    if len(links) - 2 * black != 1 - sum(goal) % 2:
        return True
    walk: dict[Cell, Iterator[Cell]] = {start: iter(links[start])}  # Each cell so far, with its untried steps.
    steps = 0
    while walk:
        here = next(reversed(walk))
        if (here == goal and len(walk) == len(links)) or steps > _MAX_STEPS:
            return False
        onward = None if here == goal else next((cell for cell in walk[here] if cell not in walk), None)
        if onward is None:
            walk.popitem()
        else:
            walk[onward] = iter(links[onward])
            steps += 1
    return True
