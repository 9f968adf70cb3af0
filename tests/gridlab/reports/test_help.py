"""Feedback says where to look, with no catalogue, and only the instructor sees the change."""

import json

from builders import graded, hand_in, run, solved, tree

EARLY = (
    "def row_sums(table):\n    found = []\n    for row in table:\n        found.append(sum(row))\n        return found"
)
SHORT = "%%writefile largest.py\nprint(0)"


def test_a_page_names_the_line_and_the_json_has_the_change(small_course, lab4):
    for catalogue in small_course.glob("source/lab4/hidden/*.toml"):
        catalogue.unlink()
    hand_in(small_course, "lab4", "s001", solved(lab4, row_sums=EARLY, largest=SHORT))
    hand_in(small_course, "lab4", "s002", solved(lab4, row_sums=EARLY.replace("found", "sums")))
    hand_in(small_course, "lab4", "s003", solved(lab4))
    graded(small_course, "lab4")
    results = tree(small_course / "autograded")

    said = json.loads(run("gridlab", "feedback", "lab4", "--json", cwd=small_course).stdout)
    one, _, three = (student["tasks"] for student in said["students"])
    assert (said["version"], one["row_sums"]["lines"], one["row_sums"]["mistake"]) == (1, [5], None)
    assert one["row_sums"]["mended"] == EARLY.replace("        return", "    return")
    assert (one["largest"]["mended"], three["row_sums"]["mended"], three["row_sums"]["hint"]) == (None, None, "")
    [page] = tree(small_course / "feedback/s001").values()
    assert b"Look at line 5" in page and b"Step through" in page
    assert b"<b>2</b> of 3" in (report := (small_course / "reports/lab4/report.html").read_bytes())
    assert b"a return inside the loop" in report
    assert tree(small_course / "autograded") == results

    kept = small_course / ".gridlab/help/lab4/s001.json"
    kept.write_text(kept.read_text().replace("Look at line", "As was found, line"))
    run("gridlab", "feedback", "lab4", cwd=small_course)
    assert b"As was found, line 5" in tree(small_course / "feedback/s001")["lab4/lab4.html"]
