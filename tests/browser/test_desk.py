"""The marking desk in a browser, with two markers at once."""

import shutil
import sqlite3
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from builders import gradebook, run
from desk_course import LAB, SCRIPT, serving

LAPTOP = {"width": 1366, "height": 650}  # What a browser leaves of 1366 by 768.


@pytest.fixture(scope="module")
def root(doubtful_class, tmp_path_factory):
    return shutil.copytree(doubtful_class, tmp_path_factory.mktemp("marking") / "my course")


@pytest.fixture(scope="module")
def link(root):
    with serving(root) as link:
        yield link


@pytest.fixture
def sit_down(browser):
    """Gives the page of a marker who has opened the link and given a name."""
    faults = []
    with ExitStack() as contexts:

        def sit_down(link, name):
            page = contexts.enter_context(browser.new_context(viewport=LAPTOP)).new_page()
            page.on("pageerror", lambda error: "/desk/" in page.url and faults.append(error))
            page.goto(link)
            page.get_by_label("Your name").fill(name)
            page.keyboard.press("Enter")
            expect(page.get_by_role("heading", name="Marked by a person")).to_be_visible()
            return page

        yield sit_down
    assert not faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name).first.click()
        page.wait_for_load_state()


def marks(root, cell):
    with gradebook(root) as book:
        grades = {s.student.id: book.find_grade(cell, LAB, LAB, s.student.id) for s in book.assignment_submissions(LAB)}
        return {student: grade.manual_score for student, grade in grades.items() if grade.manual_score is not None}


def test_two_markers_share_a_question_by_keyboard_and_never_overwrite_each_other(sit_down, link, root):
    first, second = sit_down(link, "Marker A"), sit_down(link, f"B {SCRIPT}"[:60])
    for page in (first, second):
        follow(page, "A drawing")
        expect(page.get_by_text("Walls are clear")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("button", name="Save and go on")).to_be_in_viewport(ratio=1)
        assert "s00" not in page.content() + page.url and "Student 1" not in page.content()
    contested = first.url
    assert second.url != contested

    press(first, "Enter")
    expect(first.get_by_role("alert")).to_contain_text("no mark yet")
    second.goto(contested)
    expect(second.get_by_text("Marker A has this open")).to_be_visible()
    press(first, "1", "3", "c")
    first.keyboard.type("**Good** walls")
    expect(first.locator("#state")).to_have_text("Not saved yet")
    press(first, "Escape", "Enter")
    expect(first.get_by_role("status")).to_contain_text("Saved: 1 of 2")
    assert first.url != contested

    press(second, "a", "Enter")
    expect(second.get_by_role("alert")).to_contain_text("Not saved. Marker A changed this mark")
    assert list(marks(root, "drawing").values()) == [1]
    press(second, "m", "2", "q", "Enter")
    assert list(marks(root, "drawing").values()) == [1.5]

    press(first, "1", "q")
    expect(first.get_by_label("Comment")).to_have_value("**Good** walls")
    first.get_by_role("button", name="Edit rubric").click()
    first.get_by_label("Points of item 1").fill("0,25")
    press(first, "Enter")
    expect(first.get_by_role("status")).to_contain_text("Marks that moved: 1")
    press(first, "Enter")
    assert sorted(marks(root, "drawing").values()) == [0.25, 1.25]
    first.keyboard.press("u")
    expect(first.get_by_role("status")).to_contain_text("Undone")
    expect(first.locator("#state")).to_have_text("To mark")
    assert list(marks(root, "drawing").values()) == [1.25]

    follow(first, "History")
    expect(first.locator("tr", has_text="B <script>")).to_contain_text("1 “**Good** walls” → 1.5")
    assert first.evaluate("window.ran") is None


def test_identical_answers_are_marked_at_once_and_an_automatic_mark_is_overridden(sit_down, link, root):
    page = sit_down(link, "Marker A")
    press(page, "n")
    expect(page.get_by_role("button", name="Hide names")).to_be_visible()
    follow(page, "Students", "Student 1 (s001)", "A good test")
    press(page, "2", "Shift+Enter")
    assert marks(root, "testing") == {"s001": 0.5, "s002": 0.5}

    follow(page, "Students", "Student 3 (s003)", "Row")
    expect(page.locator("#state")).to_have_text("Automatic")
    press(page, "7", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("from 0 to 2")
    press(page, "Backspace", "1", ".", "5", "Enter")
    assert marks(root, "row_sums_checks") == {"s003": 1.5}


def check_drawings(page, student):
    if student == "s001":
        expect(page.locator("pre.printed span").first).to_have_css("background-color", "rgb(231, 92, 88)")
        assert "[41m" not in page.locator("pre.printed").inner_text()
    elif student == "s002":
        wall = page.frame_locator("iframe[title='What the code displayed']").first.get_by_text("a wall")
        expect(wall).to_have_css("background-color", "rgb(0, 128, 0)")
        expect(page.locator("body")).not_to_have_css("background-color", "rgb(0, 128, 0)")
        expect(page.locator("img[src^='data:image/svg']").last).to_have_js_property("naturalWidth", 40)
    else:
        expect(page.locator("pre", has_text=SCRIPT).last).to_be_visible()
    assert page.evaluate("window.ran") is None


def test_colours_and_html_show_on_the_desk_on_the_page_and_in_the_formgrader(sit_down, link, root, jupyterlab):
    run("gridlab", "feedback", LAB, cwd=root)
    page, formgrader = sit_down(link, "Marker A"), jupyterlab(root)
    fetched = []  # A request that the frame's policy blocks never gets this far.
    page.route("**/outside", lambda route: (fetched.append(route.request.url), route.abort()))
    page.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), lambda route: route.abort())
    page.context.add_cookies([{"name": "gridlab-names", "value": "shown", "url": link.partition("?")[0]}])
    for student in ("s001", "s002", "s003"):
        page.goto(link)
        follow(page, "Students", student, "A drawing")
        check_drawings(page, student)
        page.goto((root / "feedback" / student / LAB / f"{LAB}.html").as_uri())
        check_drawings(page, student)
        with gradebook(root) as book:
            notebook = book.find_submission_notebook(LAB, LAB, student).id
        page.goto(formgrader.url(f"formgrader/submissions/{notebook}/"))
        check_drawings(page, student)
    assert not fetched


def test_doubts_are_settled_beside_their_evidence(sit_down, link):
    page, other = sit_down(link, "Marker A"), sit_down(link, "Marker B")
    follow(page, "Open the queue", "s004")
    expect(page.locator(".side").last.locator(".marked").last).to_contain_text("return []")
    page.get_by_label("Reason").fill("The second was a try-out.")
    page.get_by_role("button", name="Use this version").first.click()
    expect(page.get_by_role("region", name="Decisions")).to_contain_text(
        "settled There were 2 versions", timeout=120_000
    )
    expect(page.locator("tr", has_text="Row")).to_contain_text("2 / 2")

    for marker in (page, other):
        follow(marker, "Doubts", "s006")
    pdf = page.request.get(page.locator("iframe.document").evaluate("frame => frame.src"))
    assert pdf.headers["content-type"] == "application/pdf" and pdf.body().startswith(b"%PDF")
    page.get_by_label("Mark", exact=True).fill("5,5")
    page.keyboard.press("Enter")
    expect(page.locator("#total")).to_contain_text("5.5 out of 7")
    other.get_by_role("button", name="Accept it as it is").click()
    expect(other.get_by_role("alert")).to_contain_text("Not saved. This has changed")


def test_a_failed_save_is_plain_to_see_and_can_be_tried_again_after_a_restart(sit_down, doubtful_class, tmp_path):
    root = shutil.copytree(doubtful_class, tmp_path / "course")
    with serving(root) as link:
        page = sit_down(link, "Marker A")
        follow(page, "A drawing")
        with closing(sqlite3.connect(root / "gradebook.db")) as db:
            db.execute("BEGIN IMMEDIATE")
            press(page, "1", "Enter")
        expect(page.get_by_role("alert")).to_contain_text("Not saved. The gradebook cannot be used")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The desk does not answer")
    expect(page.locator("#state")).to_have_text("Not saved")
    assert marks(root, "drawing") == {}
    with serving(root, urlsplit(link).port):
        press(page, "Enter")
        expect(page.get_by_role("status")).to_contain_text("Saved: 0.5 of 2")
    assert list(marks(root, "drawing").values()) == [0.5]


def test_only_a_marker_with_the_link_gets_in_and_only_to_the_desk(sit_down, link, page, root):
    address = link.partition("/desk/")[0]
    assert urlsplit(link).hostname == "127.0.0.1"
    for path in ("/desk/", "/desk/doubts", "/desk/history", "/desk/?token=wrong"):
        assert "/login" in page.request.get(address + path).url
    assert page.request.post(f"{address}/desk/history", data={}).status == 403

    marker = sit_down(link, "Marker A").request
    assert marker.post(f"{address}/desk/history", data={}).status == 403  # A cookie without the XSRF header.
    for path in ("/api/kernels", "/api/contents", "/api/terminals", "/files/desk.js", "/lab", "/formgrader"):
        assert marker.get(address + path).status == 404
    taken = run("gridlab", "mark", LAB, "--port", urlsplit(link).port, "--no-browser", cwd=root, status=2)
    assert "is in use" in taken.stderr


def test_a_lead_opens_side_by_side_with_a_caution(sit_down, link):
    page = sit_down(link, "Marker A")
    follow(page, "Alike")
    expect(page.get_by_text("often alike by chance")).to_be_visible()
    page.get_by_role("link", name=" and ").first.click()
    expect(page.get_by_text("often alike by chance")).to_be_visible()
    expect(page.locator("details[open]").first.locator(".side")).to_have_count(2)
    expect(page.locator("details[open] .side").nth(1).locator(".marked").first).to_be_visible()
    assert "s00" not in page.content()
