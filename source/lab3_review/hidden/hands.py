"""Poker hands, legal and not. Each group sets a combination beside the hands that just miss it."""

from collections.abc import Iterable, Sequence
from random import Random

from gridlab.reference import poker
from gridlab.reference.poker import RANKS, SUITS
from labkit import RAISES

Hand = list[str]

# Tens stay out of the first two groups, and aces out of runs, so that a slip with either costs only its own groups.
_PLAIN = [rank for rank in RANKS if rank != "10"]
_RUNS = [RANKS[low : low + 5] for low in range(8)]
_GROUP_SIZES = [(2, 1, 1, 1), (2, 2, 1), (3, 1, 1), (3, 2), (4, 1)]


def equal_ranks() -> list[Hand]:
    """Every way in which groups of equal rank can lie in a sorted hand, then every rank as the largest group."""
    rng = Random(1)
    hands = _split("2h 2s 5d 7c 9h", "3h 8s 3d 8c 5h", "4h 4s 4d 2c 9h", "6h 9s 6d 9c 6s", "7h 7s 2d 7c 7d")
    hands += _split("2h 4s 7d 9c Jh", "Jh Qs Kd 2c 7h", "Ah Ks Qd Jc 3h", "Ah As Kd Kc Qh", "Jh Js Qd Qc Qh")
    for sizes in [*_GROUP_SIZES, (1, 2, 1, 1), (1, 1, 2, 1), (1, 1, 1, 2), (2, 1, 2), (1, 2, 2)]:
        hands.append(_groups(rng, sorted(rng.sample(_PLAIN, len(sizes)), key=RANKS.index), sizes))
    for sizes in [(1, 3, 1), (1, 1, 3), (2, 3), (1, 4)]:
        hands.append(_groups(rng, sorted(rng.sample(_PLAIN, len(sizes)), key=RANKS.index), sizes))
    for index, rank in enumerate(_PLAIN):
        others = rng.sample([other for other in _PLAIN if other != rank], 3)
        hands.append(_groups(rng, [rank, *others], _GROUP_SIZES[index % 5]))
    return hands


def flushes() -> list[Hand]:
    """Flushes, and four of a suit with the odd card in each place and of each rank order."""
    rng = Random(2)
    hands = _split("2h 4h 6h 8h 9h", "3s 5s 7s Js Ks", "2d 3d 4d 5d 7d", "9c Jc Qc Kc Ac", "2h 4h 6h 8h 8s")
    hands += [[rank + suit for rank in rng.sample(["2", "4", "7", "9", "Q", "A"], 5)] for suit in SUITS]
    for odd, (suit, other) in enumerate(zip("hsdch", "dchss")):
        hands.append([rank + (other if place == odd else suit) for place, rank in enumerate("2479Q")])
    return hands + _split("2h 4d 7h 9d Qd", "Kh 3s 3h 8h 5h")


def straights() -> list[Hand]:
    rng = Random(3)
    hands = _split("2h 3s 4d 5c 6h", "7h 6s 5d 4c 3h", "2c 3c 4c 5c 6c", "2h 3h 4h 5h 6s", "4s 5d 6d 7d 8d")
    hands += [_mixed(rng, run) for run in _RUNS] + [_suited(rng, run) for run in _RUNS]
    gaps = ["2 4 5 6 7", "2 3 5 6 7", "3 4 5 7 8", "3 4 5 6 8", "2 3 5 7 8", "8 9 J Q K"]
    hands += [_mixed(rng, ranks.split()) for ranks in gaps]
    hands += _split("2h 4s 5d 6c 8h", "2h 3s 3d 5c 7h", "2h 4s 6d 7c 9h")  # Each adds up to the same as a straight.
    return hands + _split("2h 3s 3d 5c 6h", "2h 2s 4d 6c 6h", "3h 4s 5d 6c 6h", "3h 5s 5d 5c 7h", "4h 4s 5d 6c 7h")


def aces() -> list[Hand]:
    rng = Random(4)
    hands = _split("Ah 2s 3d 4c 5h", "2d 3d 4d 5d Ad", "10h Js Qd Kc Ah", "10s Js Qs Ks Ad")
    for ranks in ["A 2 3 4 5", "10 J Q K A", "K A 2 3 4", "Q K A 2 3", "J Q K A 2", "A 2 3 4 6", "A 3 4 5 6"]:
        hands += [_mixed(rng, ranks.split()), _suited(rng, ranks.split())]
    # These add up to the same as a straight with an ace, and some share its lowest and highest cards too.
    hands += _split("2h 3s 3d 6c Ah", "2h 2s 5d 5c Ah", "2h 4s 4d 4c Ah", "10h Qs Qd Qc Ah")
    return hands + _split("Ah As 2d 3c 4h", "Ah 2s 3d 5c 5h", "Ah 2s 2d 4c 5h", "Ah 2s 5d 7c 9h", "Ah 6s 7d 8c 9h")


def tens() -> list[Hand]:
    """The two-character rank in each combination, and the royal flush beside its nearest rivals."""
    rng = Random(5)
    hands = [_groups(rng, ["10", *rng.sample(_PLAIN, 3)], sizes) for sizes in _GROUP_SIZES]
    hands += [[rank + suit for rank in rng.sample(RANKS[8:], 5)] for suit in SUITS]
    hands += _split("9h 10h Jh Qh Kh", "10d Jd Qd Kd 2d", "10c Jc Qc Ac 9c", "2s 4s 6s 8s 10s", "2h 4h 6h 8h 10s")
    return hands + _split("10h 2s 3d 4c 5h", "10h Js 3d 5c 7h", "10h As 3d 5c 7h", "10h Js Qd Ac Ah", "9h 10s 2d 4c Kh")


def ranking_or_refusal(hand: Hand) -> object:
    """What an answer that refuses illegal hands gives."""
    try:
        return poker.poker_hand_ranking(hand)
    except ValueError:
        return RAISES


# The legal hands below are in order, as text and by rank. An answer that sorts its argument has paid for that in the
# poker task, and does not change these.


def wrong_sizes() -> list[Hand]:
    illegal = _split("", "Kh", "2h 5s 9d Kc", "2h 2s 2d 2c", "2h 5s 7d 9c Jh Kd", "2h 3h 4h 5h 6h 7h")
    illegal += _split("2h 5s 7d 9c Jh 2h", "2h 2s 5d 7c 9h Js Kd")
    return illegal + _split("2h 5s 7d 9c Jh", "2h 2s 5d 9c Kh", "2h 3h 4h 5h 6h", "3d 3h 3s 8c 8h")


def repeated_cards() -> list[Hand]:
    illegal = _split("2h 2h 5s 7d 9c", "2h 5s 7d 9c 2h", "2h 5s 7d 9c 9c", "3d 8h 8s 8h Kc", "4s 6s 8s 6s Qs")
    illegal += _split("10d 3c 10d 5h 7s", "2h 5s 7d 7d 9c", "Qh Qh Qh 4s 4s")
    return illegal + _split("2h 2s 5s 7d 9c", "3d 8d 8h 8s Kc", "4s 6s 8s 9s Qs", "4d 4s 7c Qh Qs")


def five_of_a_rank() -> list[Hand]:
    illegal = _split("2h 2s 2d 2c 2h", "Kc Kh Kc Ks Kd", "7s 7s 7s 7s 7s", "10h 10s 10d 10c 10c", "Ad Ad Ac As Ah")
    return illegal + _split("2c 2d 2h 2s 3h", "5c Kc Kd Kh Ks", "9c 9h Ad Ah As", "9h Ac Ad Ah As")


def unreal_cards() -> list[Hand]:
    """One false card in each place in turn, and legal hands that between them hold the whole pack."""
    false = ["1h", "0s", "11d", "14c", "Zh", "JQs", "23h", "Ax", "2b", "10x", "K1", "99", "Ahs", "hA", "10", "A", "h"]
    false += ["", "5H", "Th", "kh", "05h"]
    real = ["3c", "5d", "7s", "8h"]
    illegal = [[*real[: index % 5], card, *real[index % 5 :]] for index, card in enumerate(false)]
    return illegal + _split(
        *("2c 3c 4c 5c 6c", "2d 3h 4s 7c Ac", "2h 5d 6h 8c Ad", "2s 4d 7d 9c Ah", "3d 5h 8d 9d As", "3s 4h 6d 7h Kc"),
        *("5s 6s 8h 9h Kd", "7s 8s 9s Jc Kh", "10c 10d Jd Qc Qd", "10h Jh Js Qh Qs", "10s Jc Jd Kc Ks"),
    )


def _split(*hands: str) -> list[Hand]:
    return [hand.split() for hand in hands]


def _groups(rng: Random, ranks: Iterable[str], sizes: Iterable[int]) -> Hand:
    return rng.sample([rank + suit for rank, size in zip(ranks, sizes) for suit in rng.sample(SUITS, size)], 5)


def _mixed(rng: Random, ranks: Sequence[str]) -> Hand:
    suits = [*rng.sample(SUITS, 2), *rng.choices(SUITS, k=3)]
    return [rank + suit for rank, suit in zip(rng.sample(ranks, 5), suits)]


def _suited(rng: Random, ranks: Sequence[str]) -> Hand:
    suit = rng.choice(SUITS)
    return [rank + suit for rank in rng.sample(ranks, 5)]
