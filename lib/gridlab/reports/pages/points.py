"""The sum behind a partial mark."""

from dataclasses import dataclass

from gridlab.grading.result import TaskResult
from gridlab.render.text import figure
from labkit.checks.scoring import PARTIAL_SHARE
from labkit.checks.verdict import Part


@dataclass(frozen=True)
class Term:
    """One line of the sum. `working` shows how a part of a check's points came about."""

    about: str
    points: float
    maximum: float | None = None
    working: str = ""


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
