"""Which cells of a Moodle worksheet take a mark, and in what form. Moodle skips any other without a word."""

from collections.abc import Sequence
from datetime import UTC

from gridlab.errors import GridlabError
from gridlab.intake.worksheet import doubts
from gridlab.lms.roster import Person, Roster
from gridlab.lms.spelling import words

_NO = "no nein non nee nej nei ei nao nie ne nu nem hayır tidak όχι нет ні не 否 いいえ 아니오 아니요 לא لا"
_COMMENTS = {
    "feedback comments",
    "feedback als kommentar",
    "feedback par commentaires",
    "comentarios de retroalimentacion",
}


def scale_of(roster: Roster) -> list[str]:
    """The labels, from the lowest up, if the assignment is marked on a scale. They stand where a maximum would."""
    header, row = roster.table.header, roster.table.rows[roster.people[0].rows[0]]
    named = [index for index, heading in enumerate(header) if words(heading) == ["scale"]]
    for index in named or [roster.columns["grade"] + 1]:
        labels = [label.strip() for label in row[index].strip().splitlines()] if index < len(row) else []
        if named or (len(labels) > 1 and len({other[index] for other in roster.table.rows}) == 1):
            return labels
    return []


def check_scale(roster: Roster, labels: Sequence[str], bounds: Sequence[float]) -> None:
    """Where one label ends and the next begins is for a person to say."""
    if bounds and not labels:
        raise GridlabError(f"--scale is for a Moodle worksheet that has a Scale column, and {roster.path} has none.")
    if labels and (len(bounds) != len(labels) - 1 or list(bounds) != sorted(set(bounds)) or not bounds):
        example = ",".join(str(100 * step // len(labels)) for step in range(1, len(labels)))
        raise GridlabError(
            f"{roster.path}: the assignment is marked on the scale {', '.join(labels)}, so Moodle would skip numbers. "
            f"Give the lowest per cent for each label after the first, as in --scale {example}; "
            "or set the assignment's grade type to Point, and download the worksheet again."
        )


def label_for(share: float, labels: Sequence[str], bounds: Sequence[float]) -> str:
    return labels[sum(round(100 * share, 6) >= bound for bound in bounds)]


def is_locked(roster: Roster, row: Sequence[str]) -> bool:
    """In another language, "Grade can be changed" is known by its place: after the grade and before the dates."""
    header = roster.table.header
    named = [index for index, heading in enumerate(header) if words(heading) == ["grade", "can", "be", "changed"]]
    after = range(roster.columns["grade"] + 2, len(header))
    before_dates = [index - 1 for index in after if header[index].strip().endswith((")", "）"))][:1]
    return any(words(row[index]) in map(words, _NO.split()) for index in named or before_dates)


def notes_on(person: Person) -> list[str]:
    return [f"{person}: {doubt}" for doubt in doubts(person.status, UTC)]


def comment_column(roster: Roster) -> int | None:
    return next((i for i, heading in enumerate(roster.table.header) if " ".join(words(heading)) in _COMMENTS), None)


def capped(cell: str, maximum: float, who: object, warnings: list[str]) -> str:
    """Moodle skips a mark above the maximum, as bonus tasks and extra credit can give."""
    if not maximum or float(cell) <= maximum:
        return cell
    warnings.append(f"{who} earned {cell}, but Moodle takes at most {maximum:g}, so the sheet has that.")
    return f"{maximum:g}"
