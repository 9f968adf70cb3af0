"""Copies lead the list, whatever their names, comments and layout."""

import json
import random

import pytest

from builders import graded, hand_in, lab_of, run, solved
from gridlab.desk.fingerprints import fingerprints
from gridlab.desk.similar import find_similar
from gridlab.lab.answers import model_answers
from gridlab.lab.known_answers import known_answers

OWN = """def row_sums(table):
    sums = [0] * len(table)
    for r in range(len(table)):
        k = len(table[r]) - 1
        while k > -1:
            sums[r] += table[r][k]
            k -= 1
    return sums
"""
DISGUISED = '''def row_sums(grid):
  """My own work."""
  spare = 0
  list = ([0]) * len(grid)  # totals

  for row in range(len(grid)):
    at = len(grid[row])-1
    while -1 < at:
      list[row] = list[row] + grid[row][at]
      at -= 1
  return list
'''
USUAL = "def row_sums(table):\n    out = []\n    for row in table:\n        out.append(sum(row))\n    return out"


def test_a_disguise_leaves_the_fingerprints_as_they_were():
    assert fingerprints(DISGUISED) == fingerprints(OWN)
    assert len(fingerprints(USUAL) & fingerprints(OWN)) < len(fingerprints(USUAL)) / 4


@pytest.mark.parametrize(
    "source", ["", "def f(:", "x = " + "-" * 9000 + "1", "x = 0x" + "f" * 9000, "\0 a b c d e f g"]
)
def test_any_text_has_fingerprints_or_none(source):
    assert fingerprints(source) == fingerprints(source + "\n")


def test_copies_lead_a_class_that_shares_its_mistakes():
    lab, dice = lab_of("lab2_mazes"), random.Random(0)
    spellings = {key: [s for known in known_answers(lab, key) for s in known.spellings] for key in lab.tasks}
    answers = {f"s{n:03}": {key: dice.choice(found) for key, found in spellings.items() if found} for n in range(60)}
    answers |= {f"s1{n:02}": dict(answers[f"s{n:03}"], det="", transpose="") for n in range(3)}
    answers["s200"] = {cell.grade_id: model for cell, model in model_answers(lab).items()}
    leads = find_similar(lab, answers)
    assert {pair.students for pair in leads.pairs[:3]} == {(f"s{n:03}", f"s1{n:02}") for n in range(3)}
    assert leads.model_copies[0].student == "s200"


def test_stubs_and_what_many_wrote_alike_are_no_lead(small_course, lab4):
    refusal = run("gridlab", "similar", "lab4", "--course", small_course, status=2).stderr
    assert "gridlab grade lab4" in refusal
    for number, code in enumerate([OWN, DISGUISED, None, None, *[USUAL] * 6], 1):
        hand_in(small_course, "lab4", f"s{number:03}", solved(lab4, row_sums=code, largest=None, testing=None))
    hand_in(small_course, "lab4", "s011", solved(lab4))
    graded(small_course, "lab4")
    found = json.loads(run("gridlab", "similar", "lab4", "--json", "--course", small_course).stdout)
    assert (found["version"], [pair["students"] for pair in found["pairs"]]) == (1, [["s001", "s002"]])
    assert [copy["student"] for copy in found["model_copies"]] == ["s011"]
