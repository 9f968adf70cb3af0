"""Ranking a five-card poker hand."""

from collections import Counter

RANKS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUITS = ("h", "s", "d", "c")

_CARDS = {rank + suit: (value, suit) for value, rank in enumerate(RANKS, start=2) for suit in SUITS}
_LOW_ACE_STRAIGHT = [2, 3, 4, 5, 14]
# A repeated rank rules out both a straight and a flush, so the sizes of the groups decide alone.
_BY_GROUPS: dict[tuple[int, ...], str] = {
    (1, 4): "Four of a Kind",
    (2, 3): "Full House",
    (1, 1, 3): "Three of a Kind",
    (1, 2, 2): "Two Pair",
    (1, 1, 1, 2): "Pair",
}


def poker_hand_ranking(hand: list[str]) -> str:
    """The name of the best combination in five different cards such as "10h". An ace is high or low."""
    _validate(hand)
    values = sorted(_CARDS[card][0] for card in hand)
    groups = tuple(sorted(Counter(values).values()))
    if groups in _BY_GROUPS:
        return _BY_GROUPS[groups]
    flush = len({_CARDS[card][1] for card in hand}) == 1
    straight = values[4] - values[0] == 4 or values == _LOW_ACE_STRAIGHT
    if straight and flush:
        return "Royal Flush" if values[0] == 10 else "Straight Flush"
    if flush:
        return "Flush"
    return "Straight" if straight else "High Card"


def _validate(hand: object) -> None:
    if not isinstance(hand, list) or len(hand) != 5:
        raise ValueError(f"hand must be a list of five cards, not {hand!r}")
    for card in hand:
        if not isinstance(card, str) or card not in _CARDS:
            raise ValueError(f"{card!r} is not a card: write a rank (2 to 10, J, Q, K, A), then a suit (h, s, d, c)")
        if hand.count(card) > 1:
            raise ValueError(f"hand holds {card!r} more than once, but its five cards must differ")
