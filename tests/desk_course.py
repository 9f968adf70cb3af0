"""A small graded class with a doubt of every kind, and ways to open the desk on it."""

import io
import re
import shutil
import signal
import subprocess
from contextlib import closing, contextmanager

from builders import BIN, cell_of, edited, editing_source, gradebook, lab_of, run, solved
from downloads import stored_result
from gridlab.course.folder import open_course
from gridlab.desk.desk import Desk
from gridlab.disk import write_files
from gridlab.store.database import open_gradebook

LAB = "lab4"
SCRIPT = "<script>top.ran = 1</script><img src=x onerror='top.ran = 1'>"
WRONG_SUMS = "def row_sums(grid):\n    return []"
OUTSIDE = "http://127.0.0.1:9/outside"

_ODD_SUMS = """def row_sums(table):
    found, place = {}, len(table) - 1
    while not place < 0:
        found[place] = sum(value * 1 for value in reversed(table[place]))
        place -= 1
    return [found[key] for key in sorted(found)]"""
_RUBRIC = """## 4. A drawing (2 points, marked by a person)

| The marker looks for | Points |
|---|---|
| Walls are clear | 0.5 |
| The `exit` is marked | 0.5 |
| Any size | 0.5 |
| Easy to read | 0.5 |"""
_IN_COLOUR = r"""# s001
for row in ["#####", "#   #", "#####"]:
    print("".join("\x1b[41m  \x1b[0m" if c == "#" else "  " for c in row))"""
_IN_HTML = f"""from IPython.display import HTML, SVG, display
display(HTML("<style>body, td {{background: rgb(0, 128, 0); padding: 9px}}</style>"))
display(HTML('''<table><td>a wall</table>{SCRIPT}<img src="{OUTSIDE}"><link rel=stylesheet href="{OUTSIDE}">
<p style="background: url({OUTSIDE})"><a href="{OUTSIDE}">a link</a><meta http-equiv=refresh content="0;{OUTSIDE}">'''))
display(SVG('<svg width="40" height="30" onload="top.ran = 1"><circle r="20"/></svg>'))"""


def make_class(released_small_course, root):
    """s001 and s002 wrote the same, s004 has two versions, s005 is unreadable, s006 sent a PDF, s007 two notebooks,
    and x999 is not on the roster. s008 and s009 sent nothing under their own names.
    """
    shutil.copytree(released_small_course, root)
    with editing_source(root, LAB) as notebook:
        labels = {"grade": True, "solution": True, "locked": False, "points": 2, "schema_version": 3, "task": False}
        answer = {"cell_type": "code", "id": "drawing", "outputs": [], "execution_count": None}
        answer["source"] = "### BEGIN SOLUTION\nprint('#')\n### END SOLUTION"
        answer["metadata"] = {"nbgrader": {**labels, "grade_id": "drawing"}}
        notebook["cells"][-1:-1] = [{"cell_type": "markdown", "id": "ask", "metadata": {}, "source": _RUBRIC}, answer]
    (root / "roster.csv").write_text("id,name\n" + "".join(f"s00{n},Student {n}\n" for n in range(1, 10)))
    lab, name = lab_of(LAB, root), f"{LAB}.ipynb"
    work = {
        "s001": solved(lab, drawing=_IN_COLOUR, row_sums=_ODD_SUMS),
        "s002": solved(lab, drawing=_IN_HTML, row_sums=_ODD_SUMS.replace("found", "totals")),
        "s003": solved(lab, testing=f"**Bold** {SCRIPT}", drawing=f"print({SCRIPT!r})"),
        "s004": with_two_versions(solved(lab, testing="An empty file.")),
        "s005": {name: solved(lab)[name][:900]},
        "s006": {"scan.pdf": a_page("PDF")},
        "s007": {**solved(lab, row_sums=WRONG_SUMS, testing="One."), "final.ipynb": solved(lab, testing="Two.")[name]},
        "x999": solved(lab, testing="A file of zeros."),
    }
    for student, files in work.items():
        write_files(root / "download" / student, files)
    write_files(root / "download", {name: solved(lab, testing="Who wrote this?")[name]})
    run("gridlab", "grade", LAB, root / "download", "--jobs", 1, "--course", root, status=1)
    return root


def with_two_versions(files):
    """A wrong row_sums below the right one, so that the wrong one counts."""

    def add_version(notebook):
        second = {"cell_type": "code", "metadata": {}, "source": WRONG_SUMS, "outputs": [], "execution_count": None}
        notebook["cells"].insert(notebook["cells"].index(cell_of(notebook, "row_sums")) + 1, second)

    return edited(files, add_version)


def a_page(kind):
    from PIL import Image, ImageDraw

    page = Image.new("RGB", (400, 200), "white")
    ImageDraw.Draw(page).text((20, 20), "def row_sums(grid): ...", fill="black")
    page.save(file := io.BytesIO(), kind)
    return file.getvalue()


def is_flagged(root, student):
    with gradebook(root) as book:
        return book.find_submission_notebook(LAB, LAB, student).flagged


def result_of(root, student):
    return stored_result(root, LAB, student)


@contextmanager
def opened(root):
    """The desk, in this process."""
    course = open_course(root)
    with open_gradebook(course) as book, closing((desk := Desk(course, LAB, book)).holds):
        yield desk


@contextmanager
def serving(root, port=0, lab=LAB):
    """Runs `gridlab mark`, and gives its link."""
    command = [BIN / "gridlab", "mark", lab, "--no-browser", "--port", str(port), "--course", root]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            process.send_signal(signal.SIGTERM)
            process.communicate(timeout=60)
    assert process.returncode == 0
