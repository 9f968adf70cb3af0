"""A task's wrong answers, grouped by their results."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from gridlab.desk.answers import answer_of
from gridlab.desk.desk import digest
from gridlab.desk.marking import marking_of
from gridlab.desk.question import Question
from gridlab.errors import GridlabError
from gridlab.grading.result import TaskResult
from gridlab.lab.desk_files import ClassHint
from gridlab.render.text import shortened
from gridlab.reports.pages.class_report import mistake_title
from gridlab.store.answer_groups import GroupId, class_hint
from labkit.checks.behaviour import read_behaviour
from labkit.checks.plan import Plan, bulk
from labkit.checks.verdict import CaseKind

_ANSWERS_SHOWN = 3
_MAX_INPUT = 300


class FailingInput(NamedTuple):
    """`expected` is empty where a judge decides."""

    key: str
    text: str
    expected: str
    is_generated: bool
    is_visible: bool  # In the students' own notebooks.


class AnswerGroup:
    """Among `students`, the one who fails on the smallest input comes first."""

    def __init__(self, question: Question, key: str, students: list[str]) -> None:
        self.question, self.desk, self.key, self.students = question, question.desk, key, students
        self.id = GroupId(question.key, key)
        self.url = f"/desk/questions/{question.number}/groups/{key}"

    @cached_property
    def results(self) -> list[TaskResult]:
        return [self.example, *(self.desk.result(student).tasks[self.id.task] for student in self.students[1:])]

    @cached_property
    def example(self) -> TaskResult:
        return self.desk.result(self.students[0]).tasks[self.id.task]

    @property
    def title(self) -> str:
        if line := self.failed_line:
            return f"fails on `{shortened(line, _MAX_INPUT)}`: {self.example.message.splitlines()[0]}"
        return mistake_title(self.example)

    @property
    def failed_line(self) -> str:
        """Of a plain test. Markers may see a hidden one."""
        lines, number = self.question.cell.full.splitlines(), self.example.failed_line
        return lines[number - 1].strip() if self.example.message and 0 < number <= len(lines) else ""

    @property
    def hint(self) -> ClassHint | None:
        return next(filter(None, (class_hint(self.desk.entries, self.id.task, r) for r in self.results)), None)

    @property
    def reached(self) -> int:
        """How many of them get a hint."""
        return sum(bool(class_hint(self.desk.entries, self.id.task, result)) for result in self.results)

    @property
    def marked(self) -> list[str]:
        """Those whom a person has given a mark."""
        return [student for student in self.students if self.question.grade(student).manual is not None]

    @property
    def scores(self) -> list[float]:
        return sorted({self.question.grade(student).score for student in self.students})

    @property
    def seen(self) -> dict[str, str]:
        """What a change of the marks, or of the hint, rests on. It must come back unchanged."""
        markings = [(s, marking_of(self.desk.entries, s, self.id.task)) for s in self.students]
        return {"marks": digest(repr(markings)), "hint": digest(self.hint.hint if self.hint else "")}

    @property
    def different(self) -> list[str]:
        """One student for each of a few answers that are not identical."""
        firsts = {self.question.answer_digest(student): student for student in reversed(self.students)}
        return [student for student in self.students if student in firsts.values()][:_ANSWERS_SHOWN]

    def answers(self, with_names: bool) -> list[tuple[str, TaskResult]]:
        return [(student, answer_of(self.desk, student, self.id.task, with_names)) for student in self.different]

    @cached_property
    def failing_inputs(self) -> list[FailingInput]:
        """The check's own, smallest first. The one on the card may have been shrunk from one of them."""
        verdict = self.example.verdict
        plan, released = (plans.get(self.question.cell) for plans in self.desk.plans) if verdict else (None, None)
        if not verdict or not isinstance(plan, Plan):
            return []
        failed = {key.partition(".")[0] for key, trace in read_behaviour(verdict.behaviour).items() if trace}
        shown = released.groups if isinstance(released, Plan) else []
        visible = {case.key for group in shown for case in group.cases}
        cases = [(group, case) for group in plan.groups for case in group.cases if case.key in failed]
        inputs = {}
        for group, case in sorted(cases, key=lambda step: bulk(step[1])):
            text = ", ".join(map(repr, case.arguments))
            if case.kind is CaseKind.CALL:
                text = f"{plan.name}({text})"
            elif case.kind in (CaseKind.PROBE, CaseKind.VARIABLE):
                text = f"{group.about}: {text}" if text else group.about
            expected = "" if case.judge or case.options.plot else shortened(repr(case.expected), _MAX_INPUT)
            inputs[case.key] = FailingInput(
                case.key, shortened(text, _MAX_INPUT), expected, group.is_generated, case.key in visible
            )
        return list(inputs.values())


def groups_of(question: Question) -> list[AnswerGroup]:
    """The largest first."""
    members = defaultdict(list)
    for student in question.students:
        if wrong := question.desk.digests(student).wrong.get(question.key):
            members[wrong.group].append((wrong.size, student))
    groups = [AnswerGroup(question, key, [student for _, student in sorted(found)]) for key, found in members.items()]
    return sorted(groups, key=lambda group: (-len(group.students), group.key))


def find_group(question: Question, key: str) -> AnswerGroup:
    for group in groups_of(question):
        if group.key == key:
            return group
    raise GridlabError("No answer gives these results any more: the lab was graded again. Reload the page.")
