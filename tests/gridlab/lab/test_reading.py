"""A source in text or with no metadata, and the files that must not lie beside a submission."""

import json
import re
import shutil

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

from builders import LABS, ROOT, graded, hand_in, lost_points, run, solved
from gridlab.authoring.handout import Stays, handout_of
from gridlab.authoring.release import prepare_release
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.lab.reading import read_source_notebook
from gridlab.lab.source import load_source
from small_labs import ANSWER, code, notebook_of, source_with

SEARCH = """def search(x, seq):
    ### BEGIN SOLUTION
    return sum(item < x for item in seq)
    ### END SOLUTION"""
CHECK = 'check = Check("search", points=2)\ncheck.example(5, [1, 4, 10], gives=2)\ncheck.report()'
IMPORTS = "from labkit import Check, Given, Steps, progress"
HW = f"""# %% [markdown]
# # Searching

# %%
{IMPORTS}

# copy the list
# why?
SORTED = [1, 4, 10]

# %%
{SEARCH}

# %%
search(5, [1, 7])

# %%
{CHECK}

# %%
# %%writefile twice.py
### BEGIN SOLUTION
print(2 * int(input()))
### END SOLUTION

# %%
check = Check("twice.py", points=1)
check.example(Given(typed="4"), gives="8")
check.report()

# %%
### BEGIN SOLUTION
total = sum(SORTED)
### END SOLUTION

# %%
check = Check("total", points=0.5)
check.satisfies(lambda n: None if n == 15 else "No.", about="the sum", weight=None)
check.report()

# %%
class Box:
    def __init__(self):
        self.items = []

    ### BEGIN SOLUTION
    def size(self):
        return len(self.items)
    ### END SOLUTION

# %%
check = Check("Box", points=1)
check.example(Steps("Box().size()"), gives=0)
check.report()

# %%
{ANSWER}

# %%
# 1 point
assert squares([1, 2]) == 5

# %%
# negatives, 2 points
### BEGIN HIDDEN TESTS
assert squares([-4]) == 16
### END HIDDEN TESTS

# %% [markdown]
# ## Why?
# marked by a person: why, 1 point
# ### BEGIN SOLUTION
# Because it is sorted.
# ### END SOLUTION
# ## A picture

# %%
# marked by a person: picture, 3 points
### BEGIN SOLUTION
print("*" * len(SORTED), file=open("stars.txt", "w"), flush=True)
### END SOLUTION

# %%
open("stars.txt").read()

# %%
progress()
"""
POINTS = {"search": 2, "twice": 1, "total": 0.5, "Box": 1, "squares": 1, "negatives": 2, "why": 1, "picture": 3}


def lab_in(root, files):
    write_files(root / "source/hw", {n: c if isinstance(c, bytes) else c.encode() for n, c in files.items()})
    shutil.copy(ROOT / "nbgrader_config.py", root)
    return load_source(open_course(root), "hw")


def percent(*cells):
    return "".join(f"# %%\n{cell}\n\n" for cell in cells)


def written_as(form, text=HW):
    notebook = jupytext.reads(text.replace("# copy the list\n# why?", "# # copy the list\n# # why?"), "py:percent")
    notebook.metadata.clear()
    return jupytext.writes(notebook, form)


def labels(source):
    return [(c.id, c.grade_id, c.points, c.model) for c in source.lab.notebooks[0].cells if c.grade_id]


@pytest.fixture(scope="module")
def hw(tmp_path_factory):
    return lab_in(tmp_path_factory.mktemp("hw"), {"hw.py": HW})


def test_each_kind_of_task_follows_from_what_its_cells_hold(hw):
    assert {key: cell.points for key, (_, cell) in hw.lab.tasks.items()} == POINTS
    cells = hw.lab.notebooks[0].cells
    assert [c.grade_id for c in cells if c.is_answer] == [name for name in POINTS if name != "negatives"]
    assert [c.source for c in cells if c.is_demonstration] == ["search(5, [1, 7])", "progress()"]
    assert [c.source for c in cells if c.kind == "markdown"][1:] == ["## Why?", "YOUR ANSWER HERE", "## A picture"]
    assert "total = ...  # YOUR CODE HERE" in [c.source for c in cells]
    assert cells[1].is_locked
    assert "\n# copy the list\n# why?\n" in cells[1].source
    release = prepare_release(hw)
    assert (release.faults, [*release.handout.notebooks], release.handout.files) == ([], ["hw.ipynb"], {})
    nbformat.validate(release.handout.notebooks["hw.ipynb"])


@pytest.mark.parametrize(
    "files",
    [
        lambda: {"hw.ipynb": written_as("ipynb")},
        lambda: {"hw.md": written_as("md")},
        lambda: {"hw.md": written_as("md:myst")},
        lambda: {"hw.py": HW, "hw.ipynb": written_as("ipynb", HW.replace("# copy", "copy").replace("# why?", "why?"))},
        lambda: {"hw.py": HW.replace("# %%writefile", "%%writefile").replace("\n", "\r\n").encode("utf-8-sig")},
        lambda: {
            "hw.py": HW,
            "README.md": written_as("md"),
            "notes.md": "```python\n1\n```",
            "tools.py": "# %%\nx = 1",
        },
    ],
)
def test_every_form_of_a_source_is_the_same_lab(hw, tmp_path, files):
    source = lab_in(tmp_path, files())
    assert labels(source)[1:] == labels(hw)[1:]
    assert [notebook.name for notebook in source.notebooks] == ["hw"]
    assert not {"hw.py", "hw.md"} & {*source.lab.files, *handout_of(source).files}


def test_a_pair_that_differs_is_refused_with_both_remedies(tmp_path):
    text = percent(IMPORTS, SEARCH, CHECK)
    with pytest.raises(GridlabError, match=r"(?s)differ at cell 3 \(`check = .*Delete the one.*jupytext .* --output"):
        lab_in(tmp_path, {"hw.ipynb": written_as("ipynb", text), "hw.py": text.replace("points=2", "points=3")})


def test_ids_and_marks_outlast_edits_to_other_cells(hw, tmp_path):
    added = percent("import math", SEARCH.replace("search", "find"), IMPORTS + "\n" + CHECK.replace("search", "find"))
    later = lab_in(tmp_path, {"hw.py": added + HW.replace("## Why?", "## How so?").replace("4, 10]\n", "4, 10]  # \n")})
    assert {label[:3] for label in labels(hw)} <= {label[:3] for label in labels(later)}
    assert lost_points(later.lab, solved(hw.lab))[1].keys() == {"find"}


def test_metadata_counts_beside_cells_that_have_none(tmp_path):
    plain = [nbformat.v4.new_code_cell(text) for text in (IMPORTS, SEARCH, ANSWER.replace("squares", "more"))]
    cells = [*plain[:2], code(CHECK, "q1_checks", points=5, locked=True), code(ANSWER, "q2", solution=True)]
    cells += [code("# 2 points\nassert squares([2]) == 4"), plain[2], code("assert more([1]) == 1", "q3", points=1)]
    lab = lab_in(tmp_path, {"hw.ipynb": notebook_of(*cells)}).lab
    found = {key: (notebook.answer_to(cell).grade_id, cell.points) for key, (notebook, cell) in lab.tasks.items()}
    assert found == {"q1": ("q1", 5), "q2": ("q2", 2), "q3": ("q3_answer", 1)}


def test_a_notebook_that_was_labelled_by_hand_is_read_as_it_stands(tmp_path):
    source_with(tmp_path, code("import math"), code("assert math.pi > 3"), code(CHECK))
    for path in [tmp_path / "source/hw/hw.ipynb", *(ROOT / "source" / lab / f"{lab}.ipynb" for lab in LABS)]:
        assert read_source_notebook([path], open_course(tmp_path).config) == nbformat.read(path, 4)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([SEARCH], r"cell 1 \(`def search\(x, seq\):`\) is an answer that nothing marks"),
        ([SEARCH, CHECK.replace("search", "serch")], "cell 2 .* checks serch, which no answer above it defines"),
        (["def search(x, seq): return 2", CHECK], "cell 2 .* checks search, which no answer"),
        ([SEARCH, CHECK, CHECK], "cell 3 .* has the id search_checks, as cell 2"),
        ([SEARCH, CHECK.replace("points=2", "points=n")], "cell 2 .* as a plain number"),
        ([SEARCH, "assert search(1, []) == 0"], "cell 2 .* is a test with no points"),
        ([SEARCH + "\n" + CHECK], "cell 1 .* holds both an answer and its tests"),
        (["# marked by a person\n" + SEARCH], "cell 1 .* needs a name and points"),
        (["# marked by a person: a, 1 point\nx = 1"], "cell 1 .* has no model answer"),
        ([SEARCH.replace("END", "FINISH"), CHECK], "cell 1 .* no end solution statement"),
        (["%%writefile hw.py\n" + SEARCH], "cell 1 .* would write over the lab itself"),
    ],
)
def test_an_unclear_cell_is_named(tmp_path, cells, said):
    with pytest.raises(GridlabError, match=f"hw.py is not a valid source notebook: {said}"):
        lab_in(tmp_path, {"hw.py": percent(*cells)})


def test_a_model_answer_that_fails_is_traced_to_its_cells(tmp_path):
    cells = IMPORTS, "SEQ = open('lost.txt').read()", SEARCH, CHECK.replace("[1, 4, 10]", "SEQ")
    stopped, failed = prepare_release(lab_in(tmp_path, {"hw.py": percent(*cells)})).faults
    assert stopped.startswith("cell 2 (`SEQ = open('lost.txt').read()`) of hw.py stops with FileNotFoundError")
    assert re.search(r"Its test is cell 4 .* of hw.py. It runs apart .* define SEQ in it", failed)


def test_no_submission_can_reach_a_file_with_answers_though_hidden_tests_have_what_they_need(tmp_path):
    other_way = "def squares(xs):\n    return sum(map(lambda x: x**2, xs))"
    files = {"solutions.py": other_way, "old/draft.txt": ANSWER, "model.py": f"import power\n{other_way}"}
    files |= {"power.py": "TWO = 2", "key.csv": "16", "solved.ipynb": notebook_of(code(other_way))}
    hidden = "from model import squares as right\nassert squares([4]) == right([4]) == int(open('key.csv').read())"
    tests = f"# To be solved.\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    source = source_with(tmp_path, tests=tests, files=files)
    lab = source.lab
    assert (lab.files.keys(), [notebook.name for notebook in lab.notebooks]) == ({"power.py", "key.csv"}, ["hw"])
    assert handout_of(source).stays["solutions.py"] is Stays.ANSWERS
    assert not lost_points(lab, solved(lab))[1]
    for answer in ("from solutions import *", "def squares(xs):\n    import model\n    return model.squares(xs)"):
        assert lost_points(lab, solved(lab, squares=answer))[1]["squares"].score == 0


def test_nbgraders_own_commands_work_on_a_lab_in_text(tmp_path):
    lab = lab_in(tmp_path, {"hw.py": percent(IMPORTS, SEARCH, CHECK)}).lab
    run("nbgrader", "generate_assignment", "hw", cwd=tmp_path)
    assert "Success" in run("nbgrader", "validate", "source/hw/hw.py", cwd=tmp_path).stdout
    assert "FAILED" in run("nbgrader", "validate", "release/hw/hw.ipynb", cwd=tmp_path).stdout
    hand_in(tmp_path, "hw", "s001", solved(lab))
    for command in ("autograde", "generate_feedback", "generate_solution"):
        run("nbgrader", command, "hw", cwd=tmp_path)
    assert graded(tmp_path, "hw")["s001"]["score"] == 2
    assert (tmp_path / "feedback/s001/hw/hw.html").is_file()
    cells = json.loads((tmp_path / "solution/hw/hw.ipynb").read_bytes())["cells"]
    assert "".join(cells[1]["source"]) == SEARCH
    assert cells[2]["outputs"]


def test_run_all_reaches_the_end_of_an_untouched_lab_whose_every_task_is_not_attempted(hw):
    said = run("gridlab", "release", "--course", hw.course.root).stdout
    assert re.search(r"The checks catch \d+ of \d+ mutants", said)
    folder = hw.course.folder("release", "hw")
    notebook = nbformat.read(folder / "hw.ipynb", 4)
    notebook.cells.insert(2, nbformat.v4.new_code_cell("progress()"))
    # As in Jupyter, where a demonstration runs too.
    NotebookClient(notebook, skip_cells_with_tag="none", resources={"metadata": {"path": folder}}).execute()
    first, last = (notebook.cells[k].outputs[0].data["text/plain"].splitlines() for k in (2, -1))
    assert len(first) == len(last) == 1 + len(POINTS)
    assert last[0] == "0 of 6 tasks pass their visible checks. A person marks 2 more."
    assert all("not attempted" in line for line in last[1:]), last
    result, _ = lost_points(hw.lab, {"hw.ipynb": nbformat.writes(notebook).encode()})
    assert {task.score for task in result.tasks.values()} == {0}
    assert {task.verdict.status for task in result.tasks.values() if task.verdict} == {"unattempted"}
