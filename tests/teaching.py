"""The small course's commands, run in this process, which is several times quicker than starting a new one."""

import contextlib
import html
import io
import re

from builders import hand_in, sheet
from gridlab.cli.export import export
from gridlab.cli.feedback import feedback
from gridlab.cli.grading import grade

DUE = 'penalty_per_day = 10\n[labs.lab4]\ndue = "2030-01-15 12:00"\n'


def said_by(command, *arguments, **options):
    with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(out):
        command(*arguments, **options)
    return out.getvalue()


def run_grade(course, path=None):
    return said_by(grade, name="lab4", path=path, root=course, jobs=1, as_json=False, scheduler="")


def run_feedback(course):
    return said_by(feedback, "lab4", course)


def exported(course):
    """The rows of the plain sheet, by id."""
    said_by(export, ["lab4"], course, "csv")
    return sheet(course / "reports/lab4/marks.csv")


def scores(course):
    return {student: row["score"] for student, row in exported(course).items()}


def page_text(course, student):
    [page] = (course / "feedback" / student / "lab4").glob("*.html")
    markup = page.read_text(encoding="utf-8").partition("<main>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def hand_in_at(course, student, files, time):
    hand_in(course, "lab4", student, {**files, "timestamp.txt": f"{time} UTC".encode()})
