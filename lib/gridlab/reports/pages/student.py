"""One student's feedback page."""

from dataclasses import dataclass

from gridlab.reports.hidden_tests import HiddenTests
from gridlab.reports.pages.outline import Outline, Task
from gridlab.reports.pages.render import render
from gridlab.store.marks import StudentMark, TaskMark


@dataclass(frozen=True)
class _Section:
    """`code_is_in` is the earlier section that shows the same answer cell, if there is one."""

    anchor: str
    task: Task
    mark: TaskMark
    state: str
    untouched: bool
    code_is_in: "_Section | None"


def student_page(outline: Outline, student: StudentMark, hidden: HiddenTests) -> bytes:
    student = hidden.for_page(student)
    sections: list[_Section] = []
    for task in outline.tasks if student.tasks else ():
        earlier = next((s for s in sections if task.answer and s.task.answer == task.answer), None)
        anchor, state = f"task-{len(sections) + 1}", task.state(student)
        untouched = state == "blank" and task.answer in student.result.unanswered
        sections.append(_Section(anchor, task, student.tasks[task.key], state, untouched, earlier))
    return render(
        "student.html",
        lab=outline,
        held_until=hidden.held_until,
        student=student,
        sections=sections,
        extra=sum(mark.extra for mark in student.tasks.values()),
        bonus=[section for section in sections if section.task.is_bonus],
        waiting=[section for section in sections if section.state == "waiting"],
        notes=[note.for_student for note in student.result.notes if note.for_student],
    )
