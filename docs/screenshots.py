"""Remake the pictures in docs/images from the released labs and the demo. Run: python docs/screenshots.py

With --review FOLDER, save every picture, check and explorer of every lab there instead, in both themes.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser.driving import NO_BROWSER, Notebook, chromium, copy_lab, find_browser, model_answer, press, serve

IMAGES = Path(__file__).parent / "images"
LABS = ["lab1_grids", "lab2_mazes", "lab3_review"]
WRONG_MINES = "def count_mines(board):\n    return [[9 * cell for cell in row] for row in board]"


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
    save(notebook.cell("count_mines_checks").locator(".jp-OutputArea-output").first, IMAGES / "check.png")


def pages(browser, folder):
    subprocess.run([sys.executable, "-m", "gridlab", "demo", "--output", folder], check=True, capture_output=True)
    shots = {
        "feedback": ("feedback/s008/lab3_review/lab3_review.html", 720, 1200),
        "report": ("reports/lab3_review/report.html", 1000, 1160),
    }
    for name, (path, width, height) in shots.items():
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto((folder / path).as_uri())
        page.screenshot(path=IMAGES / f"{name}.png")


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
    element.page.mouse.move(0, 0)
    element.page.evaluate("document.activeElement.blur()")
    element.screenshot(path=path, animations="disabled")
    print(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--review", type=Path, metavar="FOLDER")
    review_folder = parser.parse_args().review
    if not find_browser():
        sys.exit(NO_BROWSER)
    best = {"lab2_mazes": best_of_mazes, "lab3_review": best_of_review}
    with tempfile.TemporaryDirectory() as folder, serve(folder) as server, chromium() as browser:
        for lab in LABS if review_folder else best:
            page = browser.new_page(viewport={"width": 1000, "height": 1100}, device_scale_factor=1.5)
            notebook = Notebook(page, server, copy_lab(lab, Path(folder)))
            for cell in notebook.cells():
                if cell["metadata"].get("nbgrader", {}).get("solution") and cell["cell_type"] == "code":
                    notebook.type(cell["id"], model_answer(lab, cell["id"]))
                elif "nbval-skip" in cell["metadata"].get("tags", []):
                    notebook.type(cell["id"], "# This cell would wait for typing.")
            notebook.run_all()
            review(notebook, review_folder / lab) if review_folder else best[lab](notebook)
            notebook.shut_down()
            page.close()
        if not review_folder:
            pages(browser, Path(folder, "demo"))


if __name__ == "__main__":
    main()
