"""How long the marking desk takes to save a mark and show the next answer, in a real browser.

python benchmarks/desk.py [--students 300] [--answers 60] [--course DIR]
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from browser.driving import chromium  # noqa: E402
from builders import lab_of, run  # noqa: E402
from desk_course import serving  # noqa: E402
from gridlab.disk import write_files  # noqa: E402
from gridlab.lab.answers import sample_class  # noqa: E402

LAB = "lab2_mazes"

# From the key going down to the frame after the one that first draws the next answer.
_STOPWATCH = """() => {
    window.timed = new Promise(done => {
        let start;
        addEventListener("keydown", event => start = event.timeStamp, {once: true, capture: true});
        new MutationObserver((_, observer) => {
            observer.disconnect();
            requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now() - start)));
        }).observe(document.querySelector("#view"), {childList: true});
    });
}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--answers", type=int, default=60, help="how many to mark")
    parser.add_argument("--course", type=Path, help="keep the course here, or use the one that is here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        course = options.course or Path(scratch, "course")
        if not course.exists():
            make_class(course, options.students)
        times = sorted(mark_answers(course, options.answers))
    most = times[int(0.95 * len(times))]
    print(f"From Enter to the next answer, over {len(times)} answers that two markers marked in turn:")
    print(f"median {statistics.median(times):.0f} ms, 95% within {most:.0f} ms, slowest {times[-1]:.0f} ms")


def make_class(course, size):
    run("gridlab", "init", course)
    for student, files in sample_class(lab_of(LAB, course), size):
        write_files(course / "submitted" / student / LAB, files)
    run("gridlab", "grade", LAB, "--course", course)


def mark_answers(course, count):
    with serving(course, lab=LAB) as link, chromium() as browser:
        pages = [sit_down(browser, link, name) for name in ("Marker A", "Marker B")]
        for number in range(count):
            page = pages[number % 2]
            page.keyboard.press("1")
            page.keyboard.press("3")
            page.evaluate(_STOPWATCH)
            page.keyboard.press("Enter")
            yield page.evaluate("window.timed")
            assert page.get_by_role("status").inner_text().startswith("Saved: 1.5 of 2")


def sit_down(browser, link, name):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Make it beautiful").click()
    page.wait_for_url("**/questions/*/*")
    return page


if __name__ == "__main__":
    main()
