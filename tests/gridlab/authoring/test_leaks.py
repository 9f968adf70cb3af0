import gzip
import html
import io
import zipfile

import pytest

from gridlab.authoring.handout import handout_of
from gridlab.authoring.leaks import leaks_in
from small_labs import ANSWER, BODY, HIDDEN, code, notebook_of, source_with, text

WHOLE = f"def squares(xs):\n    {BODY}\n"
ONE_LINE = "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION"
PROSE = "Floats are rounded at every step, so the errors add up."


def leaks(root, *cells, **options):
    source = source_with(root, *cells, settings='hand_out = ["*"]', **options)
    return "\n".join(leaks_in(source, handout_of(source)))


def zipped(name, content):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return data.getvalue()


def test_a_file_with_an_answer_or_a_hidden_test_is_named_whatever_its_form(tmp_path):
    files = {
        "copy.py": WHOLE,
        "restyled.py": WHOLE.replace("    ", "\t").replace(" * ", "*").replace("= 0", "= 0  # so far\r"),
        "renamed.py": WHOLE.replace("squares", "helper"),
        "commented.py": "".join(f"# {line}\n" for line in WHOLE.splitlines()),
        "draft.py": WHOLE.replace("total = 0", "total = 0.0"),
        "short.py": "def square(x):\n    return x * x",
        "wide.txt": WHOLE.encode("utf-16"),
        "saved.json": notebook_of(code(WHOLE)),
        "page.html": f"<pre>{html.escape(WHOLE).replace('total', '<span>total</span>')}</pre>",
        "old.zip": zipped("hw.py", WHOLE),
        "old.py.gz": gzip.compress(WHOLE.encode()),
        "tests.py": HIDDEN.partition("\n")[0],
        "paired.py": "# ### BEGIN SOLUTION",
        "notes.md": f"Q2: {PROSE} That is all.",
        "same.py": "def inputs():\n    return [1]",
    }
    tasks = code(ONE_LINE, "square", solution=True), text(PROSE, "why", solution=True, points=1)
    said = leaks(tmp_path, *tasks, files=files | {"hidden/inputs.py": files["same.py"]})
    assert [name for name in files if f"{name} h" not in said and f"{name} is a copy" not in said] == []


def test_a_cell_with_an_answer_or_a_hidden_test_is_named(tmp_path):
    cells = [code(WHOLE), text(f"Hint:\n```python\n{WHOLE}```"), code(HIDDEN), text(f"`{HIDDEN.splitlines()[1]}`")]
    said = leaks(tmp_path, *cells)
    assert [f"cell {n} of hw.ipynb holds the" in said for n in range(1, 6)] == [True] * 4 + [False]
    for cell in cells:
        cell.metadata.tags = ["worked-example"]
    assert leaks(tmp_path, *cells) == ""


def test_markers_that_nbgrader_does_not_know_are_refused(tmp_path):
    markers = [
        *(
            "### START HIDDEN TESTS",
            "### BEGIN HIDDEN TEST",
            "### begin hidden tests",
            "#BEGIN_HIDDEN_TESTS (2 points)",
        ),
        *("### BEIGN HIDEN TESTS ###", "### BEGIN  HIDDEN TESTS", "# HIDDEN TESTS START", "### Begin Solution"),
        *("x = 1  # end solution", "### BEGIN SOLUTON", "=== begin marking scheme ===", "# HIDDEN TESTS"),
        *("### HIDDEN TESTS BELOW", "assert squares([7]) == 49  # HIDDEN"),
        "### Secret ones\nassert squares([7]) == 49\n### END HIDDEN TESTS",
    ]
    cells = [
        code(f"{marker}\nassert squares([3]) == 9", f"t{n}", points=1, locked=True) for n, marker in enumerate(markers)
    ]
    said = leaks(tmp_path, *cells)
    assert [marker for n, marker in enumerate(markers) if f"cell t{n} of hw.ipynb has" not in said] == []


@pytest.mark.parametrize("step", ["ClearSolutions", "ClearHiddenTests"])
def test_a_course_that_turns_off_a_step_is_refused(tmp_path, step):
    assert "has the marker" in leaks(tmp_path, config=f"c.{step}.enabled = False")


def test_a_file_that_solves_a_task_in_other_words_goes_only_if_it_is_listed(tmp_path):
    files = {"solutions.py": "def squares(xs):\n    return sum(x**2 for x in xs)", "buggy.py": "def squares(xs): 0"}
    for settings, refused in [("", ["solutions.py"]), ('hand_out = ["solutions.py"]', [])]:
        source = source_with(
            tmp_path, text("Mend buggy.py. We post solutions.py later."), files=files, settings=settings
        )
        assert [line.split()[0] for line in leaks_in(source, handout_of(source))] == refused


def test_an_honest_lab_passes(tmp_path):
    example = WHOLE.replace("squares", "add_up").replace(" * x", "")
    cells = [
        text(f"## Hidden tests\nStart the solution with a loop, as here:\n```\n{example}```\nEnd with `return total`."),
        text("So `squares([-4]) == 16`, and `assert squares([-4]) == 16` passes. Why? (a) " + PROSE),
        code(f"# Start your solution below\n# Find solution\n{example}"),
        code("def area(x):\n    return x * x"),
        code(f"# Find the bug:\n{WHOLE.replace('= 0', '= 1')}"),
        code(ONE_LINE, "square", solution=True),
        code(
            "# hidden tests\n### BEGIN HIDDEN TESTS\nassert squares([1, 2]) == 5\n### END HIDDEN TESTS", "t", points=1
        ),
        code("import math\nresult = None", "setup", solution=True),
        text(PROSE, "why", solution=True, points=1),
    ]
    helpers = f"import math\nresult = None\n{example}\ndef check(result):\n    assert isinstance(result, int)\n"
    files = {"helpers.py": helpers, "stub.py": ANSWER.partition("###")[0] + "pass", "a.bin": bytes(range(256)) * 99}
    assert leaks(tmp_path, *cells, files=files) == ""
