"""Repair leaves a whole notebook alone, and says where work may lie outside it."""

from dataclasses import replace

import pytest

from builders import LABS
from damage import above, below, colab, damaged, duplicate, lab_cell, lab_named, marked, new_cell, strip
from gridlab.lab.model import Cell
from gridlab.notes import OtherName
from gridlab.repair.submission import repair
from labkit.source import STANDALONE_MARK

ONE, TWO, _ = LABS
BLANK = {"squares": None, "total": None, "root": None}
RIGHT_DET, WRONG_DET = lab_cell(TWO, "det").model, "def det(m):\n    return 0"


def repaired(lab, files, chosen=None):
    [done] = repair(lab_named(lab), files, chosen).values()
    return done


@pytest.mark.parametrize("edits", [[], [strip]])
def test_an_answer_is_not_taken_for_another_that_starts_alike(edits):
    result, lost = marked("alike", damaged("alike", *edits, fig=None))
    assert (list(lost), result.flags) == (["fig"], ())


@pytest.mark.parametrize("lab", [*LABS, "plain", "alike"])
def test_an_untouched_release_gets_no_note(lab):
    stubs = {cell.grade_id: None for cell in lab_named(lab).notebooks[0].cells if cell.is_answer}
    done = repaired(lab, damaged(lab, **stubs))
    assert (done.repairs, done.flags, len(done.unanswered)) == ((), (), len(stubs))


@pytest.mark.parametrize(
    ("answers", "edits"),
    [
        ({"total": None, "root": "total = 14\ndef root(x):\n    return math.isqrt(x)"}, []),
        ({"total": None}, [below("root_checks", "total = 14")]),
        ({"squares": None, "root": lab_cell("plain", "squares").model}, []),
        ({"total": "total = later"}, [below("root_checks", "later = 14")]),
    ],
)
def test_with_every_cell_in_place_nothing_is_moved_on_a_guess(answers, edits):
    [content] = damaged("plain", *edits, **answers).values()
    done = repaired("plain", {"renamed.ipynb": content})
    assert [piece.origin.id for piece in done.pieces if piece.origin] == [
        cell.id for cell in lab_named("plain").notebooks[0].cells
    ]
    assert done.pieces[-1].origin is None or not edits
    assert (done.repairs, done.flags) == ((OtherName("renamed.ipynb", "plain"),), ())


@pytest.mark.parametrize(
    ("lab", "answers", "name", "content"),
    [
        ("plain", BLANK, "answers.py", lab_cell("plain", "squares").model),
        ("plain", BLANK, "answers.py", "print(14)"),
        ("plain", BLANK, "work/Answers.PDF", "%PDF-1.7"),
        ("plain", {"root": None}, "root.txt", "def root(x):\r\n    return 2"),
        (ONE, {"bingo": None}, "bingo.py", "print('Valid')"),
    ],
)
def test_answers_beside_the_notebook_are_flagged(lab, answers, name, content):
    [flag] = repaired(lab, damaged(lab, **answers) | {name: content.encode()}).flags
    assert flag.file == name


def test_a_program_that_its_stub_wrote_is_not_flagged():
    written = lab_cell(ONE, "bingo").source.partition("\n")[2].encode()
    assert not repaired(ONE, damaged(ONE, bingo=None) | {"bingo.py": written, "notes.pdf": b"%PDF"}).flags


@pytest.mark.parametrize("edit", [duplicate("det", WRONG_DET), above("det", WRONG_DET), below("det_checks", WRONG_DET)])
@pytest.mark.parametrize("choice", [0, 1])
def test_the_version_that_a_marker_chose_is_the_last_above_its_test(edit, choice):
    files = damaged(TWO, edit)
    versions = repaired(TWO, files).versions["det"]
    done = repaired(TWO, files, {f"{TWO}/det": versions.sources[choice]})
    test = done.pieces.index(done.piece_of(lab_cell(TWO, "det_checks")))
    assert (done.pieces[test - 1].source, done.flags) == (versions.sources[choice], ())
    assert done.versions["det"].counted == choice


def test_code_in_a_text_cell_runs_once_a_marker_chooses_it():
    files = damaged(TWO, below("det", RIGHT_DET, "markdown"), det=None)
    answer = repaired(TWO, files, {f"{TWO}/det": RIGHT_DET}).piece_of(lab_cell(TWO, "det"))
    assert (answer.source, answer.runs) == (RIGHT_DET, True)


@pytest.mark.parametrize("name", ["plain_standalone.ipynb", "Copy of plain_standalone (1).ipynb", "plain (2).ipynb"])
def test_a_standalone_notebooks_first_cell_never_runs_and_needs_no_note(name):
    def unpacking(notebook):
        notebook["cells"].insert(0, new_cell(f"# @title Set up\n{STANDALONE_MARK}\nx = '{'A' * 600_000}'"))
        notebook["metadata"]["kernelspec"]["name"] = "python"

    done = repaired("plain", {name: damaged("plain", unpacking)["plain.ipynb"]})
    assert (done.repairs, done.flags, len(done.pieces)) == ((), (), 7)
    assert len(repaired("plain", {name: damaged("plain", unpacking, colab)["plain.ipynb"]}).pieces) == 7


@pytest.mark.parametrize(
    ("name", "is_repair"),
    [
        ("plain-1", False),
        ("plain (2)-11", False),
        ("plain-0b1f6c1e-8a54-4c3e-9a77-3f2d5e6b7c8d", False),
        ("plain-old", True),
        ("plain2", True),
    ],
)
def test_a_numbered_copy_of_the_name_is_no_repair(name, is_repair):
    [content] = damaged("plain").values()
    assert bool(repaired("plain", {f"{name}.ipynb": content}).repairs) == is_repair


@pytest.mark.parametrize(
    ("released", "is_locked", "typed", "is_repair"),
    [
        ('NAME = ""\nCOLLABORATORS = ""', False, 'NAME = "Student A"\nCOLLABORATORS = ["s002"]', False),
        ('NAME = ""\nCOLLABORATORS = ""', False, "NAME = Student A", False),
        ('NAME = "Your name"\nID = None', False, 'NAME = "Student A"\nID = 1', False),
        ('NAME = ""', True, 'NAME = "Student A"', False),
        ('NAME = ""', False, "size = 3", True),
        ('FILE = "big.csv"', True, 'FILE = "small.csv"', True),
    ],
)
def test_a_filled_in_form_is_no_repair(released, is_locked, typed, is_repair):
    """nbgrader's header has no label, and gets a new id each time that it is added."""
    lab = lab_named("plain")
    form = Cell("new-id", "code", released, released, released, {"nbgrader": {"locked": is_locked}})
    notebook = replace(lab.notebooks[0], cells=(form, *lab.notebooks[0].cells))
    [done] = repair(replace(lab, notebooks=(notebook,)), damaged("plain", above("setup", typed))).values()
    assert bool(done.repairs) == is_repair
    assert is_repair or done.pieces[0].source == (released if is_locked else typed)
