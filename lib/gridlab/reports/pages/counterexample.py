"""The card that students know from the notebook, with its input drawn where that helps."""

import ast
import re
from dataclasses import replace

from markupsafe import Markup

from labkit.checks.card import card
from labkit.checks.hinting import with_mend
from labkit.checks.verdict import CaseKind, Panel, Verdict
from labkit.hints.search import Mend
from labkit.pictures.deck import DECK, SUITS

_HAND_GOES_HERE = "\0hand\0"
_NUMBER_ROW = re.compile(r"-?\d{1,6}( -?\d{1,6}){0,19}")


def illustrated_card(verdict: Verdict, mend: Mend | None = None) -> Markup:
    verdict = with_mend(verdict, mend.hint) if mend else verdict
    failure = verdict.failure
    if not failure:
        return Markup(card(verdict))
    hand = _hand(failure.tried) if verdict.look == "cards" and failure.case_kind is CaseKind.CALL else ""
    given = (Panel("input", _HAND_GOES_HERE),) if hand else tuple(map(_as_table, failure.given))
    html = card(replace(verdict, failure=replace(failure, given=given)))
    return Markup(html.replace(_HAND_GOES_HERE, hand, 1) if hand else html)


def _as_table(panel: Panel) -> Panel:
    """A file of numbers as a grid. One with unusual spacing stays text, since the spacing may be what went wrong."""
    rows = panel.text.split("\n")
    if panel.grid or not 1 < len(rows) <= 20 or not all(map(_NUMBER_ROW.fullmatch, rows)):
        return panel
    return replace(panel, grid=[row.split() for row in rows])


def _hand(call: str) -> str:
    """The call's only argument as playing cards, if it is a list of real ones."""
    try:
        cards = ast.literal_eval(call[call.index("(") :])
    except (ValueError, SyntaxError):
        return ""
    if not isinstance(cards, list) or not cards or not all(card in DECK for card in cards):
        return ""
    faces = "".join(f'<span class="suit-{c[-1]}">{c[:-1]}<b>{SUITS[c[-1]][0]}&#xfe0e;</b></span>' for c in cards)
    return f'<div class="hand" role="img" aria-label="The hand {" ".join(cards)}">{faces}</div>'
