"""What the feedback pages and the class report say, and where they go."""

import gc
import html
import io
import re
import weakref
import zipfile
from dataclasses import replace

import nbformat
import pytest

from builders import LABS, ROOT, graded, hand_in, lab_of, run, solved
from gridlab.course.folder import open_course
from gridlab.errors import GridlabError
from gridlab.grading.result import Result, TaskResult
from gridlab.grading.workers import grade
from gridlab.lab.answers import submission
from gridlab.lab.source import load_source
from gridlab.lms.base import Sender
from gridlab.notes import NoNotebook, NotANotebook, OtherFlag, OtherRepair, TaskInDoubt
from gridlab.reports.feedback import write_feedback
from gridlab.reports.hidden_tests import HiddenTests
from gridlab.reports.pages.outline import outline_of
from gridlab.store.attempts import Attempts
from gridlab.store.database import open_gradebook
from gridlab.store.enrolment import Enrolment
from gridlab.store.marks import Late, StudentMark, TaskMark
from gridlab.store.totals import bonus_tasks
from labkit.checks.verdict import CaseKind, Failure, Panel, Verdict

LAB = "lab3_review"
STAMPS = {"timestamp.txt": b"2030-01-15 12:00:00.000000 UTC", "submission_secret.txt": b"abc123"}


@pytest.fixture
def root(tmp_path):
    """A course without labs, which is all that writing feedback needs."""
    (tmp_path / "source").mkdir()
    (tmp_path / "nbgrader_config.py").write_bytes((ROOT / "nbgrader_config.py").read_bytes())
    return tmp_path


def mark(score, maximum, result=None, by_person=False, waits=False, comment=""):
    return TaskMark(score, maximum, by_person, waits, comment, result or TaskResult(score))


def student(id="s001", result=None, penalty=0.0, lateness=None, **tasks):
    """Full marks, except in these tasks."""
    lab = lab_of(LAB)
    marks = {key: mark(cell.points, cell.points) for key, (_, cell) in lab.tasks.items()} | tasks
    return StudentMark(id, "", lab.maximum, result or Result(), marks, penalty, lateness)


def wrong(tried="f(1)", mistake="", code="", look="", **failure):
    failure = {"case_kind": CaseKind.CALL if tried else None} | failure
    return mark(0, 2, TaskResult(0, "", Verdict("f", "failed", 0, (), Failure(tried, **failure), look, mistake), code))


def really_graded(lab, files, id="s001"):
    result = grade(lab, files).result
    marks = {k: mark(t.score or 0, lab.tasks[k][1].points, t, waits=t.score is None) for k, t in result.tasks.items()}
    return StudentMark(id, "", lab.maximum, result, marks)


def write(root, marks, lab=None):
    course, lab = open_course(root), lab or lab_of(LAB)
    with open_gradebook(course) as book:
        enrolment = Enrolment(course, lab.name, book.db)
    return write_feedback(
        course, outline_of(lab, bonus_tasks(course, lab)), HiddenTests(lab, None), enrolment, iter(marks)
    )


def page_path(root, id="s001", lab=LAB):
    return root / "feedback" / id / lab / f"{lab}.html"


def words(path, part="<main>.*"):
    """The text of a page, or of a part of it."""
    markup = re.search(part, path.read_text(encoding="utf-8"), re.DOTALL)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def section(name):
    return f'<section class="box" id="{name}">.*?</section>'


@pytest.mark.parametrize(
    ("marks", "said"),
    [
        ({}, ["19 out of 19", "Lab 3: Python review", "3. Minesweeper 3 / 3"]),
        ({"penalty": 3.8, "lateness": Late(2)}, ["15.2 out of 19", "2 days late, which cost 3.8 points"]),
        ({"penalty": 16.325}, ["2.68 out of 19"]),
        ({"lateness": Late(1)}, ["1 day late. No points were taken off"]),
        ({"lateness": Late(None, "Canvas")}, ["Canvas shows your work as late. This mark is before any late penalty."]),
        ({"result": Result(repairs=(OtherRepair("Restored a cell."),))}, ["Notes from the grader Restored a cell."]),
        ({"card_design": mark(0, 2, TaskResult(None), waits=True)}, ["17 out of 19 so far", "? / 2", "waiting to be"]),
        ({"card_design": mark(1.5, 2, by_person=True, comment="Say why.")}, ["1.5 / 2", "From your markerSay why."]),
        (
            {"rotate": TaskMark(2.5, 2, False, False, "", TaskResult(2), 0.5)},
            ["19.5 out of 19", "0.5 points of extra credit"],
        ),
        ({"rotate": TaskMark(1, 2, False, False, "", TaskResult(2), -1)}, ["Your marker took 1 point off"]),
        ({"rotate": mark(1, 2, TaskResult(0.25), by_person=True)}, ["The checks alone gave 0.25"]),
        ({"rotate": wrong(code="x = 1 < 2", hint="Which way?")}, ["f(1)", "Hint. Which way?", "x = 1 < 2"]),
        ({"rotate": wrong(code="x = '\ud800'")}, ["x = '?'"]),
        ({"rotate": wrong(code="'''" + "\\" * 60_000)}, ["10,003 more characters"]),
        ({"rotate": mark(0, 2, TaskResult(0, "AssertionError: too big"))}, ["AssertionError: too big"]),
    ],
)
def test_a_page_explains_the_mark(root, marks, said):
    write(root, [student(**marks)])
    assert [text for text in said if text not in words(page_path(root))] == []


def test_a_failed_submission_gets_a_page_that_says_why_and_shows_no_mark(root):
    write(root, [StudentMark("s001", "Student A", 19, Result(failure=NotANotebook("a.ipynb", "pdf")))])
    assert "it is a PDF." in words(page_path(root))
    assert "Ask for" not in words(page_path(root))
    assert "out of" not in words(page_path(root))


def test_a_page_says_yet_only_of_work_that_is_not_settled_and_gives_no_advice_to_staff(root):
    failed = StudentMark("s001", "", 19, Result(failure=NoNotebook()))
    write(root, [failed, replace(failed, id="s002", accepted=True)])
    waiting, settled = words(page_path(root)), words(page_path(root, "s002"))
    assert "no mark yet" in waiting and "no mark It could" in settled
    assert "holds no notebook" in settled and "Ask" not in settled and ".ipynb" not in waiting


@pytest.mark.parametrize(("total", "is_low"), [(0, True), (7.5, True), (7.6, False)])
def test_a_markers_total_counts_towards_who_is_under_forty_per_cent(root, total, is_low):
    failed = StudentMark("s001", "", 19, Result(failure=NoNotebook()), entered=total)
    report = write(root, [failed, replace(student("s002"), entered=total)]).report
    assert ("Under 40%: 2 students" in words(report)) == is_low


def test_a_doubt_about_the_checks_is_for_the_instructor_alone(root):
    doubt = TaskResult(None, "KeyError in reference.py", doubtful=True)
    flag = (TaskInDoubt("rotate", doubt.message),)
    written = write(root, [student(result=Result(flags=flag), rotate=mark(0, 2, doubt, waits=True))])
    assert "reference.py" not in words(page_path(root))
    assert "reference.py" in words(written.report)


@pytest.mark.parametrize(
    ("failure", "drawn"),
    [
        ({"tried": "rank(['10h', 'Js', 'Qd', 'Kc', 'Ah'])", "look": "cards"}, "The hand 10h Js Qd Kc Ah"),
        ({"tried": "rank(['10h', 'Js', 'Qd', 'Kc', 'Ah'])"}, None),
        ({"tried": "rank(['1h', 'Js', 'Qd', 'Kc', 'Ah'])", "look": "cards"}, None),
        ({"given": (Panel("a.txt", "1 2\n3 4"),)}, "1 2\n3 4"),
        ({"given": (Panel("a.txt", "1   2\n3 4"),)}, None),
    ],
)
def test_hands_and_number_files_are_drawn_unless_that_would_hide_what_is_odd(root, failure, drawn):
    write(root, [student(rotate=wrong(**failure))])
    pictures = re.findall(r'<div [^>]*role="img" aria-label="([^"]*)"', page_path(root).read_text(encoding="utf-8"))
    assert pictures == [drawn] * bool(drawn)


@pytest.mark.parametrize("name", LABS)
def test_a_page_names_every_task_and_shows_nothing_that_was_not_released(root, name):
    lab = lab_of(name)
    attempts = {cell: f"{cell.source}\n# tried" for cell in lab.notebooks[0].cells if cell.is_answer}
    write(root, [really_graded(lab, submission(lab, attempts))], lab=lab)
    page, cells = words(page_path(root, lab=name)), lab.notebooks[0].cells
    released = " ".join(" ".join(cell.source for cell in cells).split())
    lines = {" ".join(line.split()) for cell in cells for line in f"{cell.full}\n{cell.model}".splitlines()}
    secrets = [line for line in lines if len(line) > 15 and line not in released]
    assert len(secrets) > 20
    assert [line for line in secrets if line in page] == []
    assert "# tried" in page
    numbers = re.findall(r"(\d)[.:] ", words(page_path(root, lab=name), "<nav.*</nav>"))
    assert numbers == [str(n + 1) for n in range(len(lab.tasks))]


def test_a_lab_of_plain_asserts_gets_feedback_without_its_hidden_tests(root):
    def cell(source, grade_id, **kind):
        roles = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id}
        return nbformat.v4.new_code_cell(source, metadata={"nbgrader": roles | kind})

    hidden = "### BEGIN HIDDEN TESTS\nassert double(-4321) == -8642, 'Try a negative.'\n### END HIDDEN TESTS"
    cells = [
        nbformat.v4.new_markdown_cell("## Doubling [2 marks]\n### Hint\n```\n# not a heading (1 point)\n```"),
        cell("def double(x):\n    ### BEGIN SOLUTION\n    return x + x\n    ### END SOLUTION", "double", solution=True),
        cell(f"assert double(1) == 2\n{hidden}", "tests", grade=True, locked=True, points=2),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    (root / "source" / "ps1").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), root / "source" / "ps1" / "problem.ipynb")
    lab = load_source(open_course(root), "ps1").lab
    first = really_graded(lab, solved(lab, double="def double(x):\n    return abs(2 * x)"))
    blank = really_graded(lab, solved(lab, double=None), "s003")
    written = write(root, [first, replace(first, id="s002"), blank], lab=lab)
    page = words(root / "feedback" / "s001" / "ps1" / "problem.html")
    assert "Doubling 0 / 2" in page and "Try a negative." in page and "abs(2 * x)" in page
    assert "4321" not in page
    assert "Not attempted." in words(root / "feedback" / "s003" / "ps1" / "problem.html")
    assert "2 of 3 AssertionError: Try a negative." in words(written.report, section("reteach"))


def test_the_report_opens_with_the_mistakes_that_most_students_share(root):
    answers = [
        *[{"rotate": wrong(f"f({n})", "turns the wrong way", code="#" * (9 - n))} for n in range(4)],
        *[{"farey": wrong("farey(1)")}] * 3,
        *[{"farey": wrong("farey(2)")}],
        *[{"poker": wrong("", fault="SyntaxError")}] * 2,
        *[{"legal_hands": wrong(mistake="option left alone")}] * 5,
    ]
    report = write(root, [student(f"s{n:03}", **tasks) for n, tasks in enumerate(answers)]).report
    reteach = words(report, section("reteach"))
    assert re.findall(r"(\d) of 15 (.*?) \d\. ", reteach) == [
        ("4", "turns the wrong way"),
        ("3", "fails on farey(1)"),
        ("2", "the code has a syntax error"),
    ]
    assert "f(3)" in reteach and "By s003" in reteach
    assert "fails on farey(2)1" in words(report, section("mistakes"))


def test_a_task_is_not_called_hardest_for_being_optional_or_unmarked(root):
    waiting, nothing = mark(0, 2, TaskResult(None), waits=True), mark(0, 2)
    marks = [
        student(f"s00{n}", card_design=design, legal_hands=mark(0, 1), farey=mark(1.5, 3))
        for n, design in enumerate([waiting, waiting, nothing])
    ]
    assert "hardest task was 5. Farey sequences: the class earned 50%" in words(write(root, marks).report)


def test_the_spread_counts_every_mark_once_and_no_failure(root):
    failed = StudentMark("s009", "", 19, Result(failure=NotANotebook("a.ipynb", "pdf")))
    extra = student("s008", header=mark(5, 1))
    marks = [student(f"s00{n}", penalty=penalty) for n, penalty in enumerate([0, 9.5, 13.3, 19])]
    report = write(root, [*marks, extra, failed]).report.read_text(encoding="utf-8")
    assert re.findall(r"(\d+) to \d+%: ([1-9])", report) == [("0", "1"), ("30", "1"), ("50", "1"), ("90", "2")]


def test_the_report_lists_who_needs_attention_and_links_to_their_work(root):
    nothing = {key: mark(0, cell.points) for key, (_, cell) in lab_of(LAB).tasks.items()}
    marks = {
        "failed": StudentMark("s#1 é", "", 19, Result(failure=NotANotebook("a.ipynb", "pdf"))),
        "flagged": student("s002", Result(flags=(OtherFlag("Two versions."),))),
        "waiting": student("s003", card_design=mark(0, 2, waits=True)),
        "late": student("s004", penalty=19, lateness=Late(10)),
        "repaired": student("s005", Result(repairs=(OtherRepair("Restored a cell."),))),
        "low": student("s006", **nothing),
    }
    (root / "roster.csv").write_text("id\ns008\n")
    report = write(root, [*marks.values(), student("s007")]).report
    lists = dict(re.findall(r'<details id="(\w+)"(.*?)</details>', report.read_text(encoding="utf-8"), re.DOTALL))
    assert "s008" in lists.pop("missing")
    assert set(lists) == set(marks)
    for kind, markup in lists.items():
        [link] = re.findall('href="#(.*?)"', markup)
        assert f"feedback/{marks[kind].id}/{LAB}/{LAB}.html" in words(report, f'<aside [^>]*id="{link}">.*?</aside>')


def test_no_two_mistakes_of_a_task_have_one_title(root):
    long = "f([" + "0, " * 40
    failures = [wrong(f"{long}1])"), wrong(f"{long}2])")]
    failures += [
        wrong(case_kind=CaseKind.PROBE, about="it is fair", problem=text)
        for text in ("It is too dark.", "It never varies.")
    ]
    report = write(root, [student(f"s00{n}", rotate=task) for n, task in enumerate(failures)]).report
    titles = re.findall(r'"mistake">\s*<summary>(.*?)<span class="gauge"', report.read_text(encoding="utf-8"))
    assert len(set(titles)) == 4
    assert "It never varies." in "".join(titles) and "0, 2])" in "".join(titles)


def test_a_comment_is_markdown_that_can_run_nothing(root):
    write(
        root, [student(rotate=mark(2, 2, comment="**Good**\n<b>x</b> [docs](https://example.org) [a](javascript:b)"))]
    )
    page = page_path(root).read_text(encoding="utf-8")
    assert '<strong>Good</strong><br>\n&lt;b&gt;x&lt;/b&gt; <a href="https://example.org">docs</a> [a]' in page


def test_a_class_without_marks_still_gets_a_report(root):
    assert "No one has a mark yet" in words(write(root, []).report)


def test_students_are_not_kept_in_memory(root):
    seen, alive = [], []

    def marks():
        for n in range(10):
            seen.append(weakref.ref(one := student(f"s{n:03}", rotate=wrong())))
            yield one
        gc.collect()
        alive.extend(reference().id for reference in seen if reference())

    assert write(root, marks()).pages == 10
    assert alive == ["s009"]


@pytest.mark.parametrize(
    ("sender", "name"),
    [
        (Sender(), "2001_lab3_review.html"),
        (Sender("Student A", "moodle", "2001"), "Student A_2001_assignsubmission_file_lab3_review.html"),
        (Sender("../Élève_7/A", "moodle", "2001"), "Élève 7 A_2001_assignsubmission_file_lab3_review.html"),
        (Sender("", "moodle", "2001"), "Participant_2001_assignsubmission_file_lab3_review.html"),
        (Sender("A", "brightspace", "2001", folder="2001-7 - A - Jan 15"), "2001-7 - A - Jan 15/lab3_review.html"),
    ],
)
def test_the_zip_names_pages_as_the_lms_expects(root, sender, name):
    with open_gradebook(course := open_course(root)) as book:
        attempts = Attempts(course, LAB, book.db)
        attempts.senders = {"2001": sender}
        attempts.save()
        book.db.commit()
    with zipfile.ZipFile(write(root, [student("2001")]).archive) as archive:
        assert {n: archive.read(n) for n in archive.namelist()} == {name: page_path(root, "2001").read_bytes()}


@pytest.mark.parametrize(
    ("name", "lms_id", "sent", "returned"),
    [
        ("astudent_42", "2001", "lab-1.ipynb", "astudent42_2001_50001_lab3_review.ipynb"),
        ("007", "2001", "", "student007_2001_50001_lab3_review.ipynb"),
        ("", "anon_aB3dE", "lab.ipynb.txt", "anon_aB3dE_50001_lab3_review.ipynb"),
        ("astudent", "2001", "work.ZIP", "astudent_2001_50001_lab3_review.zip"),
        ("astudent", "2001", "essay.pdf", "2001_lab3_review.html"),
    ],
)
def test_what_goes_to_canvas_opens_as_the_kind_of_file_that_the_student_sent(root, name, lms_id, sent, returned):
    with open_gradebook(course := open_course(root)) as book:
        attempts = Attempts(course, LAB, book.db)
        attempts.senders = {"2001": Sender(name, "canvas", lms_id, file_id="50001", file_name=sent)}
        attempts.save()
        book.db.commit()
    said = mark(3, 3, comment="$a^2$")
    written = write(root, [student("2001", rotate=wrong(code="x = '$<b>'\n\ny = 2", hint="Which way?"), farey=said)])
    with zipfile.ZipFile(written.archive) as archive:
        assert archive.namelist() == [returned]
        content = archive.read(returned)
    assert written.by_hand == ["2001"] * returned.endswith(".html")
    if returned.endswith(".zip"):
        assert zipfile.ZipFile(io.BytesIO(content)).read(f"{LAB}.html") == page_path(root, "2001").read_bytes()
    if returned.endswith(".ipynb"):
        nbformat.validate(notebook := nbformat.reads(content.decode(), 4))
        assert [cell.source for cell in notebook.cells if cell.cell_type == "code"] == ["x = '$<b>'\n\ny = 2"]
        assert "<b>17</b> out of 19" in notebook.cells[1].source and b"Which way?" in content and b"a^2" in content


def test_an_interrupted_run_leaves_the_last_zip(root):
    def interrupted():
        yield student("s002")
        raise KeyboardInterrupt

    archive = write(root, [student()]).archive
    before = archive.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write(root, interrupted())
    assert archive.read_bytes() == before


def test_a_folder_that_cannot_be_written_is_a_clear_error(root):
    (root / "feedback").write_text("in the way")
    with pytest.raises(GridlabError, match="Writing feedback stopped.*feedback"):
        write(root, [student()])


@pytest.mark.parametrize(
    ("files", "released"),
    [
        (STAMPS, 1),
        ({"timestamp.txt": STAMPS["timestamp.txt"]}, 0),
        ({"submission_secret.txt": b"abc123"}, 0),
        (STAMPS | {"submission_secret.txt": b""}, 0),
        (STAMPS | {"submission_secret.txt": b"\xff"}, 0),
    ],
)
def test_only_our_page_goes_to_the_exchange_and_only_with_a_usable_secret(root, files, released):
    hand_in(root, LAB, "s001", files)
    page_path(root).parent.mkdir(parents=True)
    page_path(root).with_name("stock.html").write_text("hidden tests")
    assert write(root, [student()]).released == (["s001"] if released else [])
    in_exchange = [path.read_bytes() for path in (root / "exchange").rglob("*.html")]
    assert in_exchange == [page_path(root).read_bytes()] * released


def test_a_page_is_tied_to_the_attempt_that_was_graded(root):
    hand_in(root, LAB, "s001", STAMPS | {"submission_secret.txt": b"newer"})
    (folder := root / "autograded" / "s001" / LAB).mkdir(parents=True)
    (folder / "submission_secret.txt").write_bytes(b"graded")
    write(root, [student()])
    assert page_path(root).with_name("submission_secret.txt").read_bytes() == b"graded"


def test_a_broken_exchange_costs_no_page(root):
    with (root / "nbgrader_config.py").open("a") as config:
        config.write("c.Exchange.root += '/nowhere'\n")
    hand_in(root, LAB, "s001", STAMPS)
    with pytest.raises(GridlabError, match="Check Exchange.root"):
        write(root, [student(), student("s002")])
    assert page_path(root, "s002").exists() and (root / "reports" / LAB / "report.html").exists()


def test_nbgrader_fetches_the_page_of_a_renamed_notebook_in_a_class_where_others_used_an_lms(course, tmp_path):
    home, files = tmp_path / "home", solved(lab_of(LAB), rotate=None)
    (home / LAB).mkdir(parents=True)
    (home / LAB / "my lab (1).ipynb").write_bytes(files[f"{LAB}.ipynb"])

    def as_student(command):
        options = ["--course=gridlab", "--student=s002", f"--Exchange.root={course / 'exchange'}"]
        run("nbgrader", command, LAB, *options, cwd=home, JUPYTER_DATA_DIR=str(home / "data"))

    run("nbgrader", "release_assignment", LAB, cwd=course)
    as_student("submit")
    run("nbgrader", "collect", LAB, cwd=course)
    hand_in(course, LAB, "s001", files)
    assert set(graded(course, LAB)) == {"s001", "s002"}
    assert "Released 1 of them" in run("gridlab", "feedback", LAB, cwd=course).stdout
    as_student("fetch_feedback")
    [fetched] = (home / LAB / "feedback").glob("*/*.html")
    assert "Feedback for s002" in words(fetched) and "15 out of 19 so far" in words(fetched)
