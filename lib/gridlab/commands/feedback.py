"""`gridlab feedback`."""

from itertools import count as counter
from pathlib import Path

from gridlab.commands.graded import GradedLab
from gridlab.commands.terminal import count, progress_bar, say, section
from gridlab.course.folder import exclusively, open_course
from gridlab.errors import GridlabError
from gridlab.gradebook.database import open_gradebook
from gridlab.returning.feedback import Written, write_feedback
from gridlab.returning.uploads import PAGES_GO


def feedback(name: str, root: Path) -> int:
    course = open_course(root)
    name = course.require(name)
    with exclusively(course), open_gradebook(course) as book, progress_bar("Writing feedback") as progress:
        graded = GradedLab(course, book, name)
        if graded.is_empty:
            raise GridlabError(f"Nothing of {name} has been graded. Run `gridlab grade {name} PATH` first.")
        done, total = counter(1), len(graded.enrolment.students)
        written = write_feedback(
            course, graded.lab, graded.enrolment, graded.marks(), lambda: progress(next(done), total)
        )
    section("Warnings:", graded.warnings, aside=True)
    say(f"Wrote {count(written.pages, 'page')} to {course.folder('feedback', name, '<student>')}")
    say(f"Class report: {written.report}")
    say(f"All pages:    {written.archive}")
    _say_where_they_go(written, {graded.enrolment.sender(student).source for student in written.by_hand})
    return 0


def _say_where_they_go(written: Written, left_from: set[str]) -> None:
    """`left_from` are the sources of the work whose pages no LMS will find."""
    if written.released:
        say(f"Released {len(written.released)} of them through nbgrader's exchange, where students can fetch them.")
    if written.by_hand and (written.released or written.attached):
        title = "These did not hand in that way themselves, so give them their pages by hand:"
        section(title, written.by_hand, most=None)
    elif written.by_hand and "blackboard" in left_from:
        say(PAGES_GO["blackboard"])
    elif written.by_hand:
        say("No LMS can tell whose these pages are: that takes the names in its own download. Hand them out by id.")
    for source, number in written.attached.items():
        say(f"\nFor {count(number, 'student')}: {PAGES_GO[source]}")
