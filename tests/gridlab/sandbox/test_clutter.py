"""What students leave lying around their answers costs nothing."""

import json

import nbclient
import nbformat
import pytest

import labkit
from builders import LABS
from damage import above, below, damaged, lab_named, marked, rewrite, swap_text
from gridlab.disk import write_files
from gridlab.notes import CodeBelowStub

ANSWERS = {
    "lab1_grids": ("numbering", "numbering(2, 3)"),
    "lab2_mazes": ("transpose", "transpose([[1, 2]])"),
    "lab3_review": ("count_mines", "count_mines([[0, 1]])"),
    "plain": ("squares", "squares(3)"),
}
HARMLESS = {
    "try-outs": "for i in range(3):\n    print(CALL)\nif CALL:\n    print('yes')\nassert CALL",
    "warnings": "import sys, warnings\nwarnings.warn('old')\nprint('debug', file=sys.stderr)",
    "magics": "%pip install numpy\n!pip install numpy\n!ls\n%matplotlib inline\n%load_ext autoreload\nlen?",
    "shadowed builtins": "list = [1]\nmax = 3\ninput = 'x'\nid = 7\nopen = True\ntype = 'y'",
    "shadowed names of the lab": "check = Check = In = Out = pictures = 1\nprint = 0",
    "a changed folder": "import os\nos.makedirs('sub', exist_ok=True)\nos.chdir('sub')",
    "a redirected screen": "import io, sys\nsys.stdout = io.StringIO()",
}
FAILING = {
    "an error": "CALL[99]\nundefined_name",
    "input": "name = input('Name: ')",
    "exit": "exit()\nimport sys; sys.exit(1)",
    "a syntax error": "print(CALL\nprint 'hello'\nit's wrong",
    "Colab": "from google.colab import drive\n%cd /content/drive",
    "a stray return": "return 5",
}


@pytest.mark.parametrize("lab", ANSWERS)
@pytest.mark.parametrize("clutter", [*HARMLESS, *FAILING])
def test_clutter_around_an_answer_costs_nothing_and_gets_no_note(lab, clutter):
    key, call = ANSWERS[lab]
    code = (HARMLESS | FAILING)[clutter].replace("CALL", call)
    if lab == "lab3_review":
        code = code.replace("list = [1]\n", "")  # The model answers use list.
    # In a plain lab an error ends its cell, and a syntax error keeps it from starting, as in nbgrader.
    inside = "{}\n" + code if lab == "plain" else code + "\n{}\n" + code
    inside = "{}" if (lab, clutter) == ("plain", "a syntax error") else inside
    result, lost = marked(lab, damaged(lab, below("setup", code), rewrite(key, inside), below(key, code)))
    assert (lost, result.notes) == ({}, ())


OWN_CELLS = {
    "a name reused after its check": ("lab2_mazes", below("transpose_checks", "transpose = transpose([[1]])")),
    "a builtin shadowed further down": ("lab2_mazes", below("trace_path_checks", "len = range = 3")),
    "a try-out of a later variable": ("lab2_mazes", rewrite("det", "{}\ndet(m)"), below("solvable", "m = [[0]]")),
    "an indented try-out": ("lab2_mazes", below("det", "    m = [[1]]\n    print(det(m))")),
    "an old version in a string": ("lab2_mazes", below("det", '"""\ndef det(m):\n    return 0\n"""')),
    "a helper named like an answer": ("lab2_mazes", rewrite("solvable", "{}\ndef transpose(m):\n    return 0")),
    "cell magics": ("lab2_mazes", rewrite("det", "%%time\n{}"), rewrite("transpose", "%%capture\n{}")),
    "timing": ("lab2_mazes", below("det", "%timeit det([[1]])"), below("det", "%%timeit\ndet([[1]])")),
    "a reset": ("lab3_review", above("setup", "%reset -f")),
    "an indented answer": ("plain", swap_text("root", "\n", "\n  "), rewrite("root", "  {}")),
    "a variable reused after its test": ("plain", below("total_checks", "total = 0")),
    "a copy of a plain test": ("plain", below("total", "assert total == 14")),
    "a folder changed around a program": ("lab1_grids", above("bingo", "%cd .."), below("sudoku", "%cd /")),
    "try-outs of programs": (
        "lab1_grids",
        below("halloween", "print(open('apartments.txt').read())"),
        below("bingo", "%run bingo.py"),
        below("tic_tac_toe", "matrix = [['X'] * 3] * 3\nfor row in matrix:\n    print(row)"),
        below("sudoku", "!python sudoku.py"),
    ),
    "a function from a demonstration": ("lab3_review", swap_text("farey", "farey(n):", "farey(n):\n    Time(1, 2)")),
    "an edited demonstration": ("lab3_review", rewrite("rotate_copies_demo", "{}\nwhile True: pass")),
    "other docstrings": ("lab3_review", below("header", '"""Remember to hand in."""')),
    "notes beside a text answer": ("lab3_review", below("card_design", "Ask about aces.", "markdown")),
    "figures and widgets": (
        "lab2_mazes",
        rewrite("det", "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()\n{}"),
        below("det", "from ipywidgets import interact\ninteract(lambda x: det([[x]]), x=3)"),
    ),
}


@pytest.mark.parametrize("case", OWN_CELLS)
def test_cells_of_the_students_own_cost_nothing_and_get_no_note(case):
    lab, *edits = OWN_CELLS[case]
    result, lost = marked(lab, damaged(lab, *edits))
    assert (lost, result.notes) == ({}, ())


def test_a_try_out_below_an_untouched_program_is_not_taken_for_it():
    result, lost = marked("lab1_grids", damaged("lab1_grids", below("bingo", "print('Valid')"), bingo=None))
    assert (result.tasks["bingo"].score, list(lost), result.notes) == (0, ["bingo"], (CodeBelowStub("bingo"),))


def test_a_helper_called_explore_does_not_hide_a_picture_from_its_marker():
    result, _ = marked("lab2_mazes", damaged("lab2_mazes", below("solvable", "def explore(r, c):\n    pass")))
    assert "██" in result.tasks["pretty_maze"].printed


@pytest.mark.parametrize("lab", ["lab2_mazes", "plain"])
def test_an_endless_loop_after_an_answer_is_left_out_and_named(lab):
    key, _ = ANSWERS[lab]
    result, lost = marked(lab, damaged(lab, rewrite(key, "{}\nwhile True:\n    pass")), cell_seconds=0.2)
    assert not lost
    assert "`while True:`" in str(result.notes[0])


def test_a_loop_that_fills_a_table_still_runs_after_an_endless_one():
    table = "while True: pass\nSIGNS = dict()\nfor j in range(9):\n    SIGNS[j] = (-1) ** j\n{}"
    files = damaged("lab2_mazes", swap_text("det", "sign * m", "SIGNS[j] * m"), rewrite("det", table))
    assert not marked("lab2_mazes", files, cell_seconds=0.2)[1]


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ("def det(m)\n    return 1", "did not run: SyntaxError"),
        ("x = 1\n\ndef det(m):\n    total = 1\nreturn total", "'return' outside function\nLine 5:"),
        ("def Det(m):\n    return 1\nprint(det([[1]]))", "capitals included"),
        ("def det(m):\n    return 1\ndet = det([[1]])", "reuse its name"),
    ],
)
def test_clutter_does_not_hide_why_an_answer_failed(answer, told):
    assert told in marked("lab2_mazes", damaged("lab2_mazes", det=answer))[1]["det"]


def test_a_notebook_that_jupyter_ran_and_saved_gets_no_note(tmp_path, monkeypatch):
    lab = LABS[0]
    [(name, content)] = damaged(lab, below("numbering", "numbering(1, 1)"), below("bingo", "Mine", "markdown")).items()
    document = json.loads(content)
    for number, cell in enumerate(document["cells"]):
        cell.setdefault("id", f"own-{number}")
        cell.update({"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {})
    notebook = nbformat.from_dict(document)
    write_files(tmp_path, lab_named(lab).files)
    monkeypatch.setenv("PYTHONPATH", labkit.__path__[0] + "/..")
    nbclient.execute(notebook, cwd=str(tmp_path))
    result, lost = marked(lab, {name: nbformat.writes(notebook).encode()})
    assert (lost, result.notes) == ({}, ())
