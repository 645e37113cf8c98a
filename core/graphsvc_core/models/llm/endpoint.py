"""A chat model behind any OpenAI-compatible endpoint. What the server supports is learnt from its refusals."""

import logging
import math
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import httpx2

from graphsvc_core.errors import LlmError, LlmTimeoutError, ReplyError
from graphsvc_core.models.llm.chat import Reply, Request
from graphsvc_core.models.llm.completions import parse_completion, read_stream
from graphsvc_core.models.llm.throttle import Throttle
from graphsvc_core.models.server import ATTEMPTS, LONGEST_BACKOFF, PATIENCE, Server, StatusError, backoff
from graphsvc_core.settings import Settings

_ERRORS_IN_A_ROW = 8  # requests that the server failed, with no success between, before it is doubted as a whole
_FORMATS = ("json_schema", "json_object", "text")
_FORMAT_WORDS = ("response_format", "json_schema", "json_object", "schema", "grammar")
_API_KEY = re.compile(r"(?i)api[ _-]?key")
_TOP_TOKENS = 5  # whose log-probabilities are asked for; some servers give no more
_NO_COMPLETION = (ValueError, LookupError, TypeError, AttributeError)
_HARMLESS = '{"text": "The sky is blue."}'

log = logging.getLogger("graphsvc")


@dataclass(frozen=True, slots=True)
class _Dialect:
    limit_field: str = "max_tokens"  # the one that Ollama knows; it would silently ignore the other
    format: int = 0
    temperature: float = 0
    scores: bool = True
    streams: bool = True


class Endpoint:
    """Implements `ChatModel`. This is the only layer that retries; after 429s, for `patience` seconds.

    Before it blames the server or the key, it asks about a harmless text. If that works, the request was the cause.
    """

    def __init__(self, settings: Settings, patience: float = PATIENCE) -> None:
        self._settings = settings
        self._patience = patience
        self._server = Server(settings.llm_url or "", settings.llm_api_key, settings.llm_timeout)
        self._where = f"The LLM endpoint at {self._server.host}"
        self._throttle = Throttle(settings.llm_concurrency)
        self._dialect = _Dialect()
        self._last_success = self._last_failed_probe = -math.inf
        self._errors_in_a_row = 0
        self._probing = threading.Lock()

    def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Reply:
        """With `on_text` the reply is streamed, and it gets the whole text so far."""
        began = time.monotonic()
        faults = 0
        refusals = 0
        while True:
            dialect = self._dialect
            try:
                with self._throttle.turn():
                    sent = time.monotonic()
                    try:
                        body = self._post(self._body(request, dialect), on_text if dialect.streams else None)
                    except StatusError as error:
                        if error.status != 429:
                            raise
                        refusals += 1  # inside the turn, so that no other worker slips in
                        self._throttle.refused(self._pause_for(error, refusals, began))
                        continue
                return self._reply(request, body, sent)
            except (StatusError, httpx2.HTTPError) as error:
                if isinstance(error, StatusError) and self._adapted(error, dialect, request, bool(on_text)):
                    continue
                faults += 1
                if isinstance(error, httpx2.TimeoutException) and not request.schema:  # someone waits for a reader
                    raise self._too_slow() from None
                self._require_retryable(error, faults, partial(self._serves_others, request, sent))
                asked = error.retry_after if isinstance(error, StatusError) else None
                time.sleep(min(asked or backoff(faults), LONGEST_BACKOFF))

    def close(self) -> None:
        self._throttle.close()

    def _post(self, body: dict[str, Any], on_text: Callable[[str], None] | None = None) -> str:
        if not on_text:
            return self._server.post("chat/completions", body)
        return self._server.post("chat/completions", {**body, "stream": True}, partial(self._stream, on_text))

    def _stream(
        self, on_text: Callable[[str], None], response: httpx2.Response, on_progress: Callable[[], None]
    ) -> str:
        try:
            return read_stream(response, on_text, on_progress)
        except httpx2.TimeoutException:
            raise self._too_slow() from None
        except httpx2.HTTPError:  # not tried again: a part has been passed on
            raise ReplyError("the connection to the endpoint failed") from None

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
        if self._settings.llm_reasoning_effort:
            body["reasoning_effort"] = self._settings.llm_reasoning_effort
        if request.scored and dialect.scores:
            body |= {"logprobs": True, "top_logprobs": _TOP_TOKENS}
        if not request.schema:
            return body
        if _FORMATS[dialect.format] == "json_schema":
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif _FORMATS[dialect.format] == "json_object":
            body["response_format"] = {"type": "json_object"}
        return body

    def _reply(self, request: Request, body: str, sent: float) -> Reply:
        try:
            reply = parse_completion(body, request, self._settings)
        except _NO_COMPLETION:
            self._count_error("its answer is not a chat completion", partial(self._serves_others, request, sent))
            raise ReplyError("the endpoint's answer is not a chat completion; check GRAPHSVC_LLM_URL") from None
        self._last_success = time.monotonic()
        self._errors_in_a_row = 0
        self._throttle.succeeded()
        return reply

    def _adapted(self, error: StatusError, used: _Dialect, request: Request, is_streamed: bool) -> bool:
        """Change the dialect if the refusal names a part of it. Each part changes one way only, so this ends."""
        said = error.text.lower()
        now = self._dialect
        if request.scored and used.scores and "logprob" in said and error.status in (400, 403, 422, 501):
            self._dialect = replace(now, scores=False)
        elif is_streamed and used.streams and "stream" in said and error.status in (400, 403, 422, 501):
            self._dialect = replace(now, streams=False)
        elif error.status not in (400, 422, 500, 501):
            return False
        elif used.limit_field == "max_tokens" and "max_completion_tokens" in said and "too large" not in said:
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

    def _pause_for(self, error: StatusError, refusals: int, began: float) -> float:
        if "insufficient_quota" in error.text:
            raise LlmError(f"{self._where} says that the account's quota is spent. Top it up and run again.") from None
        pause = error.retry_after or backoff(refusals)
        if time.monotonic() + pause - max(began, self._last_success) > self._patience:
            raise LlmError(
                f"{self._where} keeps refusing with 429 ({error.said}). Run again later, or lower --concurrency."
            ) from None
        return pause

    def _require_retryable(self, error: Exception, faults: int, serves_others: Callable[[], bool]) -> None:
        """Return if the request should be sent again."""
        if not isinstance(error, StatusError):
            is_late = isinstance(error, httpx2.TimeoutException)
            if is_late and (faults > 1 or self._last_success < 0) and not serves_others():
                raise self._too_slow() from None
            if faults < ATTEMPTS:
                return
            if serves_others():
                raise ReplyError("the connection to the endpoint failed") from None
            raise LlmError(f"{self._where} cannot be reached. Check that it runs, and GRAPHSVC_LLM_URL.") from None
        status = error.status
        said = error.said
        names_key = status == 400 and _API_KEY.search(said)  # as Gemini and xAI refuse one
        if status in (401, 402) or names_key or (status == 403 and not serves_others()):
            raise LlmError(f"{self._where} refused the key ({said}). Check GRAPHSVC_LLM_API_KEY.") from None
        if status in (404, 405) or status < 400:
            raise LlmError(
                f"{self._where} answered {said}. Check GRAPHSVC_LLM_MODEL, and that GRAPHSVC_LLM_URL ends in /v1."
            ) from None
        if error.is_passing and faults < ATTEMPTS:
            return
        if status >= 500 or not any(word in said.lower() for word in ("context", "too long", "filter")):
            self._count_error(said, serves_others)  # the others are about this one passage
        raise ReplyError(f"the endpoint answered {said}") from None

    def _count_error(self, said: str, serves_others: Callable[[], bool]) -> None:
        self._errors_in_a_row += 1
        if self._errors_in_a_row >= _ERRORS_IN_A_ROW and not serves_others():
            raise LlmError(
                f"{self._where} fails every request ({said}). Check it, and the GRAPHSVC_LLM_* settings."
            ) from None

    def _serves_others(self, request: Request, since: float) -> bool:
        """A reader's question, which has no schema, does not wait for a probe."""
        with self._probing:
            if request.schema and max(self._last_success, self._last_failed_probe) < since:
                probe = replace(request, messages=(*request.messages[:-1], ("user", _HARMLESS)))
                try:
                    parse_completion(self._post(self._body(probe, self._dialect)), probe, self._settings)
                    self._last_success = time.monotonic()
                    self._errors_in_a_row = 0
                except (StatusError, httpx2.HTTPError, *_NO_COMPLETION):
                    self._last_failed_probe = time.monotonic()
            return self._last_success > since
