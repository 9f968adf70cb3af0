"""Explorers show the student's own answer, and survive any answer."""

import asyncio
import re
import sys
import threading
import types
from pathlib import Path

import ipywidgets
import pytest

from labkit import explore
from labkit.explore import hands, job, mazes, notes

RIGHT = """
from gridlab.reference.buildings import numbering
from gridlab.reference.farey import farey
from gridlab.reference.matrices import determinant as det, minor as minorMatrix, product as matMul, transpose
from gridlab.reference.mazes import is_solvable as isSolvableMaze, random_maze as createRandomMaze
from gridlab.reference.mazes import trace_path as tracePath
from gridlab.reference.minesweeper import count_mines
from gridlab.reference.nesting import freq_count
from gridlab.reference.poker import poker_hand_ranking
from gridlab.reference.rotation import rotate_transform

def findSolvableMaze(r, c):
    return [[0] * len(row) for row in [createRandomMaze(r, c) for _ in range(7)][-1]]
"""
# The answer behind each explorer, and something that it shows when that answer is right.
FUNCTIONS = {
    "numbering": ("numbering", "31 32 33 34"),
    "transpose": ("transpose", "✓ The 3 at row 0, column 2 went to row 2, column 0."),
    "product": ("matMul", "✓ Your product has"),
    "minor": ("minorMatrix", "1 2 4 5; 11 12 14 15; 16 17 19 20"),
    "determinant": ("det", "+ 3×8 − 1×8 + 2×(-4) = 8"),
    "rotation": ("rotate_transform", "7 4 1; 8 5 2; 9 6 3"),
    "random_maze": ("createRandomMaze", "of 112 cells"),
    "maze": ("isSolvableMaze", "returns True"),
    "route": ("tracePath", "✓ Your tracePath marks an unbroken route of 37 cells."),
    "search": ("findSolvableMaze", "Tries: 7 in"),
    "density": ("isSolvableMaze", "100% at 0% walls"),
    "minefield": ("count_mines", "The counts: 1 9 2 1 0 0 0"),
    "nesting": ("freq_count", "[[0, 3], [1, 4], [2, 0]]"),
    "farey": ("farey", "11 fractions"),
    "poker": ("poker_hand_ranking", "'Two Pair'"),
    "odds": ("poker_hand_ranking", "Hands dealt: 2,000"),
}
EXPAND = """
def det(m):
    if len(m) == {size}:
        return {base}
    return sum({sign} * m[0][j] * det(minorMatrix(m, 0, j)) for j in range(len(m)))
"""
ALL_PLUS = EXPAND.format(size=1, base="m[0][0]", sign="1")
# These two agree with their own expansion.
WRONG_FROM_TWO = EXPAND.format(size=2, base="m[0][1] * m[1][0] - m[0][0] * m[1][1]", sign="(-1) ** j")
WRONG_MINOR = EXPAND.format(size=1, base="m[0][0]", sign="(-1) ** j") + (
    "minorMatrix = lambda m, i, j: [row[j + 1 :] + row[:j] for row in m[1:]]"
)
PROGRAMS = ["halloween", "bingo", "tic_tac_toe", "sudoku"]
BROKEN = {
    "raise NotImplementedError()": "not attempted yet",
    "1 / 0": "ZeroDivisionError",
    "raise SystemExit": "exit()",
    "input()": "nobody is there to type",
    "return {'a': 1}": "should return",
    "return [(1, 2)]": "should return",
    "return [[0] * 500] * 500": "should return",
}
ODD_VALUES = [
    "None",
    "[]",
    "[[]]",
    "[[], [1]]",
    "[[1], [2, 3]]",
    "[[[1]]]",
    "[['<b>', None]]",
    "'\\ud800'",
    "[[object()]]",
]
ODD_VALUES += ["float('nan')", "10**400", "[[{}]]", "['1/0']", "True", "[['\\ud800']]"]


@pytest.fixture(autouse=True)
def write(monkeypatch, tmp_path):
    """Gives a function that runs a student's cell. Every answer is right to begin with."""
    student = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", student)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mazes, "_ROUNDS", 3)
    monkeypatch.setattr(hands, "_DEALS", 2000)
    exec(RIGHT, vars(student))
    return lambda code: exec(code, vars(student))


def finish_jobs():
    for thread in threading.enumerate():
        if thread.name == "labkit job":
            thread.join(30)
            assert not thread.is_alive()


def rerun(explorer):
    """Press the last button, which always runs the answer, and say what is shown."""
    list(explorer.controls.values())[-1].click()
    finish_jobs()
    return repr(explorer)


def click(explorer, name):
    explorer.cells.index = explorer.cells.tooltips.index(name)
    return repr(explorer)


def slide(explorer, **values):
    for label, value in values.items():
        explorer.controls[label].value = value
    return repr(explorer)


def test_every_explorer_is_tested():
    assert {*FUNCTIONS, *PROGRAMS, "still"} == set(explore.__all__)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_broken_answer_gets_a_message_and_a_fixed_one_works_again(name, write):
    function, shown = FUNCTIONS[name]
    write(f"del {function}")
    explorer = getattr(explore, name)()
    assert f"There is no function called {function}" in rerun(explorer)
    for body, message in BROKEN.items():
        write(f"def {function}(*arguments): {body}")
        assert message in rerun(explorer), body
    for value in ODD_VALUES:
        write(f"def {function}(*arguments): return {value}")
        assert "could not be drawn" not in rerun(explorer), value
        assert "<b>" not in "".join(note.html() for note in explorer.view.notes)
    write(RIGHT)
    assert shown in rerun(explorer)
    assert "✗" not in repr(explorer)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_explorer_runs_the_functions_that_it_is_told_of(name, write):
    used = explore.answers_used(name)
    write("".join(f"my_{parameter} = {function}\n" for parameter, function in used.items()))
    if name == "search":
        write("def my_name(r, c): return [[0] * len(row) for row in [my_create(r, c) for _ in range(7)][-1]]")
    write(f"del {', '.join(used.values())}")
    shown = rerun(getattr(explore, name)(**{parameter: f"my_{parameter}" for parameter in used}))
    assert FUNCTIONS[name][1].replace("tracePath", "my_name") in shown
    assert "✗" not in shown


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_explorer_runs_the_program_that_it_is_told_of(name):
    Path("mine.py").write_text("matrix = []\nprint(2)")
    assert "Your mine.py prints" in repr(getattr(explore, name)("mine.py"))


def test_an_explorer_does_without_a_dropped_task(write):
    write("del tracePath, createRandomMaze, minorMatrix")
    assert explore.answers_used("maze", trace=None, create=None) == {"name": "isSolvableMaze"}
    assert repr(explore.maze(trace=None, create=None)).endswith("returns True")
    assert "✗" not in repr(explore.determinant(minor=None))


@pytest.mark.parametrize("name", ["transpose", "maze", "search", "odds"])
def test_an_endless_answer_is_stopped(name, write, monkeypatch):
    explorer = getattr(explore, name)()
    monkeypatch.setattr(notes, "SECONDS", 0.1)
    write(f"def {FUNCTIONS[name][0]}(*arguments):\n while True: pass")
    assert "a loop that never ends" in rerun(explorer)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_is_read_afresh_each_time(name):
    explorer = getattr(explore, name)()
    assert f"There is no file called {name}.py" in repr(explorer)
    for code, message in {"# YOUR CODE HERE": "not attempted", "1 / 0": "ZeroDivision", "print(17)": " 17"}.items():
        Path(f"{name}.py").write_text(f"matrix = []\n{code}")
        assert message in rerun(explorer).split("\n", 1)[1]


@pytest.mark.parametrize("name", [*FUNCTIONS, *PROGRAMS])
def test_an_explorer_has_few_widgets_labelled_controls_and_a_still_picture(name, monkeypatch):
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    explorer = getattr(explore, name)()
    data, metadata = explorer._repr_mimebundle_()
    assert {"application/vnd.jupyter.widget-view+json", "image/png", "text/html", "text/plain"} == set(data)
    assert metadata["image/png"]["alt"]
    assert all(c.description or isinstance(c, ipywidgets.Play) for c in explorer.controls.values())
    for slider in [c for c in explorer.controls.values() if isinstance(c, ipywidgets.IntSlider)]:
        for end in (slider.max, slider.min):
            slider.value = end
            assert "could not be drawn" not in repr(explorer)
    assert len(made) < 50
    first = list(made)
    getattr(explore, name)()
    assert not [widget for widget in first if widget.comm], "running the cell again must free the old widgets"


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("transpose", "transpose = lambda m: m", "✗ The 3 at row 0, column 2 went to row 0, column 2."),
        ("product", "matMul = lambda a, b: [[0] * 4] * 2", "✗ Your product has 0 there."),
        ("minor", "minorMatrix = lambda m, i, j: m[:i] + m[i + 1:]", "✗ The outlined entries were struck out"),
        ("determinant", "det = lambda m: 1", "✗ That does not agree"),
        ("determinant", ALL_PLUS, "✗ Your det([[1, -2], [2, 4]]) returns 0, but"),
        ("determinant", WRONG_FROM_TWO, "✗ Your det([[2, -2], [0, 4]]) returns -8, but it should be 2×4 − (-2)×0 = 8"),
        ("determinant", WRONG_MINOR, "✗ Your minorMatrix should strike out row 0 and column 1"),
        ("numbering", "numbering = lambda f, a: [[11] * a] * f", "✗ Each entry should be a string"),
        ("minefield", "count_mines = lambda board: board[1:]", "✗ Your result is 4×7, but it should be 5×7."),
        ("maze", "isSolvableMaze = lambda m: False", "✗ Your two functions disagree"),
        ("nesting", "freq_count = lambda n, e: [[0, 3], [1, 4]]", "✗ The list has levels 0 to 2."),
        ("farey", "farey = lambda n: ['1/2', '2/4']", "✗ 1/2 and 2/4 are the same number."),
        ("farey", "farey = lambda n: ['1/2', '1/3']", "✗ 1/2 and 1/3 are in the wrong order."),
        ("odds", "poker_hand_ranking = lambda hand: 'Pair'", "✗ Too far from the true odds"),
        ("rotation", "rotate_transform = lambda m, n: print('here', n) or m", "rotate_transform printed here 1"),
    ],
)
def test_a_wrong_answer_is_pointed_out(name, code, message, write):
    write(code)
    assert message in rerun(getattr(explore, name)())


@pytest.mark.parametrize(
    ("drawn", "message"),
    [
        ("... 01. 00.", "✓ Your tracePath marks an unbroken route of 5 cells."),
        ("..0 01. 00.", "a diagonal step between row 0, column 1 and row 1, column 2"),
        (".0. 01. 00.", "a gap between row 0, column 0 and row 0, column 2"),
        ("..0 0.. 00.", "through the wall at row 1, column 1"),
        ("0.. 01. 00.", "The entrance is not on the route."),
        ("... 01. 000", "The exit is not on the route."),
        ("... 01. 20.", "row 2, column 0 is off the route, but was changed"),
        ("000 010 000", "no '.' in it"),
    ],
)
def test_a_fault_in_a_route_is_named(drawn, message, write):
    write(f"tracePath = lambda m: [[c if c == '.' else int(c) for c in row] for row in {drawn.split()}]")
    explorer = explore.route()
    slide(explorer, Rows=3, Columns=3)
    explorer.controls["Clear the walls"].click()
    assert message in click(explorer, "row 1, column 1")


def test_a_click_toggles_a_wall_and_the_same_cell_can_be_clicked_again():
    explorer = explore.maze()
    assert "returns False" in click(explorer, "row 7, column 13")
    assert "returns True" in click(explorer, "row 7, column 13")


def test_the_maze_does_not_blame_you_for_a_later_task(write):
    write("del tracePath")
    assert "○ Once you have written tracePath" in repr(explore.maze())


def test_a_new_maze_is_the_students(write):
    explorer = explore.maze()
    write("createRandomMaze = lambda r, c: [[1] * c] * r")
    explorer.controls["New random maze"].click()
    assert "with 112 walls" in repr(explorer)
    write("createRandomMaze = lambda r, c: [[0] * r] * c")
    explorer.controls["New random maze"].click()
    assert "with 112 walls" in repr(explorer)
    assert "should be 8×14" in repr(explorer)


def test_stepping_keeps_the_same_route_until_the_answer_changes(write):
    write("right, calls = tracePath, []\ndef tracePath(m): calls.append(1); return right(m)")
    explorer = explore.route()
    assert "Step 36 of 36: row 7, column 13." in slide(explorer, Step=36)
    assert "Step 0 of 36: row 0, column 0." in slide(explorer, Play=0)
    write("assert calls == [1]\ndef tracePath(m): return m")
    assert "✗ Your tracePath returns a maze with no '.'" in slide(explorer, Step=3)


def test_an_edit_reaches_the_program_and_leaves_the_students_file_alone():
    Path("bingo.txt").write_text("mine")
    Path("bingo.py").write_text("print(open('bingo.txt').read().split()[7])")
    explorer = explore.bingo()
    assert "prints 40" in click(explorer, "row 1, column 2")
    assert "prints 77" in slide(explorer, Number=77)
    explorer.controls["Start again"].click()
    assert "prints 40" in repr(explorer)
    assert Path("bingo.txt").read_text() == "mine"


def test_players_take_turns_on_free_squares():
    Path("tic_tac_toe.py").write_text("matrix = []\nprint(matrix[0])")
    explorer = explore.tic_tac_toe()
    for column in (0, 0, 2):
        click(explorer, f"row 0, column {column}")
    assert "prints ['X', ' ', 'O']" in repr(explorer)


def test_a_picked_card_pushes_out_the_first():
    explorer = explore.poker()
    assert "10c, 8d, Kh, 8s, 8h" in click(explorer, "8h")
    assert "Pick 1 more" in click(explorer, "Kh")


@pytest.mark.parametrize("typed", ["[1,", "7", "open('x')", "[" * 300])
def test_a_mistyped_list_gets_advice(typed):
    assert "Type a short list" in slide(explore.nesting(), List=typed)


def test_a_search_can_be_stopped_and_does_not_disturb_the_notebook(write, capsys):
    write("""
import threading
started, original = threading.Event(), createRandomMaze
def one(r, c):
    print("debug")
    return createRandomMaze(r, c)
def findSolvableMaze(r, c):
    while one(r, c) and one(r, c):
        started.set()
""")
    explorer, loud = explore.search(), sys.stdout
    explorer.controls["Start the search"].click()
    write("assert started.wait(30) and createRandomMaze is original; print('from a cell')")
    assert explorer.controls["Start the search"].description == "Stop"
    assert "Stopped." in rerun(explorer)
    assert "Tries: 0" not in repr(explorer)
    assert capsys.readouterr().out == "from a cell\n"
    assert sys.stdout is loud


def test_a_found_maze_is_shown_with_the_students_route_or_verdict(write):
    assert "A route of 44 cells" in rerun(explore.search())
    write("def findSolvableMaze(r, c): return [[1] * c for _ in range(r)]")
    assert "no way through" in rerun(explore.search())


@pytest.mark.parametrize("printing", ["print(i)", "sys.stdout.write('.')", "print(i, file=sys.stderr, flush=True)"])
def test_a_job_stops_a_huge_print_loop(printing, write, capsys):
    write(f"import sys\ndef isSolvableMaze(m):\n for i in range(10**5): {printing}\n return True")
    assert "kept printing" in rerun(explore.density())
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "stop", "shown"),
    [("odds", False, "Hands dealt: 2,000"), ("density", False, "Out of 3 mazes"), ("search", True, "Stopped.")],
)
def test_without_threads_a_job_runs_in_batches_between_which_clicks_get_through(name, stop, shown, write, monkeypatch):
    def refuse(**_):
        raise RuntimeError("can't start new thread")

    async def use():
        explorer = getattr(explore, name)()
        button = list(explorer.controls.values())[-1]
        button.click()
        while button.description == "Stop":
            if stop and not re.search("Tries: [01] ", repr(explorer)):
                button.click()
            await asyncio.sleep(0.01)
        return repr(explorer)

    monkeypatch.setattr(job, "threading", types.SimpleNamespace(Thread=refuse, get_ident=threading.get_ident))
    monkeypatch.setattr(job, "_BATCH", 0.02)
    write("def findSolvableMaze(r, c):\n while True: createRandomMaze(r, c)")
    assert shown in asyncio.run(asyncio.wait_for(use(), 60))


def test_results_do_not_outlive_the_code_that_gave_them(write):
    write("def label(hand): return 'Pair'\ndef poker_hand_ranking(hand): return label(hand)")
    explorer = explore.odds()
    assert "Hands dealt: 2,000" in rerun(explorer)
    explorer.follow({"transpose"})
    assert "Hands dealt: 2,000" in repr(explorer)
    explorer.follow({"label"})
    assert "Hands dealt: 0" in repr(explorer)
    assert "Your code has changed" in repr(explorer)


def test_without_ipywidgets_an_explorer_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    for module in ("panel", "mazes"):
        monkeypatch.delitem(sys.modules, f"labkit.explore.{module}", raising=False)
    explore.maze("solve", trace=None)
    assert "%pip install ipywidgets" in capsys.readouterr().out


def test_a_hopeless_search_gives_up(write, monkeypatch):
    monkeypatch.setattr(mazes, "_MOST_TRIES", 5)
    assert "far too many tries" in rerun(explore.search())


@pytest.mark.parametrize(
    ("body", "printed"),
    [
        ("print('#', m)", "# [[0]]\n"),
        ("return '##'", "##\n"),
        ("return ['#.', '.#']", "#.\n.#\n"),
        ("m.clear()", ""),
        ("raise NotImplementedError()", "show is not attempted yet.\n"),
        ("print('so far'); 1 / 0", "so far\nIt raised ZeroDivisionError"),
    ],
)
def test_still_gives_plain_output(body, printed, write, capsys):
    write(f"def show(m): {body}")
    maze = [[0]]
    explore.still("show", maze)
    output = capsys.readouterr()
    assert output.out.startswith(printed)
    assert (maze, output.err) == ([[0]], "")


def test_still_cuts_endless_printing_short(write, capsys):
    write("def show():\n while True: print('#' * 1000)")
    explore.still("show")
    output = capsys.readouterr().out
    assert "kept printing" in output
    assert len(output) < 30_000
