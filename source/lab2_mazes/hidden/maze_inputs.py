"""Inputs for the maze tasks, and ways to make a failing one smaller."""

import random
from collections.abc import Iterator

from gridlab.reference.mazes import Maze, is_solvable, trace_path

# Unsolvable mazes, how many of them are dealt (round and round), and the solvable maze that follows.
Script = tuple[list[Maze], int, Maze]

# Making a maze


def sizes() -> list[tuple[int, int]]:
    """Each has so many cells that a stray value cannot hide by luck."""
    return [(1, 45), (45, 1), (2, 24), (7, 7), (6, 9), (9, 6), (15, 30)]


def smaller_sizes(rows: int, columns: int) -> Iterator[tuple[int, int]]:
    for size in ((rows // 2, columns), (rows, columns // 2), (rows - 1, columns), (rows, columns - 1)):
        if min(size) >= 1:
            yield size


# Solving and tracing. Every group mixes solvable mazes with unsolvable ones that look like them.


def corners() -> list[Maze]:
    """The last three are open at both ends but walled in, so that looking at two cells is not enough."""
    return _read("""
        0 1 00/00 10/00 00/01 10/01 01/00 00/10 000/000/000 100/000/000 000/000/001 001/000/100
        011/111/110 011/110/100 001/011/110
    """)


def single_lines() -> list[Maze]:
    return _read("00 0/0 000 0/0/0 010 0/1/0 0000000 0/0/0/0/0/0/0 0000010 0/0/0/0/0/1/0 0100000 0/1/0/0/0/0/0")


def false_shortcuts() -> list[Maze]:
    """The first half can be solved only by a diagonal step, a jump or a step off the edge."""
    return _read("""
        01/10 001/001/110 011/100/100 001/110/000 010/010/100 0001/1101/0011/0000 00001/11011/00111/01111/00000
        01000/01010/00110 0111/0100/0010 00111/01111/01001/00100/11110 01111/01000/01110/00010/11110 00010/11100/11110
        010/110/000 010/010/010 000/111/000 010/011/000/111/000 0100/1110/0000/1110 0101/1101/0111/0000 000/011/110
        0010/1110/0000 010/110/110/000 0110/0111/0000/1111/1110 01000/11110/00010 010/110/010/011/000
        00/10/00 001/101/100 011/001/100 000/110/000 010/010/000 011/011/000 000/010/000 010/000/010 000/011/000
        0001/1101/0001/0100 0011/1001/1100/1110 0100/0110/0000 0010/1010/1000 0000/1110/0000/0110 000/110/110/000
        0111/0001/1101/1100 0001/0101/0100 010/000/110/000 01000/00010/11110 0110/0000/1110 00/01/00 010/000
    """)


def winding() -> list[Maze]:
    """Routes that must go up, left or both, and the same mazes with one more wall."""
    solvable = _read("""
        01000/01010/01010/00010 000/110/000/011/000 0000/1110/0000/0111/0000 011111/010001/000101/111100
        0001/1101/1001/1011/1000 0100010/0101010/0001000 00/10/00/01/00/10 000/110/000/011/000/110/000
        0000000/1111110/0001110/0101110/0100000/0111111/0000000 0100000/0101110/0100010/0111010/0000010
    """)
    rng = random.Random(1)
    return [twin for maze in solvable for twin in (maze, _blocked(maze, rng))]


def dead_ends() -> list[Maze]:
    """Whichever way a search tries first, one of these punishes it."""
    picked = _read("""
        000/011/000 010/000/110/010 000/010/010 0000/0111/0000 000/010/010/010 0000/0101/0100 000/011/000/010
        0101/0001/1011/0000 00000/01011/01000 0001/0101/0001/1110 000/000/001/010 00010/01010/00010
        00000/01011/00010/11010 0000/0110/0001/0110
    """)
    rng = random.Random(2)
    shapes = [(3, 4), (4, 3), (4, 4), (4, 5), (5, 4), (5, 5), (4, 6), (6, 4)]
    return picked + [_scattered(rng, *shape, solvable) for shape in shapes for solvable in (True, False)]


def rooms() -> list[Maze]:
    """Small open spaces, where there are many right routes and a route may touch itself."""
    return _read("""
        000/000 00/00/00 0000/0000/0000 000/000/000/000 0000/0000/0000/0000 0000/0100/0000/0000
        00100/00100/00000 000/000/110/000/000 00010/00010/00000 0000/0000/0111/0000
        000/001/010 0010/0010/0010 000/000/111/000 0000/0000/0001/0010
    """)


def corridors() -> list[Maze]:
    """Large mazes with narrow passages and few loops, so that any marked route is quick to judge."""
    rng = random.Random(3)
    tall, wide, largest = _carved(rng, 25, 13, loops=2), _carved(rng, 13, 21, loops=2), _carved(rng, 25, 30, loops=3)
    return [tall, _blocked(tall, rng), wide, _blocked(wide, rng), largest, _blocked(largest, rng), _snake(25, 30)]


def large() -> list[Maze]:
    """The corridors, a wide-open hall with and without a way out, and halls that are dead ends."""
    return [*corridors(), _zigzag(), [[0] * 30 for _ in range(25)], sealed_hall(), *_side_halls()]


def _side_halls() -> list[Maze]:
    """The way out runs round the edge. Whichever way a search turns first, in one of these it meets the hall."""
    below = [[int((r == 1 and 0 < c < 29) or (c == 28 and r > 0)) for c in range(30)] for r in range(25)]
    beside = [[int((c == 1 and 0 < r < 24) or (r == 23 and c > 0)) for c in range(30)] for r in range(25)]
    return [below, beside]


def _zigzag() -> Maze:
    """A short route through both row 1, column 11 and row 11, column 1."""
    route = {(0, 0), (1, 0), (12, 1)} | {place for n in range(1, 12) for place in ((1, n), (n, 11), (11, n), (13, n))}
    return [[int((r, c) not in route) for c in range(12)] for r in range(14)]


def large_to_trace() -> list[Maze]:
    """The hall comes last, so that an answer that tries every route through it loses no other maze."""
    *narrower, _largest, blocked, snake = corridors()  # The snake is as large, and a slow answer is slow on each.
    return [*narrower, blocked, snake, sealed_hall()]


def sealed_hall() -> Maze:
    """Wide open, but for two walls round the exit. It has no route, so there are no dots to judge."""
    hall = [[0] * 30 for _ in range(25)]
    hall[23][29] = hall[24][28] = 1
    return hall


def smaller_mazes(maze: Maze) -> Iterator[Maze]:
    """Parts of the maze. Only a small one loses inner rows and columns, since that may open up new loops."""
    height, width = len(maze), len(maze[0])
    for cut in sorted({height // 2, height // 4 * 2, 2, 1} & set(range(1, height)), reverse=True):
        yield from ([row[:] for row in part] for part in (maze[:-cut], maze[cut:]))
    for cut in sorted({width // 2, width // 4 * 2, 2, 1} & set(range(1, width)), reverse=True):
        yield from ([row[:-cut] for row in maze], [row[cut:] for row in maze])
    if height * width <= 36:
        yield from ([row[:] for row in maze[:r] + maze[r + 1 :]] for r in range(1, height - 1))
        yield from ([row[:c] + row[c + 1 :] for row in maze] for c in range(1, width - 1))


# Searching


def short_scripts() -> list[Script]:
    unsolvable = _read("10/00 00/01 11/11")
    return [(unsolvable, wait, last) for wait, last in enumerate(_read("01/00 00/10 00/00 01/00 00/10"))]


def oblong_scripts() -> list[Script]:
    pairs = [_read(text) for text in ("001 000", "1/0 0/0", "100/000 010/000", "00/00/01 00/10/00")]
    wide = _carved(random.Random(4), 15, 30, loops=0)
    pairs.append([[[1, *wide[0][1:]], *wide[1:]], wide])
    return [([unsolvable], 2, solvable) for unsolvable, solvable in pairs]


def misleading_scripts() -> list[Script]:
    """The entrance and the exit are open, so only a real search tells these mazes apart."""
    return [
        (_read("01/10"), 1, _read("00/10")[0]),
        (_read("010/010/010 000/111/000 001/001/110"), 3, _read("010/000/110")[0]),
        (_read("01000/01010/01010/01010/00110"), 2, _read("01000/01010/01010/01010/00010")[0]),
    ]


def long_scripts() -> list[Script]:
    """Nearly as many tries as a real search takes, on mazes so small that they cost next to nothing.

    The probe fits the longer one to the numbers that the answer names.
    """
    return [(_read("10/00 11/11"), 150, _read("01/00")[0]), ([[[1]]], 10_100, [[0]])]


def _read(text: str) -> list[Maze]:
    return [[[int(cell) for cell in row] for row in maze.split("/")] for maze in text.split()]


def _scattered(rng: random.Random, rows: int, columns: int, solvable: bool) -> Maze:
    while True:
        maze = [[int(rng.random() < 0.35) for _ in range(columns)] for _ in range(rows)]
        maze[0][0] = maze[-1][-1] = 0
        if is_solvable(maze) == solvable:
            return maze


def _carved(rng: random.Random, rows: int, columns: int, loops: int) -> Maze:
    """A tree of passages between the cells at even places, with a few more doors. `rows` is odd."""
    maze = [[1] * columns for _ in range(rows)]
    maze[0][0] = maze[-1][-1] = 0
    trail = [(0, 0)]
    unvisited = {(r, c) for r in range(0, rows, 2) for c in range(0, columns, 2)} - {(0, 0)}
    while trail:
        r, c = trail[-1]
        if choices := [cell for cell in ((r + 2, c), (r - 2, c), (r, c + 2), (r, c - 2)) if cell in unvisited]:
            y, x = rng.choice(choices)
            maze[y][x] = maze[(r + y) // 2][(c + x) // 2] = 0
            unvisited.remove((y, x))
            trail.append((y, x))
        else:
            trail.pop()
    doors = [(r, c) for r in range(rows) for c in range(columns - 1) if (r + c) % 2 and maze[r][c]]
    for r, c in rng.sample(doors, loops):
        maze[r][c] = 0
    return maze


def _snake(rows: int, columns: int) -> Maze:
    """One passage that sweeps to and fro over the whole maze."""
    maze = [[r % 2] * columns for r in range(rows)]
    for r in range(1, rows, 2):
        maze[r][-1 if r % 4 == 1 else 0] = 0
    return maze


def _blocked(maze: Maze, rng: random.Random) -> Maze:
    """A copy that one more wall, away from the entrance and the exit, makes unsolvable."""
    cells = [(r, c) for r, row in enumerate(maze) for c, cell in enumerate(row) if not cell][2:-2]
    rng.shuffle(cells)
    for r, c in cells:
        copy = [row[:] for row in maze]
        copy[r][c] = 1
        if not is_solvable(copy):
            return copy
    raise ValueError("no single wall blocks this maze")


def has_one_answer(maze: Maze) -> bool:
    """Whether the maze has no route, or only one: then no patch of open cells touches its shortest route twice."""
    cells = {(r, c): cell for r, row in enumerate(trace_path(maze) or []) for c, cell in enumerate(row)}
    unseen = {place for place, cell in cells.items() if cell == 0}
    while unseen:
        patch, touched = [unseen.pop()], set()
        for r, c in patch:
            near = {(r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)}
            touched |= {place for place in near if cells.get(place) == "."}
            patch += near & unseen
            unseen -= near
        if len(touched) > 1:
            return False
    return True
