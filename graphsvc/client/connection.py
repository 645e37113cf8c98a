"""Requests to the service, and its answers as results and errors."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

import httpx2
from pydantic import TypeAdapter

from graphsvc.own_keys import running_here
from graphsvc_core import errors
from graphsvc_core.loopback import is_here

_T = TypeVar("_T")

_ERRORS = {
    kind.code: kind
    for kind in reversed(vars(errors).values())
    if isinstance(kind, type) and issubclass(kind, errors.GraphsvcError)
}


class Connection:
    def __init__(self, url: str, api_key: str | None, collection: str | None, timeout: float) -> None:
        key = (api_key or "").strip()
        if not url.startswith(("http://", "https://")) or not (key.isascii() and key.isprintable()):
            raise errors.UsageError("A service's URL begins with http:// or https://, and its key is printable ASCII.")
        # A client with a transport of its own takes no proxy from the environment.
        direct = httpx2.HTTPTransport() if is_here(httpx2.URL(url).host) else None
        self._http = httpx2.Client(base_url=url, timeout=timeout, transport=direct)
        self._http.event_hooks = {"request": [partial(_add_key, key)]}
        self._collection = collection
        self.where = f"The service at {self._http.base_url.netloc.decode()}"

    def call(self, method: str, path: str, query: Mapping[str, Any] | None = None, **body: Any) -> Any:
        with self.response(method, path, query, **body) as response:
            try:
                return json.loads(response.read())
            except ValueError:
                raise self._refusal(response) from None

    @contextmanager
    def response(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, **body: Any
    ) -> Iterator[httpx2.Response]:
        parameters = {**(query or {}), **({"collection": self._collection} if self._collection else {})}
        try:
            with self._http.stream(method, f"v1/{path}", params=parameters, **body) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx2.TransportError as error:
            raise errors.ServiceUnavailableError(f"{self.where} cannot be reached ({type(error).__name__}).") from error

    def _refusal(self, response: httpx2.Response) -> errors.GraphsvcError:
        try:
            return error_of(json.loads(response.read())["error"])
        except (ValueError, LookupError, TypeError):
            kind = errors.ServiceUnavailableError if response.is_server_error else errors.GraphsvcError
            return kind(f"{self.where} answered {response.status_code}, but not as graphsvc does. Check the URL.")

    def close(self) -> None:
        self._http.close()


def error_of(problem: Mapping[str, Any]) -> errors.GraphsvcError:
    return _ERRORS.get(problem["code"], errors.GraphsvcError)(problem["message"])


def typed(kind: type[_T], data: object) -> _T:
    typed: _T = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    return typed


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _add_key(key: str, request: httpx2.Request) -> None:
    if not key and (own := running_here(request.url.host, request.url.port or 80)):
        # localhost has two addresses, and another user may be listening on the other.
        request.url = request.url.copy_with(host=own[0])
        key = own[1]
    if key:
        request.headers.setdefault("Authorization", f"Bearer {key}")
