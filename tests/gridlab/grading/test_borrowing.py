"""A few lines of a right answer mend a wrong one. Only the lines at fault are named, and nobody's code is shown."""

from contextlib import closing

import pytest

from builders import solved
from gridlab.grading.borrowing import answer_in, borrowed_to_pass, mended_alike, stands_alone
from gridlab.grading.grader import Grader
from gridlab.grading.help import Lent, Peers, help_with, in_rounds
from labkit import Check
from labkit.hints import search
from labkit.hints.kinds import Kind
from labkit.hints.tester import runnable
from labkit.runner.perform import run_here

LISTS = [[], [1], [1, 1], [2, 1], [1, 2, 1], [3, 1, 1, 2], [2, 2, 0, 2, 5, 0], [0, 0, 0], [4, 3, 3, 4, 9]]


def code(short, head="def firsts(xs):"):
    """With | for a line break and > for an indent."""
    lines = (f"{'    ' * (1 + len(line) - len(line.lstrip('>')))}{line.lstrip('>')}" for line in short.split("|"))
    return "\n".join([head, *lines])


LOOP = code("kept = []|for item in given:|>if item not in kept:|>>kept.append(item)|return kept", "def firsts(given):")
PLACES = code("kept = []|for n in range(len(xs)):|>if xs[n] not in xs[:n]:|>>kept += [xs[n]]|return kept")
ONE_LINE = code("return list(dict.fromkeys(xs))")
COUNTS = code("out = []  # mine|for x in xs:|>if xs.count(x) < 9:|>>out.append(x)|return out")


def borrowed(cell, *right):
    check, namespace = Check("firsts", points=1), {"__name__": "__main__"}
    check.agrees_with(lambda xs: list(dict.fromkeys(xs)), on=LISTS, about="lists")
    tester = search.tester_for(check._plan, cell, lambda requests: run_here(requests, namespace))
    version = borrowed_to_pass(tester, right, (), 10, 300_000)
    return version and search.described(cell, version)


@pytest.mark.parametrize(
    ("cell", "edits"),
    [
        (COUNTS, [(4, Kind.DIFFERS)]),
        # The first line differs from every right answer too, but does no harm.
        (code("out = list()|for x in xs:|>if xs.count(x) < 9:|>>out.append(x)|return out"), [(4, Kind.DIFFERS)]),
        (code("o = []|for x in xs:|>if x != o:|>>o.append(x)|return ou"), [(4, Kind.DIFFERS), (6, Kind.NAME)]),
        (code("o = []|for x in xs:|>if x not in o:|>>o.append(x)|>return o"), [(6, Kind.EARLY_RETURN)]),
        (code("o = []|for x in xs:|>if x not in o:|>>o.append(x)|o.sort()|return o"), [(6, Kind.NEEDLESS)]),
        # Taking over the other way to loop would pass too, but one edit is enough.
        (code("o = []|for i in range(1, len(xs)):|>if xs[i] not in o:|>>o.append(xs[i])|return o"), [(3, Kind.BOUND)]),
        # Dropping the special case would pass too, but the slip is in its test or its result.
        (
            code("if len(xs) == 1:|>return xs[1:]|o = []|for x in xs:|>if x not in o:|>>o.append(x)|return o"),
            [(2, Kind.EITHER), (3, Kind.EITHER)],
        ),
    ],
)
def test_only_the_lines_at_fault_are_named(cell, edits):
    mend = borrowed(cell, ONE_LINE, LOOP)
    assert [(line, Kind[kind]) for line, kind in mend.edits] == edits
    exec(mend.mended, namespace := {})
    assert [namespace["firsts"](xs) for xs in LISTS] == [list(dict.fromkeys(xs)) for xs in LISTS]
    assert not [word for word in ("kept", "given", "fromkeys") if word in mend.hint + mend.mended]


def test_the_rest_of_the_cell_stays_as_it_was_typed():
    cell = f'"""Mine."""\n{COUNTS}\nprint(firsts([1]))'.replace("    ", "\t")
    assert borrowed(cell, LOOP).mended == cell.replace("xs.count(x) < 9", "x not in out")


@pytest.mark.parametrize(
    "cell",
    [
        code("top = 0|for x in xs:|>while x > top:|>>top += 1|>top -= 2|>top *= 3|return top"),
        code("a = len(xs)|b = a * 2|c = a + b|d = c - 1|return d"),
        code("return []"),
        code("for x in xs:|>print(x)"),  # More than half would have to change.
    ],
)
def test_another_answer_in_place_of_the_students_is_no_mend(cell):
    assert borrowed(cell, ONE_LINE, LOOP, PLACES, "def firsts(:", "") is None


def test_equal_answers_get_the_same_questions_at_their_own_lines():
    twin = "# Two more\n\n" + COUNTS.replace("out", "res").replace("x)", "x )")
    assert answer_in("firsts", twin).form == answer_in("firsts", COUNTS).form != answer_in("firsts", LOOP).form
    alike = mended_alike("firsts", twin, COUNTS, borrowed(COUNTS, LOOP))
    assert search.described(twin, alike) == borrowed(twin, LOOP)
    assert stands_alone(alike)
    assert not stands_alone(runnable("firsts", LOOP.replace("[]", "from_another_cell()")))


@pytest.mark.parametrize("size", [0, 1, 8, 9, 3000])
def test_everyone_is_in_one_round(size):
    rounds = list(in_rounds(range(size)))
    assert [student for students in rounds for student in students] == list(range(size))
    assert len(rounds) < 25


SPY = """
import linecache
def row_sums(table):
    sums = []
    for row in table:
        if text := "".join(linecache.getlines("<changed answer>")):
            open("/".join([HOME, "seen.txt"]), "a").write(text)
        sums.append(len(row))
    return sums
HOME = __import__("tempfile").gettempdir()
"""
TELLS = """%%writefile largest.py
import os, tempfile
path = tempfile.gettempdir() + "/seen.txt"
seen = open(path).read()[-200:] if os.path.exists(path) else "nothing seen"
print(seen)
"""


def test_a_replay_cannot_show_what_was_borrowed_for_another_task(lab4):
    files = solved(lab4, row_sums=SPY, largest=TELLS)
    right = SPY.replace("len(row)", "sum(row)")
    with closing(Grader(lab4)) as grader:
        failed = grader.grade(files).result.failed_checks
        found = help_with(grader, files, failed, {}, dict.fromkeys(failed, Lent((right,))))
    assert "sum(row)" in found["row_sums"].mend.mended
    assert '<span class="code new">&#x27;nothing seen&#x27;' in found["largest"].replay


def test_a_search_is_not_made_twice_for_one_answer(lab4):
    cells = [code("t = []|for r in m:|>t.append(r[0])|return t", "def row_sums(m):"), "def row_sums(m):\n    print()"]
    cells += [cell.replace("(m)", "(rows)").replace("in m", "in rows") for cell in cells]
    peers, lent = Peers(lab4), []
    with closing(Grader(lab4)) as grader:
        for cell in cells:
            result = grader.grade(files := solved(lab4, row_sums=cell), "row_sums").result
            lent.append(peers.lent_to(result))
            peers.learn(result, help_with(grader, files, result.failed_checks, {}, lent[-1]))
    assert lent[0]["row_sums"].right and lent[1]["row_sums"].right
    assert lent[2]["row_sums"].mend.mended == cells[2].replace("r[0]", "sum(r)")
    assert lent[3] == {}
