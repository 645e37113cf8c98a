"""Finding the JSON in what a model wrote. Nothing is ever evaluated."""

import json
import re
from typing import Any

from graphsvc_core.errors import ReplyError

_DECODER = json.JSONDecoder(strict=False)
_MAX_CHARACTERS = 200_000
_GAP = re.compile(r"[\s,]*")
_JUNK = re.compile(r'(?:"(?:[^"\\]|\\.)*"|[^\[\]{}",])*')


def reply_field(text: str, key: str, kind: type) -> Any:
    """The last value of `key` that is of `kind`, whatever reasoning, prose or fences stand around it.

    In a list, an item that is not JSON becomes `None`, so that the sound ones can be kept.
    """
    answer = text.rpartition("</think>")[2][-_MAX_CHARACTERS:]
    if "<think>" not in answer:
        for field in reversed(list(re.finditer(rf'"{re.escape(key)}"\s*:\s*', answer))):
            value, _ = _decode(answer, field.end())
            if value is None and answer.startswith("[", field.end()):
                value = _salvage(answer, field.end() + 1)
            if isinstance(value, kind):
                return value
    raise ReplyError(f"the reply holds no JSON with {key!r}" if answer.strip() else "the reply was empty")


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start


def _salvage(text: str, at: int) -> list[Any] | None:
    """The items of a list that is not valid JSON as a whole; `None` if it never closes."""
    items: list[Any] = []
    while (at := _end_of(_GAP, text, at)) < len(text):
        if text[at] == "]":
            return items
        item, end = _decode(text, at)
        if end == at and text[at] in "[{":
            end = text.find("]" if text[at] == "[" else "}", at) + 1 or len(text)
        elif (after := _end_of(_JUNK, text, end)) > end and text[end:after].strip():
            item = None
            end = after  # as in 1+1
        items.append(item)
        at = max(end, at + 1)
    return None


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
