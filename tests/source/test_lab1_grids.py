import json
import re
import runpy
from itertools import chain
from pathlib import Path

import pytest

from gridlab.reference import number_files
from lab1_grids.hidden import (
    bingo_inputs,
    halloween_inputs,
    numbering_inputs,
    sudoku_inputs,
    tic_tac_toe_inputs,
)

SOURCE = Path(__file__).parents[2] / "source" / "lab1_grids"
CELLS = {c["id"]: "".join(c["source"]) for c in json.loads((SOURCE / "lab1_grids.ipynb").read_bytes())["cells"]}
PROGRAMS = {
    "halloween": halloween_inputs,
    "bingo": bingo_inputs,
    "tic_tac_toe": tic_tac_toe_inputs,
    "sudoku": sudoku_inputs,
}
LEGAL_FILE = re.compile(r"( *\d+( +\d+)* *\n)* *\d+( +\d+)* *\n?")


def groups(task, inputs):
    """The groups of inputs that the task's test cell names."""
    names = re.findall(r"on=inputs\.(\w+)", CELLS[f"{task}_checks"])
    assert len(names) >= 4
    return [getattr(inputs, name)() for name in names]


def numbers(given):
    (text,) = given.files.values()
    return number_files.parse(text)


@pytest.mark.parametrize("task", PROGRAMS)
def test_every_group_has_mixed_answers(task):
    for group in groups(task, PROGRAMS[task]):
        assert len(set(map(PROGRAMS[task].expected, group))) > 1


@pytest.mark.parametrize("task", PROGRAMS)
def test_inputs_are_legal_and_stay_so_while_they_shrink_to_an_end(task):
    inputs = PROGRAMS[task]
    for given in chain(*groups(task, inputs)):
        seen = []
        while given:
            assert given not in seen
            seen.append(given)
            smaller = list(inputs.smaller(given))
            for candidate in [given, *smaller[::7]]:
                inputs.expected(candidate)  # The reference refuses a wrong shape, and a board from no real game.
                assert all(map(LEGAL_FILE.fullmatch, candidate.files.values()))
                assert task != "bingo" or len(set(chain(*numbers(candidate)))) == 25
            given = smaller[0] if smaller else None


def test_building_sizes_are_legal_and_shrink():
    for size in chain(*groups("numbering", numbering_inputs)):
        smaller = list(numbering_inputs.smaller(*size))
        assert min(size) >= 1
        assert bool(smaller) == (size != (1, 1))
        assert all(min(new) >= 1 and sum(new) < sum(size) for new in smaller)


@pytest.mark.parametrize("rule", ["rows", "columns", "boxes"])
def test_a_sudoku_group_breaks_only_the_rule_it_is_named_for(rule):
    broken = set()
    for grid in map(numbers, getattr(sudoku_inputs, rule)()):
        boxes = [[grid[b // 3 * 3 + i // 3][b % 3 * 3 + i % 3] for i in range(9)] for b in range(9)]
        for kind, units in {"rows": grid, "columns": zip(*grid), "boxes": boxes}.items():
            broken |= {(kind, index) for index, unit in enumerate(units) if len(set(unit)) < 9}
    assert broken == {(rule, index) for index in range(9)}


# Each model program, the file that ships with it, and what it prints for that file.
SHIPPED = [
    ("halloween", "apartments.txt", "4\n6\n10\n12\n"),
    ("bingo", "bingo.txt", "Valid\n"),
    ("sudoku", "correct.txt", "OK\n"),
    ("sudoku", "incorrect.txt", "NOT OK\n"),
]
HARMLESS = {
    "as shipped": lambda data: data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "tabs": lambda data: data.replace(b" ", b"\t"),
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines at the end": lambda data: data + b"\n \n\t\n",
    "all at once": lambda data: b"\xef\xbb\xbf" + (data + b"\n\n").replace(b"\n", b"\r\n").replace(b" ", b"\t"),
}
FAULTY = {
    "missing": (lambda data: None, "Cannot open"),
    "empty": (lambda data: b"", "Cannot read"),
    "a word at the end": (lambda data: data.rstrip() + b" end", "holds 'end'"),
    "commas": (lambda data: data.replace(b" ", b","), "line 1 holds"),
    "a fraction": (lambda data: b"0." + data, "line 1 holds '0."),
    "UTF-16": (lambda data: data.decode().encode("utf-16"), "UTF-8"),
}


@pytest.fixture
def run_model(tmp_path, monkeypatch, capsys):
    """Run a model program on a changed copy of a shipped file, and give what it prints."""

    def run(task, name, change):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("builtins.input", lambda question: name)
        if (data := change((SOURCE / name).read_text().encode())) is not None:
            Path(name).write_bytes(data)
        Path("model.py").write_text(CELLS[task].partition("\n")[2], encoding="utf-8")
        runpy.run_path("model.py", run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("change", HARMLESS)
@pytest.mark.parametrize(("task", "name", "printed"), SHIPPED)
def test_model_programs_take_files_as_editors_save_them(run_model, task, name, printed, change):
    assert run_model(task, name, HARMLESS[change]) == printed


@pytest.mark.parametrize("fault", FAULTY)
@pytest.mark.parametrize(("task", "name"), [row[:2] for row in SHIPPED[:3]])
def test_model_programs_answer_a_faulty_file_with_one_line(run_model, task, name, fault):
    change, cause = FAULTY[fault]
    (line,) = run_model(task, name, change).splitlines()
    assert name in line
    assert cause in line


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        pytest.param(lambda data: data.partition(b"\n")[2], "rows of numbers, not", id="a row short"),
        pytest.param(lambda data: data * 2, "rows of numbers, not", id="too many rows"),
        pytest.param(lambda data: data[2:], "line 1 needs", id="a number short"),
        pytest.param(lambda data: b"2 " + data, "line 1 needs", id="a number too many"),
    ],
)
@pytest.mark.parametrize(("task", "name"), [("bingo", "bingo.txt"), ("sudoku", "correct.txt")])
def test_model_programs_give_no_verdict_on_a_table_of_the_wrong_size(run_model, task, name, change, cause):
    (line,) = run_model(task, name, change).splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("task", "name", "printed"), [("bingo", "bingo.txt", "Not valid\n"), ("sudoku", "correct.txt", "NOT OK\n")]
)
def test_model_programs_judge_a_negative_number_like_any_other(run_model, task, name, printed):
    assert run_model(task, name, lambda data: b"-" + data) == printed


@pytest.mark.parametrize(
    ("task", "name", "printed"),
    [("halloween", "apartments.txt", "Cannot read apartments.txt: line 2 is blank"), *SHIPPED[1:]],
)
def test_a_blank_line_inside_is_refused_only_where_it_could_be_a_floor(run_model, task, name, printed):
    (line,) = run_model(task, name, lambda data: data.replace(b"\n", b"\n\n", 1)).splitlines(keepends=True)
    assert line.startswith(printed)


@pytest.mark.parametrize("kind", [int, str])
def test_the_supplied_subgrids_judges_boxes_only_and_takes_numbers_or_strings(kind):
    supplied = {}
    exec(CELLS["sudoku"].partition("\n")[2].partition("### BEGIN SOLUTION")[0], supplied)

    def verdict(given):
        return supplied["subgrids"]([list(map(kind, row)) for row in numbers(given)])

    assert all(map(verdict, sudoku_inputs.rows() + sudoku_inputs.columns()))
    assert all(verdict(given) is (sudoku_inputs.expected(given) == "OK") for given in sudoku_inputs.boxes())
