import json
import pickle
from collections import Counter
from pathlib import Path

import pytest

from gridlab.reference.farey import farey
from gridlab.reference.minesweeper import count_mines
from gridlab.reference.nesting import freq_count
from gridlab.reference.poker import RANKS, poker_hand_ranking
from gridlab.reference.rotation import rotate_transform
from lab3_review.hidden import hands, inputs, sequences
from lab3_review.visible import classes
from labkit import RAISES

TURNS = [inputs.clockwise, inputs.anticlockwise, inputs.whole_turns, inputs.many_turns, inputs.any_matrix]
BOARDS = [inputs.lone_mines, inputs.crowded_boards, inputs.oblong_boards, inputs.mined_edges, inputs.single_lines]
LISTS = [inputs.chains, inputs.side_by_side, inputs.levels_without_a_match, inputs.empty_lists, inputs.strings]
HANDS = [hands.equal_ranks, hands.flushes, hands.straights, hands.aces, hands.tens]
MIXED = [hands.wrong_sizes, hands.repeated_cards, hands.five_of_a_rank, hands.unreal_cards]

GROUPS = [
    *((group, rotate_transform, inputs.smaller_turns) for group in TURNS),
    *((group, count_mines, inputs.smaller_boards) for group in BOARDS),
    *((group, freq_count, inputs.smaller_lists) for group in LISTS),
    *((group, poker_hand_ranking, None) for group in HANDS),
]


def arguments(items):
    return [item if isinstance(item, tuple) else (item,) for item in items]


@pytest.mark.parametrize(("group", "reference", "smaller"), GROUPS)
def test_inputs_are_legal_repeatable_and_hard_to_guess(group, reference, smaller):
    assert group() == group()
    answers = Counter(repr(reference(*case)) for case in arguments(group()))
    assert max(answers.values()) <= 0.6 * answers.total()


@pytest.mark.parametrize(("group", "reference", "smaller"), [row for row in GROUPS if row[2]])
def test_shrinking_gives_legal_inputs_that_are_strictly_smaller(group, reference, smaller):
    def size(case):
        return len(repr(case)), repr(case).count("1") if reference is count_mines else abs(hash(case[1]))

    for case in arguments(group()):
        before = pickle.dumps(case)
        for shrunk in arguments(smaller(*case)):
            reference(*shrunk)
            assert size(shrunk) < size(case)
        assert pickle.dumps(case) == before


def test_turns_reach_but_keep_within_the_promised_range():
    nums = [num for group in TURNS for _, num in group()]
    assert (min(nums), max(nums)) == (-100, 100)


def test_every_name_and_every_card_is_tried():
    legal = [hand for group in HANDS for hand in group()]
    assert len({poker_hand_ranking(hand) for hand in legal}) == 10
    assert len({card for hand in legal for card in hand}) == 52


@pytest.mark.parametrize("group", MIXED)
def test_groups_of_illegal_hands_are_mixed_but_mostly_illegal(group):
    answers = [hands.ranking_or_refusal(hand) for hand in group()]
    assert len(answers) / 2 <= answers.count(RAISES) <= len(answers) - 4


def test_legal_hands_hold_the_whole_pack_and_sorting_changes_none():
    legal = [hand for group in MIXED for hand in group() if hands.ranking_or_refusal(hand) is not RAISES]
    assert len({card for hand in legal for card in hand}) == 52
    for hand in legal:
        assert hand == sorted(hand) == sorted(hand, key=lambda card: RANKS.index(card[:-1]))


JUDGES = [sequences.complete, sequences.reduced, sequences.ascending]


@pytest.mark.parametrize("judge", JUDGES)
def test_farey_judges_accept_every_order(judge):
    assert [judge(farey(n), n) for n in range(1, 31)] == [None] * 30


@pytest.mark.parametrize(
    ("terms", "complaints"),
    [
        ("0/1 1/3 1/2 1/1", ["2/3 is missing.", None, None]),
        ("0/1 1/4 1/3 1/2 2/3 1/1", ["1/4 does not belong to the sequence of order 3.", None, None]),
        ("0/1 1/3 1/2 2/3 1/1 3/2", ["3/2 does not belong to the sequence of order 3.", None, None]),
        ("0/3 1/3 1/2 2/3 1/1", [None, "0/3 is not in lowest terms.", None]),
        ("0/1 1/3 1/2 1/2 2/3 1/1", [None, "1/2 appears more than once.", None]),
        ("0/1 1/2 1/3 2/3 1/1", [None, None, "1/2 comes before 1/3, but it is the larger of the two."]),
        ("0/1 1/1", ["1/3 is missing."] * 3),
    ],
)
def test_one_slip_in_a_farey_sequence_fails_one_judge(terms, complaints):
    assert [judge(terms.split(), 3) for judge in JUDGES] == complaints


@pytest.mark.parametrize("result", [None, "1/2", [0.5], [["1/2"]], ["1/0"], ["-1/2"], ["9" * 5000 + "/1"]])
def test_farey_judges_take_any_data(result):
    assert all("such as" in judge(result, 3) for judge in JUDGES)


CARD = "class Card:\n def __init__(self, text): self.text = text; assert self.text\n"


def watched(source):
    answers = {"__name__": "__main__"}
    exec(source, answers)
    return answers, classes.watch(answers, "Card", "rank", ["2h", "3h"])


@pytest.mark.parametrize(
    ("source", "finding"),
    [
        (CARD + "def rank(text): return Card(text).text", "used"),
        (CARD + "class Mine(Card): pass\ndef rank(text): return Mine(text).text", "used"),
        (CARD + "PACK = {t: Card(t) for t in ['2h', '3h']}\ndef rank(text): return PACK[text].text", "used"),
        (
            CARD + "seen = {}\ndef rank(text):\n if text not in seen: seen[text] = Card(text).text\n"
            " return seen[text]\nrank('2h'), rank('3h')",
            "used",
        ),
        ("class Card(str): pass\ndef rank(text): return ''.join([Card(text)])", "used"),
        (CARD + "def rank(text): Card(text); return text", "ignored"),
        (CARD + "def rank(text): Card(text).text; return text", "token"),
        (CARD + "def rank(text):\n while Card(text).text != text: pass\n return text", "used"),
        (CARD + "def rank(text):\n got = Card(text).text\n while got != text: pass\n return text", "used"),
        (CARD + "def rank(text):\n assert Card(text).text == text\n return text", "used"),
        (CARD + " def parse(self, text): return text\ndef rank(text): return Card(text).parse(text)", "used"),
        (CARD + "import functools\n@functools.cache\ndef rank(text): return Card(text).text", "used"),
        (CARD + "def rank(text): Card(text).text; return 'Pair'", "constant"),
        (CARD + "def spare(text): return Card(text).text\ndef rank(text): return text", "unused"),
        ("def Card(text): return text\ndef rank(text): return Card(text)", "missing"),
        ("from fractions import Fraction as Card\ndef rank(text): return Card(text[0])", "borrowed"),
    ],
)
def test_the_use_of_a_class_is_told_whatever_its_design(source, finding):
    assert watched(source)[1] == finding
    assert (classes.really_used(finding, "Card", "rank", []) is None) == (finding == "used")


def test_watching_leaves_the_class_as_it_was():
    answers, _ = watched(CARD + "before = dict(vars(Card))\ndef rank(text): return Card(text).text")
    assert dict(vars(answers["Card"])) == answers["before"]


def test_the_supplied_fraction_adds_and_compares():
    # No check calls these two methods, but a student's answer may.
    notebook = Path(__file__).parents[2] / "source/lab3_review/lab3_review.ipynb"
    [cell] = [cell for cell in json.loads(notebook.read_bytes())["cells"] if cell["id"] == "farey"]
    answers = {}
    exec("".join(cell["source"]), answers)
    fraction = answers["Fraction"]
    assert str(fraction(2, 3) + fraction(4, 5)) == "22/15"
    assert [fraction(2, 3) == fraction(top, 9) for top in (5, 6, 7)] == [False, True, False]
