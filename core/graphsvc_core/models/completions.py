"""The body of a chat completion, whole or streamed."""

import json
from collections.abc import Callable
from typing import Any

import httpx2

from graphsvc_core.errors import ReplyError
from graphsvc_core.models.chat import Reply, Request, approximate_input, approximate_tokens, cut_off
from graphsvc_core.settings import Settings
from graphsvc_core.tokens import storable

_MAX_STREAMED = 1_000_000  # characters: a server that ignores the token limit must not go on for ever


def parse_completion(body: str, request: Request, settings: Settings) -> Reply:
    """Raises `ValueError`, `LookupError`, `TypeError` or `AttributeError` for a body of another shape."""
    answer = json.loads(body)
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    content, ending = choice["message"].get("content"), choice.get("finish_reason")
    text = storable(content) if isinstance(content, str) else ""
    used = int(usage.get("prompt_tokens") or approximate_input(request))
    written = int(usage.get("completion_tokens") or approximate_tokens(text))
    if ending == "content_filter":
        return Reply(text, used, written, "the endpoint's content filter stopped it", refused=True)
    if choice["message"].get("refusal"):
        return Reply(text, used, written, "the model declined to reply", refused=True)
    return Reply(text, used, written, cut_off(settings) if ending == "length" else None)


def read_stream(response: httpx2.Response, on_text: Callable[[str], None]) -> str:
    """The body that the same reply would have had whole. Some servers send just that, whatever was asked."""
    if "event-stream" not in response.headers.get("content-type", ""):
        return response.read().decode(errors="replace")
    message, ending, usage = {"content": "", "refusal": ""}, None, None
    for event in httpx2.EventSource(response):
        if event.data.strip() == "[DONE]":
            ending = ending or "stop"
            break
        try:
            chunk: dict[str, Any] = json.loads(event.data or "{}")
            if chunk.get("error"):
                raise ReplyError("the endpoint reported an error in the middle of its reply")
            usage = chunk.get("usage") or usage
            for choice in chunk.get("choices") or ():
                ending = choice.get("finish_reason") or ending
                message = {part: text + ((choice.get("delta") or {}).get(part) or "") for part, text in message.items()}
        except (ValueError, TypeError, AttributeError):
            raise ReplyError("the endpoint's stream is not a chat completion") from None
        if len(message["content"]) > _MAX_STREAMED:
            ending = "length"
            break
        on_text(storable(message["content"]))
    if ending is None:
        raise ReplyError("the endpoint's reply broke off")
    return json.dumps({"choices": [{"message": message, "finish_reason": ending}], "usage": usage})
