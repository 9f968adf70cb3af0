"""Explorers for poker hands."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

from labkit.explore.job import Halt, LongWork
from labkit.explore.notes import Footnote, ask, misshapen
from labkit.explore.panel import Explorer, View
from labkit.pictures import cards
from labkit.pictures.canvas import BLUE, INK, MUTED, PALE_BLUE, RED, RULE, WHITE, YELLOW, Picture
from labkit.pictures.grid import Grid, GridCell
from labkit.pictures.sequences import DECK, RANKS, SUITS
from labkit.runner.values import plain

_DEALS = 100_000
# How many of all the hands of five cards have each ranking.
_HANDS = {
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
_ALL = sum(_HANDS.values())
_DECADE = 55  # The length of a bar grows this much for ten times the share.


def poker(name: str = "poker_hand_ranking") -> Explorer:
    """Deal or pick five cards, and see what your poker_hand_ranking calls them."""
    explorer = Explorer("Deal a hand, or pick cards from the deck. A sixth card pushes out the first.", name)
    hand = ["10s", "10c", "8d", "Kh", "8s"]

    def deal() -> None:
        hand[:] = random.sample(DECK, 5)

    def pick(cell: GridCell) -> None:
        card = DECK[cell[0] * len(RANKS) + cell[1]]
        hand[:] = [other for other in hand if other != card] if card in hand else [*hand, card][-5:]

    explorer.button("Deal", deal)
    explorer.button("Put the cards back", hand.clear)

    def draw() -> View:
        picture, grid = cards(hand), Grid(0, 166, len(SUITS), len(RANKS), 38.5, 30)
        for k, card in enumerate(DECK):
            cell, (pip, colour) = divmod(k, len(RANKS)), SUITS[card[-1]]
            x, y, width, height = grid.box(cell)
            picture.box(
                x + 1, y + 1, width - 2, height - 2, *((YELLOW, INK, 2) if card in hand else (WHITE, RULE, 1)), 4
            )
            picture.text(*grid.centre(cell), card[:-1] + pip, 12, colour, card in hand)
        if len(hand) < 5:
            return View(picture, [Footnote(f"Pick {5 - len(hand)} more.", "waiting")], grid)
        answer = ask(name, hand, wants=_a_ranking)
        notes = [Footnote(f"Your {name} returns", code=repr(answer.value))] if answer.ok else []
        return View(picture, notes + answer.notes, grid)

    return explorer.show(draw, pick, names=DECK)


def odds(name: str = "poker_hand_ranking") -> Explorer:
    """Deal many hands to your poker_hand_ranking, and compare its counts with the true odds."""
    explorer = Explorer(f"Your {name} ranks {_DEALS:,} random hands. A wrong rule shows as a wrong count.", name)
    counts: Counter[str] = Counter()
    hand: list[str] = []

    def clear() -> None:
        counts.clear()
        hand.clear()

    def work() -> Iterator[None]:
        rank, dealer = job.function(name), random.Random()
        for _ in range(_DEALS):
            hand[:] = dealer.sample(DECK, 5)
            ranking = plain(rank(list(hand)))
            if wanted := _a_ranking(ranking):
                raise Halt(misshapen(name, wanted, ranking))
            counts[ranking] += 1
            yield

    job = LongWork(explorer, "Start dealing", name, work, clear)

    def draw() -> View:
        seen = {ranking: counts[ranking] for ranking in _HANDS}
        dealt, notes = sum(seen.values()), list(job.notes)
        if notes and notes[0].kind == "bad" and hand:
            notes.append(Footnote("The hand was", code=str(hand)))
        if far := [ranking for ranking in _HANDS if _is_far(seen[ranking], dealt * _HANDS[ranking] / _ALL)]:
            notes.append(Footnote(f"Too far from the true odds to be luck: {', '.join(far)}.", "bad"))
        elif dealt == _DEALS:
            notes.append(Footnote("Your counts are as near to the true odds as luck allows.", "good"))
        elif not notes:
            notes.append(Footnote("Dealing…" if job.running else "Press the button to deal.", "waiting"))
        return View(_chart(seen, far), notes)

    return explorer.show(draw, rerun=False)


def _a_ranking(value: Any) -> str:
    return "" if isinstance(value, str) and value in _HANDS else "one of the ten names, such as 'Two Pair'"


def _is_far(count: int, expected: float) -> bool:
    """Five standard deviations, and a little more for the rarest hands."""
    return abs(count - expected) > 5 * math.sqrt(expected) + 3


def _chart(seen: dict[str, int], far: list[str]) -> Picture:
    def length(share: float) -> float:
        return max(0, _DECADE * (6 + math.log10(share))) if share else 0

    dealt, bottom, right = sum(seen.values()), 24 * len(seen), 6 * _DECADE
    picture = Picture("Your count of each ranking, beside the count that the true odds give.")
    for power, words in ((6, "1 in a million"), (4, "1 in 10,000"), (2, "1 in 100"), (0, "all")):
        picture.line([(length(10**-power), 0), (length(10**-power), bottom)], RULE)
        picture.text(length(10**-power), bottom + 12, words, 11, MUTED)
    for k, (name, count) in enumerate(seen.items()):
        y, share = 24 * k + 12, _HANDS[name] / _ALL
        colour, expected = RED if name in far else INK, f"{dealt * share:,.{int(dealt * share < 10)}f}"
        picture.text(-10, y, name, 13, colour, name in far, "end")
        if count:
            picture.box(0, y - 8, length(count / dealt), 16, PALE_BLUE, BLUE)
        picture.dot(length(share), y, 4, INK)
        picture.text(right + 70, y, f"✗ {count:,}" if name in far else f"{count:,}", 13, colour, name in far, "end")
        picture.text(right + 150, y, expected, 13, MUTED, anchor="end")
        picture.alt += f" {name}: {count:,} against {expected}."
    picture.box(0, -20, 22, 12, PALE_BLUE, BLUE)
    picture.text(28, -14, "your share", 12, anchor="start")
    picture.dot(130, -14, 4, INK)
    picture.text(140, -14, "true odds", 12, anchor="start")
    picture.text(right + 70, -14, "yours", 12, anchor="end")
    picture.text(right + 150, -14, "expected", 12, MUTED, anchor="end")
    return picture.titled(f"Hands dealt: {dealt:,}")
