"""Side by side with nbgrader's own executor, on courses that know nothing of gridlab."""

import os
import shutil

import nbformat

from builders import BIN, gradebook, graded, hand_in, run, tree

# Without our configuration, nbgrader finds alembic only on PATH.
ACTIVATED = os.pathsep.join([str(BIN), os.defpath])
AREA = "import shapes\ndef area(r):\n    {}"
MEAN = "def mean(xs):\n    {}"
SOLUTION = "### BEGIN SOLUTION\n    {}\n    ### END SOLUTION"
HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"
ANSWER, LOCKED = {"solution": True}, {"locked": True}
CIRCLE, AVERAGE = "return shapes.PI * r * r", "return sum(xs) / len(xs)"


def worth(points, **more):
    return {"grade": True, "locked": not more, "points": points, **more}


NOTEBOOKS = {
    "one": [
        ("area", "code", AREA.format(SOLUTION.format(CIRCLE)), ANSWER),
        ("plain", "code", "assert area(1) == 3\n" + HIDDEN.format("assert area(2) == 12, 'for 2'"), worth(2)),
        ("partial", "code", "got = [area(r) == 3 * r * r for r in range(4)]\nsum(got) / 2", worth(2)),
        ("leans_on_partial", "code", "assert got[0]\n'any other value earns full marks'", worth(0.5)),
        ("why", "markdown", "Because.", worth(1, solution=True)),
        ("style", "markdown", "Write tidily.", {"task": True, "locked": True, "points": 3}),
    ],
    "two": [
        ("data", "code", "%matplotlib inline\nnumbers = [int(x) for x in open('data/numbers.txt')]", LOCKED),
        ("mean", "code", MEAN.format(SOLUTION.format(AVERAGE)), ANSWER),
        ("plain", "code", "print(mean(numbers))\nassert mean(numbers) == 2", worth(1)),
        ("plot", "code", "### BEGIN SOLUTION\nprint(numbers)\n### END SOLUTION", worth(1, solution=True)),
    ],
}
CLASS = {
    "right": {"area": AREA.format(CIRCLE), "mean": MEAN.format(AVERAGE), "why": "So.", "plot": "print(1)"},
    "partly": {
        "area": AREA.format("return 3 * r"),
        "mean": MEAN.format("import warnings; warnings.warn('x'); return 2"),
    },
    "one_missing": {"area": "from mine import area"},
    "untouched": {},
}


def cell(name, kind, source, marks):
    flags = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    make = nbformat.v4.new_code_cell if kind == "code" else nbformat.v4.new_markdown_cell
    return make(source, metadata={"nbgrader": {"grade_id": name, **flags, **marks}})


def answered(path, answers):
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    return nbformat.writes(notebook).encode()


def marks(course, lab, course_id):
    with gradebook(course, course_id) as book:
        found = {}
        for submission in book.assignment_submissions(lab):
            who = submission.student.id
            found[who] = submission.score, submission.max_score, submission.needs_manual_grade
            for notebook in submission.notebooks:
                found |= {(who, notebook.name, g.name): (g.auto_score, g.needs_manual_grade) for g in notebook.grades}
                found |= {(who, notebook.name, c.name, "comment"): c.comment for c in notebook.comments}
        return found


def side_by_side(course, lab, course_id):
    """Stock's gradebook, and ours from a copy in which generate_assignment was never run."""
    ours = shutil.copytree(course, course.with_name("ours"), ignore=shutil.ignore_patterns("gradebook.db", "release"))
    run("nbgrader", "autograde", lab, cwd=course, PATH=ACTIVATED)
    graded(ours, lab)
    assert marks(ours, lab, course_id) == marks(course, lab, course_id)
    return ours


def test_a_course_of_plain_asserts_gets_stock_marks(tmp_path):
    course = tmp_path / "stock"
    source = course / "source/ps"
    (source / "data").mkdir(parents=True)
    (source / "data/numbers.txt").write_text("1\n2\n3\n")
    (source / "shapes.py").write_text("PI = 3\n")
    (course / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'own'\n")
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
    for name, cells in NOTEBOOKS.items():
        notebook = nbformat.v4.new_notebook(cells=[cell(*row) for row in cells], metadata=kernel)
        nbformat.write(notebook, source / f"{name}.ipynb")
    run("nbgrader", "generate_assignment", "ps", cwd=course, PATH=ACTIVATED)
    for student, answers in CLASS.items():
        names = ["one.ipynb"] if student == "one_missing" else ["one.ipynb", "two.ipynb"]
        helpers = {"shapes.py": b"PI = 4\n", "mine.py": b"def area(r):\n    return 3 * r * r\n"}
        hand_in(course, "ps", student, helpers | {n: answered(course / "release/ps" / n, answers) for n in names})

    ours = side_by_side(course, "ps", "own")
    totals = marks(ours, "ps", "own")
    assert [totals[student][0] for student in CLASS] == [5.5, 1.5, 4.5, 0]
    for command in (["nbgrader", "generate_feedback"], ["gridlab", "feedback"]):
        run(*command, "ps", cwd=ours)
        pages = tree(ours / "feedback")
        assert b"for 2" in b"".join(page for name, page in pages.items() if name.startswith("partly"))
        assert not [name for name, page in pages.items() if b"area(2)" in page or b"HIDDEN" in page]


def test_the_quickstart_course_gets_stock_marks(tmp_path):
    run("nbgrader", "quickstart", "stock", cwd=tmp_path, PATH=ACTIVATED)
    course = tmp_path / "stock"
    run("nbgrader", "generate_assignment", "ps1", cwd=course, PATH=ACTIVATED)
    model = {
        cell.metadata.nbgrader.grade_id: cell.source
        for path in course.glob("source/ps1/*.ipynb")
        for cell in nbformat.read(path, 4).cells
        if cell.metadata.get("nbgrader", {}).get("solution")
    }
    unchecked = {"squares": "def squares(n):\n    return [i * i for i in range(1, n + 1)]"}
    for student, answers in {"s001": model, "s002": unchecked}.items():
        hand_in(course, "ps1", student, {p.name: answered(p, answers) for p in course.glob("release/ps1/*.ipynb")})
    totals = marks(side_by_side(course, "ps1", "stock"), "ps1", "stock")
    assert totals["s001"][0] > totals["s002"][0] > 0
