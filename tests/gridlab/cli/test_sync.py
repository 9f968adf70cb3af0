"""`gridlab sync` against the Canvas stand-in. The lab has two tasks of 2 points, and the assignment is out of 10."""

import json
import os
import shutil
from copy import deepcopy
from datetime import UTC, datetime, timedelta

import pytest

from builders import graded, mark_by_hand, run, solved, tree
from canvas_stand_in import DUE, LOST, TOKEN, refusal, serving
from gridlab.course.folder import open_course
from gridlab.disk import write_files
from gridlab.store.database import open_gradebook
from gridlab.store.results import stored_result
from gridlab.store.tables import Records
from small_labs import code, notebook_of, source_with

DAY = timedelta(days=1)
WRONG = "def squares(xs):\n    return sum(x * x for x in xs) % 1000"
CONFIG = "c.CourseDirectory.course_id = 'gridlab'\n"


class Course:
    def __init__(self, root, canvas):
        self.root, self.canvas = root, canvas
        answer = code("### BEGIN SOLUTION\none = 1\n### END SOLUTION", "one", solution=True)
        tests = code("assert one == 1", "one_checks", points=2, locked=True)
        self.lab = source_with(root, answer, tests).lab
        self.right, self.half = solved(self.lab), solved(self.lab, squares=WRONG)
        self.set()

    def set(self, top="", lab=""):
        text = f'{top}\n[canvas]\nurl = "{self.canvas.url}"\ncourse = 123\n[labs.hw]\ncanvas = 456\n{lab}'
        (self.root / "gridlab.toml").write_text(text)
        (self.root / "nbgrader_config.py").write_text(CONFIG)

    def sync(self, *options, status=0, **how):
        self.canvas.requests.clear()
        done = run("gridlab", "sync", "hw", *options, "--course", self.root, status=status, **how)
        assert not any(TOKEN in str(request) for request in self.canvas.requests if request.is_for_files)
        assert TOKEN not in done.stdout + done.stderr
        return done

    def post(self, status=0):
        """Each student's state. The whole JSON is kept as `said`."""
        self.said = json.loads(self.sync("--post", "--json", status=status).stdout)
        return {mark["id"]: mark["state"] for mark in self.said["marks_in_lms"]}

    def take_download(self, files):
        write_files(folder := self.root.parent / "download", files)
        return graded(self.root, "hw", folder)


@pytest.fixture
def canvas():
    with serving() as canvas:
        yield canvas


@pytest.fixture
def course(tmp_path, canvas, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setattr("gridlab.lms.web.FIRST_PAUSE", 0)
    return Course(tmp_path / "course", canvas)


def comments(canvas):
    return {student: len(seat.comments) for student, seat in canvas.seats.items() if seat.comments}


def fetched(canvas):
    return [int(request.path[1:]) for request in canvas.requests if request.is_for_files and request.method == "GET"]


def test_a_week_with_canvas(course, canvas):
    canvas.page_size = 2
    canvas.enrol(1003)
    canvas.enrol(1004, 1005, excused=True)
    for student, files in {1001: course.right, 1002: course.half, 1004: course.right, 1006: course.right}.items():
        canvas.hand_in(student, files, DUE - DAY)
    canvas.type_in(1006, 3)

    shown = course.sync().stdout
    assert "1002 (Student 1002): 5 of 10 and the page" in shown and "Canvas has 3, and gridlab 10" in shown
    assert not canvas.writes()
    written = (page := course.root / "feedback/1002/hw/hw.html").stat().st_mtime_ns
    assert "no new work" in course.sync().stdout and page.stat().st_mtime_ns == written

    assert course.post() == {"1001": "sent", "1002": "sent", "1004": "excused", "1006": "typed"}
    assert (canvas.scores(), comments(canvas)) == ({1001: 10, 1002: 5, 1006: 3}, {1001: 1, 1002: 1})
    assert canvas.pages(1002) == [page.read_text("utf-8")] and not fetched(canvas)
    assert course.said["missing"] == ["Student 1003 (s1003)"]

    before = tree(course.root)
    assert course.sync("--post").stdout.startswith('hw and "Homework": no new work. Marks: 2 sent before, 1 excused')
    assert not canvas.writes() and tree(course.root) == before

    new = canvas.hand_in(1002, {"hw-1.ipynb": course.right["hw.ipynb"]})
    canvas.type_in(1001, 9)
    canvas.type_in(1006, None)
    assert course.post() == {"1001": "typed", "1002": "sent", "1004": "excused", "1006": "sent"}
    assert (fetched(canvas), course.said["fetched_now"], course.said["graded_now"]) == (new, 1, 1)
    assert canvas.scores() == {1001: 9, 1002: 10, 1006: 10}
    assert [comment["attempt"] for comment in canvas.seats[1002].comments] == ["1", "2"]
    assert len(list((course.root / "attempts/1002/hw").iterdir())) == 2
    assert not any(TOKEN.encode() in content for content in tree(course.root).values())

    canvas.type_in(1001, None)
    mark_by_hand(course.root, "hw", "1002", "squares_checks", 1, "Use a loop.")
    course.post()
    assert (canvas.scores(), comments(canvas)) == ({1001: 10, 1002: 7.5, 1006: 10}, {1001: 1, 1002: 3, 1006: 1})
    advice = run("gridlab", "feedback", "hw", "--course", course.root).stdout
    assert "gridlab sync hw --post" in advice and "Re-Upload" not in advice
    assert "Use a loop." in canvas.pages(1002)[-1]


def test_only_finished_marks_go(course, canvas):
    essay = code("### BEGIN SOLUTION\n2\n### END SOLUTION", "essay", solution=True, points=4)
    course.lab = source_with(course.root, essay).lab
    course.set()
    for student in (1001, 1002):
        canvas.hand_in(student, solved(course.lab))
    canvas.hand_in(1003, {"hw.pdf": b"%PDF"})
    canvas.hand_in(1004, {})
    assert course.sync(status=1).stdout.count("hw.pdf") == 1
    assert set(course.post(status=1).values()) == {"unfinished"} and not canvas.writes()
    mark_by_hand(course.root, "hw", "1001", "essay", 2)
    assert course.post(status=1) == {"1001": "sent", "1002": "unfinished", "1003": "unfinished", "1004": "unfinished"}
    assert canvas.scores() == {1001: 6.67}


def test_lateness_goes_by_each_students_own_date_and_is_deducted_once(course, canvas):
    course.set("penalty_per_day = 10", 'due = "2020-01-01"\nextensions = {s1005 = "2020-01-30"}')
    for student, days in {1001: 0, 1002: 5, 1003: -1, 1004: 0, 1005: 0}.items():
        canvas.enrol(student, due=DUE + days * DAY)
        canvas.hand_in(student, course.right, DUE + 2 * DAY)
    canvas.seats[1004].status = "none"
    course.post()
    assert canvas.scores() == {1001: 8, 1002: 10, 1003: 7, 1004: 10, 1005: 10}

    canvas.policy = {"late_submission_deduction_enabled": True, "late_submission_deduction": 5}
    course.post()
    assert canvas.scores() == {1001: 9, 1002: 10, 1003: 8.5, 1004: 10, 1005: 9}
    assert "before any late penalty" in canvas.pages(1001)[-1]
    assert any("penalty_per_day is not used" in note for note in course.said["notes"])
    assert set(course.post().values()) == {"unchanged"}


def test_pages_hold_back_until_the_last_date_in_canvas_and_an_extension_sends_nothing_again(course, canvas):
    soon = datetime.now(UTC) + DAY
    canvas.hand_in(
        1001,
        solved(course.lab, squares="def squares(xs):\n    assert max(xs) < 99, xs\n    return 5 if xs[0] > 0 else 16"),
    )
    canvas.enrol(1002, due=soon)

    def shows_hidden_input():
        course.post()
        return ["987654" in page for page in canvas.pages(1001)]

    assert shows_hidden_input() == [False]
    canvas.enrol(1002)
    canvas.overrides = [{"due_at": (soon + DAY).isoformat()}]
    assert shows_hidden_input() == [False]
    canvas.overrides = []
    assert shows_hidden_input() == [False, True]
    canvas.enrol(1002, due=soon)
    assert shows_hidden_input() == [False, True]


@pytest.mark.parametrize("apart", [False, True])
def test_a_group_is_graded_once_and_each_member_gets_the_mark_and_a_page(course, canvas, apart):
    canvas.assignment |= {"group_category_id": 1, "grade_group_students_individually": apart}
    canvas.enrol(1001, 1002, 1003, group=1)
    canvas.enrol(1004, 1005, group=2)
    canvas.seats[1001].excused = True
    files = canvas.hand_in(1003, course.half) + canvas.hand_in(1004, course.right)
    canvas.type_in(1005, 3)
    course.post()
    assert (fetched(canvas), course.said["graded_now"], course.said["missing"]) == (files, 2, [])
    assert canvas.scores() == {1002: 5, 1003: 5, 1005: 3} | ({1004: 10} if apart else {})
    assert comments(canvas) == {1002: 1, 1003: 1} | ({1004: 1} if apart else {})

    canvas.hand_in(1002, course.right)
    assert [course.post()[member] for member in ("1002", "1003")] == ["sent", "unchanged"]
    assert (canvas.scores()[1003], comments(canvas)[1003], canvas.seats[1001].excused) == (10, 2, True)


def test_a_group_keeps_its_marks_when_the_member_who_stood_for_it_leaves(course, canvas):
    canvas.enrol(1001, 1002, group=1)
    canvas.seats[1001].excused = True
    canvas.hand_in(1001, course.half)
    course.sync()
    mark_by_hand(course.root, "hw", "1002", "squares_checks", 1)
    canvas.seats[1001].excused = False
    del canvas.seats[1002]
    assert (course.post(), canvas.scores()) == ({"1001": "sent", "1002": "unlisted"}, {1001: 7.5})


def test_the_page_that_is_sent_says_where_to_look(course, canvas):
    checks = """from labkit import Check
check = Check("squares", points=2)
check.example([1, 2], gives=5)
check.example([3], gives=9)
check.report()"""
    course.lab = source_with(course.root, tests=checks).lab
    course.set()
    canvas.hand_in(1001, solved(course.lab, squares="def squares(xs):\n    return sum(x + x for x in xs)"))
    course.post()
    assert "Where to look" in canvas.pages(1001)[0]


@pytest.mark.parametrize("ids_are_shown, student", [(False, "1001"), (True, "anon_a1001")])
def test_an_anonymous_assignment_shows_no_name_until_canvas_does(course, canvas, ids_are_shown, student):
    canvas.assignment |= {"anonymous_grading": True, "anonymize_students": True}
    canvas.shows_anonymous_ids = ids_are_shown
    (course.root / "roster.csv").write_text("canvas id,name\n1001,Student 1001\n")
    canvas.hand_in(1001, course.half)
    course.sync()
    mark_by_hand(course.root, "hw", student, "squares_checks", 1)
    assert course.post() == {student: "sent"}
    assert "Student 1001" not in str(course.said) + canvas.pages(1001)[0]

    canvas.assignment["anonymize_students"] = False
    assert course.post() == {"1001": "unchanged"} and not fetched(canvas)
    assert (canvas.scores(), course.said["students"][0]["name"]) == ({1001: 7.5}, "Student 1001")


@pytest.mark.parametrize("sync_is_first", [False, True])
@pytest.mark.parametrize("kind", ["alone", "group", "anonymous"])
def test_a_course_can_change_between_downloads_and_sync_and_keep_its_marks(course, canvas, kind, sync_is_first):
    course.set("penalty_per_day = 10")
    canvas.assignment["anonymize_students"] = kind == "anonymous"
    canvas.enrol(1001, *[1002] * (kind == "group"), group=1 if kind == "group" else None)
    canvas.hand_in(1001, solved(course.lab, one=None, squares=None), DUE - DAY)
    [file] = canvas.hand_in(1001, {"hw-1.ipynb": course.half["hw.ipynb"]}, DUE + DAY)
    there = {"alone": "student_LATE_1001", "group": "team_LATE_1002", "anonymous": "LATE_anon_a1001"}[kind]
    steps = [lambda: course.take_download({f"{there}_{file}_hw-1.ipynb": course.half["hw.ipynb"]}), course.sync]
    steps[sync_is_first]()
    [marked] = (course.root / "submitted").iterdir()
    mark_by_hand(course.root, "hw", marked.name, "squares_checks", 1)
    steps[not sync_is_first]()
    assert course.post() == {str(student): "sent" for student in canvas.seats}
    assert set(canvas.scores().values()) == {6.75}


def test_a_mark_that_went_by_sheet_gets_its_page_and_stays_a_persons(course, canvas):
    canvas.hand_in(1001, course.half)
    canvas.type_in(1001, 5)
    assert course.post() == {"1001": "sent"} and not any(r["submission[posted_grade]"] for r in canvas.requests)
    canvas.hand_in(1001, course.right)
    assert (course.post(), comments(canvas)) == ({"1001": "typed"}, {1001: 1})


def test_what_happens_in_canvas_during_a_run_is_seen_before_sending(course, canvas):
    for student in (1001, 1002, 1003):
        canvas.hand_in(student, course.half)

    def meanwhile(request):
        if request.method == "POST" and not canvas.seats[1002].excused:
            canvas.type_in(1001, 3)
            canvas.seats[1002].excused = True
            canvas.hand_in(1003, course.right)

    canvas.fault = meanwhile
    assert course.post() == {"1001": "typed", "1002": "excused", "1003": "unfinished"}
    assert (canvas.scores(), comments(canvas)) == ({1001: 3}, {})


def test_one_students_trouble_does_not_stop_the_rest_and_the_next_run_finishes(course, canvas):
    canvas.hand_in(1001, course.half, DUE - DAY)
    [gone] = canvas.hand_in(1001, course.right)
    for student in (1002, 1003, 1004, 1005):
        canvas.hand_in(student, course.right)
    is_cut_off = False

    def trouble(request):
        nonlocal is_cut_off
        student = request.path.rpartition("/")[2]
        if request.path == f"/{gone}" or (request.method, student) == ("PUT", "1002"):
            return refusal(403, "Not now")
        if request.method == "PUT" and student != "1003":
            canvas.answer(request)
            is_cut_off = student == "1005"
        return LOST if request.method == "PUT" or is_cut_off else None

    canvas.fault = trouble
    states = course.post(status=1)
    assert list(states.values()) == ["unfinished", "failed", "failed", "sent", "failed"]
    assert len(course.said["errors"]) == 4 and comments(canvas) == {1004: 1, 1005: 1}
    canvas.fault = lambda request: None
    assert list(course.post().values()) == ["sent", "sent", "sent", "unchanged", "unchanged"]
    assert (canvas.scores(), comments(canvas)) == (dict.fromkeys(canvas.seats, 10), dict.fromkeys(canvas.seats, 1))


def test_another_labs_assignment_is_refused_whole(course, canvas):
    other = notebook_of(code("x = 1", "x", solution=True), code("assert x", "x_checks", points=1, locked=True))
    for student in (1001, 1002, 1003):
        canvas.hand_in(student, {"other.ipynb": other.encode()})
    done = course.sync("--post", "--json", status=2)
    assert 'labs.hw.canvas is the assignment "Homework"' in done.stderr and not done.stdout
    assert not canvas.writes() and not (course.root / "attempts").exists()


# Before each write, copies the course as a kill would leave it. A write is a file that takes its place, a commit, or a
# request that is not a GET. A copy is named for how many such requests have gone.
COPIER = """
import shutil, sys, sqlalchemy, tempfile
def write(*_):
    shutil.copytree({root!r}, tempfile.mkdtemp(prefix=f"{{sys.requests_sent}}-", dir={copies!r}), dirs_exist_ok=True)
def heard(event, arguments):
    if event == "os.rename":
        write()
    elif event == "http.client.send" and arguments[1].startswith((b"PUT ", b"POST ")):
        write()
        sys.requests_sent += 1
if not hasattr(sys, "requests_sent"):
    sys.requests_sent = 0
    sys.addaudithook(heard)
    sqlalchemy.event.listen(sqlalchemy.Engine, "commit", write)
"""


def left_by_a_kill(course, canvas):
    """Runs once. Gives a copy of the course, with Canvas's seats, for each moment before a write."""
    (copies := course.root.with_name("copies")).mkdir()
    (course.root / "nbgrader_config.py").write_text(CONFIG + COPIER.format(root=str(course.root), copies=str(copies)))
    seats = []
    canvas.fault = lambda request: None if request.method == "GET" else seats.append(deepcopy(canvas.seats))
    course.sync("--post", "--json", apart=True)
    canvas.fault = lambda request: None
    seats.append(deepcopy(canvas.seats))
    return [(copy, seats[int(copy.name.partition("-")[0])]) for copy in copies.iterdir()]


def test_killed_at_any_write_the_next_run_finishes_and_sends_no_comment_twice(course, canvas):
    canvas.enrol(1001, 1002, group=1)
    canvas.hand_in(1001, course.half)
    course.post()
    mark_by_hand(course.root, "hw", "1001", "squares_checks", 1)
    finished = {1001: 7.5, 1002: 7.5}, {1001: 2, 1002: 2}
    moments = left_by_a_kill(course, canvas)
    assert len(moments) > 10 and (canvas.scores(), comments(canvas)) == finished
    different = {repr((sorted(tree(copy).items()), seats)): (copy, seats) for copy, seats in moments}
    for copy, seats in different.values():
        shutil.rmtree(course.root)
        copy.rename(course.root)
        (course.root / "nbgrader_config.py").write_text(CONFIG)
        canvas.seats = deepcopy(seats)
        course.post()
        assert (canvas.scores(), comments(canvas)) == finished, copy.name


def test_a_hint_that_is_written_later_reaches_the_student(course, canvas):
    canvas.hand_in(1001, course.half)
    course.post()
    with open_gradebook(opened := open_course(course.root)) as book:
        group = stored_result(opened, "hw", "1001", book.db).tasks["squares"].group
        Records(book.db, "hw").put("hint", "", "h", {"task": "squares", "group": group, "hint": "Keep every digit."})
        book.db.commit()
    assert course.post() == {"1001": "sent"} and "Keep every digit." in canvas.pages(1001)[-1]
    assert course.post() == {"1001": "unchanged"}


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="It looks into /proc.")
def test_the_token_is_not_in_the_environment_of_students_code_nor_in_that_of_the_command(course, canvas):
    course.set('[grading]\nrunner = "kernel"')
    look = """import os, psutil
me = psutil.Process()
seen = [os.environ, me.environ(), open(f"/proc/{me.ppid()}/environ").read()]
one = all("PATH" in each and "StandInToken" not in str(each) for each in seen) and "sync" in me.parent().cmdline()"""
    canvas.hand_in(1001, solved(course.lab, one=look))
    course.sync("--post", CANVAS_TOKEN=TOKEN)  # So it is a process of its own, which starts with the token.
    assert canvas.scores() == {1001: 10}
