"""Feedback says where to look, with no catalogue, and only the instructor sees the change."""

import json
import shutil

import turbohtml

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


def test_a_classmates_line_mends_an_answer_unseen_and_alike_on_any_number_of_workers(small_course, lab4):
    loop = "def row_sums(table):\n    out = []\n    while table:\n        out.append(sum(table[0]))\n{}\n    return out"
    hand_in(small_course, "lab4", "s000", solved(lab4, row_sums=loop.format("        table = table[1 + 7 * 0 :]")))
    for n in range(1, 11):
        wrong = loop.format(f"        table = [] * {n % 4}").replace("out", f"sums{n}")
        hand_in(small_course, "lab4", f"s{n:03}", solved(lab4, row_sums=wrong))
    graded(small_course, "lab4")
    said = []
    for jobs in (1, 2):
        shutil.rmtree(small_course / ".gridlab/help", ignore_errors=True)
        said.append(json.loads(run("gridlab", "feedback", "lab4", "--json", "--jobs", jobs, cwd=small_course).stdout))
    assert said[0] == said[1]
    tasks = [student["tasks"]["row_sums"] for student in said[0]["students"][1:]]
    assert [(task["lines"], "7 * 0" in task["mended"]) for task in tasks] == [([5], True)] * 10
    [page] = tree(small_course / "feedback/s010").values()
    text = turbohtml.parse(page.decode()).select_one("main").text
    assert "Look at line 5" in text and "7 * 0" not in text and "s000" not in text
