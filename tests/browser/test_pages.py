"""The feedback page and the class report in a real browser."""

import base64
import io
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

from builders import lab_of, solved
from gridlab.grading.result import Result
from gridlab.grading.workers import grade
from gridlab.notes import EmptyFile, OtherRepair
from gridlab.reports.hidden_tests import HiddenTests
from gridlab.reports.pages.class_report import Tally, class_report, extract_of
from gridlab.reports.pages.outline import outline_of
from gridlab.reports.pages.student import as_notebook, student_page
from gridlab.store.marks import StudentMark, TaskMark

# Every address is relative, so it could lead only to the test's own folder.
MARKUP = "</pre></title>\"'><script>window.ran=1</script><img src=probe.png onerror=window.ran=1><b id=intruder>"
LONG = "W" * 300


def with_markup(place):
    return f"{place}:{MARKUP}{LONG}"


def page_of(outline, student, last_due=None):
    return student_page(outline, student, HiddenTests(lab_of(outline.name), last_due))


def standing(name, **answers):
    lab = lab_of(name)
    result = grade(lab, solved(lab, **answers)).result
    tasks = {
        key: TaskMark(task.score or 0, lab.tasks[key][1].points, False, False, with_markup("comment"), task)
        for key, task in result.tasks.items()
    }
    result = replace(result, repairs=(OtherRepair(with_markup("note")),))
    return outline_of(lab), StudentMark("s001", with_markup("name"), lab.maximum, result, tasks)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Pages with markup and very long words wherever a student or a marker can put text."""
    Figure(figsize=(12, 1)).savefig(picture := io.BytesIO(), format="png")
    markdown = [
        with_markup("markdown"),
        "![far](probe.png) ![far][r] [link](javascript:window.ran=1) [link](probe.html) <mailto:probe>",
        "[r]: probe.png",
        r"It is $2*3*x$, or $$\frac{a_1}{\text{<b id=intruder>}} \href{probe.html}{y}$$",
        f'<img src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}" width="200" onerror=f()>',
        f"![own](data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()})",
        f'``` "><b id=intruder>\n{LONG}\n```',
        "<style>@import 'probe.css'</style><meta http-equiv=refresh content='0;url=probe.html'>",
    ]
    outline, review = standing(
        "lab3_review",
        rotate=f"# {with_markup('code')}\ndef rotate_transform(m, num):\n    return [[{'cell:' + MARKUP[:30]!r}]]",
        count_mines=f"def count_mines(board):\n    raise ValueError({with_markup('error')!r})",
        farey=f"def farey(n):\n    return {with_markup('value')!r}",
        card_design="\n\n".join(markdown),
    )
    drawing = "import matplotlib.pyplot as plt\ndef beautifyMaze(m):\n    plt.imshow(m)\n    plt.show()"
    square_only = "def transpose(m):\n    return [[row[c] for row in m] for c in range(min(len(m), len(m[0])))]"
    mazes = standing("lab2_mazes", transpose=square_only, pretty_maze=f"{drawing}\n    print({with_markup('print')!r})")
    program = standing("lab1_grids", bingo="%%writefile bingo.py\nprint('Valid')\n1 / 0")
    failed = StudentMark(
        "s003", with_markup("name"), outline.maximum, Result(failure=EmptyFile(with_markup("failure")))
    )
    tally = Tally(outline)
    for student in (review, replace(review, id="s002"), failed):
        tally.add(student)
    contents = {
        "review": page_of(outline, review),
        "mazes": page_of(*mazes),
        "program": page_of(*program),
        "held": page_of(*mazes, datetime(2999, 1, 15, tzinfo=UTC)),
        "failed": page_of(outline, failed),
        "report": class_report(tally, [with_markup("missing")], [extract_of(outline, review, "review.html")]),
    }
    folder = tmp_path_factory.mktemp("pages")
    for name, content in contents.items():
        (folder / f"{name}.html").write_bytes(content)
    (folder / "mazes.ipynb").write_bytes(as_notebook(contents["mazes"]))
    return {name: (folder / f"{name}.html").as_uri() for name in contents}


def unfold(page, address):
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("review", ["name", "note", "comment", "code", "error", "markdown"]),
        ("mazes", ["print"]),
        ("failed", ["name", "failure"]),
        ("report", ["name", "note", "code", "error", "failure", "missing"]),
    ],
)
def test_what_people_wrote_stays_text_and_nothing_is_fetched_even_without_the_policy(browser, pages, name, places):
    with browser.new_context(bypass_csp=True, offline=True) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        unfold(page, pages[name])
        assert [place for place in places if f"{place}:{MARKUP}" not in page.inner_text("main")] == []
        assert page.evaluate("window.ran") is None
        assert page.locator("script, #intruder, main style, main meta, [onerror], [href*=probe]").count() == 0
        assert requests == [pages[name]]


@pytest.mark.parametrize("name", ["review", "report"])
def test_the_policy_would_stop_a_script_or_a_request_that_slipped_through(page, pages, name):
    page.goto(pages[name])
    page.evaluate("""() => {
        window.refused = new Set();
        document.addEventListener("securitypolicyviolation", event => refused.add(event.effectiveDirective));
        document.body.insertAdjacentHTML("beforeend", "<img src=probe.png onerror=window.ran=1>");
    }""")
    page.wait_for_function("() => refused.has('img-src') && refused.has('script-src-attr')")
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize("name", ["review", "mazes"])
def test_a_students_own_pictures_are_shown(page, pages, name):
    page.goto(pages[name])
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert widths and all(widths)


@pytest.mark.parametrize("name", ["review", "mazes", "program", "failed", "held", "report"])
def test_a_page_fits_a_small_phone(page, pages, name):
    page.set_viewport_size({"width": 320, "height": 600})
    unfold(page, pages[name])
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_page_follows_the_readers_theme(page, pages):
    page.goto(pages["review"])
    is_light = "name => parseInt(getComputedStyle(document.body)[name].slice(4)) > 128"
    for theme, light in {"light": [True, False], "dark": [False, True]}.items():
        page.emulate_media(color_scheme=theme)
        assert [page.evaluate(is_light, name) for name in ("backgroundColor", "color")] == light


def test_a_programs_lines_are_numbered_as_its_errors_count_them(page, pages):
    page.goto(pages["program"])
    bingo = page.locator("#task-3")
    counted = "lines => lines.filter(line => getComputedStyle(line, '::before').counterIncrement != 'none')"
    lines = bingo.locator(".line").evaluate_all(f"{counted}.map(line => line.textContent.trim())")
    assert f"Line {lines.index('1 / 0') + 1}, in bingo.py" in bingo.inner_text()


def test_a_formula_is_typeset_and_a_sized_picture_keeps_its_size(page, pages):
    page.goto(pages["review"])
    assert page.locator("math").first.text_content() == "2*3*x"
    above, below = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert page.locator("img[width]").bounding_box()["width"] == 200


@pytest.mark.parametrize("name", ["review", "mazes", "program", "failed", "held", "report"])
def test_no_two_sentences_run_together(page, pages, name):
    page.goto(pages[name])
    sentences = page.locator("p:not(.message, .typed, .prose *, .said *)").all_text_contents()
    assert [text for text in sentences if re.search(r"[a-z\d%][.,:][A-Z][a-z]|[a-z],[a-z]|[a-z]\(\w+\)", text)] == []


@pytest.mark.parametrize("name", ["mazes", "held"])
def test_a_partial_mark_shows_a_sum_that_comes_to_it(page, pages, name):
    page.goto(pages[name])
    task = page.locator("section:has(.sum)").first
    *terms, total = (float(text.replace("−", "-")) for text in task.locator(".sum td b").all_inner_texts())
    assert 0 < total == round(sum(terms), 2) == float(task.locator("h2 .points b").inner_text())
    assert re.search(r"\d+ of \d+ cases right", task.inner_text())


def test_a_page_before_the_due_date_says_what_it_holds_back_and_until_when(page, pages):
    unfold(page, pages["held"])
    assert "2999-01-15 00:00 UTC" in page.inner_text("#held-back")
    assert page.locator("img, .printed, [aria-label*='[[']").count() == 0
    page.goto(pages["mazes"])
    assert page.locator("#held-back").count() == 0 and page.locator("[aria-label*='[[']").count() > 0


def test_the_page_for_canvas_reads_in_jupyterlab(page, pages, jupyterlab):
    folder = Path(url2pathname(urlparse(pages["mazes"]).path)).parent
    page.goto(jupyterlab(folder).url("lab/tree/mazes.ipynb"))
    shown = page.locator(".jp-RenderedMarkdown")
    expect(shown.filter(has_text="out of 22")).to_be_visible()
    expect(shown.filter(has_text="How the checks come to").first).to_contain_text("expected")
    assert page.evaluate("window.ran") is None
