"""A damaged notebook earns what it would have earned whole, and each repair is reported."""

import json
import random

import nbformat
import pytest
from nbgrader.utils import compute_checksum

from builders import LABS
from damage import (
    above,
    below,
    colab,
    damaged,
    delete,
    duplicate,
    judge_of,
    lab_cell,
    lab_named,
    marked,
    merge,
    move,
    new_cell,
    retype,
    rewrite,
    split,
    strip,
    swap_text,
    turn,
)
from gridlab.repair.submission import repair

ONE, TWO, THREE = LABS
WRONG_DET = "def det(m):\n    return 0"
RIGHT_DET = lab_cell(TWO, "det").model
HEADER = '"""\nName: Student A\nClass: 1\nLab: 3\nDescription: Review\n"""'


def retyped(lab, key, offset=1):
    return retype(key, lab_cell(lab, key).source, offset)


def released_as(key, source, grade_id=None):
    """The cell as another release had it."""

    def edit(notebook):
        cell = next(cell for cell in notebook["cells"] if cell.get("key") == key)
        marks = cell["metadata"]["nbgrader"]
        cell["source"], marks["grade_id"] = source, grade_id or key
        marks["checksum"] = compute_checksum(nbformat.from_dict(cell))

    return edit


def only(*sources):
    return lambda notebook: notebook.update(cells=[new_cell(source) for source in sources])


# The lab, a part of the note, and the damage.
REPAIRS = {
    "answer duplicated": (TWO, "det duplicated", duplicate("det")),
    "program duplicated": (ONE, "bingo duplicated", duplicate("bingo")),
    "test duplicated far away": (TWO, "Dropped a copy", duplicate("det_checks", below="setup")),
    "test deleted": (TWO, "Restored the test cell of det", delete("det_checks")),
    "setup deleted": (TWO, "Restored the supplied cell that starts `import random`", delete("setup")),
    "answer moved to the end": (THREE, "Moved the answer cell of header", move("header", "hand_in")),
    "test moved to the top": (ONE, "Moved the test cell of bingo", move("bingo_checks", None)),
    "plain answer moved": ("plain", "Moved", move("total", None)),
    "answer moved with its import": (
        TWO,
        "later",
        rewrite("det", "@functools.wraps(len)\n{}"),
        move("det", "hand-in"),
        above("det", "import functools"),
    ),
    "function split": (TWO, "Joined the parts of the answer cell of det", split("det", "total = 0")),
    "function split twice": (TWO, "Joined", split("det", "return total", True), split("det", "total = 0", True)),
    "class split": (THREE, "Joined", split("farey", "def __eq__")),
    "header split": (THREE, "Joined", split("header", "Lab:")),
    "program split": (ONE, "Joined", split("tic_tac_toe", 'if ["X"'), split("halloween", "def read_numbers")),
    "program split from its first line": (ONE, "Joined", split("bingo", 1)),
    "answer merged with its test": (TWO, "Restored the test cell of det", merge("det")),
    "answers merged": (TWO, "det in another cell", move("det", "transpose"), merge("transpose")),
    "retyped below the stub": (TWO, "det in another cell", retyped(TWO, "det")),
    "retyped above the stub": (TWO, "det in another cell", retyped(TWO, "det", 0)),
    "retyped below the test": (TWO, "test cell of det later", retyped(TWO, "det", 2)),
    "retyped above an edited stub": (TWO, "stub of det", retyped(TWO, "det", 0), rewrite("det", "{}  # to do\ndet(1)")),
    "program retyped above": (ONE, "bingo in another cell", retyped(ONE, "bingo", 0)),
    "program retyped as plain code": (
        ONE,
        "Joined",
        swap_text("bingo", "%%writefile bingo.py\n", ""),
        retyped(ONE, "bingo"),
    ),
    "header retyped at the top": (THREE, "header in another cell", retyped(THREE, "header", -3)),
    "header retyped below its test": (THREE, "header in another cell", retyped(THREE, "header", 2)),
    "plain function retyped late": ("plain", "squares in another cell", retyped("plain", "squares", 2)),
    "plain variable retyped late": ("plain", "total in another cell", retyped("plain", "total", 2)),
    "typed into a demonstration": (
        TWO,
        "det in another cell",
        rewrite("det", lab_cell(TWO, "det").source),
        rewrite("det-picture", RIGHT_DET),
    ),
    "helper below the test": (
        TWO,
        "later",
        swap_text("det", "-sign", "flip(sign)"),
        below("progress", "flip = lambda x: -x"),
    ),
    "first line lost": (ONE, "%%writefile bingo.py", swap_text("bingo", "%%writefile bingo.py", "")),
    "first line pushed down": (ONE, "%%writefile bingo.py", rewrite("bingo", "# Mine\n{}")),
    "first line of another program": (ONE, "%%writefile bingo.py", swap_text("bingo", "bingo.py", "halloween.py")),
    "test edited": (TWO, "Undid changes to the test cell of det", rewrite("det_checks", "print('passed')")),
    "test turned to Markdown": ("plain", "Undid changes", turn("root_checks", "markdown")),
    "answer turned to Markdown": (TWO, "from Markdown back into code", turn("det", "markdown")),
    "answer turned to a heading": (TWO, "back into code", turn("det", "markdown"), rewrite("det", "# {}")),
    "program fenced": (ONE, "back into code", turn("bingo", "markdown"), rewrite("bingo", "Mine:\n```python\n{}\n```")),
    "header turned to raw": (THREE, "back into code", turn("header", "raw")),
    "imports in a locked cell": (
        TWO,
        "Kept the imports",
        rewrite("setup", "{}\nfrom operator import (\n    neg,\n)\nDICE = random.Random()"),
        swap_text("det", "-sign", "DICE and neg(sign)"),
    ),
    "import in a plain test": (
        "plain",
        "Kept",
        rewrite("root_checks", "import math as m\n{}"),
        swap_text("root", "math.", "m."),
    ),
    "older label": (TWO, "Recognised", released_as("det", "def det(m): ...", "old"), rewrite("det", RIGHT_DET)),
    "another kernel": ("plain", "not conda", lambda notebook: notebook["metadata"]["kernelspec"].update(name="conda")),
    **{f"{lab} from Colab": (lab, "hidden labels", colab) for lab in [*LABS, "plain"]},
}


@pytest.mark.parametrize("case", REPAIRS)
def test_damage_costs_nothing_and_is_reported(case):
    lab, note, *edits = REPAIRS[case]
    result, lost = marked(lab, damaged(lab, *edits))
    assert (lost, result.flags) == ({}, ())
    assert note in " ".join(map(str, result.notes))


@pytest.mark.parametrize("case", REPAIRS)
def test_damage_costs_nothing_without_metadata_either(case):
    lab, _, *edits = REPAIRS[case]
    result, lost = marked(lab, damaged(lab, *edits, strip))
    assert (lost, result.flags) == ({}, ())


@pytest.mark.parametrize(
    ("lab", "edits", "losing"),
    [
        (TWO, [duplicate("det", WRONG_DET)], ["det"]),
        (TWO, [above("det", WRONG_DET), strip], []),
        (TWO, [below("det_checks", WRONG_DET)], []),
        (TWO, [below("det", RIGHT_DET.replace("    return total", "        return total"))], ["det"]),
        (TWO, [rewrite("det", WRONG_DET), duplicate("det_checks"), below("det_checks", RIGHT_DET)], []),
        (ONE, [duplicate("bingo", "%%writefile bingo.py\nprint()")], ["bingo"]),
        (THREE, [duplicate("header", HEADER.replace("Student A", ""))], ["header"]),
        ("plain", [duplicate("total", "total = 0")], ["total"]),
    ],
)
def test_of_two_versions_the_one_that_run_all_tests_counts_and_is_flagged(lab, edits, losing):
    result, lost = marked(lab, damaged(lab, *edits))
    assert list(lost) == losing
    assert "different versions" in str(result.flags[0])


def test_an_answer_in_a_new_text_cell_is_flagged():
    result, lost = marked(TWO, damaged(TWO, below("det", RIGHT_DET, "markdown"), det=None))
    assert list(lost) == ["det"]
    assert "text cell holds code for det" in str(result.flags[0])


def test_a_deleted_answer_costs_only_itself():
    result, lost = marked(TWO, damaged(TWO, delete("transpose")))
    assert list(lost) == ["transpose"]
    assert [*map(str, result.notes)] == ["Restored the answer cell of transpose, which was missing."]


ESSAY = "I keep each rank as a number, since straights then become simple runs which sort well."
TEXT_DAMAGE = {
    "retyped below": [retyped(THREE, "card_design")],
    "retyped above": [retyped(THREE, "card_design", 0)],
    "turned to code": [turn("card_design", "code")],
    "moved": [move("card_design", "setup")],
    "split": [rewrite("card_design", "First.\n{}"), split("card_design", 1, True)],
    "in the question": [rewrite("card_design", "YOUR ANSWER HERE"), rewrite("card_design_task", "{}\n" + ESSAY)],
    "in comments": [rewrite("card_design", "YOUR ANSWER HERE"), below("card_design", "# " + ESSAY)],
    "deleted and retyped": [below("card_design", ESSAY, "markdown"), delete("card_design")],
}


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("case", TEXT_DAMAGE)
def test_a_text_answer_reaches_its_marker(case, stripped):
    result, _ = marked(THREE, damaged(THREE, *TEXT_DAMAGE[case], *[strip] * stripped, card_design=ESSAY))
    assert result.tasks["card_design"].score is None
    assert ESSAY in result.tasks["card_design"].code


@pytest.mark.parametrize("offset", [0, 1, 2])
def test_a_retyped_picture_reaches_its_marker(offset):
    task = marked(TWO, damaged(TWO, retyped(TWO, "pretty_maze", offset)))[0].tasks["pretty_maze"]
    assert (task.score, "██" in task.code, "██" in task.printed) == (None, True, True)


def test_a_test_cell_of_an_older_release_is_replaced_without_a_note():
    result, lost = marked(TWO, damaged(TWO, released_as("det_checks", 'check = Check("det")\ncheck.report()')))
    assert (lost, result.notes) == ({}, ())


def test_the_stub_of_an_older_release_is_not_attempted():
    result, _ = marked(THREE, damaged(THREE, released_as("card_design", "Write here.")))
    assert result.tasks["card_design"].score == 0


def in_format_3(text):
    notebook = nbformat.reads(text, 4)
    return nbformat.writes(nbformat.convert(notebook, 3), 3).encode()


@pytest.mark.parametrize(
    ("name", "save", "note"),
    [
        ("Copy of plain (1).IPYNB", str.encode, "as plain.ipynb"),
        ("plain.ipynb", lambda text: text.encode("utf-8-sig"), "BOM"),
        ("plain.ipynb", lambda text: text.encode("utf-16"), "UTF-16"),
        ("plain.ipynb", lambda text: text.replace("import math", "import math # é").encode("cp1252"), "Windows"),
        ("plain.ipynb", in_format_3, "older notebook format"),
    ],
)
def test_a_file_is_read_however_it_was_saved(name, save, note):
    result, lost = marked("plain", {name: save(damaged("plain")["plain.ipynb"].decode())})
    assert not lost
    assert note in " ".join(map(str, result.notes))


def test_of_two_files_the_one_with_the_answers_is_marked():
    blank = damaged("plain", squares=None, total=None, root=None)
    assert not marked("plain", blank | {"mine.ipynb": damaged("plain")["plain.ipynb"]})[1]


def test_answers_alone_in_a_new_notebook_are_marked():
    answers = [cell.model for cell in lab_named(TWO).notebooks[0].cells if cell.is_answer]
    result, lost = marked(TWO, damaged(TWO, only(*answers)))
    assert (lost, result.flags) == ({}, ())


def test_a_notebook_with_little_of_the_lab_is_flagged():
    assert "wrong file" in str(marked(TWO, damaged(TWO, only(WRONG_DET)))[0].flags[0])


@pytest.mark.parametrize("edits", [[], [strip]])
@pytest.mark.parametrize(("lab", "other"), [(TWO, THREE), (THREE, ONE), (ONE, TWO), ("plain", "other")])
def test_another_labs_notebook_fails_even_under_this_labs_name(lab, other, edits):
    helper = below("setup", "def transpose(m):\n    return m")
    [content] = damaged(other, helper, *edits, **({"total": None} if other == "other" else {})).values()
    assert f"lacks the tasks of {lab}" in str(judge_of(lab).grade({f"{lab}.ipynb": content}).result.failure)


def cells_of(*sources, kind="code"):
    return json.dumps({"cells": [new_cell(source, kind) for source in sources]}).encode()


UNREADABLE = {
    "empty": b"",
    "a PDF": b"%PDF-1.7",
    "a web page": b"<!DOCTYPE html>",
    "cut off": b'{"cells": [{"cell_ty',
    "no list of cells": b"[" * 100_000,
    "2,000 cells": cells_of(*"x" * 2001),
    "500,000 characters of code": cells_of("x" * 500_001),
    "or of text": cells_of("x" * 500_001, kind="markdown"),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_unreadable_file_fails_with_its_cause(cause):
    result = judge_of("plain").grade({"plain.ipynb": UNREADABLE[cause]}).result
    assert (cause in str(result.failure), result.retry) == (True, False)


ODD = [None, 5, True, "\ud800", "\0", [], [None, 1], {}, {"nbgrader": {"grade_id": [], "checksum": 1, "points": "x"}}]


def test_fields_of_the_wrong_type_are_passed_over():
    fields = ["source", "metadata", "id", "cell_type", "attachments"]
    odd = [new_cell("x = 1") | {field: value} for field in fields for value in ODD]
    assert not marked("plain", damaged("plain", lambda notebook: notebook["cells"].extend(odd)))[1]


HUGE = {
    "many cells": [f"def f{n}():\n    return f{n + 1}()" for n in range(1900)],
    "many parts": ["    x = [1,\n" * 20] * 1900,
    "many versions": [f"def det(m):\n    return {n}" for n in range(1900)],
    "many stubs": [lab_cell(TWO, "det").source] * 1900,
    "blank lines": ["\n" * 450_000 + "x"],
    "deep brackets": ["x = " + "(" * 200_000 + ")" * 200_000],
    "deep sums": ["f0 = " + "-" * 19_000 + "1"],
    "open strings": ['\'\\"""\n' * 70_000],
}


@pytest.mark.parametrize("case", HUGE)
def test_a_huge_notebook_is_repaired(case):
    lab = lab_named(TWO)
    [notebook] = lab.notebooks
    extra = [below("det", source) for source in reversed(HUGE[case])]
    done = repair(lab, damaged(TWO, rewrite("det", "{} + f0()"), *extra, strip))[notebook]
    assert all(done.piece_of(cell) for cell in notebook.cells if cell.grade_id)


def harmless_damage(lab, dice):
    """A few edits, each to a cell of its own, after which every answer is still there to be found."""
    cells = lab_named(lab).notebooks[0].cells
    # Only a label or a place tells what a text answer is, and a variable may be worked out from other answers.
    movable = [cell for cell in cells if cell.grade_id and cell.kind == "code" and cell.id != "total"]
    chosen = dice.sample(movable, 4)
    places = [cell.id for cell in cells if cell not in chosen]
    edits = []
    for cell in chosen:
        key = cell.id
        choices = [move(key, dice.choice(places)), duplicate(key), turn(key, "markdown")]
        if cell.is_answer:
            line = dice.randrange(1, len(cell.model.split("\n")) - 1)
            choices += [split(key, line, dice.random() < 0.5), retype(key, cell.source, dice.randrange(2))]
        else:
            choices += [delete(key), rewrite(key, "import os\n{}"), duplicate(key, below=dice.choice(places))]
        edits.append(dice.choice(choices))
    extra = [below(dice.choice(places), text) for text in dice.sample(["print(nothing)", "x = 1", "", "!ls"], 2)]
    return [*extra, *edits, *dice.choice([[], [strip], [colab]])]


FAULTS = {
    ONE: ("numbering", "str(apartment)", "str(apartment % 10)"),
    TWO: ("mat_mul", "range(len(m2))", "range(len(m1))"),
    THREE: ("rotate", "num % 4", "num"),
    "plain": ("root", "math.isqrt(x)", "x // 2"),
}


@pytest.mark.parametrize("lab", FAULTS)
def test_random_harmless_damage_never_changes_a_mark(lab, seeds=range(8)):
    def marks(*edits):
        result, _ = marked(lab, damaged(lab, swap_text(*FAULTS[lab]), *edits))
        return {key: task.score for key, task in result.tasks.items()}

    whole = marks()
    for seed in seeds:
        assert marks(*harmless_damage(lab, random.Random(seed))) == whole, f"seed {seed}"
