"""One student's feedback page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gridlab.render.notebooks import CellData, new_cell, notebook_bytes
from gridlab.reports.hidden_tests import HiddenTests
from gridlab.reports.pages.outline import MarkState, Outline, Task
from gridlab.reports.pages.render import render
from gridlab.store.marks import StudentMark, TaskMark

_KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
# These need the page's styles, which Jupyter would not keep.
_STYLED = ".meter, .labkit-replay, iframe"


@dataclass(frozen=True)
class _Section:
    """`code_is_in` is the earlier section that shows the same answer cell, if there is one."""

    anchor: str
    task: Task
    mark: TaskMark
    state: MarkState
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


def as_notebook(page: bytes) -> bytes:
    """For an LMS that names a page after the student's own file. Made from the page, it holds back the same."""
    import turbohtml

    document = turbohtml.parse(page.decode())
    for element in document.select(_STYLED):
        element.extract()
    for formula in document.select("span[title]:has(math)"):  # Jupyter would keep only the letters of MathML.
        formula.set_text(f"${formula.attr('title')}$")
    for element in document.select(".row > *"):
        element.insert_adjacent_html("afterend", "&ensp;")
    for link in document.select('a[href^="#"]'):
        if link.has_class("row"):
            link.insert_adjacent_html("afterend", "<br>")
        link.unwrap()
    return notebook_bytes([cell for part in document.select("main > *") for cell in _cells(part)], _KERNEL)


def _cells(part: Any) -> Iterator[CellData]:
    code = [listing.text.rstrip() for listing in part.select(".listing")]
    for folded in part.select("details:has(.listing)"):
        folded.extract()
    # On one line, Markdown takes it all as finished HTML. The classes keep MathJax away from dollar signs.
    html = part.inner_html.strip().replace("\n", "&#10;").replace("\r", "").replace("$", "&#36;")
    yield new_cell("markdown", f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>')
    yield from (new_cell("code", source) for source in code)
