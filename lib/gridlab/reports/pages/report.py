"""The class report: what to reteach, how the marks lie, and who needs attention."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from gridlab.reports.pages.outline import Outline
from gridlab.reports.pages.render import render
from gridlab.reports.pages.tally import LOW_SHARE, Tally
from gridlab.store.marks import StudentMark

_TO_RETEACH = 3
_PER_TASK = 6
_BINS = 10
_TROUBLES = {
    "failed": ("Not graded", "They have no mark. Ask for the notebook again, or give one in `gridlab mark`."),
    "flagged": ("Flagged", "These have a mark, but a person should confirm it in `gridlab mark`."),
    "waiting": ("Waiting for marks", "Mark these in `gridlab mark` or the formgrader, then write the feedback again."),
    "missing": ("Missing", "They are on the roster and handed in nothing. They have no mark."),
    "low": (
        f"Under {LOW_SHARE:.0%}",
        "By a marker's total, or else before any late penalty and with full marks for what waits.",
    ),
    "late": ("Late", "An extension or a later due date takes a penalty off again."),
    "repaired": ("Repaired", "The grader put these right by itself. There is nothing that you need to do."),
}


@dataclass(frozen=True)
class _Trouble:
    kind: str
    title: str
    advice: str
    count: int
    reasons: list[tuple[str, list[str]]]


def class_report(tally: Tally, missing: Sequence[str], extracts: Sequence[Markup]) -> bytes:
    """The report holds an extract of each student's page, since JupyterLab's viewer can follow no link to a file."""
    mistakes, scores = tally.mistakes(), tally.scores
    # Leaving out an optional task is a choice, and says nothing of what was hard.
    hardest = sorted(tally.tasks, key=lambda t: (t.share is None, t.task.is_optional, t.share or 0))
    shared = [mistake for mistake in mistakes if len(mistake.students) > 1 and not mistake.task.is_optional]
    return render(
        "report.html",
        lab=tally.outline,
        names=tally.names,
        extracts=extracts,
        anchor=_anchor,
        marked=len(scores),
        median=statistics.median(scores or [0]),
        mean=statistics.fmean(scores or [0]),
        full_marks=sum(score >= tally.outline.maximum for score in scores),
        bins=_bins(scores, tally.outline.maximum),
        hardest=hardest,
        reteach=shared[:_TO_RETEACH],
        mistakes={task.key: [m for m in mistakes if m.task is task] for task in tally.outline.tasks},
        per_task=_PER_TASK,
        troubles=_troubles({**tally.attention, "missing": {"": list(missing)}}),
    )


def extract_of(outline: Outline, student: StudentMark, page: str) -> Markup:
    """Where the student lost points. `page` says where their whole page lies."""
    states = [(task, task.state(student)) for task in outline.tasks if student.tasks]
    lost = [(task, state, student.tasks[task.key]) for task, state in states if state != "full"]
    return Markup(render("extract.html", student=student, lost=lost, page=page, anchor=_anchor).decode())


def _anchor(*names: str) -> str:
    """Of a student, or of a student's task."""
    return "of-" + "-".join(name.encode(errors="surrogatepass").hex() for name in names)


def _bins(scores: Sequence[float], maximum: float) -> list[tuple[int, int, int]]:
    """From and to, in per cent, and how many. The last bin takes full marks and extra credit too."""
    counts = Counter(min(_BINS - 1, int(round(_BINS * score / (maximum or 1), 6))) for score in scores)
    return [(100 * n // _BINS, 100 * (n + 1) // _BINS, counts[n]) for n in range(_BINS)]


def _troubles(attention: dict[str, dict[str, list[str]]]) -> list[_Trouble]:
    troubles = []
    for kind, (title, advice) in _TROUBLES.items():
        reasons = sorted(attention.get(kind, {}).items(), key=lambda reason: -len(reason[1]))
        if count := len({student for _, students in reasons for student in students}):
            troubles.append(_Trouble(kind, title, advice, count, reasons))
    return troubles
