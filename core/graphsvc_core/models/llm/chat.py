"""What a language model is to graphsvc: messages in, text out."""

import math
import unicodedata
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import regex

from graphsvc_core.settings import Settings

_PIECE = regex.compile(r"(?P<word>[A-Za-z]+)|(?P<foreign>[^\x00-\x7f]+)|\d{1,2}|[^\w\s]{1,2}|\n|_")
_LETTERS_PER_TOKEN = 7  # common English words are one token, long and rare ones several
_BYTES_PER_FOREIGN_TOKEN = 3.5
_TOKENS_PER_MESSAGE = 5  # a chat template's own


class Token(NamedTuple):
    """One that a model wrote. `entropy` is that of the choice among all that it might have written, in nats."""

    text: str
    logprob: float
    entropy: float


@dataclass(frozen=True, slots=True)
class Request:
    """`messages` are (role, content). The reply should be a JSON object that fits `schema`, or else plain text.

    If it is `scored`, the reply has its `tokens` where the model gives log-probabilities.
    """

    messages: tuple[tuple[str, str], ...]
    schema: dict[str, Any] | None = None
    temperature: float = 0
    scored: bool = False


@dataclass(frozen=True, slots=True)
class Reply:
    """`failure` says why a reply that was paid for cannot be used."""

    text: str
    input_tokens: int
    output_tokens: int
    failure: str | None = None
    refused: bool = False
    tokens: tuple[Token, ...] = ()


class ChatModel(Protocol):
    def complete(self, request: Request) -> Reply:
        """Safe to call from many threads. Raises `LlmError` when no request can succeed."""

    def close(self) -> None:
        """Make calls that are waiting give up."""


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    """In the form that OpenAI's strict mode asks for."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def approximate_tokens(text: str) -> int:
    """A count that is near that of the usual tokenizers, for a model whose own is not at hand."""
    count = 0.0
    for piece in _PIECE.finditer(unicodedata.normalize("NFC", text)):
        if piece["word"]:
            count += math.ceil(len(piece[0]) / _LETTERS_PER_TOKEN)
        else:
            count += max(1, len(piece[0].encode()) / _BYTES_PER_FOREIGN_TOKEN)
    return round(count)


def approximate_input(request: Request) -> int:
    return sum(approximate_tokens(content) + _TOKENS_PER_MESSAGE for _, content in request.messages)


def cut_off(settings: Settings) -> str:
    return f"the reply was cut off at {settings.llm_reply_tokens} tokens; raise GRAPHSVC_LLM_REPLY_TOKENS"
