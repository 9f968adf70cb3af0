"""Pictures of lists: nested lists by level, fractions on a number line, and a hand of cards."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from labkit.pictures.canvas import BLUE, INK, MUTED, PALE_BLUE, RED, RULE, SHADE, WHITE, YELLOW, Picture, text_width
from labkit.pictures.grid import short

LEVEL = 44  # The height of one level of a nested list.
_LENGTH = 680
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


def nesting(nested: list[Any], element: object = None, *, title: str = "") -> Picture:
    """A nested list with each inner list one step lower, and every `element` ringed."""
    if not isinstance(nested, list):
        raise ValueError(f"To draw a nested list, give a list such as [1, [2, 3]], not {short(repr(nested), 40)}.")
    picture = Picture(f"The list {short(nested, 300)}, with each inner list drawn one level lower.")
    if element is not None:
        picture.alt += f" Each {element!r} is ringed."
    _draw_list(picture, nested, element, 0, 0)
    for level in range(round(picture.bottom / LEVEL)):
        picture.text(-12, level * LEVEL + 17, f"level {level}", 12, MUTED, anchor="end")
    return picture.titled(title)


def _draw_list(picture: Picture, items: list[Any], element: object, left: float, y: float) -> float:
    """Returns the x at which the list ends."""
    behind, x = len(picture.shapes), left + 16
    for item in items:
        if isinstance(item, list):
            end = _draw_list(picture, item, element, x, y + LEVEL)
            picture.line([((x + end) / 2, y + 17), ((x + end) / 2, y + LEVEL)], MUTED, 1.5)
            picture.dot((x + end) / 2, y + 17, 3.5, MUTED)
        else:
            word, found = short(repr(item)), element is not None and item == element
            end = x + max(24, text_width(word, 14) + 10)
            picture.box(x, y + 5, end - x, 24, *((YELLOW, INK, 2, 12) if found else (WHITE, RULE, 1, 3)))
            picture.text((x + end) / 2, y + 17, word, 14, INK, found)
        x = end + 4
    picture.box(left, y, x + 12 - left, 34, SHADE if y / LEVEL % 2 else PALE_BLUE, radius=6)
    picture.shapes.insert(behind, picture.shapes.pop())
    picture.text(left + 8, y + 16, "[", 20, MUTED)
    picture.text(x + 4, y + 16, "]", 20, MUTED)
    return x + 12


def number_line(fractions: Sequence[str], *, title: str = "") -> Picture:
    """Fractions such as "2/3" on the line from 0 to 1. The smaller the denominator, the taller the stalk."""
    return draw_number_line(fractions).titled(title)


def parse_fraction(text: object) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text) if isinstance(text, str) else None
    if not match or not int(match[2]) or int(match[1]) > int(match[2]):
        raise ValueError(f"{short(repr(text), 40)} is not a fraction from 0 to 1 written as a string like '2/3'.")
    return int(match[1]), int(match[2])


def draw_number_line(fractions: Sequence[str], new: Collection[str] = ()) -> Picture:
    parsed = {parse_fraction(text): text for text in fractions}
    picture = Picture(f"A number line from 0 to 1 with {len(fractions)} fractions: {short(', '.join(fractions), 300)}.")
    picture.cover(-16, -196, _LENGTH + 16, 0)
    denominators = sorted({b for _, b in parsed})
    rise = min(38, 150 / max(1, len(denominators) - 1))
    heights = {b: 18 + rise * rank for rank, b in enumerate(reversed(denominators))}
    tips = {text: (_LENGTH * a / b, -heights[b]) for (a, b), text in parsed.items()}
    for x, y in tips.values():
        picture.line([(x, 0), (x, y)], RULE)
    labelled: list[tuple[float, float]] = []
    for text, (x, y) in sorted(tips.items(), key=lambda tip: tip[1][1]):
        picture.dot(x, y, *((4, WHITE, RED) if text in new else (3.5, BLUE, "none")))
        # A label needs clear space above its dot, so in a crowd only the simplest fractions have one.
        reach = text_width(text, 12) / 2 + 4
        is_crowded = any(abs(x - x2) < 2 * reach and y - y2 < 14 for x2, y2 in labelled)
        if not is_crowded and not any(abs(x - x2) < reach and 0 < y - y2 < 26 for x2, y2 in tips.values()):
            labelled.append((x, y))
            picture.text(x, y - 14, text, 12, RED if text in new else INK, text in new)
    picture.line([(0, 0), (_LENGTH, 0)], INK, 2)
    for a, b in parsed:
        picture.line([(_LENGTH * a / b, -4), (_LENGTH * a / b, 4)], INK, 1)
    for tick in (0, 0.25, 0.5, 0.75, 1):
        picture.text(_LENGTH * tick, 18, tick, 12, MUTED)
    return picture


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
