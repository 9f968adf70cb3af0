import random
from itertools import product

import pytest
from scipy import ndimage

from gridlab.reference import mazes, routes


@pytest.mark.parametrize(("size", "solvable"), [(1, 1), (2, 3), (3, 51), (4, 3828)])
def test_the_known_numbers_of_solvable_square_mazes(size, solvable):
    rows = [list(row) for row in product((0, 1), repeat=size)]
    assert sum(mazes.is_solvable(list(maze)) for maze in product(rows, repeat=size)) == solvable


def test_verdicts_agree_with_scipy_and_every_route_is_sound():
    rng = random.Random(0)
    for _ in range(400):
        rows, columns = rng.randint(1, 12), rng.randint(1, 12)
        maze = [[int(rng.random() < 0.25) for _ in range(columns)] for _ in range(rows)]
        labels, _ = ndimage.label([[1 - cell for cell in row] for row in maze])
        assert mazes.is_solvable(maze) == (labels[0, 0] == labels[-1, -1] != 0)
        assert routes.complaint(mazes.trace_path(maze), maze) is None


def test_a_million_open_cells_give_a_shortest_route():
    traced = mazes.trace_path([[0] * 1000 for _ in range(1000)])
    assert sum(row.count(".") for row in traced) == 1999


def test_tracing_marks_a_copy():
    maze = [[0, 1], [0, 0]]
    assert mazes.trace_path(maze) == [[".", 1], [".", "."]]
    assert maze == [[0, 1], [0, 0]]


def test_random_mazes_have_the_size_asked_for_and_half_walls():
    maze = mazes.random_maze(100, 200, random.Random(0))
    assert [len(row) for row in maze] == [200] * 100
    assert 9700 < sum(map(sum, maze)) < 10300


def test_the_search_returns_the_first_solvable_maze_drawn():
    rng = random.Random(1)
    drawn = [mazes.random_maze(4, 6, rng) for _ in range(500)]
    assert mazes.find_solvable(4, 6, random.Random(1)) == next(filter(mazes.is_solvable, drawn))


def test_a_drawing_is_framed_but_for_the_entrance_and_exit():
    assert mazes.beautify([[0, 1], [0, 0]]).split("\n") == ["██  ████", "██  ████", "██    ██", "████  ██"]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (mazes.random_maze, (0, 3), "rows must be at least 1"),
        (mazes.find_solvable, (3, 2.0), "columns must be a whole number"),
        (mazes.is_solvable, ([[0, 2]],), "holds 2"),
        (mazes.trace_path, ([[0, 0], [0]],), "row 1 of the maze"),
        (mazes.beautify, ("01",), "list of lists"),
    ],
)
def test_malformed_arguments_are_refused(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
