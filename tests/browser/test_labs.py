"""Each released lab works in JupyterLab: run it untouched, type an answer, click and drag."""

import re

import pytest
from playwright.sync_api import expect

from browser.driving import Notebook, button, copy_lab, model_answer, press


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("labs")


@pytest.fixture(scope="module")
def server(jupyterlab, folder):
    return jupyterlab(folder)


@pytest.fixture(scope="module")
def page(browser):
    """One page for all three labs, since loading JupyterLab is the slowest step."""
    return browser.new_page()


@pytest.fixture
def open_lab(page, server, folder):
    """Opens a lab and runs it untouched, which must raise nothing and bring up every explorer."""
    opened = []

    def open_lab(lab):
        page.set_viewport_size({"width": 1200, "height": 1000})
        opened.append(notebook := Notebook(page, server, copy_lab(lab, folder)))
        notebook.run_all()
        code = [cell for cell in notebook.cells() if cell["cell_type"] == "code"]
        assert all(cell["execution_count"] for cell in code if cell["source"])
        assert not [o for cell in code for o in cell["outputs"] if "traceback" in o or o.get("name") == "stderr"]
        explorers = [name for cell in code for name in re.findall(r"explore\.(?!still)(\w+)\(", cell["source"])]
        assert len(explorers) >= 5
        for name in explorers:
            expect(notebook.explorer(name)).to_contain_text(re.compile("not attempted yet|Press the button"))
        return notebook

    yield open_lab
    for notebook in opened:
        notebook.shut_down()


def expect_picture(explorer, words):
    expect(explorer.get_by_role("img")).to_have_accessible_name(re.compile(re.escape(words)))


def test_programs_are_rerun_on_what_is_clicked_and_dragged(open_lab):
    notebook = open_lab("lab1_grids")
    for task in ("halloween", "bingo", "tic_tac_toe"):
        notebook.run(task, model_answer("lab1_grids", task))

    building = notebook.explorer("halloween")
    notebook.drag(building, "Floors", 1)
    expect_picture(building, "Lit: 8, 10, 18, 20, 24, 26.")

    card = notebook.explorer("bingo")
    press(card, "row 4, column 4")
    expect(card).to_contain_text("prints Valid")
    notebook.drag(card, "Number", 1)
    expect(card).to_contain_text("prints Not valid")

    game = notebook.explorer("tic_tac_toe")
    for turn, (row, column) in enumerate([(0, 0), (1, 0), (0, 1), (1, 1), (0, 2)]):
        press(game, f"row {row}, column {column}")
        expect_picture(game, f"{'OX'[turn % 2]} to play")
    expect(game).to_contain_text("prints X")
    press(game, "Undo")
    expect(game).to_contain_text("prints ?")


def test_a_maze_follows_clicks_and_outlives_a_broken_answer(open_lab):
    notebook = open_lab("lab2_mazes")
    notebook.run("solvable", "def isSolvableMaze(m):\n    while True:\n        pass")
    maze = notebook.explorer("maze")
    press(maze, "Run my code again")
    expect(maze).to_contain_text("a loop that never ends")

    for task in ("random_maze", "solvable", "trace_path"):
        notebook.run(task, model_answer("lab2_mazes", task))
    maze = notebook.explorer("maze")
    notebook.drag(maze, "Rows", 1)
    notebook.drag(maze, "Columns", 1)
    expect_picture(maze, "15 by 30")
    expect(maze).to_contain_text("isSolvableMaze returns True")
    # The buttons must lie over the cells that are drawn, also when a narrow window shrinks the picture.
    notebook.page.set_viewport_size({"width": 700, "height": 1000})
    for verdict in ("False", "True"):
        floor = notebook.explorer("maze").locator("svg rect").first
        floor.scroll_into_view_if_needed()
        box = floor.bounding_box()
        notebook.page.mouse.click(box["x"] + box["width"] * 29.5 / 30, box["y"] + box["height"] * 14.5 / 15)
        expect(maze).to_contain_text(f"isSolvableMaze returns {verdict}")
    expect(maze.get_by_role("img")).to_have_count(1)
    notebook.drag(maze, "Rows", 0)
    expect(maze.locator(".labkit-cells button")).to_have_count(30)
    reader = notebook.page.context.new_cdp_session(notebook.page)
    spoken = reader.send("Accessibility.getFullAXTree")["nodes"]
    reader.detach()
    assert "row 0, column 29" in {node.get("name", {}).get("value") for node in spoken}

    route = notebook.explorer("route")
    press(route, "Run my code again")
    expect(route).to_contain_text("unbroken route")
    route.get_by_role("button", name="Play").click()
    expect(route).to_contain_text(re.compile(r"Step [1-9]\d* of"))
    route.get_by_role("button", name="Pause").click()

    notebook.run("find_maze", "def findSolvableMaze(r, c):\n    while True:\n        print(createRandomMaze(r, c))")
    search = notebook.explorer("search")
    press(search, "Start the search")
    expect(search).to_contain_text(re.compile("Tries: [1-9]"))
    notebook.run("transpose", "print('cells', 'still run')")
    expect(notebook.cell("transpose")).to_contain_text("cells still run")
    press(notebook.explorer("search"), "Stop")
    expect(search).to_contain_text("Stopped.")

    notebook.run("minor_matrix", model_answer("lab2_mazes", "minor_matrix"))
    right = model_answer("lab2_mazes", "det")
    agrees_with_itself = f"{right}\nright = det\ndet = lambda m: -m[0][0] if len(m) == 1 else right(m)"
    for code, said in ((agrees_with_itself, "✗ Your det([[2, -2], [0, 4]]) returns -8"), (right, "✓ That is right")):
        notebook.run("det", code)
        expect(notebook.explorer("determinant")).to_contain_text(said)


def test_cards_follow_the_cells_and_a_failure_is_replayed_by_keyboard(browser, server, folder):
    path = copy_lab("lab1_grids", folder / "again")
    with browser.new_context(viewport={"width": 1200, "height": 1400}) as context:
        notebook = Notebook(context.new_page(), server, f"again/{path}")
        notebook.run("setup")
        notebook.run("bingo", model_answer("lab1_grids", "bingo"))
        notebook.restart()
        notebook.run("setup")
        notebook.run("bingo", "rows = [[1, 2], [3, 4]]\nrows[1][0] = 9\nprint('Valid')")
        expect(notebook.cell("bingo").locator(".cm-lineNumbers")).to_be_visible()
        notebook.run("bingo_checks")
        card = notebook.cell("bingo_checks").locator(".labkit-card")
        expect(card).to_contain_text("Put %%writefile bingo.py back")

        card.get_by_text("Step through it").focus()
        for key in ("Enter", "Tab", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
            notebook.page.keyboard.press(key)
        expect(card.locator(".bar:visible")).to_contain_text("Step 3 of 4. Line 3 is next.")
        expect(card.locator(".new:visible")).to_have_text(["9"])

        notebook.run("explore.numbering(")
        notebook.run("numbering", model_answer("lab1_grids", "numbering"))
        expect(notebook.explorer("numbering")).to_contain_text("The first row of your result is")
        expect(notebook.cell("explore.numbering(").locator(".labkit-still")).to_be_hidden()
        notebook.command("docmanager:save")
        notebook.shut_down()

        reopened = Notebook(context.new_page(), server, f"again/{path}")
        cell = reopened.cell("explore.numbering(")
        expect(cell.get_by_text("model not found")).to_be_attached()
        expect(cell.get_by_text("model not found")).to_be_hidden()
        expect(cell.locator(".labkit-still img")).to_be_visible()
        expect(cell.locator(".labkit-still")).to_contain_text("The first row of your result is")
        reopened.shut_down()


def test_the_review_explorers_show_the_students_results(open_lab):
    notebook = open_lab("lab3_review")
    for task in ("count_mines", "freq_count", "farey", "poker"):
        notebook.run(task, model_answer("lab3_review", task))

    field = notebook.explorer("minefield")
    press(field, "row 0, column 0")
    expect_picture(field, "The counts: 9 9 2")

    nesting = notebook.explorer("nesting")
    nesting.get_by_label("List", exact=True).fill("[[5], [[5, 5]]]")
    notebook.page.keyboard.press("Enter")
    expect(nesting).to_contain_text("[[0, 0], [1, 1], [2, 2]]")

    farey = notebook.explorer("farey")
    notebook.drag(farey, "n", 1)
    expect(farey).to_contain_text("279 fractions")

    poker = notebook.explorer("poker")
    poker.get_by_title("8h", exact=True).press("Space")
    expect(poker).to_contain_text("'Three of a Kind'")

    right = model_answer("lab3_review", "count_mines")
    notebook.type("count_mines", right.replace("9", "8"))
    notebook.add_below("count_mines_checks", right)
    notebook.restart()
    notebook.run_all()
    line = notebook.cell("progress").locator("div:has(> b:text-is('count_mines'))")
    expect(line).to_contain_text(re.compile("✗ count_mines.*2 different versions"))

    notebook.page.set_viewport_size({"width": 800, "height": 700})
    card = notebook.cell("count_mines_checks").locator(".labkit-card")
    card.get_by_text("Step through it").click()
    card.locator("input").nth(30).check()
    card.locator(".player").evaluate("player => player.scrollIntoView()")
    for part in (".bar:visible", ".line.h30", ".variables .part:visible"):
        for shown in card.locator(part).all() or [card.locator(part)]:
            expect(shown).to_be_in_viewport(ratio=0.95)


def test_a_card_says_where_to_look_unasked_or_at_a_press(page, server, folder):
    notebook = Notebook(page, server, copy_lab("lab2_mazes", folder / "searched").replace("lab2", "searched/lab2", 1))
    notebook.run("setup")
    notebook.run("transpose", "def transpose(m):\n    return [[row[j] for row in m] for j in range(len(m))]")
    check = """import labkit.notebook.where_to_look as search
search.UNASKED_SECONDS = {}
check = Check("transpose", points=1)
check.agrees_with(lambda m: [*map(list, zip(*m))], on=[[[1] * n] * 2 for n in range(1, 10)], about="sizes")
check.report()  # Searched."""
    notebook.add_below("transpose_checks", check.format(60))
    notebook.run("# Searched.")
    expect(card := notebook.cell("# Searched.")).to_contain_text("Look at line 2")
    notebook.run("# Searched.", check.format(0))
    expect(card.get_by_text("Stuck?")).to_be_hidden()
    expect(card).not_to_contain_text("Look at line 2")
    press(card, "Show me where to look")
    expect(card).to_contain_text("Look at line 2")
    notebook.run("# Searched.")
    expect(button(card, "Show me where to look")).to_be_visible()
    notebook.restart()
    expect(card.get_by_text("Stuck?")).to_be_visible()
    notebook.shut_down()
