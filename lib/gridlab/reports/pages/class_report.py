"""The class report: what to reteach, how the marks lie, and who needs attention."""

import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from gridlab.grading.result import TaskResult
from gridlab.render.text import shortened
from gridlab.reports.hidden_tests import NOT_STARTED
from gridlab.reports.pages.outline import Outline, Task
from gridlab.reports.pages.render import render
from gridlab.store.marks import StudentMark, TaskMark
from labkit.checks.verdict import CaseKind, Failure

_LOW_SHARE = 0.4
_MAX_TITLE = 70
_TO_RETEACH = 3
_PER_TASK = 6
_BINS = 10
_TROUBLES = {
    "failed": ("Not graded", "They have no mark. Ask for the notebook again, or enter a mark in `gridlab mark`."),
    "flagged": ("Flagged", "These have a mark, but a person should confirm it in `gridlab mark`."),
    "waiting": ("Waiting for marks", "Mark these in `gridlab mark` or the formgrader, then write the feedback again."),
    "missing": ("Missing", "They are on the roster and handed in nothing. They have no mark."),
    "low": (
        f"Under {_LOW_SHARE:.0%}",
        "By a marker's total, or else before any late penalty and with full marks for what waits.",
    ),
    "late": ("Late", "An extension or a later due date takes a penalty off again."),
    "repaired": ("Repaired", "The grader put these right by itself. There is nothing that you need to do."),
}


@dataclass
class SharedMistake:
    """Answers to one task that give the same wrong results. The example fails on the smallest input."""

    task: Task
    title: str
    is_known: bool
    example: TaskResult
    example_by: str
    students: list[str] = field(default_factory=list)
    points_lost: float = 0.0
    edits: set[str] = field(default_factory=set)  # The kinds of change that mend them. '' stands for none found.
    hint: str = ""  # The instructor's.
    where_to_look: str = ""  # What the example's author was told, if a small change mends it.


@dataclass
class TaskTally:
    task: Task
    states: Counter[str] = field(default_factory=Counter)
    earned: float = 0.0
    possible: float = 0.0

    @property
    def share(self) -> float | None:
        """Of the points, over the answers that have their mark. None until most attempts have one."""
        marked = self.states["full"] + self.states["part"] + self.states["none"]
        return self.earned / self.possible if self.possible and marked >= self.states["waiting"] else None


class Tally:
    """Counts up a class one student at a time, and keeps only what the report shows.

    `attention` holds students' ids by kind of trouble, then by reason.
    """

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.names: dict[str, str] = {}
        self.scores: list[float] = []
        self.tasks = [TaskTally(task) for task in outline.tasks]
        self.attention: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._mistakes: dict[tuple[str, str], SharedMistake] = {}

    def add(self, student: StudentMark) -> None:
        self.names[student.id] = student.name
        for kind, reason in dict.fromkeys(_troubles(self.outline, student)):
            self.attention[kind][reason].append(student.id)
        if student.score is None:
            return
        self.scores.append(student.score)
        for tally in self.tasks if student.tasks else ():
            mark, state = student.tasks[tally.task.key], tally.task.state(student)
            tally.states[state] += 1
            if state != "waiting":
                tally.earned += mark.score - mark.extra
                tally.possible += mark.maximum
            if state in ("part", "none") and tally.task.is_test and mark.result.group and not mark.result.doubtful:
                self._add_mistake(tally.task, mark, student.id)

    def mistakes(self) -> list[SharedMistake]:
        """The commonest first. No two in a task have the same title."""
        titled = [replace(mistake, title=_title(mistake)) for mistake in self._mistakes.values()]
        mistakes = sorted(titled, key=lambda m: (-len(m.students), not m.is_known, -m.points_lost))
        namesakes = defaultdict(list)
        for mistake in mistakes:
            namesakes[mistake.task.key, mistake.title].append(mistake)
        titles = {id(m): title for alike in namesakes.values() for m, title in zip(alike, _told_apart(alike))}
        return [replace(mistake, title=titles[id(mistake)]) for mistake in mistakes]

    def _add_mistake(self, task: Task, mark: TaskMark, student: str) -> None:
        result, lost = mark.result, mark.maximum - mark.score + mark.extra
        is_known = bool(result.verdict and result.verdict.mistake)
        mend = None if is_known else mark.help.mend
        mistake = self._mistakes.setdefault(
            (task.key, result.group), SharedMistake(task, "", is_known, result, student)
        )
        mistake.students.append(student)
        mistake.points_lost += lost
        mistake.edits.add(mend.mistake if mend else "")
        mistake.hint = mistake.hint or (mark.hint.hint if mark.hint else "")
        if example_size(result) < example_size(mistake.example):
            mistake.example, mistake.example_by = result, student
        if mistake.example_by == student:
            mistake.where_to_look = mend.hint if mend else ""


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
        troubles=_listed({**tally.attention, "missing": {"": list(missing)}}),
    )


def extract_of(outline: Outline, student: StudentMark, page: str) -> Markup:
    """Where the student lost points. `page` says where their whole page lies."""
    states = [(task, task.state(student)) for task in outline.tasks if student.tasks]
    lost = [(task, state, student.tasks[task.key]) for task, state in states if state != "full"]
    return Markup(render("extract.html", student=student, lost=lost, page=page, anchor=_anchor).decode())


def mistake_title(result: TaskResult) -> str:
    """The name of the known mistake, or else what it fails on."""
    verdict = result.verdict
    if not verdict:
        return f"`{_clip(result.message)}`"
    if verdict.mistake:
        return verdict.mistake
    failure = verdict.failure or Failure()
    if not failure.case_kind:
        return NOT_STARTED.get(failure.fault_kind, "the answer could not be checked")
    if failure.case_kind in (CaseKind.PROBE, CaseKind.CONSTRUCTS):
        return f"fails the check: {failure.about}" + (f" ({failure.fault})" if failure.fault else "")
    given = " ".join(panel.text for panel in failure.given[:1])
    shown = failure.tried if failure.case_kind in (CaseKind.CALL, CaseKind.STEPS) else given
    if shown:
        return f"fails on `{_clip(shown)}`"
    return "fails when run" if failure.fault else "gives a wrong result"


def example_size(result: TaskResult) -> tuple[int, int]:
    """Of the failing input, and of the code. The smallest stands for its group."""
    return len("".join(_details(result)[:2])), len(result.code)


def _anchor(*names: str) -> str:
    """Of a student, or of a student's task."""
    return "of-" + "-".join(name.encode(errors="surrogatepass").hex() for name in names)


def _bins(scores: Sequence[float], maximum: float) -> list[tuple[int, int, int]]:
    """From and to, in per cent, and how many. The last bin takes full marks and extra credit too."""
    counts = Counter(min(_BINS - 1, int(round(_BINS * score / (maximum or 1), 6))) for score in scores)
    return [(100 * n // _BINS, 100 * (n + 1) // _BINS, counts[n]) for n in range(_BINS)]


def _listed(attention: dict[str, dict[str, list[str]]]) -> list[_Trouble]:
    troubles = []
    for kind, (title, advice) in _TROUBLES.items():
        reasons = sorted(attention.get(kind, {}).items(), key=lambda reason: -len(reason[1]))
        if count := len({student for _, students in reasons for student in students}):
            troubles.append(_Trouble(kind, title, advice, count, reasons))
    return troubles


def _title(mistake: SharedMistake) -> str:
    """A kind of change names the group only if it mends every one of them."""
    edit, *others = mistake.edits
    return edit if edit and not others else mistake_title(mistake.example)


def _told_apart(alike: list[SharedMistake]) -> list[str]:
    """Titles for mistakes that share one: each with what first differs between them, or else with a number."""
    title = alike[0].title
    if len(alike) == 1:
        return [title]
    for texts in zip(*(_details(mistake.example) for mistake in alike)):
        start = len(os.path.commonprefix(texts))
        start = start - _MAX_TITLE // 4 if start > _MAX_TITLE // 2 else 0
        parts = [f"…{_clip(text[start:])}" if start else _clip(text) for text in texts]
        if all(parts) and len(set(parts)) == len(alike):
            return [f"{title}: `{part}`" for part in parts]
    return [f"{title} (case {number})" for number in range(1, len(alike) + 1)]


def _details(result: TaskResult) -> tuple[str, str, str, str]:
    failure = result.verdict.failure if result.verdict else None
    if not failure:
        return result.message, "", "", ""
    given = " ".join(panel.text for panel in failure.given)
    gave = "" if failure.fault else "".join(f"{panel.label} {panel.text}" for panel in failure.results[:1])
    return failure.tried, given, failure.problem, gave or failure.fault


def _clip(text: str) -> str:
    return shortened(" / ".join(text.replace("`", "'").strip().splitlines()), _MAX_TITLE)


def _troubles(outline: Outline, student: StudentMark) -> list[tuple[str, str]]:
    result = student.result
    troubles = [("flagged", str(flag).partition("\n")[0]) for flag in result.flags]
    if student.score is None:
        return [("failed", str(result.failure)), *troubles]
    if student.entered is not None:
        return troubles + _if_low(student.entered, student.maximum)
    troubles += [("repaired", str(repair)) for repair in result.repairs]
    waiting = [task for task in outline.tasks if student.tasks[task.key].needs_marking]
    troubles += [("waiting", task.title) for task in waiting]
    if student.lateness:
        troubles.append(("late", str(student.lateness)))
    # Neither a late penalty nor a mark that is still to come is a sign of struggling.
    at_best = sum(mark.maximum if mark.needs_marking else mark.score for mark in student.tasks.values())
    return troubles + _if_low(at_best, student.maximum)


def _if_low(points: float, maximum: float) -> list[tuple[str, str]]:
    is_low = round(points - _LOW_SHARE * maximum, 6) < 0
    return [("low", "Some points" if points else "No points at all")] if is_low else []
