"""Remake the pictures in docs/images from the released labs and a sample class. Run: python docs/screenshots.py

With --review FOLDER, save every picture, check and explorer of every lab there instead, in both themes.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser.driving import NO_BROWSER, Notebook, chromium, find_browser, model_answer, press, serve
from builders import cell_of, edited, hand_in, lab_of, run, solved
from desk_course import serving
from gridlab.authoring.starter import start_course
from gridlab.disk import write_files
from gridlab.lab.answers import sample_class

IMAGES = Path(__file__).parent / "images"
LABS = ["lab1_grids", "lab2_mazes", "lab3_review"]
WRONG_MINES = """def count_mines(board):
    counts = [[9 * cell for cell in row] for row in board]
    for r, row in enumerate(board):
        for c, cell in enumerate(row):
            if cell == 0:
                for y in (r - 1, r, r + 1):
                    for x in (c - 1, c, c + 1):
                        if y < len(board) and x < len(row):
                            counts[r][c] += board[y][x]
    return counts"""
WRONG_SUMS = [
    "def row_sums(table):\n    return [sum(x for x in row if x > 0) for row in table]",
    "def row_sums(table):\n    sums = []\n    for row in table:\n        sums.append(sum(max(x, 0) for x in row))\n"
    "    return sums",
]
DRAWN_MAZE = """import matplotlib.pyplot as plt


def beautifyMaze(m):
    rows, columns = len(m), len(m[0])
    plt.figure(figsize=(columns / 2, rows / 2))
    plt.imshow(m, cmap="Greys", vmax=1.3)
    plt.text(0, 0, "in", ha="center", va="center")
    plt.text(columns - 1, rows - 1, "out", ha="center", va="center")
    plt.xticks([])
    plt.yticks([])
    plt.show()"""


def best_of_mazes(notebook):
    maze = notebook.explorer("maze")
    notebook.drag(maze, "Rows", 1)
    notebook.drag(maze, "Columns", 1)
    expect(maze.get_by_title("row 14, column 29")).to_be_visible()
    expect(maze).to_contain_text("unbroken route")
    save(maze, IMAGES / "maze.png")
    save(notebook.explorer("product"), IMAGES / "product.png")


def best_of_review(notebook):
    set_theme(notebook, "dark")
    save(notebook.explorer("poker"), IMAGES / "poker.png")
    set_theme(notebook, "light")
    notebook.run("count_mines", WRONG_MINES)
    notebook.run("count_mines_checks")
    output = notebook.cell("count_mines_checks").locator(".jp-OutputArea-output", has_text="Step through it")
    expect(output.get_by_text("Hint.")).to_be_visible()
    save(output, IMAGES / "check.png")


def graded_class(course, lab, size, change=lambda notebook: None):
    """The demo's class, with `change` made to each notebook."""
    for student, files in sample_class(lab_of(lab, course), size):
        write_files(course / "submitted" / student / lab, edited(files, change))
    run("gridlab", "grade", lab, "--jobs", 1, "--course", course)


def pages(browser, course):
    graded_class(course, "lab3_review", 12)
    run("gridlab", "feedback", "lab3_review", "--jobs", 1, "--course", course)
    shots = {
        "feedback": ("feedback/s008/lab3_review/lab3_review.html", 720, 1370),
        "report": ("reports/lab3_review/report.html", 1000, 1160),
    }
    for name, (path, width, height) in shots.items():
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto((course / path).as_uri())
        save(page, IMAGES / f"{name}.png")


def desk(browser, course):
    graded_class(course, "lab2_mazes", 4, lambda notebook: cell_of(notebook, "pretty_maze").update(source=DRAWN_MAZE))
    with serving(course, lab="lab2_mazes") as link:
        page = seated(browser, link)
        page.get_by_role("link", name="Make it beautiful").click()
        page.wait_for_url("**/questions/*/*")
        page.keyboard.press("a")
        page.get_by_label("Comment").fill("Easy to follow.\n\nMark the way in and out.")
        page.get_by_role("button", name="Save and go on").click()
        expect(page.get_by_text("Answer 2 of 4")).to_be_visible()
        page.keyboard.type("12q")
        save(page, IMAGES / "desk.png")


def group(browser, course):
    run("gridlab", "new", "lab4", "--course", course)
    run("gridlab", "release", "lab4", "--course", course)
    for number, answer in enumerate([*WRONG_SUMS, *WRONG_SUMS, "def row_sums(table):\n    return []", None], 1):
        hand_in(course, "lab4", f"s{number:03}", solved(lab_of("lab4", course), row_sums=answer))
    run("gridlab", "grade", "lab4", "--jobs", 1, "--course", course)
    with serving(course) as link:
        page = seated(browser, link)
        page.get_by_role("link", name="2 groups").click()
        page.get_by_role("link", name="fails on").first.click()
        page.get_by_label("Hint for their pages").fill("Which numbers of a row does your code count?")
        save(page, IMAGES / "group.png")


def seated(browser, link):
    page = browser.new_page(viewport={"width": 1366, "height": 680})
    page.goto(link)
    page.get_by_label("Your name").fill("Marker A")
    page.keyboard.press("Enter")
    return page


def review(notebook, folder):
    for name, label in {"density": "Start the experiment", "odds": "Start dealing"}.items():
        if any(f"explore.{name}()" in cell["source"] for cell in notebook.cells()):
            press(explorer := notebook.explorer(name), label)
            expect(explorer).not_to_contain_text("Press the button")
            explorer.get_by_role("button", name=label).wait_for()
    folder.mkdir(parents=True, exist_ok=True)
    for theme in ("light", "dark"):
        set_theme(notebook, theme)
        for number, cell in enumerate(notebook.cells()):
            if any("data" in output for output in cell.get("outputs", [])):
                output = notebook.cell(cell["id"]).locator(".jp-OutputArea")
                save(output, folder / f"{theme}-{number:03}-{cell['id']}.png")


def set_theme(notebook, theme):
    notebook.page.emulate_media(color_scheme=theme)
    expect(notebook.page.locator("body")).to_have_attribute("data-jp-theme-light", str(theme == "light").lower())
    expect(notebook.page.locator("#jupyterlab-splash")).to_have_count(0)


def save(element, path):
    """`element` may be a whole page."""
    page = getattr(element, "page", element)
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    element.screenshot(path=path, animations="disabled")
    print(path)


def solved_labs(browser, course, labs):
    """Each lab in JupyterLab, run with the model answers. Only a real release has the practice checks' hints."""
    run("gridlab", "release", *labs, "--course", course)
    with serve(course / "release") as server:
        for lab in labs:
            page = browser.new_page(viewport={"width": 1000, "height": 1100}, device_scale_factor=1.5)
            notebook = Notebook(page, server, f"{lab}/{lab}.ipynb")
            for cell in notebook.cells():
                if cell["metadata"].get("nbgrader", {}).get("solution") and cell["cell_type"] == "code":
                    notebook.type(cell["id"], model_answer(lab, cell["id"]))
                elif "nbval-skip" in cell["metadata"].get("tags", []):
                    notebook.type(cell["id"], "# This cell would wait for typing.")
            notebook.run_all()
            yield lab, notebook
            notebook.shut_down()
            page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--review", type=Path, metavar="FOLDER")
    review_folder = parser.parse_args().review
    if not find_browser():
        sys.exit(NO_BROWSER)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        start_course(course := Path(folder, "course"))
        if review_folder:
            for lab, notebook in solved_labs(browser, course, LABS):
                review(notebook, review_folder / lab)
            return
        best = {"lab2_mazes": best_of_mazes, "lab3_review": best_of_review}
        for lab, notebook in solved_labs(browser, course, best):
            best[lab](notebook)
        pages(browser, course)
        desk(browser, course)
        group(browser, course)


if __name__ == "__main__":
    main()
