"""The marking desk in a browser, with two markers at once."""

import base64
import shutil
import sqlite3
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from builders import (
    cell_of,
    edited,
    editing_source,
    gradebook,
    graded,
    hand_in,
    lab_of,
    mark_by_hand,
    run,
    solved,
    tree,
)
from desk_course import LAB, SCRIPT, a_page, is_flagged, serving, with_two_versions
from gridlab.disk import write_files

LAPTOP = {"width": 1366, "height": 650}  # What a browser leaves of 1366 by 768.


@pytest.fixture(scope="module")
def served(doubtful_class, tmp_path_factory):
    root = shutil.copytree(doubtful_class, tmp_path_factory.mktemp("marking") / "my course")
    with serving(root) as link:
        yield root, link, shutil.copy(root / "gradebook.db", root.parent)


@pytest.fixture
def root(served, doubtful_class):
    """The one course that is served, put back as it was. The desk keeps its databases open."""
    root = served[0]
    for path in root.iterdir():
        if path.name not in ("gradebook.db", ".gridlab"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(doubtful_class, root, ignore=shutil.ignore_patterns("gradebook.db"), dirs_exist_ok=True)
    with closing(sqlite3.connect(served[2])) as clean, closing(sqlite3.connect(root / "gradebook.db")) as used:
        clean.backup(used)
    with closing(sqlite3.connect(root / ".gridlab/holds.db")) as holds, holds:
        holds.execute("DELETE FROM hold")
    return root


@pytest.fixture
def link(served, root):
    return served[1]


@pytest.fixture
def sit_down(browser):
    """Gives the page of a marker who has opened the link and given a name, in a new browser or `beside` a tab."""
    faults = []
    with ExitStack() as contexts:

        def sit_down(link, name, beside=None):
            context = beside.context if beside else contexts.enter_context(browser.new_context(viewport=LAPTOP))
            page = context.new_page()
            page.on("pageerror", lambda error: "/desk/" in page.url and faults.append(error))
            page.on("dialog", lambda prompt: (faults.append(prompt.type), prompt.dismiss()))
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


def test_undo_first_takes_back_what_is_unsaved_and_says_what_it_undid(sit_down, link, root):
    page = sit_down(link, "Marker A")
    follow(page, "A drawing")
    page.get_by_label("Comment").fill("Well drawn.")
    press(page, "Escape", "1", "Enter", "2")
    page.get_by_label("Comment").fill("Not finished")
    press(page, "Escape", "u")
    expect(page.get_by_role("status")).to_have_text("Undone: your unsaved mark and comment on this answer.")
    expect(page.get_by_label("Comment")).to_have_value("")
    assert list(marks(root, "drawing").values()) == [0.5]
    press(page, "m")
    expect(page.get_by_label("Comment")).to_have_value("Not finished")
    press(page, "u", "u")
    expect(page.get_by_role("status")).to_have_text("Undone: 0.5 of 2 and a comment for answer 1 of drawing.")
    assert marks(root, "drawing") == {}
    press(page, "u")
    expect(page.get_by_role("alert")).to_contain_text("Nothing that you did in this tab is left")


@pytest.mark.parametrize(("other_name", "one_browser"), [("B", True), ("A", True), ("A", False)])
def test_each_tab_is_a_marker_of_its_own(sit_down, link, root, other_name, one_browser):
    first = sit_down(link, "A")
    second = sit_down(link, other_name, first if one_browser else None)
    for page in (first, second):
        follow(page, "A drawing")
    assert first.url != second.url
    press(first, "1", "Enter")
    press(second, "a", "Enter")
    press(first, "u")
    expect(first.get_by_role("status")).to_contain_text("Undone: 0.5 of 2")
    press(first, "u")
    assert list(marks(root, "drawing").values()) == [2]
    follow(first, "History")
    assert first.locator("td > bdi").all_inner_texts()[:3] == ["A", other_name, "A"]


def test_an_earlier_comment_is_added_to_what_was_typed(sit_down, link):
    page = sit_down(link, "Marker A")
    follow(page, "A drawing")
    page.get_by_label("Comment").fill("\n\n".join(f"Remark {n}" for n in range(6)))
    press(page, "Escape", "1", "Enter")
    typed = "Try:\n\n    print(row)\n\nRemark"
    page.get_by_label("Comment").fill(typed)
    page.get_by_role("button", name="Remark 2").click()
    press(page, "f", "5", "Enter")
    expect(page.get_by_label("Comment")).to_have_value(f"{typed}\n\nRemark 2\n\nRemark 5")
    press(page, "e")
    expect(page.get_by_label("Comment")).to_have_value(f"{typed}\n\nRemark 5")


def edit_rubric(page, item, points):
    page.get_by_role("button", name="Edit rubric").click()
    page.get_by_label(f"Points of item {item}").fill(points)


def test_a_cancelled_rubric_edit_is_gone_and_a_refused_one_can_be_saved_again(sit_down, link, root):
    page, other = sit_down(link, "Marker A"), sit_down(link, "Marker B")
    for marker in (page, other):
        follow(marker, "A drawing")
    press(page, "1", "2", "3", "Enter")
    edit_rubric(page, 1, "0")
    page.get_by_role("button", name="Cancel").click()
    edit_rubric(page, 2, "0.25")
    press(page, "Enter")
    assert list(marks(root, "drawing").values()) == [1.25]

    press(other, "4")
    edit_rubric(other, 3, "0.1")
    press(other, "Enter")
    expect(other.locator("#editor")).to_contain_text("Not saved. The rubric was changed")
    expect(other.get_by_label("Points of item 2")).to_have_value("0.25")
    press(other, "Enter")
    assert list(marks(root, "drawing").values()) == [0.85]
    press(other, "Enter")

    press(page, "3", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The rubric was changed")
    press(page, "Enter")
    assert sorted(marks(root, "drawing").values()) == [0.1, 0.5, 0.85]
    press(page, "u", "u")
    expect(page.get_by_role("alert")).to_contain_text("Not undone. The rubric has been changed since")
    press(page, "u")
    assert list(marks(root, "drawing").values()) == [0.5]


def test_clearing_an_override_after_a_resubmission_settles_it(sit_down, link, root):
    mark_by_hand(root, LAB, "s003", "row_sums_checks", 1.5)
    hand_in(root, LAB, "s003", solved(lab_of(LAB, root), row_sums="row_sums = lambda t: [*map(sum, t)][:3]"))
    graded(root, LAB, status=1)
    page = sit_down(link, "Marker A")
    follow(page, "Row")
    expect(page.locator("#state")).to_have_text("To mark")
    expect(page.locator("#shown")).to_contain_text("How the checks come to")
    press(page, "x", "Enter")
    expect(page.get_by_text("No answer to this question waits")).to_be_visible()
    assert marks(root, "row_sums_checks") == {}


def test_a_typed_adjustment_is_shown_wherever_its_mark_is(sit_down, link):
    page = sit_down(link, "Marker A")
    follow(page, "A drawing")
    press(page, "1", "2", "s", ".", "7", "5", "Enter", "ArrowLeft")
    expect(page.locator("#sum")).to_have_text("1 ticked − 0.25 adjustment = 0.75")
    for name in ("to mark", "History"):
        follow(page, name)
        expect(page.locator("tr", has_text="0.75")).to_contain_text("-0.25")


def test_nothing_breaks_up_or_sticks_out_on_a_small_screen(sit_down, link):
    page = sit_down(link, "Marker A")
    for width in (360, 900):
        page.set_viewport_size({"width": width, "height": 640})
        for names in (["Questions", "A drawing"], ["Doubts"], ["s004"], ["Students"], ["History"]):
            follow(page, *names)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, names
            heights = page.locator(".top > *, header > *").evaluate_all("all => all.map(one => one.offsetHeight)")
            assert max(heights) < 50, names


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


def test_a_late_resubmission_explains_its_figures_and_nothing_typed_about_it_is_lost(sit_down, link, root):
    (root / "gridlab.toml").write_text(f'version = 2\npenalty_per_day = 50\n[labs.{LAB}]\ndue = "2030-01-15 12:00"')
    late = {**with_two_versions(solved(lab_of(LAB, root))), "timestamp.txt": b"2030-01-15 13:00:00 UTC"}
    write_files(root / "again/s001", late)
    graded(root, LAB, root / "again", status=1)
    page, the_sum = sit_down(link, "Marker A"), "1 day late, at 50% a day: 2 for the tasks − 1 late penalty = 1."
    follow(page, "Students")
    expect(page.get_by_text(the_sum)).to_be_visible()
    follow(page, "Doubts", "s001")
    expect(page.locator("#total")).to_contain_text(f"1 out of 7 so far. It was {the_sum}")

    versions = page.locator("section", has_text="different versions")
    versions.get_by_label("Mark", exact=True).fill("1.5")
    page.get_by_label("Reason").fill("The first was on time.")
    versions.get_by_role("button", name="Accept it as it is").click()
    expect(page.get_by_role("alert")).to_contain_text("leave out the “1.5” that you typed")
    page.reload()
    page.locator("section", has_text="late resubmission").get_by_role("button", name="Accept").click()
    expect(page.get_by_role("region", name="Decisions")).to_contain_text("Reason: The first was on time.")
    expect(page.get_by_label("Mark", exact=True)).to_have_value("1.5")
    expect(page.get_by_label("Reason")).to_have_value("")
    follow(page, "A drawing")
    expect(page.locator("#late")).to_contain_text(the_sum)

    follow(page, "Doubts", "s001")
    page.get_by_label("Reason").fill("Use the first.")
    page.get_by_role("button", name="Use this attempt").last.click()
    expect(page.get_by_role("region", name="Decisions")).to_contain_text("Reason: Use the first.", timeout=120_000)
    expect(page.locator("#total")).to_have_text("4 out of 7 so far.")


def test_giving_work_to_a_student_who_has_some_asks_first_and_undoing_it_leaves_no_page(sit_down, link, root):
    mark_by_hand(root, LAB, "s001", "drawing", 2)
    page = sit_down(link, "Marker A")
    follow(page, "Doubts", "x999")
    page.get_by_label("Student").fill("s001")
    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("s001 (Student 1) has work already")
    press(page, "Enter")
    page.reload()
    expect(page.get_by_role("heading", name="x999", exact=True)).to_be_visible()
    page.get_by_role("button", name="Give it to this student").click()
    page.get_by_role("button", name="Replace it").click()
    expect(page.get_by_role("status")).to_contain_text("as the work of s001", timeout=120_000)
    run("gridlab", "feedback", LAB, cwd=root, status=None)
    assert b"A file of zeros." in b"".join(tree(root / "feedback/s001").values())

    follow(page, "History")
    page.get_by_role("button", name="Undo change").first.click()
    expect(page.get_by_role("status")).to_contain_text("Undone: This was handed in as x999", timeout=120_000)
    assert b"A file of zeros." not in b"".join(tree(root / "feedback/s001").values())
    follow(page, "Doubts", "x999")
    assert marks(root, "drawing") == {"s001": 2}


def test_the_doubts_of_a_broken_check_go_when_it_is_repaired(sit_down, link, root):
    source = root / "source" / LAB / f"{LAB}.ipynb"
    whole, page = source.read_bytes(), sit_down(link, "Marker A")
    with editing_source(root, LAB) as notebook:
        cell_of(notebook, "largest_checks")["source"] = "7"
    graded(root, LAB, status=1)
    follow(page, "Doubts")
    expect(page.get_by_text("A person should look at largest")).to_have_count(6)
    assert is_flagged(root, "s001")
    source.write_bytes(whole)
    graded(root, LAB, status=1)
    follow(page, "Doubts")
    expect(page.get_by_role("region", name="Open doubts").locator("p")).to_have_count(6)
    assert "formgrader" not in page.locator("main").inner_text() and not is_flagged(root, "s001")


def test_the_marker_sees_new_cells_formulas_and_pictures(sit_down, link, root):
    def write_beside(notebook):
        for stub, source in {"row_sums": "def add_rows(table): ...", "drawing": "print('my' + 'maze')"}.items():
            notebook["cells"].insert(notebook["cells"].index(cell_of(notebook, stub)) + 1, new_code_cell(source))
        cell_of(notebook, "testing")["attachments"] = {"a.png": {"image/png": base64.b64encode(a_page("PNG")).decode()}}

    prose = '$2*3*x$ <img src="attachment:a.png" width="300">'
    hand_in(
        root, LAB, "s003", edited(solved(lab_of(LAB, root), row_sums=None, drawing=None, testing=prose), write_beside)
    )
    assert graded(root, LAB, status=1)["s003"]["flagged"]
    page, outside = sit_down(link, "Marker A"), []
    page.on("request", lambda request: request.url.startswith(link.partition("/desk")[0]) or outside.append(request))
    follow(page, "Doubts", "s003")
    expect(page.locator("section", has_text="answer cell of row_sums is untouched")).to_contain_text("def add_rows")
    follow(page, "A good test")
    assert page.locator("#written math").text_content().replace("∗", "*").startswith("2*3*x")
    expect(page.locator("#written img")).to_have_js_property("naturalWidth", 400)
    expect(page.locator("#written img")).to_have_js_property("width", 300)
    for task, code in {"Row": "def add_rows", "A drawing": "print('my' + 'maze')"}.items():
        follow(page, "Doubts", "s003", task)
        expect(page.locator("#written")).to_contain_text(code)
        expect(page.locator("#state")).to_have_text("To mark")
        press(page, "a", "Enter")
    follow(page, "Doubts")
    expect(page.get_by_role("link", name="s003")).to_have_count(0)
    assert not is_flagged(root, "s003") and not outside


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


def test_a_group_of_wrong_answers_is_hinted_marked_and_cleared_of_an_input_by_keyboard(sit_down, link, root):
    lab, only_positive = lab_of(LAB, root), "def row_sums(t):\n    return [sum(x for x in row if x > 0) for row in t]"
    for student in ("s008", "s009"):
        hand_in(root, LAB, student, solved(lab, row_sums=only_positive.replace("(t)", f"(t, {student}=0)")))
    graded(root, LAB, "--jobs", 1, status=1)
    page, other = sit_down(link, "Marker A"), sit_down(link, "Marker B")
    for each in (page, other):
        follow(each, "4 in 2 groups")
        each.get_by_role("row").filter(has_text="-").get_by_role("link").press("Enter")
        expect(each.get_by_label("The smallest failing input")).to_contain_text("row_sums([[-1]])")
    expect(page.get_by_label("Some of the answers")).to_contain_text("if x > 0")
    expect(page.get_by_role("button", name="Withdraw")).to_be_in_viewport(ratio=1)
    assert "s00" not in page.content()

    press(page, "s", "1", "Escape", "h")
    page.keyboard.insert_text(f"Which numbers count? {SCRIPT}")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#reach")).to_contain_text(f"{SCRIPT}” It is a known mistake", timeout=60_000)
    expect(page.get_by_text("Not saved yet")).to_be_hidden()
    expect(page.get_by_label("Score")).to_have_value("1")
    press(page, "s", "Enter")
    expect(page.get_by_role("status")).to_contain_text("1 of 2 for 2 answers")
    expect(page.get_by_role("button", name="Give it to the unmarked")).to_be_disabled()

    press(other, "s", "0", "Enter")
    expect(other.get_by_role("alert")).to_contain_text("has changed since you opened it")
    assert marks(root, "row_sums_checks") == {"s008": 1, "s009": 1}
    press(page, "u")
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert not marks(root, "row_sums_checks")

    press(other, "Escape", "a")
    other.get_by_label("Hint for their pages").fill("Never sent.")
    press(other, "Escape")
    other.keyboard.press("w")
    expect(other.get_by_role("heading", name="Withdrawn inputs")).to_be_visible(timeout=60_000)
    expect(other.locator("#unsent")).to_contain_text("Never sent.")
    assert graded(root, LAB, status=1)["s008"]["tasks"]["row_sums"]["score"] == 2
    follow(other, "History")
    expect(other.get_by_role("row").nth(1)).to_contain_text("of row_sums for everyone")
