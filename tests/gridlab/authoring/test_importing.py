"""`gridlab import`. The marks that are expected of otter's tests are those that otter-grader 7 gives."""

import nbformat
import pytest
from nbformat.v4 import new_output, new_raw_cell

from builders import run, solved, tree
from gridlab.authoring.handout import handout_of
from gridlab.authoring.importing.draft import Trial
from gridlab.authoring.importing.from_otter import from_otter as laid_out
from gridlab.authoring.importing.importer import import_notebook
from gridlab.authoring.importing.otter_master import answer_in, read_master
from gridlab.authoring.importing.otter_tests import tests_of as converted
from gridlab.authoring.release import prepare_release
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.grading.workers import grade
from gridlab.lab.source import load_source
from small_labs import code, notebook_of, text

MARKERS = {f"BEGIN {kind}": f"END {kind}" for kind in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")}
MANUAL = "name: q5\nmanual: true\npoints: 3"
SQUARE = "def square(x):\n    return x * x  # SOLUTION"


def ran(source, shown="", printed=""):
    cell = code(source)
    cell.execution_count = 1
    cell.outputs = [new_output("stream", name="stdout", text=printed)] if printed else []
    cell.outputs += [new_output("execute_result", {"text/plain": shown}, execution_count=1)] if shown else []
    return cell


def configured(settings, source):
    return f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG\n{source}'


def block(kind, *cells, settings=""):
    return [new_raw_cell(f"# BEGIN {kind}\n{settings}"), *cells, new_raw_cell(f"# END {kind}")]


def question(settings, solution, *tests, prompt=()):
    solution = block("SOLUTION", code(solution) if isinstance(solution, str) else solution)
    return block("QUESTION", text("Do it."), *prompt, *solution, *block("TESTS", *tests), settings=settings)


def written(*tests, settings=""):
    cells = question(f"name: q\n{settings}", SQUARE, *tests)
    return converted(read_master(nbformat.v4.new_notebook(cells=cells), None).body[0], False, {"x"})


def bring(root, cells, files=None, **metadata):
    write_files(root / "old", {"master.ipynb": notebook_of(*cells, **metadata).encode(), **(files or {})})
    write_files(root / "course", {"nbgrader_config.py": b"", "source/.keep": b""})
    return import_notebook(open_course(root / "course"), root / "old/master.ipynb", "hw")


def source_in(root, name="hw"):
    return load_source(open_course(root / "course"), name)


def marks(lab, **answers):
    return {key: task.score for key, task in grade(lab, solved(lab, **answers)).result.tasks.items()}


@pytest.mark.parametrize(
    ("test", "right", "wrong"),
    [
        (ran("x == 2", "True"), ["x = 2.0"], ["x = 3", ""]),
        (code("x == 2"), ["x = 2"], ["x = 3"]),
        (ran("x > 2 and x < 9", "False"), ["x = 1"], ["x = 3"]),
        (ran("x", "9"), ["x = 9"], ["x = 9.0", "x = '9'"]),
        (ran("x", "1"), ["x = 1", "x = True"], ["x = 1.0"]),
        (ran("x", "True"), ["x = True"], ["x = 1", "x = 'True'"]),
        (ran("x, -x", "(2, -2)"), ["x = 2"], ["x = 3"]),
        (ran("x or 'é'", "'a'"), ["x = 'a'"], ["x = ''"]),
        (ran("x", "{'a', 'b'}"), ["x = {'b', 'a'}"], ["x = {'a'}"]),
        (ran("x = x + 1; x", "3"), ["x = 2"], ["x = 3"]),
        (ran("x += 1\nassert x == 3"), ["x = 2"], ["x = 3"]),
        (ran("y = '''a\n b'''\nx == y", "True"), [r"x = 'a\n b'"], ["x = 'a'"]),
        (ran("print(x)", printed="2\n"), ["x = '2'"], ["x = 3"]),
        (ran("x()", "2", "hi\n"), ["x = lambda: print('hi') or 2"], ["x = lambda: 2", "x = lambda: print('hi')"]),
        (ran("x()"), ["x = lambda: None"], ["x = lambda: 0", "x = lambda: print(1)"]),
        (ran("def test(x):\n    assert x == 2\n\ntest(x)  # IGNORE"), ["x = 2"], ["x = 3"]),
        (ran("def test(env):\n    y = env['x']\n    assert y == 2"), ["x = 2"], ["x = 3", ""]),
        (ran("def test(x):\n    return x == 2\ntest(x)", "True"), ["x = 2"], ["x = 3"]),
    ],
)
def test_a_test_keeps_its_meaning_and_leaves_the_variables_alone(test, right, wrong):
    [test] = written(test)
    for answer in right:
        exec(answer, names := {})
        before = names["x"]
        exec(test.code, names)
        assert names["x"] is before and "y" not in names
    for answer in wrong:
        with pytest.raises((AssertionError, NameError, KeyError)):
            exec(f"{answer}\n{test.code}", {})


@pytest.mark.parametrize(
    ("settings", "own", "points"),
    [
        ("", [None, None], [0.5, 0.5]),
        ("", [0, None], [0, 1]),
        ("", [2, None], [2, 0]),
        ("", [0, 0], [0, 0]),
        ("points: 4", [1, None, None], [1, 1.5, 1.5]),
        ("points: 4", [1, 1], [1, 1]),
        ("points: [1, 2]", [5, None], [1, 2]),
        ("points: {each: 2}", [None, None], [2, 2]),
    ],
)
def test_points_are_shared_out_as_otter_does(settings, own, points):
    tests = [ran(configured("" if n is None else f"points: {n}", "x == 1"), "True") for n in own]
    assert [test.points for test in written(*tests, settings=settings)] == points


def test_a_test_keeps_its_secrecy_and_its_messages():
    settings = 'hidden: true\nfailure_message: Say "two".\nsuccess_message: Good'
    tests = written(ran("# HIDDEN TEST\nx", "2"), ran("x  # hidden", "2"), ran(configured(settings, "x == 2"), "True"))
    assert [test.is_hidden for test in tests] == [True, False, True]
    assert tests[2].code == 'assert x == 2, "Say \\"two\\"."\nprint("Good")'


@pytest.mark.parametrize(
    ("source", "stub"),
    [
        (SQUARE, None),
        ("a, b = 1, 2 # SOLUTION\nc = 3 # SOLUTION NO PROMPT\na", "a, b = ...  # YOUR CODE HERE\na"),
        ("# BEGIN SOLUTION\na = 1\n# END SOLUTION\nb = 2", "...  # YOUR CODE HERE\nb = 2"),
        ('# BEGIN SOLUTION NO PROMPT\na = 1\n# END SOLUTION\n""" # BEGIN PROMPT\na = ?\n"""; # END PROMPT', "a = ?"),
        (
            "def f():\n    return g(\n        1,  # SOLUTION\n    )",
            "def f():\n    return g(\n        ...  # YOUR CODE HERE\n    )",
        ),
    ],
)
def test_students_get_the_prompt_that_otter_gave(source, stub):
    answer = answer_in(source, 1)
    assert answer.stub == stub and "PROMPT" not in answer.model
    compile(answer.model, "", "exec")


@pytest.fixture(scope="module")
def from_otter(tmp_path_factory):
    root = tmp_path_factory.mktemp("otter")
    settings = "files: [more, gone.csv, ../up.csv]\nautograder_files: [key.txt, told.txt]\nplugins: [limit]"
    total = "total = int(open('n.txt').read()) # SOLUTION\nprint('secret') # IGNORE"
    cells = [
        text(f"```otter\n# ASSIGNMENT CONFIG\n{settings}\ngenerate: {{seed: 42}}\n```\n# Title\n`n.txt`, `told.txt`"),
        code("import otter\ngrader = otter.Notebook()\nimport random"),
        code("## Ignore ##\nsecret = 1"),
        *question(
            "name: q1\npoints: 4",
            SQUARE,
            *(ran("callable(square)", "True"), ran("square(3)", "9")),
            *(ran("# HIDDEN\nsquare(-2.5) == 6.25", "True"), ran("%time square(2)", "4")),
        ),
        *question(
            "name: q2\nall_or_nothing: true",
            total,
            *(ran("total > 0", "True"), ran("# HIDDEN\ntotal == int(open('key.txt').read())", "True")),
        ),
        *question("name: q3", "roll = random.randint(1, 100) # SOLUTION", ran("roll", "np.int64(82)")),
        *question("name: q4\nmanual: true\npoints: 2", text("A secret."), prompt=block("PROMPT", text("_Why?_"))),
        code('grader.export("hw.ipynb")'),
        *block("QUESTION", *block("SOLUTION", code("y = 1 # SOLUTION"), text("secret")), settings=MANUAL),
    ]
    files = {"n.txt": b"7", "key.txt": b"7", "told.txt": b"", "more/a.txt": b"", "unused.txt": b"", "../up.csv": b""}
    imported = bring(root, cells, files)
    assert tree(root / "old").keys() == {"master.ipynb", *files} - {"../up.csv"}
    return imported, source_in(root)


@pytest.mark.parametrize(
    ("prose", "imported"),
    [
        ("**Question 1:** Square it.", "#### Question 1\n\nSquare it."),
        ("**1.2. Squares (1 point)**. Do it.", "#### 1.2. Squares (1 point)\n\nDo it."),
        *((same, same) for same in ["**Note:** Do it.", "**Question 1 (7 points)**", "**Step 1** Read.\n## Squares"]),
    ],
)
def test_a_questions_number_in_bold_becomes_its_heading(prose, imported):
    cells = question("name: q", SQUARE, ran("square(3)", "9"))
    cells[1] = text(prose)
    notebook, _ = laid_out(
        read_master(nbformat.v4.new_notebook(cells=cells), None), MARKERS, lambda _: Trial({}, frozenset())
    )
    assert [cell.source for cell in notebook.cells if cell.cell_type == "markdown"] == [imported]


def test_an_otter_master_is_released_without_its_secrets(from_otter):
    imported, source = from_otter
    assert imported.faults == prepare_release(source).faults == [] and source.lab.maximum == 11
    handout = handout_of(source)
    assert sorted(handout.files) == ["more/a.txt", "n.txt"]
    assert imported.files == ["hidden/told.txt", "key.txt", "more/a.txt", "n.txt"]
    shown = nbformat.writes(handout.notebooks["hw.ipynb"])
    assert "_Why?_" in shown and "total = ..." in shown
    assert [word for word in ("secret", "6.25", "otter", "x * x", "square(2)") if word in shown] == []


def test_what_is_not_carried_over_is_listed_by_cell(from_otter):
    listed = {1: "plugins|gone.csv was not found|up.csv lies outside|told.txt|seed", 2: "import otter", 3: "ignored"}
    listed |= {10: "The stub passes", 13: "A person must mark", 19: "ignored", 32: "compares values", 46: "export"}
    for cell, words in listed.items():
        said = " ".join(note.text for note in from_otter[0].notes if note.cell == cell)
        assert all(word in said for word in words.split("|")), from_otter[0].notes


@pytest.mark.parametrize(
    ("answers", "earned"),
    [
        ({"q1": "import warnings\ndef square(x):\n    warnings.warn('old')\n    return x**2"}, [1, 1, 1, 1, 1]),
        ({"q1": "def square(x):\n    return 3 * x", "q2": "total = 6", "q3": "roll = 5"}, [1, 1, 0, 0, 0]),
        ({"q1": None, "q2": None, "q3": None}, [0, 0, 0, 0, 0]),
    ],
)
def test_an_otter_master_gives_otters_marks(from_otter, answers, earned):
    got = marks(from_otter[1].lab, **answers)
    assert [got[key] for key in ("q1_1", "q1_2", "q1_3", "q2", "q3")] == earned and got["q1_by_hand"] is got[
        "q5"
    ] is None


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (question("name: q", SQUARE)[:-1], "cell 1 begins a block that never ends"),
        (question("name: q", SQUARE)[2:], "cell 1 has # BEGIN SOLUTION outside any question"),
        (question("points: 1", SQUARE), "no name"),
        (question("name: [q", SQUARE), "not YAML"),
        (question("name: q", SQUARE) + question("name: q", SQUARE), "as cell 1 does"),
        (question("name: q\npoints: two", SQUARE, ran("1", "1")), "'two' for points"),
        (question("name: q\npoints: [1, 2]", SQUARE, ran("1", "1")), "2 points for 1 tests"),
        (question("name: q", "# BEGIN SOLUTION\nx = 1"), "cell 4 .* without its partner"),
        ([text("# BEGIN QUESTION\nname: q")], "Make it a raw cell"),
        ([text("Do it.\n```\nBEGIN QUESTION\nname: q\n```")], "otter.assign.v0.convert"),
        ([code("x = 1")], "neither otter's questions nor nbgrader's metadata"),
        ([code("# YOUR CODE HERE", "x", solution=True, checksum="0")], "students' copy"),
    ],
)
def test_what_cannot_be_imported_is_refused_and_leaves_nothing(tmp_path, cells, message):
    with pytest.raises(GridlabError, match=message):
        bring(tmp_path, cells)
    assert not (tmp_path / "course/source/hw").exists()


def test_another_language_and_a_lab_that_exists_are_refused(tmp_path):
    with pytest.raises(GridlabError, match="written in R"):
        bring(tmp_path, question("name: q", SQUARE), kernelspec={"name": "ir", "display_name": "R", "language": "R"})
    write_files(tmp_path / "course/source/hw", {"mine.txt": b"mine"})
    with pytest.raises(GridlabError, match="already exists"):
        bring(tmp_path, question("name: q", SQUARE))
    assert tree(tmp_path / "course/source/hw") == {"mine.txt": b"mine"}


def test_release_points_to_import_which_makes_a_lab_that_it_releases(tmp_path):
    master = notebook_of(*question("name: q", SQUARE, ran("square(3)", "9"))).encode("utf-16")
    write_files(tmp_path, {"nbgrader_config.py": b"", "gridlab.toml": b"", "source/old/old.ipynb": master})
    assert "gridlab import" in run("gridlab", "release", "old", cwd=tmp_path, status=2).stderr
    assert "(1 point)" in run("gridlab", "import", "source/old/old.ipynb", "hw", cwd=tmp_path).stdout
    assert "Released hw" in run("gridlab", "release", "hw", cwd=tmp_path).stdout
    assert tree(tmp_path / "source/old") == {"old.ipynb": master}


HALVES = "def halves(n):\n    ### BEGIN SOLUTION\n    return [n / 2] * range(1, 99).index(n)\n    ### END SOLUTION"
IS_ODD = "def is_odd(n):\n    ### BEGIN SOLUTION\n    return n % 2 == 1\n    ### END SOLUTION"
TICKET = (
    "def ticket(given=[]):\n    ### BEGIN SOLUTION\n    given.append(0)\n    return len(given)\n    ### END SOLUTION"
)
HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS".format
SIMPLE = f'import math\nassert halves(1) == []  # None yet.\n{HIDDEN("assert [1.5, 1.5] == halves(3), 3")}\nprint("ok")'
REFUSES = "try:\n    halves(0)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError('no error')"


@pytest.fixture(scope="module")
def from_nbgrader(tmp_path_factory):
    root = tmp_path_factory.mktemp("nbgrader")
    tests = {"simple": SIMPLE, "refuses": REFUSES, "close": "assert math.isclose(halves(2)[0], 1)"}
    tests["secret"] = HIDDEN("assert halves(2) == [1]")
    cells = [
        code(HALVES, "halves", solution=True),
        *(code(source, name, points=1, locked=True) for name, source in tests.items()),
        code(IS_ODD, "is_odd", solution=True),
        code("assert is_odd(1) is True\nassert is_odd(2) is False", "odd", points=1, locked=True),
        code("assert is_odd(1)\nassert not is_odd(2)", "truthy", points=1, locked=True),
        code(TICKET, "ticket", solution=True),
        code("assert ticket() == 1\nassert ticket() == 2", "counts", points=1, locked=True),
    ]
    imported = bring(root, cells)
    write_files(root / "course/source/old", tree(root / "old"))
    return imported, source_in(root), source_in(root, "old").lab


def test_simple_asserts_become_examples_and_the_rest_stay(from_nbgrader):
    imported, source, old = from_nbgrader
    tests = {key: cell for key, (_, cell) in source.lab.tasks.items()}
    assert [key for key, cell in tests.items() if cell.check] == ["simple", "refuses", "odd", "counts"]
    assert [note.cell for note in imported.notes if note.cell] == [4, 5, 8]
    assert all(cell.check or cell.full == old.tasks[key][1].full for key, cell in tests.items())
    assert "check.example(1, gives=[])  # None yet." in tests["simple"].source
    assert "1.5" in tests["simple"].full and "1.5" not in tests["simple"].source
    assert prepare_release(source).faults == []


@pytest.mark.parametrize(
    "answers",
    [
        {},
        {"halves": "def halves(n):\n    return []", "is_odd": "def is_odd(n):\n    return n % 2"},
        {"halves": "def halves(n):\n    return (n / 2,) * (n - 1)", "is_odd": "is_odd = lambda n: n == 1 or None"},
        {"halves": "def halves(n):\n    return [n / 2 + 1e-12] * (n - 1)", "ticket": "def ticket():\n    return 1"},
    ],
)
def test_a_check_marks_just_as_its_asserts_did(from_nbgrader, answers):
    _, source, old = from_nbgrader
    assert marks(source.lab, **answers) == marks(old, **answers)
