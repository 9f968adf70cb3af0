"""Wrong answers in groups: one hint, one mark or one withdrawn input for them all."""

import asyncio
import json
import shutil
from dataclasses import replace

import pytest

from builders import ROOT, graded, hand_in, mark_by_hand, run, solved, tree
from desk_course import LAB
from gridlab.course.folder import open_course
from gridlab.desk import history
from gridlab.desk.doubts import GroupCase, all_cases
from gridlab.desk.group_changes import give_mark, let_stand, withdraw
from gridlab.desk.group_hints import save_hint
from gridlab.desk.groups import groups_of
from gridlab.desk.history import Conflict
from gridlab.desk.question import Question
from gridlab.desk.undoing import undo
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.grading.class_hints import hint_for
from gridlab.grading.result import TaskResult
from gridlab.lab.desk_files import HINTS, ClassHint
from gridlab.lab.source import load_source
from labkit.checks.behaviour import input_key
from labkit.checks.verdict import Failure, Verdict
from teaching import page_text, run_feedback, run_grade

SOURCE = """# %%
from labkit import Check, MODEL

# %%
def search(x, seq):
    ### BEGIN SOLUTION
    return sum(item < x for item in seq)
    ### END SOLUTION

# %%
check = Check("search", points=2)
check.example(5, [1, 4, 10], gives=2)
check.example(0, [2, 3], gives=0)
check.allows(lambda x, seq: seq == sorted(seq))
check.agrees_with(MODEL)
check.report()

# %%
def total(numbers):
    ### BEGIN SOLUTION
    return sum(numbers)
    ### END SOLUTION

# %%
check = Check("total", points=1)
check.example([1, 2], gives=3)
check.allows(lambda numbers: True)
### BEGIN HIDDEN TESTS
check.agrees_with(MODEL, on=[[], [4, 5, 6], [-1, 7]], about="other lists")
### END HIDDEN TESTS
check.report()

# %%
def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION

# %%
# 1 point
### BEGIN HIDDEN TESTS
assert double(2) == 4
assert double(3) == 6
### END HIDDEN TESTS
"""
AFTER_TIES = [
    "def search(x, seq):\n    return sum(item <= x for item in seq)",
    "def search(x, seq):  # by s002\n    return len([item for item in seq if not item > x])",
    "import bisect\ndef search(x, seq):\n    return bisect.bisect(seq, x)",
    "def search(x, seq):\n    return len(seq) - sum(item > x for item in seq)",
]
ZERO = "def search(x, seq):\n    return 0"
NONE_IF_EMPTY = "def total(numbers):\n    return numbers[0] + sum(numbers[1:]) * (numbers[0] != 4)"
ANSWERS = {
    "s001": {"search": AFTER_TIES[0], "double": "def double(x):\n    return x * x"},
    "s002": {"search": AFTER_TIES[1], "double": "def double(x):\n    return x ** 2"},
    "s003": {"search": AFTER_TIES[2], "double": "def double(x):\n    return x"},
    "s004": {"search": ZERO, "total": NONE_IF_EMPTY, "double": None},
    "s005": {"search": f"{ZERO}  # for now", "total": "def total(n):\n    return n[0] + sum(n[1:])"},
    "s006": {"search": None},
}
HINT = "What if <b>x</b> is in the list *already*?"


def lab_in(root):
    return load_source(open_course(root), LAB).lab


@pytest.fixture(scope="module")
def graded_class(shared):
    def build(root):
        write_files(root, {f"source/{LAB}/{LAB}.py": SOURCE.encode()})
        shutil.copy(ROOT / "nbgrader_config.py", root)
        run("gridlab", "release", "--course", root)
        lab = lab_in(root)
        for student, answers in ANSWERS.items():
            hand_in(root, LAB, student, solved(lab, **answers))
        run_grade(root)

    return shared("groups", build)


@pytest.fixture
def root(graded_class, tmp_path):
    return shutil.copytree(graded_class, tmp_path / "my course")


def groups(desk, number=1):
    desk.refresh()
    return groups_of(Question(desk, number))


def hint(group, text=HINT, seen=None):
    return asyncio.run(save_hint(group, "A", seen or group.seen["hint"], text))


def undo_last(desk):
    desk.refresh()
    undo(desk, "A", history.changes(desk.entries)[0])


def doubts(desk):
    desk.refresh()
    return [doubt for case in all_cases(desk) if isinstance(case, GroupCase) for doubt in case.doubts]


def points(root, task):
    return {student: mark["tasks"][task]["score"] for student, mark in graded(root, LAB, "--jobs", 1).items()}


def test_answers_are_grouped_by_their_results_at_the_desk_and_in_the_report(desk, root):
    members = [[sorted(group.students) for group in groups(desk, number)] for number in (1, 3)]
    assert members == [[["s001", "s002", "s003"], ["s004", "s005"]], [["s001", "s002"], ["s003"]]]
    assert "assert double(3) == 6" in groups(desk, 3)[0].title
    run_feedback(root)
    report = (root / "reports" / LAB / "report.html").read_text(encoding="utf-8")
    assert [part.partition("</b>")[0] for part in report.split('class="count"><b>')[1:]] == ["3", "2", "2"]


def test_a_hint_becomes_a_known_mistake_and_moves_no_mark(desk, root, tmp_path):
    before = lab_in(root).fingerprint
    hint(groups(desk)[0])
    assert lab_in(root).fingerprint == before and "0 new or changed" in run_grade(root)
    kept = (root / "source" / LAB / HINTS.name).read_text(encoding="utf-8")
    assert HINT in kept and not any(word in kept for word in ("s00", "bisect", "def ", "item"))
    with pytest.raises(Conflict, match="changed this hint"):
        hint(groups(desk)[0], "Another.", seen="what it was")

    hand_in(root, LAB, "s007", solved(lab_in(root), search=AFTER_TIES[3]))
    run_grade(root)
    run_feedback(root)
    assert [s for s in [*ANSWERS, "s007"] if HINT in page_text(root, s)] == ["s001", "s002", "s003", "s007"]
    (root / "gridlab.toml").write_text(f'[labs.{LAB}]\ndue = "2099-01-15 12:00"\n')
    run_feedback(root)
    assert HINT not in page_text(root, "s001")

    later = tmp_path / "next term"
    shutil.copytree(root / "source", later / "source")
    shutil.copy(root / "nbgrader_config.py", later)
    run("gridlab", "release", "--course", later)
    hand_in(later, LAB, "s100", solved(lab_in(later), search=AFTER_TIES[3]))
    run_grade(later)
    run_feedback(later)
    assert HINT in page_text(later, "s100")
    cells = json.loads((later / "release" / LAB / f"{LAB}.ipynb").read_bytes())["cells"]
    check = next("".join(cell["source"]) for cell in cells if 'Check("search"' in "".join(cell["source"]))
    for answer, is_given in [(AFTER_TIES[3], True), (ZERO, False)]:
        code = f"from labkit import Check, MODEL\n{answer}\n{check}"
        assert (HINT in run("python", "-c", code, cwd=later / "release" / LAB).stdout) == is_given


@pytest.mark.parametrize(("number", "place", "students"), [(1, 1, ["s004", "s005"]), (3, 0, ["s001", "s002"])])
def test_a_hint_for_results_that_tell_no_cause_reaches_those_students_alone(desk, root, number, place, students):
    source = tree(root / "source")
    hint(groups(desk, number)[place])
    assert groups(desk, number)[place].hint.why and tree(root / "source") == source
    others = {
        "search": "def search(x, seq):\n    return len(seq) * 0",
        "double": "def double(x):\n    return pow(x, 2)",
    }
    hand_in(root, LAB, "s007", solved(lab_in(root), **others))
    run_grade(root)
    run_feedback(root)
    assert [student for student in [*ANSWERS, "s007"] if HINT in page_text(root, student)] == students
    undo_last(desk)
    assert not groups(desk, number)[place].hint


@pytest.mark.parametrize(
    ("behaviour", "fits"),
    [
        ("a=1 b=2 c=3 d=4 e= f= g= h=", True),
        ("a=1 b=2 c=3 e= f= g= h= i=9", True),  # One input is withdrawn, and one is new.
        ("a=1 b=2 c=3 d=5 e= f= g= h=", False),
        ("a=1 b=2 c=3 d=4 e=5 f= g= h=", False),
        ("a=1 b=2 e= f= g= h=", False),
        ("a=1 b=2 c=3 i= j= k= l= m=", False),
    ],
)
def test_a_hint_outlasts_only_a_small_change_of_the_inputs(behaviour, fits):
    known = ClassHint("f", "another", HINT, "a=1 b=2 c=3 d=4 e= f= g= h=")
    assert (
        bool(hint_for(TaskResult(0, verdict=Verdict("f", "failed", failure=Failure(), behaviour=behaviour)), [known]))
        == fits
    )


def test_an_answer_with_a_wrong_helper_is_in_another_group_and_gets_no_hint_about_itself():
    verdict = Verdict("f", "failed", failure=Failure(), behaviour="a=1 b=2 c=")
    own, led_astray = TaskResult(0, verdict=verdict), TaskResult(0, verdict=replace(verdict, helper="g"))
    hints = [ClassHint("f", own.group, HINT, verdict.behaviour)]
    assert own.group != led_astray.group and hint_for(own, hints) and not hint_for(led_astray, hints)


def test_an_input_has_one_key_whatever_the_order_of_a_set():
    assert list({0, 8}) != list({8, 0}) and input_key(([{0, 8}],)) == input_key(([{8, 0}],))
    assert input_key(({1: 2},)) != input_key(({2: 1},))


def test_a_group_is_marked_in_one_change_that_leaves_a_persons_mark_alone(desk, root):
    def by_hand():
        return {s: group.question.grade(s).manual for group in groups(desk)[:1] for s in group.students}

    seen = groups(desk)[0].seen["marks"]
    mark_by_hand(root, LAB, "s002", "search_checks", 0.5, "See me.")
    with pytest.raises(Conflict):
        give_mark(groups(desk)[0], "A", seen, 1.5, replacing=True)
    for score, replacing, after in [(1.5, False, [1.5, 0.5, 1.5]), (1, True, [1, 1, 1])]:
        group = groups(desk)[0]
        with pytest.raises(GridlabError, match="from 0 to 2"):
            give_mark(group, "A", group.seen["marks"], 3, replacing)
        give_mark(group, "A", group.seen["marks"], score, replacing)
        assert by_hand() == dict(zip(["s001", "s002", "s003"], after))
    assert desk.entries.by_hand("s002", "search").comment == "See me."
    for change in history.changes(desk.entries):
        undo(desk, "A", change)
    assert by_hand() == {"s001": None, "s002": 0.5, "s003": None}


def test_answers_that_agree_against_the_model_raise_one_doubt(desk, root):
    assert [(doubt.task, doubt.count) for doubt in doubts(desk)] == [("search", 3)]
    assert run_grade(root).count("fail only on generated inputs") == 1
    let_stand(groups(desk)[0], "A")
    assert not doubts(desk) and "generated inputs" not in run_grade(root)
    undo_last(desk)
    assert doubts(desk)


def test_a_withdrawn_input_stays_withdrawn_until_that_is_undone(desk, root):
    before, group = points(root, "search"), groups(desk)[0]
    assert withdraw(group, "A", [found.key for found in group.failing_inputs]).needs_grading
    run("gridlab", "release", "--course", root)
    assert [student for student, score in points(root, "search").items() if score == 2] == ["s001", "s002", "s003"]
    assert not doubts(desk)
    undo_last(desk)
    assert points(root, "search") == before


def test_an_authors_hidden_input_can_be_withdrawn_and_no_failure_shrinks_to_it(desk, root):
    group = next(group for group in groups(desk, 2) if group.students == ["s005"])
    [empty] = group.failing_inputs
    assert (empty.text, empty.expected, empty.is_generated) == ("total([])", "0", False)
    withdraw(group, "A", [empty.key])
    assert points(root, "total")["s005"] == 1
    [left] = groups(desk, 2)
    assert left.students == ["s004"] and "total([4" in left.title

    constant = groups(desk)[1]
    with pytest.raises(GridlabError, match="in their notebooks"):
        withdraw(constant, "A", [found.key for found in constant.failing_inputs if found.is_visible])
