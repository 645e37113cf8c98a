"""What every request passes through before any of its body is read: its origin, its key and its size."""

import asyncio
import re
import secrets
import time
from contextlib import suppress
from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphsvc.api.http.keys import Keys
from graphsvc.api.http.responses import refusal
from graphsvc.api.runtime import metrics
from graphsvc.api.runtime.logs import event, request_id
from graphsvc.search import timing
from graphsvc_core.errors import ForbiddenError, TooLargeError
from graphsvc_core.settings import Settings

MAX_BODY_BYTES = 1_000_000  # of anything but an upload or a chat
_MAX_CHAT_BYTES = 50_000_000  # a front end sends the pictures of earlier turns again with each
BODY_SECONDS = 20.0  # that a body may fall behind the slowest rate
_SLOWEST = 1000  # bytes a second

# These hold nothing of any collection. Every other path needs a key, and so would one that is added later.
_PUBLIC = re.compile(r"/|/healthz|/readyz|/openapi\.json|/docs|/(?:page|page/views|docs-files)/[\w.-]+")
# These only read, although they are posted.
_ONLY_READS = ("/v1/search", "/v1/search/batch", "/v1/ask", "/v1/route", "/v1/summarize", "/v1/chat/completions")
_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE")
_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")
_POLICY = b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_DOCS_POLICY = _POLICY + b"; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._keys = Keys(settings)
        self._hosts = {"localhost", *settings.allowed_hosts.lower().replace(",", " ").split()}
        self._max_upload = settings.max_upload_mb * 1_000_000

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        status = 0
        headers = dict(scope["headers"])
        given = headers.get(b"x-request-id", b"")
        request_id.set(id := given.decode() if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8))
        timing.listener.set(metrics.observe_stage)

        async def respond(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", id.encode()),
                    (b"content-security-policy", _DOCS_POLICY if scope["path"] == "/docs" else _POLICY),
                    (b"x-content-type-options", b"nosniff"),
                    (b"cache-control", b"no-store" if scope["path"].startswith("/v1/") else b"no-cache"),
                ]
            await send(message)

        try:
            await self._app(scope, _limited(receive, self._admit(scope, headers), headers), respond)
        except ClientDisconnect:
            status = 499
        except Exception as error:
            response = refusal(error)
            if not status:
                await response(scope, receive, respond)
        # The route's pattern is logged, and not the path, which may hold an id.
        route = getattr(scope.get("route"), "path", "other")
        seconds = time.perf_counter() - started
        method = scope["method"] if scope["method"] in _METHODS else "other"
        metrics.REQUESTS.labels(method, route, status).inc()
        metrics.REQUEST_SECONDS.labels(route).observe(seconds)
        event("request", method=method, route=route, status=status, ms=round(1000 * seconds, 1))
        return None

    def _admit(self, scope: Scope, headers: dict[bytes, bytes]) -> int:
        """Returns the most bytes that the body may have."""
        if not self._keys:
            self._require_own_site(*(headers.get(name, b"").decode("latin-1").lower() for name in (b"host", b"origin")))
        reads = scope["method"] in ("GET", "HEAD")
        if reads and _PUBLIC.fullmatch(scope["path"]):
            return MAX_BODY_BYTES
        scope["access"] = access = self._keys.access(headers.get(b"authorization", b""))
        if not (reads or access.writes or scope["path"] in _ONLY_READS):
            raise ForbiddenError("This key may only read.")
        if (scope["method"], scope["path"]) == ("POST", "/v1/chat/completions"):
            return _MAX_CHAT_BYTES
        return self._max_upload if (scope["method"], scope["path"]) == ("POST", "/v1/documents") else MAX_BODY_BYTES

    def _require_own_site(self, host: str, origin: str) -> None:
        """Without a key, any web page could reach the service: directly, or through a name that it points here."""
        match = _HOST.fullmatch(host)
        name = match[1] or match[2] if match else ""
        known = name in self._hosts
        with suppress(ValueError):
            known = known or ip_address(name).is_loopback or ip_address(name).is_unspecified
        if not known:
            raise ForbiddenError(
                "A service without keys answers to other names only if GRAPHSVC_ALLOWED_HOSTS has them."
            )
        if origin and origin.partition("://")[2] != host:
            raise ForbiddenError("A service without keys takes no request from another site's page.")


def _limited(receive: Receive, most: int, headers: dict[bytes, bytes]) -> Receive:
    too_large = TooLargeError(f"The request is larger than {most // 1_000_000:,} MB. Send it in parts.")
    if int(headers.get(b"content-length", 0)) > most:
        raise too_large
    size = 0
    deadline = asyncio.get_running_loop().time() + BODY_SECONDS
    is_whole = False

    async def limited() -> Message:
        nonlocal size, deadline, is_whole
        try:
            async with asyncio.timeout_at(None if is_whole else deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "The request's body has stalled", {"Connection": "close"}) from None
        length = len(message.get("body", b""))
        is_whole = not message.get("more_body")
        deadline = min(deadline + length / _SLOWEST, asyncio.get_running_loop().time() + BODY_SECONDS)
        if (size := size + length) > most:
            raise too_large
        return message

    return limited
