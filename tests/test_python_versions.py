"""Marks are the same on the oldest Python that gridlab supports and on the newest. `make other-python` installs it."""

import json
import os
import sys

import pytest

from builders import LABS, ROOT, lab_of, run, solved
from gridlab.grading.workers import grade
from gridlab.lab.answers import model_answers, sample_class

OTHER = ROOT / ".venv/other"
GRADE = """
import json, sys
from pathlib import Path
from gridlab.authoring.starter import take_shipped_runs
from gridlab.course.folder import open_course
from gridlab.grading.workers import grade
from gridlab.lab.source import load_source
lab = load_source(open_course(Path.cwd()), sys.argv[1]).lab
take_shipped_runs(lab)
sent = json.loads(Path(sys.argv[2]).read_text())
results = [grade(lab, {name: text.encode() for name, text in files.items()}).result for files in sent]
print(json.dumps([sys.version_info[:2], [{key: task.score for key, task in r.tasks.items()} for r in results]]))
"""
# What the compilers treat differently: annotations, small numbers, and a cell magic's code.
NO_RAISE = """
from dataclasses import dataclass
@dataclass(frozen=True)
class Card:
    rank: str
    suit: str
def poker_hand_ranking(hand: list) -> str:
    cards = [Card(text[:-1], text[-1]) for text in hand]
    return "High Card" if len(set(cards)) == 5 else int("illegal")
"""
GIVES_UP = """
def findSolvableMaze(r, c):
    for _ in range(200 * c):
        if isSolvableMaze(maze := createRandomMaze(r, c)):
            return maze
"""


def delicate(lab):
    if lab.name == "lab2_mazes":
        return [solved(lab, find_maze=GIVES_UP)]
    if lab.name == "lab3_review":
        [(cell, model)] = [pair for pair in model_answers(lab).items() if "def poker_hand_ranking" in pair[1]]
        return [solved(lab, **{cell.grade_id: answer}) for answer in (NO_RAISE, f"%%time\n{model}")]
    return []


@pytest.mark.parametrize("name", LABS)
def test_the_sample_class_earns_the_same_marks(name, tmp_path):
    if not (OTHER / ".ready").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no second Python. Run make other-python.")
    lab = lab_of(name)
    submissions = [*(files for _, files in sample_class(lab, 12)), *delicate(lab)]
    sent = json.dumps([{file: content.decode() for file, content in files.items()} for files in submissions])
    (tmp_path / "sent.json").write_text(sent)
    # With a cache of its own, since each Python would overwrite what the other has worked out.
    other = run(OTHER / "bin/python", "-c", GRADE, name, tmp_path / "sent.json", cwd=ROOT, JUPYTER_RUNTIME_DIR=tmp_path)
    version, marks = json.loads(other.stdout)
    assert tuple(version) != sys.version_info[:2]
    assert marks == [{key: task.score for key, task in grade(lab, files).result.tasks.items()} for files in submissions]
    assert len({json.dumps(scores) for scores in marks}) > 4
    tests = [key for key, (_, cell) in lab.tasks.items() if cell.is_test]
    assert all(scores[key] is not None for scores in marks for key in tests)
