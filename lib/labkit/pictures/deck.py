"""Pictures of playing cards."""

from __future__ import annotations

from collections.abc import Sequence

from labkit.pictures.canvas import INK, MUTED, RED, WHITE, YELLOW, Picture

RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
SUITS = {"s": ("♠", INK), "h": ("♥", RED), "d": ("♦", RED), "c": ("♣", INK)}
DECK = [rank + suit for suit in SUITS for rank in RANKS]

_WIDTH, _HEIGHT = 92, 128
# For each number card: how far down the pips lie, in the two side columns and in the middle one.
_PIPS: dict[str, tuple[list[float], list[float]]] = {
    "2": ([], [0, 1]),
    "3": ([], [0, 0.5, 1]),
    "4": ([0, 1], []),
    "5": ([0, 1], [0.5]),
    "6": ([0, 0.5, 1], []),
    "7": ([0, 0.5, 1], [0.25]),
    "8": ([0, 0.5, 1], [0.25, 0.75]),
    "9": ([0, 1 / 3, 2 / 3, 1], [0.5]),
    "10": ([0, 1 / 3, 2 / 3, 1], [1 / 6, 5 / 6]),
}
_COURT = {"J": "♞", "Q": "♛", "K": "♚"}


def cards(hand: Sequence[str], *, title: str = "") -> Picture:
    """Cards such as "10h" and "As" in a row, each above its string."""
    picture = Picture(f"Playing cards: {', '.join(map(str, hand)) or 'none'}.")
    for i, card in enumerate(hand):
        if card not in DECK:
            raise ValueError(f"{card!r} is not a card. Write a rank (2 to 10, J, Q, K, A), then a suit (h, s, d, c).")
        _draw_card(picture, card, i * (_WIDTH + 10))
    picture.cover(0, 0, _WIDTH, _HEIGHT + 22)
    return picture.titled(title)


def _draw_card(picture: Picture, card: str, x: float) -> None:
    rank, (pip, colour), middle = card[:-1], SUITS[card[-1]], x + _WIDTH / 2
    picture.box(x, 0, _WIDTH, _HEIGHT, WHITE, MUTED, 1, 8)
    for across, down, inwards in ((x + 12, 13, 14), (x + _WIDTH - 12, _HEIGHT - 13, -14)):
        picture.text(across, down, rank, 13, colour, bold=True)
        picture.text(across, down + inwards, pip, 12, colour)
    if rank == "A":
        picture.text(middle, _HEIGHT / 2, pip, 50, colour)
    elif rank in _COURT:
        picture.box(x + 23, 20, _WIDTH - 46, _HEIGHT - 40, YELLOW, colour, 1, 3)
        picture.text(middle, 52, _COURT[rank], 42, colour)
        picture.text(middle, 88, pip, 22, colour)
    else:
        sides, centre = _PIPS[rank]
        for across, downs in ((middle - 14, sides), (middle, centre), (middle + 14, sides)):
            for share in downs:
                picture.text(across, 27 + share * (_HEIGHT - 54), pip, 20, colour)
    picture.text(middle, _HEIGHT + 14, repr(card), 12, MUTED)
