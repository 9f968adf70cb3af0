import random
from collections import Counter
from itertools import combinations_with_replacement
from math import comb, prod

import pytest

from gridlab.reference.poker import RANKS, SUITS, poker_hand_ranking


def kinds_of_hand(rng):
    """A random hand of each kind that poker tells apart (its ranks, and flush or not), and how many there are."""
    for ranks in combinations_with_replacement(RANKS, 5):
        groups = Counter(ranks)
        hands = prod(comb(4, size) for size in groups.values())
        if len(groups) == 5:
            suit = rng.choice(SUITS)
            yield [rank + suit for rank in ranks], 4
            hands -= 4
        while hands:
            hand = [rank + suit for rank, size in groups.items() for suit in rng.sample(SUITS, size)]
            if len({card[-1] for card in hand}) > 1:
                yield hand, hands
                break


@pytest.mark.parametrize("seed", range(3))
def test_the_census_of_all_2598960_hands_is_the_known_one(seed):
    rng = random.Random(seed)
    census = Counter()
    for hand, number in kinds_of_hand(rng):
        census[poker_hand_ranking(rng.sample(hand, 5))] += number
    assert census.total() == comb(52, 5)
    assert census == {
        "Royal Flush": 4,
        "Straight Flush": 36,
        "Four of a Kind": 624,
        "Full House": 3_744,
        "Flush": 5_108,
        "Straight": 10_200,
        "Three of a Kind": 54_912,
        "Two Pair": 123_552,
        "Pair": 1_098_240,
        "High Card": 1_302_540,
    }


@pytest.mark.parametrize(
    ("hand", "ranking"),
    [
        ("10h Jh Qh Ah Kh", "Royal Flush"),
        ("3h 5h Qs 9h Ad", "High Card"),
        ("10s 10c 8d 10d 10h", "Four of a Kind"),
        ("Ac 2c 3c 4c 5c", "Straight Flush"),
        ("9c 10c Jc Qc Kc", "Straight Flush"),
        ("10h Jh Qh Kh As", "Straight"),
        ("Qh Kh As 2h 3h", "High Card"),
    ],
)
def test_hands_get_their_names(hand, ranking):
    assert poker_hand_ranking(hand.split()) == ranking


@pytest.mark.parametrize(
    ("hand", "complaint"),
    [
        (["Ah", "As", "Ad", "Ac", "Ah"], "'Ah' more than once"),
        (["Ah", "As", "Ad", "Ac", "Ah", "As"], "five cards"),
        (["Ah", "As", "Ad", "Ac"], "five cards"),
        ("Ah As", "five cards"),
        (["1h", "2h", "3h", "4h", "5h"], "'1h' is not a card"),
        (["AH", "2h", "3h", "4h", "5h"], "'AH' is not a card"),
        ([["Ah"], "2h", "3h", "4h", "5h"], "is not a card"),
    ],
)
def test_illegal_hands_are_refused(hand, complaint):
    with pytest.raises(ValueError, match=complaint):
        poker_hand_ranking(hand)
