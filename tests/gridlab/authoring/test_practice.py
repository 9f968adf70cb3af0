import base64
import json
import pickletools
import sys
import zlib
from collections import Counter
from dataclasses import replace

import pytest

from builders import LABS, cell_of, editing_source, lab_of, lost_points, run, solved
from gridlab.authoring.practice import practice_file
from gridlab.authoring.release import released_files
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.known_answers import known_answers
from gridlab.lab.plans import load_plans
from gridlab.lab.source import load_source
from labkit.checks.practice import read_practice
from labkit.runner.messages import CALL_SECONDS

# Runs cells as a student's kernel would, with the release's own labkit, and prints the cards and the points.
STUDENT = """
import json, sys, IPython.display
IPython.display.display = lambda bundle, **_: print(bundle["text/plain"])
answer, check = json.loads(sys.argv[1])
exec("from labkit import *\\n" + answer + "\\n" + check.replace("check.report()", "print('points', check.report())"))
"""
JUDGED = """check = Check("row_sums", points=2)
check.example([[1, 2]], gives=[3])
### BEGIN HIDDEN TESTS
from hidden import inputs, judges
check.satisfies(judges.sums, on=inputs.tables(-9, 9), about="any", unique=UNIQUE)
### END HIDDEN TESTS
check.report()"""


def self_check(course, answer, folder):
    (course / "gridlab.toml").write_text("[labs.lab4]\npractice = true\n")
    source = load_source(open_course(course), "lab4")
    write_files(folder, released_files(source))
    cells = json.dumps([answer, source.lab.tasks["row_sums"][1].source])
    return run(sys.executable, "-c", STUDENT, cells, cwd=folder).stdout


def released_practice(course, name):
    """Each task's key, notebook, test cell and entry in the file."""
    tasks = json.loads((course / "release" / name / "labkit/practice.json").read_bytes())["tasks"]
    return [(key, n, cell, tasks[cell.check.title]) for key, (n, cell) in lab_of(name).tasks.items() if cell.check]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("[sum(row) for row in table]", "checks pass\npoints 2.0"),
        ("[abs(sum(row)) for row in table]", "Practice checks carry no points"),
        ("[sum(map(sum, table[: n + 1])) for n in range(len(table))]", "What does your total hold"),
        ("sorted(sum(row) for row in table)", "in another order"),
    ],
)
def test_a_students_check_has_practice_with_hints_and_without_points(small_course, tmp_path, body, said):
    shown = self_check(small_course, f"def row_sums(table):\n    return {body}", tmp_path / "student")
    assert said in shown
    assert ("points 2.0" in shown) == ("table[:" not in body)


@pytest.mark.parametrize(("unique", "is_caught"), [("None", False), ("lambda table: True", True)])
def test_a_hidden_judge_stays_behind(small_course, tmp_path, unique, is_caught):
    judge = "def sums(result, table):\n    return None if result == list(map(sum, table)) else 'Not the sums.'"
    (small_course / "source/lab4/hidden/judges.py").write_text(judge)
    with editing_source(small_course, "lab4") as notebook:
        cell_of(notebook, "row_sums_checks")["source"] = JUDGED.replace("UNIQUE", unique)
    known = known_answers(lab_of("lab4", small_course), "row_sums")[0]
    assert known.hint in self_check(small_course, known.spellings[0], tmp_path / "student")
    unknown = "def row_sums(table):\n    return [3] if table == [[1, 2]] else [99]"
    assert ("all 2 checks pass" not in self_check(small_course, unknown, tmp_path / "student")) == is_caught


@pytest.mark.parametrize(
    "checks",
    [
        'check.satisfies(lambda *_: None, about="any")\n### BEGIN HIDDEN TESTS\ncheck.equals(42)',
        'check.satisfies(lambda *_: None, on=[()], about="any")\n### BEGIN HIDDEN TESTS\ncheck.example(gives=42)',
    ],
)
def test_a_task_with_a_single_answer_gets_no_practice(small_course, checks):
    with editing_source(small_course, "lab4") as notebook:
        cell_of(notebook, "row_sums")["source"] += "\nanswer = 42" if "equals" in checks else "\nanswer = lambda: 42"
        check = f'check = Check("answer", points=2)\n{checks}\n### END HIDDEN TESTS\ncheck.report()'
        cell_of(notebook, "row_sums_checks")["source"] = check
    tasks = json.loads(practice_file(lab_of("lab4", small_course)))["tasks"]
    assert read_practice(tasks["answer"]).groups == []


def test_practice_is_off_unless_asked_for_and_follows_the_lab(small_course):
    before = load_source(open_course(small_course), "lab4")
    assert "labkit/practice.json" not in released_files(before)
    uncached = practice_file(replace(before.lab, fingerprint="another"))
    assert practice_file(before.lab) == practice_file(before.lab) == uncached
    (small_course / "gridlab.toml").write_text("[labs.lab4]\npractice = true\n")
    assert load_source(open_course(small_course), "lab4").lab.fingerprint == before.lab.fingerprint
    catalogue = small_course / "source/lab4/hidden/row_sums.toml"
    catalogue.write_text(catalogue.read_text().replace("What does your total", "Mind what your total"))
    assert b"Mind what your total" in practice_file(load_source(open_course(small_course), "lab4").lab)


def test_the_audit_reports_on_practice(small_course):
    (small_course / "gridlab.toml").write_text("[labs.lab4]\npractice = true\n")
    said = run("gridlab", "audit", "lab4", "--task", "row_sums", "--no-mutants", "--jobs", 1, "--course", small_course)
    assert said.stdout.partition("with practice")[2].partition("row_sums")[2].split()[:3] == ["1/1", "1/1", "2/2"]


@pytest.mark.parametrize("name", LABS)
def test_practice_covers_every_group_and_gives_away_no_code_and_under_half_the_hidden_set(name, released_course):
    plans, shown = load_plans(lab_of(name)), load_plans(lab_of(name), released=True)
    for _, _, test, entry in released_practice(released_course, name):
        texts = {text for _, text, _ in pickletools.genops(zlib.decompress(base64.b64decode(entry["groups"])))}
        assert not [text for text in texts if str(text).startswith(("gridlab", "hidden"))]
        assert all(set(mistake) <= {"name", "hint", "traces", "weak"} for mistake in entry["mistakes"])
        with plans.folder.entered():
            groups = {group.about: group.cases for group in read_practice(entry).groups}
        public = {group.about for group in shown[test].groups}
        examples = {repr(case.arguments) for _, case in shown[test].steps}
        for group in [group for group in plans[test].groups if group.about not in public]:
            most = max(len(group.cases) // 2, 2 if group.cases[0].kind == "probe" else 0)
            given = {repr(case.arguments) for case in groups[f"practice: {group.about}"]} - examples
            assert len(given & {repr(case.arguments) for case in group.cases}) <= most


@pytest.mark.parametrize("name", LABS)
def test_practice_refuses_no_right_answer_and_knows_the_further_spellings_of_mistakes(name, released_course):
    lab, tally = lab_of(name), Counter()
    shown = load_plans(lab, released=True)
    for key, notebook, test, entry in released_practice(released_course, name):
        answers = AnswerRunner(notebook, test, lab.files)
        for known in [known for known in known_answers(lab, key) if known.kind != "guess"]:
            with answers.runner(known.spellings[-1], CALL_SECONDS) as runner:
                verdict = read_practice(entry).verdict(shown[test], runner, {})
            if known.kind == "right":
                calls_a_later_answer = verdict.failure and verdict.failure.fault == "NameError"
                assert verdict.status == "passed" or calls_a_later_answer, (key, known.name, verdict.text())
            else:
                tally.update(wrong=1, caught=verdict.status != "passed", known=verdict.mistake == known.name)
    assert tally["caught"] >= 0.97 * tally["wrong"] > 0
    assert tally["known"] >= 0.85 * tally["wrong"]  # The results of the rest are not telling.


@pytest.mark.parametrize("name", ["lab2_mazes", "lab3_review"])
def test_a_table_of_the_practice_cases_earns_at_most_a_quarter(name, released_course):
    lab, answers = lab_of(name), {}
    shown = load_plans(lab, released=True)
    for key, _, test, entry in released_practice(released_course, name):
        with shown.folder.entered():
            cases = [case for _, case in read_practice(entry).added_to(shown[test]).steps]
        if key != "legal_hands" and all(not case.judge for case in cases[:2]):
            table = {repr(case.arguments): repr(case.expected) for case in cases if not case.judge}
            [(usual, _)] = Counter(table.values()).most_common(1)
            answers[key] = f"def {test.checked_name}(*given):\n    return eval({table!r}.get(repr(given), {usual!r}))"
    _, lost = lost_points(lab, solved(lab, **answers))
    assert len(answers) >= 5
    for key in answers:
        assert 0 < lost[key].score <= lab.tasks[key][1].points / 4, key
