"""The body of a chat completion, whole or streamed."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

import httpx2

from graphsvc_core.errors import ReplyError
from graphsvc_core.models.llm.chat import Reply, Request, Token, approximate_input, approximate_tokens, cut_off
from graphsvc_core.settings import Settings
from graphsvc_core.text.tokens import storable

_LEAST_LOGPROB = -100  # some servers write -9999 or null for a token that had next to no chance
_MAX_STREAMED = 1_000_000  # characters: a server that ignores the token limit must not go on for ever
# Vendors spell `finish_reason` in many ways. One that is not known to mean a natural end fails the reply.
_NATURAL = re.compile(r"|(?:stop|eos|end)(?:_\w+)?|complete|completed|finish|finished|done|normal|none|null")
_CUT = re.compile(r"length|max_?(?:output_?)?tokens|token_limit|context_window")
_FILTERED = re.compile(r"filter|safety|sensitive|block|prohibit|recitation|spii|guardrail|refus|moderat|toxic")


def parse_completion(body: str, request: Request, settings: Settings) -> Reply:
    """Raises `ValueError`, `LookupError`, `TypeError` or `AttributeError` for a body of another shape."""
    answer = json.loads(body)
    choice = answer["choices"][0]
    usage = answer.get("usage") or {}
    text = storable(_text_of(choice["message"].get("content")))
    used = int(usage.get("prompt_tokens") or approximate_input(request))
    written = int(usage.get("completion_tokens") or approximate_tokens(text))
    # Some vendors count a model's reasoning in the total alone.
    written = max(written, int(usage.get("total_tokens") or 0) - used)
    ending = str(choice.get("finish_reason") or "").lower()
    endings = f"{ending} {choice.get('native_finish_reason')}".lower()
    if _FILTERED.search(endings):
        return Reply(text, used, written, "the endpoint's content filter stopped it", refused=True)
    if choice["message"].get("refusal"):
        return Reply(text, used, written, "the model declined to reply", refused=True)
    tokens = _tokens_of(choice) if request.scored else ()
    if _CUT.search(endings):
        return Reply(text, used, written, cut_off(settings), tokens=tokens)
    if choice.get("error") or not _NATURAL.fullmatch(ending):
        return Reply(text, used, written, storable(f"the endpoint ended the reply with {ending[:40] or 'error'!r}"))
    return Reply(text, used, written, tokens=tokens)


def read_stream(response: httpx2.Response, on_text: Callable[[str], None], on_progress: Callable[[], None]) -> str:
    """The body that the same reply would have had whole."""
    message = {"content": "", "refusal": ""}
    whole = dict[str, Any]()
    usage = None
    for event in httpx2.EventSource(response):
        if event.data.strip() == "[DONE]":
            whole.setdefault("finish_reason", "stop")
            break
        try:
            chunk: dict[str, Any] = json.loads(event.data or "{}")
            if chunk.get("error"):
                raise ReplyError("the endpoint reported an error in the middle of its reply")
            usage = chunk.get("usage") or usage
            for choice in chunk.get("choices") or ():
                whole |= {
                    key: choice[key] for key in ("finish_reason", "native_finish_reason", "error") if choice.get(key)
                }
                delta = choice.get("delta") or {}
                message = {part: text + _text_of(delta.get(part)) for part, text in message.items()}
                if any(value for part, value in delta.items() if part != "role"):  # reasoning counts too
                    on_progress()
        except (ValueError, TypeError, AttributeError):
            raise ReplyError("the endpoint's stream is not a chat completion") from None
        if len(message["content"]) > _MAX_STREAMED:
            whole["finish_reason"] = "length"
            break
        on_text(storable(message["content"]))
    if "finish_reason" not in whole:
        raise ReplyError("the endpoint's reply broke off")
    return json.dumps({"choices": [{"message": message, **whole}], "usage": usage})


def _text_of(content: Any) -> str:
    """A string, or a list of parts of which some may be reasoning."""
    if isinstance(content, list):
        return "".join(map(_text_of, content))
    if isinstance(content, dict):
        return _text_of(content.get("text")) if content.get("type", "text") in ("text", "output_text") else ""
    return content if isinstance(content, str) else ""


def _tokens_of(choice: dict[str, Any]) -> tuple[Token, ...]:
    """None from a server that ignores the wish for log-probabilities, or gives them in another shape."""
    try:
        return tuple(
            Token(storable(own["token"]), _logprob(own), _entropy(own.get("top_logprobs") or [own]))
            for own in choice["logprobs"]["content"]
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return ()


def _logprob(token: dict[str, Any]) -> float:
    given = token["logprob"]
    return min(given, 0.0) if given is not None and given > _LEAST_LOGPROB else _LEAST_LOGPROB


def _entropy(likeliest: list[dict[str, Any]]) -> float:
    """A lower bound: all the tokens that are not listed count as one."""
    chances = [math.exp(_logprob(token)) for token in likeliest]
    return -sum(chance * math.log(chance) for chance in (*chances, 1 - sum(chances)) if chance > 0)
