"""A conversation as a document's fields."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graphsvc_ingest.readers import blocks


class Message(NamedTuple):
    speaker: str
    day: str  # in ISO 8601; empty if it is not known
    text: str


def day_of(seconds: object) -> str:
    """Return the day, in UTC, of a Unix time."""
    try:
        return datetime.fromtimestamp(float(str(seconds)), UTC).date().isoformat()
    except (ValueError, OverflowError, OSError):
        return ""


def conversation(title: str, messages: Sequence[Message], **fields: str) -> dict[str, Any]:
    """One that lasts several days has a heading for each, which dates its passages."""
    days = list(dict.fromkeys(message.day for message in messages if message.day))
    made = []
    day = ""
    for message in messages:
        if len(days) > 1 and message.day not in ("", day):
            day = message.day
            made.append(blocks.heading(2, day))
        made.append(blocks.paragraph(f"{blocks.one_line(message.speaker)}: {message.text}"))
    speakers = list(dict.fromkeys(message.speaker for message in messages))
    dated = {"date": days[0]} if days else {}
    return {"title": title, "text": blocks.joined(made), "metadata": {**fields, **dated, "speakers": speakers}}
