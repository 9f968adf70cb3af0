"""How long a click on a 15×30 maze takes, with the model answers. Run: python benchmarks/redraw.py [--browser]

Exits with 1 if the median click takes 100 ms or more.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from labkit import explore
from labkit.runner.perform import answers

ROOT = Path(__file__).parents[1]
LAB, TASKS = "lab2_mazes", ("solvable", "trace_path")
LIMIT_MS = 100
# Each cell is clicked twice, so that the maze stays much as it began.
CLICKS = [cell for cell in random.Random(0).sample(range(450), 50) for _ in range(2)]
# From the click until the frame after the new picture has arrived.
TIMED_CLICK = """button => new Promise(done => {
    const start = performance.now();
    const watcher = new MutationObserver(() => {
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    });
    watcher.observe(button.closest('.labkit-stage').querySelector('.widget-html-content'), {childList: true});
    button.click();
})"""


def in_kernel() -> list[float]:
    """Both answers, the picture and the widgets' new state."""
    for cell in json.loads((ROOT / "source" / LAB / f"{LAB}.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["id"] in TASKS:
            exec("".join(cell["source"]), answers())
    explorer = explore.maze()
    explorer.controls["Rows"].value, explorer.controls["Columns"].value = 15, 30
    assert "A route of" in repr(explorer), explorer
    times = []
    for cell in CLICKS:
        start = time.perf_counter()
        explorer.cells.index = cell
        times.append(1000 * (time.perf_counter() - start))
    return times


def in_browser() -> list[float]:
    """All that, the way there and back, and the painting."""
    sys.path.insert(0, str(ROOT / "tests"))
    from browser import driving

    if not driving.find_browser():
        sys.exit(driving.NO_BROWSER)
    with tempfile.TemporaryDirectory() as folder, driving.serve(folder) as server, driving.chromium() as browser:
        notebook = driving.Notebook(browser.new_page(), server, driving.copy_lab(LAB, Path(folder)))
        notebook.run_all()
        for task in TASKS:
            notebook.run(task, driving.model_answer(LAB, task))
        maze = notebook.explorer("maze")
        notebook.drag(maze, "Rows", 1)
        notebook.drag(maze, "Columns", 1)
        maze.get_by_title("row 14, column 29").hover()
        notebook.page.wait_for_timeout(2000)
        # Looking a button up by its role would keep the page busy for longer than the click does.
        buttons = [maze.locator(".labkit-cells button").nth(cell).element_handle() for cell in CLICKS]
        times = []
        for button in buttons:
            notebook.page.wait_for_timeout(300)
            times.append(button.evaluate(TIMED_CLICK))
        return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browser", action="store_true", help="also measure from click to paint in JupyterLab")
    results = {"in the kernel": in_kernel} | ({"click to paint": in_browser} if parser.parse_args().browser else {})
    medians = []
    for label, measure in results.items():
        times = measure()
        medians.append(statistics.median(times))
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"15×30 maze, {label}: median {medians[-1]:.0f} ms, 95th percentile {slow:.0f} ms, {len(times)} clicks")
    return int(max(medians) >= LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())
