from itertools import product

import pytest

from gridlab.reference import routes


def grid(text):
    return [[cell if cell == "." else int(cell) for cell in row] for row in text.split("/")]


def all_routes(walk, rows, columns):
    r, c = walk[-1]
    if (r, c) == (rows - 1, columns - 1):
        yield frozenset(walk)
        return
    for y, x in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
        if 0 <= y < rows and 0 <= x < columns and (y, x) not in walk:
            yield from all_routes([*walk, (y, x)], rows, columns)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 4), (2, 2), (3, 3), (3, 4), (2, 6), (4, 4)])
def test_of_all_ways_to_dot_an_open_room_exactly_the_routes_are_accepted(rows, columns):
    maze = [[0] * columns for _ in range(rows)]
    accepted = set()
    for traced in product(product((0, "."), repeat=columns), repeat=rows):
        if traced[0][0] == "." and routes.complaint([list(row) for row in traced], maze) is None:
            accepted.add(frozenset((r, c) for r in range(rows) for c in range(columns) if traced[r][c]))
    assert accepted == set(all_routes([(0, 0)], rows, columns))


@pytest.mark.parametrize(
    ("traced", "maze", "words"),
    [
        (grid(".1/1."), "01/10", "should be None"),
        (False, "01/10", "should be None"),
        (None, "00/10", "should not be None"),
        (True, "00/10", "list of lists"),
        (["..", "1."], "00/10", "list of lists"),
        (grid("../1./1."), "00/10", "2 by 2"),
        (grid(".0/.."), "00/10", "row 1, column 0 is on a wall"),
        (grid("../0."), "00/10", "Row 1, column 0 holds neither"),
        ([[".", "."], [[], "."]], "00/10", "holds neither"),
        (grid("0./1."), "00/10", "entrance"),
        (grid("../10"), "00/10", "exit"),
        (grid(".0/1."), "00/10", "gap"),
        (grid(".../.1."), "000/010", "not one route"),
    ],
)
def test_each_fault_is_named(traced, maze, words):
    assert words in routes.complaint(traced, grid(maze))


def test_the_ends_can_be_left_out_of_the_judgement():
    assert routes.complaint_between_ends(grid("0./10"), grid("00/10")) is None
    assert "gap" in routes.complaint_between_ends(grid("00/10"), grid("00/10"))


def test_a_route_is_accepted_when_the_search_gives_up(monkeypatch):
    monkeypatch.setattr(routes, "_MAX_STEPS", 3)
    assert routes.complaint(grid("/".join(["....."] * 5)), grid("/".join(["00000"] * 5))) is None


def test_a_malformed_maze_is_refused():
    with pytest.raises(ValueError, match="holds 2"):
        routes.complaint(None, [[2]])
