"""Marking by hand, in nbgrader's formgrader."""

import pytest
from playwright.sync_api import expect

from builders import edited, gradebook, graded, hand_in, lab_of, run, sheet, solved

LAB = "lab2_mazes"
PICTURE = """import matplotlib.pyplot as plt
def beautifyMaze(m):
    plt.imshow(m, cmap="Greens")
    plt.show()"""
SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
MARKDOWN = [
    SCRIPT,
    f"$$ {SCRIPT} $$\n\n\\begin{{x}}{SCRIPT}\\end{{x}}\n\n$a</div>{SCRIPT}$",
    f"```mermaid\n</pre>{SCRIPT}\n```",
    '[a link](javascript:window.ran=1) ![a](x" onerror="window.ran=1)\n\n[b]\n\n[b]: javascript:window.ran=1',
    '# a" onmouseover="window.ran=1\n\n```a" onmouseover="window.ran=1\nb\n```',
]
CODE = f"""from IPython.display import HTML, SVG, Javascript, Latex, Markdown, display
text = {SCRIPT!r}
print(text)
display(HTML(text), Markdown(text), Latex(text), Javascript("window.ran = 1"), SVG('<svg onload="window.ran = 1"/>'))
raise ValueError(text)"""


def add_scripts(notebook):
    forged = [{"output_type": "display_data", "metadata": {}, "data": {"text/html": SCRIPT}}]
    notebook["cells"] += [
        *({"cell_type": "markdown", "metadata": {}, "source": text} for text in MARKDOWN),
        {"cell_type": "raw", "metadata": {"raw_mimetype": "text/html"}, "source": SCRIPT},
        {"cell_type": "code", "metadata": {}, "source": CODE, "outputs": forged, "execution_count": 1},
    ]
    notebook["metadata"]["kernelspec"]["name"] = SCRIPT


@pytest.fixture
def visit(page, jupyterlab, course):
    """Opens the formgrader from the menu, then any page of it. MathJax, which it would fetch, is left out."""
    server = jupyterlab(course)
    page.route(lambda url: not url.startswith(server.address), lambda route: route.abort())
    page.goto(server.url("lab"))
    page.get_by_role("menuitem", name="Nbgrader").click()
    page.get_by_role("menuitem", name="Formgrader").first.click()
    expect(page.frame_locator("iframe").get_by_role("link", name="Manual Grading")).to_be_visible()
    return lambda path: page.goto(server.url(f"formgrader/{path}"))


def submission_of(course, student):
    with gradebook(course) as book:
        return f"submissions/{book.find_submission_notebook(LAB, LAB, student).id}/"


def test_a_mark_entered_in_the_formgrader_outlasts_regrades_and_no_students_script_runs(page, visit, course):
    lab = lab_of(LAB)
    hand_in(course, LAB, "s001", solved(lab, pretty_maze=PICTURE))
    hand_in(course, LAB, "s002", edited(solved(lab, det=f"def det(m):\n    return {SCRIPT!r}"), add_scripts))
    graded(course, LAB)

    visit(f"gradebook/{LAB}/{LAB}")
    page.get_by_role("link", name="Submission #").first.wait_for()
    visit(submission_of(course, "s001"))
    expect(page.get_by_role("table").filter(has_text="The marker looks for")).to_be_visible()
    picture = page.locator(".cell", has_text="explore.still").locator(".output_png img")
    assert picture.evaluate("image => image.naturalWidth") > 100
    expect(page.locator("input#transpose_checks")).to_have_attribute("placeholder", "2")
    for field, text in {"input#pretty_maze": "1.5", "#pretty_maze-comment": "Mark the exit too."}.items():
        page.locator(field).fill(text)
        with page.expect_response(lambda response: response.request.method == "PUT" and response.ok):
            page.locator(field).blur()

    visit(submission_of(course, "s002"))
    page.wait_for_load_state("networkidle")
    assert page.locator("main #notebook").inner_text().count("<script>window.ran") >= 10
    assert page.evaluate("window.ran") is None
    assert (
        not page.locator("main #notebook")
        .locator("script, [onerror], [onload], [onmouseover], [href^=javascript]")
        .count()
    )

    # nbgrader's own executor would skip a renamed notebook, and could not read UTF-16.
    notebook = course / "submitted/s001" / LAB / f"{LAB}.ipynb"
    notebook.unlink()
    again = solved(lab, pretty_maze=PICTURE, find_maze=None)[notebook.name]
    notebook.with_name("mine.ipynb").write_bytes(again.decode().encode("utf-16"))
    visit(f"manage_submissions/{LAB}")
    page.locator("tr", has_text="s001").locator(".autograde a").click()
    expect(page.locator("#success-modal")).to_contain_text("Read mine.ipynb as")

    assert graded(course, LAB)["s001"]["score"] == 20.5
    run("gridlab", "feedback", LAB, cwd=course)
    assert "Mark the exit too." in (course / "feedback/s001" / LAB / f"{LAB}.html").read_text(encoding="utf-8")
    run("gridlab", "export", LAB, "--to", "csv", "--output", "marks.csv", cwd=course)
    assert sheet(course / "marks.csv")["s001"]["pretty_maze"] == "1.5"
