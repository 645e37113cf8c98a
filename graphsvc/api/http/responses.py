"""JSON answers, and the one shape of an error."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from graphsvc.api.runtime.logs import event, log
from graphsvc.results import Notice
from graphsvc_core import errors

# The first class that fits counts. The message of an error that has one here is the operator's alone: it names the
# server's paths and hosts.
_STATUSES: dict[type[Exception], tuple[int, str | None]] = {
    errors.ForbiddenError: (403, None),
    errors.AccessError: (401, None),
    errors.NotFoundError: (404, None),
    errors.TooLargeError: (413, None),
    errors.UsageError: (422, None),
    errors.InputError: (422, None),
    errors.CalibrationError: (422, None),
    errors.OverloadedError: (429, None),
    errors.StoreBusyError: (409, "A job is writing to the collection. Try again when it ends."),
    errors.StoreUnavailableError: (503, "The store cannot be reached. Try again shortly."),
    errors.UnfinishedCopyError: (503, "A copy into the collection has not finished."),
    errors.UnfinishedRebuildError: (503, "A rebuild of the collection has not finished."),
    errors.StoreError: (503, "The store cannot be used. The service's log has the cause."),
    errors.GraphsvcError: (503, "A model cannot be used with this collection. The service's log has the cause."),
}
_READER_PROBLEMS = {
    errors.LlmTimeoutError.code: "The reader gave no answer in time.",
    errors.LlmError.code: "The reader cannot be used.",
    errors.ModelError.code: "The reader's model cannot be loaded.",
    "reader_failed": "The reader gave no answer that could be used.",
    "draft_failed": "It was searched, because the reader's draft failed.",
    "reasoning_failed": "The search stopped early, because the reader failed.",
}
_HTTP_CODES = {404: "not_found", 405: "method_not_allowed", 408: "timeout"}


def answer(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encoded(body), status, headers, "application/json")


def encoded(body: Any) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def public_notice(notice: Notice) -> Notice:
    """What the caller is not told is logged."""
    if notice.code not in _READER_PROBLEMS:
        return notice
    event("error", logging.WARNING, code=notice.code, message=notice.message)
    return Notice(code=notice.code, message=f"{_READER_PROBLEMS[notice.code]} The service's log has the cause.")


def describe(error: Exception) -> tuple[int, dict[str, Any]]:
    """The status, and the body. What the caller is not told is logged."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(str(part)[:40] for part in first["loc"][1:] if first["type"] != "json_invalid") or "The body"
        error = errors.UsageError(f"{place}: {first['msg']}. See /docs.")
    if isinstance(error, HTTPException):
        if isinstance(error.__cause__, errors.GraphsvcError):  # raised while FastAPI read the body
            return describe(error.__cause__)
        status = 422 if error.status_code == 400 else error.status_code
        return status, _body(_HTTP_CODES.get(status, "usage"), f"{str(error.detail).rstrip('.')}. See /docs.")
    if not isinstance(error, errors.GraphsvcError):
        log.error("unexpected error", exc_info=error)
        return 500, _body("internal", "The service failed. Its log has the place.")
    status, public = next(known for kind, known in _STATUSES.items() if isinstance(error, kind))
    if public:
        event("error", logging.WARNING, code=error.code, message=str(error))
    return status, _body(error.code, public or str(error), retryable=error.retryable)


def refusal(error: Exception) -> Response:
    status, body = describe(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    headers |= {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    headers |= {"Retry-After": "1"} if body["error"]["retryable"] else {}
    return answer(body, status, headers)


def _body(code: str, message: str, *, retryable: bool = False) -> dict[str, Any]:
    return {"error": {"code": code, "message": message, "retryable": retryable}}
