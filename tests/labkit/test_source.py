"""The one reader of cells, held against IPython itself where IPython has a say."""

from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from labkit import source
from labkit.source import StubState

BINDING = {
    "a = b = 1": "a b",
    "(a, b) = 1, 2": "a b",
    "[a, *b] = 1, 2": "a b",
    "a, (b, c) = 1, (2, 3)": "a b c",
    "a = 1; b = 2": "a b",
    "a: int = 1\nb: int": "a",
    "a = [0]\na[0] = 1": "a",
    "a = dict(\nb=1,\n)": "a",
    "a = (7\n% 2)\n%pwd": "a",
    "a = '''\n%pwd\nb = 1\n'''": "a",
    "for a in [1]:\n    b = a": "a b",
    "for a in [1]: b = dict(c=a)": "a b",
    "with memoryview(b'') as a:\n    pass": "a",
    "print(a := 1)": "a",
    "a = [b for b in [1]]": "a",
    "a = lambda b=1: b": "a",
    "match 1:\n    case a:\n        pass": "a",
    "if True:\n    def a():\n        b = 1": "a",
    "try:\n    import math as a\nexcept ImportError:\n    a = None": "a",
    "import os.path, math as a\nfrom math import (\n    pi,\n    e as b,\n)": "os a pi b",
    "@staticmethod\ndef a(b=1):\n    c = 1\nclass d:\n    e = 1": "a d",
    "    a = 1\n    def b(): pass": "a b",
    "# a = 1\n'b = 1'": "",
    "a = %pwd": "a",
    "%time a = 1": "a",
    "a = %time 1": "a",
    "if True:\n    %pwd\n    a = 1": "a",
    "%%time\na = 1": "a",
    "\n%%capture\ndef a(): pass": "a",
    "%%timeit -n1 -r1\ndef a(): pass": "",
    "%%html\na = 1": "",
}
WRITING = [
    ["%%writefile p.py\na = 1"],
    ["\n\n%%file   ./p.py  \na = 1\n"],
    ['%%writefile "my p.py"\na = 1'],
    ["%%writefile 'p.py'\na = 1"],
    ["%%writefile -a p.py\na = 1"],
    ["%%writefile p.py\na = 1", "%%writefile -a p.py\nb = 2", "%%writefile p.py --append\nc = 3"],
    ["%%writefile --append p.py\na = 1", "%%writefile p.py\nb = 2"],
    ["# %%writefile p.py\na = 1"],
]
STUB = "def f(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"


@pytest.fixture(scope="module")
def shell():
    yield InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}), user_ns={})
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(("cell", "names"), BINDING.items())
def test_a_cell_binds_the_names_that_ipython_binds(shell, cell, names):
    assert set(source.bindings(cell)) == set(names.split())
    before = set(shell.user_ns)
    shell.run_cell(cell).raise_error()
    new = {name for name in shell.user_ns.keys() - before if not name.startswith("_")}
    shell.drop_by_id({name: shell.user_ns[name] for name in new})
    assert new == set(names.split())


@pytest.mark.parametrize("cells", WRITING)
def test_cells_write_the_files_that_ipython_writes(shell, cells, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for cell in cells:
        shell.run_cell(cell).raise_error()
    shell.user_ns.pop("a", None)
    assert source.written_files(cells) == {path.name: path.read_text() for path in Path().iterdir()}


def test_a_cell_that_adds_to_a_program_is_no_second_version_of_it():
    assert source.definitions("%%writefile p.py\ndef f(): pass") == {"p.py"}
    assert source.definitions("%%writefile -a p.py\ndef f(): pass") == set()


@pytest.mark.parametrize(
    ("cell", "names"),
    [("def a(:\n    b = 1\nc = 2", "a c"), ("a, b = 1 +\nc = 2", "a b c"), ("a = (\ndef b(): 0", "a b")],
)
def test_a_statement_that_python_cannot_read_spoils_no_other(cell, names):
    assert set(source.bindings(cell)) == set(names.split())


@pytest.mark.parametrize(
    "cell", ["!echo it's (\nx = 1", "len?\nx = 1", "x = !ls\ny = x", "def f():\n    !ls\n", "%x\n0"]
)
def test_magics_leave_each_line_in_its_place(cell):
    assert [*map(len, source.as_python(cell).split("\n"))] == [*map(len, cell.split("\n"))]
    assert source.parse(cell).body


@pytest.mark.parametrize(
    "cell",
    [
        'check = Check("f", points=POINTS)\ncheck.report()',
        'check = Check("f", points=POINTS)\ncheck.report()  # done\n\n# really\n',
        'c = labkit.Check(\n    "f",\n    title="naïve × 2", points = POINTS,\n)\nc.report( );',
        '# Check("g", points=9)\n%matplotlib inline\ncheck = Check(name="f", points=POINTS)\ncheck.report()',
        'other = Check("g", points=9)\ncheck = Check("f", points=POINTS)\ncheck.report()',
        'check = Check("f", points=POINTS)\nother = Check("g", points=9)\ncheck.report()',
        'check = Check("g", points=9)\ncheck.report()\ncheck: Check = Check("f", points=POINTS)\ncheck.report()',
    ],
)
def test_the_reported_check_is_found_and_its_points_follow_the_cell(cell):
    assert source.check_cell(cell.replace("POINTS", "1 + 1")).name == "f"
    assert source.with_points(cell.replace("POINTS", "1 + 1"), 2.5) == cell.replace("POINTS", "2.5")


@pytest.mark.parametrize("cell", ["", "assert f(1)", "model.report()", "'Check(\"f\", points=1)'\nx.report()", "def ("])
def test_any_other_cell_is_left_alone(cell):
    assert source.check_cell(cell) is None
    assert source.with_points(cell, 3) == cell


def test_every_check_of_a_damaged_cell_is_listed():
    cell = 'a = Check("f", title="F")\nwhat is this\nb = Check(name="g")'
    assert source.checks_in(cell) == (source.CheckCall("f", "F", "a"), source.CheckCall("g", "g", "b"))


@pytest.mark.parametrize(
    ("cell", "is_stub"),
    [(STUB, True), (f"{STUB}  # later\n\nf(1)", True), (STUB.replace("raise", "return"), False), ("", False)],
)
def test_a_stub_is_known_by_its_release(cell, is_stub):
    assert source.is_stub(cell, STUB) is is_stub


@pytest.mark.parametrize(
    ("state", "found"),
    [
        (StubState.UNWRITTEN, source.stub_state(STUB, 3)),
        (StubState.LEFTOVER, source.stub_state(f"{STUB}\n    return x + 1", 3)),
        (StubState.UNWRITTEN, source.program_state("import sys\nsize = 3\n# YOUR CODE HERE")),
        (StubState.LEFTOVER, source.program_state("# YOUR CODE HERE\nsize = input()")),
        (StubState.WRITTEN, source.program_state("# YOUR CODE HERE\nprint(1)")),
        (StubState.WRITTEN, source.program_state("# YOUR CODE HERE\nif")),
        (StubState.UNWRITTEN, source.undefined_state("a", ["raise NotImplementedError()"])),
        (StubState.WRITTEN, source.undefined_state("a", ["raise NotImplementedError()", "b = a = 1 / 0"])),
        (StubState.UNWRITTEN, source.undefined_state("A", ["class A:\n    raise NotImplementedError()"])),
        (
            StubState.LEFTOVER,
            source.undefined_state("A", ["class A:\n    def f(self): 0\n    raise NotImplementedError()"]),
        ),
    ],
)
def test_work_beside_a_stub_is_an_attempt(state, found):
    assert found == state


@pytest.mark.parametrize(
    ("program", "unwritten"),
    [
        ('"""Say it."""\nimport sys\nm = [[1, -2]]\ndef given(m):\n    return m[0]\n# YOUR CODE HERE\n', True),
        ("# YOUR CODE HERE\nfor line in open('a'):\n    pass", False),
        ("total = sum([1])\n# YOUR CODE HERE", False),
        ("def main():\n    print(1)\n# YOUR CODE HERE", False),
        ("# YOUR CODE HERE\ndef main():\n    return 1", False),
    ],
)
def test_a_program_with_code_of_its_own_is_no_stub(program, unwritten):
    assert (source.program_state(program) is StubState.UNWRITTEN) == unwritten


@pytest.mark.parametrize(
    ("before", "after", "leftover"),
    [("'Doc.'", "pass", False), ("rows = []", "return rows", False), ("m.sort()", "", True), ("", "return m[0]", True)],
)
def test_a_raise_among_real_code_is_a_leftover(before, after, leftover):
    cell = f"%time 1\ndef f(m):\n    {before}\n    raise NotImplementedError()\n    {after}"
    assert source.stub_state(cell, 4) == (StubState.LEFTOVER if leftover else StubState.UNWRITTEN)


@pytest.mark.parametrize(
    ("text", "title", "points", "is_optional"),
    [
        ("## 1. Mines (3 points)\n### Hints", "1. Mines", 3, False),
        ("## **Mines** [1.5 pts] ##\r\n### A point of style", "Mines", 1.5, False),
        ("## Mines (optional, 2 marks)\n```\n# A comment (9 points)\n```", "Mines (optional)", 2, True),
        ("## Bonus: mines\n### Hints", "Bonus: mines", None, True),
        ("## Optional arguments (1 point)", "Optional arguments", 1, False),
        ("## Mines (not optional)", "Mines (not optional)", None, False),
    ],
)
def test_a_task_has_one_heading(text, title, points, is_optional):
    heading = source.task_heading(source.headings(text))
    assert (heading.title, heading.points, heading.is_optional) == (title, points, is_optional)


@pytest.mark.parametrize(
    "cell", [*BINDING, "!ls", "a[0] = !ls", "a = \\\n  %pwd", "len?", "?len", "np.*load*?", ",print a", "/print 1"]
)
def test_a_cell_that_holds_no_magic_is_one_that_ipython_leaves_alone(shell, cell):
    lines = cell.splitlines(keepends=True)
    assert source.may_hold_magic(cell) or shell.input_transformer_manager.do_token_transforms(lines) == lines


def test_commands_are_the_magics_and_shell_lines():
    cell = "%run a.py\nif a:\n    !ls -l\nb, c = %time 1, 2\nd = 7 % 2\nlen?\n# %pwd"
    assert source.commands(cell) == ["%run a.py", "!ls -l", "%time 1, 2"]
