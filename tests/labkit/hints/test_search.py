"""A small change that makes an answer pass points to its line, and is never shown."""

import random
from collections import Counter

import pytest

from labkit import Check, Given
from labkit.checks.trial import run_trial
from labkit.hints import search as searching
from labkit.hints.code import Edit, Splice
from labkit.hints.evidence import goes_round
from labkit.hints.kinds import Kind
from labkit.hints.search import find_mend
from labkit.hints.tester import Version
from labkit.runner.perform import run_here

DICE = random.Random(0)
LISTS = [[], [4], *([DICE.randrange(-9, 9) for _ in range(DICE.randrange(2, 7))] for _ in range(20))]
TEXTS = ["", "a", "Hello you", "Ann saw Anna", "Abba", "a  b", *(f"to be {n} or To be" for n in range(10))]
TASKS = {
    "total": (sum, LISTS),
    "evens": (lambda numbers: [n for n in numbers if n % 2 == 0], LISTS),
    "rises": (lambda numbers: sum(a < b for a, b in zip(numbers, numbers[1:])), [*LISTS, [1, 1]]),
    "factorial": (lambda n: n and n * TASKS["factorial"][0](n - 1) or 1, range(9)),
    "sums": (lambda rows: [sum(row) for row in rows], [LISTS[n : n + 3] for n in range(9)]),
    "columns": (lambda rows: [*map(sum, zip(*rows))], [[[1, n]] * (n % 3 + 1) for n in range(9)]),
    "ranked": (lambda pairs: sorted(pairs, key=lambda pair: pair[1]), [list(enumerate(xs)) for xs in LISTS]),
    "middle": (lambda numbers: numbers[1:-1], LISTS),
    "seconds": (lambda numbers: numbers[1::2], LISTS),
    "alternate": (lambda numbers: sum(numbers[::2]) - sum(numbers[1::2]), LISTS),
    "marked": (lambda rows: [[0, *row[1:]] for row in rows], [[[n + 1, 2]] * (n % 3 + 1) for n in range(9)]),
    "labels": (lambda n: [str(k + 1) for k in range(n)], range(9)),
    "cross": (lambda a, b: a[0] * b[1] - a[1] * b[0], [([n, 2], [3, n + 5]) for n in range(9)]),
    "pairs": (lambda numbers: [[x, x] for x in numbers], LISTS),
    "unique": (lambda numbers: list(dict.fromkeys(numbers)), LISTS),
    "words": (lambda text: dict(Counter(text.lower().split())), TEXTS),
}
# The kind of edit, the lines to look at, and the answer with | for a line break and > for an indent.
WRONG = [
    (Kind.EARLY_RETURN, [5], "def total(xs):|>t = 0|>for x in xs:|>>t += x|>>return t"),
    (Kind.NAME, [5], "def total(xs):|>result = 0|>for x in xs:|>>result += x|>return reslt"),
    (Kind.NAME, [1], "def totl(xs):|>return sum(xs)"),
    (Kind.NO_START, [3], "def total(xs):|>for x in xs:|>>t = t + x|>return t"),
    (Kind.MISPLACED, [3], "def total(xs):|>for x in xs:|>>t = 0|>>t += x|>return t"),
    (
        Kind.MISPLACED,
        [3],
        "def sums(rows):|>out = []|>t = 0|>for r in rows:|>>for x in r:|>>>t += x|>>out.append(t)|>return out",
    ),
    (Kind.PRINTS, [2], "def total(xs):|>print(sum(xs))"),
    (Kind.NO_STEP, [3], "def total(xs):|>i, t = 0, 0|>while i < len(xs):|>>t += xs[i]|>return t"),
    (
        Kind.RETURNS_NONE,
        [5],
        "def evens(xs):|>out = []|>for x in xs:|>>if x % 2 == 0:|>>>out = out.append(x)|>return out",
    ),
    (Kind.SHARED, [1], "def evens(xs, out=[]):|>out.extend(x for x in xs if x % 2 == 0)|>return out"),
    (Kind.COMPARISON, [2], "def rises(é):|>return sum(é[i] <= é[i + 1] for i in range(len(é) - 1))"),
    (Kind.BOUND, [2], "def rises(xs):|>return sum(xs[i] < xs[i + 1] for i in range(len(xs)))"),
    (Kind.BASE_CASE, [1], 'def factorial(n):|>"""n!"""|>return n * factorial(n - 1)|print(factorial(3))'),
    (Kind.ITEM_OR_LIST, [5, 6], "def evens(xs):|>out = []|>for x in xs:|>>if x % 2 == 0:|>>>out += x|>>return out"),
    (Kind.SIZE, [2], "def columns(m):|>return [sum(row[j] for row in m) for j in range(len(m))]"),
    (Kind.SORT_KEY, [2], "def ranked(pairs):|>return sorted(pairs)"),
    (Kind.LOST, [4], "def total(xs):|>t = sum(xs[:1])|>if xs:|>>total(xs[1:])|>return t"),
    (Kind.TEXT, [3], "def words(s):|>d = {}|>for w in s.split():|>>d[w] = d.get(w, 0) + 1|>return d"),
    (Kind.CHAINED, [2], "def evens(xs):|>return [x for x in xs if x % 8 == 0 or 2 or 4 or 6]"),
    (Kind.NEEDLESS, [2], "def total(xs):|>xs = input('xs?')|>return sum(xs)"),
    (Kind.ORDER, [2], "def unique(xs):|>return list(set(xs))"),
    (Kind.MIXED_UP, [2], "def middle(xs, a=1, b=-1):|>return xs[b:a]"),
    (Kind.ASSIGNMENT, [4], "def total(xs):|>t = [0]|>for x in xs:|>>t[0] + x|>return t[0]"),
    (Kind.BOUND, [2], "def total(xs):|>return sum(xs[i] for i in range(1, len(xs) + 1))"),
    (Kind.QUOTED, [2], "def total(xs):|>return sum('xs')"),
    (
        Kind.NEW_KEY,
        [7],
        "def words(s):|>d = {}|>for w in s.lower().split():|>>add(d, w)|>return d|def add(d, w):|>d[w] += 1",
    ),
]
# An edit elsewhere passes too, and would send the student to a sound line.
MISLEADING = [
    # `len(xs) < 0` would put line 3 out of use.
    (Kind.OPERATOR, [3], "def total(xs):|>if len(xs) == 2:|>>return xs[0] - xs[1]|>return sum(xs)"),
    # `xs = xs[1:-1]` would do away with `rest`.
    (Kind.VARIABLE, [3], "def middle(xs):|>rest = xs[1:-1]|>return [x for x in xs]"),
    # Moving line 2 into the loop would pass, with a factor on line 4.
    (Kind.VALUE, [5], "def alternate(xs):|>t, s = 0, 1|>for i in range(len(xs)):|>>t += s * xs[i]|>>s = -1|>return t"),
    # A copy at the top of the function would pass.
    (Kind.SHARED, [2], "def marked(m):|>out = m.copy()|>for row in out:|>>row[0] = 0|>return out"),
    (Kind.CHANGES_INPUT, [3], "def marked(m):|>for row in m:|>>row[0] = 0|>return m"),
    # Dropping the block passes, but the slip is inside it.
    (Kind.BLOCK, [2], "def total(xs):|>if len(xs) == 3:|>>return max(xs) ** 7|>return sum(xs)"),
    (Kind.EITHER, [3, 4], "def labels(n):|>out = []|>for k in range(n):|>>out.append(str(k))|>return out"),
    # Swapping the names on line 3 would pass too.
    (Kind.EITHER, [3, 4], "def cross(xs, ys):|>a, b = xs[0], xs[-1]|>c, d = ys|>return a * c - b * d"),
    # `list(...)` mends it, but not as a copy.
    (Kind.TYPE, [4], "def pairs(xs):|>out = []|>for x in xs:|>>out.append((x, x))|>return out"),
    # Either the start or the test is wrong.
    (
        Kind.EITHER,
        [2, 4],
        "def seconds(xs):|>n, out = 0, []|>for x in xs:|>>if n % 2 == 0:|>>>out += [x]|>>n += 1|>return out",
    ),
]


def plan_of(name):
    reference, inputs = TASKS[name]
    check = Check(name, points=1, rules={"unchanged": name == "marked"})
    check.agrees_with(reference, on=inputs, about="inputs")
    return check._plan


def search(plan, cell, **names):
    namespace = {"__name__": "__main__", **names}
    return find_mend(plan, cell, lambda requests: run_here(requests, namespace), namespace)


def task_of(short):
    cell = short.replace("|", "\n").replace(">", "    ")
    return plan_of(next(name for name in TASKS if name[:3] == short[4:7])), cell


@pytest.mark.parametrize(("kind", "lines", "short"), WRONG + MISLEADING)
def test_a_beginners_mistake_is_traced_to_its_line(kind, lines, short):
    plan, cell = task_of(short)
    mend = search(plan, cell)
    assert (list(mend.lines), kind.question in mend.hint) == (lines, True)
    added = {line.strip() for line in mend.mended.split("\n")} - {line.strip() for line in cell.split("\n")}
    assert not [line for line in added - {"pass"} if line in mend.hint and line not in cell]
    exec(mend.mended, namespace := {"__name__": "__main__"})
    assert run_trial(plan, lambda requests: run_here(requests, namespace), {}).status == "passed"
    assert search(plan, cell) == mend


@pytest.mark.parametrize(
    "short",
    [
        # No edit mends line 6. With line 3 in the loop, a factor on line 5 would pass.
        "def alternate(xs):|>t = 0|>s = 1|>for i in range(len(xs)):|>>t += s * xs[i]|>>s = min(-1, i, i)|>return t",
        # Line 2 has the wrong size. `out[i:] = [x]` would pass.
        "def sums(m):|>out = [0] * max(7, 8, 9)|>for i, r in enumerate(m):|>>out[i] = sum(r)|>return out",
    ],
)
def test_two_edits_that_only_help_together_name_no_line(short):
    assert search(*task_of(short)) is None


@pytest.mark.parametrize("cell", ["def total(xs):\n    return sum(xs)", "def total():\n    return 7", "def total(:"])
def test_nothing_is_said_unless_a_change_mends_a_wrong_answer(cell):
    assert search(plan_of("total"), cell) is None


@pytest.mark.parametrize(
    ("body", "old", "new", "is_evidence"),
    [
        ("if len(xs) == 2:\n        return 7\n    return sum(xs)", "== 2", "< 0", False),
        ("if len(xs) == 2:\n        return 7\n    return sum(xs)", "7", "xs[0] + xs[1]", True),
        ("if len(xs) == 2:\n        raise ValueError\n    return sum(xs)", "== 2", "< 0", True),
        ("t = len(xs)\n    return t", "return t", "return sum(xs)", False),
        ("t = max(xs)\n    return t", "max", "sum", True),
    ],
)
def test_a_change_that_puts_a_line_or_a_variable_out_of_use_is_no_evidence(body, old, new, is_evidence):
    cell = f"def total(xs):\n    {body}"
    tester = searching.tester_for(plan_of("total"), cell, lambda requests: run_here(requests, {"__name__": "__main__"}))
    start = cell.index(old)
    mended = tester.original.after(Edit(Kind.DIFFERS, start, (Splice(start, start + len(old), new),)))
    assert (tester.passes_all(mended), goes_round(tester, mended)) == (True, not is_evidence)


def test_a_guard_is_not_added_to_an_edit_that_is_enough_but_takes_many_steps():
    check = Check("above", points=1)
    check.agrees_with(lambda n: 9000 if n == 0 else n, on=range(9), about="numbers")
    cell = "def above(n, far=9000):\n    k = 0\n    while k > (n or far):\n        k += 1\n    return k"
    assert search(check._plan, cell).edits == ((3, "COMPARISON"),)


def test_a_change_that_passes_only_the_small_cases_does_not_hide_the_right_one():
    check = Check("small", points=1)
    check.agrees_with(lambda n: n != 20, on=[*range(19), 21, 20], about="numbers")
    mend = search(check._plan, "def small(n):\n    return n > 20")
    assert (mend.mended, mend.hint.count("Look at")) == ("def small(n):\n    return n != 20", 1)


def test_a_batch_of_endless_copies_stops_when_the_work_is_used_up():
    check, asked = Check("wait", points=1), []
    check.agrees_with(lambda n: n, on=range(9), about="numbers")

    def runner(requests):
        asked.extend(requests)
        return run_here(requests, {"__name__": "__main__"})

    tester = searching.tester_for(check._plan, "def wait(n):\n    for _ in range(8000):\n        pass", runner)
    endless = [Version("", f"def wait(n):\n    while {number}:\n        pass") for number in range(1, 17)]
    tester.work_left, asked[:] = 1000, []
    assert [run.passed for run in tester.run(endless, tester.small[:1])] == [0] * 16
    assert len(asked) == 1


def test_changed_copies_leave_the_notebooks_data_alone_and_never_grow_without_end():
    seen = []
    cell = "def evens(xs):\n    out = [0]\n    while out:\n        seen.append(1)\n        out += out\n    return out"
    assert search(plan_of("evens"), cell, seen=seen) is None
    assert seen == []


def test_a_program_is_mended_without_touching_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check = Check("add.py", points=1)
    inputs = [Given(files={"n.txt": f"{a} {b}"}) for a in range(3) for b in range(3)]
    check.agrees_with(lambda given: str(sum(map(int, given.files["n.txt"].split()))), on=inputs, about="pairs")
    cell = '%%writefile add.py\nt = 1\nfor word in open("n.txt").read().split():\n    t += int(word)\nprint(t)'
    assert search(check._plan, cell).mended == cell.replace("t = 1", "t = 0")
    assert not list(tmp_path.iterdir())


def test_an_answer_with_an_endless_iterator_is_not_changed_at_all():
    cell = "import itertools\ndef total(xs):\n    return next(sum(xs) + 1 for _ in itertools.count())"
    assert find_mend(plan_of("total"), cell, lambda requests: pytest.fail("A changed copy was run.")) is None
