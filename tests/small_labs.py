"""A lab of a few cells in a course of nbgrader's own, for tests of what a release makes of it."""

import nbformat

from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.lab.source import load_source

BODY = "total = 0\n    for x in xs:\n        total += x * x\n    return total"
ANSWER = f'def squares(xs):\n    """Add up the squares."""\n    ### BEGIN SOLUTION\n    {BODY}\n    ### END SOLUTION'
HIDDEN = "assert squares([-4]) == 16\nassert squares([987654, 1]) == 975460423717"
TESTS = f"assert squares([1, 2]) == 5\n### BEGIN HIDDEN TESTS\n{HIDDEN}\n### END HIDDEN TESTS"


def code(source, name="", **marks):
    return _marked(nbformat.v4.new_code_cell(source), name, marks)


def text(source, name="", **marks):
    return _marked(nbformat.v4.new_markdown_cell(source), name, marks)


def _marked(cell, name, marks):
    if name:
        flags = {"grade": "points" in marks, "solution": False, "locked": False, "task": False, "schema_version": 3}
        cell.metadata.nbgrader = {"grade_id": name, **flags, **marks}
    return cell


def notebook_of(*cells, **metadata):
    return nbformat.writes(nbformat.v4.new_notebook(cells=list(cells), metadata=metadata))


def source_with(root, *cells, answer=ANSWER, tests=TESTS, files=None, config="", settings="", **metadata):
    """The lab hw: these cells, then an answer and its tests."""
    task = code(answer, "squares", solution=True), code(tests, "squares_checks", points=2, locked=True)
    files = {"hw.ipynb": notebook_of(*cells, *task, **metadata), **(files or {})}
    write_files(root / "source/hw", {n: c if isinstance(c, bytes) else c.encode() for n, c in files.items()})
    write_files(root, {"nbgrader_config.py": config.encode(), "gridlab.toml": f"[labs.hw]\n{settings}".encode()})
    return load_source(open_course(root), "hw")
