"""A card describes the notebook as it stands. A real kernel gets the requests that JupyterLab would send."""

import itertools
import os
import re
import time

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbgrader.utils import compute_checksum
from nbgrader.validator import Validator

CLOCK = itertools.count(1)
STUB = "    # YOUR CODE HERE\n    raise NotImplementedError()"
DOUBLE = "def double(n):\n    return 2 * n"
HELLO = "%%writefile hello.py\nprint('hi')"
LAB = {
    "setup": "from labkit import Check, Given, explore, progress",
    "double": f"def double(n):\n{STUB}",
    "double_checks": "check = Check('double', points=1)\ncheck.example(2, gives=4)\ncheck.report()",
    "hello": "%%writefile hello.py\nname = 'hi'.strip()\n# YOUR CODE HERE",
    "hello_checks": "check = Check('hello.py', points=1)\ncheck.example(Given(), gives='hi')\ncheck.report()",
    "why_text": "## 3. Say why (1 point, marked by a person)",
    "why": "YOUR ANSWER HERE",
    "four_text": "## 4. Four times (optional, 1 point)",
    "four": f"def four(n):\n    n = abs(n)\n{STUB}",
    "four_checks": "check = Check('four', points=1)\ncheck.example(2, gives=8)\ncheck.report()",
    "progress": "progress('double', 'hello.py', 'four')",
}


def save(folder, **sources):
    """Save the lab with these answers."""
    cells = []
    for key, source in LAB.items():
        make = nbformat.v4.new_markdown_cell if key.endswith(("_text", "why")) else nbformat.v4.new_code_cell
        cells.append(cell := make(source, id=key))
        graded, solution = key.endswith(("_checks", "why")), key in ("double", "hello", "why", "four")
        if graded or solution:
            cell.metadata.nbgrader = {"grade": graded, "solution": solution, "grade_id": key, "points": 1}
            cell.metadata.nbgrader |= {"schema_version": 3, "locked": not solution, "cell_type": cell.cell_type}
            cell.metadata.nbgrader["checksum"] = compute_checksum(cell)
        cell.source = sources.get(key, source)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "lab.ipynb")
    os.utime(folder / "lab.ipynb", (next(CLOCK),) * 2)  # Two saves may fall within one tick of the real clock.


class Student:
    def __init__(self, folder):
        self.folder = folder
        save(folder)
        self.manager, self.client = start_new_kernel(cwd=str(folder))
        self.run("setup")

    def run(self, key, source=None, deleted=(), typed=None):
        """Run a cell, and give the text of its outputs."""
        content = {"code": source or LAB[key], "silent": False, "allow_stdin": True, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": key, "deletedCells": deleted})
        self.client.shell_channel.send(request)
        if typed:
            self.client.get_stdin_msg(timeout=60)
            typed(self.client)
        texts = []
        while True:
            message = self.client.get_iopub_msg(timeout=60)
            said = message["content"]
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                if said.get("execution_state") == "idle":
                    return re.sub(r"\x1b\[[\d;]*m", "", "".join(texts))
                texts += [said.get("text", ""), said.get("data", {}).get("text/plain", ""), *said.get("traceback", ())]

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    student = Student(tmp_path_factory.mktemp("lab"))
    yield student
    student.close()


@pytest.fixture
def restarted(tmp_path):
    """A new kernel, beside a right program that an earlier one wrote."""
    (tmp_path / "hello.py").write_text("print('hi')")
    student = Student(tmp_path)
    yield student
    student.close()


def test_a_new_kernel_claims_nothing_about_cells_that_it_has_not_run(restarted):
    save(restarted.folder, double=DOUBLE, hello=HELLO)
    assert restarted.run("progress").splitlines() == [
        "0 of 3 tasks pass their visible checks. 3 could not be checked yet. A person marks 1 more. "
        "Choose Run All Cells. If that stops at an error, mend that cell and choose it again.",
        "double: its check cell has not been run since the kernel started",
        "hello.py: its check cell has not been run since the kernel started",
        "3. Say why: a person marks this. It was not attempted yet when the notebook was last saved",
        "four (optional): its check cell has not been run since the kernel started",
    ]
    for task in ("double", "hello"):
        assert "its cell has not been run since the kernel started" in restarted.run(f"{task}_checks")
    restarted.run("double", "def double(n)\n    return 2 * n")
    assert "`def double(n)` stopped with SyntaxError on line 1" in restarted.run("progress")
    assert restarted.run("double_checks").startswith(
        "double: its cell stopped with SyntaxError on line 1\n\ndef double(n)\n\nPython says: expected ':'."
    )

    restarted.run("hello", "print('bye')")
    card = restarted.run("hello_checks")
    assert "the check does not pass" in card
    assert "Put %%writefile hello.py back" in card
    assert "bye" in restarted.run("try", "%run hello.py")


def test_a_program_is_judged_from_its_cell_and_not_from_an_edited_file(student):
    student.run("hello", "%%writefile hello.py\nprint('bye')")
    (student.folder / "hello.py").write_text("print('hi')")
    card = student.run("hello_checks")
    assert "does not pass" in card
    assert "differs from its cell" in card


def test_a_stub_with_the_teachers_code_is_not_attempted_but_a_silent_answer_is(student):
    for task, more in (("hello", "\nname.upper()"), ("four", "\n    return 4 * n")):
        student.run(task)
        assert "not attempted yet" in student.run(f"{task}_checks")
        student.run(task, LAB[task] + more)
        assert "does not pass" in (card := student.run(f"{task}_checks"))
    assert "Line 4, in four:  raise NotImplementedError()" in card


def test_a_syntax_error_is_named_before_what_follows_from_it(student):
    student.run("four", "def four(n):\n    return 2 * double(n)")
    for code in ("def double(n):\nreturn 2 * n", "def double(n):\n    pass\nreturn 2 * n"):
        student.run("double", code)
        assert re.match(r"four: the cell of double stopped with \w+Error on line [23]", student.run("four_checks"))
    student.run("double", "deff double(n): return 2 * n")
    assert "double: its cell stopped with SyntaxError on line 1" in student.run("try", "explore.farey('double')")


def test_a_line_is_cited_by_the_number_beside_its_cell(student):
    student.run("double", "\n\ndef double(n):\n    return n / 0")
    assert "Line 4, in double:  return n / 0" in student.run("double_checks")
    student.run("hello", "%%writefile hello.py\nx = 1\nx / 0")
    assert "Line 3, in hello.py:  x / 0" in student.run("hello_checks")


def test_a_mended_helper_is_not_blamed(student):
    student.run("double", "def double(n):\n    return n")
    student.run("double_checks")
    student.run("four", "def four(n):\n    return double(n)")
    assert "four uses double" in student.run("four_checks")
    student.run("double", DOUBLE)
    assert "four uses double" not in student.run("four_checks")


def test_what_no_cell_defines_any_more_is_gone_for_the_check_only(student):
    student.run("scratch", "from math import *\ndef twice(n):\n    return 2 * n")
    student.run("double", "def double(n):\n    return floor(twice(n))")
    assert "the check passes" in student.run("double_checks")
    assert "Python remembers floor" in student.run("double_checks", deleted=["scratch"])
    assert student.run("try", "twice(4)") == "8"
    student.run("double", "def double(n):\n    return 4 if globals()['__name__'] == '__main__' else 0")
    assert "the check passes" in student.run("double_checks")

    student.run("double", DOUBLE)
    student.run("scratch", "def double(n):\n    return 0")
    assert "2 different versions of it\n\nKeep just one. Or save" in student.run("double_checks")
    assert "the check passes" in student.run("double_checks", deleted=["scratch"])
    student.run("double", "def double(n):\n    return 2 *")
    assert "stopped with SyntaxError on line 2" in student.run("double_checks")


def test_an_answer_that_was_changed_but_not_run_is_not_passed(student):
    save(student.folder, double="def double(n): 'an earlier draft'")
    student.run("double", DOUBLE)
    assert "the check passes" in student.run("double_checks")
    save(student.folder, double="def double(n): return 0")
    assert "has changed since it was last run" in student.run("double_checks")
    student.run("double", "def double(n): return 0")
    assert "does not pass" in student.run("double_checks")


def test_where_to_look_names_the_line_and_never_the_change(student):
    ask = "where_to_look('double')"
    wrong = "def double(n):\n    total = n\n    total = total - n\n    return total"
    student.run("double", wrong)
    student.run("double_checks")
    assert "too few cases" in student.run("try", ask)
    many = "check.agrees_with(lambda n: 2 * n, on=range(9), about='small')\ncheck.report()"
    check = LAB["double_checks"].replace("check.report()", many)
    for seconds in (0, 60):
        student.run("try", f"import labkit.notebook.where_to_look as search; search.UNASKED_SECONDS = {seconds}")
        assert ("Look at line 3" in student.run("double_checks", check)) == bool(seconds)
    assert "Look at line 3:  total = total - n" in (said := student.run("try", ask))
    assert "+ n" not in said
    assert said.startswith("Trying small changes")
    assert student.run("try", "where_to_look(double)") == student.run("try", "where_to_look(check)") == said
    assert re.search("These have been run: .*double", student.run("try", "where_to_look('Double')"))
    for answer, words in (("import os\n" + wrong, "your files"), (DOUBLE, "nothing to look for")):
        student.run("double", answer)
        assert words in student.run("try", ask)


def test_where_to_look_never_blames_an_answer_for_its_helper(restarted):
    many = "check.agrees_with(lambda n: 4 * n, on=range(9), about='small')\ncheck.report()"
    check, ask = LAB["four_checks"].replace("check.report()", many), "where_to_look('four')"
    restarted.run("try", "import labkit.notebook.where_to_look as search; search.UNASKED_SECONDS = 60")
    restarted.run("double", "def double(n):\n    return n")
    restarted.run("four", "def four(n):\n    return 2 * double(n) + 0 * n")  # Both of its numbers could make up for it.
    assert "four uses double, and the mistake may be there" in restarted.run("four_checks", check)
    restarted.run("double", DOUBLE)
    restarted.run("double_checks")
    for helper, said in (
        ("def double(n):\n    return n", "fails its own checks"),
        (LAB["double"], "is not written yet"),
    ):
        restarted.run("double", helper)
        for shown in (restarted.run("four_checks", check), restarted.run("try", ask)):
            assert f"four uses double, which {said}" in shown
            assert "Look at" not in shown
    restarted.run("four", "def four(n):\n    return None")
    assert restarted.run("try", ask).endswith("A search for a small change that mends this cell found none.")


def test_a_variable_counts_as_it_was_at_its_check_cell(student):
    student.run("double", "double = 4")
    student.run("double_checks", "check = Check('double', points=1)\ncheck.equals(4)\ncheck.report()")
    student.run("try", "double = 0")
    assert "double: the check passes" in student.run("progress")
    student.run("double", "double = 5")
    assert "double: its check cell has not been run since its answer was" in student.run("progress")


def test_progress_follows_a_lab_whose_tasks_were_renamed_or_dropped(student):
    shown = student.run("progress", "progress('twice', 'hello.py', 'dropped')")
    assert re.findall(r"^(\w[^:\n]*):", shown.partition("\n")[2], re.MULTILINE) == [
        *("double", "hello.py", "3. Say why", "four (optional)")
    ]


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("list = []\nprint('hi')\nexit()\nprint('more')", r"^hi\n$"),
        ("while True:\n    pass", "still running after a few seconds"),
        ("while True:\n    print('x' * 999)", r"not shown.\s+It kept printing"),
        ("x = 1\nx / 0", r"ZeroDivisionError(?!.*labkit).*x / 0"),
        ("print(", "SyntaxError"),
    ],
)
def test_run_is_safe_and_leaves_no_variables(student, code, shown):
    student.run("try", "import labkit.notebook.run_magic as magic; magic.SECONDS = 0.5")
    student.run("hello", f"%%writefile hello.py\n{code}")
    output = student.run("try", "%run hello.py")
    assert re.search(shown, output, re.DOTALL), output[-2000:]
    assert len(output) < 25_000
    assert student.run("try", "list('a'), 'x' in dir()") == "(['a'], False)"


def test_run_waits_for_a_slow_typist(student):
    student.run("try", "import labkit.notebook.run_magic as magic; magic.SECONDS = 0.3")
    student.run("hello", "%%writefile hello.py\nprint(input('Name: ') * 2)")
    assert student.run("try", "%run hello.py", typed=lambda client: time.sleep(1.2) or client.input("a")) == "aa\n"


def test_a_file_of_helpers_can_still_be_loaded_with_run(student):
    student.run("scratch", "%%writefile tools.py\ndef tool():\n    return 7")
    student.run("try", "%run tools.py")
    assert student.run("try", "tool()") == "7"


def test_validate_shows_the_card_and_not_partial_credit(tmp_path):
    save(tmp_path, double=DOUBLE)
    errors = [cell["raw_error"] for cell in Validator().validate(str(tmp_path / "lab.ipynb"))["failed"]]
    assert [error.partition("\n")[0] for error in errors] == [
        *("hello.py: not attempted yet", "You did not provide a response.", "four: not attempted yet")
    ]
