"""The site works in Chromium, under a sub-path, with every outside request refused. It is built once."""

import io
import json
import re
import shutil
import tomllib
import zipfile

import pytest
from playwright.sync_api import expect

from browser.driving import press
from browser.hosting import SiteNotebook, hosted
from builders import LABS, ROOT, cell_of, graded, lab_of, run, tree
from gridlab.authoring.site.build import for_the_site
from gridlab.lab.answers import model_answers

ODD_FILES = {"odd.json": b'{"2": 1.0, "1": 12345678901234567890}', "latin.csv": b"caf\xe9\r\n", ".lines.jsonl": b"1\n2"}
TEN_TIMES_THE_FLOOR = "str(floor) + str(apartment)", "str(10 * floor + apartment)"
SCRATCH = "warmup_indexes"  # A cell of lab 1 that is free to play in.


@pytest.fixture(scope="module")
def course(released_course, tmp_path_factory):
    root = shutil.copytree(released_course, tmp_path_factory.mktemp("site") / "course")
    with zipfile.ZipFile(root / "release/lab1_grids.zip", "a") as handout:
        for name, content in ODD_FILES.items():
            handout.writestr(f"lab1_grids/{name}", content)
    shutil.copy(root / "source/lab2_mazes/lab2_mazes.ipynb", root / "release/lab2_mazes")  # As if solved in place.
    return root


@pytest.fixture(scope="module")
def site(course):
    output = course.with_name("www") / "first year" / "labs"
    run("gridlab", "site", "--course", course, "--output", output)
    return output


@pytest.fixture(scope="module")
def host(site):
    with hosted(site.parents[1]) as host:
        yield host


def visit(context, host, title):
    page = context.new_page()
    page.goto(f"{host.address}/first%20year/labs/")
    expect(page.get_by_role("main")).to_contain_text("in this browser only")
    page.get_by_role("link", name=title).click()
    return SiteNotebook(page)


@pytest.fixture(scope="module")
def first_lab(browser, host):
    """One page serves many tests, since starting Python is the slowest step."""
    with host.visitor(browser) as context:
        notebook = visit(context, host, "Lab 1")
        notebook.run("setup")
        yield notebook


@pytest.fixture(autouse=True)
def nothing_is_asked_from_outside(host):
    yield
    asked, host.outside[:] = host.outside[:], []
    assert not asked


def answers_of(lab):
    return {cell.id: source for cell, source in model_answers(lab_of(lab)).items()}


def shown_by(notebook, code, cell=SCRATCH):
    notebook.put({cell: code})
    notebook.run(cell)
    return notebook.cell(cell).locator(".jp-OutputArea")


def test_the_site_holds_no_answer_hidden_input_or_mistake(site):
    files = tree(site)
    with zipfile.ZipFile(io.BytesIO(files["pyodide/labkit-1-py3-none-any.whl"])) as wheel:
        ours = {name: wheel.read(name) for name in wheel.namelist()}
    ours |= {name: content for name, content in files.items() if name.startswith("files/")}
    assert not [name for name in [*files, *ours] if re.search(r"(^|/)(hidden|reference)/|\.toml$", name)]
    text = b"\n".join(ours.values()).decode(errors="replace").replace("\\n", "\n").replace('\\"', '"')
    assert not re.search("BEGIN (SOLUTION|HIDDEN)|from hidden|gridlab.reference", text)
    mistakes = [
        code
        for path in ROOT.glob("source/*/hidden/*.toml")
        for known in tomllib.loads(path.read_text(encoding="utf-8")).get("wrong", [])
        for code in ([known["code"]] if isinstance(known["code"], str) else known["code"])
    ]
    assert len(mistakes) > 100
    assert not [code for code in mistakes if len(code) > 120 and code.strip() in text]


@pytest.mark.parametrize(
    "code",
    [
        "while True: pass",
        "while True:\n    try:\n        while True: pass\n    except: pass",
        "import time\ntime.sleep(1000)",
        "while True: print('again')",
    ],
)
def test_an_endless_cell_is_stopped(first_lab, code):
    expect(shown_by(first_lab, f"# time limit: 1\n{code}")).to_contain_text("Look for a loop that never ends")


@pytest.mark.parametrize(
    ("body", "said"),
    [("while True: pass", "a loop that never ends"), ("return sum(numbering() for _ in [1])", "kept calling itself")],
)
def test_an_endless_answer_fails_its_check_and_python_lives_on(first_lab, body, said):
    shown_by(first_lab, f"def numbering(*sizes):\n    {body}", "numbering")
    first_lab.run("numbering_checks")
    expect(first_lab.cell("numbering_checks")).to_contain_text(said)


def test_the_wait_for_typing_is_not_counted(first_lab):
    first_lab.put({SCRATCH: "# time limit: 3\nprint([input('Name? ').upper(), sum(n for n in range(10**5))])"})
    first_lab.cell(SCRATCH).locator(".jp-InputPrompt").click()
    first_lab.page.keyboard.press("Control+Enter")
    box = first_lab.page.locator(".jp-Stdin-input")
    box.fill("ada")
    first_lab.page.wait_for_timeout(3200)
    box.press("Enter")
    expect(first_lab.cell(SCRATCH)).to_contain_text("['ADA', 4999950000]")


def test_one_python_is_started_and_it_imports_from_the_labs_folder(first_lab):
    assert first_lab.page.evaluate("[...jupyterapp.serviceManager.kernels.running()].length") == 1
    code = "with open('mine.py', 'w') as file: file.write('x = 6 * 7')\nimport mine\nprint('got', mine.x)"
    expect(shown_by(first_lab, code)).to_contain_text("got 42")


def test_data_files_keep_their_bytes(first_lab):
    code = f"print({{name: open(name, 'rb').read() for name in {[*ODD_FILES]}}})"
    expect(shown_by(first_lab, code)).to_contain_text(str(ODD_FILES))


def test_another_package_is_sought_in_pyodides_distribution(first_lab, host):
    expect(shown_by(first_lab, "%%writefile plot.py\nimport numpy as np")).to_contain_text("could not be fetched")
    [asked] = set(host.outside)
    assert re.fullmatch(r"https://.*/pyodide/v[\d.]+/full/numpy-.*\.whl", asked)
    host.outside.clear()


def test_practice_finds_a_known_mistake_and_gives_its_hint(first_lab):
    shown_by(first_lab, answers_of("lab1_grids")["numbering"].replace(*TEN_TIMES_THE_FLOOR), "numbering")
    first_lab.run("numbering_checks")
    expect(first_lab.cell("numbering_checks")).to_contain_text(re.compile("practice.*from the tenth apartment", re.S))


def test_a_syntax_error_is_named_first_by_a_line_number_that_is_on_show(first_lab):
    shown_by(first_lab, "def numbering(floors, apartments):\n    return 1 +", "numbering")
    expect(first_lab.cell("numbering").locator(".cm-lineNumbers")).to_be_visible()
    first_lab.run("numbering_checks")
    expect(first_lab.cell("numbering_checks")).to_contain_text("numbering: its cell stopped with SyntaxError on line 2")


def test_a_failed_check_can_be_stepped_through_and_searched(first_lab):
    shown_by(first_lab, answers_of("lab1_grids")["numbering"].replace("floors + 1", "floors"), "numbering")
    shown_by(first_lab, "import labkit.notebook.where_to_look as search\nsearch.UNASKED_SECONDS = 0")
    first_lab.run("numbering_checks")
    card = first_lab.cell("numbering_checks")
    card.get_by_text("Step through it").click()
    card.locator("label:visible", has_text="Next").click()
    expect(card.get_by_text("Step 2 of").locator("visible=true")).to_be_visible()
    press(card, "Show me where to look")
    expect(card).to_contain_text("Look at line 7")


def test_solved_work_outlives_a_reload_and_a_newer_site_and_earns_its_marks(first_lab, site, course, tmp_path):
    notebook, page, answers = first_lab, first_lab.page, answers_of("lab1_grids")
    notebook.put({**answers, SCRATCH: "", "sudoku_run": "", "numbering": ""})
    notebook.type("numbering", answers["numbering"])
    notebook.add_below("numbering_checks", second_version := "def numbering(floors, apartments):\n    return []")
    notebook.run_all()
    expect(notebook.cell("progress")).to_contain_text(re.compile("5 of 5.*2 different versions of numbering"))
    notebook.cell(second_version).locator(".jp-InputPrompt").click()
    notebook.command("notebook:delete-cell")
    notebook.run("progress")
    expect(notebook.cell("progress")).to_contain_text("5 of 5")
    expect(notebook.cell("progress")).not_to_contain_text("different versions")
    notebook.put({SCRATCH: "'my own try'"})
    notebook.add_below("numbering", "My notes")
    notebook.command("notebook:change-cell-to-markdown")
    expect(notebook.cell("halloween_picture").locator(".jp-OutputArea img")).to_be_visible()
    press(game := notebook.explorer("tic_tac_toe"), "row 0, column 0")
    expect(game.get_by_role("img")).to_have_accessible_name(re.compile("O to play"))

    published = site / "files/lab1_grids/lab1_grids.ipynb"
    newer = json.loads(published.read_bytes())
    cell_of(newer, "hand_in")["source"] = "A corrected sentence."
    renamed = cell_of(newer, "numbering")
    renamed["id"] = renamed["metadata"]["nbgrader"]["grade_id"] = "renamed"
    published.write_bytes(for_the_site(json.dumps(newer).encode(), published))
    expect(page.locator(".gridlab-state")).to_have_text("Saved in this browser only.")
    notebook.reload()
    assert {key: notebook.source(key) for key in answers} == answers
    assert notebook.source("hand_in") != "A corrected sentence."
    notebook.run("numbering_checks")
    expect(notebook.cell("numbering_checks")).to_contain_text("Python does not know Check yet")

    handed_in = notebook.download(tmp_path)
    assert handed_in.name == "lab1_grids.ipynb"
    shutil.copytree(tmp_path, course / "submitted/s001/lab1_grids")
    student = graded(course, "lab1_grids")["s001"]
    assert (student["score"], student["notes"], student["flagged"]) == (15, [], False)

    page.get_by_role("button", name="Update, keeping my answers").click()
    expect(page.locator(".gridlab-work")).to_contain_text("up to date")
    assert {key: notebook.source(key.replace("numbering", "renamed")) for key in answers} == answers
    assert (notebook.source("hand_in"), notebook.source(SCRATCH)) == ("A corrected sentence.", "'my own try'")
    cells = notebook.cells()
    assert (len(cells), cells[cells.index(cell_of({"cells": cells}, "renamed")) + 1]["source"]) == (
        len(newer["cells"]) + 1,
        "My notes",
    )


def test_an_upload_brings_work_from_elsewhere_and_destroys_none(first_lab, tmp_path):
    notebook, bar = first_lab, first_lab.page.locator(".gridlab-work")
    notebook.put({"bingo": "# from elsewhere"})
    carried = notebook.download(tmp_path)
    notebook.put({"bingo": "# written here"})
    (tmp_path / "notes.ipynb").write_text("[1, 2]")
    for wrong, said in [
        (tmp_path / "notes.ipynb", "is not a notebook"),
        (ROOT / "release/lab2_mazes/lab2_mazes.ipynb", "another lab"),
    ]:
        notebook.upload(wrong)
        expect(bar).to_contain_text(said)
        assert notebook.source("bingo") == "# written here"
    notebook.upload(carried)
    expect(bar).to_contain_text("lab1_grids.ipynb is open.")
    assert notebook.source("bingo") == "# from elsewhere"
    notebook.page.goto(bar.get_by_role("link", name="a copy").evaluate("link => link.href"))
    notebook.wait()
    assert notebook.source("bingo") == "# written here"
    notebook.page.close()


@pytest.mark.parametrize(
    ("lab", "explorer", "button", "said"),
    [(LABS[1], "search", "Start the search", "Tries: [1-9]"), (LABS[2], "minefield", "row 0, column 0", "board9921")],
)
def test_the_model_answers_pass_the_other_labs(browser, host, lab, explorer, button, said):
    with host.visitor(browser) as context:
        notebook = visit(context, host, f"Lab {lab[3]}")
        notebook.put(answers_of(lab))
        notebook.run_all()
        outputs = [output for cell in notebook.cells() for output in cell.get("outputs", [])]
        assert not [output for output in outputs if "traceback" in output or output.get("name") == "stderr"]
        expect(notebook.cell("progress")).to_contain_text(re.compile(r"\b(\d+) of \1 tasks"))
        expect(notebook.cell("progress")).to_contain_text("A person marks")  # Only the saved notebook tells that.
        press(view := notebook.explorer(explorer), button)
        expect(view).to_contain_text(re.compile(said))
