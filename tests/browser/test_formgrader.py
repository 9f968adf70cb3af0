"""nbgrader's formgrader, and the class report, inside JupyterLab."""

import shutil

import pytest
from playwright.sync_api import expect

from browser.driving import Notebook
from builders import ROOT, edited, gradebook, graded, hand_in, lab_of, run, sheet, solved
from gridlab.disk import write_files
from teaching import DUE, hand_in_at, page_text, run_feedback, run_grade, scores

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


@pytest.fixture(scope="module")
def late_class(released_small_course, lab4, tmp_path_factory, jupyterlab):
    """A served course in which s001 is a day late, s002 sent another lab's notebook, and the rest all go wrong."""
    course = shutil.copytree(released_small_course, tmp_path_factory.mktemp("late") / "course")
    hand_in_at(course, "s001", solved(lab4), "2030-01-16 11:00:00")
    hand_in(course, "lab4", "s002", {"lab4.ipynb": (ROOT / "release" / LAB / f"{LAB}.ipynb").read_bytes()})
    for number in range(3, 11):
        hand_in(course, "lab4", f"s{number:03}", solved(lab4, largest=f"%%writefile largest.py\n1 / 0  # {number}"))
    run_grade(course)
    (course / "gridlab.toml").write_text(f'dropped = ["s010"]\n{DUE}')
    return course, jupyterlab(course)


def sign_in(page, server):
    """The formgrader needs the cookies that JupyterLab's own page sets. MathJax is left out."""
    page.route(lambda url: not url.startswith(server.address), lambda route: route.abort())
    page.request.get(server.url("lab"))


def test_the_formgrader_its_feedback_and_both_sheets_give_one_total(page, late_class):
    course, server = late_class
    sign_in(page, server)
    with gradebook(course) as book:
        page.goto(server.url(f"formgrader/submissions/{book.find_submission_notebook('lab4', 'lab4', 's001').id}/"))
    expect(page.locator("input#row_sums_checks")).to_have_attribute("placeholder", "2")
    for field, text in {"input#testing": "1", "input#testing_extra_credit": "0.5"}.items():
        page.locator(field).fill(text)
        with page.expect_response(lambda response: response.request.method == "PUT" and response.ok):
            page.locator(field).blur()

    for path in ("gradebook/lab4/lab4", "manage_students", "manage_students/s001", "manage_submissions/lab4"):
        page.goto(server.url(f"formgrader/{path}"))
        expect(page.locator("td.score", has_text="4.95 / 5")).to_have_count(1, timeout=60_000)
    page.locator("tr", has_text="s001").locator(".generate-feedback a").click()
    expect(page.locator("#success-modal")).to_be_visible(timeout=60_000)
    said = page_text(course, "s001")
    assert "4.95 out of 5" in said and "0.5 points of extra credit" in said and "cost 0.55 points" in said
    run("nbgrader", "export", cwd=course)
    assert sheet(course / "grades.csv", "student_id")["s001"]["score"] == scores(course)["s001"] == "4.95"
    assert "s010" not in sheet(course / "grades.csv", "student_id")


def test_autograde_on_another_labs_notebook_says_why_and_leaves_the_student_to_be_marked(page, late_class):
    _, server = late_class
    sign_in(page, server)
    page.goto(server.url("formgrader/manage_submissions/lab4"))
    page.locator("tr", has_text="s002").locator(".autograde a").click(timeout=60_000)
    expect(page.locator("#error-modal")).to_contain_text("s002 has no mark.", timeout=60_000)
    assert "Traceback" not in page.locator("#error-modal").inner_text()
    page.goto(server.url("formgrader/gradebook/lab4/lab4"))
    expect(page.get_by_role("link", name="Submission #")).to_have_count(9, timeout=60_000)


def test_the_reports_links_work_inside_jupyterlab_and_open_the_task(page, late_class):
    course, server = late_class
    run_feedback(course)
    page.goto(server.url("lab/tree/reports/lab4/report.html"))
    report = page.frame_locator(".jp-HTMLViewer iframe")
    report.get_by_role("link", name="1 late").click(timeout=120_000)
    expect(report.locator("#late")).to_be_in_viewport()
    lesson = report.locator(".lesson").first
    lesson.locator("summary").first.click()
    lesson.get_by_text("Who", exact=True).click()
    lesson.get_by_role("link", name="s007").click()
    expect(report.locator("section:target")).to_contain_text("1 / 0  # 7")
    expect(report.locator("section:target")).to_be_in_viewport()
    report.get_by_role("link", name="Close").click()
    expect(report.locator(".extract:visible")).to_have_count(0)
    expect(lesson).to_be_in_viewport()


IN_TEXT = """# %%
from labkit import Check, progress

# %%
def double(n):
    ### BEGIN SOLUTION
    return 2 * n
    ### END SOLUTION

# %%
double(21)

# %%
check = Check("double", points=2)
check.example(4, gives=8)
check.report()

# %% [markdown]
# marked by a person: why, 1 point
# ### BEGIN SOLUTION
# Twice is double.
# ### END SOLUTION

# %%
progress()
"""


def test_a_lab_in_text_is_generated_run_to_its_end_graded_and_marked(page, jupyterlab, tmp_path):
    write_files(tmp_path, {"source/hw/hw.py": IN_TEXT.encode()})
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    sign_in(page, server := jupyterlab(tmp_path))
    page.goto(server.url("formgrader/manage_assignments"))
    page.locator("tr", has_text="hw").locator(".assign a").click()
    expect(page.locator("#success-modal")).to_contain_text("Released hw (3 points)", timeout=60_000)

    hand_in(tmp_path, "hw", "s001", solved(lab_of("hw", tmp_path)))
    page.goto(server.url("formgrader/manage_submissions/hw"))
    page.locator("tr", has_text="s001").locator(".autograde a").click()
    expect(page.locator("#success-modal")).to_contain_text("2 out of 3", timeout=60_000)
    with gradebook(tmp_path) as book:
        page.goto(server.url(f"formgrader/submissions/{book.find_submission_notebook('hw', 'hw', 's001').id}/"))
    page.locator("input#why").fill("1")
    with page.expect_response(lambda response: response.request.method == "PUT" and response.ok):
        page.locator("input#why").blur()
    assert graded(tmp_path, "hw")["s001"]["score"] == 3

    page.goto("about:blank")
    Notebook(page, server, "release/hw/hw.ipynb").run_all()
    expect(page.get_by_text("0 of 1 tasks pass their visible checks.")).to_be_visible(timeout=60_000)
