"""A partial mark comes with the sum that makes it."""

import random

from gridlab.grading.result import TaskResult
from gridlab.reports.pages.render import Term, terms_of
from labkit.checks.verdict import Part, Verdict

EXAMPLE, HIDDEN = Part("example 1", 0.1, 1, 1, 1, 0, True), Part("any shape", 0.9, 0.5 * 6 / 7, 7, 8, 1, False)


def terms(parts, maximum=2, cut=0, share=None):
    share = share or sum(part.worth * part.credit for part in parts) * (1 - cut)
    verdict = Verdict("f", "failed", share, parts=tuple(parts), cut=cut)
    return terms_of(TaskResult(verdict.points(maximum), "", verdict), maximum), verdict.points(maximum)


def test_seven_cases_of_eight_are_worked_out():
    worked = Term("any shape: 7 of 8 cases right", 0.77, 1.8, "1.8 × 50% × (7 − 1) / (8 − 1)")
    assert terms([EXAMPLE, HIDDEN]) == ([Term("example 1", 0.2, 0.2), worked], 0.97)


def test_a_broken_rule_and_a_mended_helper_have_their_own_lines():
    assert terms([EXAMPLE, HIDDEN], cut=0.25)[0][-1] == Term("Less 25%: a slip or a broken rule", -0.24)
    assert "model's helpers" in terms([EXAMPLE, HIDDEN], share=0.9)[0][-1].about


def test_the_lines_always_add_up_to_the_mark():
    chance = random.Random(1)
    for _ in range(300):
        count = chance.randint(1, 7)
        parts = [Part("a", 1 / count, chance.choice([0, 1, chance.random() / 2]), 1, 9, 0, False) for _ in range(count)]
        lines, mark = terms(parts, chance.choice([0.5, 1, 3, 7]), chance.choice([0, 0.25, 1]))
        assert round(sum(line.points for line in lines), 6) == mark
