"""Which of a person's marks a new result calls into question."""

from gridlab.grading.result import Result, TaskResult
from gridlab.lab.model import Lab
from gridlab.store.entries import Entries, Grade


def stale_marks(entries: Entries, student: str, before: Result | None, now: Result) -> dict[str, str]:
    """By task, why a person's mark wants another look."""
    entry, stale = entries.students.get(student), {}
    for key, grade in entry.grades.items() if entry else ():
        if grade.manual is not None and (change := _change(key, grade, entries.lab, before, now)):
            stale[key] = f"the manual mark {grade.manual:g} stands over {change}"
    return stale


def changed_tasks(entries: Entries, student: str, before: Result | None, now: Result) -> set[str]:
    """Where a person's mark would want another look. One may have been given since `entries` was read."""
    grades = entries.students[student].grades if student in entries.students else {}
    return {key for key, grade in grades.items() if _change(key, grade, entries.lab, before, now)}


def is_new_work(before: Result, now: Result) -> bool:
    """A result that has no digest of its work cannot tell."""
    return bool(before.work) and before.work != now.work


def _change(key: str, grade: Grade, lab: Lab, before: Result | None, now: Result) -> str:
    task, maximum = now.tasks.get(key), lab.tasks[key][1].points
    score = task.score if task else None
    if before and before.failure and not now.failure:
        return "work that could not be graded then" + ("" if score is None else f", and now earns {score:g}")
    if before and now.failure and (now.failure != before.failure or is_new_work(before, now)):
        return "new work that cannot be graded"
    if score != grade.auto:
        old, new = ("none" if points is None else f"{points:g}" for points in (grade.auto, score))
        return f"an automatic one that went from {old} to {new}"
    if task and before and key in before.tasks and before.tasks[key].code != task.code:
        return "an answer that has changed since"
    if task and before and key in before.tasks and _looks_different(before.tasks[key], task, before, now):
        return "work that has changed since"
    if (grade.manual or 0) > maximum:
        return f"a task that is now worth {maximum:g}"
    return ""


def _looks_different(old: TaskResult, new: TaskResult, before: Result, now: Result) -> bool:
    """New work can change what an unchanged answer shows, and a task with no answer cell marks the whole of it."""
    shown = [(task.printed, task.pictures, task.drawings) for task in (old, new)]
    return is_new_work(before, now) and (not new.code or shown[0] != shown[1])
