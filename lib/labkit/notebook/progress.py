"""The progress card: a line for each task, under a bar."""

from collections.abc import Sequence
from html import escape

from labkit.checks.card import box
from labkit.notebook.cards import TaskLine, line_html, obstacle_line, show, state_sign
from labkit.notebook.current import CurrentAnswer
from labkit.notebook.history import history
from labkit.notebook.saved import Saved, SavedCell, SavedTask
from labkit.notebook.verdicts import judge, plans, verdict_at_check

_COLOURS = {"passed": "0,114,178", "failed": "213,94,0"}


def progress(*titles: str) -> None:
    """Check the current answers to these tasks again, or to every task, and show how far you are."""
    saved = history.saved()
    lines = [_progress_line(task) for task in _listed_tasks(titles or (() if saved.tasks else [*plans]), saved)]
    headline, remark = _summary(lines), _advice(lines, saved)
    text = "\n".join([f"{headline} {remark}".strip(), *(f"{line.label}: {line.words}" for line in lines)])
    show({"text/plain": text, "text/html": _progress_card(lines, headline, remark)})


def _progress_line(task: SavedTask) -> TaskLine:
    if not task.name:
        return _plain_test(task, task.test) if task.test else _for_a_person(task)
    plan = plans.get(task.title)
    answer = CurrentAnswer(plan.name if plan else task.name, task.title)
    if obstacle := answer.obstacle() if plan else answer.syntax_error():
        return obstacle_line(task.title, obstacle, task.optional)
    if not plan:
        return TaskLine(
            task.title, "waiting", "its check cell has not been run since the kernel started", task.optional
        )
    # A later cell may have changed a variable's value itself, as list.sort() does.
    is_past = plan.is_variable and not answer.is_below_its_check
    if not (verdict := verdict_at_check(plan, answer) if is_past else judge(plan, answer)):
        return TaskLine(task.title, "waiting", "its check cell has not been run since its answer was", task.optional)
    return TaskLine(
        task.title, verdict.status, ". ".join(filter(None, [verdict.headline, verdict.note])), task.optional
    )


def _listed_tasks(titles: Sequence[str], saved: Saved) -> list[SavedTask]:
    """The tasks with these titles and those that a person marks, in the notebook's order.

    With a title that the lab no longer has, every task above the running cell is listed.
    """
    if not saved.tasks:
        return [SavedTask(title, title, False, (), 0) for title in titles]
    if not titles or set(titles) == {task.title for task in saved.tasks if task.name}:
        return [*saved.tasks]
    places = (k for k, cell in enumerate(saved.cells) if cell.id == history.cell_id() or cell.source == history.running)
    here = next(places, len(saved.cells))
    everything = not set(titles) <= {task.title for task in saved.tasks}
    return [t for t in saved.tasks if t.title in titles or (t.place < here and (everything or not t.name))]


def _plain_test(task: SavedTask, test: SavedCell) -> TaskLine:
    """A cell of asserts cannot be run again from here, so its last run counts."""
    run, answers = history.last_run(test), [history.last_run(cell) for cell in task.answers]
    if not run or any(answer and answer.number > run.number for answer in answers):
        return TaskLine(task.title, "waiting", "its test cell has not been run since its answer was", task.optional)
    if answers and all(own and cell.was_released_as(own.source) for cell, own in zip(task.answers, answers)):
        return TaskLine(task.title, "unattempted", "not attempted yet", task.optional)
    if run.error:
        return TaskLine(task.title, "failed", f"its test cell stopped with {run.error}", task.optional)
    return TaskLine(task.title, "passed", "its test cell ran without an error", task.optional)


def _for_a_person(task: SavedTask) -> TaskLine:
    words = "a person marks this"
    if task.answers:
        cell = task.answers[0]
        run = history.runs.get(cell.id)
        if cell.was_released_as(cell.source) and (not run or run.source == cell.source):
            words += ". It was not attempted yet when the notebook was last saved"
    return TaskLine(task.title, "manual", words, task.optional)


def _summary(lines: Sequence[TaskLine]) -> str:
    checked = [line for line in lines if line.state != "manual"]
    words = f"{sum(line.state == 'passed' for line in checked)} of {len(checked)} tasks pass their visible checks."
    if waiting := sum(line.state == "waiting" for line in checked):
        words += f" {waiting} could not be checked yet."
    if by_person := len(lines) - len(checked):
        words += f" A person marks {by_person} more."
    return words


def _advice(lines: Sequence[TaskLine], saved: Saved) -> str:
    """What to do about tasks that could not be checked."""
    if not any(line.state == "waiting" for line in lines):
        return ""
    for cell in saved.cells:
        if cell.is_code and (run := history.last_run(cell)) and run.error:
            start = run.source.strip().partition("\n")[0][:50]
            return f"The cell that begins `{start}` stopped with {run.error}. Mend it, then choose Run All Cells."
    return "Choose Run All Cells. If that stops at an error, mend that cell and choose it again."


def _progress_card(lines: Sequence[TaskLine], headline: str, remark: str) -> str:
    bar = "".join(
        '<span style="flex:1;text-align:center;border-radius:3px;'
        f'background:rgba({_COLOURS.get(line.state, "128,128,128")},.25)">{state_sign(line.state)}</span>'
        for line in lines
    )
    parts = [
        f"<div><b>{escape(headline)}</b> {escape(remark)}</div>",
        f'<div aria-hidden="true" style="display:flex;gap:3px">{bar}</div>',
        f"<div>{''.join(map(line_html, lines))}</div>",
    ]
    done = all(line.state in ("passed", "manual") or line.optional for line in lines)
    return box("passed" if done else "unattempted", parts)
