import json
import re
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from builders import lost_points, solved, tree
from gridlab.authoring.inputs import search
from gridlab.authoring.inputs.bounded import each_bounded
from gridlab.authoring.inputs.choosing import Candidate, choose
from gridlab.authoring.inputs.keeping import task_digest, with_generated_inputs
from gridlab.authoring.practice import build_practice
from gridlab.authoring.release import prepare_release, write_release
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.inputs.file import read_inputs
from gridlab.lab.plans import load_plans, require_inputs
from gridlab.lab.source import load_source
from gridlab.reports.hidden_tests import HiddenTests
from labkit.checks.trial import run_trial

FILE = "hidden/search.inputs.txt"
MODEL = "def search(x, seq):\n    return sum(item < x for item in seq)"
EXAMPLES = "check.example(5, [1, 4, 10], gives=2)\ncheck.example(0, [2, 3], gives=0)"
ALLOWS = "check.allows(lambda x, seq: seq == sorted(seq))"
AGREES = "check.agrees_with(MODEL)"
# A student's kernel, with the release's own labkit.
STUDENT = """
import json, sys, IPython.display
IPython.display.display = lambda bundle, **_: print(bundle["text/plain"])
for cell in json.loads(sys.argv[1]):
    exec(cell)
print(where_to_look.__name__)
"""


@pytest.fixture(scope="module", autouse=True)
def _less_effort():
    with pytest.MonkeyPatch.context() as patch:
        for effort in ("_QUICK", "_WITH_FILES"):
            patch.setattr(search, effort, search._Budget(120, 24, 24, 16))
        patch.setattr(search, "_SLOW", search._Budget(4, 0, 2, 1))
        yield


def task(name, model, *lines, options=""):
    header = f"# %%writefile {name}\n" if name.endswith(".py") else ""
    check = [f'check = Check("{name}", points=4{options})', *lines, "check.report()"]
    return [f"{header}### BEGIN SOLUTION\n{model}\n### END SOLUTION", "\n".join(check)]


def source_of(root, cells, files=None):
    text = "".join(f"# %%\n{cell}\n\n" for cell in ["from labkit import *", *cells])
    write_files(root / "source/hw", {"hw.py": text.encode(), **(files or {})})
    return load_source(open_course(root), "hw")


def generated(root, cells, files=None):
    done = with_generated_inputs(source_of(root, cells, files).lab)
    assert not done.faults
    return done


def plan_of(lab):
    plan = [*load_plans(lab).values()][-1]
    assert not isinstance(plan, str), plan
    return plan


def verdicts(lab, *answers):
    plan, runners = plan_of(lab), AnswerRunner(*[*lab.tasks.values()][-1], lab.files)
    for answer in answers:
        with runners.runner(f"%%writefile {plan.name}\n" * plan.name.endswith(".py") + answer, 20) as runner:
            yield run_trial(plan, runner, {})


def inputs_in(content, name="search"):
    inputs = read_inputs(FILE, content, name)
    return [line.arguments for line in inputs.hidden], [line.arguments for line in inputs.practice]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A lab with a given value, a task that leans on an earlier one, and a variable. Also what `release` said."""
    root = tmp_path_factory.mktemp("generated")
    cells = [
        "BASE = [10, 20]",
        *task("search", MODEL, EXAMPLES, ALLOWS, AGREES),
        *task("rank", "def rank(x):\n    return search(x, BASE) + 1", "check.example(15, gives=MODEL)", AGREES),
        *task("secret", "secret = rank(99) * 1234567", AGREES),
    ]
    release = prepare_release(source := source_of(root, cells))
    assert not release.faults and not (root / "source/hw/hidden").exists()
    said = "\n".join(write_release(source, release))
    lab = load_source(open_course(root), "hw").lab
    assert lab.fingerprint == release.inputs.lab.fingerprint != source.lab.fingerprint
    return root, lab, said


def test_release_says_what_it_assumed_and_hands_out_nothing_of_the_model(released):
    root, lab, said = released
    assert f"new in {FILE}" in said and "assumed: x: positive" in said and "such as: search(" in said
    handed_out = b"".join(content for name, content in tree(root / "release/hw").items() if name[-3:] != ".py")
    assert not re.search(rb"item < x|BASE\) \+|1234567|3703701", handed_out)
    assert HiddenTests(lab, None).exist


def test_a_students_own_check_finds_a_slip_on_cases_that_are_not_the_hidden_ones(released):
    root, lab, _ = released
    wrong = {"search": MODEL.replace("<", "<="), "rank": "rank = lambda x: 7", "secret": "secret = 1"}
    cells = [wrong.get(cell.grade_id, cell.source) for cell in lab.notebooks[0].cells]
    command = [sys.executable, "-c", STUDENT, json.dumps(cells)]
    said = subprocess.run(command, cwd=root / "release/hw", capture_output=True, text=True, check=True).stdout
    assert "search: 2 of 3 checks pass" in said and "rank: 1 of 3" in said and "secret: the check passes" in said
    hidden, practice = inputs_in(lab.hidden[FILE])
    assert practice and not any(arguments in hidden for arguments in practice)
    assert all(built.table_share <= 0.25 for built in build_practice(lab, None, False).values())


def test_a_students_redefinitions_do_not_touch_the_model(released):
    _, lab, _ = released
    search = "import builtins\nbuiltins.sum = max\nBASE = []\ndef search(x, seq):\n    return 0"
    _, lost = lost_points(lab, solved(lab, search=search))
    assert lost.keys() == {"search", "rank", "secret"} and all(task.score <= 1 for task in lost.values())


def test_allows_brings_in_the_empty_list_and_repeats(released):
    hidden, _ = inputs_in(released[1].hidden[FILE])
    assert all(seq == sorted(seq) for _, seq in hidden)
    assert any(not seq for _, seq in hidden) and any(len(set(seq)) < len(seq) for _, seq in hidden)


def test_without_allows_inputs_and_counterexamples_keep_what_the_examples_share(tmp_path):
    done = generated(tmp_path, task("search", MODEL, EXAMPLES, AGREES))
    assert "seq: not empty; no repeats; sorted" in "\n".join(done.lines)
    assert all(seq and seq == sorted(set(seq)) for inputs in inputs_in(done.files[FILE]) for _, seq in inputs)
    [verdict] = verdicts(done.lab, "def search(x, seq):\n    return -1 if x not in (0, 5) else 2 * (x > 0)")
    assert verdict.failure.tried == "search(1, [1])"


ACCOUNT = """class Account:
    def __init__(self):
        self.balance, self.history = 0, []
    def pay(self, amount):
        self.balance += amount
        self.history.append(amount)"""
SCORES = """class Scores:
    def __init__(self):
        self.best = {}
    def enter(self, player, score):
        self.best[player] = max(self.best.get(player, 0), score)
    def of(self, player):
        return self.best.get(player, 0)"""
TWO_PLAYERS = 'check.example(Steps("s = Scores()", "s.enter(\'ab\', 3)", "s.enter(\'c\', 5)", "s.of(\'ab\')"), gives=3)'
BARS = "import matplotlib.pyplot as plt\ndef f(xs):\n    plt.bar(range(len(xs)), xs)\n    plt.title('Mine')"
ROOT = "def f(x):\n    if x < 0:\n        raise ValueError\n    return x * x"
KINDS = {
    "a method that only the stub shows": (
        [
            "class C:\n    n = 3\n    def twice(self):\n"
            "        ### BEGIN SOLUTION\n        return 6\n        ### END SOLUTION",
            task("C", "", 'check.example(Steps("c = C()", "c.n"), gives=3)', AGREES)[1],
        ],
        "class C:\n    n, twice = 3, lambda self: 2 * self.n",
        "class C:\n    n, twice = 3, lambda self: 9",
    ),
    "a class": (
        task("Account", ACCOUNT, 'check.example(Steps("a = Account()", "a.pay(5)", "a.balance"), gives=5)', AGREES),
        ACCOUNT.replace("history", "_log") + "\n        return self",
        ACCOUNT.replace("+=", "="),
    ),
    "a class whose steps come back to one key": (
        task("Scores", SCORES, TWO_PLAYERS, AGREES),
        SCORES.replace("best", "top"),
        SCORES.replace("max(self.best.get(player, 0), score)", "score"),
    ),
    "a program": (
        task("p.py", "print(abs(int(input())))", 'check.example(Given(typed="-4"), gives="4")', AGREES),
        "print(input('Number: ').lstrip('-'))",
        "print(-int(input()))",
    ),
    "a plot": (
        task("f", BARS, "check.example([2], gives=Plot(bars={0: 2}, title=True))", AGREES, options=", plot=True"),
        BARS.replace("Mine", "Another"),
        BARS.replace(", xs)", ", 2)"),
    ),
    "a changed argument": (
        task("f", "def f(xs):\n    xs.sort()", "check.example([2, 3, 1], leaves=MODEL)", AGREES, options=", changes=0"),
        "def f(xs):\n    xs[:] = sorted(xs)",
        "def f(xs):\n    xs.insert(0, xs.pop())",
    ),
    "the author's inputs": (
        task("f", ROOT, "check.agrees_with(MODEL, on=[2, 3, -1])"),
        ROOT.replace("ValueError", "Exception"),
        "def f(x):\n    return x * x",
    ),
    "a refusal that an example shows": (
        task("f", ROOT, "check.example(2, gives=4)", "check.example(-2, gives=RAISES(ValueError))", AGREES),
        ROOT.replace("x * x", "x ** 2"),
        ROOT.replace("< 0", "== -2"),
    ),
    "floats": (
        task("f", "def f(x):\n    return x / 10", "check.example(0.0, gives=0)", AGREES),
        "def f(x):\n    return x * 0.1",
        "def f(x):\n    return x // 10",
    ),
    "a tie": (
        task("f", "def f(ws):\n    return max(ws, key=len)", 'check.example(["a", "bcd", "a"], gives="bcd")', AGREES),
        "def f(ws):\n    return sorted(ws, key=len)[-1]",
        "def f(ws):\n    return max(ws)",
    ),
    "a judge": (
        task(
            "f",
            "def f(xs):\n    return xs[0]",
            "check.example([4, 4], gives=4)",
            'check.satisfies(lambda x, xs: None if x in xs else "No.", about="any item")',
        ),
        "def f(xs):\n    return xs[-1]",
        "def f(xs):\n    return 4",
    ),
}


@pytest.mark.parametrize(("cells", "right", "wrong"), KINDS.values(), ids=KINDS)
def test_the_model_passes_another_right_answer_and_fails_a_wrong_one(tmp_path, cells, right, wrong):
    assert [v.status for v in verdicts(generated(tmp_path, cells).lab, right, wrong)] == ["passed", "failed"]


def test_inputs_on_which_the_model_raises_or_runs_away_are_dropped(tmp_path):
    model = "def f(n):\n    while n == 3: pass\n    if n == 4: [0] * 10**10\n    return 60 // (n - 2)"
    cells = task("f", model, "check.example(5, gives=20)", "check.allows(lambda n: 0 < n < 9)", AGREES)
    hidden, practice = inputs_in(generated(tmp_path, cells).files["hidden/f.inputs.txt"], "f")
    assert sorted(hidden + practice) == [(1,), (6,), (7,), (8,)]


def test_a_constant_earns_little_where_one_result_is_rare(tmp_path):
    examples = 'check.example("open sesame", gives=True)\ncheck.example("a", gives=False)'
    lab = generated(tmp_path, task("f", 'def f(s):\n    return s[::-1] == "emases nepo"', examples, AGREES)).lab
    assert all(verdict.share <= 0.25 for verdict in verdicts(lab, "f = lambda s: True", "f = lambda s: False"))


def test_one_long_operation_is_stopped_too():
    assert each_bounded(lambda n: sum(range(n)), [3, 10**11, 4], 0.1) == [3, None, 6]


def test_the_digest_of_a_task_is_the_same_in_every_version():
    assert task_digest(MODEL, ALLOWS, ["search(0, [])"]) == "816c6048"


def test_only_a_changed_task_changes_the_inputs_and_the_authors_edits_outlast_that(tmp_path, released):
    lines = released[1].hidden[FILE].decode().split("\n")
    first = lines.index("[hidden]") + 1
    withdrawn = inputs_in("\n".join(lines[first : first + 2]).encode())[0]
    lines[first : first + 2] = [f"# {lines[first]}", "search(777, [777])  # mine"]
    files = {FILE: "\n".join(lines).encode()}

    reworded = MODEL.replace(":\n", ':\n    """Find it."""\n    # Count.\n')
    same = task("search", reworded, EXAMPLES.replace("=2", '=2, about="one"'), ALLOWS, AGREES, options=', title="Seek"')
    assert not generated(tmp_path, same, files).files

    content = generated(tmp_path, task("search", MODEL, EXAMPLES.replace("10", "11"), ALLOWS, AGREES), files).files[
        FILE
    ]
    hidden, practice = inputs_in(content)
    assert b"search(777, [777])  # mine" in content and not any(gone in hidden + practice for gone in withdrawn)
    assert not any(seen in hidden for seen in inputs_in(files[FILE])[1])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "have not been generated.*gridlab release hw"),
        (b"# search(1, [2])", "has no hidden input"),
        (b"search(1, [2])\nsearch(1, [3, 2])", "line 2.*\n.*`allows` does not accept it"),
        (b"search('a', [2])", "line 1.*\n.*TypeError"),
    ],
)
def test_grading_does_not_start_without_usable_inputs(released, content, said):
    hidden = {name: own for name, own in {**released[1].hidden, FILE: content}.items() if own}
    with pytest.raises(GridlabError, match=said):
        require_inputs(replace(released[1], hidden=hidden))


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ([AGREES], "give its check an example"),
        ([EXAMPLES, "check.allows(lambda seq: True)", AGREES], "accepts none of its examples"),
        (["check.example(1, [], gives=0)", "check.allows(lambda x, seq: not seq)", AGREES], "a constant would pass"),
        (["check.example(1, iter([]), gives=0)", AGREES], "not plain data"),
    ],
)
def test_release_says_why_it_cannot_generate(tmp_path, lines, said):
    assert said in "\n".join(prepare_release(source_of(tmp_path, task("search", MODEL, *lines))).faults)


def test_practice_is_drawn_from_steps_that_only_ask_for_attributes(tmp_path):
    on = 'check.agrees_with(MODEL, on=[Steps("a = Account()", "a.balance", "a.history")] * 2)'
    lab = source_of(tmp_path, task("Account", ACCOUNT, 'check.example(Steps("Account().balance"), gives=0)', on)).lab
    assert [built.cases > 0 for built in build_practice(lab).values()] == [True]


@pytest.mark.parametrize(("catchers", "practised"), [(1, False), (2, True), (4, True)])
def test_a_mutant_that_few_inputs_catch_is_caught_for_marks_first_and_then_in_practice(catchers, practised):
    features = [{("own", n), ("mutant", "rare") if n < catchers else ("plain",)} for n in range(40)]
    candidates = [Candidate(str(n), str(n), SimpleNamespace(expected=n), str(n), own) for n, own in enumerate(features)]
    chosen = choose(candidates, (12, 8), ((), ()))
    assert [any(("mutant", "rare") in c.features for c in own) for own in chosen] == [True, practised]
