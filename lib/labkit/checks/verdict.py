"""The result of a task's checks, as plain data and as text."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

from labkit.runner.messages import FaultKind, Raised

BEFORE, THEN = "Called before:", "And then:"

Status = Literal["passed", "failed", "unattempted", "broken"]  # "broken": the check cannot tell, and a person must.


class CaseKind(str, Enum):
    """What a case does with the answer."""

    CALL = "call"
    RUN = "run"
    VARIABLE = "variable"
    STEPS = "steps"
    PROBE = "probe"
    CONSTRUCTS = "constructs"  # Looks for what the task forbids or requires.


@dataclass(frozen=True)
class Panel:
    """One value on a card: as text and, if it is a table, as cells with some of them marked.

    `grid` may be only a window on the table. `origin` is then its first cell's place, and `marks` count in the whole.
    """

    label: str
    text: str
    grid: list[list[str]] | None = None
    marks: tuple[tuple[int, int], ...] = ()
    origin: tuple[int, int] = (0, 0)
    columns: list[str] | None = None  # The headings and row labels of a DataFrame or a Series.
    index: list[str] | None = None
    caption: str = ""
    picture: str = ""  # A PNG in base64.

    def place(self, row: int, column: int) -> str:
        """A marked cell, in words."""
        if self.columns is not None and self.index is not None:
            across = f"column {self.columns[column - self.origin[1]]}" if column >= 0 else "its label"
            return across if row < 0 else f"row {self.index[row - self.origin[0]]}, {across}"
        return f"row {row}, column {column}" if "[[" in self.text[:8] else f"item {column}"


@dataclass(frozen=True)
class Failure:
    """What was tried, what came back and what was expected."""

    tried: str = ""
    given: tuple[Panel, ...] = ()
    results: tuple[Panel, ...] = ()
    problem: str = ""
    hint: str = ""
    fault: str = ""  # `Fault.name`, to show and to store. Decisions go by `fault_kind`.
    request: str = ""  # The shown case's request, pickled and in base64, if it is small enough to be made again.
    case_kind: CaseKind | None = None  # None if the answer could not even be started.
    about: str = ""  # The group that the case belongs to.
    undefined: str = ""  # The name that was needed and is not defined.
    before: str = ""  # The calls after which this one goes wrong, where the answer keeps state.
    where: str = ""  # The lines at which a small change mends the answer, each with a question.
    line: int = 0  # Of a plain test's statement, and what that raised.
    raised: Raised | None = None

    @property
    def fault_kind(self) -> FaultKind | None:
        if not self.fault:
            return None
        return next((kind for kind in FaultKind if kind.value == self.fault), FaultKind.RAISED)

    @property
    def lacks_a_name(self) -> bool:
        return self.fault_kind is FaultKind.MISSING or self.fault == NameError.__name__


@dataclass(frozen=True)
class Part:
    """What one group earned: the share `credit` of its share `worth` of the task's points."""

    about: str
    worth: float
    credit: float
    right: int
    cases: int
    guessable: int  # How many of its cases the best constant gets right.
    is_example: bool


@dataclass(frozen=True)
class Verdict:
    """What came of a task's checks."""

    title: str
    status: Status
    share: float = 0.0
    checks: tuple[tuple[str, bool], ...] = ()
    failure: Failure | None = None
    look: str = ""
    mistake: str = ""  # The name of the known mistake that the answer behaves like.
    note: str = ""  # How the mark came about, where that is not the usual way.
    shown: tuple[Panel, ...] = ()  # What a right answer drew.
    parts: tuple[Part, ...] = ()  # Of a failed answer. Its share is their sum, less the share `cut` of that.
    cut: float = 0.0
    behaviour: str = ""  # Of a failed answer: its `behaviour_text`.
    helper: str = ""  # The wrong or unwritten answer that this one calls.
    hint_is_weak: bool = False
    fails_only_generated: bool = False  # It passes every input that a person chose.

    @property
    def headline(self) -> str:
        if self.status == "unattempted":
            return "not attempted yet"
        if self.status == "broken":
            return "the check itself broke, so a person will look at this answer"
        passed, total = sum(ok for _, ok in self.checks), len(self.checks)
        if self.status == "passed":
            return "the check passes" if total == 1 else f"all {total} checks pass"
        return f"{passed} of {total} checks pass" if total > 1 else "the check does not pass"

    def text(self) -> str:
        lines = [f"{self.title}: {self.headline}"]
        if self.note:
            lines.append(self.note)
        if failure := self.failure:
            lines += ["", BEFORE, failure.before, THEN] if failure.before else [""]
            lines += filter(None, [failure.tried])
            in_call = failure.tried if failure.case_kind is CaseKind.CALL else ""
            panels = [panel for panel in failure.given if not _is_in(panel, in_call)] + list(failure.results)
            width = max((len(panel.label) for panel in panels), default=0)
            for panel in panels:
                lines.append(f"  {panel.label:<{width}}  " + panel.text.replace("\n", "\n" + " " * (width + 4)))
            if panels and panels[-1].marks and panels[-1].grid and panels[-1].columns is None:
                lines.append(" " * (width + 4) + _pointer(panels[-1]))
            lines += filter(None, [failure.problem, failure.where, failure.hint])
        return "\n".join(lines).rstrip()

    def points(self, maximum: float) -> float:
        """The share as points, to two decimals. Rounding never lifts a wrong answer to full marks."""
        if self.status == "passed":
            return float(maximum)
        return max(0.0, round(min(self.share * maximum, maximum - 0.01), 2))


def _is_in(panel: Panel, call: str) -> bool:
    return panel.grid is not None and panel.text[:80] in call


def _pointer(panel: Panel) -> str:
    """A caret under the first marked cell of the panel's text."""
    row, column = panel.marks[0]
    place = panel.place(row, column)
    if not panel.text.startswith("[["):
        return f"first difference: {place}"
    rows = panel.text[2:].split("], [")
    if row >= len(rows):
        return f"first difference: {place}"
    offset = 2 + sum(len(r) + 4 for r in rows[:row]) + sum(len(cell) + 2 for cell in rows[row].split(", ")[:column])
    return " " * offset + f"^ {place}" if offset < 80 else f"first difference: {place}"
