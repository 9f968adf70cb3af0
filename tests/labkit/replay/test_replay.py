"""A failed card replays the student's code: the steps are true, bounded, and stay text."""

import json
import linecache
import re
from pathlib import Path

import pytest

from labkit import Check, Given
from labkit.checks.trial import run_trial
from labkit.replay.recording import MAX_STEPS, Value, snapshot, unpack
from labkit.replay.view import replay, view
from labkit.runner.messages import read_reply
from labkit.runner.perform import run_here


def replayed(source, *arguments, name="f"):
    """The recording and the view of an answer that should give 'right'."""
    namespace, lines = {"__name__": "__main__"}, []
    if name.endswith(".py"):
        Path(name).write_text(source)
    else:
        linecache.cache["<cell>"] = (0, None, source.splitlines(keepends=True), "<cell>")
        exec(compile(source, "<cell>", "exec"), namespace)

    def runner(requests):
        lines[:] = run_here(requests, namespace, seconds=5 if "replay" in requests[0].kind else 0.2)
        return list(lines)

    check = Check(name, points=1)
    check.example(*arguments, gives="right")
    html = replay(run_trial(check._plan, runner, {}), runner)
    return unpack(read_reply(lines[0]).value), html


def test_each_line_is_a_step_with_the_variables_as_they_stand():
    source = "def f(m):\n    for row in m:\n        row[0] = [x for x in row][1]\n    return m\n"
    recording, html = replayed(source, [[1, 2], [3, 4]])
    assert [step.line for step in recording.steps] == [2, 3, 2, 3, 2, 4, 4]
    assert dict(recording.steps[2].variables)["m"].rows == (("2", "2"), ("3", "4"))
    assert recording.steps[-1].says == "f returns [[2, 2], [4, 4]]."
    assert "<tr><th>0<td class=new>2<td>2</tr><tr><th>1<td>3<td>4" in html


def test_recursion_shows_the_calls_under_way():
    recording, html = replayed("def f(n):\n    return n and f(n - 1)\n", 2)
    assert [step.stack.text for step in recording.steps][2:5] == ["f(2)\nf(1)\nf(0)"] * 2 + ["f(2)\nf(1)"]
    assert "f(0)  ← now" in html


def test_an_error_is_the_last_step():
    recording, _ = replayed("def g(m):\n    return m[3]\ndef f(m):\n    return g(m)\n", [1])
    assert recording.steps[-1].says == "Line 2 raises IndexError: list index out of range"


def test_a_program_is_replayed_with_its_files_typing_and_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "text = open(input('File: ')).read()\nprint(text)\nexit()\n"
    recording, _ = replayed(source, Given(files={"a.txt": "hello"}, typed="a.txt"), name="p.py")
    last = recording.steps[-1]
    assert (last.says, last.printed.text) == ("Line 3 ends the program.", "File: hello")
    assert last.variables == (("text", Value("'hello'")),)


@pytest.mark.parametrize(
    "body",
    [
        "while True: n += 1",
        "return f(n + 1)",
        "m = [[n] * 32 for _ in range(20)]\n    while True:\n        n += 1; m = [[n] * 32] * 20; a = b = c = m",
        "s = list(range(10**5))\n    while True:\n        s[0] += 1; print('x' * 99)",
        "return sum(1 for _ in iter(int, 1))",
    ],
)
def test_an_endless_answer_gives_a_replay_of_bounded_size(body):
    recording, html = replayed(f"def f(n):\n    {body}\n", 0)
    assert 0 < len(recording.steps) <= MAX_STEPS
    assert re.search("still going|kept calling", recording.ending)
    assert 0 < len(html) <= 300_000


def test_a_long_run_keeps_its_start_and_its_end():
    recording, html = replayed("def f(n):\n    for i in range(n):\n        pass\n    return i\n", 500)
    assert (recording.steps[0].number, recording.steps[-1].says) == (1, "f returns 499.")
    assert "703 steps are left out" in html


def test_what_a_student_wrote_stays_text():
    _, html = replayed("def f(s):\n    m = [['<i>']]  # </style><script>\n    raise ValueError('\"><img>')\n", "<b>x")
    assert not re.search("<(script|img|i>|b>x)", html)
    assert html.count("</style>") == 1


def test_looking_at_a_value_runs_none_of_the_students_code():
    class Card:
        __module__ = "__main__"

        def __repr__(self):
            raise AssertionError

    card, loop = Card(), []
    card.rank = 10
    loop.append(loop)
    assert snapshot({"a": (card,)}).text == "{'a': (Card(rank=10),)}"
    assert snapshot(loop).rows[0][0].startswith("[[")


def test_a_right_or_unwritten_answer_is_not_replayed():
    assert replayed("def f(): return 'right'")[1] == replayed("def f(): raise NotImplementedError()")[1] == ""


@pytest.mark.parametrize(
    "data", ["null", "[[], [[1]], 0]", '[[["", 3, 0]], [], ""]', '[[], [[1,1,1,1,"",9,9,9,[]]], ""]']
)
def test_an_ill_formed_recording_gives_no_view(data):
    assert view(unpack(json.loads(data)), "f") == ""
