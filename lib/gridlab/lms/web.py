"""Requests to an LMS. The token goes to its own host alone, and no request waits for ever."""

import io
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from time import monotonic, sleep
from typing import IO, Any, TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec
import requests
import urllib3

from gridlab.course.settings import is_loopback
from gridlab.lms.connection import LmsError

_T = TypeVar("_T")

TIMEOUT = 30.0  # Seconds of silence.
FIRST_PAUSE = 1.0  # Before the second try. It doubles with each one.
_SLOWEST = 10_000  # Bytes a second, for a reply that takes longer than TIMEOUT.
_TRIES = 3
_THROTTLED_SECONDS = 120  # For one request.
_LOST_SECONDS = 100  # Once requests that failed have taken this long, no more are made.
_MAX_REDIRECTS = 10
_MAX_REPLY = 100_000_000


@dataclass(frozen=True)
class HttpReply:
    """`location` and `next_page` are whole URLs, or empty."""

    status: int
    body: bytes
    location: str
    next_page: str
    retry_after: float

    @property
    def is_throttled(self) -> bool:
        return self.status == 429 or (self.status == 403 and b"rate limit exceeded" in self.body.lower())


class Web:
    def __init__(self, url: str, token: str) -> None:
        self.url, self._token, self._session = url, token, requests.Session()
        self._is_local = is_loopback(url)
        self._session.trust_env = not self._is_local  # A proxy could read plain http.
        self._lost = 0.0

    def get(self, url: str, kind: type[_T], **query: Any) -> _T:
        return self.read(self._get(url, params=query), kind)

    def get_all(self, url: str, kind: type[list[_T]], **query: Any) -> list[_T]:
        """Every page of a list."""
        reply, seen = self._get(url, params=query), set()
        found = self.read(reply, kind)
        while url := reply.next_page:
            if url in seen:
                raise LmsError(f"{self.url} gives pages that go round in a circle. Try again later.")
            seen.add(url)
            found += self.read(reply := self._get(url), kind)
        return found

    def download(self, url: str, target: IO[bytes], most: int) -> None:
        """A file may lie on another host."""
        self._get(url, target=target, most=most)

    def read(self, reply: HttpReply, kind: type[_T]) -> _T:
        try:
            return msgspec.json.decode(reply.body, type=kind, strict=False)
        except msgspec.MsgspecError as error:
            fault = self._safe(str(error))
            raise LmsError(f"{self.url} gave a reply that cannot be read ({fault}). Check the url.") from None

    def request(self, method: str, url: str, *, repeatable: bool = True, signed: bool = True, **more: Any) -> HttpReply:
        """It follows no redirect. One that is not `repeatable` is tried again only if it was turned away unread."""
        url, start = urljoin(self.url, url), monotonic()
        host = self._safe(_origin(url))
        if not url.startswith("https://") and not (self._is_local and is_loopback(url)):
            raise LmsError(f"{self.url} points to {host}, which is not https, so gridlab did not go there.")
        if self._lost > _LOST_SECONDS:
            raise LmsError("It was not tried, since too many requests had failed. Try again later.")
        for tries in count(1):
            pause = FIRST_PAUSE * 2 ** (tries - 1)
            may_repeat = repeatable and tries < _TRIES
            try:
                reply = self._once(method, url, signed and self._is_own(url), **more)
            except (requests.RequestException, urllib3.exceptions.HTTPError, TimeoutError, ValueError) as error:
                fault, may_repeat = _fault(error), may_repeat and monotonic() - start < 1.5 * TIMEOUT
            else:
                if reply.is_throttled:
                    pause = max(pause, reply.retry_after)
                    fault, may_repeat = "is limiting requests", monotonic() - start + pause < _THROTTLED_SECONDS
                elif reply.status >= 500:
                    fault = f"has a fault of its own (HTTP {reply.status})"
                elif reply.status >= 400:
                    raise LmsError(f"{host} refused: {self._reason(reply)}.", reply.status)
                else:
                    return reply
            if not may_repeat:
                break
            sleep(pause)
        self._lost += monotonic() - start
        raise LmsError(f"{host} {fault}. Try again later.")

    def _get(self, url: str, **more: Any) -> HttpReply:
        for _ in range(_MAX_REDIRECTS):
            if "target" not in more and not self._is_own(url := urljoin(self.url, url)):
                other = self._safe(_origin(url))
                raise LmsError(f"{self.url} points to {other}, which gets no token. Check the url in gridlab.toml.")
            reply = self.request("GET", url, **more)
            if reply.status < 300:
                return reply
            url, more = reply.location, more | {"params": None}
        raise LmsError(f"{self.url} redirects without end. Check the url in gridlab.toml.")

    def _once(
        self, method: str, url: str, signed: bool, target: IO[bytes] | None = None, most: int = _MAX_REPLY, **more: Any
    ) -> HttpReply:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers.update({"Authorization": f"Bearer {self._token}"} if signed else {})
            return request

        start, body = monotonic(), io.BytesIO()
        more |= {"auth": sign, "timeout": TIMEOUT, "allow_redirects": False, "stream": True}
        with self._session.request(method, url, **more) as response:
            target = target if target and response.status_code < 300 else body
            target.truncate(target.seek(0))
            while not response.is_redirect and (chunk := response.raw.read1(1 << 16, decode_content=True)):
                target.write(chunk)
                if target.tell() > most:
                    raise LmsError(f"The reply is larger than {most // 1_000_000} MB.")
                if monotonic() - start > TIMEOUT + target.tell() / _SLOWEST:
                    raise TimeoutError
        links = response.headers.get("Location"), response.links.get("next", {}).get("url")
        location, next_page = (urljoin(url, link) if link else "" for link in links)
        wait = response.headers.get("Retry-After", "").partition(".")[0]
        return HttpReply(
            response.status_code, body.getvalue(), location, next_page, int(wait) if wait.isdecimal() else 0
        )

    def _is_own(self, url: str) -> bool:
        return _origin(url) == _origin(self.url)

    def _reason(self, reply: HttpReply) -> str:
        """With the server's own words, if it gave any."""
        said = ""
        with suppress(msgspec.MsgspecError, LookupError, TypeError, AttributeError):
            body = msgspec.json.decode(reply.body)
            said = body.get("error") or body.get("message") or body["errors"][0]["message"]
        return f"HTTP {reply.status}, {self._safe(str(said))}".rstrip(",. ")

    def _safe(self, text: str) -> str:
        """A server may quote the token back."""
        return "".join(filter(str.isprintable, text.replace(self._token, "…")))[:200]


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(':443')}"


def _fault(error: Exception) -> str:
    """The error's own text is left out: it holds the URL, which may be signed."""
    if isinstance(error, requests.exceptions.SSLError):
        return "has no certificate that this machine trusts"
    if isinstance(error, requests.Timeout | urllib3.exceptions.ReadTimeoutError | TimeoutError):
        return f"did not answer within {TIMEOUT:g} seconds"
    return "could not be reached, or broke off"
