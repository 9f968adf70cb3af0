"""The replay works by keyboard on the feedback page, which allows no script."""

from playwright.sync_api import expect

from builders import hand_in, run, solved

WRONG = """def row_sums(m):
    if not m:
        return []
    m[0][0] = "</style><b>"
    return [0] + row_sums(m[1:])
"""


def test_a_failure_is_stepped_through_on_the_feedback_page(page, small_course, lab4):
    hand_in(small_course, "lab4", "s001", solved(lab4, row_sums=WRONG))
    for command in ("grade", "feedback"):
        run("gridlab", command, "lab4", "--course", small_course)
    page.goto(next((small_course / "feedback/s001/lab4").glob("*.html")).as_uri())
    replay = page.locator(".labkit-replay")
    replay.get_by_text("Step through it").focus()
    for key in ("Enter", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(replay.locator(".new:visible")).to_have_text(["'</style><b>'"])
    expect(replay.locator(".bar:visible")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.keyboard.press("ArrowRight")
    expect(replay.get_by_text("calls under way").locator("visible=true")).to_have_count(1)
    page.keyboard.press("ArrowLeft")
    expect(replay.locator(".bar:visible")).to_contain_text("Line 5 is next.")
