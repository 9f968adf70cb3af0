import io
from datetime import timedelta

import canvasapi
import pytest

from canvas_stand_in import DUE, TOKEN, reply, serving
from gridlab.course import tokens
from gridlab.course.settings import load_settings
from gridlab.errors import GridlabError
from gridlab.lms.canvas.api import CanvasConnection

DAY = timedelta(days=1)


@pytest.fixture
def canvas():
    with serving() as canvas:
        yield canvas


@pytest.fixture
def connect(canvas, tmp_path, monkeypatch):
    monkeypatch.setattr(tokens, "_taken", {})

    def connect(token=TOKEN, url=canvas.url, course="course = 123", lab="canvas = 456"):
        monkeypatch.setenv("CANVAS_TOKEN", token)
        tokens.take_tokens()
        (tmp_path / "gridlab.toml").write_text(f'[canvas]\nurl = "{url}"\n{course}\n[labs.hw]\n{lab}')
        return CanvasConnection(load_settings(tmp_path), "hw")

    return connect


@pytest.mark.filterwarnings("ignore:Canvas may respond unexpectedly")
def test_canvasapi_can_use_the_stand_in_and_reads_it_as_we_do(canvas, connect, tmp_path):
    canvas.page_size, canvas.overrides = 2, [{"id": 1, "due_at": "2020-01-20T00:00:00Z"}]
    for student in range(1001, 1006):
        canvas.hand_in(student, {"hw.ipynb": b"first"}, DUE - DAY)
        canvas.hand_in(student, {"hw-1.ipynb": b"second"})
    assignment = canvasapi.Canvas(canvas.url, TOKEN).get_course(123).get_assignment(456)
    submissions = list(assignment.get_submissions(include=["submission_history", "user"]))
    assert submissions[4].attachments[0].get_contents() == "second"
    (page := tmp_path / "page.html").write_text("<p>Theirs")
    assert submissions[0].upload_comment(page)[0]
    submissions[0].edit(submission={"posted_grade": 7}, comment={"text_comment": "Good"})

    ours = connect()
    students = ours.students()
    assert [(s.id, s.name, len(s.hand_ins)) for s in students] == [
        (str(s.user_id), s.user["name"], len(s.submission_history)) for s in submissions
    ]
    assert (len(students), students[0].score, students[0].comments) == (5, 7, ("", "Good"))
    assert ours.assignment.due_dates == (assignment.due_at_date, *(o.due_at_date for o in assignment.get_overrides()))
    ours.send(students[1], "8.5", "Ours", ours.upload(students[1], "page.html", b"<p>Ours"))
    seen = assignment.get_submission(1002, include=["submission_comments"])
    assert (seen.score, seen.submission_comments[0]["attachments"][0]["display_name"]) == (8.5, "page.html")
    assert (canvas.pages(1001), canvas.pages(1002)) == (["<p>Theirs"], ["<p>Ours"])


@pytest.mark.parametrize(
    "wrong, said",
    [
        ({"token": ""}, "CANVAS_TOKEN is not set"),
        ({"token": f"{TOKEN}\nmore"}, "CANVAS_TOKEN holds a space"),
        ({"token": TOKEN + "x"}, "Invalid access token. CANVAS_TOKEN must hold a current token"),
        ({"course": "course = 7"}, "Canvas has no course 7"),
        ({"course": ""}, "canvas.course must be the number"),
        ({"course": f'course = 123\ntoken = "{TOKEN}"'}, "a token belongs in no file"),
        ({"lab": "canvas = 9"}, r"no assignment 9(?s:.*)\[labs.hw\]:\n  canvas = 456  # Homework"),
        ({"lab": ""}, r"does not say which assignment hw is(?s:.*)canvas = 456  # Homework"),
        ({"lab": 'canvas = "Homework"'}, "labs.hw.canvas must be the number"),
        ({"url": "http://canvas.invalid"}, "must be an https address"),
        ({"url": "http://127.0.0.1.invalid"}, "must be an https address"),
        ({"url": f"https://me:{TOKEN}@canvas.invalid"}, "must be an https address"),
    ],
)
def test_a_wrong_token_or_setting_gets_one_clear_message(connect, wrong, said):
    with pytest.raises(GridlabError, match=said) as raised:
        connect(**wrong)
    assert TOKEN not in str(raised.value)


def test_an_address_and_a_token_may_be_pasted_as_they_come(canvas, connect):
    assert connect(f" {TOKEN}\r\n", f"{canvas.url}/courses/123/", 'course = "123"').assignment.title == "Homework"


@pytest.mark.parametrize(
    "kind, said",
    [
        ({"moderated_grading": True}, "is moderated"),
        ({"grading_type": "pass_fail"}, "grading type pass_fail"),
        ({"grading_type": "not_graded"}, "grading type not_graded"),
        ({"points_possible": None}, "is worth no points"),
        ({"submission_types": ["online_quiz"]}, "takes no file uploads"),
        ({"published": False}, "is not published"),
    ],
)
def test_a_kind_that_would_not_work_is_refused_at_once(canvas, connect, kind, said):
    canvas.assignment |= kind
    with pytest.raises(GridlabError, match=said):
        connect()
    assert len(canvas.requests) == 1


@pytest.mark.parametrize(
    "fields, due, score",
    [
        ({"user_id": "1001"}, DUE, None),
        ({"late_policy_status": "none"}, DUE + 3 * DAY, None),
        ({"late_policy_status": "extended"}, DUE + 3 * DAY, None),
        ({"late_policy_status": "late", "seconds_late": 86400}, DUE + 2 * DAY, None),
        ({"score": 6, "points_deducted": 3, "grader_id": 1}, DUE, 9),
        ({"score": 0, "entered_score": 0, "grader_id": 1}, DUE, 0),
        ({"score": 0, "entered_score": 0, "grader_id": None}, DUE, None),
    ],
)
def test_a_persons_word_on_lateness_counts_and_the_zero_for_missing_work_is_no_ones(
    canvas, connect, fields, due, score
):
    canvas.policy = {"missing_submission_deduction_enabled": True, "missing_submission_deduction": 100}
    ours = connect()
    one = {"user_id": 1001, "submitted_at": (DUE + 3 * DAY).isoformat(), "cached_due_date": DUE.isoformat()}
    canvas.fault = lambda request: reply([one | fields])
    [student] = ours.students()
    assert (student.id, student.due, student.score) == ("1001", due, score)


def test_a_page_to_log_in_is_not_taken_for_the_file(canvas, connect):
    canvas.hand_in(1001, {"hw.ipynb": b"{}"})
    ours = connect()
    [student] = ours.students()
    canvas.fault = lambda request: (200, b"Log in", {})
    with pytest.raises(GridlabError, match="6 bytes came in place of 2"):
        ours.download(student.hand_ins[0].files[0], io.BytesIO(), 100)
