"""Making, solving and drawing mazes, in which 0 is open and 1 is a wall."""

import random

from gridlab.reference import validate

Maze = list[list[int]]
Traced = list[list[int | str]]
Cell = tuple[int, int]


def random_maze(rows: int, columns: int, rng: random.Random | None = None) -> Maze:
    """A maze with a fair coin tossed for every cell."""
    validate.whole_number(rows, "rows", least=1)
    validate.whole_number(columns, "columns", least=1)
    toss = (rng or random).getrandbits
    return [[toss(1) for _ in range(columns)] for _ in range(rows)]


def is_solvable(maze: Maze) -> bool:
    """Whether the bottom-right cell can be reached from the top-left one."""
    return _shortest_route(maze) is not None


def find_solvable(rows: int, columns: int, rng: random.Random | None = None) -> Maze:
    """The first solvable maze that `random_maze` draws. The wait grows exponentially with the size."""
    while not is_solvable(maze := random_maze(rows, columns, rng)):
        pass
    return maze


def trace_path(maze: Maze) -> Traced | None:
    """A copy of `maze` with '.' along a shortest route, or None if there is no route."""
    route = _shortest_route(maze)
    if route is None:
        return None
    traced: Traced = [list(row) for row in maze]
    for row, column in route:
        traced[row][column] = "."
    return traced


def beautify(maze: Maze) -> str:
    """`maze` as text, in a frame that is open at the entrance and the exit."""
    _, width = validate.shape(maze, "the maze", cells=(0, 1))
    framed = [[1, 0] + [1] * width, *([1, *row, 1] for row in maze), [1] * width + [0, 1]]
    return "\n".join("".join("██" if cell else "  " for cell in row) for row in framed)


def _shortest_route(maze: Maze) -> list[Cell] | None:
    """Breadth-first search, backwards from the exit so that the links read forwards."""
    height, width = validate.shape(maze, "the maze", cells=(0, 1))
    # One flat strip, with a wall after each row and a row of walls at the end. Negative indexes wrap onto
    # that last row, so no step needs a bounds test.
    stride = width + 1
    blocked = bytearray(b"\1".join(map(bytes, maze)) + b"\1" * (stride + 1))
    goal = (height - 1) * stride + width - 1
    if blocked[0] or blocked[goal]:
        return None
    onward = [goal] * len(blocked)
    blocked[goal] = 1
    queue = [goal]
    for here in queue:
        if here == 0:
            route = [0]
            while route[-1] != goal:
                route.append(onward[route[-1]])
            return [divmod(index, stride) for index in route]
        for there in (here - 1, here - stride, here + 1, here + stride):
            if not blocked[there]:
                blocked[there] = 1
                onward[there] = here
                queue.append(there)
    return None
