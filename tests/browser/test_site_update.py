"""What "Update, keeping my answers" makes of each kind of change. The site's own script runs in Chromium."""

import json

import nbformat
import pytest
from nbgrader.utils import compute_checksum

from gridlab.authoring.site.build import for_the_site
from gridlab.authoring.site.runtime import asset

STUB, FIXED_STUB = 'def f(n):\n    """Twice n × 1."""\n    raise NotImplementedError()', "def f(n):\n    ..."
ANSWER, BLANK = "def f(n):\n    return 2 * n", "YOUR ANSWER HERE"
# An id says what a cell is: text starts with `t`, an answer has an `a` and a check a `c` in it.
LAB = {"t1": "Intro", "w": "x = 1", "a": STUB, "c": "check", "t2": "Why?", "ta": BLANK}


def changed(cells, **changes):
    """A change is a new text, None to drop the cell, or a dict of the cells that take its place."""
    new = {}
    for key, text in cells.items():
        change = changes.get(key, text)
        new |= change if isinstance(change, dict) else {key: change}
    return {key: text for key, text in new.items() if text is not None}


def released(cells, published):
    made = []
    for key, text in cells.items():
        cell = (nbformat.v4.new_markdown_cell if key[0] == "t" else nbformat.v4.new_code_cell)(text, id=key)
        if "a" in key or "c" in key:
            marks = {"grade_id": key, "solution": "a" in key, "locked": "c" in key, "grade": key[0] != "a", "points": 1}
            cell.metadata.nbgrader = marks
            cell.metadata.nbgrader["checksum"] = compute_checksum(cell)
        made.append(cell)
    return json.loads(for_the_site(json.dumps(nbformat.v4.new_notebook(cells=made)).encode(), published))


@pytest.fixture(scope="module")
def update(browser, tmp_path_factory):
    page = browser.new_page()
    page.add_script_tag(content=asset("update.js").decode() + "\nwindow.updated = updated;", type="module")
    page.wait_for_function("Boolean(window.updated)")

    def update(mine, theirs, version=2, same_folder=True):
        published = tmp_path_factory.mktemp("site") / "lab.ipynb"
        old, work = released(LAB, published), released(changed(LAB, **mine), published)
        if version == 1:
            old["metadata"]["gridlab"] = {"version": 1, "release": "old"}
        if same_folder:
            published.write_text(json.dumps(old))
        labels = {cell["id"]: cell["metadata"] for cell in old["cells"]}
        work = {**old, "cells": [{**cell, "metadata": labels.get(cell["id"], {})} for cell in work["cells"]]}
        new = page.evaluate("([a, b]) => updated(a, b).notebook", [released(changed(LAB, **theirs), published), work])
        assert not [cell for cell in new["cells"] if "id" not in cell and cell["metadata"]]
        return [(cell.get("id", "own"), cell["source"]) for cell in new["cells"]]

    return update


# What the student did, what the instructor did, and what must come of both. `own` is a cell of the student's.
EVEN_WITHOUT_HASHES = {
    "added text": ({"a": {"a": ANSWER, "tn": "Notes"}}, {}, {"a": {"a": ANSWER, "own": "Notes"}}),
    "added code on top": ({"t1": {"n": "import os", "t1": "Intro"}}, {}, {"t1": {"own": "import os", "t1": "Intro"}}),
    "corrected stubs": ({}, {"a": FIXED_STUB, "ta": "Say why."}, {"a": FIXED_STUB, "ta": "Say why."}),
    "a corrected stub that was answered": ({"a": ANSWER}, {"a": FIXED_STUB}, {"a": ANSWER}),
    "a corrected check": ({}, {"c": "better"}, {"c": "better"}),
    "a new id": ({"a": ANSWER}, {"a": {"a2": STUB}}, {"a": {"a2": ANSWER}}),
    "a new id for text": ({"ta": "So."}, {"ta": {"ta2": BLANK}}, {"ta": {"ta2": "So."}}),
    "renumbered": (
        {"a": ANSWER},
        {"a": {"a": "def g(): ...", "a2": STUB}},
        {"a": {"a": "def g(): ...", "a2": ANSWER}},
    ),
    "renumbered text": (
        {"ta": "So."},
        {"t2": {"t2": "How?", "ta": BLANK, "t3": "Why?"}, "ta": {"ta2": BLANK}},
        {"t2": {"t2": "How?", "ta": BLANK, "t3": "Why?"}, "ta": {"ta2": "So."}},
    ),
    "a dropped task": ({"a": ANSWER}, {"a": None, "c": None}, {"a": {"own": ANSWER}, "c": None}),
    "a dropped task that was not begun": ({}, {"a": None, "c": None}, {"a": None, "c": None}),
    "both changed a warm-up": ({"w": "x = 2"}, {"w": "x = 3"}, {"w": {"own": "x = 2", "w": "x = 3"}}),
    "a deleted cell": ({"w": None}, {}, {}),
}
WITH_HASHES = {
    "an edited warm-up": ({"w": "x = 2", "t1": "Intro, noted"}, {}, {"w": "x = 2", "t1": "Intro, noted"}),
    "corrected cells": ({}, {"w": "x = 3", "t1": "Better"}, {"w": "x = 3", "t1": "Better"}),
    "dropped cells": ({}, {"w": None, "t1": None}, {"w": None, "t1": None}),
}


@pytest.mark.parametrize("case", EVEN_WITHOUT_HASHES | WITH_HASHES)
def test_an_update_keeps_what_was_typed_and_takes_what_was_corrected(update, case):
    mine, theirs, result = (EVEN_WITHOUT_HASHES | WITH_HASHES)[case]
    expected = list(changed(LAB, **result).items())
    assert update(mine, theirs) == update(mine, theirs, version=1) == expected
    assert case in WITH_HASHES or update(mine, theirs, version=1, same_folder=False) == expected


def test_work_without_hashes_keeps_both_where_it_cannot_tell_who_changed_a_cell(update):
    assert update({"w": "x = 2"}, {"t1": "Better"}, version=1, same_folder=False)[:4] == [
        *[("own", "*Your earlier version of the next cell:*\n\nIntro"), ("t1", "Better")],
        *[("own", "x = 2"), ("w", "x = 1")],
    ]
