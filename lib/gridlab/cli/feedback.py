"""`gridlab feedback`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from gridlab import pipeline
from gridlab.cli.graded import GradedLab
from gridlab.cli.terminal import json_output, progress_bar, say, section
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.errors import GridlabError
from gridlab.lms import SYSTEMS
from gridlab.render.text import counted
from gridlab.reports.feedback import Written
from gridlab.store.database import open_gradebook
from gridlab.store.enrolment import Enrolment
from gridlab.store.marks import StudentMark, TaskMark
from labkit.checks.hinting import with_mend


def feedback(name: str, root: Path, jobs: int = 1, as_json: bool = False, is_own_code: bool = False) -> int:
    options = pipeline.Options(jobs, progress=progress_bar, warn=partial(say, aside=True), is_own_code=is_own_code)
    with json_output(as_json) as json_out:
        hints = _write(open_course(root), name, options)
        if json_out:
            print(json.dumps({"version": 1, "students": hints}), file=json_out)
    return 0


def _write(course: Course, name: str, options: pipeline.Options) -> list[dict[str, Any]]:
    """Gives what --json says of each student."""
    name, hints = course.require(name), []

    def note_hints(mark: StudentMark) -> None:
        hints.append({"id": mark.id, "tasks": {key: _hint(task) for key, task in mark.tasks.items()}})

    with exclusively(course), open_gradebook(course) as book:
        graded = GradedLab(course, book, name)
        if graded.is_empty:
            raise GridlabError(f"Nothing of {name} has been graded. Run `gridlab grade {name} PATH` first.")
        written, warnings = pipeline.give_feedback(graded, graded.marks(), options, note_hints)
    section("Warnings:", warnings + graded.warnings, aside=True)
    say(f"Wrote {counted(written.pages, 'page')} to {course.folder('feedback', name, '<student>')}")
    say(f"Class report: {written.report}")
    say(f"All pages:    {written.archive}")
    if notice := graded.hidden.notice:
        again = " Run this command again after that." if graded.hidden.held_until else ""
        say(f"\n{notice}{again}\n")
    if graded.enrolment.listing.students:
        say(f"To send the finished marks with their pages: gridlab sync {name} --post")
    else:
        _say_where_they_go(written, graded.enrolment)
    return hints


def _hint(task: TaskMark) -> dict[str, Any]:
    verdict, mend = task.result.verdict, task.help.mend
    failure = verdict and (with_mend(verdict, mend.hint) if mend else verdict).failure
    hints = [failure.where, failure.hint] if failure else [mend.hint if mend else ""]
    from_class = task.hint.name if task.hint and not task.hint.only else None
    return {
        "hint": "\n".join(filter(None, [*hints, task.hint.hint if task.hint else ""])),
        "mistake": verdict.mistake if verdict and verdict.mistake else from_class,
        "edit": mend.mistake if mend else None,
        "lines": mend.lines if mend else [],
        "mended": mend.mended if mend else None,
    }


def _say_where_they_go(written: Written, enrolment: Enrolment) -> None:
    if written.released:
        say(f"Released {len(written.released)} of them through nbgrader's exchange, where students can fetch them.")
    for source, number in written.attached.items():
        say(f"\nFor {counted(number, 'student')}: {SYSTEMS[source].how_to_return_pages}")
    sources = {enrolment.sender(student).source for student in written.by_hand}
    if written.by_hand and (written.released or written.attached):
        title = "That will not reach these, who sent nothing that way themselves. Give them their pages by hand:"
        section(title, list(map(enrolment.label, written.by_hand)), most=None)
    elif refusing := [lms for lms in SYSTEMS.values() if lms.name in sources and not lms.takes_pages]:
        say(refusing[0].how_to_return_pages)
    elif written.by_hand:
        say("No LMS can tell whose these pages are: that takes the names in its own download. Hand them out by id.")
