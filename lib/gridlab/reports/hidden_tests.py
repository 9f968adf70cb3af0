"""What a student may see of a result, given that some of the lab's tests are hidden.

The text of a hidden test is never shown. Its inputs and expected values are, once the last due date has passed,
unless it is a plain assert, which is little else.
"""

import ast
import builtins
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from html import unescape

from gridlab.grading.help import Help
from gridlab.grading.result import TaskResult
from gridlab.lab.model import Lab
from gridlab.lab.plans import with_model
from gridlab.notes import ACCIDENT_TEXT
from gridlab.store.marks import StudentMark, TaskMark
from labkit.checks.verdict import Failure, Panel, Verdict
from labkit.runner.messages import FaultKind
from labkit.source import parse

NOT_STARTED: dict[FaultKind | None, str] = {
    FaultKind.MISSING: "nothing of the right name is defined",
    FaultKind.REPLACED: "the name is used for something else",
    FaultKind.SIGNATURE: "the function takes the wrong number of arguments",
    FaultKind.SYNTAX: "the code has a syntax error",
}
_WITHHELD = "[a line of a hidden test]"
_SHORTEST = 8  # A shorter line, such as `else:`, tells nothing and would turn up everywhere.


@dataclass(frozen=True)
class HiddenTests:
    """`last_due` is the last date until which anyone may hand in, or None if the lab has no due date."""

    lab: Lab
    last_due: datetime | None

    @cached_property
    def held_until(self) -> datetime | None:
        """None if nothing is held back. It is settled once, so that a whole class is treated alike."""
        return self.last_due if self.exist and self.last_due and datetime.now(UTC) <= self.last_due else None

    @property
    def exist(self) -> bool:
        return bool(self._lines or with_model(self.lab))

    @property
    def notice(self) -> str:
        """What the instructor is told, if anything."""
        if self.held_until:
            return (
                f"Until {self.held_until:%Y-%m-%d %H:%M %Z}, the last due date with extensions, students are not shown "
                "inputs, expected values, error messages, replays, or what their code printed or drew."
            )
        if self.exist and not self.last_due and any(cell.checked_name for _, cell in self.lab.tasks.values()):
            return (
                f"{self.lab.name} has no due date, so students are shown the inputs and expected values of the hidden "
                f"checks that they fail. If anyone may still hand in, set labs.{self.lab.name}.due in gridlab.toml."
            )
        return ""

    def for_page(self, student: StudentMark) -> StudentMark:
        return replace(student, tasks={key: self._task(key, task) for key, task in student.tasks.items()})

    def for_student(self, key: str, result: TaskResult) -> TaskResult:
        return self._without_values(key, result) if self.held_until else self.without_text(result)

    def without_text(self, result: TaskResult) -> TaskResult:
        """An error message may quote a test, and so may whatever a student's code prints."""
        if not self._quoted:
            return result
        hide = partial(self._quoted.sub, _WITHHELD)
        verdict = result.verdict
        if verdict and verdict.failure:
            verdict = replace(verdict, failure=replace(verdict.failure, problem=hide(verdict.failure.problem)))
        drawings = tuple(html for html in result.drawings if not self._quoted.search(unescape(unescape(html))))
        message = verdict.text() if verdict else hide(result.message)
        return replace(result, message=message, verdict=verdict, printed=hide(result.printed), drawings=drawings)

    def _task(self, key: str, task: TaskMark) -> TaskMark:
        task = self._explained_without_text(task, task.help.verdict) if task.help.verdict else task
        # Where to look is a line of the student's own, and a fixed question.
        kept = Help(task.help.mend) if self.held_until else task.help
        # A hint from the desk was written with a hidden input in view.
        hint = None if self.held_until else task.hint
        return replace(task, result=self.for_student(key, task.result), help=kept, hint=hint)

    def _explained_without_text(self, task: TaskMark, verdict: Verdict) -> TaskMark:
        """A plain test runs beside the answer, which can read it and return it."""
        if not (quoted := self._quoted) or not (failure := verdict.failure):
            return task

        def safe(panel: Panel) -> Panel:
            texts = [panel.label, panel.text, *(cell for row in panel.grid or () for cell in row)]
            return Panel(quoted.sub(_WITHHELD, panel.label), _WITHHELD) if any(map(quoted.search, texts)) else panel

        # A test may be no more than the call, which is its input.
        tried = failure.tried if quoted.fullmatch(failure.tried) else quoted.sub(_WITHHELD, failure.tried)
        given, results = tuple(map(safe, failure.given)), tuple(map(safe, failure.results))
        verdict = replace(verdict, failure=replace(failure, tried=tried, given=given, results=results))
        is_quoting = results != failure.results or quoted.search(unescape(task.help.replay).replace(tried, ""))
        kept = Help(task.help.mend, "" if is_quoting else task.help.replay)
        return replace(task, result=replace(task.result, verdict=verdict), help=kept)

    def _without_values(self, key: str, result: TaskResult) -> TaskResult:
        """Nothing that the student's code made is kept, in any task: it may have saved a hidden input to show later."""
        cell = self.lab.tasks[key][1]
        verdict = _bare(result.verdict, cell.source) if result.verdict and cell.checked_name else None
        message = verdict.text() if verdict else "The tests do not all pass." if cell.is_test and result.message else ""
        return TaskResult(result.score, message, verdict, result.code, doubtful=result.doubtful)

    @cached_property
    def _lines(self) -> set[str]:
        tests = [cell for _, cell in self.lab.tasks.values() if cell.is_test]
        lines = {line.strip() for cell in tests for line in {*cell.full.splitlines()} - {*cell.source.splitlines()}}
        return {line for line in lines if line and not line.startswith("#")}

    @cached_property
    def _quoted(self) -> re.Pattern[str] | None:
        """Finds a hidden line, also with other spacing or quotes, and an assert without its comment or message."""
        released = "\n".join(cell.source for notebook in self.lab.notebooks for cell in notebook.cells)
        lines = self._lines | {line.partition(" #")[0].strip() for line in self._lines}
        nodes = [node for _, cell in self.lab.tasks.values() if cell.is_test for node in ast.walk(parse(cell.full))]
        claims = {ast.unparse(node.test) for node in nodes if isinstance(node, ast.Assert)}
        lines |= {claim for claim in claims if not re.search(_loosely(claim), released)}
        secret = sorted((line for line in lines if len(line) >= _SHORTEST and line not in released), key=len)
        return re.compile("|".join(map(_loosely, reversed(secret)))) if secret else None


def _loosely(line: str) -> str:
    tokens = re.findall(r"\w+|[^\s\\]", line)
    return r"[\s\\]{0,20}".join("['\"]" if token in "'\"" else re.escape(token) for token in tokens) or re.escape(line)


def _bare(verdict: Verdict, released: str) -> Verdict:
    """Which checks pass, the kind of fault, and the author's hint for a known mistake."""
    # An author may name a hidden check after its input.
    examples = {part.about for part in verdict.parts if part.is_example}
    names = {
        about: f"{'example' if about in examples else 'check'} {place}"
        for place, (about, _) in enumerate(verdict.checks, 1)
        if about not in released
    }
    failure = verdict.failure and Failure(
        problem=_kind_of_fault(verdict.failure), hint=verdict.failure.hint if verdict.mistake else ""
    )
    return replace(
        verdict,
        failure=failure,
        shown=(),
        parts=tuple(replace(part, about=names.get(part.about, part.about)) for part in verdict.parts),
        checks=tuple((names.get(about, about), passes) for about, passes in verdict.checks),
    )


def _kind_of_fault(failure: Failure) -> str:
    """A student can name an exception anything, so only Python's own are named."""
    kind, name = failure.fault_kind, failure.fault
    if kind in NOT_STARTED:
        return f"It could not be checked: {NOT_STARTED[kind]}."
    if kind is FaultKind.RAISED:
        return f"It raised {name}." if name.endswith("Error") and name in vars(builtins) else ""
    return ACCIDENT_TEXT.get(kind, "") if kind else ""
