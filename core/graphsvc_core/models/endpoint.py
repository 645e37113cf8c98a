"""A chat model behind any OpenAI-compatible endpoint. What the server supports is learnt from its refusals."""

import logging
import math
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import openai

from graphsvc_core.errors import LlmError, LlmTimeoutError, ReplyError
from graphsvc_core.models.chat import Reply, Request
from graphsvc_core.models.completions import parse_completion, read_stream
from graphsvc_core.models.openai_client import host_of, new_client, server_says
from graphsvc_core.models.throttle import Throttle
from graphsvc_core.settings import Settings

_ATTEMPTS = 4  # for a server error or a dropped connection
_FIRST_PAUSE = 0.5
_LONGEST_BACKOFF = 30.0
_PATIENCE = 600.0  # seconds of nothing but 429 before the job stops
_ERRORS_IN_A_ROW = 8  # requests that the server failed, with no success between, before the job stops
_FORMATS = ("json_schema", "json_object", "text")
_FORMAT_WORDS = ("response_format", "json_schema", "json_object", "schema", "grammar")

log = logging.getLogger("graphsvc")


@dataclass(frozen=True, slots=True)
class _Dialect:
    limit_field: str = "max_tokens"  # the one that Ollama knows; it would silently ignore the other
    format: int = 0
    temperature: float = 0


class Endpoint:
    """Implements `ChatModel`. This is the only layer that retries; after 429s, for `patience` seconds."""

    def __init__(self, settings: Settings, patience: float = _PATIENCE) -> None:
        self._settings = settings
        self._patience = patience
        self._where = f"The LLM endpoint at {host_of(settings.llm_url or '')}"
        self._client = new_client(settings.llm_url or "", settings.llm_api_key, settings.llm_timeout, retries=0)
        self._throttle = Throttle(settings.llm_concurrency)
        self._dialect = _Dialect()
        self._last_success = -math.inf
        self._errors_in_a_row = 0

    def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Reply:
        """With `on_text` the reply is streamed, and it gets the whole text so far."""
        began, faults, refusals = time.monotonic(), 0, 0
        while True:
            dialect = self._dialect
            try:
                with self._throttle.turn():
                    sent = time.monotonic()
                    try:
                        body = self._post(self._body(request, dialect), on_text)
                    except openai.RateLimitError as error:  # inside the turn, so that no other worker slips in
                        refusals += 1
                        self._throttle.refused(self._pause_for(error, refusals, began))
                        continue
                reply = self._reply(request, body)
                self._last_success, self._errors_in_a_row = time.monotonic(), 0
                self._throttle.succeeded()
                return reply
            except openai.APIError as error:
                if self._adapted(error, dialect, request):
                    continue
                faults += 1
                self._require_retryable(error, faults, alive=self._last_success > sent)
                asked = _retry_after(error.response.headers) if isinstance(error, openai.APIStatusError) else None
                time.sleep(min(asked or _backoff(faults), _LONGEST_BACKOFF))

    def close(self) -> None:
        self._throttle.close()

    def _post(self, body: dict[str, Any], on_text: Callable[[str], None] | None) -> str:
        if not on_text:
            return self._client.post("/chat/completions", body=body, cast_to=str)
        response = self._client.post(
            "/chat/completions", body={**body, "stream": True}, cast_to=httpx2.Response, stream=True
        )
        try:
            return read_stream(response, on_text)
        except httpx2.TimeoutException:
            raise self._too_slow() from None
        except httpx2.HTTPError:  # not tried again: a part has been passed on
            raise ReplyError("the connection to the endpoint failed") from None
        finally:
            response.close()

    def _too_slow(self) -> LlmTimeoutError:
        return LlmTimeoutError(
            f"{self._where} gave no answer in {self._settings.llm_timeout:g} s. Check GRAPHSVC_LLM_URL; for a slow "
            "server, raise GRAPHSVC_LLM_TIMEOUT or lower GRAPHSVC_LLM_CONCURRENCY."
        )

    def _body(self, request: Request, dialect: _Dialect) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._settings.llm_model,
            "messages": [{"role": role, "content": content} for role, content in request.messages],
            "temperature": dialect.temperature or request.temperature,
            dialect.limit_field: self._settings.llm_reply_tokens,
        }
        if not request.schema:
            return body
        if _FORMATS[dialect.format] == "json_schema":
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif _FORMATS[dialect.format] == "json_object":
            body["response_format"] = {"type": "json_object"}
        return body

    def _reply(self, request: Request, body: str) -> Reply:
        try:
            return parse_completion(body, request, self._settings)
        except (ValueError, LookupError, TypeError, AttributeError):
            self._count_error("its answer is not a chat completion")
            raise ReplyError("the endpoint's answer is not a chat completion; check GRAPHSVC_LLM_URL") from None

    def _adapted(self, error: openai.APIError, used: _Dialect, request: Request) -> bool:
        """Change the dialect if the refusal names a part of it. Each part changes one way only, so this ends."""
        if not isinstance(error, openai.APIStatusError) or error.status_code not in (400, 422, 500, 501):
            return False
        said, now = error.response.text.lower(), self._dialect
        if used.limit_field == "max_tokens" and "max_completion_tokens" in said and "too large" not in said:
            self._dialect = replace(now, limit_field="max_completion_tokens")
        elif "temperature" in said and not used.temperature:
            self._dialect = replace(now, temperature=1)  # the only one that reasoning models take
        elif request.schema and any(word in said for word in _FORMAT_WORDS) and used.format + 1 < len(_FORMATS):
            self._dialect = replace(now, format=max(now.format, used.format + 1))
            if now.format == used.format:
                log.info("%s refuses %s output; asking for %s.", self._where, *_FORMATS[used.format : used.format + 2])
        else:
            return False
        return True

    def _pause_for(self, error: openai.RateLimitError, refusals: int, began: float) -> float:
        if "insufficient_quota" in error.response.text:
            raise LlmError(f"{self._where} says that the account's quota is spent. Top it up and run again.") from None
        pause = _retry_after(error.response.headers) or _backoff(refusals)
        if time.monotonic() + pause - max(began, self._last_success) > self._patience:
            raise LlmError(
                f"{self._where} keeps refusing with 429 ({self._said(error)}). Run again later, or lower --concurrency."
            ) from None
        return pause

    def _require_retryable(self, error: openai.APIError, faults: int, *, alive: bool) -> None:
        """Return if the request should be sent again. `alive`: another has succeeded since this one was sent."""
        if isinstance(error, openai.APITimeoutError) and not alive and (faults > 1 or self._last_success < 0):
            raise self._too_slow() from None
        if not isinstance(error, openai.APIStatusError):
            if faults < _ATTEMPTS:
                return
            if alive:
                raise ReplyError("the connection to the endpoint failed") from None
            raise LlmError(f"{self._where} cannot be reached. Check that it runs, and GRAPHSVC_LLM_URL.") from None
        status, said = error.status_code, self._said(error)
        if status in (401, 402, 403):
            raise LlmError(f"{self._where} refused the key ({said}). Check GRAPHSVC_LLM_API_KEY.") from None
        if status in (404, 405) or status < 400:
            raise LlmError(
                f"{self._where} answered {said}. Check GRAPHSVC_LLM_MODEL, and that GRAPHSVC_LLM_URL ends in /v1."
            ) from None
        if (status >= 500 or status in (408, 409)) and faults < _ATTEMPTS:
            return
        if status >= 500 or not any(word in said.lower() for word in ("context", "too long", "filter")):
            self._count_error(said)  # the others are about this one passage
        raise ReplyError(f"the endpoint answered {said}") from None

    def _count_error(self, said: str) -> None:
        self._errors_in_a_row += 1
        if self._errors_in_a_row >= _ERRORS_IN_A_ROW:
            raise LlmError(
                f"{self._where} fails every request ({said}). Check it, and the GRAPHSVC_LLM_* settings."
            ) from None

    def _said(self, error: openai.APIStatusError) -> str:
        return server_says(error, self._settings.llm_api_key)


def _backoff(attempt: int) -> float:
    return min(_FIRST_PAUSE * 2.0 ** min(attempt - 1, 10), _LONGEST_BACKOFF) * random.uniform(1, 1.25)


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
