import io
import time

import pytest

from canvas_stand_in import LOST, TOKEN, refusal, reply, serving
from gridlab.lms import web
from gridlab.lms.connection import LmsError

COURSE = "/api/v1/courses/123"
THROTTLED = [reply("", 429), (403, b"403 Forbidden (Rate Limit Exceeded)", {})]


@pytest.fixture
def canvas():
    with serving() as canvas:
        yield canvas


@pytest.fixture
def pauses(monkeypatch):
    """They are noted, and move the clock, but take no time."""
    pauses = []
    monkeypatch.setattr(web, "sleep", pauses.append)
    monkeypatch.setattr(web, "monotonic", lambda: time.monotonic() + sum(pauses))
    return pauses


@pytest.fixture
def client(canvas, pauses):
    return web.Web(canvas.url, TOKEN)


def first(canvas, *replies):
    waiting = list(replies)
    canvas.fault = lambda request: waiting.pop(0) if waiting else None


@pytest.mark.parametrize("fault", [*THROTTLED, refusal(503, "down"), LOST])
def test_a_passing_fault_is_waited_out(canvas, client, pauses, fault):
    first(canvas, fault, fault)
    assert client.get(COURSE, dict)["id"] == 123
    assert pauses == [1, 2]


def test_the_wait_is_as_long_as_the_server_asks(canvas, client, pauses):
    first(canvas, reply("", 429, **{"Retry-After": "17"}))
    client.get(COURSE, dict)
    assert pauses == [17]


@pytest.mark.parametrize("fault, tries", [(THROTTLED[0], 2), (THROTTLED[1], 2), (refusal(502, "down"), 1), (LOST, 1)])
def test_a_write_is_repeated_only_if_it_was_turned_away(canvas, client, fault, tries):
    first(canvas, fault)
    with pytest.raises(LmsError):
        client.request("PUT", "/nowhere", repeatable=False)
    assert len(canvas.requests) == tries


def test_a_server_that_stays_shut_is_given_up_for_the_whole_run(canvas, client, pauses):
    canvas.fault = lambda request: THROTTLED[0]
    for said in ["is limiting requests", "is limiting requests", "too many requests had failed"]:
        with pytest.raises(LmsError, match=said):
            client.get(COURSE, dict)
    assert sum(pauses) < 180


def dripping():
    for _ in range(200):
        time.sleep(0.02)
        yield b" "


@pytest.mark.parametrize("slow", [lambda request: time.sleep(1), lambda request: (200, dripping(), {})])
def test_a_silent_or_dripping_reply_times_out(canvas, client, monkeypatch, slow):
    monkeypatch.setattr(web, "TIMEOUT", 0.1)
    canvas.fault = slow
    with pytest.raises(LmsError, match="did not answer within 0.1 seconds"):
        client.get(COURSE, dict)


def test_a_file_that_broke_off_is_fetched_afresh_and_its_host_gets_no_token(canvas, client):
    [file] = canvas.hand_in(1001, {"a.txt": b"whole"})
    broken = [(200, iter([b"a longer part"]), {"Content-Length": 99})]
    canvas.fault = lambda request: broken.pop() if request.is_for_files and broken else None
    client.download(f"/files/{file}/download", target := io.BytesIO(), 100)
    assert target.getvalue() == b"whole"
    assert [(r.is_for_files, "Authorization" in r.headers) for r in canvas.requests] == [(0, 1), (1, 0), (1, 0)]


def test_a_file_past_the_limit_is_refused(canvas, client):
    [file] = canvas.hand_in(1001, {"a.txt": bytes(1_000_001)})
    with pytest.raises(LmsError, match="larger than 1 MB"):
        client.download(f"/files/{file}/download", io.BytesIO(), 1_000_000)


@pytest.mark.parametrize("status, header, form", [(200, "Link", '<{}/2>; rel="next"'), (302, "Location", "{}/2")])
def test_the_api_is_never_followed_to_another_host(canvas, client, status, header, form):
    first(canvas, reply([], status, **{header: form.format(canvas.files_url)}))
    with pytest.raises(LmsError, match=f"points to {canvas.files_url}, which gets no token"):
        client.get_all(COURSE, list)
    assert len(canvas.requests) == 1


def test_an_https_canvas_cannot_point_to_plain_http(canvas):
    with pytest.raises(LmsError, match="is not https"):
        web.Web("https://canvas.invalid", TOKEN).download(f"{canvas.files_url}/1", io.BytesIO(), 100)
    assert not canvas.requests


def test_a_proxy_is_not_handed_the_token_in_plain_http(canvas, monkeypatch):
    for name, value in {"http_proxy": canvas.files_url, "no_proxy": "", "NO_PROXY": ""}.items():
        monkeypatch.setenv(name, value)
    web.Web(canvas.url, TOKEN).get(COURSE, dict)
    assert [request.is_for_files for request in canvas.requests] == [False]


@pytest.mark.parametrize(
    "fault, said",
    [
        (refusal(401, f"Bad token {TOKEN}\x1b[2J"), r"refused: HTTP 401, Bad token …\[2J\.$"),
        ((200, b"<html>Log in</html>", {}), "a reply that cannot be read"),
        (reply([], Link=f'<{COURSE}>; rel="next"'), "go round in a circle"),
        (reply("", 302, Location=COURSE), "redirects without end"),
        (reply("", 302, Location="http://["), "could not be reached"),
    ],
)
def test_an_odd_reply_gets_a_clear_message(canvas, client, fault, said):
    canvas.fault = lambda request: fault
    with pytest.raises(LmsError, match=said):
        client.get_all(COURSE, list)
