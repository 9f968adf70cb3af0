import math
import random

import pytest

from gridlab.reference import matrices, mazes, routes
from lab2_mazes.hidden import matrix_inputs, maze_inputs
from lab2_mazes.visible import chance, properties
from labkit.checks.plan import as_arguments


def gather(module, names):
    return [as_arguments(item) for name in names.split() for item in getattr(module, name)()]


def small_determinant(matrix):
    assert len(matrix) <= 7
    matrices.determinant(matrix)


def small_maze(maze):
    assert len(maze) <= 25 and len(maze[0]) <= 30
    mazes.is_solvable(maze)


def bulk(value):
    """How many numbers there are, and how large."""
    if isinstance(value, int):
        return 1, abs(value)
    return tuple(map(sum, zip(*map(bulk, value))))


TRACED = "corners single_lines false_shortcuts winding dead_ends rooms corridors"
STATISTICS = [
    (chance.fair, chance.FOR_FAIRNESS),
    (chance.no_cell_is_special, chance.FOR_EACH_CELL),
    (chance.independent, chance.FOR_INDEPENDENCE),
    (properties.all_different, chance.FOR_FRESHNESS),
]


@pytest.mark.parametrize(
    ("accepts", "module", "groups", "smaller"),
    [
        (matrices.transpose, matrix_inputs, "squares single_lines rectangles awkward_entries", "smaller_matrices"),
        (
            matrices.product,
            matrix_inputs,
            "square_pairs line_pairs rectangle_pairs signed_pairs huge_pairs",
            "smaller_pairs",
        ),
        (
            matrices.minor,
            matrix_inputs,
            "inner_strikes edge_strikes rectangle_strikes awkward_strikes",
            "smaller_strikes",
        ),
        (
            small_determinant,
            matrix_inputs,
            "tiny_squares three_by_three larger_squares squares_with_zeros huge_squares",
            "smaller_squares",
        ),
        (mazes.random_maze, maze_inputs, "sizes", "smaller_sizes"),
        (small_maze, maze_inputs, f"{TRACED} large", "smaller_mazes"),
    ],
)
def test_inputs_are_legal_and_shrink_to_smaller_legal_ones(accepts, module, groups, smaller):
    shrunk = 0
    for arguments in gather(module, groups):
        accepts(*arguments)
        for item in getattr(module, smaller)(*arguments):
            accepts(*as_arguments(item))
            assert bulk(as_arguments(item)) < bulk(arguments)
            shrunk += 1
    assert shrunk


@pytest.mark.parametrize("group", [*TRACED.split(), "large"])
def test_every_maze_group_mixes_both_verdicts(group):
    assert {mazes.is_solvable(maze) for maze in getattr(maze_inputs, group)()} == {True, False}


def test_the_route_search_cannot_give_up_on_any_traced_input():
    # Whatever is dotted, each step of the search is a different self-avoiding walk from the entrance.
    for (maze,) in gather(maze_inputs, TRACED):
        cells = {(r, c) for r, row in enumerate(maze) for c, cell in enumerate(row) if not cell}
        walks, waiting = 0, [((0, 0), cells - {(0, 0)})]
        while waiting:
            (r, c), free = waiting.pop()
            waiting += [(n, free - {n}) for n in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)) if n in free]
            walks += 1
            assert walks < routes._MAX_STEPS


def test_the_one_large_open_maze_to_trace_has_no_route_and_comes_last():
    *corridors, hall = maze_inputs.large_to_trace()
    assert all(maze in maze_inputs.corridors() for maze in corridors)
    assert not mazes.is_solvable(hall)
    assert len(repr(hall)) == max(len(repr(maze)) for maze in corridors)


def test_in_every_script_only_the_last_maze_is_solvable():
    scripts = gather(maze_inputs, "short_scripts oblong_scripts misleading_scripts long_scripts")
    for unsolvable, _, solvable in scripts:
        assert mazes.is_solvable(solvable)
        assert not any(map(mazes.is_solvable, unsolvable))
        assert {(len(maze), len(maze[0])) for maze in unsolvable} == {(len(solvable), len(solvable[0]))}


def refusals(create):
    return {
        judge.__name__
        for judge, samples in STATISTICS
        for sample in samples
        if judge(properties.draw_mazes({"createRandomMaze": create}, *sample), *sample)
    }


def test_a_fair_generator_is_not_refused():
    rng = random.Random(0)
    assert not any(refusals(lambda r, c: mazes.random_maze(r, c, rng)) for _ in range(40))


@pytest.mark.parametrize("walls", [0.3, 0.47, 0.53])
def test_an_unfair_coin_fails_the_fairness_check_alone(walls):
    rng = random.Random(0)
    assert refusals(lambda r, c: [[int(rng.random() < walls) for _ in range(c)] for _ in range(r)]) == {"fair"}


@pytest.mark.parametrize("cell", [0, 1])
@pytest.mark.parametrize("turned", [False, True])
def test_a_generator_that_avoids_long_solid_lines_is_refused(cell, turned):
    rng = random.Random(0)

    def create(r, c):
        while True:
            maze = mazes.random_maze(r, c, rng)
            if c < 5 or [cell] * c not in maze:
                return matrices.transpose(maze) if turned else maze

    assert "independent" in refusals(create)


def test_the_exact_risk_of_refusing_a_fair_generator_is_below_one_in_a_million():
    def tail(ways, total, mean, margin):
        return sum(n for hits, n in ways if abs(hits - mean) > margin) / total

    def tosses(count):
        row = [1]
        for k in range(count):
            row.append(row[-1] * (count - k) // (k + 1))
        return list(enumerate(row))

    def draws(count, marked, drawn):
        return [(k, math.comb(marked, k) * math.comb(count - marked, drawn - k)) for k in range(min(marked, drawn) + 1)]

    risk = 0
    for rows, columns, count, _ in chance.FOR_FAIRNESS:  # Only the full sample can be refused.
        cells = rows * columns * count
        risk += tail(tosses(cells), 2**cells, cells / 2, chance._margin(cells, 1))
    for rows, columns, count in chance.FOR_EACH_CELL:  # Taken against the true half, which spreads more widely.
        cells = rows * columns
        risk += cells * tail(tosses(count), 2**count, count / 2, chance._margin(count, cells))
        risk += sum(n for changes, n in tosses(count - 1) if changes < count / 10) / 2 ** (count - 1)
    for rows, columns, count in chance.FOR_INDEPENDENCE:  # Taken at half walls, where the overlap spreads most.
        pairs, half = math.comb(rows * columns, 2), count // 2
        margin = chance._margin(half * (1 - (half - 1) / count), pairs)
        risk += pairs * tail(draws(count, half, half), math.comb(count, half), half / 2, margin) + chance._RISK
        risk += 4 * min(chance._RISK, (1 - 0.5**columns) ** (rows * count))  # A solid line that never comes up.
    for rows, columns, count in chance.FOR_FRESHNESS:
        risk += math.comb(count, 2) / 2 ** (rows * columns)
    assert risk < 1e-7


def test_a_fair_coin_is_settled_early_and_an_unfair_one_gets_the_full_sample():
    [sample], rng = chance.FOR_FAIRNESS, random.Random(1)

    def drawn(walls):
        def create(r, c):
            return [[int(rng.random() < walls) for _ in range(c)] for _ in range(r)]

        return [len(properties.draw_mazes({"createRandomMaze": create}, *sample)) for _ in range(20)]

    assert sum(drawn(0.5)) < 20 * 6
    assert drawn(0.525) == drawn(0.475) == [12] * 20
