"""Fill in the templates beside this file, with the cards and sums that they show. All but Markup is escaped."""

import ast
import functools
import re
from dataclasses import dataclass, replace

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gridlab.grading.result import TaskResult
from gridlab.render.code import listing
from gridlab.render.markdown import safe_markdown
from gridlab.render.outputs import terminal_html
from gridlab.render.text import counted, figure, sentence
from labkit.checks.card import card
from labkit.checks.hinting import with_mend
from labkit.checks.scoring import PARTIAL_SHARE
from labkit.checks.verdict import CaseKind, Panel, Part, Verdict
from labkit.hints.search import Mend
from labkit.pictures.sequences import DECK, SUITS

_HAND_GOES_HERE = "\0hand\0"
_NUMBER_ROW = re.compile(r"-?\d{1,6}( -?\d{1,6}){0,19}")


@dataclass(frozen=True)
class Term:
    """One line of the sum. `working` shows how a part of a check's points came about."""

    about: str
    points: float
    maximum: float | None = None
    working: str = ""


def render(template: str, **values: object) -> bytes:
    """The page in UTF-8. A lone surrogate in a student's text becomes a question mark."""
    return templates_of("gridlab.reports.pages").get_template(template).render(values).encode(errors="replace")


@functools.cache
def templates_of(package: str) -> Environment:
    """The package's own templates, which may include those beside this file."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("gridlab.reports.pages")]),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        card=illustrated_card,
        counted=counted,
        listing=listing,
        number=figure,
        prose=lambda answer: Markup(safe_markdown(answer)),
        remark=lambda comment: Markup(safe_markdown(comment, links=True, breaks=True)),
        sentence=sentence,
        terms=terms_of,
        terminal=lambda printed: Markup(terminal_html(printed)),
    )
    return environment


def illustrated_card(verdict: Verdict, mend: Mend | None = None) -> Markup:
    verdict = with_mend(verdict, mend.hint) if mend else verdict
    failure = verdict.failure
    if not failure:
        return Markup(card(verdict))
    hand = _hand(failure.tried) if verdict.look == "cards" and failure.case_kind is CaseKind.CALL else ""
    given = (Panel("input", _HAND_GOES_HERE),) if hand else tuple(map(_as_table, failure.given))
    html = card(replace(verdict, failure=replace(failure, given=given)))
    return Markup(html.replace(_HAND_GOES_HERE, hand, 1) if hand else html)


def terms_of(result: TaskResult, maximum: float) -> list[Term]:
    """They add up to the automatic mark. There are none if no case was right, or if all were."""
    verdict = result.verdict
    if not verdict or result.score is None or not any(part.right for part in verdict.parts):
        return []
    terms = [_term(part, maximum) for part in verdict.parts]
    earned = sum(part.worth * part.credit for part in verdict.parts)
    if verdict.cut:
        why = (
            "it uses what the task forbids, or lacks what it requires"
            if verdict.cut == 1
            else "a slip or a broken rule"
        )
        terms.append(Term(f"Less {verdict.cut:.0%}: {why}", -_rounded(earned * verdict.cut * maximum)))
    if rest := _rounded(result.score - sum(term.points for term in terms)):
        with_helpers = verdict.share > earned * (1 - verdict.cut) + 1e-9
        terms.append(Term("More, with the model's helpers in place of yours" if with_helpers else "Rounding", rest))
    return terms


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


def _term(part: Part, maximum: float) -> Term:
    worth, working = part.worth * maximum, ""
    if 0 < part.credit < 1:
        share = f"({part.right} − {part.guessable}) / ({part.cases} − {part.guessable})"
        working = f"{figure(worth)} × {PARTIAL_SHARE:.0%} × {share}"
    elif part.right and not part.credit:
        working = "no more than one fixed answer would get right"
    right = f": {part.right} of {part.cases} cases right" if part.cases > 1 else ""
    return Term(part.about + right, _rounded(worth * part.credit), worth, working)


def _rounded(points: float) -> float:
    return float(figure(points))
