"""HTTP as a guest: one request at a time, paced, and patient with a busy host up to a limit."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from itertools import count
from typing import TypeVar

import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader, LocationParseError
from urllib3.util import parse_url

from rejoinder.errors import UserError
from rejoinder.progress import say

BUSY = frozenset({408, 429, 500, 502, 503, 504, 509})
TIMEOUT_SECONDS = (30, 120)  # to connect, and for each read: the index is slow to begin
LONGEST_BACKOFF_SECONDS = 60
LONGEST_RETRY_AFTER_SECONDS = 900
CHUNK_BYTES = 2**16

_BROKEN = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.ContentDecodingError,
)

T = TypeVar("T")


class PassingError(OSError):
    """A failure that another try may not meet."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Client:
    """A mirror holds `https://host/path` at `mirror/host/path`, and then no host is asked."""

    def __init__(
        self, mirror: str | None, pause: float, tries: int, sleep: Callable[[float], None]
    ) -> None:
        self._mirror = None if mirror is None else _checked(mirror)
        self._pause, self._tries, self._sleep = pause, tries, sleep
        self._last_answer = float("-inf")
        self._session = requests.Session()  # which reads the proxy variables
        self._session.headers["User-Agent"] = (
            f"rejoinder/{version('rejoinder')} (research on argument generation)"
        )

    def close(self) -> None:
        self._session.close()

    @contextmanager
    def get(
        self,
        url: str,
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        pauses: int = 1,
    ) -> Iterator[requests.Response]:
        """One try, its body unread. What 404 and 416 mean is for the caller to say."""
        if (early := self._last_answer + pauses * self._pause - time.monotonic()) > 0:
            self._sleep(early)
        try:
            with self._session.get(
                self._address(url),
                params=query,
                headers=headers,
                stream=True,
                timeout=TIMEOUT_SECONDS,
            ) as response:
                answer = f"{self.shown(url)} answered {response.status_code} {response.reason}"
                if response.status_code in BUSY:
                    raise PassingError(answer, _retry_after(response))
                if response.status_code not in (200, 206, 404, 416):
                    raise OSError(f"{answer}.")
                yield response
        except _BROKEN as error:
            raise PassingError(f"{self.shown(url)} failed: {_first_cause(error)}") from error
        finally:
            self._last_answer = time.monotonic()

    def persist(self, attempt: Callable[[], T]) -> T:
        """The result of `attempt`, tried again after each passing failure."""
        tries = count(1)
        while True:
            try:
                return attempt()
            except PassingError as error:
                self._wait(error, next(tries))

    def shown(self, url: str) -> str:
        """The address that is really asked, without a mirror's password."""
        return parse_url(self._address(url))._replace(auth=None).url

    def _address(self, url: str) -> str:
        return f"{self._mirror}/{url.partition('://')[2]}" if self._mirror else url

    def _wait(self, error: PassingError, tried: int) -> None:
        if error.retry_after > LONGEST_RETRY_AFTER_SECONDS:
            raise OSError(f"{error}, and asks for {error.retry_after / 60:,.0f} minutes' rest.")
        if tried >= self._tries:
            raise OSError(f"{error}. Gave up at try {tried} (--tries).")
        seconds = max(error.retry_after, min(2**tried, LONGEST_BACKOFF_SECONDS))
        say(f"  {error}. Try {tried + 1} of {self._tries} follows in {seconds:.0f} s.")
        self._sleep(seconds)


def body(response: requests.Response, most: int) -> bytes:
    content = bytearray()
    for chunk in response.iter_content(CHUNK_BYTES):
        content += chunk
        if len(content) > most:
            raise OSError(f"The answer of {parse_url(response.url).host} is over {most:,} bytes.")
    return bytes(content)


def _checked(mirror: str) -> str:
    try:
        url = parse_url(mirror)
    except LocationParseError:
        url = parse_url("")
    if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment:
        raise UserError("--mirror must be http://HOST[:PORT][/PATH], or the same with https.")
    return mirror.rstrip("/")


def _retry_after(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _first_cause(error: BaseException) -> str:
    """requests wraps "Connection refused" in three layers of object addresses."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error) or type(error).__name__
