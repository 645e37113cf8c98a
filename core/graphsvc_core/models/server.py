"""Requests to an OpenAI-compatible server. Nothing is sent but the body and the key that graphsvc was given."""

import json
import math
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
from pydantic import SecretStr

from graphsvc_core.loopback import is_here
from graphsvc_core.text.tokens import storable

ATTEMPTS = 4  # for a server error or a dropped connection
PATIENCE = 600.0  # seconds of nothing but 429 before a job stops
LONGEST_BACKOFF = 30.0
_FIRST_PAUSE = 0.5
_LONGEST_STREAM = 10  # timeouts, however steadily its text comes

Stream = Callable[[httpx2.Response, Callable[[], None]], str]


class StatusError(Exception):
    """`said` is the server's own message, less the key, which it may quote."""

    def __init__(self, status: int, text: str, said: str, retry_after: float | None) -> None:
        self.status = status
        self.text = text
        self.said = said
        self.retry_after = retry_after

    @property
    def is_passing(self) -> bool:
        return self.status >= 500 or self.status in (408, 409)


class Server:
    def __init__(self, url: str, key: SecretStr | None, timeout: float) -> None:
        self._key = key.get_secret_value() if key else ""
        self._timeout = timeout
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=100)
        self._http = httpx2.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {self._key or 'none'}"},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            limits=limits,
            follow_redirects=True,
            # A client with a transport of its own takes no proxy from the environment.
            transport=httpx2.HTTPTransport(limits=limits) if is_here(httpx2.URL(url).host) else None,
        )
        self.host = self._http.base_url.netloc.decode()

    def post(self, path: str, body: Mapping[str, Any], stream: Stream | None = None) -> str:
        """The answer's text. Raises `StatusError`, also for an error sent with 200, or `httpx2.HTTPError`.

        `stream` reads an answer that comes as events, and calls its second argument whenever one brings something.
        """
        request = self._http.build_request("POST", path, json=body)
        began = time.monotonic()
        with closing(self._http.send(request, stream=True)) as response:
            response.stream = timed = _Timed(response.stream, began, self._timeout)
            if stream and response.is_success and "event-stream" in response.headers.get("content-type", ""):
                return stream(response, timed.extend)
            text = response.read().decode(errors="replace")
        error = _error_in(text)
        if response.is_success and error is None:
            return text
        details = error if isinstance(error, dict) else {}
        status = response.status_code
        if response.is_success:
            status = int(details["code"]) if str(details.get("code")) in map(str, range(400, 600)) else 500
        message = str(details.get("message", error or text))
        said = storable(f"{status}: {(message.replace(self._key, '***') if self._key else message)[:200]}")
        raise StatusError(status, text, said, _retry_after(response.headers))


class _Timed(httpx2.SyncByteStream):
    """Comments and white space keep a connection alive, and must not keep a request alive with it."""

    def __init__(self, stream: Any, began: float, timeout: float) -> None:
        self._stream = stream
        self._timeout = timeout
        self._deadline = began + timeout
        self._latest = began + _LONGEST_STREAM * timeout

    def extend(self) -> None:
        self._deadline = min(time.monotonic() + self._timeout, self._latest)

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            yield chunk
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("The answer is overdue.")

    def close(self) -> None:
        self._stream.close()


def backoff(attempt: int) -> float:
    return min(_FIRST_PAUSE * 2.0 ** min(attempt - 1, 10), LONGEST_BACKOFF) * random.uniform(1, 1.25)


def _error_in(text: str) -> Any:
    with suppress(ValueError, AttributeError, RecursionError):
        if "error" in text:
            answer = json.loads(text)
            return answer if answer.get("object") == "error" else answer.get("error") or None
    return None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, read in (
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", lambda value: parsedate_to_datetime(value).timestamp() - time.time()),
    ):
        with suppress(KeyError, ValueError, TypeError):
            if 0 < (seconds := read(headers[name])) < math.inf:
                return float(seconds)
    return None
