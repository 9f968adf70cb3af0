"""What people entered on cells that a lab has lost. It is kept in a file, and comes back when the cell does."""

import json
from collections.abc import Iterable
from typing import Any

from gridlab.course.folder import Course
from gridlab.errors import GridlabError
from gridlab.store.entries import Entries
from gridlab.store.submissions import stored_result
from gridlab.store.writer import Writer

REMOVED_MARKS = "removed_marks.jsonl"

_Place = tuple[str, str, str]  # Student, notebook and cell. The first release kept no notebook.


def keep(course: Course, lab: str, lines: Iterable[dict[str, Any]]) -> None:
    """Each line names a student, a notebook and a cell, with what was entered there."""
    with open(course.root / REMOVED_MARKS, "a", encoding="utf-8") as file:
        for line in lines:
            file.write(json.dumps({"version": 1, "lab": lab, **line}) + "\n")


def graded_digest(course: Course, lab: str, student: str) -> str:
    """The digest of the work as it was last graded, or '' if that is not known."""
    result = stored_result(course, lab, student)
    return result.work if result else ""


def restore(course: Course, entries: Entries) -> tuple[list[str], list[tuple[str, str]]]:
    """Put back what belongs to cells that the lab has again, unless something has been entered there since.

    Gives a note, and the marks that want another look as (student, sentence).
    """
    lab, writer = entries.lab, Writer(entries)
    tasks = {f"{notebook.name}/{cell.grade_id}": key for key, (notebook, cell) in lab.tasks.items()}
    done, again = [], []
    for (student, notebook, name), kept in _outstanding(course, lab.name).items():
        entry, cell = entries.students.get(student), _cell_meant(notebook, name, {*tasks, *entries.answer_ids})
        grade = entry.grades.get(tasks.get(cell, "")) if entry else None
        has_mark = "manual_score" in kept or "extra_credit" in kept
        if not entry or not (grade if has_mark else cell in entry.comments):
            continue
        if grade and has_mark and grade.manual is None and grade.extra is None:
            score = kept.get("manual_score")
            then = kept.get("work") or None, kept.get("auto_score"), kept.get("points")
            changed = then != (graded_digest(course, lab.name, student), grade.auto, lab.tasks[tasks[cell]][1].points)
            writer.restore_grade(student, tasks[cell], score, kept.get("extra_credit"), changed or kept["waits"])
            if changed and score is not None:
                again.append((student, f"{tasks[cell]}: the manual mark {score:g} is back, but may no longer fit"))
        if "manual_comment" in kept and cell in entry.comments:
            writer.restore_comment(student, cell, kept["manual_comment"])
        done.append({"student": student, "notebook": notebook, "cell": name, "restored": True})
    if not done:
        return [], []
    writer.commit()
    entries.read()
    keep(course, lab.name, done)
    cells = ", ".join(sorted({str(line["cell"]) for line in done}))
    return [f"Back in the lab: {cells}. The marks and comments entered there are restored."], again


def _cell_meant(notebook: str, name: str, cells: set[str]) -> str:
    found = [cell for cell in cells if cell.partition("/")[2] == name and notebook in ("", cell.partition("/")[0])]
    return found[0] if len(found) == 1 else ""


def _outstanding(course: Course, lab: str) -> dict[_Place, dict[str, Any]]:
    path = course.root / REMOVED_MARKS
    kept: dict[_Place, dict[str, Any]] = {}
    for number, text in enumerate(path.read_bytes().splitlines() if path.is_file() else (), 1):
        if not text.strip():
            continue
        try:
            line = json.loads(text)
            version, place = line["version"], (line["student"], line.get("notebook", ""), line["cell"])
        except (ValueError, KeyError, TypeError):
            raise GridlabError(f"{path}, line {number}, is damaged. Correct or delete that line.") from None
        if version != 1:
            raise GridlabError(f"{path} has version {version}, but this gridlab reads version 1. Upgrade gridlab.")
        if line.get("lab") == lab and line.get("restored"):
            kept.pop(place, None)
        elif line.get("lab") == lab:
            kept.setdefault(place, {"waits": False}).update(line)
    return kept
