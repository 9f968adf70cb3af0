"""`gridlab sync`."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from gridlab import pipeline
from gridlab.cli.grading import Summary, print_json, unused_files
from gridlab.cli.terminal import json_output, progress_bar, say, section
from gridlab.course.folder import Course, exclusively, open_course
from gridlab.lab.source import load_source
from gridlab.lms.canvas.api import CanvasConnection
from gridlab.lms.connection import Connection
from gridlab.render.text import counted, figure
from gridlab.reports.sending import Delivery, State
from gridlab.store.database import open_gradebook

_COUNTED = {
    State.SENT: "sent",
    State.TO_SEND: "to send",
    State.UNCHANGED: "sent before",
    State.UNFINISHED: "not finished",
    State.EXCUSED: "excused",
    State.TYPED: "left as typed",
    State.UNLISTED: "with no student",
    State.FAILED: "failed",
}


def sync(name: str, root: Path, jobs: int, post: bool, as_json: bool) -> int:
    options = pipeline.Options(jobs, progress=progress_bar, warn=partial(say, aside=True))
    with json_output(as_json) as json_out:
        course = open_course(root)
        return _sync(course, course.require(name), post, options, json_out)


def _sync(course: Course, name: str, post: bool, options: pipeline.Options, json_out: TextIO | None) -> int:
    with exclusively(course):
        lms = CanvasConnection(course.settings, name)
        with open_gradebook(course) as book:
            work = pipeline.OpenLab(course, book, load_source(course, name))
            fetched, changes, deliveries = pipeline.sync(work, lms, post, options)
            missing, label = work.enrolment.missing(), work.enrolment.label
            notes = changes.notes + fetched.intake.notes + work.enrolment.notes() + _notes(work, lms)

    by_state, lines = defaultdict(list), defaultdict(list)
    for each in deliveries:
        by_state[each.state].append(each)
        lines[each.state].append(f"{label(each.mark.id)}: {each.reason or _what_goes(each, lms)}")
    ungraded = [each.mark for each in by_state[State.UNFINISHED] if each.mark.incomplete]
    errors = [f"{label(student)}: {why}" for student, why in fetched.failed.items()] + lines[State.FAILED]
    if json_out:
        about = {"fetched_now": fetched.attempts, "graded_now": len(changes.graded), "missing": missing}
        about |= {"unused_files": unused_files(fetched.intake.unused), "errors": errors, "notes": notes}
        marks = [each.mark for each in deliveries]
        print_json(json_out, work.lab, marks, Summary(), **about, marks_in_lms=list(map(_as_json, deliveries)))

    is_new = fetched.attempts or changes.graded
    news = f"{counted(fetched.attempts, 'attempt')} fetched, {len(changes.graded)} graded" if is_new else "no new work"
    counts = ", ".join(f"{len(by_state[state])} {words}" for state, words in _COUNTED.items() if by_state[state])
    say(f'{name} and "{lms.assignment.title}": {news}. Marks: {counts or "none"}.')
    section("Sent:", lines[State.SENT])
    section("To send:", lines[State.TO_SEND], most=None)
    section("Left as a person typed them. Clear one there to have gridlab's sent:", lines[State.TYPED], most=None)
    section("Could not be graded:", [f"{label(m.id)}: {m.result.failure or 'a check broke'}" for m in ungraded])
    section("Failed, and left for the next run:", errors, aside=True)
    if is_new or by_state[State.SENT] or not post:  # A job that runs all day need not hear these each time.
        waiting = [f"{label(d.mark.id)}: {d.reason}" for d in by_state[State.UNFINISHED] if not d.mark.incomplete]
        section(f"Not finished, and so not sent. See `gridlab mark {name}`:", waiting)
        section("Not sent:", lines[State.UNLISTED], most=None)
        section("Manual marks to look at again:", [f"{s}, {text}" for s, text in changes.overridden], most=None)
        # What was sent in place of a notebook is named above.
        unused = [file for file in fetched.intake.unused if not work.enrolment.sender(file.student).problem]
        section("Files that were not used:", [f"{f.student}, {f.file}: {f.reason}" for f in unused])
        section("No submission, and so no mark:", missing)
        section("Notes:", notes, most=None)
        section("Protection that is missing here:", sorted(changes.unprotected), aside=True)
    if by_state[State.TO_SEND]:
        say(f"\nThe pages are in {course.folder('feedback', name, '<student>')}. Nothing is sent without --post.")
    return int(bool(errors or ungraded))


def _what_goes(delivery: Delivery, lms: Connection) -> str:
    mark = f"{delivery.score} of {figure(lms.assignment.points)}"
    return " and ".join([mark] * delivery.with_score + ["the page"] * delivery.with_page)


def _as_json(delivery: Delivery) -> dict[str, Any]:
    score = float(delivery.score) if delivery.score else None
    return {"id": delivery.mark.id, "state": delivery.state.value, "score": score, "reason": delivery.reason}


def _notes(work: pipeline.OpenLab, lms: Connection) -> list[str]:
    own, about, there = work.course.settings.lab(work.lab.name), lms.assignment, lms.name.title()
    gaps = [abs((own.due - date).total_seconds()) for date in about.due_dates if own.due]
    notes = {
        f"{there}'s late policy deducts for lateness, so penalty_per_day is not used.": (
            about.deducts_for_lateness and own.penalty_per_day
        ),
        f"{there}'s due dates count in place of the one in gridlab.toml, which differs.": min(gaps, default=0) > 60,
        f"{there} hides these marks and pages from students until you post the grades there.": about.hides_marks,
        work.hidden.notice: work.hidden.notice,
    }
    return [note for note, applies in notes.items() if applies]
