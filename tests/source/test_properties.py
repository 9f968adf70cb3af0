import pytest

from lab2_mazes.visible import properties

SCRIPT = ([[[1, 0, 0]], [[0, 1, 0]]], 3, [[0, 0, 0]])
HELPERS = """
def createRandomMaze(rows, columns):
    return "the real one"

def solvable(maze):
    return not any(map(any, maze))
"""


def search(code, script=SCRIPT):
    answers = {}
    exec(HELPERS + code, answers)
    real = answers["createRandomMaze"]
    try:
        return properties.first_solvable(properties.scripted_search(answers, *script), *script)
    finally:
        assert answers["createRandomMaze"] is real
        assert real(1, 1) == "the real one"


@pytest.mark.parametrize(
    ("maze", "words"),
    [
        (None, "list of rows"),
        (["01"], "list of rows"),
        ([[0], [1]], "rows should be 1, but it is 2"),
        ([[0]], "length 2"),
        ([[0, "1"]], "text"),
        ([[0, [1]]], "something else"),
    ],
)
def test_a_misshapen_maze_is_described(maze, words):
    assert words in properties.random_maze(maze, 1, 2)


def test_stripes_count_only_where_chance_cannot_explain_them():
    assert properties.random_maze([[0, 1] * 3] * 6, 6, 6) is None
    assert "Every row" in properties.random_maze([[0, 1] * 7] * 8, 8, 14)
    assert "Every column" in properties.random_maze([[0] * 14, [1] * 14] * 4, 8, 14)


@pytest.mark.parametrize("maze", [None, 5, [[2, 0]], [["0", "1"]], [[[0], [1]]], [[0], [1]], []])
def test_drawing_something_other_than_mazes_gives_a_complaint(maze):
    drawn = properties.draw_mazes({"createRandomMaze": lambda r, c: maze}, 1, 2, 3)
    assert "did not give a 1 by 2 maze" in properties.all_different(drawn, 1, 2, 3)


@pytest.mark.parametrize("call", ["createRandomMaze(r, c)", "createRandomMaze(columns=c, rows=r)", "make(r, c)"])
def test_a_search_may_reach_the_generator_in_any_way(call):
    code = f"""
def findSolvableMaze(r, c, make=createRandomMaze):
    while not solvable(maze := {call}):
        pass
    return maze
"""
    assert search(code) is None


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return [[0] * c for _ in range(r)] if c == 2 else 1 / 0", "did not call createRandomMaze"),
        ("return createRandomMaze(r, c)", "stopped at maze number 1"),
        ("return createRandomMaze(c, r)", "createRandomMaze(3, 1)"),
        ("while True: createRandomMaze(r, c)", "ask for another"),
        ("while not solvable(createRandomMaze(r, c)): pass", "None after maze number 4"),
    ],
)
def test_a_wrong_search_is_stopped_and_described(body, words):
    assert words in search(f"def findSolvableMaze(r, c):\n    {body}")


@pytest.mark.parametrize(
    ("start", "limit"),
    [
        ("def findSolvableMaze(r, c):", "30_000"),
        ("def findSolvableMaze(r, c, most=3e4):", "int(most)"),
        ("MOST = 30_000\ndef findSolvableMaze(r, c):", "MOST"),
        ("def most(): return 30_000\ndef findSolvableMaze(r, c):", "most()"),
    ],
)
def test_a_long_search_outlasts_a_limit_that_the_answer_names(start, limit):
    code = f"""{start}
    for _ in range({limit}):
        if solvable(maze := createRandomMaze(r, c)):
            return maze
"""
    assert "None after maze number 30000" in search(code, ([[[1]]], 2000, [[0]]))
    assert search(code) is None


def test_the_generator_is_put_back_after_an_exception():
    with pytest.raises(ZeroDivisionError):
        search("def findSolvableMaze(r, c):\n    1 / 0")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("for _ in range(70):\n        for _ in range(70):\n            ", "None after maze number 4900"),
        ("for _ in range(9):\n        for _ in range(9):\n            ", "None after maze number 81"),
        ("while True:\n        ", "something other than a maze"),
    ],
)
def test_a_search_is_shortened_only_for_an_answer_that_names_no_large_number(body, words):
    code = f"def findSolvableMaze(r, c):\n    {body}if solvable(maze := createRandomMaze(r, c)): return 'a maze'"
    assert words in search(code, ([[[1]]], 10_100, [[0]]))


def test_a_search_is_cut_short_for_a_loop_but_not_for_recursion():
    script = ([[[1]]], 10_100, [[0]])
    loop = "def findSolvableMaze(r, c):\n    while not solvable(createRandomMaze(r, c)): pass"
    assert "None after maze number 501" in search(loop, script)
    again = "maze if solvable(maze := createRandomMaze(r, c)) else findSolvableMaze(r, c)"
    with pytest.raises(RecursionError):
        search(f"def findSolvableMaze(r, c):\n    return {again}", script)
